//! Takes a game of its own through a scenario's steps.

use didi_core::{Context, Result, members};
use serde::Deserialize;
use serde_json::Value;

use super::{
    Scenario,
    report::StepReport,
    run::PrivateGame,
    steps::{Kind, Step},
};
use crate::{
    process::Game,
    project::blocking,
    requests::{
        runtime::{Evaluate, GetMoment, ReadInvariants, Reading, RunFrames, SetRules, SpawnNode, StepEnd, Trace},
        scene::{CallMethod, SetProperty, Writes},
        vision::{Framing, Photograph},
    },
    tools::{runtime::private_link::PrivateLink, viewport::picture},
};

/// How far a run has come. It outlives a run that is cut short.
#[derive(Default)]
pub(super) struct Progress {
    pub steps: Vec<StepReport>,
    pub trace: Vec<Trace>,
    /// A failure that is no step's.
    other_failure: Option<String>,
}

impl Progress {
    pub(super) fn failure(&self) -> Option<String> {
        self.other_failure.clone().or_else(|| self.steps.last()?.explain())
    }
}

pub(super) struct Player<'a> {
    scenario: &'a Scenario,
    game: &'a Game,
    pub link: PrivateLink<'a>,
    pub frame: u64,
    outputs_checked: usize,
}

impl<'a> Player<'a> {
    /// Waits until the game's scene is ready.
    pub(super) async fn join(private: &'a PrivateGame, scenario: &'a Scenario) -> Result<Self> {
        let link = PrivateLink::join(&private.game, &private.folders).await?;
        Ok(Self { scenario, game: &private.game, link, frame: 0, outputs_checked: 0 })
    }

    /// Runs the steps until one fails, and then has the invariants judged.
    pub(super) async fn play(&mut self, cx: &Context, progress: &mut Progress) -> Result<()> {
        self.play_steps(cx, progress).await?;
        if progress.failure().is_some() || self.scenario.invariants.is_empty() {
            return Ok(());
        }
        let readings = self.link.ask(&ReadInvariants {}).await?;
        if let Some(broken) = readings.broken {
            match progress.steps.last_mut() {
                Some(last) => last.break_invariant(broken),
                None => {
                    progress.other_failure = Some(format!("The invariant `{}` is false at the start.", broken.name))
                }
            }
        } else if let Some(Reading { name, read_error, .. }) = readings.never_read.into_iter().next() {
            let why = read_error.unwrap_or_default();
            progress.other_failure = Some(format!("The invariant `{name}` could not be read on any frame. {why}"));
        }
        Ok(())
    }

    /// The same from the game's start, but the invariants stay in force.
    pub(super) async fn play_steps(&mut self, cx: &Context, progress: &mut Progress) -> Result<()> {
        let scenario = self.scenario;
        self.frame = 0;
        self.outputs_checked = 0;
        if !scenario.invariants.is_empty() || !scenario.allowed_errors.is_empty() {
            let rules = SetRules {
                invariants: scenario.invariants.clone(),
                allowed_errors: scenario.allowed_errors.clone(),
                run_scripts: scenario.run_scripts,
            };
            self.link.ask(&rules).await?;
        }
        progress.other_failure = self.first_error().await;
        for (index, step) in scenario.steps.iter().enumerate() {
            if progress.failure().is_some() {
                break;
            }
            let kind = members(step)["kind"].as_str().unwrap_or_default().into();
            let mut report = StepReport { index, kind, label: step.label.clone(), ..StepReport::default() };
            if !step.is_skipped
                && let Err(error) = self.perform(cx, step, &mut report).await
            {
                report.failure = Some(error.to_string());
                report.error_code = Some(error.code().into());
                self.frame = error.details().get("frame").and_then(Value::as_u64).unwrap_or(self.frame);
                // A game that quits sends its trace with this last answer.
                if let Some(trace) = error.details().get("trace") {
                    progress.trace = Vec::deserialize(trace).unwrap_or_default();
                }
            }
            progress.steps.push(StepReport { frame: self.frame, ..report });
        }
        Ok(())
    }

    /// The failure that the game's first error is, unless errors are allowed.
    async fn first_error(&self) -> Option<String> {
        if self.scenario.allow_errors {
            return None;
        }
        let first = self.game.read(|transcript| transcript.faults.errors().next().cloned()).await?;
        Some(format!("The game logged an error at {first}"))
    }

    pub(super) async fn capture(&mut self, cx: &Context) -> Result<()> {
        let order = Photograph::of(Framing::default());
        let photos = self.link.ask(&order).await?;
        let own = cx.clone();
        self.frame = self.frame.max(1);
        blocking(cx, move |_| picture::attach_photo(&own, photos).map(drop)).await
    }

    /// Fills in `report`, but for a refusal.
    async fn perform(&mut self, cx: &Context, step: &Step, report: &mut StepReport) -> Result<()> {
        match step.kind {
            Kind::Capture => self.capture(cx).await?,
            Kind::Assert | Kind::Evaluate => self.evaluate(step, report).await?,
            Kind::AssertOutput => self.assert_output(step, report).await,
            Kind::Set => self.set(step, report).await?,
            Kind::Add => self.add(step, report).await?,
            Kind::Call => self.call(step, report).await?,
            Kind::Wait | Kind::WaitUntil | Kind::Press | Kind::Click | Kind::Type | Kind::Input => {
                self.run_frames(step, report).await?;
            }
        }
        report.failure = self.first_error().await.or(report.failure.take());
        Ok(())
    }

    async fn evaluate(&self, step: &Step, report: &mut StepReport) -> Result<()> {
        let evaluate = Evaluate {
            expression: step.expression.clone().unwrap_or_default(),
            context_node: step.context(),
            timeout_ms: 5000,
            run_scripts: self.scenario.run_scripts,
        };
        let read = self.link.ask(&evaluate).await?.result;
        if step.is_assertion() {
            report.failure = step.objection(&read);
        }
        report.value = Some(read.value);
        report.operands = read.operands;
        Ok(())
    }

    async fn assert_output(&mut self, step: &Step, report: &mut StepReport) {
        let count = self.game.read(|transcript| transcript.sought[self.outputs_checked].count).await;
        self.outputs_checked += 1;
        report.value = Some(count.into());
        let must_come = step.absent != Some(true);
        if must_come != (count > 0) {
            report.failure = Some(format!("{:?} was logged {count} times.", step.text.as_deref().unwrap_or_default()));
        }
    }

    async fn set(&self, step: &Step, report: &mut StepReport) -> Result<()> {
        let write = SetProperty {
            target_node: step.target_node.clone(),
            property_name: step.property_name.clone(),
            value: Some(step.value.clone().into()),
            writes: None,
            make_unique: false,
        };
        if let Writes::One(written) = self.link.ask(&write).await?.result
            && !written.applied
        {
            report.failure = Some(format!("The property holds {} instead.", written.value));
        }
        Ok(())
    }

    async fn add(&self, step: &Step, report: &mut StepReport) -> Result<()> {
        let added = self.link.ask(&SpawnNode { node: step.node.clone().unwrap_or_default() }).await?.result;
        if let Some(other) = added.properties_not_applied.first() {
            report.failure = Some(format!("The property {} holds {} instead.", other.property_name, other.value));
        }
        report.value = Some(added.node_path.into());
        Ok(())
    }

    async fn call(&mut self, step: &Step, report: &mut StepReport) -> Result<()> {
        let call = CallMethod {
            target_node: step.target_node.clone().unwrap_or_default(),
            method_name: step.method_name.clone().unwrap_or_default(),
            arguments: step.arguments.clone().unwrap_or_default(),
            ..CallMethod::default()
        };
        report.value = Some(self.link.ask(&call).await?.returned);
        // A method that awaits runs frames.
        self.frame = self.link.ask(&GetMoment::default()).await?.frame;
        Ok(())
    }

    async fn run_frames(&mut self, step: &Step, report: &mut StepReport) -> Result<()> {
        let run = RunFrames {
            frames: step.frames_to_run(self.frame),
            until: step.condition(),
            context_node: step.context(),
            events: step.input(),
            run_scripts: self.scenario.run_scripts,
            stop_on_engine_error: !self.scenario.allow_errors,
            timeout_seconds: u64::MAX,
            ..RunFrames::default()
        };
        let stepped = self.link.ask(&run).await?;
        self.frame = stepped.moment.frame;
        report.dropped_input_events = stepped.dropped_input_events;
        if stepped.stopped_reason == StepEnd::InvariantBroken
            && let Some(broken) = self.link.ask(&ReadInvariants {}).await?.broken
        {
            report.break_invariant(broken);
        } else if let Some(reading) = stepped.condition {
            let why = reading.read_error.as_deref().unwrap_or_default();
            let failure = format!("`{}` did not hold within {} frames. {why}", reading.name, stepped.frames);
            report.fail(failure.trim_end().into(), reading);
        }
        Ok(())
    }
}
