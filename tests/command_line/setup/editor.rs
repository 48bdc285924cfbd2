use std::{fs, process::Stdio};

use didi_transport::link::Process;
use serde_json::json;

use super::{Report, clients::start};
use crate::support::{DIDI, Project, Stage, complaints, godot, kill, parse, program, stand_in, text};

/// An editor that `didi setup` has left running.
struct LeftRunning<'a>(&'a Project);

impl Drop for LeftRunning<'_> {
    fn drop(&mut self) {
        for editor in self.0.descriptors() {
            kill(&editor["pid"]);
        }
    }
}

#[test]
fn one_command_takes_a_plain_project_to_a_live_answer() {
    let project = Project::game_without_addon();
    let didi = project.install_didi();
    let _editor = LeftRunning(&project);
    let setup = || {
        let mut setup = project.as_user(&didi, &["setup", "--client", "claude-code", "--headless", "--timeout", "600"]);
        // So that it does not outlive tests that are interrupted.
        setup.env("DIDI_OWNER", format!("{}:{}", std::process::id(), Process::current().unwrap().started_at_ms()));
        Report::of(setup.env_remove("GODOT_BIN").arg("--godot").arg(godot()))
    };
    assert!(!project.root.join(".godot").exists());
    assert_eq!(setup().says("editor", "done", &["answers"]).states(), "ok ok done done done done done done done");

    let entry = &parse(&project.read(".mcp.json"))["mcpServers"]["didi"];
    assert!(entry["command"].as_str().unwrap().ends_with("addons/didi/bin/didi"), "{entry}");
    let mut client = start(&project, entry);
    client.ok("scene_open", json!({ "scene_path": "res://menu.tscn" }));
    let read = json!({ "target_node": "Column/Title", "property_name": "text" });
    client.expect("scene_get_property", read, json!({ "value": "Last Lantern" }));

    assert_eq!(setup().states(), "ok ok unchanged unchanged unchanged unchanged unchanged unchanged ok");
    assert_eq!(project.descriptors().len(), 1);
    let doctor = Report::of(&mut project.as_user(&didi, &["doctor"]));
    doctor.says("editor", "ok", &["res://menu.tscn"]);
    assert!(doctor.steps.iter().all(|step| step.state == "ok"), "{doctor:#?}");
    assert_eq!(complaints(&project.read(".didi/editor.log")), [""; 0]);

    client.set("Column/Title", "text", json!("Unsaved"));
    kill(&project.descriptors()[0]["pid"]);
    let mut next = project.serve(&[]);
    next.ok("editor_launch", json!({}));
    next.ok("scene_open", json!({ "scene_path": "res://menu.tscn" }));
    assert_eq!(next.get("Column/Title", "text"), "Unsaved");
}

#[test]
fn waiting_ends_when_the_person_opens_the_editor_or_the_time_is_up() {
    let project = Project::empty();
    project.setup(&["--wait", "--timeout", "1"]).says("editor", "fail", &["1 s", "Open the project"]);
    let waiting =
        project.as_user(DIDI, &["setup", "--wait", "--timeout", "600"]).stdout(Stdio::piped()).spawn().unwrap();
    let editor = project.open_editor();
    let run = waiting.wait_with_output().unwrap();
    assert!(run.status.success() && text(&run.stdout).contains(&format!("(pid {}) answers", editor.process.id())));
}

#[test]
fn a_godot_that_cannot_work_is_refused_before_anything_changes() {
    let project = Project::empty();
    let old = program(project.outside("old"));
    let before = project.everything();

    let setup = || project.setup(&["--client", "all", "--godot", old.to_str().unwrap()]);
    setup().says("godot", "fail", &["not an executable", "--godot"]);
    stand_in(project.outside("old"), json!({ "version": "4.4.1.stable" }));
    setup().says("godot", "fail", &["4.4, which is too old"]).says("editor", "skipped", &[]);
    assert_eq!(project.everything(), before);
}

#[cfg(target_os = "linux")]
#[test]
fn a_window_with_no_display_is_reported() {
    let project = Project::empty();
    let mut setup = project.as_user(DIDI, &["setup", "--launch"]);
    setup.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env("XDG_RUNTIME_DIR", project.outside(""));
    Report::of(&mut setup).says("editor", "fail", &["ended while it was starting", "--headless"]);
}

#[test]
fn an_upgrade_waits_for_the_editor_to_close_but_a_config_does_not() {
    let stage = Stage::new("Node");
    let project = stage.project();
    fs::remove_file(program(project.root.join("addons/didi/bin/didi"))).unwrap();
    assert_eq!(project.setup(&["--client", "none"]).states(), "ok done unchanged unchanged");
    let build = project.read("addons/didi/bin/build-id");
    project.write("addons/didi/bin/build-id", "older");
    let upgrade = project.setup(&[]);
    let removal = project.setup(&["--uninstall"]);
    let config = project.setup(&["--client", "codex", "--config-only"]);
    project.write("addons/didi/bin/build-id", build);
    fs::remove_dir_all(project.root.join(".codex")).unwrap();
    upgrade.says("addon", "fail", &["Close the editor"]);
    removal.says("plugin", "fail", &["Close the editor"]).says("addon", "skipped", &[]);
    assert_eq!(config.states(), "done");
}
