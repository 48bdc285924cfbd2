//! `project_run_tests`. Both frameworks are run by their own command lines, and report in JUnit's XML.

mod assertions;
mod framework;
mod junit;

use std::time::{Duration, Instant};

use didi_core::{Context, Error, Policy, Read, Result, Tool, register};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::time::timeout;

use self::{
    framework::{Framework, GUT_CONFIGURATION},
    junit::{Failure, Tally},
};
use crate::{
    files,
    process::{self, Game, Scratch, Sought},
    project::Project,
    requests::{
        fields::number,
        runtime::{Cause, Ending, Fault, Level},
    },
    tools::runtime::{
        records::{Counts, Evidence, Run},
        scenario::report::Outcome,
    },
    up_to_date::bring_up_to_date,
};

const MAX_FAILURES: usize = 50;
const USUAL_FOLDERS: [&str; 2] = ["res://test", "res://tests"];
/// What the frameworks call the functions that run once for a whole script, and so belong to no test.
const SUITE_HOOKS: [&str; 4] = ["before_all", "after_all", "before", "after"];
const TAIL_LINES: usize = 40;

/// Run the project's GUT or GdUnit4 tests in a headless engine, and report each failure.
///
/// Keywords: unit tests, suite.
#[derive(Deserialize, JsonSchema)]
struct RunTests {
    /// Needed only if both are installed.
    #[serde(default)]
    framework: Framework,
    /// Test scripts or folders. The default is GUT's configuration, or else res://test and res://tests.
    #[serde(default)]
    #[schemars(length(max = 256))]
    paths: Vec<String>,
    /// What to record the run as.
    #[serde(default = "usual_name")]
    #[schemars(pattern("^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$"))]
    name: String,
    /// For all of them.
    #[serde(default = "number::<u64, 120>")]
    #[schemars(range(min = 1, max = 3600))]
    timeout_seconds: u64,
}

fn usual_name() -> String {
    "tests".into()
}

#[derive(Serialize, JsonSchema)]
struct Tested {
    name: String,
    verdict: Outcome,
    summary: String,
    framework: &'static str,
    paths: Vec<String>,
    counts: Counts,
    failures: Vec<Failure>,
    /// The tests that check nothing. They are not counted as passed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    without_assertions: Vec<String>,
    truncated: bool,
    /// The last lines, for a failure that belongs to no test.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    output_tail: Vec<String>,
    /// Scripts that did not compile, or stopped at an error.
    script_errors: Vec<Fault>,
    /// The files whose newest edits are only in the editor, and so were not tested.
    unsaved_files: Vec<String>,
    duration_ms: u128,
    record: Option<String>,
}

impl RunTests {
    fn paths(&self, project: &Project, framework: Framework) -> Result<Vec<String>> {
        let exists = |path: &&str| project.on_disk(path).exists();
        if !self.paths.is_empty() || (framework == Framework::Gut && exists(&GUT_CONFIGURATION)) {
            let found = |given: &String| match project.resolve(given, "paths")? {
                folder if project.on_disk(&folder).is_dir() => Ok(folder.into()),
                _ => project.existing(given, "paths"),
            };
            return self.paths.iter().map(found).collect();
        }
        let usual = Vec::from_iter(USUAL_FOLDERS.into_iter().filter(exists).map(String::from));
        if usual.is_empty() {
            Err(Error::invalid("paths", "There is no res://test or res://tests. Say where the tests are."))
        } else {
            Ok(usual)
        }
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

impl Tool for RunTests {
    const NAME: &'static str = "project_run_tests";
    const POLICY: Policy = Policy::local().job().open_world().runs_project_code();
    type Effect = Read;
    type Output = Tested;

    async fn call(self, cx: &Context) -> Result<Tested> {
        let project = Project::of(cx)?;
        let patience = Duration::from_secs(self.timeout_seconds);
        let framework = self.framework.installed(project)?;
        let paths = self.paths(project, framework)?;
        let home = Scratch::new()?;
        let godot = process::locate(cx).await.executable?;
        bring_up_to_date(cx).await?;
        let roots = if paths.is_empty() { vec![crate::project::root_path()] } else { paths.clone() };
        let evidence = Evidence::gather(cx, roots).await?;
        let started = Instant::now();
        cx.allow(patience + Duration::from_secs(30));
        let parse_errors = Sought::new("Parse Error", Some(Level::Error));
        let run = Game::start(framework.command(&godot, project, &home, &paths)?, None, vec![parse_errors])?;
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
        let Tally { counts, mut failures, mut without_assertions } = tally.unwrap_or_default();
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
        let framework = framework.name();
        let run = Run::Tests { framework: framework.into(), paths: paths.clone(), counts };
        Ok(Tested {
            record: evidence.record(cx, &self.name, verdict, &summary, run).await,
            name: self.name,
            verdict,
            summary,
            framework,
            paths,
            counts,
            truncated: crate::format::limit::cut(&mut failures, MAX_FAILURES)
                | crate::format::limit::cut(&mut without_assertions, MAX_FAILURES),
            failures,
            without_assertions,
            output_tail,
            script_errors,
            unsaved_files: files::unsaved(cx).await,
            duration_ms: started.elapsed().as_millis(),
        })
    }
}
register!(RunTests);
