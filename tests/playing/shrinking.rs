//! Shrinking a failure, and searching for one.

use serde_json::{Value, json};

use crate::support::{Dice, Project, assert_holds, parse, with};

const RUN: &str = "runtime_run_scenario";
const ACTIONS: [&str; 5] = ["ui_left", "ui_right", "ui_up", "ui_down", "ui_accept"];
const SCENE: &str = "[gd_scene format=3]\n\n[ext_resource type=\"Script\" path=\"res://knight.gd\" id=\"1\"]\n\n\
    [node name=\"Knight\" type=\"Node2D\"]\nscript = ExtResource(\"1\")\n";
/// Attacking just after a dash, which was made just after dropping the sword, uses the missing sword.
const KNIGHT: &str = r#"extends Node2D

var ticks := 0
var dropped_at := -100
var dashed_at := -100
var stamina := 3
var steps := 0


func _physics_process(_delta):
	ticks += 1
	if Input.is_action_just_pressed("ui_left"):
		steps += 1
	if Input.is_action_just_pressed("ui_down"):
		dropped_at = ticks
	if Input.is_action_just_pressed("ui_right") and ticks - dropped_at in range(1, 12):
		dashed_at = ticks
	if Input.is_action_just_pressed("ui_accept") and ticks - dashed_at in range(1, 12):
		attack()


func attack():
	get_node_or_null("Sword").swing()
"#;
const ATTACK: &str = "get_node_or_null(\"Sword\").swing()";

fn knight(attack: &str) -> Project {
    let project = Project::game();
    project.write("knight.tscn", SCENE);
    project.write("knight.gd", KNIGHT.replace(ATTACK, attack));
    project
}

fn tap(action: &str, frame: u64) -> Value {
    json!({ "type": "action", "action_name": action, "at_frame": frame, "hold_frames": 2 })
}

/// Random presses that are too slow for the bug, and near their end the three that show it.
fn long_play() -> Value {
    let mut random = Dice(7);
    let mut events = Vec::from_iter((0..240).map(|index| tap(ACTIONS[random.below(5) as usize], index * 15)));
    events.extend([tap("ui_down", 3303), tap("ui_right", 3307), tap("ui_accept", 3311)]);
    json!({ "scene_path": "res://knight.tscn", "steps": [{ "kind": "input", "events": events }] })
}

fn pressed(answer: &Value) -> Vec<String> {
    let mut actions = Vec::new();
    for step in answer["scenario_steps"].as_array().unwrap_or_else(|| panic!("{answer:#}")) {
        let events = step["events"].as_array().into_iter().flatten();
        let names = events.map(|event| &event["action_name"]).chain([&step["action"]]);
        actions.extend(names.filter_map(Value::as_str).map(String::from));
    }
    actions
}

#[test]
fn a_long_failure_shrinks_to_the_inputs_that_cause_it_and_passes_once_mended() {
    let project = knight(ATTACK);
    let mut didi = project.serve(&[]);
    let more = json!({ "shrink": true, "save_path": "res://tests/sword.scenario.json", "timeout_seconds": 300 });
    let answer = didi.ok(RUN, with(&long_play(), more));
    assert_eq!(pressed(&answer), ["ui_down", "ui_right", "ui_accept"]);
    assert_holds(&answer, json!({ "verdict": "fail", "frames": 3, "shrunk": { "events": 3 } }));
    assert!(answer["shrunk"]["events_before"].as_u64() >= Some(200), "{answer:#}");
    assert!(answer["summary"].as_str().unwrap().contains("knight.gd:23"), "{answer:#}");

    let sword = json!({ "paths": ["res://tests/sword.scenario.json"] });
    didi.expect("project_run_tests", sword.clone(), json!({ "verdict": "fail", "framework": "scenarios" }));
    project.replace("knight.gd", ATTACK, "pass");
    didi.expect("project_run_tests", sword, json!({ "verdict": "pass", "counts": { "tests": 1 } }));
}

#[test]
fn an_assertion_is_shrunk_only_as_far_as_the_input_is_what_breaks_it() {
    let project = knight("pass");
    let mut didi = project.serve(&[]);
    let events = Vec::from_iter((0..8).map(|index| tap(["ui_left", "ui_up"][index as usize % 2], index * 4)));
    let mut shrink = |expression: &str| {
        let steps = json!([{ "kind": "input", "events": events }, { "kind": "assert", "expression": expression }]);
        didi.ok(RUN, json!({ "scene_path": "res://knight.tscn", "steps": steps, "shrink": true }))
    };
    let needs_time = shrink("ticks > 20 and steps < 2");
    assert_eq!(pressed(&needs_time), ["ui_left"; 2]);
    assert_holds(&needs_time, json!({ "frames": 31 }));
    let needs_input = shrink("steps == 5");
    assert!(needs_input["not_shrunk"].as_str().unwrap().contains("also fails without any input"), "{needs_input:#}");
}

#[test]
fn a_failure_that_does_not_repeat_is_not_shrunk() {
    let project = knight("pass");
    let once = project.outside("once");
    let script = format!(
        "extends Node2D\n\n\nfunc _process(_delta):\n\tif not FileAccess.file_exists({once:?}):\n\
         \t\tFileAccess.open({once:?}, FileAccess.WRITE)\n\t\tpush_error(\"Only once\")\n"
    );
    project.write("knight.gd", script);
    let more = json!({ "shrink": true, "save_path": "res://once.scenario.json" });
    let answer = project.serve(&[]).ok(RUN, with(&long_play(), more));
    assert_holds(&answer, json!({ "verdict": "fail" }));
    assert!(answer["not_shrunk"].as_str().unwrap().contains("did not end the same way"), "{answer:#}");
    assert!(answer["shrunk"].is_null() && answer["saved_to"].is_null(), "{answer:#}");
}

fn search(more: Value) -> Value {
    with(&json!({ "scene_path": "res://knight.tscn", "timeout_seconds": 300, "search": { "seconds": 120 } }), more)
}

#[test]
fn a_search_finds_an_error_unaided() {
    let answer = knight(ATTACK).serve(&[]).ok(RUN, search(json!({})));
    assert_eq!(pressed(&answer), ["ui_down", "ui_right", "ui_accept"]);
    assert_holds(&answer, json!({ "verdict": "fail", "searched": { "found": true } }));
}

#[test]
fn a_search_finds_a_broken_invariant_and_a_crash() {
    let project = knight("stamina -= 4");
    let mut didi = project.serve(&[]);
    let answer = didi.ok(RUN, search(json!({ "invariants": ["stamina >= 0"] })));
    assert_eq!(pressed(&answer), ["ui_down", "ui_right", "ui_accept"]);
    assert!(answer["summary"].as_str().unwrap().contains("`stamina` is -1"), "{answer:#}");

    project.replace("knight.gd", "stamina -= 4", "OS.kill(OS.get_process_id())");
    let answer = didi.ok(RUN, with(&search(json!({})), json!({ "search": { "seconds": 120, "frames": 120 } })));
    assert_eq!(pressed(&answer), ["ui_down", "ui_right", "ui_accept"]);
    assert_holds(&answer, json!({ "verdict": "fail", "crashed": true }));
}

#[test]
fn a_search_wins_the_examples_first_level() {
    let project = Project::game();
    let mut didi = project.serve(&[]);
    let answer = didi.ok(
        RUN,
        json!({
            "scene_path": "res://meadow.tscn",
            "search": { "goal": "name == 'Tower'", "score": "-lights_left", "seconds": 240 },
            "timeout_seconds": 5,
            "save_path": "res://tests/win.scenario.json",
        }),
    );
    assert_holds(&answer, json!({ "verdict": "pass", "searched": { "found": true } }));
    let saved = parse(&project.read("tests/win.scenario.json"));
    assert_eq!(saved["steps"].as_array().unwrap().last().unwrap()["expression"], "name == 'Tower'");
    didi.expect(RUN, json!({ "replay": "res://tests/win.scenario.json" }), json!({ "verdict": "pass" }));
}

#[test]
fn finding_nothing_is_no_proof() {
    let project = knight("pass");
    let mut didi = project.serve(&[]);
    let brief = json!({ "seconds": 3, "frames": 60 });
    let more = json!({ "invariants": ["stamina >= 0"], "search": brief, "save_path": "res://no.scenario.json" });
    let answer = didi.ok(RUN, search(more));
    assert_holds(&answer, json!({ "verdict": "inconclusive", "not_saved": "The search found nothing." }));
    assert!(answer["summary"].as_str().unwrap().contains("That proves nothing"), "{answer:#}");

    let misspelt = json!({ "search": with(&brief, json!({ "goal": "stamnia == 0" })) });
    for misspelt in [misspelt, json!({ "search": brief, "invariants": ["stamnia > 0"] })] {
        let refusal = didi.call(RUN, search(misspelt)).unwrap_err();
        assert!(refusal.to_string().contains("could not be read in any run"), "{refusal:#}");
    }
}

#[test]
fn a_search_finds_a_freeze() {
    let project = knight("while true:\n\t\tpass");
    let answer = project.serve(&[]).ok(RUN, search(json!({ "timeout_seconds": 5 })));
    assert_holds(&answer, json!({ "verdict": "fail", "searched": { "found": true } }));
    assert!(answer["summary"].as_str().unwrap().contains("endless loop"), "{answer:#}");
}

#[test]
fn state_that_outlives_a_scene_neither_hides_nor_fakes_a_finding() {
    let project = knight("pass");
    let script = "extends Node2D\n\nstatic var starts := 0\n\n\nfunc _ready():\n\tstarts += 1\n\
        \tif starts > 1:\n\t\tpush_error(\"Started twice\")\n";
    project.write("knight.gd", script);
    let answer = project.serve(&[]).ok(RUN, search(json!({ "search": { "seconds": 6, "frames": 30 } })));
    assert_holds(&answer, json!({ "verdict": "inconclusive", "searched": { "found": false, "engine_per_run": true } }));
}
