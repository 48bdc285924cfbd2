//! Every answer that a test receives is held to its tool's output schema, and noted for `every_tool.rs`.

use std::{
    collections::HashMap,
    fs::File,
    io::Write,
    process::Command,
    sync::{LazyLock, Mutex, OnceLock},
};

use jsonschema::Validator;
use serde_json::Value;

use super::{DIDI, parse, text};

pub static MANIFEST: LazyLock<Value> = LazyLock::new(|| {
    parse(&text(&Command::new(DIDI).args(["--dump-tool-manifest", "--allow-exec"]).output().unwrap().stdout))
});

/// Its first line is the pid of the cargo that runs this, by which `every_tool.rs` tells this run from an old one.
static CALLED: LazyLock<Mutex<File>> = LazyLock::new(|| {
    let mut file = File::create(concat!(env!("CARGO_TARGET_TMPDIR"), "/called-tools")).unwrap();
    writeln!(file, "{}", super::cargo_pid()).unwrap();
    file.into()
});

type Schema = (&'static Value, OnceLock<Validator>);

static SCHEMAS: LazyLock<HashMap<&str, Schema>> = LazyLock::new(|| {
    let tools = MANIFEST["tools"].as_array().unwrap().iter();
    tools.map(|tool| (tool["name"].as_str().unwrap(), (&tool["outputSchema"], OnceLock::new()))).collect()
});

/// What is wrong with `answer`. A tool that the stock binary lacks has no schema to break.
pub fn schema_faults(tool: &str, answer: &Value) -> Vec<String> {
    let Some((schema, validator)) = SCHEMAS.get(tool) else { return Vec::new() };
    let validator = validator.get_or_init(|| jsonschema::validator_for(schema).unwrap());
    if validator.is_valid(answer) {
        return Vec::new();
    }
    let evaluation = validator.evaluate(answer);
    evaluation
        .iter_errors()
        .map(|fault| format!("{}: {:.200}", fault.instance_location, fault.error.to_string()))
        .collect()
}

#[track_caller]
pub(super) fn check_result(tool: &str, result: &Value) {
    if result["isError"] == false {
        let from_text = || parse(result["content"][0]["text"].as_str().unwrap());
        let answer = result.get("structuredContent").cloned().unwrap_or_else(from_text);
        if answer.get("mutation_preview").is_none() {
            writeln!(CALLED.lock().unwrap(), "{tool}").unwrap();
        }
        let faults = schema_faults(tool, &answer);
        assert!(faults.is_empty(), "the answer of {tool} breaks its schema: {faults:#?}");
    }
}
