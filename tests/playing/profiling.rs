//! Finding where time goes.

use serde_json::{Value, json};

use crate::support::{Mcp, Project, assert_holds, with};

const SCENE: &str = "[gd_scene format=3]\n[ext_resource type=\"Script\" path=\"res://horde.gd\" id=\"1\"]\n\
    [node name=\"Horde\" type=\"Node2D\"]\nscript = ExtResource(\"1\")\n";

const HORDE: &str = "extends Node2D

var ticks := 0
var save_ms := 0
var trouble := ''

func _ready():
	for number in 300:
		var enemy := preload('res://enemy.gd').new()
		enemy.position = Vector2(number, number % 17)
		add_child(enemy)

func _physics_process(_delta):
	ticks += 1
	if ticks % 20 == 0:
		_autosave()
	if trouble:
		set_physics_process(false)
		call(trouble)

func _autosave():
	OS.delay_msec(save_ms)

func halt():
	var unused := 1
	breakpoint
	get_node_or_null('Nobody').free()

func descend(levels):
	return 0 if levels == 0 else descend(levels - 1)
";

const ENEMY: &str = "extends Node2D

func _physics_process(delta):
	_wander(delta)
	_find_target()

func _wander(delta):
	position.x += delta

func _find_target():
	var nearest := INF
	for step in 200:
		nearest = minf(nearest, position.distance_to(Vector2(step, step)))
";

fn horde(arguments: Value) -> (Mcp, Project) {
    let project = Project::of(&[
        ("project.godot", "config_version=5\n[application]\nrun/main_scene=\"res://horde.tscn\"\n"),
        ("horde.tscn", SCENE),
        ("horde.gd", HORDE),
        ("enemy.gd", ENEMY),
    ]);
    project.set_up();
    let mut didi = project.serve(&[]);
    didi.ok("runtime_launch", with(&json!({ "timeout_seconds": 120 }), arguments));
    (didi, project)
}

fn profile(didi: &mut Mcp, duration_ms: u64) -> Value {
    didi.ok("runtime_read_profiler", json!({ "categories": ["functions"], "duration_ms": duration_ms }))
}

#[test]
fn the_slow_function_comes_first_in_lockstep() {
    let (mut didi, _project) = horde(json!({ "lockstep": true }));
    // The second shows that nothing is left over from the first.
    for frames in [[1, 30], [31, 60]] {
        let profile = profile(&mut didi, 500);
        assert_eq!(profile["frame_range"], json!(frames));
        let slowest = &profile["functions"][0];
        assert_holds(
            slowest,
            json!({ "function": "_find_target", "file": "res://enemy.gd", "line": 11, "calls": 9000 }),
        );
        let [peak, own] = ["peak_ms", "self_ms"].map(|name| slowest[name].as_f64().unwrap());
        assert!(own / 31.0 <= peak && peak < own, "{profile:#}");
        let functions = profile["functions"].as_array().unwrap();
        assert!(functions.is_sorted_by(|a, b| a["self_ms"].as_f64() >= b["self_ms"].as_f64()), "{profile:#}");
        let caller = functions.iter().find(|it| it["function"] == "_physics_process" && it["calls"] == 9000).unwrap();
        assert!(caller["total_ms"].as_f64() > slowest["total_ms"].as_f64(), "{profile:#}");
    }
    let usual = didi.ok("runtime_read_profiler", json!({ "duration_ms": 50 }));
    assert!(usual.get("functions").is_none() && usual["metrics"][0]["name"] == "TIME_FPS", "{usual:#}");
    didi.refused(
        "runtime_read_profiler",
        json!({ "categories": ["functions"], "duration_ms": 0 }),
        "invalid_arguments",
    );
}

#[test]
fn the_slow_function_comes_first_in_a_detached_game() {
    let (mut didi, project) = horde(json!({ "detach": true }));
    let profile = profile(&mut didi, 500);
    assert_holds(&profile["functions"][0], json!({ "function": "_find_target", "file": "res://enemy.gd" }));
    assert_eq!(profile["functions"][0]["calls"].as_u64().unwrap() % 300, 0);

    let mut other = project.serve(&[]);
    other.refused("runtime_read_profiler", json!({ "categories": ["functions"] }), "game_not_launched");
}

#[test]
fn a_stutter_is_named_with_its_frame_even_if_that_is_the_last() {
    let (mut didi, _project) = horde(json!({ "lockstep": true }));
    didi.set(".", "save_ms", 150.into());
    // The game saves on every twentieth frame. Only three frames are profiled, so no other can crowd that one out.
    for (lead, frames, saving) in [(18, [19, 21], 20), (16, [38, 40], 40)] {
        didi.step(lead);
        let profile = profile(&mut didi, 50);
        assert_eq!(profile["frame_range"], json!(frames));
        let stutter = profile["worst_frames"].as_array().unwrap().iter().find(|frame| frame["frame"] == saving);
        let stutter = stutter.unwrap_or_else(|| panic!("{profile:#}"));
        let functions = stutter["functions"].as_array().unwrap();
        assert!(functions.iter().any(|it| it["function"] == "_autosave" && it["calls"] == 1), "{profile:#}");
        assert!(stutter["frame_ms"].as_f64() >= Some(150.0), "{profile:#}");
    }
}

#[test]
fn no_frame_is_lost_however_fast_they_run() {
    let mut game = super::Arena::in_lockstep();
    let profile = profile(&mut game, 60_000);
    let functions = profile["functions"].as_array().unwrap();
    let tick = functions.iter().find(|it| it["function"] == "_physics_process" && it["file"] == "res://arena.gd");
    assert_eq!(tick.map(|tick| &tick["calls"]), Some(&json!(3600)), "{profile:#}");
}

#[test]
fn a_launched_game_halts_at_nothing_and_prints_no_more() {
    let (mut didi, _project) = horde(json!({ "lockstep": true }));
    profile(&mut didi, 50);
    didi.set(".", "trouble", "halt".into());
    assert_eq!(didi.call("runtime_step", json!({ "frames": 2 })).unwrap()["frames"], 2);
    let output = didi.ok("runtime_read_output", json!({}));
    let records = output["records"].as_array().unwrap();
    let printed = Vec::from_iter(records.iter().filter_map(|record| record["message"].as_str()));
    assert!(
        matches!(printed[..], [version, error] if version.starts_with("Godot") && error.contains("'free'")),
        "{printed:?}"
    );

    for _ in 0..2 {
        let overflow = json!({ "expression": "descend(-1)", "run_scripts": true });
        let refusal = didi.refused("eval_gdscript", overflow, "script_error");
        assert!(refusal["message"].to_string().contains("Stack overflow"), "{refusal}");
        didi.expect(
            "eval_gdscript",
            json!({ "expression": "descend(900)", "run_scripts": true }),
            json!({ "value": 0 }),
        );
    }
    assert_eq!(didi.step(2)["frames"], 2);
}
