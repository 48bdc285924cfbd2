//! An editor whose internals are not as Didi expects, as those of a later Godot may be.

use serde_json::json;

use super::Workplace;
use crate::{
    command_line::setup::Report,
    support::{DIDI, eventually},
};

const SCENE: &str = "[gd_scene format=3]\n\n[node name=\"Main\" type=\"Node\"]\n";
/// Alters the editor's own nodes, which go on working.
const VANDAL: &str = r#"@tool
extends "res://fixtures/probe.gd"

var moved := {}
var has_new_mark := false

@onready var scene_tabs := part("EditorSceneTabs")


func part(type: String, below: Node = get_tree().root) -> Node:
	return below.find_children("*", type, true, false)[0]


func move_away(node: Node) -> void:
	moved[node] = node.get_parent()
	node.reparent(get_tree().root, false)


func put_back() -> void:
	for node in moved:
		node.reparent(moved[node], false)
	moved.clear()


func _process(_delta: float) -> void:
	if has_new_mark:
		# Deferred, so that it comes after the editor's own update of the title.
		part("TabBar", scene_tabs).set_tab_title.call_deferred(0, "• main")
	if FileAccess.file_exists("res://put_back"):
		put_back()
"#;

fn doctor(place: &Workplace) -> Report {
    Report::of(&mut place.project.as_user(DIDI, &["doctor"]))
}

#[track_caller]
fn refused_for(place: &mut Workplace, tool: &str, arguments: serde_json::Value, part: &str) {
    assert_eq!(place.refused(tool, arguments, "engine_refused")["editor_part"], part);
    doctor(place).says("editor_internals", "fail", &[part]);
}

#[test]
fn nothing_is_taken_for_saved_and_the_doctor_names_the_part() {
    let mut place =
        Workplace::headless(&[("main.tscn", SCENE), ("vandal.gd", VANDAL), ("data.json", "{\"typed\": 1}")]);
    doctor(&place).says("editor_internals", "ok", &["12 parts"]);
    place.open("res://main.tscn");
    place.add(".", "Node", "Probe", json!({ "script": "res://vandal.gd" }));
    // From Godot 4.7, Didi asks the editor in place of reading its tabs.
    let reads_tabs = place.run("editor.has_method('get_unsaved_scenes')") == "false";

    if reads_tabs {
        let alterations = [
            ("move_away(part('TabBar', scene_tabs))", "put_back()"),
            ("set('has_new_mark', true)", "set('has_new_mark', false)"),
        ];
        for (alteration, repair) in alterations {
            place.run(alteration);
            assert_eq!(place.refused("scene_close", json!({}), "unsaved_changes")["dirty_state"], "unchecked");
            refused_for(&mut place, "editor_save_scene", json!({}), "scene tabs");
            assert_eq!(place.project.read("main.tscn"), SCENE);
            place.run(repair);
        }
    }

    place.run("open_text('res://data.json', 'typed').insert_text(' ', 0, 0)");
    place.run("move_away(part('ItemList', editor.get_script_editor()))");
    place.project.write("data.json", "{\"on_disk\": 2}");
    refused_for(&mut place, "editor_save_scene", json!({}), "script tabs");
    assert_eq!(place.project.read("data.json"), "{\"on_disk\": 2}");
    // No call gets through to the probe now, so a file tells it to put the list back.
    place.project.write("put_back", "");
    let answer = eventually("the list's return", || place.call("editor_save_scene", json!({})).ok());
    assert!(place.project.read(answer["disk_notes"][0]["copy"].as_str().unwrap()).contains("typed"), "{answer}");
    std::fs::remove_file(place.project.root.join("put_back")).unwrap();

    place.run("move_away(part('MenuBar', part('EditorTitleBar')))");
    refused_for(&mut place, "editor_undo", json!({}), "menu items for undo and redo");
    place.run("put_back()");
    doctor(&place).says("editor_internals", "ok", &[]);

    place.run("part('ProgressDialog').get_parent().remove_child(part('ProgressDialog'))");
    refused_for(&mut place, "scene_remove_node", json!({ "target_node": "Probe" }), "progress dialog");
}
