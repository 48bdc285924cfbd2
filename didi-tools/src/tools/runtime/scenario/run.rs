//! One run of a scenario, in a game of its own.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use didi_core::{Context, Result};
use didi_transport::link::Folders;
use tokio::time::timeout;

use super::{
    Scenario,
    player::{Player, Progress},
    report::{Outcome, Report, StepReport},
    steps::Step,
};
use crate::{
    files,
    process::{self, Game, Scratch, Sought, UserDir},
    project::Project,
    requests::runtime::{ReadTrace, StartTrace},
    tools::runtime::{private_link::PrivateLink, start::Start},
};

const TAIL_LINES: usize = 20;
const QUIT_TIME: Duration = Duration::from_secs(2);

/// One for each core.
pub(crate) fn games_at_once() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Sends requests of its own to the game of a run. An error fails the run.
pub(crate) trait Observer: Send {
    /// The scene is ready, and no frame has run.
    fn before_steps(&mut self, _link: &PrivateLink<'_>) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }

    /// The last step has run, or one has failed. The game may have ended.
    fn after_steps(&mut self, _link: &PrivateLink<'_>) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }
}

impl Observer for () {}

/// A game that no client can attach to. It is killed when this is dropped.
pub(super) struct PrivateGame {
    pub game: Game,
    pub folders: Folders,
    _home: Scratch,
}

impl Scenario {
    /// Without a `user_dir`, the game's `user://` starts empty and goes with the game.
    pub(super) async fn start(&self, cx: &Context, user_dir: Option<Arc<UserDir>>) -> Result<PrivateGame> {
        let project = Project::of(cx)?;
        let godot = process::locate(cx).await.executable?;
        let home = Scratch::new()?;
        let scene = self.scene(project)?;
        let start = Start {
            godot: &godot,
            scene: Some(&scene),
            headless: self.headless,
            seed: Some(self.seed.unwrap_or_default()),
            home: Some(&home),
        };
        let mut command = start.command(project)?;
        let folders = Folders::only(home.path("sessions"));
        command.env(Folders::VARIABLE, folders.primary());
        let mut sought = Vec::from_iter(self.steps.iter().filter_map(Step::sought));
        sought.extend(self.allowed_errors.iter().map(|text| Sought::allowed(text)));
        Ok(PrivateGame { game: Game::start(command, user_dir, sought)?, folders, _home: home })
    }

    pub(crate) async fn run_once(&self, cx: &Context, user_dir: Option<Arc<UserDir>>) -> Result<Report> {
        self.run_observed(cx, user_dir, &mut ()).await
    }

    pub(crate) async fn run_observed(
        &self,
        cx: &Context,
        user_dir: Option<Arc<UserDir>>,
        observer: &mut impl Observer,
    ) -> Result<Report> {
        let patience = Duration::from_secs(self.timeout_seconds);
        let started = Instant::now();
        cx.allow(patience + Duration::from_secs(30));
        let private = self.start(cx, user_dir).await?;
        let mut progress = Progress::default();
        let playing = timeout(patience, self.play(cx, &private, observer, &mut progress));
        let played = tokio::select! {
            played = process::reporting(cx, "Playing.", playing) => played,
            () = cx.cancelled() => return Err(process::cancelled()),
        };
        let failure = match played {
            Ok(played) => progress.failure().or(played.err().map(|error| error.to_string())),
            Err(_) => {
                let cause = if self.headless {
                    "A script may be in an endless loop."
                } else {
                    "Drawing may be slow here, so raise timeout_seconds. Or a script is in an endless loop."
                };
                Some(format!("Step {} was not done after {} s. {cause}", progress.steps.len(), patience.as_secs()))
            }
        };
        let report = self.report(cx, &private.game, progress, failure, started).await;
        private.game.kill().await;
        report
    }

    async fn play(
        &self,
        cx: &Context,
        private: &PrivateGame,
        observer: &mut impl Observer,
        progress: &mut Progress,
    ) -> Result<()> {
        let mut player = Player::join(private, self).await?;
        if !self.trace.is_empty() {
            player.link.ask(&StartTrace { trace: self.trace.clone(), run_scripts: self.run_scripts }).await?;
        }
        observer.before_steps(&player.link).await?;
        player.play(cx, progress).await?;
        if !self.trace.is_empty() {
            progress.trace = player.link.ask(&ReadTrace {}).await?.trace;
        }
        let observed = observer.after_steps(&player.link).await;
        if !self.headless && progress.failure().is_some() {
            player.capture(cx).await.ok();
        }
        observed
    }

    async fn report(
        &self,
        cx: &Context,
        game: &Game,
        progress: Progress,
        failure: Option<String>,
        started: Instant,
    ) -> Result<Report> {
        let Progress { steps, trace, .. } = progress;
        let held = self.steps.iter().zip(&steps).filter(|(step, done)| step.is_assertion() && done.failure.is_none());
        let assertions = held.count() + if failure.is_none() { self.invariants.len() } else { 0 };
        let frames = steps.last().map_or(0, |last| last.frame);
        let (verdict, summary) = match failure {
            Some(failure) => (Outcome::Fail, failure),
            None if assertions == 0 => (Outcome::Inconclusive, "It ran, but it asserts nothing.".into()),
            None => (Outcome::Pass, format!("{assertions} of {assertions} assertions held, over {frames} frames.")),
        };
        let has_ended = steps.last().is_some_and(StepReport::has_game_ended);
        // A game that says that it quits may still take a moment to do so.
        let crashed = has_ended
            && timeout(QUIT_TIME, game.ended()).await.is_ok_and(|ending| ending.crashed || ending.exit_code.is_none());
        let (errors, output_tail) = game
            .read(|transcript| {
                let tail = transcript.ring.records().rev().take(if verdict == Outcome::Fail { TAIL_LINES } else { 0 });
                let tail = Vec::from_iter(tail.map(|record| format!("{:.500}", record.message)));
                (transcript.faults.errors().cloned().collect(), tail.into_iter().rev().collect())
            })
            .await;
        Ok(Report {
            name: self.name.clone().unwrap_or_else(|| "scenario".into()),
            verdict,
            summary,
            scene_path: self.scene(Project::of(cx)?)?,
            seed: self.seed.unwrap_or_default(),
            headless: self.headless,
            assertions,
            frames,
            duration_ms: started.elapsed().as_millis() as u64,
            steps,
            trace,
            crashed,
            errors,
            output_tail,
            unsaved_files: files::unsaved(cx).await,
            record: None,
            saved_to: None,
            plot_message: None,
            captures_failed: None,
        })
    }
}
