//! One of the games in which a search plays its runs.
//!
//! Starting the engine takes longer than most runs, so a worker starts the scene again in the same engine. That is
//! only right if the game keeps nothing outside its scene, which the worker tests by playing its first run again.
//! Whatever a run finds counts only once a new engine has shown it too.

use std::time::{Duration, Instant};

use didi_core::Result;
use tokio::time::timeout;

use super::{
    Finding, Hunt,
    inputs::{Attempt, LONGEST_HOLD},
};
use crate::{
    requests::runtime::{ListShownNodes, PlayRun, PlayedRun, ReadInvariants, RestartScene, ShownNode, StepEnd},
    tools::runtime::{
        replay,
        scenario::{
            Scenario,
            player::{Player, Progress},
            report::{GAME_ENDED, Outcome},
        },
    },
};

/// The first run is played again after so many runs, and then each time that their count has grown by this factor.
const TEST_FACTOR: u64 = 4;
/// A game that answers this long after its time limit may have frozen.
const FREEZE_TIME: Duration = Duration::from_secs(5);

pub(super) struct Worker<'a> {
    hunt: &'a Hunt<'a>,
}

/// Why an engine plays no more runs.
enum Stop {
    /// The attempt may have found something within these frames.
    Suspect {
        attempt: Attempt,
        frames: u32,
        reaches_goal: bool,
        was_restarted: bool,
    },
    Spent,
}

/// What a run came to.
enum Played {
    Run(PlayedRun),
    /// The scenario's own steps failed, or the game quit, crashed or froze.
    CutShort,
}

impl<'a> Worker<'a> {
    pub(super) fn new(hunt: &'a Hunt<'a>) -> Self {
        Self { hunt }
    }

    /// Nothing, if the time runs out.
    pub(super) async fn run(self) -> Result<Option<Finding>> {
        while !self.hunt.time_left().is_zero() {
            let Ok(stop) = timeout(self.hunt.time_left() + FREEZE_TIME * 2, self.use_one_engine()).await else { break };
            let Stop::Suspect { attempt, frames, reaches_goal, was_restarted } = stop? else { continue };
            let scenario = self.hunt.scenario_of(&attempt, frames, reaches_goal);
            let report = scenario.run_once(self.hunt.cx, None).await?;
            let last = report.steps.last();
            // A game may quit when the player asks it to.
            let has_quit =
                last.is_some_and(|last| last.has_game_ended()) && !report.crashed && report.errors.is_empty();
            let has_missed_goal = reaches_goal
                && report.steps.len() == scenario.steps.len()
                && last.is_some_and(|last| last.failure.is_some() && last.broken_invariant.is_none())
                && (scenario.allow_errors || report.errors.is_empty());
            let is_real = match report.verdict {
                Outcome::Fail => !has_quit && !has_missed_goal,
                Outcome::Pass => reaches_goal,
                Outcome::Inconclusive => false,
            };
            if is_real {
                return Ok(Some(Finding { scenario, report }));
            }
            let searched = &mut self.hunt.notes().searched;
            if has_quit {
                searched.runs += 1;
            } else if was_restarted {
                searched.engine_per_run = true;
            } else {
                *searched.unrepeatable.get_or_insert(0) += 1;
            }
        }
        Ok(None)
    }

    async fn use_one_engine(&self) -> Result<Stop> {
        let first = self.hunt.notes().inputs.next_attempt();
        let scenario = Scenario { seed: Some(first.seed), ..self.hunt.scenario.for_verdict_only() };
        let private = scenario.start(self.hunt.cx, None).await?;
        let mut player = Player::join(&private, &scenario).await?;

        let first_run = match self.try_out(&mut player, &first, false).await? {
            Ok(run) => run,
            Err(suspect) => return Ok(suspect),
        };
        let first_sight = shown_nodes(&player).await?;
        let mut runs = 1;
        let mut next_test = TEST_FACTOR;
        while !self.hunt.time_left().is_zero() && !self.hunt.notes().searched.engine_per_run {
            if runs == next_test {
                next_test *= TEST_FACTOR;
                let again = self.play(&mut player, &first, true).await?;
                if matches!(&again, Played::Run(again) if [again.end, first_run.end].contains(&StepEnd::Timeout)) {
                    continue;
                }
                let is_same = matches!(again, Played::Run(again) if again == first_run)
                    && replay::differing(&first_sight, &shown_nodes(&player).await?).is_empty();
                self.hunt.notes().searched.engine_per_run |= !is_same;
                continue;
            }
            let attempt = self.hunt.notes().inputs.next_attempt();
            if let Err(suspect) = self.try_out(&mut player, &attempt, true).await? {
                return Ok(suspect);
            }
            runs += 1;
        }
        Ok(Stop::Spent)
    }

    /// Plays and counts an attempt. It gives the run if that was uneventful.
    async fn try_out(
        &self,
        player: &mut Player<'_>,
        attempt: &Attempt,
        restart: bool,
    ) -> Result<Result<PlayedRun, Stop>> {
        let (frames, reaches_goal) = match self.play(player, attempt, restart).await? {
            Played::Run(run) => {
                self.hunt.count(attempt, &run);
                if matches!(run.end, StepEnd::FramesElapsed | StepEnd::Timeout) {
                    if self.hunt.has_unread_invariants() {
                        self.hunt.note_invariants(player.link.ask(&ReadInvariants {}).await?);
                    }
                    return Ok(Ok(run));
                }
                (run.frames, run.end == StepEnd::ConditionMet)
            }
            Played::CutShort => (self.hunt.search.frames, false),
        };
        Ok(Err(Stop::Suspect { attempt: attempt.clone(), frames, reaches_goal, was_restarted: restart }))
    }

    async fn play(&self, player: &mut Player<'_>, attempt: &Attempt, restart: bool) -> Result<Played> {
        let time_limit = self.hunt.time_left().min(Duration::from_secs(self.hunt.scenario.timeout_seconds));
        match timeout(time_limit + FREEZE_TIME, self.play_in_running_game(player, attempt, restart, time_limit)).await {
            Ok(Err(error)) if error.code() == GAME_ENDED => Ok(Played::CutShort),
            Ok(played) => played,
            Err(_) => Ok(Played::CutShort),
        }
    }

    async fn play_in_running_game(
        &self,
        player: &mut Player<'_>,
        attempt: &Attempt,
        restart: bool,
        time_limit: Duration,
    ) -> Result<Played> {
        let started = Instant::now();
        let Hunt { cx, search, scenario, scene_path, .. } = self.hunt;
        if restart {
            let idle_frames = LONGEST_HOLD + 2;
            player.link.ask(&RestartScene { scene_path: scene_path.clone(), seed: attempt.seed, idle_frames }).await?;
        }
        let mut progress = Progress::default();
        player.play_steps(cx, &mut progress).await?;
        if progress.failure().is_some() {
            return Ok(Played::CutShort);
        }
        let run = PlayRun {
            events: attempt.events.clone(),
            frames: search.frames,
            time_limit_ms: time_limit.saturating_sub(started.elapsed()).as_millis() as u64,
            goal: search.goal.clone(),
            score: search.score.clone(),
            run_scripts: scenario.run_scripts,
            stop_on_engine_error: !scenario.allow_errors,
        };
        Ok(Played::Run(player.link.ask(&run).await?))
    }
}

async fn shown_nodes(player: &Player<'_>) -> Result<Vec<ShownNode>> {
    Ok(player.link.ask(&ListShownNodes {}).await?.nodes)
}
