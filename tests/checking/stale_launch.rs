//! A launch runs what is on disk now, and imports nothing when nothing has changed.

use std::fs::{self, File};

use serde_json::json;

use crate::support::{Mcp, Project};

const SCENE: &str = r#"[gd_scene format=3]
[ext_resource type="Script" path="res://main.gd" id="1"]
[node name="Main" type="Node"]
script = ExtResource("1")
"#;
const GAME: &str = r#"extends Node
func _ready() -> void:
	var picture: Texture2D = load("res://a.svg")
	print("width ", picture.get_width() if picture else 0)
	get_tree().quit()
"#;

fn picture(width: u32) -> String {
    format!(r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="4"/>"#)
}

/// The width that the game sees, and whether an import came first.
#[track_caller]
fn launch(project: &Project, didi: &mut Mcp) -> (u32, bool) {
    // An editor writes this whenever it runs.
    let trace = project.root.join(".godot/editor/project_metadata.cfg");
    fs::remove_file(&trace).ok();
    let launched = didi.ok("runtime_launch", json!({ "timeout_seconds": 120 }));
    let mut lines = launched["logs"].as_array().unwrap().iter().filter_map(|line| line["message"].as_str());
    let width = lines.find_map(|line| line.strip_prefix("width ")).unwrap_or_else(|| panic!("{launched:#}"));
    (width.parse().unwrap(), trace.exists())
}

#[test]
fn an_import_comes_first_when_and_only_when_something_has_changed() {
    let project = Project::empty();
    project.write(
        "project.godot",
        "config_version=5\n[application]\nrun/main_scene=\"res://main.tscn\"\n\
        [rendering]\nrenderer/rendering_method=\"gl_compatibility\"\n",
    );
    project.write("main.tscn", SCENE);
    project.write("main.gd", GAME);
    project.write("a.svg", "<svg half written");
    let mut didi = project.serve(&[]);
    assert_eq!(launch(&project, &mut didi), (0, true));
    assert_eq!(launch(&project, &mut didi), (0, false), "what cannot be imported is not tried again");

    project.write("a.svg", picture(10));
    assert_eq!(launch(&project, &mut didi), (10, true), "Godot itself never retries an import that failed");

    // Godot itself goes by the time alone.
    let file = project.root.join("a.svg");
    let modified = file.metadata().unwrap().modified().unwrap();
    project.write("a.svg", picture(20));
    File::options().write(true).open(&file).unwrap().set_modified(modified).unwrap();
    assert_eq!(launch(&project, &mut didi), (20, true));

    project.write("a.svg.import", project.read("a.svg.import").replace("svg/scale=1.0", "svg/scale=2.0"));
    // A capture of a scene file imports too, so the launch then has nothing left to do.
    didi.look("viewport_capture_frame", json!({ "scene_path": "res://main.tscn" }));
    assert_eq!(launch(&project, &mut didi), (40, false));

    // A new class needs no import, and neither does a file that was written again as it was.
    project.write("a.svg", picture(20));
    project.write("extra.gd", "class_name Extra\nconst MORE: int = 1\n");
    project.write("main.gd", GAME.replace("get_width()", "get_width() + Extra.MORE"));
    assert_eq!(launch(&project, &mut project.serve(&[])), (41, false));

    fs::remove_file(&file).unwrap();
    assert_eq!(launch(&project, &mut didi), (0, false), "a deleted picture is gone from the game");
}

#[test]
fn a_capture_that_cannot_import_without_the_projects_code_names_the_call_that_can() {
    let scene = "[gd_scene format=3]\n[ext_resource type=\"Texture2D\" path=\"res://a.svg\" id=\"1\"]\n\
                 [node name=\"Top\" type=\"Sprite2D\"]\ntexture = ExtResource(\"1\")\n";
    let settings = "config_version=5\n[rendering]\nrenderer/rendering_method=\"gl_compatibility\"\n";
    let project = Project::of(&[("main.tscn", scene), ("a.svg", &picture(10)), ("helper.gd", "@tool\nextends Node\n")]);
    project.write("project.godot", settings);
    let mut didi = project.serve(&[]);
    let capture = json!({ "scene_path": "res://main.tscn" });
    didi.look("viewport_capture_frame", capture.clone());
    assert!(project.root.join("a.svg.import").exists());

    project.write("a.svg", picture(20));
    project.write("model.blend", "BLENDER-v400");
    let refusal = didi.refused("viewport_capture_frame", capture.clone(), "import_outdated");
    assert!(refusal.to_string().contains("project_check"), "{refusal:#}");
    didi.ok("project_check", json!({}));
    didi.look("viewport_capture_frame", capture);
}

#[test]
fn an_open_editor_catches_up_before_each_kind_of_launch() {
    let project = Project::empty();
    project.write("project.godot", "config_version=5\n[application]\nrun/main_scene=\"res://main.tscn\"\n");
    project.write("main.tscn", SCENE);
    project.write("main.gd", GAME);
    project.set_up();
    let _editor = project.open_editor();
    let mut didi = project.serve(&[]);
    didi.ok("editor_launch", json!({}));

    project.write("a.svg", picture(10));
    project.write("new/extra.gd", "class_name Extra\nconst MORE: int = 1\n");
    project.write("main.gd", GAME.replace("get_width()", "get_width() + Extra.MORE"));
    assert_eq!(launch(&project, &mut didi).0, 11);

    project.write("a.svg", picture(20));
    // The editor may drop what a game prints in its last frame, so this game stops instead.
    let stop = "var width: int = picture.get_width() + Extra.MORE\n\tbreakpoint";
    project.write("main.gd", GAME.replace("get_tree().quit()", stop));
    let debugged = didi.expect("debug_launch", json!({ "timeout_seconds": 120 }), json!({ "state": "stopped" }));
    assert_eq!(debugged["locals"][1], json!({ "name": "width", "value": "21" }), "{debugged}");
}
