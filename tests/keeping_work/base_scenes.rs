//! A scene changes inside a tab that has unsaved edits.

use serde_json::json;

use super::{Workplace, scene};

const INSTANCE: &str =
    "[node name=\"Level\" type=\"Node2D\"]\n[node name=\"Lamp\" parent=\".\" instance=ExtResource(\"1\")]\n";

/// The level is open, and has one unsaved edit that has nothing to do with the lamp.
fn level_with(lamp: &str, overrides: &str, others: &[(&str, &str)]) -> Workplace {
    let level = scene(&[("PackedScene", "lamp.tscn")], &format!("{INSTANCE}{overrides}"));
    let mut place = Workplace::headless(&[&[("lamp.tscn", lamp), ("level.tscn", &level)], others].concat());
    place.open("level.tscn");
    place.set(".", "process_priority", json!(9));
    place
}

#[track_caller]
fn save_with_nothing_else(place: &mut Workplace, expected: &[(&str, &str)]) {
    let saved = place.save();
    assert!(saved.get("also_changed").is_none() && saved.get("kept").is_none(), "{saved}");
    place.project.inspect("res://level.tscn", &[expected, &[("process_priority", "9")]].concat());
}

#[test]
fn an_override_outlasts_a_base_that_has_the_same_value_for_a_while() {
    let lamp = scene(&[], "[node name=\"Lamp\" type=\"Node2D\"]\nz_index = 1\n");
    let mut place = level_with(&lamp, "z_index = 2\nrotation = 1.0\n", &[]);
    for (old, new) in [(1, 2), (2, 3), (3, 2)] {
        place.replace("lamp.tscn", &format!("z_index = {old}"), &format!("z_index = {new}"));
        assert_eq!(place.get("Lamp", "z_index"), 2);
    }
    save_with_nothing_else(&mut place, &[]);
    assert!(place.project.read("level.tscn").contains("z_index = 2\nrotation = 1.0"));

    // The same when the editor itself saves the base.
    place.set(".", "z_index", json!(5));
    place.open("lamp.tscn");
    place.set(".", "z_index", json!(4));
    place.save();
    place.open("level.tscn");
    assert_eq!([place.get("Lamp", "z_index"), place.get(".", "z_index")], [2, 5]);
}

#[test]
fn what_is_built_on_a_node_comes_back_with_that_node() {
    let bare = scene(&[], "[node name=\"Lamp\" type=\"Node2D\"]\n");
    let whole = format!("{bare}[node name=\"Clock\" type=\"Timer\" parent=\".\"]\n");
    let overrides = r#"[node name="Clock" parent="Lamp"]
wait_time = 5.0
[node name="Bell" type="Timer" parent="Lamp/Clock" unique_id=77]
[connection signal="timeout" from="Lamp/Clock/Bell" to="." method="hide"]
[editable path="Lamp"]
"#;
    let mut place = level_with(&whole, overrides, &[]);
    let body = json!({ "type": "CanvasItemMaterial", "blend_mode": 1 });
    place.set(".", "material", body);
    place.project.write("lamp.tscn", &bare);
    place.set(".", "material:blend_mode", json!(2));
    place.refused("editor_save_scene", json!({}), "save_would_lose_data");

    place.project.write("lamp.tscn", &whole);
    assert_eq!(place.get("Lamp/Clock", "wait_time"), 5.0);
    save_with_nothing_else(
        &mut place,
        &[
            ("[get_child_count(), get_node('Lamp/Clock').wait_time, material.blend_mode]", "[1, 5.0, 2]"),
            ("get_node('Lamp/Clock/Bell').timeout.get_connections().size()", "1"),
        ],
    );
}

#[test]
fn an_instance_follows_local_to_scene_resources_until_its_copy_is_edited() {
    let local = "resource_local_to_scene = true\n";
    let body = format!(
        "[sub_resource type=\"CanvasItemMaterial\" id=\"m\"]\n{local}blend_mode = 1\n\
         [node name=\"Lamp\" type=\"CollisionShape2D\"]\nmaterial = SubResource(\"m\")\nshape = ExtResource(\"1\")\n"
    );
    let shape = format!("{}{local}", super::SHAPE);
    let mut place = level_with(&scene(&[("Shape2D", "shape.tres")], &body), "", &[("shape.tres", &shape)]);
    place.replace("lamp.tscn", "blend_mode = 1", "blend_mode = 2");
    assert_eq!(place.get("Lamp", "material:blend_mode"), 2);
    place.replace("shape.tres", "radius = 5.0", "radius = 6.0");
    assert_eq!(place.get("Lamp", "shape:radius"), 6.0);
    save_with_nothing_else(&mut place, &[]);
    assert!(!place.project.read("level.tscn").contains("sub_resource"));

    place.set("Lamp", "material:blend_mode", json!(3));
    place.replace("lamp.tscn", "blend_mode = 2", "blend_mode = 1");
    save_with_nothing_else(&mut place, &[("get_node('Lamp').material.blend_mode", "3")]);
}

#[test]
fn a_discarded_edit_of_an_embedded_resource_leaves_the_scenes_that_instance_it() {
    let body = "[sub_resource type=\"CircleShape2D\" id=\"s\"]\nradius = 3.0\n\
                [node name=\"Lamp\" type=\"CollisionShape2D\"]\nshape = SubResource(\"s\")\n";
    let mut place = level_with(&scene(&[], body), "", &[]);
    place.open("lamp.tscn");
    place.set(".", "shape:radius", json!(5));
    place.ok("scene_close", json!({ "discard_unsaved": true }));
    assert_eq!(place.get("Lamp", "shape:radius"), 3.0);
    save_with_nothing_else(&mut place, &[("get_node('Lamp').shape.radius", "3.0")]);
}

#[test]
fn an_edited_variable_outlasts_a_rebuild_while_its_script_is_empty() {
    let script = "extends Node2D\n@export var health := 0\n";
    let level = scene(
        &[("PackedScene", "lamp.tscn"), ("Script", "unit.gd")],
        &format!(
            "{INSTANCE}[node name=\"Unit\" type=\"Node2D\" parent=\".\"]\nscript = ExtResource(\"2\")\nhealth = 1\n"
        ),
    );
    let lamp = scene(&[], "[node name=\"Lamp\" type=\"Node2D\"]\n");
    let mut place = Workplace::headless(&[("lamp.tscn", &lamp), ("level.tscn", &level), ("unit.gd", script)]);
    place.open("level.tscn");
    place.set("Unit", "health", json!(2));
    place.open("lamp.tscn");
    place.set(".", "z_index", json!(4));
    place.save();
    place.project.write("unit.gd", "");
    place.open("level.tscn");
    place.save();
    place.project.write("unit.gd", script);
    place.project.inspect("res://level.tscn", &[("get_node('Unit').health", "2")]);
}

#[test]
fn the_layout_of_an_old_base_does_not_become_an_override() {
    let base = "[gd_scene format=3]\n[node name=\"Base\" type=\"Control\"]\n\
        [node name=\"Box\" type=\"Control\" parent=\".\"]\n\
        [node name=\"Text\" type=\"Label\" parent=\"Box\"]\nlayout_mode = 2\ntext = \"base\"\n";
    let heir = "[gd_scene format=3]\n[ext_resource type=\"PackedScene\" path=\"res://base.tscn\" id=\"1\"]\n\
        [node name=\"Heir\" instance=ExtResource(\"1\")]\n[node name=\"Text\" parent=\"Box\" index=\"0\"]\ntext = \"heir\"\n";
    for has_unsaved_edit in [false, true] {
        let place = &mut Workplace::headless(&[("base.tscn", base), ("heir.tscn", heir)]);
        place.open("heir.tscn");
        if has_unsaved_edit {
            place.set("Box/Text", "z_index", json!(2));
        }
        place.open("base.tscn");
        place.set("Box/Text", "position", json!([70, 50]));
        place.save();
        place.open("heir.tscn");
        place.set(".", "z_index", json!(1));
        place.save();
        let saved = place.project.read("heir.tscn");
        assert!(!saved.contains("offset_") && saved.contains("\"heir\""), "{saved}");
        assert_eq!(saved.contains("z_index = 2"), has_unsaved_edit, "{saved}");
        assert_eq!(place.get("Box/Text", "position"), json!({ "x": 70.0, "y": 50.0 }));
    }
}
