//! Unit tests. Both frameworks are run by their own command lines, and report in JUnit's XML.

use std::time::Duration;

use didi_core::{Context, Error, Result};
use tokio::time::timeout;

use super::{
    Results,
    framework::{Framework, GUT_CONFIGURATION},
    junit::Tally,
};
use crate::{
    process::{self, Game, Scratch, Sought},
    project::Project,
    requests::runtime::{Cause, Ending, Fault, Level},
    tools::runtime::{records::Counts, scenario::report::Outcome},
};

const USUAL_FOLDERS: [&str; 2] = ["res://test", "res://tests"];
/// What the frameworks call the functions that run once for a whole script, and so belong to no test.
const SUITE_HOOKS: [&str; 4] = ["before_all", "after_all", "before", "after"];
const TAIL_LINES: usize = 40;

pub(super) struct UnitTests {
    pub framework: Framework,
    /// Empty if GUT's configuration names them.
    pub paths: Vec<String>,
}

impl UnitTests {
    /// Whether a framework is installed, and has a place to look for tests.
    pub(super) fn may_exist(project: &Project, framework: Framework, paths: &[String]) -> bool {
        let mut usual_places = USUAL_FOLDERS.into_iter().chain([GUT_CONFIGURATION]);
        let has_place = !paths.is_empty() || usual_places.any(|path| project.on_disk(path).exists());
        has_place && !framework.all_installed(project).is_empty()
    }

    /// Those at `paths`, or else those in the usual places.
    pub(super) fn find(project: &Project, framework: Framework, paths: Vec<String>) -> Result<Self> {
        let framework = framework.installed(project)?;
        let exists = |path: &&str| project.on_disk(path).exists();
        if !paths.is_empty() || (framework == Framework::Gut && exists(&GUT_CONFIGURATION)) {
            return Ok(Self { framework, paths });
        }
        let paths = Vec::from_iter(USUAL_FOLDERS.into_iter().filter(exists).map(String::from));
        if paths.is_empty() {
            return Err(Error::invalid("paths", "There is no res://test or res://tests. Say where the tests are."));
        }
        Ok(Self { framework, paths })
    }

    pub(super) async fn run(&self, cx: &Context, patience: Duration) -> Result<Results> {
        let project = Project::of(cx)?;
        let framework = self.framework;
        let home = Scratch::new()?;
        let godot = process::locate(cx).await.executable?;
        cx.allow(patience + Duration::from_secs(30));
        let parse_errors = Sought::new("Parse Error", Some(Level::Error));
        let run = Game::start(framework.command(&godot, project, &home, &self.paths)?, None, vec![parse_errors])?;
        let ending = process::reporting(cx, "Testing.", timeout(patience, run.ended())).await.ok();
        run.kill().await;
        let of_scripts = |fault: &&Fault| fault.cause.error_type == Cause::SCRIPT;
        let script_errors: Vec<_> =
            run.read(|transcript| transcript.faults.errors().filter(of_scripts).cloned().collect()).await;
        let has_parse_error = run.read(|transcript| transcript.sought[0].count > 0).await;

        let tally = Tally::of_report_in(&home, project);
        let testing =
            Testing { framework, ending, tally: tally.as_ref(), script_errors: &script_errors, has_parse_error };
        let (verdict, summary) = testing.verdict(patience);
        let Tally { counts, failures, without_assertions } = tally.unwrap_or_default();
        let mut output_tail = Vec::new();
        if verdict == Outcome::Fail && counts.failed == 0 {
            let tail = |heard: &process::Transcript| {
                Vec::from_iter(
                    heard.ring.records().rev().take(TAIL_LINES).map(|record| format!("{:.300}", record.message)),
                )
            };
            output_tail = run.read(tail).await;
            output_tail.reverse();
        }
        Ok(Results { verdict, summary, counts, failures, without_assertions, output_tail, script_errors })
    }
}

/// All that is known of a run of tests.
struct Testing<'t> {
    framework: Framework,
    /// `None` if the time ran out.
    ending: Option<Ending>,
    /// `None` if it left no report.
    tally: Option<&'t Tally>,
    script_errors: &'t [Fault],
    has_parse_error: bool,
}

impl Testing<'_> {
    fn verdict(&self, patience: Duration) -> (Outcome, String) {
        let Counts { tests, passed, failed, skipped } = self.tally.map(|tally| tally.counts).unwrap_or_default();
        if let Some(failure) = self.failure(patience, failed, tests) {
            return (Outcome::Fail, failure);
        }
        match self.tally.map_or(&[][..], |tally| &tally.without_assertions) {
            [] if passed == 0 => (Outcome::Inconclusive, "No test was run to its end.".into()),
            [] => (Outcome::Pass, format!("{passed} of {tests} tests passed, with {skipped} skipped.")),
            empty @ [first, ..] => {
                let count = empty.len();
                (
                    Outcome::Inconclusive,
                    format!("{passed} of {tests} tests passed, and {count} assert nothing, such as {first}."),
                )
            }
        }
    }

    fn failure(&self, patience: Duration, failed: usize, tests: usize) -> Option<String> {
        let Some(ending) = self.ending else {
            return Some(format!("The tests were not done after {} s, and were ended.", patience.as_secs()));
        };
        // A test script that does not compile is passed over, and is in no count.
        if self.has_parse_error {
            let fault = self.script_errors.iter().find(|fault| fault.message.starts_with("Parse Error"));
            return Some(
                fault
                    .map_or("A script does not compile.".into(), |fault| format!("A script does not compile: {fault}")),
            );
        }
        if failed > 0 {
            return Some(format!("{failed} of {tests} tests failed."));
        }
        if let Some(failure) = self.tally.and_then(|tally| tally.failures.first()) {
            return Some(format!("{}: {}", failure.suite, failure.message));
        }
        let is_in_hook = |fault: &&Fault| {
            let mut frames = fault.cause.stack.iter().chain([&fault.cause.location]);
            frames.any(|frame| SUITE_HOOKS.contains(&&*frame.function) && !frame.file.starts_with("res://addons/"))
        };
        if let Some(fault) = self.script_errors.iter().find(is_in_hook) {
            return Some(format!("A script stopped before or after its tests: {fault}"));
        }
        match self.tally {
            _ if self.framework.is_success(ending.exit_code) => None,
            Some(_) => Some(format!("The engine {ending}, though no test failed.")),
            None => Some(format!("The engine {ending}, and left no report.")),
        }
    }
}
