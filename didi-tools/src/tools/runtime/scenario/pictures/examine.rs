//! Runs a failed scenario again, to see and to trace what led to the failure.

use didi_core::{Context, Destroy, Error, Locks, Object, Policy, Result, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{skip_drawing, suspects::suspects};
use crate::{
    project::Project,
    requests::runtime::{DetailedTrace, ReadDetailedTrace, TraceItem},
    tools::runtime::{
        private_link::PrivateLink,
        scenario::{
            Scenario,
            report::{Report, StepReport},
            run::Observer,
            steps::{Kind, Step},
        },
    },
};

/// Besides the one at the end.
const MAX_PICTURES: usize = 6;

/// Examine a scenario that has failed. It attaches the pictures.
// It registers itself nowhere: only `didi test` gives it to its server.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ExamineScenario {
    /// What `runtime_run_scenario` was given.
    pub arguments: Object,
    /// What it answered.
    pub report: Object,
}

/// What the further runs have found.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Examination {
    /// One for each attached picture.
    pub pictures: Vec<PictureTime>,
    /// Whether the run that they show has failed at the same step and frame.
    pub has_repeated: bool,
    /// The scenario's own trace, and that of the values which the failure is about.
    pub trace: DetailedTrace,
    /// What is missing or doubtful, and why.
    pub notes: Vec<String>,
}

/// When a picture was taken.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub struct PictureTime {
    /// Nothing stands for the end of the run.
    pub after_step: Option<usize>,
    /// How many frames had run.
    pub frame: u64,
}

impl Tool for ExamineScenario {
    const NAME: &'static str = "runtime_examine_scenario";
    const POLICY: Policy = Policy::local().open_world().locks(Locks::Nothing);
    type Effect = Destroy;
    type Output = Examination;

    async fn call(self, cx: &Context) -> Result<Examination> {
        let arguments = cx.accept("runtime_run_scenario", self.arguments)?;
        let mut scenario: Scenario = serde_json::from_value(arguments.into()).map_err(Error::internal)?;
        let report: Report = serde_json::from_value(self.report.into()).map_err(Error::internal)?;
        scenario.check(Project::of(cx)?)?;
        for suspect in suspects(&scenario, &report) {
            let is_traced =
                |item: &TraceItem| item.source() == suspect.source() && item.context_node == suspect.context_node;
            if scenario.trace.len() < TraceItem::MAX_COUNT && !scenario.trace.iter().any(is_traced) {
                scenario.trace.push(suspect);
            }
        }
        examine(cx, scenario.up_to(&report), &report).await
    }
}

/// Keeps the trace of a run, if its game lives to the end.
struct Tracing {
    /// With it, a game with a window draws no frames but the pictures, as if it were headless.
    undrawn_frames: Option<u64>,
    trace: Option<DetailedTrace>,
}

impl Observer for Tracing {
    async fn before_steps(&mut self, link: &PrivateLink<'_>) -> Result<()> {
        match self.undrawn_frames {
            Some(frames) => skip_drawing(link, frames).await,
            None => Ok(()),
        }
    }

    async fn after_steps(&mut self, link: &PrivateLink<'_>) -> Result<()> {
        self.trace = link.ask(&ReadDetailedTrace {}).await.ok();
        Ok(())
    }
}

async fn examine(cx: &Context, scenario: Scenario, report: &Report) -> Result<Examination> {
    let mut examination = Examination::default();
    let (pictured, origins) = with_captures(&scenario, report);
    let mut tracing = Tracing { undrawn_frames: scenario.headless.then_some(report.frames), trace: None };
    match pictured.run_observed(cx, None, &mut tracing).await {
        Ok(again) => {
            let has_ended = tracing.trace.is_none();
            examination.pictures = picture_times(&again, &origins, has_ended);
            let failure = failure_of(&again).map(|step| (origins[step.index], step.frame));
            examination.has_repeated = failure == failure_of(report).map(|step| (Some(step.index), step.frame));
            if !examination.has_repeated {
                examination.notes.push("The pictures are of a second run, which did not fail in the same way.".into());
                tracing.trace = None;
            }
        }
        Err(error) if cx.is_cancelled() => return Err(error),
        Err(error) => examination.notes.push(format!("There are no pictures. {error}")),
    }
    examination.trace = match tracing.trace {
        Some(trace) => trace,
        None if scenario.trace.is_empty() => DetailedTrace::default(),
        None => trace_headless(cx, scenario, report, &mut examination.notes).await?,
    };
    Ok(examination)
}

/// A game that ends takes its trace with it, so such a game is traced without its last step.
async fn trace_headless(
    cx: &Context,
    mut scenario: Scenario,
    report: &Report,
    notes: &mut Vec<String>,
) -> Result<DetailedTrace> {
    scenario.headless = true;
    let mut tracing = Tracing { undrawn_frames: None, trace: None };
    let again = scenario.run_observed(cx, None, &mut tracing).await?;
    let place = |report| failure_of(report).map(|step| (step.index, step.frame));
    if place(&again) != place(report) {
        notes.push("The values are of a run that did not fail in the same way, so the failure may not repeat.".into());
    }
    if tracing.trace.is_none() && scenario.steps.pop().is_some() {
        scenario.run_observed(cx, None, &mut tracing).await?;
        notes.push("The game ended during its last step, so the values stop before that step.".into());
    }
    Ok(tracing.trace.unwrap_or_default())
}

fn failure_of(report: &Report) -> Option<&StepReport> {
    report.steps.last().filter(|last| last.failure.is_some())
}

/// The scenario with a window and with captures, and for each of its steps the index that it had.
fn with_captures(scenario: &Scenario, report: &Report) -> (Scenario, Vec<Option<usize>>) {
    let pictured = pictured_steps(report);
    let capture = Step { kind: Kind::Capture, ..Step::default() };
    let mut steps = Vec::new();
    for (index, step) in scenario.steps.iter().enumerate() {
        steps.push((step.clone(), Some(index)));
        if pictured.contains(&index) {
            steps.push((capture.clone(), None));
        }
    }
    // A run that fails does not get this far, and takes a picture of its failure instead.
    steps.push((capture, None));
    let (steps, origins) = steps.into_iter().unzip();
    (Scenario { steps, ..scenario.with_window(report) }, origins)
}

/// Some of the steps that ran frames, spread evenly between the start and the end.
fn pictured_steps(report: &Report) -> Vec<usize> {
    let starts = [0].into_iter().chain(report.steps.iter().map(|step| step.frame));
    let moving = starts.zip(&report.steps).filter(|(start, step)| *start < step.frame && step.frame < report.frames);
    let moving: Vec<_> = moving.map(|(_, step)| step.index).collect();
    let count = moving.len().min(MAX_PICTURES);
    (1..=count).map(|number| moving[number * (moving.len() + 1) / (count + 1) - 1]).collect()
}

fn picture_times(again: &Report, origins: &[Option<usize>], has_ended: bool) -> Vec<PictureTime> {
    let is_picture = |step: &&StepReport| origins[step.index].is_none() && step.failure.is_none();
    let time = |step: &StepReport| {
        let is_last = step.index + 1 == origins.len();
        PictureTime { after_step: if is_last { None } else { origins[step.index - 1] }, frame: step.frame }
    };
    let mut times: Vec<_> = again.steps.iter().filter(is_picture).map(time).collect();
    if !has_ended && times.last().is_none_or(|last| last.after_step.is_some()) {
        times.push(PictureTime { after_step: None, frame: again.frames });
    }
    times
}
