//! Times live calls through MCP, beside a bridge that polls once a frame, in one run.
//!
//! Both arms are the same server, addon and project. `docs/performance.md` has the method.

mod measure;
#[allow(dead_code, unused_imports, unreachable_pub)]
#[path = "../tests/support/mod.rs"]
mod support;

use std::{
    fs,
    thread::sleep,
    time::{Duration, Instant},
};

use measure::{PERIODS, median, sporadic_pause, timed};
use serde_json::{Value, json};
use support::{Mcp, Project, write};

const CALLS: usize = 100;
const IDLE_TIME: Duration = Duration::from_secs(10);

const MEASURES: [&str; 8] = [
    "read, back to back (ms)",
    "read, sporadic (ms)",
    "write, back to back (ms)",
    "write, sporadic (ms)",
    "call that needs no engine, sporadic (ms)",
    "frames a second, idle",
    "frames a second, under reads",
    "editor CPU, idle (%)",
];

/// The median time from writing a request to having parsed its response.
fn latency(didi: &mut Mcp, tool: &str, arguments: impl Fn(usize) -> Value, pause: impl Fn(usize) -> Duration) -> f64 {
    let time = |call| {
        let params = json!({ "name": tool, "arguments": arguments(call) });
        sleep(pause(call));
        let (response, taken) = timed(|| didi.request("tools/call", params));
        assert_eq!(response["result"]["isError"], false, "{response}");
        taken
    };
    median((0..CALLS).map(time).collect())
}

/// The processor time of all of a process's threads.
fn cpu_time(pid: u32) -> Duration {
    let of_thread = |thread: fs::DirEntry| {
        fs::read_to_string(thread.path().join("schedstat")).ok()?.split(' ').next()?.parse().ok()
    };
    fs::read_dir(format!("/proc/{pid}/task")).unwrap().flatten().filter_map(of_thread).map(Duration::from_nanos).sum()
}

fn frame_rate(didi: &mut Mcp, meanwhile: impl FnOnce(&mut Mcp)) -> f64 {
    let first = didi.get("Probe", "frames").as_f64().unwrap();
    let started = Instant::now();
    meanwhile(didi);
    (didi.get("Probe", "frames").as_f64().unwrap() - first) / started.elapsed().as_secs_f64()
}

/// Every measure, for each period.
fn arm(project: &Project, polls: bool) -> [[f64; MEASURES.len()]; 2] {
    let mut command = project.editor_command();
    command.envs(polls.then_some(("DIDI_POLL_ONCE_A_FRAME", "1")));
    let editor = project.start(command);
    let mut didi = project.serve(&[]);
    didi.ok("editor_launch", json!({}));
    didi.ok("scene_open", json!({ "scene_path": "res://meadow.tscn" }));
    didi.add_probe();
    let mut unattached = project.serve(&[]);
    // The editor has work of its own for a while after it starts.
    sleep(IDLE_TIME);

    PERIODS.map(|period| {
        didi.set("Probe", "sleep_usec", json!(period.as_micros()));
        let read = |_| json!({ "target_node": "Lantern", "property_name": "position" });
        let write = |call| write("Lantern", "position", json!([call, 0]));
        let sporadic = |call| sporadic_pause(period, call);
        let cpu_before = cpu_time(editor.process.id());
        let idle_rate = frame_rate(&mut didi, |_| sleep(IDLE_TIME));
        let idle_cpu = (cpu_time(editor.process.id()) - cpu_before).div_duration_f64(IDLE_TIME) * 100.0;
        let busy_rate = frame_rate(&mut didi, |didi| {
            let started = Instant::now();
            while started.elapsed() < IDLE_TIME / 2 {
                didi.get("Lantern", "position");
            }
        });
        [
            latency(&mut didi, "scene_get_property", read, |_| Duration::ZERO),
            latency(&mut didi, "scene_get_property", read, sporadic),
            latency(&mut didi, "scene_set_property", write, |_| Duration::ZERO),
            latency(&mut didi, "scene_set_property", write, sporadic),
            latency(&mut unattached, "runtime_detach_session", |_| json!({}), sporadic),
            idle_rate,
            busy_rate,
            idle_cpu,
        ]
    })
}

fn main() {
    let project = Project::game();
    let polling = arm(&project, true);
    let waiting = arm(&project, false);
    println!("| Frame period | Measure | Once a frame | Didi | Ratio |\n| --- | --- | --: | --: | --: |");
    for (at, period) in PERIODS.iter().enumerate() {
        for ((measure, polling), waiting) in MEASURES.iter().zip(polling[at]).zip(waiting[at]) {
            println!("| {period:?} | {measure} | {polling:.2} | {waiting:.2} | {:.2} |", polling / waiting);
        }
    }
}
