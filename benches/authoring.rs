//! Times batches and hierarchies through MCP, beside GDScript loops in the same editor.
//!
//! `docs/performance.md` has the method.

mod measure;
#[allow(dead_code, unused_imports, unreachable_pub)]
#[path = "../tests/support/mod.rs"]
mod support;

use measure::{median, timed};
use serde_json::{Value, json};
use support::{Mcp, Project, edit, parse, write};

const RUNS: usize = 7;

struct Editor<'a> {
    didi: Mcp,
    project: &'a Project,
}

impl Editor<'_> {
    fn open_scene(&mut self, nodes: usize) {
        self.didi.call("scene_close", json!({ "discard_unsaved": true })).ok();
        self.didi.ok("scene_create", json!({ "scene_path": "res://bench.tscn", "overwrite": true }));
        self.didi.add(".", "Node", "Loops", json!({ "script": "res://loops.gd" }));
        self.run_loop("populate", json!([nodes]));
    }

    /// Waits until the editor's docks have caught up, which neither side is charged for.
    fn rest(&mut self) {
        for _ in 0..2 {
            self.didi.ok("scene_set_selection", json!({ "nodes": [] }));
            self.didi.ok("ui_list_controls", json!({ "root_path": "Loops" }));
        }
    }

    fn run_loop(&mut self, method: &str, arguments: Value) -> f64 {
        self.rest();
        let call = json!({ "target_node": "Loops", "method_name": method, "arguments": arguments });
        self.didi.ok("scene_call_method", call)["returned"].as_f64().unwrap_or_default()
    }

    /// From writing the request to having read the whole response.
    fn call(&mut self, tool: &str, arguments: Value) -> (Value, f64) {
        self.rest();
        let request = json!({ "jsonrpc": "2.0", "id": 0, "method": "tools/call", "params": { "name": tool, "arguments": arguments } });
        let request = format!("{request}\n");
        let (response, taken) = timed(|| {
            self.didi.send_bytes(request.as_bytes());
            self.didi.receive_line()
        });
        (parse(&response)["result"]["structuredContent"].take(), taken)
    }

    /// The bare loop, the loop that also reads and writes JSON, and Didi.
    fn batch(&mut self, edits: &[Value]) -> [f64; 3] {
        self.project.write("edits.txt", json!(edits).to_string());
        let [bare, answering] = [false, true].map(|answers| {
            let taken = self.run_loop("batch", json!(["res://edits.txt", answers]));
            self.didi.ok("editor_undo", json!({}));
            taken
        });
        let (answer, taken) = self.call("scene_batch", json!({ "edits": edits }));
        assert!(answer["applied"] == true && answer["edit_count"] == edits.len());
        self.didi.ok("editor_undo", json!({}));
        [bare, answering, taken]
    }

    fn hierarchy(&mut self, nodes: usize) -> [f64; 3] {
        let [bare, answering] = [false, true].map(|answers| self.run_loop("hierarchy", json!([answers])));
        // One answer holds some 50,000 nodes, so a larger scene is listed in parts.
        let whole = self.call("scene_get_hierarchy", json!({}));
        let cut = whole.0["scene_tree"]["children"]
            .as_array()
            .unwrap()
            .iter()
            .position(|group| group["children_omitted"].is_number());
        let rest = cut.map_or(0..0, |cut| cut - 1..nodes / 100);
        let parts = rest.map(|group| {
            timed(|| {
                self.didi.request(
                    "tools/call",
                    json!({ "name": "scene_get_hierarchy", "arguments": { "root_path": format!("Group{group}") } }),
                )
            })
            .1
        });
        [bare, answering, whole.1 + parts.sum::<f64>()]
    }
}

fn report(measure: &str, size: usize, mut run: impl FnMut() -> [f64; 3]) {
    let runs: Vec<_> = (0..RUNS).map(|_| run()).collect();
    let [bare, answering, didi] = [0, 1, 2].map(|arm| median(runs.iter().map(|run| run[arm]).collect()));
    println!(
        "| {measure} | {size} | {bare:.1} | {answering:.1} | {didi:.1} | {:.2} | {:.2} |",
        didi / bare,
        didi / answering
    );
}

fn main() {
    let project = Project::game();
    project.write("loops.gd", include_str!("loops.gd"));
    let _engine = project.open_editor();
    let mut editor = Editor { didi: project.serve(&["--yolo"]), project: &project };
    editor.didi.ok("editor_launch", json!({}));
    println!(
        "| Work | Size | Bare loop (ms) | Loop with JSON (ms) | Didi (ms) | To bare | To JSON |\n| --- | --: | --: | --: | --: | --: | --: |"
    );
    for size in [1000, 10_000] {
        editor.open_scene(size + size / 50);
        let set = |property| {
            move |at| {
                edit(
                    "scene_set_property",
                    write(&format!("Group{}/Sprite{}", at / 99, at % 99), property, json!({ "x": at + 1, "y": 2 })),
                )
            }
        };
        let add = |at| {
            edit(
                "scene_instantiate_node",
                json!({ "parent_path": format!("Group{}", at / 100), "node_type": "Sprite2D", "name": format!("New{at}") }),
            )
        };
        let batches: [(_, Vec<_>); 3] = [
            ("Set `position`", (0..size).map(set("position")).collect()),
            ("Set `offset`", (0..size).map(set("offset")).collect()),
            ("Add a node", (0..size).map(add).collect()),
        ];
        for (measure, edits) in batches {
            report(measure, size, || editor.batch(&edits));
        }
    }
    for size in [10_000, 100_000] {
        editor.open_scene(size);
        report("Hierarchy", size, || editor.hierarchy(size));
    }
}
