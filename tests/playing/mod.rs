//! Running games: launching, stepping, input, expressions, errors and scenarios.

mod example;
mod expressions;
mod input;
mod lockstep;
mod multiplayer;
// It is exported with the template for Linux.
#[cfg(target_os = "linux")]
mod platformer;
mod pointing;
mod profiling;
// xdotool plays the person.
#[cfg(target_os = "linux")]
mod recording;
// The pages are read in Chromium.
#[cfg(unix)]
mod reports;
mod scenarios;
mod sessions;
mod shrinking;
mod tracing;
mod trouble;
mod watching;

use std::ops::{Deref, DerefMut};

use serde_json::{Value, json};

use crate::support::{Mcp, Project, with};

/// A server, with the arena launched.
struct Arena {
    didi: Mcp,
    launched: Value,
    project: Project,
}

impl Arena {
    fn launch(arguments: Value) -> Self {
        let project = Project::arena();
        let mut didi = project.serve(&["--allow-exec"]);
        let launched = didi.ok("runtime_launch", with(&json!({ "timeout_seconds": 120 }), arguments));
        assert_eq!(launched["success"], true, "{launched:#}");
        Self { didi, launched, project }
    }

    fn in_lockstep() -> Self {
        Self::launch(json!({ "lockstep": true }))
    }

    fn running() -> Self {
        Self::launch(json!({ "detach": true }))
    }
}

impl Mcp {
    #[track_caller]
    fn eval(&mut self, expression: &str) -> Value {
        self.ok("eval_gdscript", json!({ "expression": expression }))["value"].take()
    }

    #[track_caller]
    fn step(&mut self, frames: u32) -> Value {
        self.ok("runtime_step", json!({ "frames": frames }))
    }

    #[track_caller]
    fn spawn(&mut self, parent: &str, class: &str, name: &str, properties: Value) -> Value {
        let node = json!({ "parent_path": parent, "node_type": class, "name": name, "properties": properties });
        self.ok("runtime_add_node", node)
    }

    #[track_caller]
    fn send_input(&mut self, events: Value) -> Value {
        self.ok("runtime_inject_input", json!({ "events": events }))
    }
}

fn hold(action: &str, frames: u32) -> Value {
    json!({ "type": "action", "action_name": action, "hold_frames": frames })
}

impl Deref for Arena {
    type Target = Mcp;

    fn deref(&self) -> &Mcp {
        &self.didi
    }
}

impl DerefMut for Arena {
    fn deref_mut(&mut self) -> &mut Mcp {
        &mut self.didi
    }
}
