//! Following and ending a recording from the program that serves it.

use std::sync::Arc;

use didi_core::{Context, Result};
use tokio::sync::{Notify, watch};

use crate::process;

/// What a recording is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RecordingStage {
    /// Bringing the project up to date, and starting the game.
    #[default]
    Starting,
    /// The person plays.
    Playing,
    /// Checking that their input gives the same state again.
    Replaying,
    /// Looking for a shorter scenario that fails in the same way.
    Shrinking,
}

/// Give one to a server as state, to follow its `runtime_record_scenario` and to cut that call's stages short.
#[derive(Clone, Default)]
pub struct RecordingRemote {
    stage: watch::Sender<RecordingStage>,
    stop_signal: Arc<Notify>,
}

impl RecordingRemote {
    /// The current stage, and each later one.
    pub fn stages(&self) -> watch::Receiver<RecordingStage> {
        self.stage.subscribe()
    }

    /// Ends the play, the replay or the shrinking, whichever is running. The recording is still saved.
    pub fn stop(&self) {
        self.stop_signal.notify_waiters();
    }

    pub(super) fn enter(&self, stage: RecordingStage) {
        self.stage.send_replace(stage);
    }

    /// Waits until the stage is stopped, or the call is cancelled.
    pub(super) async fn stopped(&self, cx: &Context) {
        tokio::select! {
            () = self.stop_signal.notified() => {}
            () = cx.cancelled() => {}
        }
    }

    pub(super) async fn unless_stopped<T>(&self, cx: &Context, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            biased;
            () = self.stopped(cx) => Err(process::cancelled()),
            result = work => result,
        }
    }
}
