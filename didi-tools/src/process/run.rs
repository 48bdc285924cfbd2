//! Runs a program to its end or its deadline.

use std::{
    io,
    pin::pin,
    process::{ExitStatus, Stdio},
    time::{Duration, Instant},
};

use didi_core::{Context, Error, Remedy, Result, Status};
use tokio::process::Command;

use super::{group::ProcessGroup, output::Output};
use crate::requests::runtime::{Fault, Level};

const MAX_COMPLAINTS: usize = 32;
/// How long the pipes of a program that has ended are still read. They hold at most one buffer of its output.
const LAST_OUTPUT_WAIT: Duration = Duration::from_secs(2);

pub(crate) struct Run {
    pub exit_code: Option<i32>,
    pub timed_out: bool,
    /// What it printed, and then its errors, without colours. Of a long stream, only the start and the end are here.
    pub output: String,
    /// Every different line that was asked for, however much else it printed.
    pub wanted_lines: Vec<String>,
    /// The first different errors and warnings that an engine logged. No warning takes the place of an error.
    pub faults: Vec<Fault>,
    pub duration: Duration,
}

impl Run {
    pub(crate) fn lines(&self) -> impl Iterator<Item = String> {
        self.output.lines().map(str::to_owned)
    }

    /// The errors of a game that was ended at an arbitrary frame. That leaves things in use, which is not its fault.
    pub(crate) fn errors_before_exit(&self) -> impl Iterator<Item = &Fault> {
        self.faults.iter().filter(|fault| fault.level == Level::Error && !fault.message.contains("at exit"))
    }

    /// The errors and warnings as the engine printed them.
    pub(crate) fn complaints(&self) -> Vec<String> {
        self.faults.iter().map(super::transcript::as_printed).take(MAX_COMPLAINTS).collect()
    }

    /// The end of its output.
    pub(crate) fn output_tail(&self) -> String {
        let text = self.output.trim_end();
        text[text.ceil_char_boundary(text.len().saturating_sub(4096))..].to_owned()
    }

    /// The last line that speaks of an error or a crash, if any does.
    pub(crate) fn last_error(&self) -> String {
        super::transcript::last_error(&self.output)
    }

    /// For a run that ended before it had done its job.
    pub(crate) fn why_unfinished(&self) -> String {
        if self.timed_out {
            return format!(
                "The engine gave no verdict in {} s. A static initialiser may never end.",
                self.duration.as_secs()
            );
        }
        format!("The engine ended before it gave a verdict. {}", self.last_error())
    }
}

/// Tells the client each second that `work` goes on.
pub(crate) async fn reporting<T>(cx: &Context, message: &str, work: impl Future<Output = T>) -> T {
    let mut work = pin!(work);
    let mut seconds = 0.0;
    loop {
        if let Ok(outcome) = tokio::time::timeout(Duration::from_secs(1), &mut work).await {
            return outcome;
        }
        seconds += 1.0;
        cx.progress(seconds, None, message);
    }
}

/// As [`run`], for a call that reports its progress and can be cancelled. Running out of time is an error.
pub(crate) async fn run_for(cx: &Context, message: &str, command: Command, patience: Duration) -> Result<Run> {
    run_for_lines(cx, message, command, patience, |_| false).await
}

/// The same, and it keeps each line that `is_wanted`.
pub(crate) async fn run_for_lines(
    cx: &Context,
    message: &str,
    command: Command,
    patience: Duration,
    is_wanted: fn(&str) -> bool,
) -> Result<Run> {
    cx.allow(patience + Duration::from_secs(30));
    let run = tokio::select! {
        run = reporting(cx, message, run_keeping(command, patience, is_wanted)) => run?,
        () = cx.cancelled() => return Err(cancelled()),
    };
    if run.timed_out {
        let message = format!("It did not finish in {} s, and was ended.", patience.as_secs());
        let error = Error::new(Status::TIMEOUT, message, Remedy::field("timeout_seconds"));
        return Err(error.with("engine_output", run.output_tail()));
    }
    Ok(run)
}

/// Has `engine` run a scene for some frames, each 1/60 s of the game's time, as fast as it can.
pub(crate) async fn run_scene(mut engine: Command, scene: &str, frames: usize, patience: Duration) -> Result<Run> {
    // Godot reads `%20` in an argument as a space, and trims real ones.
    engine.args(["--quit-after", &frames.to_string(), "--fixed-fps", "60", &scene.replace(' ', "%20")]);
    run(engine, patience).await
}

pub(crate) fn cancelled() -> Error {
    let message = "The call was cancelled, and its programs were ended.";
    Error::new(Status::CANCELLED, message, Remedy::retry_after(Duration::ZERO))
}

/// At the deadline, or if this is dropped, whatever it has started is killed with it.
pub(crate) async fn run(command: Command, patience: Duration) -> Result<Run> {
    run_keeping(command, patience, |_| false).await
}

async fn run_keeping(mut command: Command, patience: Duration, is_wanted: fn(&str) -> bool) -> Result<Run> {
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let started = Instant::now();
    let mut group = ProcessGroup::spawn(command)?;
    let stdout = group.leader.stdout().take();
    let stderr = group.leader.stderr().take();
    let mut printed = Output::new(is_wanted);
    let mut errors = Output::new(is_wanted);
    let reading = async {
        tokio::join!(printed.read(stdout), errors.read(stderr));
    };
    let ended = wait_while_reading(&mut group, reading);
    let status = tokio::time::timeout(patience, ended).await.ok().transpose().map_err(Error::internal)?;
    if status.is_none() {
        Box::into_pin(group.leader.kill()).await.ok();
    }
    group.release();
    Ok(Run {
        exit_code: status.and_then(|status| status.code()),
        timed_out: status.is_none(),
        output: printed.text() + &errors.text(),
        faults: errors.faults(),
        wanted_lines: printed.wanted.into_iter().chain(errors.wanted).collect(),
        duration: started.elapsed(),
    })
}

/// A daemon that the program leaves behind keeps the pipes open, so their end cannot be waited for.
async fn wait_while_reading(group: &mut ProcessGroup, reading: impl Future<Output = ()>) -> io::Result<ExitStatus> {
    let mut reading = pin!(reading);
    tokio::select! {
        () = &mut reading => group.wait_for_leader().await,
        status = group.wait_for_leader() => {
            tokio::time::timeout(LAST_OUTPUT_WAIT, reading).await.ok();
            status
        }
    }
}
