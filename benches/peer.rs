//! Start-up, memory, list size and live latency, beside npm's `@satelliteoflove/godot-mcp`, in one run.
//!
//! `tests/run --bench peer` installs it. `docs/performance.md` has the method.

mod measure;
#[allow(dead_code, unused_imports, unreachable_pub)]
#[path = "../tests/support/mod.rs"]
mod support;

use std::{
    net::{TcpListener, TcpStream},
    path::PathBuf,
    process::{Child, Command, Stdio},
    thread::sleep,
    time::Duration,
};

use measure::{PERIODS, median, own_megabytes, peak_megabytes, sporadic_pause, timed};
use serde_json::{Value, json};
use support::{Mcp, Project, eventually, repository};

const STARTS: usize = 21;
const CALLS: usize = 100;
const SETTLING_TIME: Duration = Duration::from_secs(10);
const SCENE: &str = "res://bench.tscn";
const SCENE_TEXT: &str = r#"[gd_scene format=3]

[ext_resource type="Script" path="res://pace.gd" id="1"]

[node name="Bench" type="Node2D"]
script = ExtResource("1")

[node name="Hero" type="Sprite2D" parent="."]
"#;
const PACE: &str =
    "@tool\nextends Node2D\nvar sleep_usec := 0:\n\tset(value): OS.low_processor_usage_mode_sleep_usec = value\n";

enum Kind {
    Didi,
    Peer { port: u16 },
}

/// A server and its own copy of the project.
struct Contender {
    kind: Kind,
    project: Project,
}

struct Editor(Child);

impl Drop for Editor {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

fn peer_program() -> PathBuf {
    repository().join("target/peer/node_modules/@satelliteoflove/godot-mcp/dist/cli.js")
}

impl Contender {
    fn new(kind: Kind) -> Self {
        let project = Project::empty();
        project.write("bench.tscn", SCENE_TEXT);
        project.write("pace.gd", PACE);
        if let Kind::Peer { port } = kind {
            let mut install = project.command("node");
            assert!(
                install
                    .arg(peer_program())
                    .arg("--install-addon")
                    .arg(&project.root)
                    .output()
                    .unwrap()
                    .status
                    .success()
            );
            let plugin = "[editor_plugins]\nenabled=PackedStringArray(\"res://addons/godot_mcp/plugin.cfg\")";
            let address = format!("[godot_mcp]\nport_override_enabled=true\nport_override={port}");
            project.write("project.godot", format!("config_version=5\n{plugin}\n{address}\n"));
        } else {
            project.set_up();
        }
        Self { kind, project }
    }

    fn command(&self) -> Command {
        let Kind::Peer { port } = self.kind else { return self.project.didi_command(&["--toolsets", "all"]) };
        let mut command = self.project.command("node");
        command.arg(peer_program()).env("GODOT_HOST", "127.0.0.1").env("GODOT_PORT", port.to_string());
        command.env("GODOT_MCP_USAGE_LOG", "0").stderr(Stdio::null());
        command
    }

    fn open_editor(&self) -> Editor {
        let editor = self.project.editor_command().stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        eventually("the addon", || match self.kind {
            Kind::Didi => self.project.descriptors().pop().map(drop),
            Kind::Peer { port } => TcpStream::connect(("127.0.0.1", port)).ok().map(drop),
        });
        sleep(SETTLING_TIME);
        Editor(editor)
    }

    fn choose(&self, ours: (&str, Value), theirs: (&str, Value)) -> Value {
        let (name, arguments) = if matches!(self.kind, Kind::Didi) { ours } else { theirs };
        json!({ "name": name, "arguments": arguments })
    }

    fn open(&self) -> Value {
        let theirs = json!({ "action": "open", "scene_path": SCENE });
        self.choose(("scene_open", json!({ "scene_path": SCENE })), ("godot_scene", theirs))
    }

    fn read(&self) -> Value {
        self.choose(
            ("scene_get_property", json!({ "target_node": "Hero", "property_name": "z_index" })),
            ("godot_node_read", json!({ "action": "get_properties", "node_path": "Hero" })),
        )
    }

    fn tree(&self) -> Value {
        self.choose(("scene_get_hierarchy", json!({})), ("godot_node_read", json!({ "action": "get_scene_tree" })))
    }

    fn write(&self, node: &str, property: &str, value: usize) -> Value {
        self.choose(
            ("scene_set_property", support::write(node, property, value.into())),
            ("godot_node_edit", json!({ "action": "update", "node_path": node, "properties": { property: value } })),
        )
    }
}

/// The answer, without the notifications before it.
fn ask(server: &mut Mcp, method: &str, params: Value) -> Value {
    let id = server.send(method, params);
    let response = std::iter::repeat_with(|| server.receive()).find(|message| message["id"] == id).unwrap();
    assert!(response["result"].is_object() && response["result"]["isError"] != true, "{response}");
    response
}

fn greet(command: Command) -> Mcp {
    let mut server = Mcp::start(command);
    let client = json!({ "name": "bench", "version": "0" });
    ask(
        &mut server,
        "initialize",
        json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client }),
    );
    server
}

type Figures = Vec<(String, f64)>;

fn starts(contender: &Contender) -> Figures {
    let start = |_| {
        let command = contender.command();
        let (mut server, to_greet) = timed(|| greet(command));
        server.send("tools/list", json!({}));
        let (list, to_list) = timed(|| {
            std::iter::repeat_with(|| server.receive_line()).find(|line| line.contains("inputSchema")).unwrap()
        });
        let tools = support::parse(&list)["result"]["tools"].as_array().unwrap().len();
        let figures =
            [to_greet, to_greet + to_list, peak_megabytes(server.server.id()), tools as f64, list.len() as f64 / 1e3];
        server.kill();
        figures
    };
    let runs: Vec<_> = (0..STARTS).map(start).collect();
    let labels =
        ["Start to `initialize` (ms)", "Start to `tools/list` (ms)", "Memory by then (MB)", "Tools", "List (kB)"];
    labels
        .iter()
        .enumerate()
        .map(|(at, label)| (label.to_string(), median(runs.iter().map(|run| run[at]).collect())))
        .collect()
}

fn live(contender: &Contender) -> Figures {
    let _editor = contender.open_editor();
    let mut server = greet(contender.command());
    // The peer connects in the background.
    sleep(SETTLING_TIME / 5);
    ask(&mut server, "tools/call", contender.open());
    sleep(SETTLING_TIME / 5);
    let mut figures = Figures::new();
    for (period, focus) in PERIODS.into_iter().zip(["Focused", "Unfocused"]) {
        ask(&mut server, "tools/call", contender.write("/root/Bench", "sleep_usec", period.as_micros() as usize));
        let calls: [(_, &dyn Fn(usize) -> Value); 3] = [
            ("read", &|_| contender.read()),
            ("tree", &|_| contender.tree()),
            ("write", &|call| contender.write("Hero", "z_index", 1001 + call)),
        ];
        for (what, params) in calls {
            for (pace, is_sporadic) in [("back to back", false), ("sporadic", true)] {
                let time = |call| {
                    let params = params(call);
                    sleep(if is_sporadic { sporadic_pause(period, call) } else { Duration::ZERO });
                    timed(|| ask(&mut server, "tools/call", params)).1
                };
                figures.push((format!("{focus} {what}, {pace} (ms)"), median((0..CALLS).map(time).collect())));
            }
        }
        let read = ask(&mut server, "tools/call", contender.read()).to_string();
        assert!(read.contains(&format!(":{}", 1000 + CALLS)), "the last write is not read back: {read}");
    }
    figures.push(("Memory after those calls (MB)".into(), peak_megabytes(server.server.id())));
    figures.push(("The same without mapped files (MB)".into(), own_megabytes(server.server.id())));
    server.kill();
    figures
}

fn main() {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let [theirs, ours] = [Kind::Peer { port }, Kind::Didi]
        .map(Contender::new)
        .map(|contender| [starts(&contender), live(&contender)].concat());
    println!("| Measure | Peer | Didi | Ratio |\n| --- | --: | --: | --: |");
    for ((measure, theirs), (_, ours)) in theirs.into_iter().zip(ours) {
        println!("| {measure} | {theirs:.2} | {ours:.2} | {:.1} |", theirs / ours);
    }
}
