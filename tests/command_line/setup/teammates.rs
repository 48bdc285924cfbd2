//! What git sees after setup, and what that does to a teammate who has no Didi.

use std::{env::consts::EXE_EXTENSION, fs};

use serde_json::json;

use crate::support::{Project, complaints, godot, text};

const ADDON_ONLY: &[&str] = &["--client", "none"];
const TOOL: &str =
    "@tool\nextends \"res://addons/didi/project_tools.gd\"\n\n\nfunc greet() -> String:\n\treturn \"Hi\"\n";
const OLD_EXTENSION: &str = "res://addons/didi/didi.gdextension";

#[track_caller]
fn git(project: &Project, arguments: &[&str]) -> String {
    let mut git = project.command("git");
    git.args(["-c", "user.name=Ana", "-c", "user.email=ana@example.com", "-c", "core.autocrlf=false"]);
    let run = git.current_dir(&project.root).args(arguments).output().unwrap();
    assert!(run.status.success(), "{run:?}");
    text(&run.stdout)
}

fn commit_all(project: &Project) {
    project.write(".gitignore", ".godot/\n");
    git(project, &["init"]);
    git(project, &["add", "--all"]);
    git(project, &["commit", "--message", "Work"]);
}

fn clone_of(project: &Project) -> Project {
    let clone = Project::empty();
    fs::remove_file(clone.root.join("project.godot")).unwrap();
    git(&clone, &["clone", project.root.to_str().unwrap(), "."]);
    clone
}

/// The example game, with its scenario files, a project tool, and a preset that takes every file.
fn game() -> Project {
    let project = Project::game_without_addon();
    project.copy("examples/game/tests", "tests/");
    project.write("didi_tools/greetings.gd", TOOL);
    let preset = "[preset.0]\nname=\"Game\"\nplatform=\"Linux\"\nrunnable=true\nexport_filter=\"all_resources\"\n\
                  include_filter=\"*\"\nexclude_filter=\"\"\n[preset.0.options]\nbinary_format/architecture=\"x86_64\"\n";
    project.write("export_presets.cfg", preset);
    project
}

/// Exports the game, and checks that the pack runs and has nothing of Didi's.
fn export_and_run(project: &Project) {
    let pack = project.outside("game.pck");
    let log = project.run_godot(&["--export-pack", "Game", pack.to_str().unwrap()]);
    let stored = String::from_iter(log.lines().filter(|line| line.contains("Storing File")));
    assert!(stored.contains("lantern.gd") && !stored.contains("didi") && !stored.contains("scenario"), "{stored}");
    assert!(!text(&fs::read(&pack).unwrap()).contains("didi.gdextension"));
    let run = project.command(godot()).args(["--headless", "--quit-after", "5", "--main-pack"]).arg(pack).output();
    assert_eq!(complaints(&text(&run.unwrap().stderr)), [""; 0]);
}

#[test]
fn a_clone_without_didi_exports_opens_and_plays_in_silence_and_stays_clean() {
    let project = game();
    // The game's own scripts get their uid files before Didi comes, and the addon's must need no editor.
    fs::rename(project.root.join("didi_tools"), project.outside("didi_tools")).unwrap();
    project.run_godot(&["--import"]);
    fs::rename(project.outside("didi_tools"), project.root.join("didi_tools")).unwrap();
    project.write("didi_tools/greetings.gd.uid", "uid://b3x7w1kq2m5ad\n");
    assert!(project.setup(&["--client", "claude-code", "--skill"]).ok);
    commit_all(&project);

    let clone = clone_of(&project);
    export_and_run(&clone);
    clone.run_godot(&["--editor", "--quit-after", "10"]);
    clone.run_godot(&["--quit-after", "5"]);
    assert_eq!(git(&clone, &["status", "--porcelain", "--ignored"]), "!! .godot/\n");

    assert!(clone.setup(ADDON_ONLY).ok);
    export_and_run(&clone);
    assert_eq!(git(&clone, &["status", "--porcelain"]), "", "a teammate's own setup leaves nothing to commit");
}

#[test]
fn the_next_setup_mends_what_an_earlier_one_left() {
    let project = Project::empty();
    project.setup(ADDON_ONLY);
    commit_all(&project);
    let extension = project.read("addons/didi/bin/didi.gdextension");
    fs::remove_file(project.root.join("addons/didi/bin/didi.gdextension")).unwrap();
    fs::remove_file(project.root.join("addons/didi/plugin.gd.uid")).unwrap();
    project.write("addons/didi/didi.gdextension", extension.replace(".editor=\"", ".editor=\"bin/"));
    project.write("addons/didi/bin/.gdignore", "");
    project.write("addons/didi/bin/server-path", "/home/ana/didi");
    project.run_godot(&["--import"]);
    assert_eq!(project.read(".godot/extension_list.cfg").trim(), OLD_EXTENSION);

    project.setup(ADDON_ONLY).says("addon", "done", &[]);
    assert_eq!(git(&project, &["status", "--porcelain"]), "");
    assert!(!project.root.join("addons/didi/bin/server-path").exists());
    assert!(project.read(".godot/extension_list.cfg").contains("bin/didi.gdextension"));
    assert_eq!(project.ask_engine("ClassDB.class_exists(&'DidiLibrary')"), "true");
    project.run_godot(&["--import"]);
    assert_eq!(git(&project, &["status", "--porcelain"]), "");
}

#[test]
fn no_tool_writes_over_the_program_or_keeps_a_copy_of_it() {
    let project = Project::empty();
    project.set_up();
    let program = std::path::Path::new("addons/didi/bin/didi").with_extension(EXE_EXTENSION);
    let size = project.root.join(&program).metadata().unwrap().len();
    let program = program.to_str().unwrap();
    project.write("notes.txt", "mine");
    let mut didi = project.serve(&["--yolo"]);
    for (tool, arguments) in [
        ("project_edit_files", json!({ "edits": [{ "path": program, "content": "" }] })),
        ("project_verify_changes", json!({ "changes": [{ "path": program, "content": "" }] })),
        ("project_move_file", json!({ "from": "notes.txt", "to": program })),
    ] {
        let refusal = didi.call(tool, arguments).unwrap_err();
        assert!(refusal.to_string().contains("Only `didi setup` writes"), "{refusal:#}");
    }
    assert!(project.didi(&["checkpoint", "take"]).status.success());
    let stored = walkdir::WalkDir::new(project.root.join(".didi")).into_iter().flatten();
    assert!(stored.map(|entry| entry.metadata().unwrap().len()).sum::<u64>() < 1 << 20);
    assert_eq!(project.root.join(program).metadata().unwrap().len(), size);
}

#[test]
fn the_program_is_replaced_by_another_and_left_alone_by_itself() {
    let project = Project::empty();
    let program = project.root.join("addons/didi/bin/didi").with_extension(EXE_EXTENSION);
    project.setup(ADDON_ONLY);
    fs::remove_file(&program).unwrap();
    fs::write(&program, "an older program").unwrap();
    project.setup(ADDON_ONLY).says("addon", "done", &["is now this program"]);
    super::Report::of(project.as_user(&program, &["setup"]).args(ADDON_ONLY)).says("addon", "unchanged", &[]);
}
