//! Checks that a recording repeats, and whether it needs a window for that.

use std::path::PathBuf;

use didi_core::{Context, Result};

use super::{
    RecordingEnd, Replayed,
    compare::{self, Comparison, Difference},
    play::Played,
};
use crate::{
    process::Scratch,
    project::blocking,
    requests::runtime::{Fault, RecordState},
    tools::runtime::{
        private_link::PrivateLink,
        scenario::{
            Scenario,
            report::{Outcome, Report},
            run::Observer,
        },
    },
};

/// The last run of a recording's scenario.
pub(super) struct Replay {
    pub scenario: Scenario,
    pub report: Report,
    pub comparison: Comparison,
    /// How its errors or its end were not those of the recorded game.
    mismatch: Option<String>,
    /// How many runs gave the same state.
    same_runs: u32,
    /// The run without a window, if that failed in the same way.
    failing_headless: Option<(Scenario, Report)>,
}

/// Replays the headless `scenario` until a run differs, or `runs` have not. It gets a window only if that helps.
pub(super) async fn check(cx: &Context, played: &Played, scenario: &Scenario, runs: u32) -> Result<Replay> {
    let mut replay = Replay::run(cx, played, scenario.clone()).await?;
    if !replay.is_same() {
        let timeout_seconds = played.tape.timeout_seconds(played.time, false);
        let windowed = Scenario { headless: false, timeout_seconds, ..scenario.clone() };
        let mut windowed = Replay::run(cx, played, windowed).await?;
        if windowed.is_closer_than(&replay) {
            if replay.report.verdict == Outcome::Fail && replay.report.summary == windowed.report.summary {
                windowed.failing_headless = Some((replay.scenario, replay.report));
            }
            replay = windowed;
        }
    }
    while replay.is_same() && replay.same_runs < runs {
        let again = Replay::run(cx, played, replay.scenario).await?;
        replay = Replay {
            same_runs: replay.same_runs + again.same_runs,
            failing_headless: replay.failing_headless,
            ..again
        };
    }
    Ok(replay)
}

/// Has the game write its state log to this file.
struct StateLog(PathBuf);

impl Observer for StateLog {
    async fn before_steps(&mut self, link: &PrivateLink<'_>) -> Result<()> {
        link.ask(&RecordState { file: self.0.clone() }).await.map(drop)
    }
}

impl Replay {
    async fn run(cx: &Context, played: &Played, scenario: Scenario) -> Result<Self> {
        let scratch = Scratch::new()?;
        let mut log = StateLog(scratch.path("state"));
        let report = scenario.run_observed(cx, None, &mut log).await?;
        let recorded = played.state_log();
        cx.allow(played.time);
        let comparison = blocking(cx, move |_| Ok(compare::compare_files(&recorded, &log.0))).await?;
        let mismatch =
            if comparison.differences.is_empty() { mismatch(played, &scenario, &report, &comparison) } else { None };
        let mut replay = Self { scenario, report, comparison, mismatch, same_runs: 0, failing_headless: None };
        replay.same_runs = replay.is_same().into();
        Ok(replay)
    }

    fn is_same(&self) -> bool {
        self.comparison.differences.is_empty() && self.mismatch.is_none()
    }

    /// A game that reads the clock differs by chance in any run, so a later difference alone is no gain.
    fn is_closer_than(&self, other: &Self) -> bool {
        let own = &self.comparison.differences;
        let others = &other.comparison.differences;
        let is_shared = |one: &Difference| others.iter().any(|other| other.is_of_same_property(one));
        self.is_same() || (self.mismatch.is_none() && own.len() < others.len() && own.iter().all(is_shared))
    }

    /// Shrinking takes many runs, and those are far quicker without a window.
    pub(super) fn to_shrink(&self) -> (&Scenario, &Report) {
        match &self.failing_headless {
            Some((scenario, report)) => (scenario, report),
            None => (&self.scenario, &self.report),
        }
    }

    pub(super) fn to_answer(&self) -> Replayed {
        let has_failed = self.report.verdict == Outcome::Fail;
        Replayed {
            same_state: self.is_same(),
            same_runs: self.same_runs,
            frames_compared: self.comparison.frames,
            differences: self.comparison.differences.clone(),
            mismatch: self.mismatch.clone(),
            likely_causes: Vec::new(),
            verdict: self.report.verdict,
            failure: if has_failed { Some(self.report.summary.clone()) } else { None },
        }
    }
}

fn mismatch(played: &Played, scenario: &Scenario, report: &Report, comparison: &Comparison) -> Option<String> {
    let is_allowed = |error: &Fault| scenario.allowed_errors.iter().any(|text| error.message.contains(text));
    if let Some(error) = report.errors.iter().find(|error| !is_allowed(error)) {
        // A message may hold an object's id, so errors go by their places.
        let was_recorded = played.errors.iter().any(|recorded| recorded.cause.place() == error.cause.place());
        return if was_recorded { None } else { Some(format!("only the replay logged an error, at {error}")) };
    }
    if report.steps.last().is_some_and(|step| step.broken_invariant.is_some()) {
        return None;
    }
    if comparison.is_replay_shorter {
        return Some(format!("the replay ended after frame {}", comparison.frames));
    }
    if played.end == RecordingEnd::Crashed && report.verdict != Outcome::Fail {
        return Some("only the recorded game crashed".into());
    }
    // The desktop's drivers log errors too, which are none of the game's.
    let is_the_games = |error: &&Fault| !is_allowed(error) && error.cause.place().file.starts_with("res://");
    if !played.tape.has_error {
        return None;
    }
    let missed = played.errors.iter().find(is_the_games)?;
    Some(format!("only the recorded game logged an error, at {missed}"))
}
