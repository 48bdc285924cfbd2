//! A game that this server runs, and what it has printed.

use std::{
    io::{self, BufRead, BufReader, PipeReader, PipeWriter, Read, Write},
    process::ExitStatus,
    sync::{Arc, Mutex},
    thread,
};

use didi_core::{Error, Remedy, Result, Status};
use tokio::{
    process::Command,
    sync::{Notify, watch},
};

use super::{
    UserDir,
    group::ProcessGroup,
    transcript::{Sought, Transcript},
};
use crate::{
    project::off_thread,
    requests::{
        policies::GAME,
        runtime::{Ending, EngineOutput, Paging},
    },
};

const MAX_LINE_BYTES: u64 = 64 * 1024;
/// The server writes this into the game's own pipe. When it comes out, so has all that was before it.
const MARK: &str = "\u{1}didi mark\n";

struct CapturedOutput {
    transcript: Transcript,
    marks: u64,
}

/// It is killed when this is dropped.
pub(crate) struct Game {
    /// Its `user://`, unless that goes with a scratch folder.
    pub user_dir: Option<Arc<UserDir>>,
    captured: watch::Receiver<CapturedOutput>,
    /// With how many marks have been written.
    pipe: Arc<Mutex<(PipeWriter, u64)>>,
    exit: watch::Receiver<Option<ExitStatus>>,
    kill_signal: Arc<Notify>,
}

fn listen(output: PipeReader, captured: &watch::Sender<CapturedOutput>) {
    let mut output = BufReader::with_capacity(MAX_LINE_BYTES as usize, output);
    let mut line = Vec::new();
    while (&mut output).take(MAX_LINE_BYTES).read_until(b'\n', &mut line).is_ok_and(|read| read > 0) {
        // Where a line is cut for its length, that must not cut a mark.
        if line.last() != Some(&b'\n') && line.iter().rev().take(MARK.len()).any(|byte| *byte == MARK.as_bytes()[0]) {
            (&mut output).take(MARK.len() as u64).read_until(b'\n', &mut line).ok();
        }
        let text = String::from_utf8_lossy(&line);
        let (printed, is_mark) = text.strip_suffix(MARK).map_or((&*text, false), |before| (before, true));
        // Nobody is woken for an ordinary line.
        captured.send_if_modified(|CapturedOutput { transcript, marks }| {
            let was_unknown = transcript.session_id.is_none();
            if !printed.is_empty() {
                transcript.enter(printed.trim_end_matches(['\r', '\n']));
            }
            if is_mark {
                transcript.finish();
                *marks += 1;
            }
            is_mark || (was_unknown && transcript.session_id.is_some())
        });
        line.clear();
    }
}

impl Game {
    pub(crate) fn start(mut command: Command, user_dir: Option<Arc<UserDir>>, sought: Vec<Sought>) -> Result<Self> {
        if let Some(user_dir) = &user_dir {
            user_dir.give_to(&mut command);
        }
        // One pipe for both streams keeps prints and errors in their order.
        let (output, pipe) = io::pipe().map_err(Error::internal)?;
        let end = || pipe.try_clone().map_err(Error::internal);
        command.stdout(end()?).stderr(end()?);
        let mut group = ProcessGroup::spawn(command)?;
        let (sender, captured) = watch::channel(CapturedOutput { transcript: Transcript::new(sought), marks: 0 });
        thread::Builder::new()
            .name("didi-game".into())
            .spawn(move || listen(output, &sender))
            .map_err(Error::internal)?;
        let (exited, exit) = watch::channel(None);
        let kill_signal = Arc::new(Notify::new());
        let kill_requested = Arc::clone(&kill_signal);
        tokio::spawn(async move {
            tokio::select! {
                _ = group.wait_for_leader() => {}
                () = kill_requested.notified() => drop(group.leader.start_kill()),
            }
            exited.send_replace(group.wait_for_leader().await.ok());
        });
        Ok(Self { user_dir, captured, pipe: Arc::new(Mutex::new((pipe, 0))), exit, kill_signal })
    }

    /// Its session's id, once it has one. Nothing, if it ends first.
    pub(crate) async fn session_id(&self) -> Option<String> {
        let mut captured = self.captured.clone();
        let announced = async {
            captured
                .wait_for(|captured| captured.transcript.session_id.is_some())
                .await
                .ok()?
                .transcript
                .session_id
                .clone()
        };
        tokio::select! {
            id = announced => id,
            _ = self.ended() => None,
        }
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.exit.borrow().is_some() || self.exit.has_changed().is_err()
    }

    pub(crate) async fn ended(&self) -> Ending {
        let status = self.exit.clone().wait_for(Option::is_some).await.ok().and_then(|status| *status);
        let crashed = self.read(|transcript| transcript.has_crashed).await;
        Ending { exit_code: status.and_then(|status| status.code()), crashed }
    }

    pub(crate) async fn kill(&self) -> Ending {
        self.kill_signal.notify_one();
        self.ended().await
    }

    /// Looks at all that it has printed so far.
    pub(crate) async fn read<T>(&self, look: impl FnOnce(&Transcript) -> T) -> T {
        let pipe = Arc::clone(&self.pipe);
        let mut captured = self.captured.clone();
        let mark = move || {
            let (pipe, written) = &mut *pipe.lock().ok()?;
            pipe.write_all(MARK.as_bytes()).ok()?;
            *written += 1;
            Some(*written)
        };
        if let Ok(Some(written)) = off_thread(mark).await {
            captured.wait_for(|captured| captured.marks >= written).await.ok();
        }
        look(&captured.borrow().transcript)
    }

    pub(crate) async fn output(&self, paging: &Paging) -> EngineOutput {
        let ended = if self.has_ended() { Some(self.ended().await) } else { None };
        EngineOutput { ended, ..self.read(|transcript| transcript.ring.page(paging, GAME)).await.into() }
    }

    /// Tells of its end, once that has come.
    pub(crate) async fn exit_error(&self) -> Error {
        let how @ Ending { exit_code, crashed } = self.ended().await;
        let errors: Vec<_> = self.read(|transcript| transcript.faults.errors().take(8).cloned().collect()).await;
        let first = errors.first().map(|error| format!(" Its first error: {error}")).unwrap_or_default();
        Error::new(
            Status::GONE,
            format!("The game {how}.{first}"),
            Remedy::call("runtime_read_output", "It has what the game printed."),
        )
        .coded("game_ended")
        .with("exit_code", exit_code)
        .with("crashed", crashed)
        .with("errors", errors)
    }
}

impl Drop for Game {
    fn drop(&mut self) {
        self.kill_signal.notify_one();
    }
}
