//! `runtime_launch`.

mod answer;
mod outcome;
mod rewind;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, SystemTime},
};

use didi_core::{
    Confirm, Context, Destroy, Error, Locks, Object, Plan, Policy, Remedy, Result, Status, Tool, members, register,
};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::time::timeout;

use self::{
    answer::{Attached, Launched, Printed},
    outcome::{Health, Mode, Outcome},
    rewind::Rewind,
};
use super::{
    replay::FIRST_USER_DATA,
    start::{self, Start},
    stop::AwaitedGame,
    user_data::UserData,
};
use crate::{
    files,
    process::{self, Game, Scratch, UserDir},
    project::{Project, blocking},
    requests::{
        fields::{number, yes},
        refusals::engine_refused,
        runtime::GetMoment,
    },
    session::{self, Origin, Recording, Sessions},
    up_to_date::bring_up_to_date,
};

const ANSWER_TIME: Duration = Duration::from_secs(3);
/// With these the engine would not run this project's game, or would wait for a keyboard.
const OTHER_JOBS: [&str; 9] =
    ["-e", "--editor", "-p", "--project-manager", "--path", "--main-pack", "--import", "-d", "--debug"];

/// Run the game. With `lockstep`, runtime_step drives it exactly and faster than real time. With `detach`
/// it runs freely. Live tools then work on it. With neither, it runs until it ends or its time is up,
/// and this reports its errors.
///
/// Keywords: play, playtest, start, try, main scene.
#[derive(Clone, Deserialize, JsonSchema)]
struct Launch {
    /// The default is the main scene.
    scene_path: Option<String>,
    /// Start it paused, with a fixed timestep.
    #[serde(default)]
    lockstep: bool,
    /// For its random numbers, in lockstep.
    seed: Option<i64>,
    /// Go back: replay the last lockstep game up to this frame.
    rewind_to: Option<u64>,
    /// Leave it running, and attach.
    #[serde(default)]
    detach: bool,
    /// Captures need a window, except in lockstep.
    #[serde(default = "yes")]
    headless: bool,
    /// Count a logged error as failure.
    #[serde(default = "yes")]
    break_on_error: bool,
    /// How long it may run or, if it is to be attached, take to start.
    #[serde(default = "number::<u64, 10>")]
    #[schemars(range(min = 1, max = 3600))]
    timeout_seconds: u64,
    /// For Godot. The game's own come after `--`.
    #[serde(default)]
    #[schemars(length(max = 256))]
    extra_args: Vec<String>,
    #[serde(default)]
    user_data: UserData,
}

impl Launch {
    fn mode(&self) -> Mode {
        if self.lockstep {
            Mode::Lockstep { seed: self.seed.unwrap_or_default() }
        } else if self.detach {
            Mode::Detached
        } else {
            Mode::ToTheEnd
        }
    }

    fn check_extra_args(&self) -> Result<()> {
        let mut for_engine = self.extra_args.iter().take_while(|argument| !matches!(argument.as_str(), "--" | "++"));
        let at_odds = for_engine.find(|argument| {
            OTHER_JOBS.contains(&argument.trim())
                || argument.trim().starts_with("--export-")
                || (self.lockstep && *argument == "--fixed-fps")
        });
        let with_nul = self.extra_args.iter().find(|argument| argument.contains('\0'));
        match at_odds.or(with_nul) {
            Some(argument) => {
                Err(Error::invalid("extra_args", format!("{argument:?} cannot be given to a launched game.")))
            }
            None => Ok(()),
        }
    }

    fn scene(&self, project: &Project) -> Result<Option<String>> {
        // Such as `--script`, which needs no scene.
        let needs_scene = self.scene_path.is_some() || self.extra_args.is_empty();
        if needs_scene { start::scene(project, self.scene_path.as_deref()) } else { Ok(None) }
    }

    /// How the game that is about to start can be started again, if it is in lockstep.
    async fn origin(&self, cx: &Context, godot: &Path, user_dir: &Arc<UserDir>) -> Result<Option<Origin>> {
        let Some(seed) = self.mode().seed() else { return Ok(None) };
        let folder = Scratch::new()?;
        let copy = folder.path(FIRST_USER_DATA);
        let user_dir = Arc::clone(user_dir);
        blocking(cx, move |_| user_dir.copy_to(&copy)).await?;
        Ok(Some(Origin {
            godot: godot.into(),
            scene: self.scene(Project::of(cx)?)?,
            seed,
            headless: self.headless,
            extra_args: self.extra_args.clone(),
            has_user_data: self.user_data != UserData::Empty,
            time: SystemTime::now(),
            folder,
        }))
    }

    /// The Godot to run, and the command that does it.
    async fn command(&self, cx: &Context) -> Result<(PathBuf, tokio::process::Command)> {
        let project = Project::of(cx)?;
        self.check_extra_args()?;
        if self.seed.is_some() && !self.lockstep {
            return Err(Error::new(
                Status::INVALID,
                "Only a game in lockstep takes a seed.",
                Remedy::retry_with("lockstep", true),
            ));
        }
        if self.mode().attaches() {
            project.check_addon()?;
            Sessions::of(cx)?.check_room_for_games(1).await?;
        }
        let scene = self.scene(project)?;
        let godot = process::locate(cx).await.executable?;
        let start = Start {
            godot: &godot,
            scene: scene.as_deref(),
            headless: self.headless,
            seed: self.mode().seed(),
            home: None,
        };
        let mut command = start.command(project)?;
        if !self.extra_args.iter().any(|argument| argument == "--remote-debug") {
            process::debugger::attach_to(&mut command);
        }
        command.args(&self.extra_args);
        Ok((godot, command))
    }

    /// The `user_dir` is made only once nothing stands in the way.
    async fn launch(&self, cx: &Context, user_dir: impl Future<Output = Result<Arc<UserDir>>>) -> Result<Launched> {
        let (engine_executable, command) = self.command(cx).await?;
        let attached_engine_version = cx.session().await.as_ref().and_then(session::engine_version);
        bring_up_to_date(cx).await?;
        let unsaved_files = files::unsaved(cx).await;
        let user_dir = user_dir.await?;
        let origin = self.origin(cx, &engine_executable, &user_dir).await?;
        let game = Arc::new(Game::start(command, Some(user_dir), Vec::new())?);
        let outcome = self.follow(cx, &game).await?;
        if let (Outcome::Attached(attached), Some(origin)) = (&outcome, origin) {
            Sessions::of(cx)?
                .record_game(Arc::new(Recording::new(origin, &attached.game_session.session_id)), cx)
                .await;
        }
        let Printed { faults, logs, logs_truncated, engine_version } = game.read(Printed::of).await;

        let mode = self.mode();
        let is_good = outcome.is_good(mode);
        let remedy = match outcome {
            Outcome::NotReady => Remedy::field("timeout_seconds"),
            _ => Remedy::none("Repair what `diagnostics` names."),
        };
        let versions = engine_version.as_ref().zip(attached_engine_version.as_ref());
        let mut summary = outcome.summary(mode, self.timeout_seconds, &faults);
        // A concise answer has each error once, in its diagnostics.
        if let (Some(error), false) = (faults.errors().next(), cx.is_concise()) {
            summary += &format!(" Its first error: {error}");
        }
        let launched = Launched {
            success: is_good && !(self.break_on_error && faults.error_count > 0),
            exit_code: outcome.exit_code(),
            summary,
            errors: faults.errors().map(|error| error.message.clone()).collect(),
            diagnostics: faults.kept.into_iter().map(Into::into).collect(),
            logs,
            logs_truncated,
            unsaved_files,
            kill_wait: None,
            engine_executable,
            matches_attached_engine: versions.map(|(own, attached)| own == attached),
            engine_version,
            attached_engine_version,
            attached: match outcome {
                Outcome::Attached(attached) => Some(*attached),
                _ => None,
            },
        };
        if mode.attaches() && !is_good {
            let error = engine_refused(&launched.summary, remedy).coded("launch_failed");
            return Err(if cx.is_concise() { error.reporting(launched.short()) } else { error.reporting(launched) });
        }
        Ok(launched)
    }

    /// Waits for what the mode asks for, within the time limit. The game is killed unless it gets attached.
    async fn follow(&self, cx: &Context, game: &Arc<Game>) -> Result<Outcome> {
        let time_limit = Duration::from_secs(self.timeout_seconds);
        cx.allow(time_limit + Duration::from_secs(30));
        let waiting = process::reporting(cx, "Running the game.", timeout(time_limit, self.wait(cx, game)));
        let outcome = tokio::select! {
            outcome = waiting => match outcome {
                Ok(outcome) => outcome,
                Err(_) if self.mode().attaches() => Ok(Outcome::NotReady),
                Err(_) => Ok(Outcome::TimeUp(health_of(cx, game).await)),
            },
            () = cx.cancelled() => Err(process::cancelled()),
        };
        if !matches!(outcome, Ok(Outcome::Attached(_))) {
            game.kill().await;
        }
        outcome
    }

    async fn wait(&self, cx: &Context, game: &Arc<Game>) -> Result<Outcome> {
        if !self.mode().attaches() {
            AwaitedGame::set(cx, game);
        } else if let Some(attached) = self.attach(cx, game).await? {
            return Ok(Outcome::Attached(Box::new(attached)));
        }
        Ok(Outcome::Ended(game.ended().await))
    }

    /// Nothing, if it ends before its scene is ready.
    async fn attach(&self, cx: &Context, game: &Arc<Game>) -> Result<Option<Attached>> {
        let Some(id) = game.session_id().await else { return Ok(None) };
        let ready = async {
            let game_session = Sessions::of(cx)?.adopt_game(&id, Arc::clone(game), cx).await?;
            let moment = cx.send_to(&id, &GetMoment { patience_seconds: self.timeout_seconds }).await?;
            let limitation = "It ends with this server. runtime_read_output has its output, and runtime_stop ends it.";
            Ok(Attached {
                session_published: true,
                pid: game_session.pid,
                game_session,
                moment,
                seed: self.mode().seed(),
                limitation,
            })
        };
        match ready.await {
            Err(_) if timeout(Duration::from_secs(2), game.ended()).await.is_ok() => Ok(None),
            ready => ready.map(Some),
        }
    }
}

/// A game answers between its frames, so one that does not has hung.
async fn health_of(cx: &Context, game: &Game) -> Health {
    let Some(id) = game.read(|transcript| transcript.session_id.clone()).await else { return Health::Unknown };
    match timeout(ANSWER_TIME, cx.send_to(&id, &GetMoment { patience_seconds: 0 })).await {
        Ok(Ok(_)) => Health::RunningFrames,
        _ => Health::Hung,
    }
}

impl Tool for Launch {
    const NAME: &'static str = "runtime_launch";
    const POLICY: Policy = Policy::local()
        .core()
        .open_world()
        .aliases(&["execute_test_session"])
        .lean()
        .confirmed(Confirm::WhenRisky)
        .locks(Locks::Nothing);
    type Effect = Destroy;
    type Output = Launched;

    async fn plan(&self, cx: &Context) -> Result<Plan> {
        let rewind = Rewind::of(self, cx).await?;
        let launch = rewind.as_ref().map_or(self, |rewind| &rewind.launch);
        launch.command(cx).await?;
        let plan = Plan::changing(launch.scene_path.as_deref().unwrap_or("the main scene"), ());
        self.user_data.add_to(plan, Project::of(cx)?)
    }

    async fn call(self, cx: &Context) -> Result<Launched> {
        match Rewind::of(&self, cx).await? {
            Some(rewind) => rewind.run(cx).await,
            None => self.launch(cx, self.user_data.provide(cx)).await,
        }
    }

    fn short_form(output: &Launched) -> Option<Object> {
        Some(members(output.short()))
    }
}
register!(Launch);
