//! Runs one scenario, and runs it again to explain a failure.

use std::{fs, path::PathBuf, time::Instant};

use anyhow::Result;
use didi_core::{Attachment, Object, Tool, members};
use didi_tools::{Examination, ExamineScenario, SCENARIO_SUFFIX, ScenarioOutcome, ScenarioReport, project::Project};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{
    Test,
    case::{Case, Evidence},
    html::Thumbnail,
    shrink::shrink,
    write,
};
use crate::{app::App, args::Options};

pub(super) const RUN_SCENARIO: &str = "runtime_run_scenario";

pub(super) struct Runner<'a> {
    pub options: &'a Options,
    pub test: &'a Test,
    pub project: &'a Project,
    pub screenshots: PathBuf,
}

impl Runner<'_> {
    pub(super) async fn run(&self, path: &str) -> Case {
        let started = Instant::now();
        let mut case = Case { path: path.into(), ..Case::default() };
        let stem = path.trim_end_matches(SCENARIO_SUFFIX);
        let screenshot = self.screenshots.join(format!("{stem}.png"));
        fs::remove_file(&screenshot).ok();
        let played = self.play_file(path).await;
        case.time = started.elapsed();
        let (arguments, report, mut picture) = match played {
            Ok(played) => played,
            Err(error) => return Case { failure: Some(format!("{error:#}")), ..case },
        };
        if report.verdict != ScenarioOutcome::Pass {
            if self.test.html.is_some() {
                match self.examine(&arguments, &report).await {
                    Ok((evidence, last)) => {
                        case.evidence = evidence;
                        picture = if report.headless { last } else { picture };
                    }
                    Err(error) => case.evidence.notes.push(format!("It could not be run again. {error:#}")),
                }
            } else if report.headless {
                picture = self.replay_with_window(arguments.clone(), &report).await;
            }
            if picture.is_some_and(|picture| write(&screenshot, &picture.bytes).is_ok()) {
                case.screenshot = Some(screenshot);
            }
            case.failure = Some(report.summary.clone());
            case.steps = arguments.get("steps").and_then(Value::as_array).cloned().unwrap_or_default();
        }
        if self.test.shrink && report.verdict == ScenarioOutcome::Fail {
            case.shrunk = shrink(self, stem, arguments).await;
        }
        Case { report: Some(report), ..case }
    }

    /// A server runs one mutation at a time, so each call has its own.
    pub(super) async fn call<T: DeserializeOwned>(
        &self,
        tool: &str,
        arguments: Object,
    ) -> Result<(T, Vec<Attachment>)> {
        let app = App::extended(self.options, Some(self.project.clone()), |server| server.tool::<ExamineScenario>())?;
        let answer = app.server.client().call(tool, arguments.into()).await?;
        Ok((serde_json::from_value(answer.payload.into())?, answer.attachments))
    }

    /// With the file's arguments, and the run's last picture.
    async fn play_file(&self, path: &str) -> Result<(Object, ScenarioReport, Option<Attachment>)> {
        let arguments = self.project.scenario_arguments(&format!("res://{path}"))?;
        let (report, picture) = self.play(arguments.clone()).await?;
        Ok((arguments, report, picture))
    }

    /// Nobody would see a plot, and it would take the place of the last picture.
    async fn play(&self, mut arguments: Object) -> Result<(ScenarioReport, Option<Attachment>)> {
        arguments.shift_remove("plot");
        let (report, mut pictures) = self.call(RUN_SCENARIO, arguments).await?;
        Ok((report, pictures.pop()))
    }

    /// A run is repeatable, so the same one with a window shows the failure.
    async fn replay_with_window(&self, mut arguments: Object, report: &ScenarioReport) -> Option<Attachment> {
        let failed = report.steps.last().filter(|last| last.failure.is_some())?;
        arguments.insert("headless".into(), false.into());
        let (again, picture) = self.play(arguments).await.ok()?;
        let fails_alike = again.steps.last().is_some_and(|last| last.index == failed.index && last.failure.is_some());
        if fails_alike { picture } else { None }
    }

    /// With the picture of the failure, if there is one.
    async fn examine(&self, arguments: &Object, report: &ScenarioReport) -> Result<(Evidence, Option<Attachment>)> {
        let examine = ExamineScenario { arguments: arguments.clone(), report: members(report) };
        let (examination, attached) = self.call(ExamineScenario::NAME, members(examine)).await?;
        let Examination { pictures: times, has_repeated, trace, notes } = examination;
        let mut pictures = Vec::new();
        let mut of_failure = None;
        for (time, picture) in times.into_iter().zip(attached) {
            pictures.push(Thumbnail::new(time, &picture.bytes)?);
            if has_repeated && time.after_step.is_none() {
                of_failure = Some(picture);
            }
        }
        Ok((Evidence { pictures, trace, notes }, of_failure))
    }
}
