//! Recording what a person plays.
//!
//! The game writes two files as it runs, with a JSON value on each line, so that a crash loses nothing. The *tape* has
//! the input. The *state log* has what changed in each frame, and is compared with that of a replay.

use std::path::PathBuf;

use didi_core::{Op, Policy, Write};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{IN_GAME, InputEvent, Moment};

/// Set for a game in lockstep that a person is to play.
#[doc(hidden)]
pub const RECORDING_VARIABLE: &str = "DIDI_RECORDING";

/// Lets a game in lockstep run at normal speed, and has it add its input to a tape.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[doc(hidden)]
pub struct RecordInput {
    pub file: PathBuf,
    /// The game ends once it has had this many.
    pub max_events: usize,
}

impl Op for RecordInput {
    const NAME: &'static str = "runtime_record_input";
    const POLICY: Policy = IN_GAME;
    type Effect = Write;
    type Output = Moment;
}

/// A line of a tape.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[doc(hidden)]
pub enum TapeEntry {
    /// The game is about to get this event.
    Input(Box<InputEvent>),
    /// A frame has ended.
    Frame,
    /// The first error since the scene was ready has been logged.
    Error,
    Disturbance(Disturbance),
    /// The person has closed the window.
    Closed,
    /// The tape has as many events as it may.
    Full,
}

/// Something that happened to a recorded game, and that no replay can repeat.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[doc(hidden)]
pub enum Disturbance {
    FocusLost,
    Resized,
    /// An event of this class, which a scenario cannot hold.
    OtherInput(String),
}

/// Has a game write a state log: a line now, and another after each frame.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[doc(hidden)]
pub struct RecordState {
    pub file: PathBuf,
}

impl Op for RecordState {
    const NAME: &'static str = "runtime_record_state";
    const POLICY: Policy = IN_GAME;
    type Effect = Write;
    type Output = Moment;
}

/// A line of a state log. Nodes go by the order in which they entered the tree, since generated names vary.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[doc(hidden)]
pub struct StateChanges {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub added: Vec<LoggedNode>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub removed: Vec<u64>,
    /// A node's number, a property, and its new value.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<(u64, String, String)>,
    /// The frames that it takes to read every node, if there are too many to read in each frame.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frames_per_round: Option<u64>,
}

/// A node that has entered the tree.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[doc(hidden)]
pub struct LoggedNode {
    pub number: u64,
    pub path: String,
    pub class: String,
    /// Empty if it has none.
    pub script: String,
}
