//! What is unsaved is known for each scene, each client and each tab.

use serde_json::json;

use crate::support::{Mcp, Project, eventually};

/// A new client that has added a node to a scene of its own.
fn editing(project: &Project, name: &str) -> Mcp {
    let mut didi = project.serve(&[]);
    didi.ok("scene_open", json!({ "scene_path": format!("res://{name}.tscn") }));
    didi.add(".", "Node", "Work", json!({}));
    didi
}

#[test]
fn after_a_crash_each_client_hears_of_just_its_own_lost_edits() {
    let project = Project::game();
    for name in ["lost", "saved", "shared", "by_hand", "undone", "discarded"] {
        project.write(&format!("{name}.tscn"), "[gd_scene format=3]\n[node name=\"Main\" type=\"Node\"]\n");
    }
    let mut editor = project.open_editor();
    project.serve(&[]).ok("editor_launch", json!({}));

    let mut unlucky = editing(&project, "lost");
    unlucky.ok("scene_open", json!({ "scene_path": "res://saved.tscn" }));
    unlucky.add(".", "Node", "Work", json!({}));
    unlucky.ok("editor_save_scene", json!({}));

    let helped = editing(&project, "shared");
    let mut helper = editing(&project, "shared");
    helper.ok("editor_save_scene", json!({}));
    let mut by_hand = editing(&project, "by_hand");
    by_hand.add_probe();
    by_hand.run("editor.call_deferred('save_scene_as', root.scene_file_path, false)");
    eventually("the person's save", || project.read("by_hand.tscn").contains("Probe").then_some(()));
    let mut undoing = editing(&project, "undone");
    undoing.ok("editor_undo", json!({}));
    let mut discarding = editing(&project, "discarded");
    discarding.ok("scene_close", json!({ "discard_unsaved": true }));

    editor.kill();
    // A change by another program is no save.
    project.write("lost.tscn", project.read("lost.tscn") + "\n");
    let _editor = project.open_editor();
    project.serve(&[]).ok("editor_launch", json!({}));
    let open = json!({ "scene_path": "res://lost.tscn" });
    for mut didi in [helped, helper, by_hand, undoing, discarding] {
        didi.ok("scene_open", open.clone());
    }
    let refusal = unlucky.refused("scene_open", open.clone(), "editor_restarted");
    assert_eq!(refusal["unsaved_scenes"], json!(["res://lost.tscn"]));
    unlucky.ok("scene_open", open);
}

#[test]
fn a_filter_in_the_script_list_hides_no_unsaved_tab() {
    const FILTER: &str =
        "editor.get_script_editor().find_children('*', 'ItemList', true, false)[0].get_parent().get_child(0)";
    let project = Project::game();
    project.write("filtered.json", "{\"filtered\": 1}");
    let _editor = project.open_editor();
    let mut didi = project.serve(&[]);
    didi.ok("editor_launch", json!({}));
    didi.ok("scene_open", json!({ "scene_path": "res://meadow.tscn" }));
    didi.add_probe();
    didi.run("open_text('res://filtered.json', 'filtered').insert_text(' ', 0, 0)");
    didi.run(&format!("[{FILTER}.set_text('zzzz'), {FILTER}.emit_signal('text_changed', 'zzzz')]"));
    assert_eq!(didi.run(&format!("{FILTER}.get_parent().get_child(1).item_count")), "0");

    let listed = didi.ok("runtime_launch", json!({ "extra_args": ["--version"] }));
    assert!(listed["unsaved_files"].as_array().unwrap().contains(&json!("res://filtered.json")), "{listed}");
    assert_eq!(didi.run(&format!("[{FILTER}.text, {FILTER}.get_parent().get_child(1).item_count]")), "[\"zzzz\", 0]");
}
