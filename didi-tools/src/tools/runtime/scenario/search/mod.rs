//! Plays many runs after a scenario's steps, to find an error, a broken invariant or a goal.

mod inputs;
mod worker;

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use didi_core::{Context, Error, Result};
use futures::{StreamExt, stream::FuturesUnordered};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use self::{
    inputs::{Attempt, Inputs},
    worker::Worker,
};
use super::{
    Scenario,
    report::Report,
    run::games_at_once,
    steps::{self, Kind, Step},
};
use crate::{
    format::expression,
    process,
    project::Project,
    requests::{
        fields::{is_false, number},
        runtime::{InputEvent, InputKind, InvariantReadings, PlayedRun},
    },
};

const USUAL_ACTIONS: [&str; 5] = ["ui_left", "ui_right", "ui_up", "ui_down", "ui_accept"];
/// How long the scenario of a goal waits for it, so that the game can be tuned a little.
const GOAL_FRAMES: u32 = 60;

#[derive(Clone, Deserialize, JsonSchema)]
pub(super) struct Search {
    /// An expression.
    goal: Option<String>,
    /// A number that rises on the way.
    score: Option<String>,
    /// The default is the project's.
    #[serde(default)]
    #[schemars(length(max = 64))]
    actions: Vec<String>,
    #[serde(default)]
    #[schemars(length(max = 64))]
    keys: Vec<String>,
    /// Of each run.
    #[serde(default = "number::<u32, 1800>")]
    #[schemars(range(min = 1, max = 36_000))]
    frames: u32,
    #[serde(default = "number::<u64, 20>")]
    #[schemars(range(min = 1, max = 3600))]
    seconds: u64,
}

/// How much a search has played.
#[skip_serializing_none]
#[derive(Clone, Default, Serialize, JsonSchema)]
pub(super) struct Searched {
    pub found: bool,
    pub runs: u64,
    pub frames: u64,
    pub games_at_once: usize,
    pub duration_ms: u64,
    pub best_score: Option<f64>,
    /// How many runs found something that a new game with the same input did not show.
    pub unrepeatable: Option<u64>,
    /// The game keeps state outside its scene, so each run had to start the engine, which is slower.
    #[serde(skip_serializing_if = "is_false")]
    pub engine_per_run: bool,
}

impl Searched {
    pub(super) fn summary_without_finding(&self) -> String {
        let Self { runs, frames, .. } = self;
        let mut summary = format!("Nothing was found in {runs} runs of {frames} frames in all. That proves nothing.");
        if let Some(count) = self.unrepeatable {
            summary += &format!(" {count} runs found something that did not repeat, so the game may use the clock.");
        }
        summary
    }
}

/// A scenario that shows what was looked for, with a run of it in a new game.
pub(super) struct Finding {
    pub scenario: Scenario,
    pub report: Report,
}

/// What the workers of one search share.
struct Hunt<'a> {
    cx: &'a Context,
    search: &'a Search,
    scenario: &'a Scenario,
    scene_path: String,
    deadline: Instant,
    notes: Mutex<Notes>,
}

struct Notes {
    inputs: Inputs,
    searched: Searched,
    goal: Readability,
    score: Readability,
    /// Those that no run has read, each with the reason, once a run has given one.
    unread_invariants: Vec<(String, Option<String>)>,
}

#[derive(Default)]
struct Readability {
    was_read: bool,
    error: Option<String>,
}

impl Readability {
    fn note(&mut self, error: Option<&String>) {
        self.was_read |= error.is_none();
        self.error = self.error.take().or(error.cloned());
    }

    fn check(self, field: &str) -> Result<()> {
        match self.error {
            Some(error) if !self.was_read => {
                Err(Error::invalid(field, format!("The {field} could not be read in any run. {error}"))
                    .within("search"))
            }
            _ => Ok(()),
        }
    }
}

impl Search {
    pub(super) fn check(&self) -> Result<()> {
        for (field, source) in [("goal", &self.goal), ("score", &self.score)] {
            let parsed = source.as_deref().map(expression::parse).transpose();
            parsed.map_err(|error| error.blaming(field).within("search"))?;
        }
        Ok(())
    }

    fn choices(&self, project: &Project) -> Result<Vec<InputEvent>> {
        let mut actions = self.actions.clone();
        if actions.is_empty() && self.keys.is_empty() {
            let settings = project.settings()?;
            let names = settings.entries().into_iter().map(|(name, _)| name);
            actions = names.filter_map(|name| name.strip_prefix("input/").map(String::from)).collect();
            // A project that only rebinds the engine's actions still plays with the others.
            if actions.iter().all(|action| action.starts_with("ui_")) {
                actions = USUAL_ACTIONS.map(String::from).into();
            }
        }
        let action = |name| InputEvent { action_name: Some(name), ..InputEvent::default() };
        let key = |key: &String| InputEvent { r#type: InputKind::Key, key: Some(key.clone()), ..InputEvent::default() };
        Ok(actions.into_iter().map(action).chain(self.keys.iter().map(key)).collect())
    }

    pub(super) async fn run(&self, cx: &Context, scenario: &Scenario) -> Result<(Searched, Option<Finding>)> {
        let started = Instant::now();
        let budget = Duration::from_secs(self.seconds);
        cx.allow(budget + Duration::from_secs(30));
        let inputs = Inputs::new(self.choices(Project::of(cx)?)?, self.frames, scenario.seed.unwrap_or_default());
        let searched = Searched { games_at_once: games_at_once(), ..Searched::default() };
        let unread_invariants = scenario.invariants.iter().map(|invariant| (invariant.clone(), None)).collect();
        let notes =
            Notes { inputs, searched, goal: Readability::default(), score: Readability::default(), unread_invariants };
        let scene_path = scenario.scene(Project::of(cx)?)?;
        let hunt =
            Hunt { cx, search: self, scenario, scene_path, deadline: started + budget, notes: Mutex::new(notes) };

        let finding = tokio::select! {
            finding = process::reporting(cx, "Searching.", hunt.first_finding()) => finding?,
            () = cx.cancelled() => return Err(process::cancelled()),
        };
        let Notes { inputs, searched, goal, score, unread_invariants } =
            hunt.notes.into_inner().unwrap_or_else(PoisonError::into_inner);
        if finding.is_none() {
            goal.check("goal")?;
            score.check("score")?;
            if let Some((invariant, Some(error))) = unread_invariants.first() {
                return Err(Error::invalid(
                    "invariants",
                    format!("`{invariant}` could not be read in any run. {error}"),
                ));
            }
        }
        let searched = Searched {
            found: finding.is_some(),
            duration_ms: started.elapsed().as_millis() as u64,
            best_score: inputs.best_score(),
            ..searched
        };
        Ok((searched, finding))
    }
}

impl Hunt<'_> {
    fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    fn has_unread_invariants(&self) -> bool {
        !self.notes().unread_invariants.is_empty()
    }

    fn note_invariants(&self, readings: InvariantReadings) {
        self.notes().unread_invariants.retain_mut(|(invariant, error)| {
            let Some(reading) = readings.never_read.iter().find(|reading| reading.name == *invariant) else {
                return false;
            };
            error.clone_from(&reading.read_error);
            true
        });
    }

    async fn first_finding(&self) -> Result<Option<Finding>> {
        let mut workers = FuturesUnordered::from_iter((0..games_at_once()).map(|_| Worker::new(self).run()));
        while let Some(result) = workers.next().await {
            if let Some(finding) = result? {
                return Ok(Some(finding));
            }
        }
        Ok(None)
    }

    fn count(&self, attempt: &Attempt, played: &PlayedRun) {
        let mut notes = self.notes();
        notes.searched.runs += 1;
        notes.searched.frames += u64::from(played.frames);
        notes.goal.note(played.goal_error.as_ref());
        notes.score.note(played.score_error.as_ref());
        if let Some(peak) = played.peak {
            notes.inputs.learn(attempt.clone(), peak);
        }
    }

    /// The scenario that plays the first `frames` of an attempt.
    fn scenario_of(&self, attempt: &Attempt, frames: u32, reaches_goal: bool) -> Scenario {
        let events = attempt.events.iter().filter(|(frame, _)| *frame < frames);
        let events = events.map(|(frame, event)| (u64::from(*frame), event.clone()));
        let mut scenario = Scenario { seed: Some(attempt.seed), ..self.scenario.clone() };
        scenario.steps.extend(steps::from_input(events.collect(), frames.into()));
        if reaches_goal {
            let expression = self.search.goal.clone();
            scenario.steps.push(Step {
                kind: Kind::WaitUntil,
                expression,
                frames: Some(GOAL_FRAMES),
                ..Step::default()
            });
        }
        scenario
    }
}
