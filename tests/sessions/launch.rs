//! Editors that the server starts, and what becomes of them.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Mcp, Project, complaints, godot, program, stand_in};

fn wait_for_end(session: &Value) {
    crate::support::wait_for_end(&session["pid"]);
}

fn copy_of<'a>(answer: &'a Value, file: &str) -> &'a str {
    let mut copies = answer["unsaved_copies"].as_array().into_iter().flatten().filter_map(Value::as_str);
    copies.find(|copy| copy.ends_with(file)).unwrap_or_else(|| panic!("no copy of {file}: {answer:#}"))
}

#[test]
fn a_launched_editor_ends_with_the_server_and_its_unsaved_work_is_kept() {
    let project = Project::game();
    let mut didi = project.serve(&[]);
    didi.ok("editor_launch", json!({ "dry_run": true }));
    assert_eq!(project.descriptors().len(), 0);
    let launched = didi.ok("editor_launch", json!({}));
    assert_eq!(
        (&launched["launched"], &launched["headless"], &launched["ends_with_server"]),
        (&json!(true), &json!(true), &json!(true))
    );
    assert_eq!(didi.ok("editor_launch", json!({}))["launched"], false);
    assert_eq!(project.serve(&[]).ok("editor_launch", json!({}))["ends_with_server"], false);

    didi.ok("scene_open", json!({ "scene_path": "res://meadow.tscn" }));
    didi.add(".", "CollisionShape2D", "Unsaved", json!({ "shape": "res://fixtures/shared.tres" }));
    didi.set("Unsaved", "shape:radius", json!(42));
    didi.ok("scene_open", json!({ "scene_path": "res://menu.tscn" }));
    let before = project.read("meadow.tscn");
    didi.finish();
    wait_for_end(&launched["session"]);
    assert_eq!((project.read("meadow.tscn"), project.descriptors()), (before, vec![]));
    let log = project.read(".didi/editor.log");
    assert!(complaints(&log).is_empty(), "{log}");

    // With this flag the first live call starts the next editor, and tells of the copies.
    let mut didi = project.serve(&["--auto-editor"]);
    let opened = didi.ok("scene_open", json!({ "scene_path": "res://tower.tscn" }));
    assert_eq!(opened["unsaved_copies"].as_array().unwrap().len(), 2);
    assert!(project.read(copy_of(&opened, "fixtures/shared.tres")).contains("radius = 42.0"));
    project.inspect(
        &format!("res://{}", copy_of(&opened, "meadow.tscn")),
        &[("has_node('Unsaved')", "true"), ("status.name", "&\"Status\"")],
    );

    didi.add(".", "Node", "Orphaned", json!({}));
    didi.server.kill().unwrap();
    wait_for_end(&opened["session"]);
    let relaunched = project.serve(&[]).ok("editor_launch", json!({}));
    assert!(project.read(copy_of(&relaunched, "tower.tscn")).contains("Orphaned"));
}

#[test]
fn a_windowed_editor_does_the_same_work_and_keeps_typed_text() {
    let project = Project::game();
    let mut server = project.didi_command(&[]);
    #[cfg(target_os = "linux")]
    {
        let wrapper = project.outside("godot-with-display");
        let script = "#!/bin/sh\nexec xvfb-run -a \"$REAL_GODOT\" --audio-driver Dummy \"$@\" 2>&1\n";
        fs::write(&wrapper, script).unwrap();
        crate::support::set_mode(&wrapper, 0o755);
        server.env("GODOT_BIN", wrapper);
    }
    server.env("REAL_GODOT", godot()).env("DISPLAY", ":unused");
    let mut didi = Mcp::start(server).initialized();
    let launched = didi.ok("editor_launch", json!({ "headless": false }));
    assert_eq!(launched["headless"], false);

    didi.ok("scene_open", json!({ "scene_path": "res://meadow.tscn" }));
    didi.add_probe();
    // The person saves, which runs the main loop from inside the save, while calls keep coming.
    didi.run("editor.call_deferred('save_scene')");
    for number in 0..20 {
        didi.add(".", "Node", &format!("N{number}"), json!({}));
    }
    didi.ok("editor_undo", json!({}));
    didi.ok("editor_save_scene", json!({}));
    project.inspect("res://meadow.tscn", &[("has_node('N18')", "true"), ("has_node('N19')", "false")]);
    didi.run("open_script('res://menu.gd').insert_text('# typed', 0, 0)");
    didi.finish();
    wait_for_end(&launched["session"]);
    assert!(project.unsaved_copy("menu.gd").starts_with("# typed"));
    assert!(!project.read("menu.gd").starts_with("# typed"), "whether to save it is the person's decision");
}

#[test]
fn a_launch_that_cannot_work_says_why() {
    let launch = |project: &Project, godot: &str, arguments, code| {
        let mut server = project.didi_command(&[]);
        server
            .env("GODOT_BIN", program(project.outside(godot)))
            .env("PATH", "")
            .env_remove("GODOT_PATH")
            .env("DISPLAY", "")
            .env("WAYLAND_DISPLAY", "");
        Mcp::start(server).initialized().refused("editor_launch", arguments, code)
    };
    let project = Project::empty();
    assert!(
        launch(&project, "none", json!({}), "addon_not_installed")["restart_with"]
            .as_str()
            .unwrap()
            .contains("didi setup")
    );
    project.set_up();
    assert!(
        launch(&project, "none", json!({}), "engine_unavailable")["restart_with"]
            .as_str()
            .unwrap()
            .contains("GODOT_BIN")
    );
    if cfg!(target_os = "linux") {
        launch(&project, "none", json!({ "headless": false }), "no_display");
    }

    for (name, version) in [("old", "4.4.1.stable"), ("dying", "4.6.stable")] {
        stand_in(project.outside(name), json!({ "version": version, "exit_code": 7 }));
    }
    assert!(
        launch(&project, "old", json!({}), "engine_unavailable")["message"]
            .as_str()
            .unwrap()
            .contains("4.4, which is too old")
    );
    assert_eq!(launch(&project, "dying", json!({}), "engine_unavailable")["log_tail"], json!(["4.6.stable"]));
}
