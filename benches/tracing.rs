//! Times a scenario with and without a trace.
//!
//! `docs/performance.md` has the method.

mod measure;
#[allow(dead_code, unused_imports, unreachable_pub)]
#[path = "../tests/support/mod.rs"]
mod support;

use measure::{median, timed};
use serde_json::json;
use support::{Mcp, Project};

const RUNS: usize = 15;
/// The ball rolls off the tower and comes back all the time, so most of these change on every frame.
const TEN_VALUES: [&str; 10] = [
    "$Ember.position",
    "$Ember.global_position.y",
    "$Ember.rotation",
    "$Ember.linear_velocity",
    "$Ember.angular_velocity",
    "$Ember.linear_velocity.length()",
    "$Ember.position.distance_to($Beacon.position)",
    "$Ember.sleeping",
    "lights_left",
    "$Hud/Status.text",
];

/// The milliseconds that the whole call takes.
fn play(didi: &mut Mcp, frames: u32, trace: &[&str]) -> f64 {
    let steps = json!([
        { "kind": "press", "action": "ui_down", "frames": frames },
        { "kind": "assert", "expression": "lights_left > 0" },
    ]);
    let scenario = json!({ "name": "bench", "scene_path": "res://tower.tscn", "steps": steps, "trace": trace });
    let (report, taken) = timed(|| didi.ok("runtime_run_scenario", scenario));
    assert!(report["verdict"] == "pass" && report["frames"] == frames, "{report:#}");
    for index in 0..trace.len() {
        let traced = &report["trace"][index];
        assert!(traced["changes"].is_array() && traced["read_error"].is_null(), "{traced:#}");
    }
    taken
}

fn main() {
    let project = Project::game();
    project.godot_command(&["--import"]).output().unwrap();
    let mut didi = project.serve(&[]);
    println!(
        "| Frames | Scenario (ms) | With ten traced values (ms) | Added (%) | Added to a frame (µs) |\n| --: | --: | --: | --: | --: |"
    );
    for frames in [3600, 36_000] {
        let pair = |_| (play(&mut didi, frames, &[]), play(&mut didi, frames, &TEN_VALUES));
        let (plain, traced): (Vec<_>, Vec<_>) = (0..RUNS).map(pair).unzip();
        let plain = median(plain);
        let traced = median(traced);
        let added = traced - plain;
        println!(
            "| {frames} | {plain:.0} | {traced:.0} | {:.1} | {:.1} |",
            100.0 * added / plain,
            1000.0 * added / f64::from(frames)
        );
    }
}
