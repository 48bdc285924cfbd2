//! The game that the person plays.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use didi_core::{Context, Error, Remedy, Result, Status};
use didi_transport::link::Folders;
use tokio::time::{sleep, timeout};

use super::{
    RecordingEnd, RecordingRemote, RecordingStage,
    store::StoredTape,
    tape::{self, Tape},
};
use crate::{
    process::{self, Game, Scratch},
    project::Project,
    requests::{
        addon::DATA_HOME_VARIABLE,
        runtime::{Fault, RecordInput, RecordState},
    },
    tools::runtime::{private_link::PrivateLink, scenario::Scenario, start::Start, stop::AwaitedGame},
};

const TIME_TO_START: Duration = Duration::from_secs(120);
const TIME_TO_SAVE: Duration = Duration::from_secs(120);
const STATE_LOG: &str = "state";

/// What a game that was played has left.
pub(super) struct Played {
    pub tape: Tape,
    pub end: RecordingEnd,
    pub time: Duration,
    pub errors: Vec<Fault>,
    scratch: Scratch,
}

impl Played {
    pub(super) fn state_log(&self) -> PathBuf {
        self.scratch.path(STATE_LOG)
    }
}

/// Runs the scene of `outline` until the game ends or is stopped.
pub(super) async fn play(
    cx: &Context,
    remote: &RecordingRemote,
    outline: &Scenario,
    stored: &StoredTape,
    time_limit: Duration,
) -> Result<Played> {
    cx.allow(TIME_TO_START + time_limit + TIME_TO_SAVE);
    let scratch = Scratch::new()?;
    let folders = Folders::only(scratch.path("sessions"));
    let game = Arc::new(start(cx, outline, &scratch, &folders).await?);
    AwaitedGame::set(cx, &game);
    let begin = async {
        let link = PrivateLink::join(&game, &folders).await?;
        link.ask(&RecordState { file: scratch.path(STATE_LOG) }).await?;
        link.ask(&RecordInput { file: stored.file().into(), max_events: tape::MAX_EVENTS }).await
    };
    remote.unless_stopped(cx, async { timeout(TIME_TO_START, begin).await.map_err(|_| never_ready())? }).await?;

    remote.enter(RecordingStage::Playing);
    let started = Instant::now();
    let interruption = tokio::select! {
        _ = process::reporting(cx, "The person is playing.", game.ended()) => None,
        () = sleep(time_limit) => Some(RecordingEnd::TimeLimit),
        () = remote.stopped(cx) => Some(RecordingEnd::Stopped),
    };
    let time = started.elapsed();
    let ending = game.kill().await;
    let end = match (interruption, ending.exit_code) {
        (Some(interruption), _) => interruption,
        _ if ending.crashed => RecordingEnd::Crashed,
        (None, Some(_)) => RecordingEnd::Quit,
        (None, None) => RecordingEnd::Killed,
    };
    let mut tape = stored.read(cx).await?;
    let end = tape.end.unwrap_or(end);
    if matches!(end, RecordingEnd::Crashed | RecordingEnd::Killed | RecordingEnd::Stopped | RecordingEnd::TimeLimit) {
        tape.add_unfinished_frame();
    }
    let errors = game.read(|transcript| transcript.faults.errors().cloned().collect()).await;
    Ok(Played { tape, end, time, errors, scratch })
}

async fn start(cx: &Context, outline: &Scenario, scratch: &Scratch, folders: &Folders) -> Result<Game> {
    let godot = process::locate(cx).await.executable?;
    let scene = outline.scene_path.as_deref();
    let start = Start { godot: &godot, scene, headless: false, seed: outline.seed, home: None };
    let mut command = start.command_for_recording(Project::of(cx)?)?;
    // Only `user://` moves. The game needs the rest of the person's home for their sound and their graphics driver.
    command.env(DATA_HOME_VARIABLE, scratch.path("")).env(Folders::VARIABLE, folders.primary());
    Game::start(command, None, Vec::new())
}

fn never_ready() -> Error {
    let message = format!("The game's scene was not ready after {} s.", TIME_TO_START.as_secs());
    let remedy = Remedy::call("runtime_launch", "It shows what the game prints as it starts.");
    Error::new(Status::TIMEOUT, message, remedy).coded("launch_failed")
}
