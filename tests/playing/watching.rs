use serde_json::{Value, json};

use super::{Arena, hold};

fn between(expression: &str, maximum: f64) -> Value {
    json!({ "kind": "expression_between", "expression": expression, "maximum": maximum })
}

#[test]
fn a_watch_ends_on_the_frame_that_breaks_an_invariant() {
    let mut game = Arena::in_lockstep();
    let watch = |game: &mut Arena, invariants: Value| {
        game.call("runtime_watch_invariants", json!({ "invariants": invariants })).unwrap()
    };
    let nodes = json!({ "kind": "performance_between", "metric": "OBJECT_NODE_COUNT", "minimum": 10 });
    let held = watch(&mut game, json!([between("clicks", 0.0), nodes, { "kind": "no_engine_errors" }]));
    assert_eq!((&held["outcome"], &held["frame"]), (&json!("held"), &json!(120)));
    game.send_input(json!([hold("ui_right", 100)]));
    let broken = watch(&mut game, json!([between("$Runner.position.x", 29.5)]));
    assert_eq!((&broken["violation"]["bound"], game.eval("ticks")), (&json!("maximum"), json!(130)));
    assert_eq!(watch(&mut game, json!([between("$Nobody.health", 1.0)]))["outcome"], "inconclusive");
    assert_eq!(watch(&mut game, json!([between("NAN", 1.0)]))["outcome"], "violated");
    game.set(".", "trouble", "null".into());
    assert_eq!(watch(&mut game, json!([{ "kind": "no_engine_errors" }]))["violation"]["engine_errors"], 1);
    game.refused(
        "runtime_watch_invariants",
        json!({ "invariants": [{ "kind": "expression_between", "expression": "1" }] }),
        "invalid_arguments",
    );
}

#[test]
fn a_running_game_is_paused_at_a_violation_and_profiled() {
    let mut game = Arena::running();
    let profile = game.ok(
        "runtime_read_profiler",
        json!({ "categories": ["memory", "frame"], "duration_ms": 100, "sample_count": 5 }),
    );
    assert_eq!(
        (&profile["metrics"][0]["name"], &profile["metrics"][3]["valid_samples"]),
        (&json!("TIME_FPS"), &json!(5))
    );
    assert_eq!(profile["metrics"][3]["last"].as_f64(), game.eval("tree.get_node_count()").as_f64());
    let limit = game.eval("frames").as_f64().unwrap() + 100.0;
    let watched = game
        .ok("runtime_watch_invariants", json!({ "invariants": [between("frames", limit)], "duration_ms": 100_000 }));
    assert_eq!(
        (&watched["paused"], watched["violation"]["observed"].as_f64()),
        (&json!(true), game.eval("frames").as_f64())
    );
    game.refused(
        "runtime_explore_scene",
        json!({ "actions": ["jump"], "probes": [{ "expression": "ticks" }] }),
        "paused_game_session",
    );
}

#[test]
fn an_exploration_finds_where_nothing_moves_and_lets_go() {
    let mut game = Arena::in_lockstep();
    let mut explore = |actions: Value, probe: &str| {
        game.ok(
            "runtime_explore_scene",
            json!({ "actions": actions, "probes": [{ "expression": probe }], "stuck_ms": 1000 }),
        )
    };
    let free = explore(json!(["ui_left", "ui_right"]), "$Runner.position");
    assert!(
        free["stopped_reason"] == "duration_elapsed" && free["frames"] == 300 && free["probes"][0]["moved"] == true,
        "{free:#}"
    );
    assert!(free["actions"].as_array().unwrap().iter().all(|action| action["frames_held"].as_u64() > Some(0)));
    let blind = explore(json!(["ui_left"]), "$Nobody.position.x");
    assert_eq!(
        [&blind["measured"], &blind["unread_probes"], &blind["stuck_intervals"]],
        [&json!(false), &json!(["probe_0"]), &json!([])]
    );
    let stuck = explore(json!(["jump"]), "$Runner.position.x");
    assert_eq!(
        (&stuck["stopped_reason"], &stuck["stuck_intervals"][0]["action_held"]),
        (&json!("stuck"), &json!("jump"))
    );
    let held = game.eval("ticks_held");
    game.step(5);
    assert_eq!(game.eval("ticks_held"), held);
}
