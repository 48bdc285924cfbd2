//! Finds a short scenario that ends as a long one does.

use std::time::{Duration, Instant};

use didi_core::{Context, Error, Remedy, Result, Status};
use futures::{StreamExt, stream};
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Scenario,
    report::Report,
    run::games_at_once,
    steps::Step,
    symptom::Symptom,
    timeline::{MAX_ACTIONS, Timeline},
};
use crate::requests::fields::is_false;

/// How often a failure has to repeat before the work starts, and after it.
const REPEATS: usize = 2;
/// A shorter scenario that takes this much longer than the first has hung.
const SLACK_SECONDS: u64 = 10;

/// A short scenario, with a run of it.
pub(crate) struct Shrunk {
    pub scenario: Scenario,
    pub report: Report,
    pub effort: Shrinking,
}

/// How much shorter a scenario has become. Events count input and changes.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(crate) struct Shrinking {
    pub events_before: usize,
    pub events: usize,
    pub frames_before: u64,
    pub runs: usize,
    pub duration_ms: u64,
    /// A higher timeout_seconds may give a shorter one.
    #[serde(skip_serializing_if = "is_false")]
    pub out_of_time: bool,
}

struct Shrinker<'a> {
    cx: &'a Context,
    /// It has the settings of every candidate, and the step that each ends with, if there is one.
    template: Scenario,
    symptom: Symptom,
    best: Timeline,
    /// Whether the last step needs the time before it, so that only actions can go.
    keeps_time: bool,
    deadline: Instant,
    runs: usize,
    out_of_time: bool,
}

/// `report` tells of a run of `scenario`. If that has passed, the short scenario still passes its last step.
pub(crate) async fn shrink(cx: &Context, scenario: &Scenario, report: &Report, budget: Duration) -> Result<Shrunk> {
    let Some(symptom) = Symptom::of(scenario, report) else {
        return Err(refusal("This failure belongs to no frame, so it cannot be shrunk."));
    };
    let mut played = report.steps.as_slice();
    let mut last_step: Option<Step> = None;
    if symptom.is_of_last_step()
        && let Some((_, before)) = played.split_last()
    {
        last_step = scenario.steps.get(before.len()).cloned();
        played = before;
    }
    let template = Scenario {
        steps: Vec::from_iter(last_step),
        trace: Vec::new(),
        plot: None,
        timeout_seconds: scenario.timeout_seconds.min(report.duration_ms * 4 / 1000 + SLACK_SECONDS),
        ..scenario.clone()
    };
    let Some(whole) = Timeline::of_run(&scenario.steps, played) else {
        return Err(refusal(&format!("A scenario that sends more than {MAX_ACTIONS} events cannot be shrunk.")));
    };
    let started = Instant::now();
    let deadline = started + budget;
    let mut shrinker = Shrinker {
        cx,
        template,
        symptom,
        best: whole.clone(),
        keeps_time: false,
        deadline,
        runs: 0,
        out_of_time: false,
    };

    shrinker.check_input_matters().await?;
    shrinker.check_repeats().await?;
    shrinker.reduce().await?;
    shrinker.check_repeats().await?;

    let short = Scenario { steps: shrinker.scenario_of(&shrinker.best).steps, ..scenario.clone() }.with_an_assertion();
    let effort = Shrinking {
        events_before: whole.actions.len(),
        events: shrinker.best.actions.len(),
        frames_before: report.frames,
        runs: shrinker.runs,
        duration_ms: started.elapsed().as_millis() as u64,
        out_of_time: shrinker.out_of_time,
    };
    Ok(Shrunk { report: short.run_once(cx, None).await?, scenario: short, effort })
}

fn refusal(message: &str) -> Error {
    Error::new(Status::CONFLICT, message, Remedy::none("Keep the scenario as it is.")).coded("not_shrinkable")
}

/// Sizes below `size` to try, the smallest first.
fn smaller(size: u64, least: u64) -> Vec<u64> {
    let mut sizes = vec![least, size / 8, size / 2];
    sizes.retain(|smaller| (least..size).contains(smaller));
    sizes.dedup();
    sizes
}

impl Shrinker<'_> {
    fn scenario_of(&self, timeline: &Timeline) -> Scenario {
        let mut steps = timeline.steps();
        steps.extend(self.template.steps.iter().cloned());
        Scenario { steps, ..self.template.clone() }
    }

    /// The frame at which the symptom shows, if it does.
    async fn try_out(&self, timeline: &Timeline) -> Result<Option<u64>> {
        let scenario = self.scenario_of(timeline);
        let report = scenario.run_once(self.cx, None).await?;
        if !self.symptom.shows_in(&scenario, &report) {
            return Ok(None);
        }
        let has_ended = report.steps.last().is_some_and(|last| last.has_game_ended());
        Ok(Some(if has_ended { timeline.frames } else { report.frames }))
    }

    /// A step may check what the input, or the time, brings about. Without those it fails too, but for another reason,
    /// and would still fail once the bug is mended.
    async fn check_input_matters(&mut self) -> Result<()> {
        if !matches!(self.symptom, Symptom::FailedStep { .. }) {
            return Ok(());
        }
        let idle = Timeline { actions: Vec::new(), frames: self.best.frames };
        let nothing = Timeline::default();
        let (after_idling, at_once) = tokio::try_join!(self.try_out(&idle), self.try_out(&nothing))?;
        self.runs += 2;
        if after_idling.is_some() {
            return Err(refusal(
                "The step also fails without any input, so a shorter scenario might never pass. \
                 Check what must not happen instead, such as with an invariant.",
            ));
        }
        self.keeps_time = at_once.is_some();
        Ok(())
    }

    async fn check_repeats(&mut self) -> Result<()> {
        let runs = (0..REPEATS).map(|_| self.try_out(&self.best));
        let frames = futures::future::try_join_all(runs).await?;
        self.runs += REPEATS;
        if frames.iter().all(|frame| frame.is_some() && *frame == frames[0]) {
            return Ok(());
        }
        Err(refusal(
            "The same input did not end the same way again, so it cannot be shrunk. The game may use the clock, \
             randomize(), an unseeded generator, a thread or the end of a sound.",
        ))
    }

    async fn reduce(&mut self) -> Result<()> {
        loop {
            let size_before = self.size();
            self.drop_actions().await?;
            self.shorten_pauses().await?;
            self.shorten_holds().await?;
            if self.out_of_time || self.size() == size_before {
                return Ok(());
            }
        }
    }

    fn size(&self) -> (usize, u64, u64) {
        let count = self.best.actions.len();
        let held = (0..count).filter_map(|index| self.best.hold_of(index)).map(u64::from).sum();
        (count, self.best.frames, held)
    }

    /// Tries without each half of the actions, then without each quarter, and so on down to each single one.
    async fn drop_actions(&mut self) -> Result<()> {
        let mut length = self.best.actions.len();
        while length > 0 && !self.out_of_time {
            let mut start = 0;
            while start < self.best.actions.len() && !self.out_of_time {
                let indices = start..self.best.actions.len().min(start + length);
                let mut candidates = vec![self.best.without_time_of(indices.clone()), self.best.without(indices)];
                candidates.dedup_by_key(|candidate| candidate.frames);
                if !self.adopt_first(candidates).await? {
                    start += length;
                }
            }
            length = if length > 1 { length.div_ceil(2).min(self.best.actions.len()) } else { 0 };
        }
        Ok(())
    }

    async fn shorten_pauses(&mut self) -> Result<()> {
        let mut index = 0;
        while index <= self.best.actions.len() && !self.out_of_time {
            let pause = self.best.pause_before(index);
            // Actions stay in frames of their own, and the game needs a frame to take the last.
            let least = u64::from(index > 0);
            let candidates =
                smaller(pause, least).into_iter().map(|shorter| self.best.hastened(index, pause - shorter));
            if !self.adopt_first(candidates.collect()).await? {
                index += 1;
            }
        }
        Ok(())
    }

    async fn shorten_holds(&mut self) -> Result<()> {
        let mut index = 0;
        while index < self.best.actions.len() && !self.out_of_time {
            let hold = self.best.hold_of(index).unwrap_or(1);
            let holds = smaller(hold.into(), 1).into_iter().filter_map(|shorter| u32::try_from(shorter).ok());
            let candidates = holds.map(|shorter| self.best.with_hold(index, shorter));
            if !self.adopt_first(candidates.collect()).await? {
                index += 1;
            }
        }
        Ok(())
    }

    /// Makes the first candidate that shows the symptom the best so far, and says whether there was one.
    async fn adopt_first(&mut self, mut candidates: Vec<Timeline>) -> Result<bool> {
        candidates.retain(|candidate| !self.keeps_time || candidate.frames == self.best.frames);
        self.out_of_time |= !candidates.is_empty() && Instant::now() >= self.deadline;
        if self.out_of_time {
            return Ok(false);
        }
        let mut runs = 0;
        let mut adopted = None;
        let this = &*self;
        let mut results = stream::iter(candidates)
            .map(|candidate| async move { (this.try_out(&candidate).await, candidate) })
            .buffered(games_at_once());
        while let Some((result, candidate)) = results.next().await {
            runs += 1;
            if let Some(frame) = result? {
                adopted = Some((candidate, frame));
                break;
            }
        }
        drop(results);
        self.runs += runs;
        let Some((candidate, frame)) = adopted else { return Ok(false) };
        self.best = candidate;
        self.best.end_at(frame);
        Ok(true)
    }
}
