//! Saved scenarios, as tests.

use std::time::Instant;

use didi_core::{Context, Result};
use futures::{StreamExt, stream};
use tokio::time::timeout_at;

use super::{Results, junit::Failure};
use crate::tools::runtime::{Outcome, Report, SavedScenario, records::Counts, scenario::run::games_at_once};

/// Each of `files` is one test.
pub(super) async fn run(cx: &Context, files: Vec<String>, deadline: Instant) -> Results {
    let mut counts = Counts { tests: files.len(), ..Counts::default() };
    let mut failures = Vec::new();
    let mut without_assertions = Vec::new();
    let play = |file: String| async move { (timeout_at(deadline.into(), play(cx, &file)).await, file) };
    let mut runs = stream::iter(files).map(play).buffered(games_at_once());
    while let Some((run, file)) = runs.next().await {
        let (verdict, message) = match run {
            Ok(Ok(report)) => (report.verdict, report.summary),
            Ok(Err(error)) => (Outcome::Fail, error.to_string()),
            Err(_) => (Outcome::Fail, "The time ran out. A higher timeout_seconds gives more.".into()),
        };
        match verdict {
            Outcome::Pass => counts.passed += 1,
            Outcome::Inconclusive => without_assertions.push(file),
            Outcome::Fail => failures.push(Failure { suite: file, test: String::new(), message }),
        }
    }
    counts.failed = failures.len();

    let Counts { tests, passed, failed, .. } = counts;
    let (verdict, summary) = match without_assertions.first() {
        _ if failed > 0 => (Outcome::Fail, format!("{failed} of {tests} scenarios failed.")),
        Some(file) => {
            (Outcome::Inconclusive, format!("{passed} of {tests} scenarios passed, and {file} asserts nothing."))
        }
        None => (Outcome::Pass, format!("{passed} of {tests} scenarios passed.")),
    };
    Results {
        verdict,
        summary,
        counts,
        failures,
        without_assertions,
        output_tail: Vec::new(),
        script_errors: Vec::new(),
    }
}

async fn play(cx: &Context, file: &str) -> Result<Report> {
    SavedScenario::read(cx, file)?.run(cx).await
}
