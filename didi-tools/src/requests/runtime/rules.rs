//! What a scenario demands of its game on every frame.

use didi_core::{Op, Policy, Read, Write};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{IN_GAME, Moment, Reading};

/// Sets the rules for every step from now on.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[doc(hidden)]
pub struct SetRules {
    /// A step ends after a frame in which one of these expressions is false.
    pub invariants: Vec<String>,
    /// An error whose message holds one of these texts does not end a step.
    pub allowed_errors: Vec<String>,
    pub run_scripts: bool,
}

impl Op for SetRules {
    const NAME: &'static str = "runtime_set_rules";
    const POLICY: Policy = IN_GAME;
    type Effect = Write;
    type Output = Moment;
}

/// Asks how the invariants have fared.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[doc(hidden)]
pub struct ReadInvariants {}

/// The invariants that have not held.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[doc(hidden)]
pub struct InvariantReadings {
    /// The first that was false.
    pub broken: Option<Reading>,
    /// Those that could not be read on any frame.
    pub never_read: Vec<Reading>,
}

impl Op for ReadInvariants {
    const NAME: &'static str = "runtime_read_invariants";
    const POLICY: Policy = IN_GAME;
    type Effect = Read;
    type Output = InvariantReadings;
}
