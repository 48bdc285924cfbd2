//! The games that this server has launched. They are remembered for a while after they end.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use didi_core::{Context, Error, Op, Remedy, Result, Status};
use didi_transport::link::Identity;
use indexmap::IndexMap;
use tokio::time::timeout;

use super::{Recording, Sessions};
use crate::{
    process::Game,
    requests::runtime::{StopGame, Stopped},
};

const MAX_RUNNING: usize = 16;
const MAX_ENDED: usize = 8;
/// How long a game has to answer a stop, and again to end.
const STOP_TIME: Duration = Duration::from_secs(3);

#[derive(Default)]
pub(crate) struct Games {
    /// By session id, oldest first.
    launched: IndexMap<String, Arc<Game>>,
    /// Of those that are in lockstep.
    recordings: HashMap<String, Arc<Recording>>,
    /// The last that was stopped, launched here or not, with its exit code.
    stopped: Option<(String, Option<i32>)>,
}

impl Games {
    fn forget_oldest_ended(&mut self) {
        let ended: Vec<_> =
            self.launched.iter().filter(|(_, game)| game.has_ended()).map(|(id, _)| id.clone()).collect();
        self.recordings.retain(|id, _| !ended.contains(id));
        for id in ended.iter().rev().skip(MAX_ENDED) {
            self.launched.shift_remove(id);
        }
    }
}

#[derive(Default)]
struct LastRecording(tokio::sync::Mutex<Option<Arc<Recording>>>);

/// The session ids of the games that one client has launched with a private `user://`.
#[derive(Default)]
pub(crate) struct PrivateGames(Mutex<HashSet<String>>);

impl PrivateGames {
    pub(crate) fn add(&self, id: &str) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(id.into());
    }

    pub(super) fn has(&self, id: &str) -> bool {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).contains(id)
    }
}

impl Sessions {
    pub(crate) async fn check_room_for_games(&self, more: usize) -> Result<()> {
        if self.games.lock().await.launched.values().filter(|game| !game.has_ended()).count() + more <= MAX_RUNNING {
            return Ok(());
        }
        let remedy = Remedy::call(StopGame::NAME, "Attach to one that is no longer needed, and stop it.");
        Err(Error::new(Status::CONFLICT, format!("At most {MAX_RUNNING} launched games can run."), remedy))
    }

    /// Keeps a game that has announced itself, and makes it the chosen session.
    pub(crate) async fn adopt_game(&self, id: &str, game: Arc<Game>, cx: &Context) -> Result<Identity> {
        if game.user_dir.as_ref().is_some_and(|dir| dir.home().is_some()) {
            cx.client_state::<PrivateGames>().add(id);
        }
        let mut games = self.games.lock().await;
        games.forget_oldest_ended();
        games.launched.insert(id.into(), game);
        drop(games);
        Ok(self.attach(id, false).await?.identity().clone())
    }

    /// The game with `id`, or else the chosen one, if this server launched it.
    pub(crate) async fn launched_game(&self, id: Option<&str>) -> Option<Arc<Game>> {
        let chosen = self.chosen().await;
        self.games.lock().await.launched.get(id.or(chosen.as_ref().map(|chosen| &*chosen.session_id))?).cloned()
    }

    /// From now on, each change to its game is added to `recording`.
    pub(crate) async fn record_game(&self, recording: Arc<Recording>, cx: &Context) {
        *cx.client_state::<LastRecording>().0.lock().await = Some(Arc::clone(&recording));
        self.games.lock().await.recordings.insert(recording.session_id.clone(), recording);
    }

    /// The recording of the attached game, or else of the client's last game in lockstep, which may have ended.
    pub(crate) async fn latest_recording(&self, cx: &Context) -> Option<Arc<Recording>> {
        match self.recording(cx.named_session()).await {
            Some(recording) => Some(recording),
            None => cx.client_state::<LastRecording>().0.lock().await.clone(),
        }
    }

    /// The [`recording`](Self::recording) of a headless game, whose pictures have to come from a replay.
    pub(crate) async fn headless_recording(&self, id: Option<&str>) -> Option<Arc<Recording>> {
        self.recording(id).await.filter(|recording| recording.origin.headless)
    }

    /// The recording of the game with `id`, or else of the chosen one.
    pub(super) async fn recording(&self, id: Option<&str>) -> Option<Arc<Recording>> {
        let chosen = self.chosen().await.map(|chosen| chosen.session_id);
        self.games.lock().await.recordings.get(id.or(chosen.as_deref())?).cloned()
    }

    pub(crate) async fn stop_game(&self, op: &StopGame, cx: &Context) -> Result<Stopped> {
        let id = cx.named_session().map(Into::into).or(cx.session().await.map(|session| session.id));
        let stopped = match self.launched_game(id.as_deref()).await.filter(|game| !game.has_ended()) {
            Some(game) => {
                let has_agreed = timeout(STOP_TIME, cx.send(op)).await.is_ok();
                match timeout(if has_agreed { STOP_TIME } else { Duration::ZERO }, game.ended()).await {
                    Ok(ending) => Stopped::new("stopped", ending.exit_code),
                    Err(_) => Stopped::new("killed", game.kill().await.exit_code),
                }
            }
            None => cx.send(op).await?,
        };
        if let Some(id) = &id {
            self.note_end_reported(id).await;
        }
        self.games.lock().await.stopped = id.map(|id| (id, stopped.exit_code));
        Ok(stopped)
    }

    /// Says why a game gave no answer, where that is known.
    pub(super) async fn explain_silence(&self, id: Option<&str>, error: Error) -> Error {
        let chosen = self.chosen().await.map(|chosen| chosen.session_id);
        let id = id.or(chosen.as_deref());
        let explained = self.why_ended(id, error).await;
        if let Some(id) = id
            && self.named(id, true).is_err()
        {
            self.note_end_reported(id).await;
        }
        explained
    }

    async fn why_ended(&self, id: Option<&str>, error: Error) -> Error {
        let stop = self.games.lock().await.stopped.clone().filter(|(stopped, _)| Some(&**stopped) == id);
        if let Some((_, exit_code)) = stop {
            let remedy = Remedy::call("runtime_launch", "It starts another.");
            return Error::new(Status::NOT_CONNECTED, "The game has been stopped.", remedy)
                .coded("live_session_ended")
                .retryable(false)
                .with("incident", "game_stopped")
                .with("exit_code", exit_code)
                .with("requested_by", StopGame::NAME);
        }
        match self.launched_game(id).await {
            // Its link closes a moment before its process ends.
            Some(game) => timeout(STOP_TIME, game.exit_error()).await.unwrap_or(error),
            None => error,
        }
    }

    /// Whether a game or an editor is running that [`close`](Self::close) would end.
    pub async fn owns_running_engine(&self) -> bool {
        if self.games.lock().await.launched.values().any(|game| !game.has_ended()) {
            return true;
        }
        let mut owned = self.owned.lock().await;
        owned.as_mut().is_some_and(|editor| matches!(editor.process.child.try_wait(), Ok(None)))
    }

    pub(super) async fn kill_games(&self) {
        let games = std::mem::take(&mut *self.games.lock().await);
        for game in games.launched.values() {
            game.kill().await;
        }
    }
}
