//! Values and signals over time, and their plots.

use image::RgbaImage;
use serde_json::{Value, json};

use super::hold;
use crate::support::{ABSENT, Mcp, Project, assert_holds, pixels_of, with};

const STEP: &str = "runtime_step";
const RUN: &str = "runtime_run_scenario";
/// The colour of a plot's first line.
const MAGENTA: [u8; 3] = [255, 64, 255];

const CLOCK: &str = r#"extends Node2D

signal rang(tick: int, bell: Node)
signal hummed

var notes := Resource.new()
var tick := 0
var state := "early"
var items := []
var wave := 0.0
var hash_code := 1 << 60
var doubled: int:
	get:
		return tick * 2


func _physics_process(_delta: float) -> void:
	tick += 1
	wave = 9.0 if tick == 54321 else sin(tick / 4000.0)
	hummed.emit()
	match tick:
		3:
			var bell := preload("res://bell.gd").new()
			bell.name = "Bell"
			add_child(bell)
		5:
			state = "late"
			items.append("key")
			hash_code += 1
		8:
			rang.emit(tick, $Bell)
			$Bell.free()
		9:
			var thread := Thread.new()
			thread.start(func(): notes.changed.emit())
			thread.wait_to_finish()
"#;

const BELL: &str = "extends Node

signal hung

var swings := 0


func _ready() -> void:
	hung.emit()


func _process(_delta: float) -> void:
	swings += 1
";

const CLOCK_SCENE: &str = r#"[gd_scene format=3]
[ext_resource type="Script" path="res://clock.gd" id="1"]
[node name="Clock" type="Node2D"]
script = ExtResource("1")
"#;

fn launch(project: &Project, scene: &str) -> Mcp {
    let mut didi = project.serve(&[]);
    didi.ok("runtime_launch", json!({ "scene_path": scene, "lockstep": true, "timeout_seconds": 120 }));
    didi
}

fn clock() -> Project {
    let project = Project::arena();
    for (path, text) in [("clock.gd", CLOCK), ("bell.gd", BELL), ("clock.tscn", CLOCK_SCENE)] {
        project.write(path, text);
    }
    project
}

fn points(listed: &Value) -> Vec<(u64, Value)> {
    serde_json::from_value(listed.clone()).unwrap()
}

#[test]
fn a_step_gives_each_change_and_emission_with_its_frame() {
    let project = clock();
    let mut didi = launch(&project, "clock.tscn");
    let trace = json!([
        "state",
        { "expression": "items", "name": "bag" },
        "hash_code",
        "NAN",
        { "expression": "swings", "context_node": "Bell" },
        { "signal": "rang" },
        "$Bell.hung",
        { "signal": "rung" },
        { "signal": "notes.changed" },
    ]);
    let stepped = didi.ok(STEP, json!({ "frames": 10, "trace": trace }));
    let gap = "(unreadable)";
    let traces = json!([
        { "name": "state", "changes": [[0, "early"], [5, "late"]], "left_out": ABSENT, "read_error": ABSENT },
        { "name": "bag", "changes": [[0, []], [5, ["key"]]] },
        { "changes": [[0, 1_u64 << 60], [5, (1_u64 << 60) + 1]] },
        { "changes": [[0, "nan"]] },
        { "name": "Bell: swings", "changes": [[0, gap], [3, 1], [4, 2], [5, 3], [6, 4], [7, 5], [8, gap]],
          "unreadable_frames": 6 },
        { "emissions": [[8, [8, { "name": "Bell" }]]], "changes": ABSENT },
        { "name": "$Bell.hung", "emissions": [[3, []]], "changes": ABSENT },
        { "emissions": [], "unreadable_frames": 11 },
        { "emissions": [[9, []]] },
    ]);
    assert_holds(&stepped, json!({ "trace": traces, "engine_diagnostics": ABSENT, "detailed_trace": ABSENT }));
    assert!(stepped["trace"][7]["read_error"].as_str().unwrap().contains("Did you mean `rang`?"), "{stepped:#}");

    // The next step starts where this one ended, and the game is left with no listener.
    let next = json!({ "trace": "tick", "probes": [{ "expression": "has_connections('rang')" }], "run_scripts": true });
    let expected = json!({ "trace": [{ "changes": [[10, 10], [11, 11]] }], "probes": [{ "value": false }] });
    didi.expect(STEP, next, expected);
    didi.expect(STEP, json!({ "trace": ["doubled"] }), json!({ "trace": [{ "changes": [[11, gap]] }] }));
    let getter = json!({ "trace": ["doubled"], "run_scripts": true });
    didi.expect(STEP, getter, json!({ "trace": [{ "changes": [[12, 24], [13, 26]] }] }));

    let too_many = vec!["tick"; 33];
    for refused in [
        json!({ "trace": ["tick +"] }),
        json!({ "trace": [{}] }),
        json!({ "trace": [{ "expression": "tick", "signal": "rang" }] }),
        json!({ "trace": [{ "signal": "rang()" }] }),
        json!({ "trace": [{ "expresion": "tick" }] }),
        json!({ "trace": too_many }),
        json!({ "plot": "graph" }),
    ] {
        didi.refused(STEP, refused, "invalid_arguments");
    }
    assert_eq!(didi.eval("tick"), 13);
}

#[test]
fn a_long_run_keeps_its_shape_in_a_short_answer() {
    const FRAMES: u64 = 100_000;
    let project = clock();
    let mut didi = launch(&project, "clock.tscn");
    let step = json!({ "frames": FRAMES, "timeout_seconds": 600, "trace": ["wave", "hummed"], "plot": "graph" });
    let (stepped, pictures) = didi.look(STEP, step);
    assert!(stepped["frames"] == FRAMES && stepped.to_string().len() < 5000, "{stepped}");
    assert!(pixels_of(&pictures[0], MAGENTA) > 1000);

    let wave = points(&stepped["trace"][0]["changes"]);
    let highest = wave.iter().map(|point| point.1.as_f64().unwrap()).fold(f64::MIN, f64::max);
    assert_eq!(stepped["trace"][0]["greatest"][1], highest);
    assert_eq!(wave.len() as u64 + stepped["trace"][0]["left_out"].as_u64().unwrap(), FRAMES + 1);
    assert!(wave.contains(&(54_321, json!(9.0))) && wave.last().unwrap().0 == FRAMES, "{wave:?}");
    assert!(wave.iter().any(|(_, value)| value.as_f64().unwrap() < -0.999_999), "{wave:?}");
    for pair in wave.windows(2).filter(|pair| pair[1].0 - pair[0].0 > 1) {
        let middle = (pair[0].1.as_f64().unwrap() + pair[1].1.as_f64().unwrap()) / 2.0;
        assert!((middle - ((pair[0].0 + pair[1].0) as f64 / 8000.0).sin()).abs() < 0.2, "{pair:?}");
    }
    let hums = points(&stepped["trace"][1]["emissions"]);
    assert_eq!(hums.len() as u64 + stepped["trace"][1]["left_out"].as_u64().unwrap(), FRAMES);
}

#[test]
fn a_scenarios_trace_spans_its_steps_and_a_change_of_scene() {
    let project = Project::game();
    let mut didi = project.serve(&[]);
    let scenario = json!({
        "name": "traced",
        "trace": ["name", "lights_left", "$Lantern.position", { "signal": "ready" }],
        "steps": [
            { "kind": "click", "text": "Play" },
            { "kind": "wait_until", "expression": "name == 'Meadow'" },
            { "kind": "press", "action": "ui_right", "frames": 45 },
            { "kind": "set", "target_node": "/root/Meadow", "property_name": "lights_left", "value": 7 },
        ],
    });
    let saving = json!({ "save_path": "res://traced.scenario.json", "plot": "graph" });
    let (report, pictures) = didi.look(RUN, with(&scenario, saving));
    let names = points(&report["trace"][0]["changes"]);
    let arrival = names.last().unwrap().0;
    assert!(names[0].1 == "Menu" && names.last().unwrap().1 == "Meadow", "{report:#}");
    let lights = points(&report["trace"][1]["changes"]);
    assert_eq!(json!(Vec::from_iter(lights.iter().map(|point| &point.1))), json!(["(unreadable)", 3, 2, 7]));
    assert!(lights[1].0 == arrival && lights[3].0 == report["frames"], "{lights:?}");
    assert_eq!(report["trace"][3]["emissions"], json!([[arrival, []]]));
    assert_eq!(pictures.len(), 1);
    let saved: Value = serde_json::from_str(&project.read("traced.scenario.json")).unwrap();
    assert_eq!(saved["trace"], scenario["trace"]);

    let (report, pictures) = didi.look(RUN, with(&scenario, json!({ "plot": "path" })));
    assert_eq!(report["plot_message"], format!("The path starts with the scene of frame {arrival}."));
    assert!(pictures.len() == 1 && pixels_of(&pictures[0], MAGENTA) > 200);
}

/// Whether the path's line passes through the middle of all that has this colour.
fn is_crossed(picture: &RgbaImage, is_colored: impl Fn([u8; 4]) -> bool) -> bool {
    let pixels: Vec<_> = picture.enumerate_pixels().filter(|(.., pixel)| is_colored(pixel.0)).collect();
    let middle = |values: Vec<u32>| (values.iter().min().unwrap() + values.iter().max().unwrap()) / 2;
    let x = middle(pixels.iter().map(|pixel| pixel.0).collect());
    let y = middle(pixels.iter().map(|pixel| pixel.1).collect());
    pixels_of(&image::imageops::crop_imm(picture, x - 2, y - 2, 5, 5).to_image(), MAGENTA) > 0
}

#[test]
fn a_path_is_drawn_over_a_2d_level() {
    let project = Project::arena();
    let mut didi = launch(&project, "arena.tscn");
    let trace = ["$Runner.velocity", "$Runner.global_position"];
    let step = json!({ "frames": 200, "events": [hold("ui_right", 120)], "trace": trace, "plot": "path" });
    let (stepped, pictures) = didi.look(STEP, step);
    assert_eq!(stepped["plot_message"], "The game is headless, so this is from a replay.");
    assert!(is_crossed(&pictures[0], |pixel| pixel == [255, 0, 0, 255]), "The path does not end on the runner.");

    let (stepped, pictures) = didi.look(STEP, json!({ "frames": 5, "trace": ["ticks"], "plot": "path" }));
    assert!(stepped["plot_message"].as_str().unwrap().contains("this is a graph") && pictures.len() == 1);

    // A game that has run in real time cannot be replayed, but its frames have run, so it still gets a picture.
    didi.ok("runtime_set_paused", json!({ "paused": false }));
    didi.ok("runtime_set_paused", json!({ "paused": true }));
    let step = json!({ "frames": 60, "events": [hold("ui_left", 60)], "trace": trace, "plot": "path" });
    let (stepped, pictures) = didi.look(STEP, step);
    assert!(stepped["plot_message"].as_str().unwrap().starts_with("The level is not shown."), "{stepped:#}");
    assert!(pixels_of(&pictures[0], MAGENTA) > 100);
}

#[test]
fn a_path_is_drawn_over_a_3d_level_from_two_sides() {
    const LEVEL: &str = r#"[gd_scene format=3]
[sub_resource type="GDScript" id="spiral"]
script/source = "extends MeshInstance3D
var angle := 0.0
func _process(delta):
	angle += delta * 3
	position = Vector3(10 + cos(angle) * 4, angle / 2, sin(angle) * 3 - 20)
"
[sub_resource type="StandardMaterial3D" id="red"]
shading_mode = 0
albedo_color = Color(1, 0, 0, 1)
[sub_resource type="SphereMesh" id="ball"]
material = SubResource("red")
[node name="Level" type="Node3D"]
[node name="Ball" type="MeshInstance3D" parent="."]
transform = Transform3D(1, 0, 0, 0, 1, 0, 0, 0, 1, 14, 0, -20)
mesh = SubResource("ball")
script = SubResource("spiral")
"#;
    let project = Project::arena();
    project.write("level.tscn", LEVEL);
    let mut didi = project.serve(&[]);
    let steps = json!([{ "kind": "wait", "frames": 100 }]);
    let scenario = json!({ "scene_path": "level.tscn", "steps": steps, "trace": ["$Ball.position"], "plot": "path" });
    let (report, pictures) = didi.look(RUN, with(&scenario, json!({ "headless": false })));
    assert!(report["plot_message"].is_null() && pictures.len() == 1, "{report:#}");
    let (width, height) = pictures[0].dimensions();
    let (across, down) = if width > height { (2, 1) } else { (1, 2) };
    for (x, y) in [(0, 0), (width - width / across, height - height / down)] {
        let cell = image::imageops::crop_imm(&pictures[0], x, y, width / across, height / down).to_image();
        assert!(is_crossed(&cell, |[red, green, blue, _]| red > 200 && green < 30 && blue < 30));
    }
}

#[test]
fn a_game_that_quits_leaves_its_trace() {
    let script = "extends Node\n\nsignal died\n\nvar health := 3\n\n\nfunc _physics_process(_delta):\n\
        \thealth -= 1\n\tif health == 0:\n\t\tdied.emit()\n\t\tget_tree().quit()\n";
    let project = Project::of(&[("clock.gd", script), ("clock.tscn", CLOCK_SCENE)]);
    project.set_up();
    let trace = json!([
        { "name": "health", "changes": [[0, 3], [1, 2], [2, 1], [3, 0]] },
        { "name": "died", "emissions": [[3, []]] },
    ]);

    let mut didi = launch(&project, "res://clock.tscn");
    let ended = didi.refused(STEP, json!({ "frames": 9, "trace": ["health", "died"] }), "game_ended");
    assert_eq!(ended["trace"], trace);

    let steps = json!([{ "kind": "wait", "frames": 1 }, { "kind": "wait", "frames": 8 }]);
    let report = didi.ok(RUN, json!({ "scene_path": "res://clock.tscn", "steps": steps, "trace": ["health", "died"] }));
    assert_eq!((&report["verdict"], &report["trace"]), (&json!("fail"), &trace), "{report}");
    assert_ne!(report["crashed"], true);
}
