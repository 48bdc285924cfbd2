//! All that has been done to a game in lockstep, so that another game can do the same.

use std::{
    ops::Range,
    path::PathBuf,
    sync::{Mutex, MutexGuard, PoisonError},
    time::SystemTime,
};

use didi_core::{HostRequest, Op};
use serde_json::value::{RawValue, to_raw_value};

use crate::{
    process::Scratch,
    requests::runtime::{RunFrames, SetPaused, Stepped, StopGame},
};

const MAX_BYTES: usize = 32 << 20;

/// How a game was started.
pub(crate) struct Origin {
    pub godot: PathBuf,
    /// `None` stands for the main scene.
    pub scene: Option<String>,
    pub seed: i64,
    pub headless: bool,
    pub extra_args: Vec<String>,
    /// Whether its `user://` was other than empty.
    pub has_user_data: bool,
    pub time: SystemTime,
    /// Holds what the game found in `user://`.
    pub folder: Scratch,
}

#[derive(Clone)]
pub(crate) struct RecordedRequest {
    pub op: &'static str,
    pub arguments: Box<RawValue>,
    /// The frames that the game ran for it.
    pub frames: Range<u64>,
    pub was_refused: bool,
    /// Whether it is a step that ended because its condition held.
    pub met_condition: bool,
}

impl RecordedRequest {
    /// A step without input.
    pub(crate) fn wait(frames: Range<u64>) -> Option<Self> {
        let arguments = to_raw_value(&RunFrames::default()).ok()?;
        Some(Self { op: RunFrames::NAME, arguments, frames, was_refused: false, met_condition: false })
    }

    /// Its arguments, if it is an `O`.
    pub(crate) fn as_op<O: Op>(&self) -> Option<O> {
        if self.op == O::NAME { serde_json::from_str(self.arguments.get()).ok() } else { None }
    }

    pub(crate) fn frame_count(&self) -> u32 {
        u32::try_from(self.frames.end - self.frames.start).unwrap_or(u32::MAX)
    }

    /// The arguments that repeat it. A step runs as many frames as it did, however long those take.
    pub(crate) fn exact_arguments(&self) -> Box<RawValue> {
        let Some(step) = self.as_op::<RunFrames>() else { return self.arguments.clone() };
        let mut exact = RunFrames {
            frames: Some(self.frame_count()),
            events: step.events,
            timeout_seconds: u64::MAX,
            ..RunFrames::default()
        };
        // The scripts that its expressions ran may have changed the game.
        if step.run_scripts {
            let RunFrames { until, context_node, probes, trace, .. } = step;
            exact = RunFrames { until, context_node, probes, trace, run_scripts: true, ..exact };
        }
        to_raw_value(&exact).unwrap_or_else(|_| self.arguments.clone())
    }
}

pub(crate) struct Recording {
    pub origin: Origin,
    pub session_id: String,
    log: Mutex<Log>,
}

enum Log {
    Whole {
        requests: Vec<RecordedRequest>,
        bytes: usize,
    },
    /// With the reason, as the end of a sentence about the game.
    Abandoned(&'static str),
}

/// What came of a request.
pub(super) enum Fate<'a> {
    /// With the game's frame after it.
    Answered(Option<&'a RawValue>, u64),
    /// The game may have crashed in it.
    Lost,
}

impl Recording {
    pub(crate) fn new(origin: Origin, session_id: &str) -> Self {
        let log = Mutex::new(Log::Whole { requests: Vec::new(), bytes: 0 });
        Self { origin, session_id: session_id.into(), log }
    }

    fn log(&self) -> MutexGuard<'_, Log> {
        self.log.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds a request that the game has run. A refused one counts too, since it may have been refused halfway.
    pub(super) fn add(&self, request: &HostRequest<'_>, fate: Fate<'_>) {
        let mut log = self.log();
        let Log::Whole { requests, bytes } = &mut *log else { return };
        let start = requests.last().map_or(0, |last| last.frames.end);
        let mut recorded = RecordedRequest {
            op: request.op,
            arguments: request.arguments.to_owned(),
            frames: start..start,
            was_refused: false,
            met_condition: false,
        };
        match fate {
            Fate::Answered(answer, frame) => {
                recorded.frames.end = frame.max(start);
                recorded.was_refused = answer.is_none();
                recorded.met_condition = request.op == RunFrames::NAME && answer.is_some_and(has_met_condition);
            }
            Fate::Lost => recorded.frames.end += recorded.as_op::<RunFrames>().map_or(0, |step| step.limit().into()),
        }

        if !request.mutates {
            // Some reads run frames, such as a profile.
            if !recorded.frames.is_empty() {
                requests.extend(RecordedRequest::wait(recorded.frames));
            }
            return;
        }
        *bytes += request.arguments.get().len();
        if *bytes > MAX_BYTES {
            *log = Log::Abandoned("has had too many calls to replay");
        } else if recorded.as_op::<SetPaused>().is_some_and(|op| !op.paused) {
            *log = Log::Abandoned("has run in real time, which cannot be replayed");
        } else if request.op != StopGame::NAME {
            requests.push(recorded);
        }
    }

    /// The changes so far, or why they cannot be replayed.
    pub(crate) fn requests(&self) -> Result<Vec<RecordedRequest>, &'static str> {
        match &*self.log() {
            Log::Whole { requests, .. } => Ok(requests.clone()),
            Log::Abandoned(reason) => Err(reason),
        }
    }
}

fn has_met_condition(answer: &RawValue) -> bool {
    serde_json::from_str(answer.get()).is_ok_and(|stepped: Stepped| stepped.condition_met == Some(true))
}
