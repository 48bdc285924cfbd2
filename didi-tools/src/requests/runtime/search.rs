//! What a search asks of the games that it plays.

use didi_core::{Op, Policy, Write};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{IN_GAME, InputEvent, Moment, StepEnd};

/// Plays one run of a search.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[doc(hidden)]
pub struct PlayRun {
    /// Each after its frame, counted from this request, and in that order.
    pub events: Vec<(u32, InputEvent)>,
    pub frames: u32,
    /// The run ends after this much real time, so a game that answers much later has frozen.
    pub time_limit_ms: u64,
    pub goal: Option<String>,
    pub score: Option<String>,
    pub run_scripts: bool,
    pub stop_on_engine_error: bool,
}

/// The highest score of a run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[doc(hidden)]
pub struct Peak {
    pub score: f64,
    /// When it was first reached.
    pub frame: u32,
}

/// A run that has ended.
#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[doc(hidden)]
pub struct PlayedRun {
    pub end: StepEnd,
    pub frames: u32,
    pub peak: Option<Peak>,
    /// Why the goal could not be read, if it never could.
    pub goal_error: Option<String>,
    /// The same of the score.
    pub score_error: Option<String>,
}

impl Op for PlayRun {
    const NAME: &'static str = "runtime_play_run";
    const POLICY: Policy = IN_GAME;
    type Effect = Write;
    type Output = PlayedRun;
}

/// Starts a scene afresh, as a launch does, but in the same process. Autoloads and static variables stay as they are.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[doc(hidden)]
pub struct RestartScene {
    pub scene_path: String,
    pub seed: i64,
    /// How many frames to run between the two scenes.
    pub idle_frames: u32,
}

impl Op for RestartScene {
    const NAME: &'static str = "runtime_restart_scene";
    const POLICY: Policy = IN_GAME;
    type Effect = Write;
    type Output = Moment;
}
