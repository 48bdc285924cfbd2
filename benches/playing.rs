//! Times scenarios and searches beside the bare engine, and a game's frames with and without the bridge.
//!
//! `docs/performance.md` has the method.

mod measure;
#[allow(dead_code, unused_imports, unreachable_pub)]
#[path = "../tests/support/mod.rs"]
mod support;

use measure::{median, timed};
use serde_json::json;
use support::Project;

const RUNS: usize = 7;
const SCENES: [&str; 2] = ["res://meadow.tscn", "res://tower.tscn"];
const IDLE_FRAMES: u32 = 100_000;

/// The milliseconds that the engine alone takes to start, run these frames and end.
fn run_frames(project: &Project, scene: &str, frames: u32) -> f64 {
    let mut engine = project.godot_command(&["--fixed-fps", "60", "--quit-after", &frames.to_string(), scene]);
    let (run, taken) = timed(|| engine.output().unwrap());
    assert!(run.status.success(), "{run:?}");
    taken
}

fn scenarios(project: &Project, bare: &Project) {
    println!(
        "| Scene | Frames | Bare engine (ms) | Scenario (ms) | To bare | Times real time |\n| --- | --: | --: | --: | --: | --: |"
    );
    let mut didi = project.serve(&[]);
    for (scene, frames) in SCENES.into_iter().flat_map(|scene| [600, 3600, 36_000].map(|frames| (scene, frames))) {
        let steps = json!([
            { "kind": "press", "action": "ui_up", "frames": 10 },
            { "kind": "wait", "frames": frames - 10 },
            { "kind": "assert", "expression": "lights_left > 0" },
        ]);
        let mut play = || {
            let (report, taken) = timed(|| {
                didi.ok("runtime_run_scenario", json!({ "name": "bench", "scene_path": scene, "steps": steps }))
            });
            assert!(report["verdict"] == "pass" && report["frames"] == frames, "{report:#}");
            taken
        };
        let (alone, played): (Vec<_>, Vec<_>) = (0..RUNS).map(|_| (run_frames(bare, scene, frames), play())).unzip();
        let alone = median(alone);
        let played = median(played);
        println!(
            "| {scene} | {frames} | {alone:.0} | {played:.0} | {:.2} | {:.0} |",
            played / alone,
            f64::from(frames) / 0.06 / played
        );
    }
}

/// The microseconds of one frame, without the engine's start.
fn frame_time(project: &Project, scene: &str) -> f64 {
    (run_frames(project, scene, IDLE_FRAMES + 1) - run_frames(project, scene, 1)) * 1000.0 / f64::from(IDLE_FRAMES)
}

fn searches(project: &Project, bare: &Project) {
    println!(
        "\n| Scene | Bare engine (frames/s) | Search (frames/s on each core) | To bare |\n| --- | --: | --: | --: |"
    );
    let mut didi = project.serve(&[]);
    for scene in SCENES {
        let search = json!({ "goal": "lights_left < 0", "score": "-lights_left", "seconds": 10 });
        let mut rate = || {
            let answer = didi.ok("runtime_run_scenario", json!({ "scene_path": scene, "search": search }));
            let figure = |name: &str| answer["searched"][name].as_f64().unwrap();
            figure("frames") * 1000.0 / figure("duration_ms") / figure("games_at_once")
        };
        let (alone, searched): (Vec<_>, Vec<_>) = (0..3).map(|_| (1e6 / frame_time(bare, scene), rate())).unzip();
        let alone = median(alone);
        let searched = median(searched);
        println!("| {scene} | {alone:.0} | {searched:.0} | {:.2} |", searched / alone);
    }
}

fn idle_bridge(project: &Project, bare: &Project) {
    println!(
        "\n| Scene | Bare frame (µs) | With the bridge (µs) | Added (µs) | Of that frame (%) | Of 1/60 s (%) |\n| --- | --: | --: | --: | --: | --: |"
    );
    for scene in SCENES {
        let pair = |_| (frame_time(bare, scene), frame_time(project, scene));
        let (alone, bridged): (Vec<_>, Vec<_>) = (0..RUNS).map(pair).unzip();
        let alone = median(alone);
        let bridged = median(bridged);
        let added = bridged - alone;
        println!(
            "| {scene} | {alone:.1} | {bridged:.1} | {added:.1} | {:.1} | {:.3} |",
            100.0 * added / alone,
            added * 0.006
        );
    }
}

fn main() {
    let project = Project::game();
    let bare = Project::game_without_addon();
    for project in [&project, &bare] {
        project.godot_command(&["--import"]).output().unwrap();
    }
    scenarios(&project, &bare);
    searches(&project, &bare);
    idle_bridge(&project, &bare);
}
