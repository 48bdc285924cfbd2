//! Godot reopens the person's scripts in each editor, and would tidy and save them.

use std::{fs, thread, time::Duration};

use serde_json::json;

use super::{SHAPE, Workplace, picture, scene};
use crate::support::{Mcp, Project, complaints, godot};

/// Godot's default is to indent with tabs.
const SCRIPT: &str = "extends Node\n\n\nfunc _ready():\n    print(1)\n";
const LAYOUT: &str = ".godot/editor/editor_layout.cfg";

fn with_open_script() -> Project {
    let main = scene(&[("Script", "hero.gd")], "[node name=\"Hero\" type=\"Node\"]\nscript = ExtResource(\"1\")\n");
    let project = Project::of(&[("hero.gd", SCRIPT), ("hero.tscn", &main)]);
    project.write(LAYOUT, "[ScriptEditor]\n\nopen_scripts=[\"res://hero.gd\"]\n");
    project
}

#[test]
fn a_script_in_a_tab_is_written_by_no_save_no_autosave_and_not_as_the_editor_ends() {
    let project = with_open_script();
    project.set_up();
    let settings = "[gd_resource type=\"EditorSettings\" format=3]\n[resource]\n\
        text_editor/behavior/files/autosave_interval_secs = 1\n";
    fs::create_dir_all(project.godot_settings()).unwrap();
    fs::write(project.godot_settings().join("editor_settings-4.5.tres"), settings).unwrap();
    let mut didi = project.serve(&["--assistant"]);
    didi.ok("scene_open", json!({ "scene_path": "res://hero.tscn" }));
    didi.set(".", "process_priority", json!(2));
    didi.ok("editor_save_scene", json!({}));
    assert_eq!(project.read("hero.gd"), SCRIPT);

    let newer = SCRIPT.replace('1', "2");
    project.write("hero.gd", &newer);
    thread::sleep(Duration::from_secs(2));
    assert_eq!(project.read("hero.gd"), newer, "after the time for an autosave");
    didi.finish();
    assert_eq!(project.read("hero.gd"), newer);
    assert!(project.read(LAYOUT).contains("res://hero.gd"), "the person finds their tabs again");
    let log = project.read(".didi/editor.log");
    assert!(complaints(&log).is_empty(), "{log}");
}

#[test]
fn nor_by_an_import() {
    let project = with_open_script();
    let script = format!("{SCRIPT}\n\n");
    project.write("hero.gd", &script);
    project.write("new.svg", picture(4));
    project.serve(&[]).expect("project_check", json!({}), json!({ "ok": true }));
    assert!(project.root.join("new.svg.import").exists());
    assert_eq!(project.read("hero.gd"), script);
}

#[test]
fn nor_by_a_self_contained_godot_which_also_keeps_its_settings() {
    let project = with_open_script();
    let layout = project.read(LAYOUT);
    project.write("new.svg", picture(4));
    project.write("model.blend", "BLENDER-v400");
    let folder = project.outside("steam");
    let executable = folder.join(godot().file_name().unwrap());
    let settings = folder.join("editor_data");
    fs::create_dir_all(&settings).unwrap();
    fs::copy(godot(), &executable).unwrap();
    fs::write(folder.join("._sc_"), "").unwrap();
    let blender = "filesystem/import/blender/blender_path = \"/unplugged/blender\"";
    let text = format!("[gd_resource type=\"EditorSettings\" format=3]\n[resource]\n{blender}\n");
    fs::write(settings.join("editor_settings-4.tres"), text).unwrap();

    let mut command = project.didi_command(&[]);
    command.env("GODOT_BIN", executable);
    Mcp::start(command).initialized().ok("project_check", json!({}));
    assert!(project.root.join("new.svg.import").exists());
    assert_eq!(project.read("hero.gd"), SCRIPT);
    assert_eq!(project.read(LAYOUT), layout);
    let files = fs::read_dir(settings).unwrap().flatten().map(|file| file.path());
    let saved: Vec<_> = files.filter(|file| file.extension().is_some_and(|extension| extension == "tres")).collect();
    assert_eq!(saved.len(), 2, "Godot has saved its settings under its own version");
    for file in saved {
        assert!(fs::read_to_string(file).unwrap().contains(blender));
    }
}

#[test]
fn saves_and_launches_leave_untidy_and_deleted_files_alone_and_the_persons_save_still_tidies() {
    let untidy = [
        ("hero.gd", "extends Node\n\n\nfunc _ready():\n    print(1)\n\n\n"),
        ("notes.txt", "    first\r\nsecond\r\n"),
        ("data.json", "{\n    \"a\": 1\n}"),
        ("sky.gdshader", "shader_type sky;\r\n#include \"sun.gdshaderinc\"\r\n"),
        ("sun.gdshaderinc", "const float SUN = 1.0;\r\n"),
    ];
    let layout = r#"[ScriptEditor]
open_scripts=["res://hero.gd", "res://notes.txt", "res://data.json", "res://gone.txt"]
[ShaderEditor]
open_shaders=["res://sky.gdshader", "res://sun.gdshaderinc"]
selected_shader="res://sky.gdshader"
"#;
    let body = "[node name=\"Main\" type=\"CollisionShape2D\"]\nshape = ExtResource(\"1\")\n";
    let main = scene(&[("Shape2D", "shape.tres")], body);
    let others = [(LAYOUT, layout), ("gone.txt", "    gone\n"), ("main.tscn", &main), ("shape.tres", SHAPE)];
    let mut place = Workplace::headless(&[&untidy[..], &others[..]].concat());
    place.open("res://main.tscn");
    place.add_probe();
    assert_eq!(place.run("editor.get_script_editor().get_open_script_editors().size()"), "4");
    place.remove("gone.txt");
    place.project.write("notes.txt", untidy[1].1);

    let saved = place.save();
    assert!(saved["other_files_saved"].is_null() && saved["disk_notes"].is_null(), "{saved}");
    place.ok("debug_launch", json!({ "scene": "res://main.tscn", "timeout_seconds": 1 }));
    place.ok("debug_disconnect", json!({}));
    for (path, content) in untidy {
        assert_eq!(place.project.read(path), content);
    }
    assert!(!place.project.root.join("gone.txt").exists());

    place.open("res://main.tscn");
    place.run("editor.save_scene_as('res://main.tscn', false)");
    assert!(place.project.read("hero.gd").ends_with("\tprint(1)\n"));

    // A save is several requests. The note that each of them repeats must not push out the one that comes once.
    place.run("open_script('res://hero.gd').insert_text('# typed\\n', 0, 0)");
    place.append("hero.gd", "# on disk\n");
    place.project.write("shape.tres", "[gd_resource");
    let notes = place.save()["disk_notes"].take();
    assert_eq!(notes.as_array().unwrap().len(), 2, "{notes}");
    assert!(place.project.read(notes[0]["copy"].as_str().unwrap()).starts_with("# typed"));
}
