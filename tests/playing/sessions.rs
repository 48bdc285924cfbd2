//! Saving a session as a scenario, going back in it, and the rules of a scenario.

use serde_json::{Value, json};

use super::{Arena, hold};
use crate::support::{Project, assert_holds, brief, parse, with};

const RUN: &str = "runtime_run_scenario";

/// Clicks, walks, waits for a condition, and changes a property, with reads that run frames in between.
fn play(arena: &mut Arena) {
    arena.ok("runtime_step", json!({ "until": "$Runner.is_on_floor()" }));
    arena.ok("runtime_step", json!({ "events": [{ "type": "click", "text": "Go" }] }));
    assert_eq!(arena.eval("clicks"), 1);
    arena.send_input(json!([hold("ui_right", 20)]));
    arena.step(7);
    arena.ok("runtime_read_profiler", json!({ "duration_ms": 100 }));
    arena.set("/root/Globals", "lives", json!(9));
    arena.spawn(".", "Node2D", "Extra", json!({ "position": [3, 4] }));
    arena.ok("runtime_step", json!({ "events": [hold("jump", 1), hold("ui_left", 5)], "frames": 12 }));
}

const STATE: &str = "[ticks, clicks, Globals.lives, $Extra.position.y, $Runner.position.x, $Runner.position.y]";

#[test]
fn one_call_saves_a_session_with_assertions_added() {
    let mut arena = Arena::launch(json!({ "lockstep": true, "seed": 5 }));
    play(&mut arena);
    let check = json!({ "kind": "assert", "expression": STATE, "equals": arena.eval(STATE) });
    arena.ok("runtime_stop", json!({}));
    let save = json!({ "replay": "session", "steps": [check], "save_path": "res://played.scenario.json" });
    arena.expect(RUN, save, json!({ "verdict": "pass", "seed": 5, "saved_to": "res://played.scenario.json" }));

    let saved = parse(&arena.project.read("played.scenario.json"));
    let kinds = ["wait_until", "input", "input", "wait", "set", "add", "input", "assert"];
    assert_eq!(brief(&saved["steps"], &["kind"]), kinds, "{saved:#}");
    assert!(arena.project.didi(&["test", "played"]).status.success());
}

#[test]
fn a_session_that_crashed_is_saved_as_a_reproduction() {
    let mut arena = Arena::in_lockstep();
    arena.step(3);
    arena.set(".", "trouble", json!("crash"));
    arena.refused("runtime_step", json!({ "frames": 5 }), "game_ended");
    let save = json!({ "replay": "session", "save_path": "res://crash.scenario.json" });
    arena.expect(RUN, save, json!({ "verdict": "fail", "crashed": true, "saved_to": "res://crash.scenario.json" }));
}

#[test]
fn going_back_gives_the_state_of_that_frame_and_a_session_that_goes_on() {
    let mut arena = Arena::in_lockstep();
    play(&mut arena);
    let walk = |frames: u32| json!({ "events": [hold("ui_right", 30)], "frames": frames });
    let frame = arena.ok("runtime_step", walk(10))["frame"].as_u64().unwrap();
    let then = arena.eval(STATE);
    arena.step(40);
    let later = arena.eval(STATE);

    arena.expect("runtime_launch", json!({ "rewind_to": frame + 15 }), json!({ "frame": frame + 15, "success": true }));
    arena.step(25);
    assert_eq!(arena.eval(STATE), later);
    arena.ok("runtime_launch", json!({ "rewind_to": frame }));
    assert_eq!(arena.eval(STATE), then);
    assert_ne!(then, later);
    assert_eq!(arena.ok("runtime_list_sessions", json!({}))["sessions"].as_array().unwrap().len(), 1);

    let refusal = arena.call("runtime_launch", json!({ "rewind_to": frame + 1 })).unwrap_err();
    assert!(refusal.to_string().contains(&format!("only run {frame} frames")), "{refusal:#}");
}

#[test]
fn what_cannot_be_replayed_is_refused() {
    let mut arena = Arena::running();
    arena.refused(RUN, json!({ "replay": "session" }), "no_session_to_replay");
    arena.ok("runtime_launch", json!({ "lockstep": true, "user_data": "previous" }));
    arena.refused(RUN, json!({ "replay": "session" }), "no_such_step");
    arena.ok("runtime_launch", json!({ "lockstep": true }));
    arena.step(2);
    arena.ok("physics_simulate_step", json!({}));
    arena.refused(RUN, json!({ "replay": "session" }), "no_such_step");
    arena.ok("runtime_set_paused", json!({ "paused": false }));
    arena.refused("runtime_launch", json!({ "rewind_to": 1 }), "no_session_to_replay");
}

const NOISY: &str = r#"extends Node

var ticks := 0
var breaks_at := -1


func _process(_delta):
	ticks += 1
	push_error("Known noise %d" % ticks)
	if ticks == breaks_at:
		push_error("Something new")


func break_at(frame):
	breaks_at = frame
	return frame - ticks


func dip():
	breaks_at = -5
	for frame in 3:
		await get_tree().process_frame
	breaks_at = -1
"#;

fn noisy() -> (Project, Value) {
    let project = Project::game();
    project.write("noisy.gd", NOISY);
    project.write(
        "noisy.tscn",
        "[gd_scene format=3]\n\n[ext_resource type=\"Script\" path=\"res://noisy.gd\" id=\"1\"]\n\n\
         [node name=\"Noisy\" type=\"Node\"]\nscript = ExtResource(\"1\")\n",
    );
    (project, json!({ "scene_path": "res://noisy.tscn", "allowed_errors": ["Known noise"] }))
}

#[test]
fn errors_are_allowed_one_by_one_and_a_failure_can_be_kept() {
    let (project, noisy) = noisy();
    let mut didi = project.serve(&[]);
    let wait = json!({ "kind": "wait", "frames": 100 });
    let no_errors = json!({ "kind": "assert_output", "level": "error", "absent": true });
    didi.expect(RUN, with(&noisy, json!({ "steps": [wait, no_errors] })), json!({ "verdict": "pass", "frames": 100 }));

    let call = json!({ "kind": "call", "target_node": ".", "method_name": "break_at", "arguments": [80] });
    let broken = with(&noisy, json!({ "steps": [call, wait], "save_path": "res://new.scenario.json" }));
    let answer = didi.expect(RUN, broken.clone(), json!({ "verdict": "fail", "frames": 80 }));
    assert_eq!(brief(&answer["errors"], &["message"]), ["Something new"]);
    assert!(answer["not_saved"].as_str().unwrap().contains("save_failure"));
    didi.expect(RUN, with(&broken, json!({ "save_failure": true })), json!({ "saved_to": "res://new.scenario.json" }));

    project.copy("examples/game/tests", "tests/");
    let tested = didi.ok("project_run_tests", json!({}));
    assert_holds(&tested, json!({ "verdict": "fail", "counts": { "tests": 3, "passed": 2, "failed": 1 } }));
    assert_eq!(tested["failures"][0]["suite"], "res://new.scenario.json");
}

#[test]
fn an_invariant_is_checked_on_every_frame_and_must_be_readable() {
    let (project, noisy) = noisy();
    let mut didi = project.serve(&[]);
    let mut run = |invariant: &str| {
        didi.ok(RUN, with(&noisy, json!({ "invariants": [invariant], "steps": [{ "kind": "wait", "frames": 20 }] })))
    };
    assert_holds(&run("ticks <= 20"), json!({ "verdict": "pass", "assertions": 1 }));
    assert_holds(&run("ticks != 13"), json!({ "verdict": "fail", "frames": 13 }));
    let unread = run("$Gone.visible");
    assert_holds(&unread, json!({ "verdict": "fail" }));
    assert!(unread["summary"].as_str().unwrap().contains("could not be read on any frame"), "{unread:#}");

    didi.expect(RUN, with(&noisy, json!({ "invariants": ["ticks == 99"] })), json!({ "verdict": "fail" }));
    let dip = json!([{ "kind": "call", "target_node": ".", "method_name": "dip" }]);
    didi.expect(
        RUN,
        with(&noisy, json!({ "invariants": ["breaks_at == -1"], "steps": dip })),
        json!({ "verdict": "fail" }),
    );
}

#[test]
fn going_back_keeps_the_session_if_it_fails_and_says_when_the_game_does_not_repeat() {
    let (project, _) = noisy();
    let script = "extends Node\n\n\nfunc jump():\n\tvar dot = Node2D.new()\n\tdot.position.x = RandomNumberGenerator.new().randf()\n\tadd_child(dot)\n";
    project.write("noisy.gd", script);
    let mut didi = project.serve(&[]);
    didi.ok("runtime_launch", json!({ "scene_path": "res://noisy.tscn", "lockstep": true, "timeout_seconds": 120 }));
    didi.step(2);
    didi.ok("scene_call_method", json!({ "target_node": ".", "method_name": "jump" }));
    didi.step(20);

    let back = json!({ "rewind_to": 10, "timeout_seconds": 120 });
    project.replace("noisy.gd", "jump", "leap");
    didi.call("runtime_launch", back.clone()).unwrap_err();
    assert_holds(&didi.step(1), json!({ "frame": 23 }));
    project.replace("noisy.gd", "leap", "jump");
    let answer = didi.expect("runtime_launch", back, json!({ "frame": 10, "success": false }));
    assert!(answer["summary"].as_str().unwrap().contains("does not repeat"), "{answer:#}");
}
