//! What MCP 2026-07-28 asks of a server, and how older clients are told apart.

use std::process::Child;

use serde_json::{Value, json};

use crate::support::{DIDI, Mcp, Project, assert_holds, with};

/// A server on a socket does not end with its input.
struct Listening(Child);

impl Drop for Listening {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

fn stateless(params: Value) -> Value {
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    with(&params, json!({ "_meta": meta }))
}

fn listed(didi: &mut Mcp, params: Value) -> Vec<String> {
    let tools = didi.request("tools/list", params)["result"]["tools"].take();
    tools.as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap().into()).collect()
}

fn listen(didi: &mut Mcp, notifications: Value) -> u64 {
    let id = didi.send("subscriptions/listen", stateless(json!({ "notifications": notifications })));
    assert_eq!(didi.receive()["method"], "notifications/subscriptions/acknowledged");
    id
}

fn notice(subscription: u64) -> Value {
    let meta = json!({ "io.modelcontextprotocol/subscriptionId": subscription });
    json!({ "method": "notifications/tools/list_changed", "params": { "_meta": meta } })
}

#[test]
fn an_enabled_set_is_announced_and_listed_on_every_connection() {
    let project = Project::empty();
    let socket = project.socket();
    let mut serve = project.didi_command(&["--log-level", "error", "--socket", socket.to_str().unwrap()]);
    let _server = Listening(serve.spawn().unwrap());
    project.wait_for_socket();
    let connect = || {
        let mut command = project.command(DIDI);
        command.args(["connect", "--log-level", "none", "--socket"]).arg(&socket);
        Mcp::start(command)
    };
    let [mut asking, mut other, mut uninterested] = [connect(), connect(), connect()];
    let mut older = connect().initialized();
    let own_subscription = listen(&mut asking, json!({ "toolsListChanged": true }));
    let other_subscription = listen(&mut other, json!({ "toolsListChanged": true }));
    listen(&mut uninterested, json!({}));

    let enable = stateless(json!({ "name": "enable_toolset", "arguments": { "name": "debug" } }));
    asking.send("tools/call", enable.clone());
    assert_holds(&asking.receive(), notice(own_subscription));
    assert_eq!(asking.outcome().unwrap()["already_enabled"], false);
    assert_holds(&other.receive(), notice(other_subscription));

    // Each of these requests fails if a further notice comes before its answer.
    assert_eq!(other.request("tools/call", enable)["result"]["structuredContent"]["already_enabled"], true);
    let tools = listed(&mut asking, stateless(json!({})));
    assert!(tools.contains(&"debug_step".into()));
    for didi in [&mut other, &mut uninterested, &mut connect()] {
        assert_eq!(listed(didi, stateless(json!({}))), tools);
    }

    assert!(!listed(&mut older, json!({})).contains(&"debug_step".into()));
    older.begin("enable_toolset", json!({ "name": "multiplayer" }));
    assert_eq!(older.receive()["method"], "notifications/tools/list_changed");
    assert_eq!(listed(&mut asking, stateless(json!({}))), tools);
}

#[test]
fn an_unknown_version_gets_the_newest_that_has_a_handshake() {
    let project = Project::empty();
    for (offered, agreed) in [("2099-01-01", "2025-11-25"), ("", "2025-11-25"), ("2024-11-05", "2024-11-05")] {
        let mut didi = Mcp::start(project.didi_command(&[]));
        let hello = didi.request("initialize", json!({ "protocolVersion": offered }));
        assert_eq!(hello["result"]["protocolVersion"], agreed);
    }
}

#[test]
fn the_retired_error_code_goes_only_to_older_clients() {
    let project = Project::empty();
    let mut didi = Mcp::start(project.didi_command(&[]));
    let mut code = |method, params| didi.request(method, params)["error"]["code"].take();
    assert_eq!(code("tools/list", json!({})), -32002);
    assert_eq!(code("tools/list", json!({ "_meta": { "io.modelcontextprotocol/clientCapabilities": {} } })), -32602);
    assert_eq!(code("resources/read", stateless(json!({ "uri": "godot://nowhere" }))), -32602);
    assert_eq!(code("tools/list", json!({})), -32602);
}
