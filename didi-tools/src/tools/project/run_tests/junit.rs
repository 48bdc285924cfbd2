//! Reads the report that both frameworks write.

use std::fs;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::assertions::Suite;
use crate::{process::Scratch, project::Project, tools::runtime::records::Counts};

#[derive(Serialize, JsonSchema)]
pub(super) struct Failure {
    pub suite: String,
    /// Empty for a failure outside the suite's tests.
    pub test: String,
    pub message: String,
}

#[derive(Default)]
pub(super) struct Tally {
    pub counts: Counts,
    pub failures: Vec<Failure>,
    pub without_assertions: Vec<String>,
}

/// Any element of the report.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Element {
    #[serde(rename = "@name")]
    name: String,
    /// The folder of a GdUnit4 suite.
    #[serde(rename = "@package")]
    package: Option<String>,
    #[serde(rename = "@failures")]
    failure_count: usize,
    #[serde(rename = "@errors")]
    error_count: usize,
    /// Only GUT counts them.
    #[serde(rename = "@assertions")]
    assertions: Option<usize>,
    #[serde(rename = "@message")]
    message: String,
    #[serde(rename = "$text")]
    text: String,
    testsuite: Vec<Element>,
    testcase: Vec<Element>,
    failure: Vec<Element>,
    error: Vec<Element>,
    skipped: Vec<Element>,
}

impl Tally {
    pub(super) fn of_report_in(home: &Scratch, project: &Project) -> Option<Self> {
        let is_report = |file: &walkdir::DirEntry| {
            file.file_name().to_str().is_some_and(|name| name.starts_with("results") && name.ends_with(".xml"))
        };
        let file = walkdir::WalkDir::new(home.path("")).into_iter().flatten().find(is_report)?;
        Self::of(&fs::read_to_string(file.path()).ok()?, project)
    }

    fn of(xml: &str, project: &Project) -> Option<Self> {
        let report: Element = quick_xml::de::from_str(xml).ok()?;
        let mut tally = Self::default();
        report.testsuite.iter().for_each(|suite| tally.add(suite, project));
        Some(tally)
    }

    fn add(&mut self, suite: &Element, project: &Project) {
        let failed_before = self.counts.failed;
        let script = suite.package.as_ref().map(|folder| Suite::read(project, &format!("{folder}/{}.gd", suite.name)));
        for case in &suite.testcase {
            let faults = case.failure.iter().chain(&case.error);
            let messages: Vec<_> = faults.map(|fault| format!("{}: {}", fault.message, fault.text.trim())).collect();
            let asserts_nothing = || match &script {
                Some(script) => script.asserts_nothing_in(&case.name),
                None => case.assertions == Some(0),
            };
            self.counts.tests += 1;
            if !messages.is_empty() {
                self.counts.failed += 1;
                let message = format!("{:.2000}", messages.join("\n"));
                self.failures.push(Failure { suite: suite.name.clone(), test: case.name.clone(), message });
            } else if !case.skipped.is_empty() {
                self.counts.skipped += 1;
            } else if asserts_nothing() {
                self.without_assertions.push(format!("{}: {}", suite.name, case.name));
            } else {
                self.counts.passed += 1;
            }
        }
        if suite.failure_count + suite.error_count > 0 && self.counts.failed == failed_before {
            let message = "What runs before or after all of its tests failed.".into();
            self.failures.push(Failure { suite: suite.name.clone(), test: String::new(), message });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testkit::Sandbox;

    #[test]
    fn every_way_for_a_case_to_end_is_counted() {
        let xml = r#"<?xml version="1.0"?><testsuites><testsuite name="s">
            <testcase name="a"/>
            <testcase name="b"><failure message="failed"><![CDATA[1 < 2]]></failure></testcase>
            <testcase name="c"><error message="x"/><failure message="y"/><error message="z"/></testcase>
            <testcase name="d"><skipped message="pending"/></testcase>
        </testsuite></testsuites>"#;
        let sandbox = Sandbox::new();
        let Tally { counts, failures, .. } = Tally::of(xml, sandbox.project()).unwrap();
        assert_eq!([counts.tests, counts.passed, counts.failed, counts.skipped], [4, 1, 2, 1]);
        assert_eq!((&*failures[0].message, failures[1].message.lines().count()), ("failed: 1 < 2", 3));
    }
}
