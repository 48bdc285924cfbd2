//! The example of a host that is not Godot.

use std::{
    path::Path,
    process::{Child, Command, Stdio},
};

use serde_json::json;

use crate::support::{DIDI, Mcp, Project, eventually};

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

/// Drives a simulation, then its successor, and returns the endpoint at which it was reached.
fn drive(command: impl Fn(&str) -> Command) -> String {
    let start = || {
        let host = command("run").stdout(Stdio::null()).spawn();
        Running(host.expect("the examples are built by a `cargo test` that names no target"))
    };
    let mut server = Mcp::start(command("serve"));
    let hello = json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": { "name": "tests", "version": "0" } });
    server.request("initialize", hello);
    server.refused("world_observe", json!({}), "not_connected");

    let host = start();
    let first = eventually("the simulation", || server.call("world_observe", json!({})).ok());
    server.ok("ball_drop", json!({ "name": "red", "height": 0.1, "dry_run": true }));
    server.expect("ball_drop", json!({ "name": "red", "height": 0.1 }), json!({ "height": 0.1, "bounces": 0 }));
    assert_eq!(server.refused("ball_drop", json!({ "name": "red", "height": 1 }), "conflict")["field"], "name");
    eventually("a bounce", || (server.ok("world_observe", json!({}))["balls"][0]["bounces"] != 0).then_some(()));

    drop(host);
    server.refused("world_observe", json!({}), "not_connected");
    let _host = start();
    let second = eventually("its successor", || server.call("world_observe", json!({})).ok());
    assert_eq!(second["balls"], json!([]));
    assert_ne!(second["session"]["session_id"], first["session"]["session_id"]);
    first["session"]["endpoint"].as_str().unwrap_or_else(|| panic!("{first}")).into()
}

fn simulation(home: &Project, role: &str) -> Command {
    let mut command = home.command(Path::new(DIDI).with_file_name("examples").join("simulation"));
    command.arg(role);
    command
}

#[test]
fn a_simulation_is_driven_over_a_socket() {
    let home = Project::empty();
    let endpoint = drive(|role| simulation(&home, role));
    assert!(if cfg!(windows) { endpoint.starts_with(r"\\.\pipe\") } else { endpoint.ends_with(".sock") }, "{endpoint}");
}

#[test]
fn a_simulation_is_driven_through_a_mailbox() {
    let home = Project::empty();
    let endpoint = drive(|role| {
        let mut command = simulation(&home, role);
        command.arg(home.outside("mailbox")).env("DIDI_SESSION_DIR", home.outside(role));
        command
    });
    assert!(endpoint.starts_with("mailbox:"), "{endpoint}");
}
