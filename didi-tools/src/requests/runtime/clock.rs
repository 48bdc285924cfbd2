//! Pausing, stepping and stopping.

use std::time::Duration;

use didi_core::{Destroy, Mode, Op, Policy, Read, Result, register};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_default::DefaultFromSerde;
use serde_with::skip_serializing_none;

use super::{DetailedTrace, IN_GAME, InputEvent, Irreversible, Plot, Probe, Reading, Trace, TraceItem};
use crate::{
    format::{expression, names::NodePath},
    requests::{
        fields::number,
        vision::{Overlay, Photos, Strip},
    },
};

/// Where a game stands.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Moment {
    /// Whether it is paused.
    pub paused: bool,
    /// Whether it was launched in lockstep.
    pub lockstep: bool,
    /// How many frames it has run, without those for which a tool had paused it.
    pub frame: u64,
    /// The engine's count, which goes on in a paused tree.
    pub physics_frames: u64,
}

/// Asks where a game stands. It answers once its scene is ready.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct GetMoment {
    /// How long that may take.
    pub patience_seconds: u64,
}

impl Op for GetMoment {
    const NAME: &'static str = "runtime_get_moment";
    const POLICY: Policy = IN_GAME;
    type Effect = Read;
    type Output = Moment;

    fn extra_time(&self) -> Duration {
        Duration::from_secs(self.patience_seconds)
    }
}

/// Pause or resume the game. Input sent meanwhile waits for its next frame.
///
/// Keywords: freeze, unpause, suspend.
///
/// Example: `{"paused": true}`
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct SetPaused {
    /// False lets it run in real time.
    pub paused: bool,
}

/// A game that was paused or resumed.
#[skip_serializing_none]
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Paused {
    /// `paused` or `running`.
    pub status: String,
    /// Where it stands.
    #[serde(flatten)]
    pub moment: Moment,
    /// How many events had waited for it to resume.
    pub released_input_events: Option<usize>,
}

impl Op for SetPaused {
    const NAME: &'static str = "runtime_set_paused";
    const POLICY: Policy = IN_GAME.core().idempotent();
    type Effect = Destroy;
    type Output = Paused;
}

/// Run a paused game for some frames, or until a condition holds, and pause it again. It can send
/// input first and read values after.
///
/// Keywords: advance, next frame, tick, wait.
#[skip_serializing_none]
#[derive(Debug, DefaultFromSerde, Serialize, Deserialize, JsonSchema)]
pub struct RunFrames {
    /// How many. With `until` it is the most, and 600 unless given.
    #[schemars(range(min = 1, max = 1_000_000), extend("default" = 1))]
    pub frames: Option<u32>,
    /// Stop when this holds: $Player.is_on_floor().
    pub until: Option<String>,
    /// The `node` of `until`.
    pub context_node: Option<NodePath>,
    /// As runtime_inject_input takes them: {type: action, action_name, hold_frames, at_frame, every_frames},
    /// {type: click, text or target_node}, {type: drag, from, to}, key, text, scroll.
    #[serde(default)]
    #[schemars(length(max = 256))]
    #[schemars(extend("x-unlisted" = "items"))]
    pub events: Vec<InputEvent>,
    /// What to read after the last frame.
    #[serde(default)]
    #[schemars(length(max = 32))]
    pub probes: Vec<Probe>,
    /// Expressions or signals to follow on every frame: ["$Player.velocity", "$Player.hit"].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("x-unlisted" = "items"))]
    pub trace: Vec<TraceItem>,
    /// Draw the trace.
    pub plot: Option<Plot>,
    /// Allow scripts' getters and methods.
    #[serde(default)]
    pub run_scripts: bool,
    /// Stop on an engine error.
    #[serde(default)]
    pub stop_on_engine_error: bool,
    /// Stop after this much real time.
    #[serde(default = "number::<u64, 20>")]
    #[schemars(range(min = 1, max = 3600))]
    pub timeout_seconds: u64,
    /// Show so many of the frames in one picture.
    #[schemars(range(min = 1, max = 36))]
    pub strip: Option<u32>,
    /// Zoom in and follow this node.
    pub strip_node: Option<NodePath>,
    /// As viewport_capture_frame takes them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("x-unlisted" = "items"))]
    pub overlays: Vec<Overlay>,
}

impl RunFrames {
    /// The most frames that it runs.
    pub fn limit(&self) -> u32 {
        self.frames.unwrap_or(if self.until.is_some() { 600 } else { 1 })
    }

    /// The most pictures that it takes, if it asks for any.
    pub fn strip_length(&self) -> Option<u32> {
        let is_implied = self.strip_node.is_some() || !self.overlays.is_empty();
        self.strip.or(is_implied.then_some(Strip::USUAL_COUNT))
    }
}

/// Why frames stopped running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "their names say it, and schemas stay short")]
pub enum StepEnd {
    FramesElapsed,
    ConditionMet,
    EngineError,
    #[schemars(skip)]
    InvariantBroken,
    Timeout,
}

/// Frames that were run.
#[skip_serializing_none]
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Stepped {
    /// `stepped`.
    pub status: String,
    /// How many.
    pub frames: u32,
    /// Why no more.
    pub stopped_reason: StepEnd,
    /// Whether `until` holds.
    pub condition_met: Option<bool>,
    /// Its last reading, if it does not.
    pub condition: Option<Reading>,
    /// In the order asked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub probes: Vec<Reading>,
    /// In the order asked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub trace: Vec<Trace>,
    /// Where the game stands.
    #[serde(flatten)]
    pub moment: Moment,
    /// How many events reached it.
    pub released_input_events: usize,
    /// How many were for a frame that the step did not reach. They are not sent later.
    pub dropped_input_events: Option<usize>,
    /// The strip, which the server takes out and attaches as an image.
    #[schemars(skip)]
    pub photos: Option<Photos>,
    /// What the server takes out and draws, if a plot is wanted.
    #[schemars(skip)]
    pub detailed_trace: Option<DetailedTrace>,
}

impl Op for RunFrames {
    const NAME: &'static str = "runtime_step";
    const POLICY: Policy = IN_GAME.core().lean();
    type Effect = Destroy;
    type Output = Stepped;

    fn check(&self) -> Result<()> {
        self.until.as_deref().map(expression::parse).transpose().map_err(|error| error.blaming("until"))?;
        TraceItem::check_all(&self.trace)?;
        Plot::check(self.plot, &self.trace)?;
        InputEvent::check_all(&self.events).and_then(|()| Probe::check_all(&self.probes))
    }

    fn extra_time(&self) -> Duration {
        let for_pictures = if self.strip_length().is_some() { 90 } else { 0 };
        Duration::from_secs(self.timeout_seconds.saturating_add(for_pictures))
    }
}

/// Run exactly so many physics ticks of a paused game, each of `delta` seconds. Scripts run too.
///
/// Keywords: advance, fall, settle, gravity, timestep.
#[derive(Debug, DefaultFromSerde, Serialize, Deserialize, JsonSchema)]
pub struct SimulateSteps {
    /// How many ticks.
    #[serde(default = "number::<u32, 1>")]
    #[schemars(range(min = 1, max = 600))]
    pub steps: u32,
    /// The length of each.
    #[serde(default = "usual_tick")]
    #[schemars(range(min = 0.000_001, max = 0.25))]
    pub delta: f64,
}

fn usual_tick() -> f64 {
    0.016_666_7
}

/// Ticks that were run.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Simulated {
    /// As asked.
    pub requested_steps: u32,
    /// As counted.
    pub completed_steps: u32,
    /// As the engine passed it to nodes.
    pub delta: f64,
    /// `completed`.
    #[serde(flatten)]
    pub outcome: Irreversible,
}

impl Op for SimulateSteps {
    const NAME: &'static str = "physics_simulate_step";
    const POLICY: Policy = IN_GAME;
    type Effect = Destroy;
    type Output = Simulated;

    fn extra_time(&self) -> Duration {
        Duration::from_millis(100) * self.steps
    }
}

/// End the game. One that runtime_launch started is killed if it does not answer, and its output stays readable.
///
/// Keywords: quit, close, kill.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct StopGame {
    /// What it should exit with.
    #[serde(default)]
    pub exit_code: u8,
}

/// A game that was told to end.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Stopped {
    /// `stopping`; or, once it is seen to have ended, `stopped` or `killed`.
    pub status: String,
    /// Always true.
    pub shutdown_requested: bool,
    /// What it was asked to exit with, or did. Null if it had no say.
    pub exit_code: Option<i32>,
}

impl Stopped {
    /// With this status.
    pub fn new(status: &str, exit_code: Option<i32>) -> Self {
        Self { status: status.into(), shutdown_requested: true, exit_code }
    }
}

impl Op for StopGame {
    const NAME: &'static str = "runtime_stop";
    const POLICY: Policy = IN_GAME.without_host(Mode::Local).core().lean().interrupts();
    type Effect = Destroy;
    type Output = Stopped;
}
register!(SetPaused, SimulateSteps);
