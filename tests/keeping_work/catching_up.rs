//! The very next call sees what another program has done.

use std::fs;

use serde_json::json;

use super::{RAMP, SHAPE, Workplace, picture, property, scene};
use crate::support::{Display, assert_holds, eventually, symlink, write};

const UNIT: &str = "extends Node2D\n@export var speed := 1\n";
const CHILD: &str = "[gd_scene format=3]\n\n[sub_resource type=\"CanvasItemMaterial\" id=\"m\"]\nblend_mode = 1\n\n\
                     [node name=\"Child\" type=\"Node2D\"]\nmaterial = SubResource(\"m\")\nz_index = 1\n";

fn level() -> String {
    let files = [
        ("Script", "unit.gd"),
        ("PackedScene", "child.tscn"),
        ("Shape2D", "shape.tres"),
        ("Texture2D", "ramp.tres"),
        ("Texture2D", "face.svg"),
    ];
    let body = r#"[node name="Level" type="Node2D" node_paths=PackedStringArray("friends")]
script = ExtResource("1")
speed = 2
lives = 5
friends = [NodePath("Body")]

[node name="Child" parent="." instance=ExtResource("2")]

[node name="Body" type="CollisionShape2D" parent="."]
shape = ExtResource("3")

[node name="Ramp" type="Sprite2D" parent="."]
texture = ExtResource("4")

[node name="Face" type="TextureRect" parent="."]
texture = ExtResource("5")
"#;
    scene(&files, body)
}

fn workplace(display: Option<Display>) -> Workplace {
    let level = level();
    let face = picture(3);
    let files = [
        ("unit.gd", UNIT),
        ("child.tscn", CHILD),
        ("shape.tres", SHAPE),
        ("ramp.tres", RAMP),
        ("face.svg", &face),
        ("level.tscn", &level),
    ];
    let mut place = Workplace::new(&files, display);
    place.editor.tolerate("Failed to get property 'friends'");
    place.open("level.tscn");
    place
}

#[test]
fn every_kind_of_file_is_taken_in() {
    let place = &mut workplace(None);

    // Resources, with a value that the file no longer has.
    place.replace("shape.tres", "40.0", "99.0");
    place.replace("ramp.tres", "interpolation_mode = 1\n", "");
    assert_eq!(place.get("Body", "shape:height"), 99.0);
    assert_eq!(place.get("Ramp", "texture:gradient:interpolation_mode"), 0);

    // The file has had values for these variables all along.
    place.append("unit.gd", "@export var lives := 3\n@export var friends: Array[Node] = []\n");
    assert_eq!(place.get(".", "lives"), 5);
    assert_eq!(place.get(".", "friends").to_string().matches("Body").count(), 1);

    // A new class in a new folder, and a script that has been waiting for it.
    place.append("unit.gd", "@export var stats: Stats\n");
    place.get(".", "position");
    place.project.write("data/deep/stats.gd", "class_name Stats\nextends Resource\n@export var power := 4\n");
    place.set(".", "stats", json!({ "type": "Stats" }));
    assert_eq!(place.get(".", "stats:power"), 4);

    // An instanced scene, under a tab with unsaved edits, twice within a second.
    for z_index in [2, 3] {
        place.replace("child.tscn", &format!("z_index = {}", z_index - 1), &format!("z_index = {z_index}"));
        assert_eq!(place.get("Child", "z_index"), z_index);
    }
    place.replace("child.tscn", "blend_mode = 1\n", "");
    assert_eq!(place.get("Child", "material:blend_mode"), 0);
    assert_eq!(place.get(".", "stats:power"), 4);
    place.save();
    assert!(!place.project.read("level.tscn").contains("z_index"), "the old value became an override");

    // Assets: changed, new, with other settings, deleted, and back again.
    place.project.write("face.svg", picture(7));
    place.project.write("art/new.svg", picture(9));
    place.add_probe();
    assert_eq!(place.run("root.get_node('Face').texture.get_width()"), "7");
    place.set("Face", "texture", json!("res://art/new.svg"));
    place.replace("art/new.svg.import", "svg/scale=1.0", "svg/scale=2.0");
    assert_eq!(place.run("root.get_node('Face').texture.get_width()"), "18");
    let settings = place.project.read("face.svg.import");
    place.remove("face.svg");
    place.refused("scene_set_property", write("Face", "texture", json!("res://face.svg")), "not_found");
    place.project.write("face.svg", picture(4));
    place.set("Face", "texture", json!("res://face.svg"));
    assert_eq!(place.project.read("face.svg.import"), settings);

    // Settings, which the editor's own save then keeps.
    place.append("project.godot", "\n[display]\n\nwindow/size/viewport_width=777\n");
    place.run("save_settings()");
    assert!(place.project.read("project.godot").contains("viewport_width=777"));

    // A copy gets a uid of its own, and a file that moves keeps its users.
    place.set("Probe", "run", json!(""));
    place.save();
    place.project.write("twin.tscn", place.project.read("level.tscn"));
    let answer = place.ok("scene_get_property", property(".", "speed"));
    assert_eq!(answer["disk_notes"][0]["path"], "res://twin.tscn");
    assert_ne!(place.project.read("twin.tscn").lines().next(), place.project.read("level.tscn").lines().next());
    let copy =
        |from: &str, to: &str| place.project.write(to, place.project.read(from).replace("unit.gd", "boss/boss.gd"));
    copy("unit.gd", "boss/boss.gd");
    copy("unit.gd.uid", "boss/boss.gd.uid");
    copy("level.tscn", "boss/boss.tscn");
    place.open("boss/boss.tscn");
    assert_eq!(place.get(".", "script"), "res://boss/boss.gd");
    place.open("level.tscn");
    for file in ["face.svg", "face.svg.import"] {
        fs::rename(place.project.root.join(file), place.project.root.join("art").join(file)).unwrap();
    }
    assert_eq!(place.get("Face", "texture"), "res://art/face.svg");

    // The system reports nothing of what is behind a link.
    fs::create_dir(place.project.outside("linked")).unwrap();
    fs::write(place.project.outside("linked/far.tres"), SHAPE).unwrap();
    symlink(place.project.outside("linked"), place.project.root.join("linked")).unwrap();
    place.set("Body", "shape", json!("res://linked/far.tres"));
    fs::write(place.project.outside("linked/far.tres"), SHAPE.replace("40.0", "41.0")).unwrap();
    assert_eq!(place.get("Body", "shape:height"), 41.0);
}

#[test]
fn bad_files_get_a_clear_answer_and_stay_as_they_are() {
    let place = &mut workplace(None);
    let whole = place.project.read("level.tscn");
    let merge = whole.replace("speed = 2\n", "<<<<<<< ours\nspeed = 2\n=======\nspeed = 3\n>>>>>>> theirs\n");
    for (text, cause) in [(&whole[..whole.len() - 9], "line"), (&merge, "merge conflict"), ("", "empty")] {
        place.project.write("level.tscn", text);
        let refusal = place.refused("scene_get_property", property(".", "speed"), "file_unreadable");
        assert!(refusal["message"].as_str().unwrap().contains(cause), "{refusal}");
        place.refused("editor_save_scene", json!({}), "file_unreadable");
        assert_eq!(place.project.read("level.tscn"), text);
    }
    place.project.write("level.tscn", whole.replace("speed = 2", "speed = 3"));
    assert_eq!(place.get(".", "speed"), 3);

    // Loading has marked the ramp as edited, so the editor would write it with any scene.
    let half = &RAMP[..RAMP.len() - 30];
    place.project.write("ramp.tres", half);
    assert_eq!(place.save()["disk_notes"][0]["path"], "res://ramp.tres");
    assert_eq!(place.project.read("ramp.tres"), half);
    place.project.write("ramp.tres", RAMP.replace("width = 8", "width = 9"));
    assert_eq!(place.get("Ramp", "texture:width"), 9);

    // A script that is caught empty declares nothing for a moment.
    place.set(".", "speed", json!(6));
    place.project.write("unit.gd", "");
    place.get(".", "position");
    place.project.write("unit.gd", UNIT);
    assert_eq!(place.get(".", "speed"), 6);
    place.save();

    // A branch that changes a thousand files, with the open scene among them.
    for number in 0..500 {
        place
            .project
            .write(&format!("many/{}/s{number}.gd", number / 50), format!("class_name Many{number}\nextends Node\n"));
        place.project.write(&format!("many/{}/r{number}.tres", number / 50), SHAPE);
    }
    place.replace("level.tscn", "speed = 6", "speed = 8");
    assert_eq!(place.get(".", "speed"), 8);
    assert!(place.project.read(".godot/global_script_class_cache.cfg").contains("Many499"));

    fs::remove_dir_all(place.project.root.join("many")).unwrap();
    place.remove("level.tscn");
    let refusal = place.call("editor_save_scene", json!({})).unwrap_err();
    assert!(refusal.to_string().contains("its tab was closed"), "{refusal}");
    assert!(!place.project.root.join("level.tscn").exists());
}

#[test]
fn a_dialog_about_reloaded_files_goes_and_any_other_is_reported() {
    let place = &mut workplace(Some(Display::start()));
    place.add_probe();
    place.save();
    let focus = "editor.get_base_control().get_parent().notification(2016)";
    let dialog = |place: &mut Workplace| place.ok("scene_get_property", property(".", "speed"))["modal_dialog"].take();

    // The editor compares times to the second.
    std::thread::sleep(std::time::Duration::from_millis(1100));
    place.append("project.godot", "\n[display]\n\nwindow/size/viewport_width=777\n");
    place.run(focus);
    let frames = place.get("Probe", "frames").as_u64().unwrap();
    eventually("some frames", || (place.get("Probe", "frames").as_u64().unwrap() > frames + 5).then_some(()));
    assert!(dialog(place).is_null());

    // With a conflict, the person has something to decide.
    place.set(".", "speed", json!(4));
    place.replace("level.tscn", "speed = 2", "speed = 3");
    place.run(&format!("[{focus}]"));
    let shown = eventually("the dialog", || Some(dialog(place)).filter(|dialog| !dialog.is_null()));
    assert_holds(&shown, json!({ "title": "Files have been modified outside Godot" }));
    place.ok("scene_close", json!({ "discard_unsaved": true }));
    place.open("level.tscn");
    eventually("the dialog to go", || dialog(place).is_null().then_some(()));
}
