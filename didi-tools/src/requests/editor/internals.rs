//! The parts of the editor that the addon relies on, and that are no public API of Godot's.

use didi_core::{Op, Policy, Read};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::requests::policies::IN_EDITOR;

/// Test each such part in the running editor. It is not listed as a tool.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct CheckInternals {}

/// One part that the addon relies on.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Reliance {
    /// Its name, such as `scene tabs`.
    pub part: String,
    /// What Didi cannot do without it.
    pub purpose: String,
    /// Whether it is as the addon expects.
    pub holds: bool,
}

impl Reliance {
    /// What to do about one that does not hold.
    pub const FIX: &str = "Turn off any plugin that rearranges the editor, and restart it. \
        If that does not help, use a newer Didi, or Godot 4.6.";
}

impl Op for CheckInternals {
    const NAME: &'static str = "editor_check_internals";
    const POLICY: Policy = IN_EDITOR;
    type Effect = Read;
    type Output = Vec<Reliance>;
}
