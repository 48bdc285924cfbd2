//! `project_run_tests`, which runs unit tests and saved scenarios.

mod assertions;
mod framework;
mod junit;
mod scenarios;
mod unit;

use std::time::{Duration, Instant};

use didi_core::{Context, Policy, Read, Result, Tool, register};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::{framework::Framework, junit::Failure, unit::UnitTests};
use crate::{
    files,
    format::limit,
    project::{Project, blocking},
    requests::{fields::number, runtime::Fault},
    tools::runtime::{
        FILE_SUFFIX, Outcome, SavedScenario,
        records::{Counts, Evidence, Run},
    },
    up_to_date::bring_up_to_date,
};

const MAX_FAILURES: usize = 50;

/// Run the saved scenarios, and the GUT or GdUnit4 tests, and report each failure.
///
/// Keywords: unit tests, suite.
#[derive(Deserialize, JsonSchema)]
struct RunTests {
    /// Only this kind.
    #[serde(default)]
    framework: Framework,
    /// Files or folders. The default is all.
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
    #[serde(flatten)]
    results: Results,
    /// `scenarios`, if no unit tests were run.
    framework: &'static str,
    paths: Vec<String>,
    truncated: bool,
    /// The files whose newest edits are only in the editor, and so were not tested.
    unsaved_files: Vec<String>,
    duration_ms: u128,
    record: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Results {
    verdict: Outcome,
    summary: String,
    counts: Counts,
    failures: Vec<Failure>,
    /// The tests that check nothing. They are not counted as passed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    without_assertions: Vec<String>,
    /// The last lines, for a failure that belongs to no test.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    output_tail: Vec<String>,
    /// Scripts that did not compile, or stopped at an error.
    script_errors: Vec<Fault>,
}

impl Results {
    /// The results of unit tests, with those of scenarios.
    fn and(mut self, scenarios: Self) -> Self {
        // A framework finds no test in a folder that holds only scenarios.
        if self.verdict == Outcome::Inconclusive && self.counts.tests == 0 {
            return scenarios;
        }
        if self.verdict != Outcome::Fail && scenarios.verdict != Outcome::Pass {
            self.verdict = scenarios.verdict;
        }
        self.summary = format!("{} {}", self.summary, scenarios.summary);
        self.counts.tests += scenarios.counts.tests;
        self.counts.passed += scenarios.counts.passed;
        self.counts.failed += scenarios.counts.failed;
        self.failures.extend(scenarios.failures);
        self.without_assertions.extend(scenarios.without_assertions);
        self
    }
}

/// What a call runs. It has at least one of the two.
struct Selection {
    unit_tests: Option<UnitTests>,
    scenarios: Vec<String>,
}

impl Selection {
    fn of(project: &Project, framework: Framework, given: &[String]) -> Result<Self> {
        let found = |given: &String| match project.resolve(given, "paths")? {
            folder if project.on_disk(&folder).is_dir() => Ok(folder.into()),
            _ => project.existing(given, "paths"),
        };
        let mut paths: Vec<String> = given.iter().map(found).collect::<Result<_>>()?;

        let mut scenarios = Vec::new();
        if matches!(framework, Framework::Auto | Framework::Scenarios) {
            let is_in =
                |file: &str, path: &str| file == path || file.starts_with(&format!("{}/", path.trim_end_matches('/')));
            scenarios = project.scenario_files();
            scenarios.retain(|file| paths.is_empty() || paths.iter().any(|path| is_in(file, path)));
        }
        if scenarios.is_empty() {
            return Ok(Self { unit_tests: Some(UnitTests::find(project, framework, paths)?), scenarios });
        }

        paths.retain(|path| !path.ends_with(FILE_SUFFIX));
        let names_only_scenarios = paths.is_empty() && !given.is_empty();
        let names_a_script = paths.iter().any(|path| project.on_disk(path).is_file());
        if names_only_scenarios || !(names_a_script || UnitTests::may_exist(project, framework, &paths)) {
            return Ok(Self { unit_tests: None, scenarios });
        }
        Ok(Self { unit_tests: Some(UnitTests::find(project, framework, paths)?), scenarios })
    }

    /// The files and folders from which the run's dependencies are reached.
    fn roots(&self, cx: &Context) -> Vec<String> {
        let mut roots = self.scenarios.clone();
        roots.extend(self.scenarios.iter().filter_map(|file| Some(SavedScenario::read(cx, file).ok()?.scene_path)));
        match &self.unit_tests {
            Some(tests) if tests.paths.is_empty() => roots.push(crate::project::root_path()),
            Some(tests) => roots.extend(tests.paths.iter().cloned()),
            None => {}
        }
        roots
    }
}

impl Tool for RunTests {
    const NAME: &'static str = "project_run_tests";
    const POLICY: Policy = Policy::local().job().open_world().runs_project_code();
    type Effect = Read;
    type Output = Tested;

    async fn call(self, cx: &Context) -> Result<Tested> {
        let Self { framework, paths, name, timeout_seconds } = self;
        let selection = blocking(cx, move |project| Selection::of(project, framework, &paths)).await?;
        bring_up_to_date(cx).await?;
        let evidence = Evidence::gather(cx, selection.roots(cx)).await?;
        let started = Instant::now();
        let patience = Duration::from_secs(timeout_seconds);

        let Selection { unit_tests, scenarios } = selection;
        let (mut results, framework, paths) = match unit_tests {
            Some(tests) => {
                let mut results = tests.run(cx, patience).await?;
                if !scenarios.is_empty() {
                    results = results.and(scenarios::run(cx, scenarios, started + patience).await);
                }
                (results, tests.framework.name(), tests.paths)
            }
            None => {
                let results = scenarios::run(cx, scenarios.clone(), started + patience).await;
                (results, Framework::Scenarios.name(), scenarios)
            }
        };
        let run = Run::Tests { framework: framework.into(), paths: paths.clone(), counts: results.counts };
        Ok(Tested {
            record: evidence.record(cx, &name, results.verdict, &results.summary, run).await,
            name,
            truncated: limit::cut(&mut results.failures, MAX_FAILURES)
                | limit::cut(&mut results.without_assertions, MAX_FAILURES),
            results,
            framework,
            paths,
            unsaved_files: files::unsaved(cx).await,
            duration_ms: started.elapsed().as_millis(),
        })
    }
}
register!(RunTests);
