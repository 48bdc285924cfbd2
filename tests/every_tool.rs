//! A test binary of its own, because cargo runs it after `didi`, whose tests note each tool that has answered them.
#![allow(dead_code, unused_imports, unreachable_pub, reason = "it needs little of the support")]

mod support;

use std::{collections::HashSet, fs};

#[test]
fn every_tool_has_been_called_successfully() {
    let called = fs::read_to_string(concat!(env!("CARGO_TARGET_TMPDIR"), "/called-tools")).unwrap_or_default();
    let cargo = support::cargo_pid().to_string();
    assert_eq!(called.lines().next(), Some(&*cargo), "run this together with the suite, as `tests/run` does");
    let called: HashSet<_> = called.lines().collect();
    let tools = support::MANIFEST["names"]["all"].as_array().unwrap().iter().map(|name| name.as_str().unwrap());
    let never: Vec<_> = tools.filter(|tool| !called.contains(tool)).collect();
    assert!(never.is_empty(), "the suite got no answer, but for previews, from {never:?}");
}
