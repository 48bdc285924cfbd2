//! A game that Didi starts has a `user://` of its own.

use std::{fs, path::PathBuf};

use serde_json::{Value, json};

use crate::support::{Mcp, Project, eventually, symlink};

const SCENE: &str = r#"[gd_scene format=3]
[ext_resource type="Script" path="res://main.gd" id="1"]
[node name="Main" type="Node"]
script = ExtResource("1")
"#;
/// Each run adds a `+` to the saved game.
const GAME: &str = r#"extends Node
func _ready() -> void:
	var saved: String = FileAccess.get_file_as_string("user://save.txt")
	FileAccess.open("user://save.txt", FileAccess.WRITE).store_string(saved + "+")
	if not OS.has_environment("STAY"):
		get_tree().quit()
"#;

/// A project with these `[application]` settings, and the person's saved game where the engine says that it belongs.
fn project_with_save(settings: &str) -> (Project, PathBuf) {
    let project = Project::empty();
    project.write(
        "project.godot",
        format!("config_version=5\n[application]\nrun/main_scene=\"res://main.tscn\"\n{settings}\n"),
    );
    project.write("main.tscn", SCENE);
    project.write("main.gd", GAME);
    project.run_godot(&[]);
    let mut files = walkdir::WalkDir::new(project.godot_data().parent().unwrap()).into_iter().flatten();
    let save = files.find(|file| file.file_name() == "save.txt").unwrap().into_path();
    fs::write(&save, "mine").unwrap();
    (project, save)
}

#[track_caller]
fn private_save(didi: &mut Mcp) -> Value {
    didi.ok("project_read_file", json!({ "path": "user://save.txt" }))["text"].take()
}

#[test]
fn user_data_chooses_what_a_launch_starts_with() {
    let (project, save) = project_with_save("config/name=\"Who? Me/You.\"");
    // A copy that kept this link would write through it.
    let elsewhere = project.outside("cloud-save.txt");
    fs::rename(&save, &elsewhere).unwrap();
    symlink(&elsewhere, &save).unwrap();
    let mut didi = project.serve(&[]);
    didi.refused("project_read_file", json!({ "path": "user://save.txt" }), "not_found");
    for (arguments, expected) in [
        (json!({}), "+\n"),
        (json!({ "user_data": "previous" }), "++\n"),
        (json!({ "user_data": "empty" }), "+\n"),
        (json!({ "user_data": "copy" }), "mine+\n"),
    ] {
        didi.expect("runtime_launch", arguments, json!({ "success": true }));
        assert_eq!(private_save(&mut didi), expected);
    }
    let missing = didi.refused("project_read_file", json!({ "path": "user://other.txt" }), "not_found");
    assert!(missing["files"].as_array().unwrap().contains(&json!("user://save.txt")), "{missing}");
    didi.refused("project_read_file", json!({ "path": "user://../../../in_use.lock" }), "invalid_arguments");

    // Another server goes on from there, and the first client still has its own.
    let mut other = project.serve(&[]);
    other.ok("runtime_launch", json!({ "user_data": "previous" }));
    assert_eq!(private_save(&mut other), "mine++\n");
    assert_eq!(private_save(&mut didi), "mine+\n");
    assert!(!project.root.join(".didi/user_data/1").exists(), "old folders are cleared away");

    didi.refused("runtime_launch", json!({ "user_data": "real" }), "confirmation_required");
    assert_eq!(fs::read_to_string(&save).unwrap(), "mine");
    didi.confirmed("runtime_launch", json!({ "user_data": "real" }));
    assert_eq!(fs::read_to_string(&save).unwrap(), "mine+");
}

#[test]
fn a_custom_user_dir_is_private_in_every_kind_of_launch() {
    let (project, save) = project_with_save(
        "config/name=\"Game\"\nconfig/use_custom_user_dir=true\n\
         config/custom_user_dir_name=\"Studio/Game\"\nconfig/custom_user_dir_name.editor=\"/Studio/../Dev\"",
    );
    project.set_up();
    let mut server = project.didi_command(&["--toolsets", "all"]);
    server.env("STAY", "1");
    let mut didi = Mcp::start(server).initialized();

    let first = didi.ok("runtime_launch", json!({ "lockstep": true, "user_data": "copy" }));
    assert_eq!(private_save(&mut didi), "mine+\n");
    didi.ok("runtime_launch", json!({ "detach": true }));
    assert_eq!(private_save(&mut didi), "+\n");
    didi.ok("runtime_stop", json!({}));
    didi.ok("runtime_attach_session", json!({ "session_id": first["game_session"]["session_id"] }));
    assert_eq!(private_save(&mut didi), "mine+\n", "it is the attached game's");
    didi.ok("runtime_stop", json!({}));

    let steps = json!([{ "kind": "assert", "expression": "true" }]);
    let scenario = json!({ "name": "a", "scene_path": "res://main.tscn", "steps": steps, "user_data": "previous" });
    didi.expect("runtime_run_scenario", scenario, json!({ "verdict": "pass" }));
    assert_eq!(private_save(&mut didi), "++\n");

    let peers = json!({ "count": 1, "wait_for_connection": false, "user_data": "previous" });
    for peer in didi.ok("spawn_headless_peers", peers)["sessions"].as_array().unwrap() {
        didi.ok("runtime_attach_session", json!({ "session_id": peer["session_id"] }));
        assert_eq!(private_save(&mut didi), "+++\n", "each peer has its own");
    }
    assert_eq!(fs::read_to_string(&save).unwrap(), "mine");
}

#[test]
fn the_debugger_gives_its_game_a_private_folder_and_the_play_button_the_persons() {
    let (project, save) = project_with_save("config/name=\"Game\"");
    project.copy("tests/fixtures", "fixtures/");
    project.write("probed.tscn", "[gd_scene format=3]\n[node name=\"Probed\" type=\"Node\"]\n");
    project.set_up();
    let _editor = project.open_editor();
    let mut didi = project.serve(&[]);
    didi.ok("editor_launch", json!({}));
    for (user_data, expected) in [("copy", "mine+\n"), ("empty", "+\n")] {
        let launch = json!({ "user_data": user_data, "timeout_seconds": 120 });
        didi.expect("debug_launch", launch, json!({ "state": "exited" }));
        assert_eq!(private_save(&mut didi), expected);
    }
    didi.refused("debug_launch", json!({ "user_data": "real" }), "confirmation_required");
    assert_eq!(fs::read_to_string(&save).unwrap(), "mine");

    didi.ok("scene_open", json!({ "scene_path": "res://probed.tscn" }));
    didi.add_probe();
    // What the editor starts from now on inherits its own environment again.
    didi.run("OS.create_instance(['--headless', '--path', '.'])");
    eventually("the person's game", || (fs::read_to_string(&save).unwrap() == "mine+").then_some(()));
}
