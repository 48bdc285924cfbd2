use serde_json::json;

use crate::support::Stage;

#[test]
fn a_new_scene_is_on_disk_open_and_known_by_uid() {
    let mut stage = Stage::new("Node");
    let path = "res://scratch/new földer/one.tscn";
    stage.ok("scene_create", json!({ "scene_path": path, "dry_run": true }));
    assert!(!stage.project().root.join("scratch/new földer").exists());
    let created = stage.ok("scene_create", json!({ "scene_path": path }));
    assert_eq!((&created["root_path"], &created["uid_registered"]), (&json!("/root/Root"), &json!(true)));
    assert_eq!(
        (&created["edited_scene_changed"], &created["previous_scene_file_path"]),
        (&json!(true), &json!(stage.scene))
    );
    stage.project().inspect(path, &[("get_class()", "\"Node2D\"")]);

    assert_eq!(
        stage.refused("scene_create", json!({ "scene_path": path }), "already_exists")["retry_with"],
        json!({ "overwrite": true })
    );
    let again = json!({ "scene_path": path, "root_type": "Node3D", "overwrite": true });
    stage.add(".", "Node", "Unsaved", json!({}));
    stage.refused("scene_create", again.clone(), "unsaved_changes");
    stage.undo();
    let replaced = stage.ok("scene_create", again);
    assert_eq!((&replaced["root_type"], &replaced["uid"]), (&json!("Node3D"), &created["uid"]));
}

#[test]
fn a_scene_is_written_only_inside_the_project() {
    let mut stage = Stage::new("Node");
    let outside = stage.project().outside("elsewhere");
    std::fs::create_dir(&outside).unwrap();
    crate::support::symlink(&outside, stage.project().root.join("link")).unwrap();
    for path in [
        "res://link/a.tscn",
        "res://link/deeper/a.tscn",
        "res://../a.tscn",
        "/tmp/a.tscn",
        "user://a.tscn",
        "res://.godot/a.tscn",
    ] {
        stage.refused("scene_create", json!({ "scene_path": path }), "invalid_arguments");
        stage.refused("editor_save_scene", json!({ "scene_path": path }), "invalid_arguments");
    }
    assert_eq!(outside.read_dir().unwrap().count(), 0);
    assert_eq!(
        stage.refused("scene_create", json!({ "scene_path": "a" }), "invalid_arguments")["retry_with"]["scene_path"],
        "res://a.tscn"
    );
}

#[test]
fn a_scene_that_cannot_be_opened_says_why() {
    let mut stage = Stage::new("Node");
    let text = stage.project().read("lantern.tscn").replace("res://lantern.gd", "res://gone.gd");
    stage.project().write(".broken/needy.tscn", text);
    stage.project().write(".broken/cut.tscn", "[gd_scene format=3]\n\n[node name=\"A\" type=");
    assert_eq!(
        stage.refused("scene_open", json!({ "scene_path": ".broken/needy.tscn" }), "unprocessable")["missing"],
        json!(["res://gone.gd"])
    );
    stage.refused("scene_open", json!({ "scene_path": ".broken/cut.tscn" }), "file_unreadable");
    stage.refused("scene_open", json!({ "scene_path": "res://none.tscn" }), "not_found");
    stage.refused("scene_open", json!({ "scene_path": "res://level.gd" }), "unprocessable");
    assert_eq!(stage.ok("scene_get_selection", json!({}))["scene_file_path"], stage.scene);
}

#[test]
fn closing_never_drops_changes_unasked() {
    let mut stage = Stage::new("Node");
    let reopen = json!({ "scene_path": stage.scene });
    stage.add(".", "Node", "Kept", json!({}));
    stage.ok("scene_open", json!({ "scene_path": "res://menu.tscn" }));
    let closed = stage.ok("scene_close", json!({}));
    assert_eq!((&closed["dirty_state"], &closed["edited_scene_path"]), (&json!("clean"), &json!(stage.scene)));
    assert_eq!(
        stage.refused("scene_close", json!({}), "unsaved_changes")["retry_with"],
        json!({ "discard_unsaved": true })
    );

    // Each of these brings the history back to the length at which it was saved.
    stage.save();
    stage.undo();
    stage.add(".", "Node", "Lost", json!({}));
    stage.refused("scene_close", json!({}), "unsaved_changes");
    assert_eq!(stage.ok("scene_close", json!({ "discard_unsaved": true }))["discarded_unsaved"], true);
    stage.refused("scene_get_hierarchy", json!({}), "no_edited_scene");
    stage.ok("scene_open", reopen);
    assert_eq!(stage.get("Kept", "name"), "Kept");
}

#[test]
fn undo_and_redo_name_their_action_and_keep_the_editor_right_about_saving() {
    let mut stage = Stage::new("Node");
    stage.add(".", "Node", "A", json!({}));
    stage.refused("editor_redo", json!({}), "nothing_to_redo");
    assert_eq!(
        stage.ok("editor_undo", json!({ "dry_run": true }))["mutation_preview"]["changes"][0]["before"],
        "Didi: Add A"
    );
    let undone = stage.ok("editor_undo", json!({}));
    assert_eq!(
        (&undone["action"], &undone["history"], &undone["scene_saved"]),
        (&json!("Didi: Add A"), &json!("scene"), &json!(true))
    );
    let redone = stage.ok("editor_redo", json!({}));
    assert_eq!((&redone["scene_saved"], &redone["follow_up"][0]["work"]), (&json!(false), &json!("save")));
    stage.refused("editor_undo", json!({ "journal_entry": 1 }), "not_found");
}

#[test]
fn a_save_that_fails_is_not_reported_as_done() {
    let mut stage = Stage::new("Node");
    stage.ok("scene_create", json!({ "scene_path": "res://scratch/doomed/a.tscn" }));
    stage.add(".", "Node", "Work", json!({}));
    // Permissions would not stop root.
    let file = stage.project().root.join("scratch/doomed/a.tscn");
    std::fs::remove_file(&file).unwrap();
    std::fs::create_dir(&file).unwrap();
    stage.expect_complaint("");
    stage.refused("editor_save_scene", json!({}), "file_changed_on_disk");
    std::fs::remove_dir(&file).unwrap();
    stage.project().write("scratch/doomed/no_folder", "");
    let below_a_file = json!({ "scene_path": "res://scratch/doomed/no_folder/a.tscn" });
    stage.refused("editor_save_scene", below_a_file, "project_file_not_writable");
    stage.ok("editor_save_scene", json!({ "scene_path": "res://scratch/doomed/b.tscn" }));
    stage.project().inspect("res://scratch/doomed/b.tscn", &[("has_node('Work')", "true")]);
}

#[test]
fn a_scene_that_was_never_saved_needs_a_path() {
    let mut stage = Stage::new("Node");
    stage.add_probe();
    stage.set("Probe", "run", json!("editor.call_deferred('open_scene_from_path', 'res://firefly.tscn', true)"));
    crate::support::eventually("the new tab", || {
        stage.ok("scene_get_selection", json!({})).get("scene_is_unsaved").cloned()
    });
    stage.expect("scene_open", json!({}), json!({ "scene_path": null }));
    stage.refused("scene_remove_node", json!({ "target_node": "Glow" }), "node_inherited");
    stage.refused("scene_close", json!({}), "scene_never_saved");
    stage.refused("editor_save_scene", json!({}), "scene_never_saved");
    stage.refused("editor_save_scene", json!({ "scene_path": "res://menu.tscn" }), "already_exists");
    assert_eq!(stage.ok("editor_save_scene", json!({ "scene_path": "res://scratch/named.tscn" }))["saved"], true);
}
