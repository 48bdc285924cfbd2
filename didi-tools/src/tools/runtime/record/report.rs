//! How a recording went.

use std::fmt::{self, Write};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{Difference, LikelyCause, play::Played};
use crate::tools::runtime::scenario::report::Outcome;

/// Why the play ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RecordingEnd {
    /// The person closed the window.
    Closed,
    /// The game quit.
    Quit,
    /// The game crashed.
    Crashed,
    /// `runtime_stop` or another program ended the game.
    Killed,
    /// The call was cancelled, or the command got a Ctrl-C.
    Stopped,
    /// `max_seconds` passed.
    TimeLimit,
    /// A scenario holds no more events.
    Full,
}

/// What follows "until".
impl fmt::Display for RecordingEnd {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Closed => "the window was closed",
            Self::Quit => "the game quit",
            Self::Crashed => "the game crashed",
            Self::Killed => "the game was ended from outside",
            Self::Stopped => "it was stopped",
            Self::TimeLimit => "the time was up",
            Self::Full => "a scenario could hold no more",
        })
    }
}

/// How the replay of a recording went.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Replayed {
    /// Whether every replay gave the recorded game's state and errors.
    pub same_state: bool,
    /// How many replays did.
    pub same_runs: u32,
    /// A replay ends at its first failure.
    pub frames_compared: u64,
    /// The first few properties that differed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub differences: Vec<Difference>,
    /// How else it differed.
    pub mismatch: Option<String>,
    /// The likeliest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub likely_causes: Vec<LikelyCause>,
    /// The scenario's verdict.
    pub verdict: Outcome,
    /// Why it fails.
    pub failure: Option<String>,
}

/// A short scenario that fails as the recording does.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Shrunk {
    /// Its file.
    pub saved_to: String,
    /// Its input events.
    pub events: usize,
    /// Its length.
    pub frames: u64,
    /// Whether more time might have given a shorter one.
    pub out_of_time: bool,
}

/// The answer of `runtime_record_scenario`.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RecordingReport {
    /// All of it in words, with a line for each finding.
    pub summary: String,
    /// The scenario's file.
    pub saved_to: String,
    /// False if the scenario needs a window to repeat.
    pub headless: bool,
    /// The input events that the game got.
    pub events: usize,
    /// The frames that it ran.
    pub frames: u64,
    /// How long the person played.
    pub duration_ms: u64,
    /// Why they played no longer.
    pub ended: RecordingEnd,
    /// How the replay went.
    pub replay: Option<Replayed>,
    /// Why there was none.
    pub not_replayed: Option<String>,
    /// If the scenario fails.
    pub shrunk: Option<Shrunk>,
    /// Why a scenario that fails was not shrunk.
    pub not_shrunk: Option<String>,
    /// The scenarios of earlier recordings, whose servers had ended before saving them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub recovered: Vec<String>,
    /// The files whose newest edits are only in the editor, and so were not played.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unsaved_files: Vec<String>,
}

impl RecordingReport {
    pub(super) fn new(played: &Played, saved_to: String, headless: bool) -> Self {
        Self {
            summary: String::new(),
            saved_to,
            headless,
            events: played.tape.events.len(),
            frames: played.tape.frames,
            duration_ms: played.time.as_millis() as u64,
            ended: played.end,
            replay: None,
            not_replayed: None,
            shrunk: None,
            not_shrunk: None,
            recovered: Vec::new(),
            unsaved_files: Vec::new(),
        }
    }

    /// Whether the scenario both repeats and passes.
    pub fn is_ok(&self) -> bool {
        self.replay.as_ref().is_some_and(|replay| replay.same_state && replay.verdict == Outcome::Pass)
    }

    pub(super) fn with_summary(mut self) -> Self {
        let mut summary = String::new();
        self.write_summary(&mut summary).ok();
        self.summary = summary.trim_end().into();
        self
    }

    fn write_summary(&self, out: &mut String) -> fmt::Result {
        let Self { frames, ended, saved_to, .. } = self;
        writeln!(out, "Recorded {} in {frames} frames, until {ended}. Saved as {saved_to}.", events(self.events))?;
        if let Some(replay) = &self.replay {
            replay.write_summary(out, self.headless)?;
        }
        if let Some(reason) = &self.not_replayed {
            writeln!(out, "It was not replayed. {reason}")?;
        }
        if let Some(Shrunk { saved_to, events: count, frames, out_of_time }) = &self.shrunk {
            writeln!(out, "{saved_to} fails in the same way, with {} in {frames} frames.", events(*count))?;
            if *out_of_time {
                writeln!(out, "The time for shrinking ran out, so there may be a shorter one.")?;
            }
        }
        if let Some(reason) = &self.not_shrunk {
            writeln!(out, "It was not shrunk. {reason}")?;
        }
        for path in &self.recovered {
            writeln!(out, "An earlier recording had been cut off. It is now saved as {path}.")?;
        }
        if !self.unsaved_files.is_empty() {
            writeln!(out, "The game ran without the unsaved edits of {}.", self.unsaved_files.join(", "))?;
        }
        Ok(())
    }
}

impl Replayed {
    fn write_summary(&self, out: &mut String, headless: bool) -> fmt::Result {
        let replay = if self.same_runs > 0 { format!("Replay {}", self.same_runs + 1) } else { "The replay".into() };
        match (self.differences.first(), &self.mismatch, self.same_runs) {
            (Some(first), ..) => writeln!(out, "{replay} differed {first}.")?,
            (None, Some(mismatch), _) => writeln!(out, "{replay} differed: {mismatch}")?,
            (None, None, 1) => writeln!(out, "The replay gave the same state, over {} frames.", self.frames_compared)?,
            (None, None, runs) => {
                writeln!(out, "All {runs} replays gave the same state, over {} frames.", self.frames_compared)?;
            }
        }
        for cause in &self.likely_causes {
            writeln!(out, "Likely cause: {cause}")?;
        }
        if !self.same_state && self.likely_causes.is_empty() {
            writeln!(out, "No likely cause was found in the game's scripts.")?;
        }
        if !headless {
            writeln!(out, "The game runs differently without a window, so the scenario has `headless` set to false.")?;
        }
        match &self.failure {
            Some(failure) => writeln!(out, "The scenario fails. {failure}"),
            None => writeln!(out, "The scenario passes."),
        }
    }
}

fn events(count: usize) -> String {
    if count == 1 { "1 event".into() } else { format!("{count} events") }
}
