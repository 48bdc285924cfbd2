//! Godot reopens the person's scripts in each editor, and would tidy and save them.

use std::{fs, thread, time::Duration};

use serde_json::json;

use super::{picture, scene};
use crate::support::{Project, complaints};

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
