//! The drawing engine between captures.

use std::{fs, thread::sleep, time::Duration};

use image::{Rgba, RgbaImage};
use serde_json::{Value, json};

use crate::support::{Mcp, Project, Started, eventually, parse, pixels_of};

const CAPTURE: &str = "viewport_capture_frame";
const SETTINGS: &str = r#"config_version=5
[display]
window/size/viewport_width=256
window/size/viewport_height=192
[gui]
theme/custom="res://theme.tres"
[rendering]
renderer/rendering_method="gl_compatibility"
environment/defaults/default_clear_color=Color(0, 0, 0, 1)
"#;
const THEME: &str = r#"[gd_resource type="Theme" format=3]
[sub_resource type="StyleBoxFlat" id="1"]
bg_color = Color(1, 0, 0, 1)
[resource]
Panel/styles/panel = SubResource("1")
"#;
const MAIN: &str = r#"[gd_scene format=3]
[ext_resource type="PackedScene" path="res://part.tscn" id="1"]
[ext_resource type="Texture2D" path="res://art.png" id="2"]
[ext_resource type="Texture2D" path="res://ramp.tres" id="3"]
[ext_resource type="Shader" path="res://look.gdshader" id="4"]
[sub_resource type="ShaderMaterial" id="5"]
shader = ExtResource("4")
[sub_resource type="StyleBoxFlat" id="6"]
bg_color = Color(0, 1, 0, 1)
[node name="Main" type="Control"]
[node name="Part" parent="." instance=ExtResource("1")]
[node name="Art" type="Sprite2D" parent="."]
position = Vector2(60, 20)
texture = ExtResource("2")
[node name="Ramp" type="Sprite2D" parent="."]
position = Vector2(120, 100)
texture = ExtResource("3")
[node name="Shaded" type="ColorRect" parent="."]
material = SubResource("5")
offset_top = 50.0
offset_right = 30.0
offset_bottom = 80.0
[node name="Themed" type="Panel" parent="."]
offset_top = 90.0
offset_right = 30.0
offset_bottom = 120.0
[node name="Styled" type="Panel" parent="."]
offset_top = 130.0
offset_right = 30.0
offset_bottom = 160.0
theme_override_styles/panel = SubResource("6")
"#;
const PART: &str = r#"[gd_scene format=3]
[node name="Part" type="ColorRect"]
offset_right = 30.0
offset_bottom = 30.0
color = Color(0, 0, 1, 1)
"#;
const RAMP: &str = r#"[gd_resource type="GradientTexture2D" format=3]
[sub_resource type="Gradient" id="1"]
colors = PackedColorArray(1, 1, 0, 1, 1, 1, 1, 1)
[resource]
gradient = SubResource("1")
"#;
const SHADER: &str = r#"shader_type canvas_item;
#include "tint.gdshaderinc"
void fragment() { COLOR = vec4(TINT, 0.25, fract(TIME * 7.0), 1.0); }
"#;

fn studio() -> Project {
    let project = Project::of(&[
        ("project.godot", SETTINGS),
        ("theme.tres", THEME),
        ("main.tscn", MAIN),
        ("part.tscn", PART),
        ("ramp.tres", RAMP),
        ("look.gdshader", SHADER),
        ("tint.gdshaderinc", "const float TINT = 0.1;\n"),
    ]);
    paint(&project, [255, 0, 255, 255]);
    project
}

fn plain() -> Project {
    Project::of(&[("project.godot", SETTINGS), ("theme.tres", THEME), ("main.tscn", PART)])
}

fn paint(project: &Project, color: [u8; 4]) {
    RgbaImage::from_pixel(16, 16, Rgba(color)).save(project.root.join("art.png")).unwrap();
}

fn main_scene() -> Value {
    json!({ "scene_path": "res://main.tscn" })
}

#[track_caller]
fn capture(didi: &mut Mcp) -> RgbaImage {
    didi.look(CAPTURE, main_scene()).1.remove(0)
}

/// The ids of the drawing engines that work in the project.
fn engines(project: &Project) -> Vec<u32> {
    let is_engine = |process: &Started| {
        let is_here = process.folder.as_ref() == Some(&project.root);
        let is_wrapper = process.words.iter().any(|word| word.to_string_lossy().ends_with("xvfb-run"));
        is_here && process.has_word("--main-pack") && !is_wrapper
    };
    Started::all().into_iter().filter(is_engine).map(|process| process.pid).collect()
}

#[track_caller]
fn only_engine(project: &Project) -> u32 {
    eventually("one engine", || <[u32; 1]>::try_from(engines(project)).ok())[0]
}

/// A server that has drawn the scene, and its last picture.
struct Warm<'p> {
    project: &'p Project,
    didi: Mcp,
    picture: RgbaImage,
}

impl<'p> Warm<'p> {
    fn start(project: &'p Project) -> Self {
        let mut didi = project.serve(&[]);
        let picture = capture(&mut didi);
        Self { project, didi, picture }
    }

    /// Only files that are some seconds old are trusted, and so kept in memory.
    fn let_files_age(&mut self) {
        sleep(Duration::from_millis(2100));
        assert!(capture(&mut self.didi) == self.picture, "the picture changed by itself");
    }

    /// Checks that the change shows as it does in a new engine. Returns whether the engine stayed.
    #[track_caller]
    fn follows(&mut self, what: &str, change: impl FnOnce(&Project)) -> bool {
        let engine = only_engine(self.project);
        change(self.project);
        let warm = capture(&mut self.didi);
        assert!(warm != self.picture, "the change of {what} does not show");
        assert!(warm == capture(&mut self.project.serve(&[])), "a new engine draws {what} differently");
        self.picture = warm;
        only_engine(self.project) == engine
    }
}

#[test]
fn a_warm_engine_draws_each_change_as_a_new_one_does() {
    let project = studio();
    let mut warm = Warm::start(&project);
    warm.let_files_age();
    let edits = [
        ("main.tscn", "Vector2(60, 20)", "Vector2(90, 20)"),
        ("main.tscn", "Color(0, 1, 0, 1)", "Color(0, 1, 1, 1)"),
        ("part.tscn", "Color(0, 0, 1, 1)", "Color(1, 1, 1, 1)"),
        ("ramp.tres", "(1, 1, 0, 1,", "(0, 1, 0, 1,"),
        ("tint.gdshaderinc", "0.1", "0.9"),
    ];
    for (path, old, new) in edits {
        assert!(warm.follows(path, |project| project.replace(path, old, new)), "{path} took a new engine");
    }
    warm.let_files_age();
    assert!(warm.follows("the shader", |project| project.replace("look.gdshader", "0.25", "0.75")));
    warm.let_files_age();
    assert!(warm.follows("the texture", |project| paint(project, [255, 128, 0, 255])));
    assert_eq!(pixels_of(&warm.picture, [255, 128, 0]), 256);
}

#[test]
fn a_changed_material_shows_in_3d() {
    let project = plain();
    project.copy("tests/fixtures/workshop", "workshop/");
    project.write("main.tscn", project.read("workshop/studio.tscn"));
    let mut warm = Warm::start(&project);
    assert!(warm.follows("a colour", |project| project.replace("main.tscn", "(1, 0, 0, 1)", "(1, 1, 0, 1)")));
    assert!(warm.follows("a feature", |project| project.replace("main.tscn", "shading_mode = 0", "shading_mode = 1")));
}

#[test]
fn what_an_engine_reads_only_as_it_starts_is_followed_too() {
    let project = plain();
    project.replace("main.tscn", "ColorRect", "Panel");
    let mut warm = Warm::start(&project);
    warm.follows("the theme", |project| project.replace("theme.tres", "(1, 0, 0, 1)", "(0, 1, 0, 1)"));
    warm.follows("the settings", |project| project.replace("project.godot", "(0, 0, 0, 1)", "(0, 0, 1, 1)"));
    let grey = "[rendering]\nenvironment/defaults/default_clear_color=Color(0.5, 0.5, 0.5, 1)";
    warm.follows("override.cfg", |project| project.write("override.cfg", grey));
}

#[test]
fn a_moved_file_is_found_by_its_uid() {
    let main = r#"[gd_scene format=3]
[ext_resource type="PackedScene" uid="uid://bpart" path="res://part.tscn" id="1"]
[node name="Main" instance=ExtResource("1")]
"#;
    let project = plain();
    project.write("main.tscn", main);
    project.write("part.tscn", PART.replace("format=3", r#"format=3 uid="uid://bpart""#));
    let stayed = Warm::start(&project).follows("the moved part", |project| {
        fs::rename(project.root.join("part.tscn"), project.root.join("moved.tscn")).unwrap();
        project.replace("moved.tscn", "(0, 0, 1, 1)", "(1, 0, 0, 1)");
    });
    assert!(stayed);
}

#[test]
fn scripts_that_come_or_change_later_never_run() {
    let project = plain();
    let trace = project.outside("ran");
    let code = format!(
        "@tool\nextends ColorRect\nsignal hit\nstatic var file = FileAccess.open('{0}', FileAccess.WRITE)\n\
         func _init():\n\tFileAccess.open('{0}', FileAccess.WRITE)\n",
        trace.display()
    );
    let scripted = |resource: &str, script: &str, color: &str| {
        let node = PART.replace("[node", &format!("{resource}\n[node")).replace("0, 0, 1, 1", color);
        format!("{node}script = {script}\n[connection signal=\"hit\" from=\".\" to=\".\" method=\"hide\"]\n")
    };
    let from_file = |path: &str, color| {
        scripted(&format!(r#"[ext_resource type="Script" path="res://{path}" id="1"]"#), r#"ExtResource("1")"#, color)
    };
    let built_in = format!("[sub_resource type=\"GDScript\" id=\"1\"]\nscript/source = \"{code}\"");
    let steps = [
        ("new.gd", from_file("new.gd", "1, 0, 0, 1")),
        ("new.gd", from_file("new.gd", "0, 1, 0, 1")),
        (".unlisted/new.gd", from_file(".unlisted/new.gd", "1, 1, 0, 1")),
        ("unused.gd", scripted(&built_in, r#"SubResource("1")"#, "0, 1, 1, 1")),
        ("unused.gd", scripted(&built_in, r#"SubResource("1")"#, "1, 0, 1, 1")),
        ("unused.gd", PART.into()),
    ];
    let mut warm = Warm::start(&project);
    for (step, (script, scene)) in steps.iter().enumerate() {
        let stayed = warm.follows(&format!("step {step}"), |project| {
            project.write(script, format!("{code}# {step}\n"));
            project.write("main.tscn", scene);
        });
        assert!(stayed && !trace.exists(), "step {step}");
    }
}

#[cfg(unix)]
#[test]
fn a_dead_or_stuck_engine_is_replaced() {
    let project = plain();
    let mut warm = Warm::start(&project);
    for signal in ["KILL", "STOP"] {
        let engine = only_engine(&project);
        crate::support::signal(signal, &engine);
        assert!(capture(&mut warm.didi) == warm.picture);
        assert_ne!(only_engine(&project), engine);
    }
}

#[test]
fn the_engine_ends_when_it_is_idle_and_with_its_server() {
    let project = plain();
    let is_gone = || engines(&project).is_empty().then_some(());
    for end in [Mcp::finish, |didi: &mut Mcp| drop(didi.kill())] {
        let mut warm = Warm::start(&project);
        only_engine(&project);
        end(&mut warm.didi);
        eventually("the engine to end with its server", is_gone);
    }
    let mut command = project.didi_command(&[]);
    command.env("DIDI_DRAWING_IDLE_SECONDS", "1");
    let mut didi = Mcp::start(command).initialized();
    let first = capture(&mut didi);
    eventually("the idle engine to end", is_gone);
    assert!(capture(&mut didi) == first);
}

#[test]
fn what_the_engine_logs_is_in_each_answer_until_it_is_mended() {
    let project = studio();
    project.replace("look.gdshader", "0.25", "missing");
    let mut didi = project.serve(&[]);
    for _ in 0..2 {
        let response = didi.request("tools/call", json!({ "name": CAPTURE, "arguments": main_scene() }));
        let answer = parse(response["result"]["content"][0]["text"].as_str().unwrap());
        let logged = answer["engine_diagnostics"].to_string();
        assert!(logged.contains("missing"), "{logged}");
    }
    project.replace("look.gdshader", "missing", "0.25");
    capture(&mut didi);
    project.write("main.tscn", "[gd_scene format=3]\n[node name=");
    let refusal = didi.call(CAPTURE, main_scene()).unwrap_err();
    assert!(refusal["data"]["engine_output"].as_str().unwrap().contains("main.tscn"), "{refusal:#}");
}
