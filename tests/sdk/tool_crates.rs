//! What a crate outside this one can do: `examples/localise`, in a real editor and game.

use std::{fs, path::Path, process::Command};

use serde_json::json;
use walkdir::WalkDir;

use crate::support::{DIDI, Mcp, Project, edit, repository, text};

fn localise(project: &Project, arguments: &[&str]) -> Command {
    let program = crate::support::program(Path::new(DIDI).with_file_name("didi-localise"));
    assert!(program.exists(), "the example is built by a `cargo test --workspace` that names no target");
    let mut command = project.command(program);
    command.args(arguments).arg("--project").arg(&project.root);
    command
}

fn set_up_by_the_example() -> Project {
    let project = Project::game_without_addon();
    let setup = localise(&project, &["setup", "--client", "none"]).output().unwrap();
    assert!(setup.status.success(), "{setup:?}");
    project
}

#[test]
fn a_crates_own_handlers_run_beside_ours_in_the_editor_and_the_game() {
    let project = set_up_by_the_example();
    let editor = project.open_editor();
    let mut didi = Mcp::start(localise(&project, &[])).initialized();
    let attached = didi.ok("runtime_attach_session", json!({ "session_id": editor.descriptor["session_id"] }));
    assert!(attached.to_string().contains(r#""bridge_build_matches":true"#), "{attached}");

    didi.ok("scene_open", json!({ "scene_path": "res://menu.tscn" }));
    let set = didi.set("Column/Play", "text", json!("Begin"));
    assert!(set["follow_up"].to_string().contains("locale_add_texts"), "{set}");
    didi.ok("locale_add_texts", json!({ "texts": { "Last Lantern": { "de": "Letzte Laterne" } } }));
    let found = didi.ok("locale_find_untranslated", json!({ "live": true }));
    let texts: Vec<_> = found["texts"].as_array().unwrap().iter().map(|found| &found["text"]).collect();
    assert_eq!(texts, ["Gather every light. Move with the arrow keys.", "Begin"]);

    let mut width = |control| {
        didi.ok("locale_measure", json!({ "control": control, "text": "Spielen" }))["text_width"].as_f64().unwrap()
    };
    assert!(width("Column/Title") > 2.0 * width("Column/Help"));
    didi.refused("locale_measure", json!({ "control": "Column/Pley", "text": "" }), "not_found");

    let keep = |node| edit("locale_keep_untranslated", json!({ "target_node": node }));
    let modes = |didi: &mut Mcp| ["Column/Title", "Column/Help"].map(|node| didi.get(node, "auto_translate_mode"));
    didi.refused("scene_batch", json!({ "edits": [keep("Column/Title"), keep("Column/Gone")] }), "not_found");
    assert_eq!(modes(&mut didi), [0, 0]);
    didi.ok("scene_batch", json!({ "edits": [keep("Column/Title"), keep("Column/Help")] }));
    assert_eq!(modes(&mut didi), [2, 2]);
    didi.ok("editor_undo", json!({}));
    assert_eq!(modes(&mut didi), [0, 0]);
    let kept = json!({ "is_translated": false, "undo_redo_registered": true });
    didi.expect("locale_keep_untranslated", json!({ "target_node": "Column/Title" }), kept);
    didi.ok("editor_save_scene", json!({}));
    assert_eq!(project.read("menu.tscn").matches("auto_translate_mode = 2").count(), 1);

    let game = project.start(project.godot_command(&[]));
    didi.ok("runtime_attach_session", json!({ "session_id": game.descriptor["session_id"] }));
    let preview = |didi: &mut Mcp| {
        didi.ok("locale_switch", json!({ "locale": "fi", "dry_run": true }))["mutation_preview"]["changes"][0]["before"]
            .take()
    };
    assert_eq!(preview(&mut didi), preview(&mut didi));
    didi.expect("locale_switch", json!({ "locale": "pt-BR" }), json!({ "locale": "pt_BR" }));
    assert_eq!(preview(&mut didi), "pt_BR");
}

#[test]
fn a_crates_own_library_is_replaced_only_on_request() {
    let project = set_up_by_the_example();
    let build_id = project.read("addons/didi/bin/build-id");
    let refused = project.didi(&["setup", "--client", "none"]);
    assert!(!refused.status.success() && text(&refused.stdout).contains("the library of localise"), "{refused:?}");
    assert_eq!(project.read("addons/didi/bin/build-id"), build_id);

    assert!(project.didi(&["setup", "--client", "none", "--replace-addon"]).status.success());
    assert!(!project.read("addons/didi/bin/build-id").contains("localise"));
    assert!(localise(&project, &["setup", "--client", "none"]).output().unwrap().status.success());
    assert_eq!(project.read("addons/didi/bin/build-id"), build_id);
}

/// That each type has a public name is held by `didi-godot`, which handles them all, and by `unnameable_types`.
/// No lint tells of private fields.
#[test]
fn every_request_and_answer_can_be_built_and_read_outside_its_crate() {
    let sources = repository().join("didi-tools/src");
    let files = ["requests", "format/value"].into_iter().flat_map(|folder| WalkDir::new(sources.join(folder)));
    let mut checked = 0;
    let mut closed = Vec::new();
    for file in files.flatten() {
        let source = fs::read_to_string(file.path()).unwrap_or_default();
        for item in source.split("\n\n").filter(|item| item.contains("Serialize, Deserialize")) {
            let Some((attributes, body)) = item.split_once("\npub struct ") else { continue };
            let fields = body.lines().filter_map(|line| line.strip_prefix("    "));
            let mut private = fields.filter(|line| line.starts_with(char::is_lowercase) && !line.starts_with("pub "));
            checked += 1;
            let name = body.split([' ', '(', '<']).next().unwrap();
            let has_default = attributes.contains("Default") || source.contains(&format!("impl Default for {name} "));
            let lacks_default = source.contains(&format!("impl Op for {name} ")) && !has_default;
            // The usual derive would give a field another default than a client's call gets.
            let has_wrong_default = attributes.contains("Default,") && body.contains("default = \"");
            if private.next().is_some()
                || attributes.contains("#[non_exhaustive]")
                || lacks_default
                || has_wrong_default
            {
                closed.push(format!("{}: {body:.30}", file.path().display()));
            }
        }
    }
    assert!(checked > 200 && closed.is_empty(), "of {checked} structs, these are closed: {closed:#?}");
}
