//! JUnit's XML, as CI servers read it.

use anyhow::Result;
use serde::Serialize;

use super::case::Case;

#[derive(Serialize)]
struct Suites {
    testsuite: Suite,
}

#[derive(Serialize)]
struct Suite {
    #[serde(rename = "@name")]
    name: &'static str,
    #[serde(rename = "@tests")]
    tests: usize,
    #[serde(rename = "@failures")]
    failures: usize,
    #[serde(rename = "@time")]
    time: f64,
    testcase: Vec<TestCase>,
}

#[derive(Serialize)]
struct TestCase {
    #[serde(rename = "@name")]
    name: String,
    #[serde(rename = "@classname")]
    class: &'static str,
    #[serde(rename = "@time")]
    time: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    failure: Option<Failure>,
    #[serde(rename = "system-out", skip_serializing_if = "String::is_empty")]
    output: String,
}

#[derive(Serialize)]
struct Failure {
    #[serde(rename = "@message")]
    message: String,
    #[serde(rename = "$text")]
    text: String,
}

/// XML has no way to write the other control characters.
fn legal(text: &str) -> String {
    text.replace(|character: char| character.is_control() && !matches!(character, '\n' | '\t'), "\u{fffd}")
}

pub(super) fn report(cases: &[Case]) -> Result<String> {
    let entry = |case: &Case| {
        let attachment = case.screenshot.iter().map(|file| format!("[[ATTACHMENT|{}]]", file.display()));
        TestCase {
            name: legal(&case.path),
            class: "scenarios",
            time: case.time.as_millis() as f64 / 1000.0,
            failure: case.failure.as_deref().map(legal).map(|text| Failure { message: text.clone(), text }),
            output: legal(&Vec::from_iter(case.output().iter().cloned().chain(attachment)).join("\n")),
        }
    };
    let testcase = Vec::from_iter(cases.iter().map(entry));
    let failures = testcase.iter().filter(|case| case.failure.is_some()).count();
    let time = testcase.iter().map(|case| case.time).sum();
    let suites = Suites { testsuite: Suite { name: "scenarios", tests: cases.len(), failures, time, testcase } };
    Ok(format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}\n",
        quick_xml::se::to_string_with_root("testsuites", &suites)?
    ))
}
