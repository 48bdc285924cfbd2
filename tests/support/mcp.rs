use std::{
    collections::HashMap,
    io::Write,
    process::{Child, Command, Stdio},
};

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Project, assert_holds, manifest::check_result, output::Output};

/// A running `didi`, spoken to over its standard input and output.
pub struct Mcp {
    pub server: Child,
    output: Output,
    last_id: u64,
    /// The tools of the calls that have not been answered.
    called: HashMap<u64, String>,
    /// Its answers come once, as text, and the manifest does not describe them.
    is_concise: bool,
}

impl Project {
    pub fn serve(&self, flags: &[&str]) -> Mcp {
        Mcp::start(self.didi_command(flags)).initialized()
    }

    /// A server that cannot write more than a few kilobytes to any file, as on a full disk.
    #[cfg(unix)]
    pub fn serve_without_space(&self) -> Mcp {
        let mut command = self.command("sh");
        command.args(["-c", r#"trap '' XFSZ; ulimit -f 8; exec "$0" --yolo -p "$1""#, super::DIDI]).arg(&self.root);
        Mcp::start(command).initialized()
    }
}

/// Parses without a limit on nesting.
pub fn parse(text: &str) -> Value {
    let mut json = serde_json::Deserializer::from_str(text);
    json.disable_recursion_limit();
    Value::deserialize(&mut json).unwrap_or_else(|error| panic!("{error} in {text:.500}"))
}

impl Mcp {
    pub fn start(mut command: Command) -> Self {
        let (output, theirs) = Output::new();
        let is_concise = command.get_args().any(|argument| argument == "--assistant");
        let server = command.env("DIDI_LOG_LEVEL", "ERROR").stdin(Stdio::piped()).stdout(theirs).spawn().unwrap();
        Self { server, output, last_id: 0, called: HashMap::new(), is_concise }
    }

    pub fn initialized(mut self) -> Self {
        let hello = json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": { "name": "tests", "version": "0" } });
        assert_eq!(self.request("initialize", hello)["result"]["serverInfo"]["name"], "didi");
        self
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.server.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        // A benchmark is not to time the check.
        if method == "tools/call" && cfg!(debug_assertions) && !self.is_concise {
            self.called.extend(params["name"].as_str().map(|tool| (self.last_id, tool.into())));
        }
        let request = json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params });
        self.send_bytes(format!("{request}\n").as_bytes());
        self.last_id
    }

    #[track_caller]
    pub fn receive_line(&mut self) -> String {
        self.output.next_line()
    }

    #[track_caller]
    pub fn receive(&mut self) -> Value {
        let message = parse(&self.receive_line());
        if let Some(tool) = message["id"].as_u64().and_then(|id| self.called.remove(&id)) {
            check_result(&tool, &message["result"]);
        }
        message
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        let response = self.receive();
        assert_eq!(response["id"], id, "{response}");
        response
    }

    pub fn begin(&mut self, tool: &str, arguments: Value) -> u64 {
        self.send("tools/call", json!({ "name": tool, "arguments": arguments }))
    }

    /// The next answer, or the error of a call that failed.
    #[track_caller]
    pub fn outcome(&mut self) -> Result<Value, Value> {
        let response = self.receive();
        let result = &response["result"];
        let mut payload = parse(result["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{response}")));
        if result["isError"] == true {
            assert!(result.get("structuredContent").is_none());
            let remedies = ["field", "retry_with", "next_call", "retry_after_ms", "restart_with", "no_remedy"];
            assert!(remedies.iter().any(|key| payload["error"]["data"].get(key).is_some()), "no remedy: {payload:#}");
            let mut error = payload["error"].take();
            error["data"]["beside"] = payload;
            return Err(error);
        }
        assert_eq!(result.get("structuredContent"), if self.is_concise { None } else { Some(&payload) });
        Ok(payload)
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<Value, Value> {
        self.begin(tool, arguments);
        self.outcome()
    }

    /// A call that must succeed without the engine logging anything.
    #[track_caller]
    pub fn ok(&mut self, tool: &str, arguments: Value) -> Value {
        match self.call(tool, arguments.clone()) {
            Ok(answer) if answer.get("engine_diagnostics").is_none() => answer,
            Ok(answer) | Err(answer) => panic!("{tool} {:.2000}: {answer:#}", arguments.to_string()),
        }
    }

    /// A call that must succeed, with `expected` in its answer.
    #[track_caller]
    pub fn expect(&mut self, tool: &str, arguments: Value, expected: Value) -> Value {
        let answer = self.ok(tool, arguments);
        assert_holds(&answer, expected);
        answer
    }

    /// A call that must succeed once its dry run has been confirmed.
    #[track_caller]
    pub fn confirmed(&mut self, tool: &str, arguments: Value) -> Value {
        let token =
            self.ok(tool, with(&arguments, json!({ "dry_run": true })))["mutation_preview"]["confirmation_token"]
                .take();
        self.ok(
            tool,
            if token.is_null() { arguments } else { with(&arguments, json!({ "confirmation_token": token })) },
        )
    }

    /// A call that must fail with this code. Returns the error's data, with its message, its status and what stands `beside` it.
    #[track_caller]
    pub fn refused(&mut self, tool: &str, arguments: Value, code: &str) -> Value {
        match self.call(tool, arguments.clone()) {
            Err(mut error) if error["data"]["code"] == code => {
                error["data"]["message"] = error["message"].take();
                error["data"]["status"] = error["code"].take();
                error["data"].take()
            }
            Ok(other) | Err(other) => panic!("{tool} {arguments} should be {code}: {other:#}"),
        }
    }

    #[track_caller]
    pub fn add(&mut self, parent: &str, class: &str, name: &str, properties: Value) -> Value {
        self.ok(
            "scene_instantiate_node",
            json!({ "parent_path": parent, "node_type": class, "name": name, "properties": properties }),
        )
    }

    #[track_caller]
    pub fn get(&mut self, node: &str, property: &str) -> Value {
        self.ok("scene_get_property", json!({ "target_node": node, "property_name": property }))["value"].take()
    }

    #[track_caller]
    pub fn set(&mut self, node: &str, property: &str, value: Value) -> Value {
        self.ok("scene_set_property", write(node, property, value))
    }

    /// Adds a node named `Probe`, whose properties reach into the editor.
    pub fn add_probe(&mut self) {
        self.add(".", "Node", "Probe", json!({ "script": "res://fixtures/probe.gd" }));
    }

    /// Evaluates a GDScript expression in the editor, as the person's hands would act.
    #[track_caller]
    pub fn run(&mut self, expression: &str) -> Value {
        self.set("Probe", "run", expression.into());
        self.get("Probe", "result")
    }

    /// Whether something waits to be received.
    pub fn has_spoken(&mut self) -> bool {
        self.output.has_more()
    }

    /// Kills the server, and returns the answers that it had got out by then.
    pub fn kill(&mut self) -> Vec<Value> {
        self.server.kill().and_then(|()| self.server.wait()).unwrap();
        let lines = self.output.rest().into_iter();
        lines.filter_map(|line| Some(serde_json::from_str::<Value>(&line).ok()?["result"].take())).collect()
    }

    /// The JSON of a resource.
    #[track_caller]
    pub fn resource(&mut self, uri: &str) -> Value {
        let response = self.request("resources/read", json!({ "uri": uri }));
        parse(response["result"]["contents"][0]["text"].as_str().unwrap_or_else(|| panic!("{response}")))
    }

    pub fn end_input(&mut self) {
        drop(self.server.stdin.take());
    }

    /// Closes the server's input and waits for it to end.
    pub fn finish(&mut self) {
        self.end_input();
        assert!(self.server.wait().unwrap().success());
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        self.end_input();
        self.output.stop_reading();
        self.server.wait().ok();
    }
}

/// `arguments`, with some replaced or added.
pub fn with(arguments: &Value, more: Value) -> Value {
    arguments.as_object().unwrap().clone().into_iter().chain(more.as_object().unwrap().clone()).collect()
}

/// One edit of a batch.
pub fn edit(tool: &str, arguments: Value) -> Value {
    json!({ "tool": tool, "arguments": arguments })
}

pub fn write(node: &str, property: &str, value: Value) -> Value {
    json!({ "target_node": node, "property_name": property, "value": value })
}
