//! A scenario that has been run.

use std::{fmt, path::PathBuf, time::Duration};

use didi_tools::{ScenarioReport, runtime::DetailedTrace};
use serde_json::Value;

use super::html::Thumbnail;

#[derive(Default)]
pub(super) struct Case {
    /// From the project's root.
    pub path: String,
    pub time: Duration,
    pub failure: Option<String>,
    /// There is none if the scenario could not be started.
    pub report: Option<ScenarioReport>,
    /// As its file has them, if it has failed.
    pub steps: Vec<Value>,
    pub screenshot: Option<PathBuf>,
    pub evidence: Evidence,
    /// What has come of shrinking it.
    pub shrunk: Option<String>,
}

/// What further runs have found out about a failure.
#[derive(Default)]
pub(super) struct Evidence {
    pub pictures: Vec<Thumbnail>,
    pub trace: DetailedTrace,
    /// What is missing or doubtful, and why.
    pub notes: Vec<String>,
}

impl Case {
    pub(super) fn output(&self) -> &[String] {
        self.report.as_ref().map_or(&[], |report| &report.output_tail)
    }
}

impl fmt::Display for Case {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mark = if self.failure.is_some() { "FAIL" } else { "ok  " };
        writeln!(out, "{mark} {} ({:.2} s)", self.path, self.time.as_secs_f64())?;
        let screenshot = self.screenshot.as_ref().map(|file| format!("Screenshot: {}", file.display()));
        for line in [&self.failure, &screenshot, &self.shrunk].into_iter().flatten() {
            writeln!(out, "      {line}")?;
        }
        Ok(())
    }
}
