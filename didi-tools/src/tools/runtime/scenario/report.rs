//! How a run went.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use crate::requests::runtime::{Fault, Reading, Trace};

pub(super) const GAME_ENDED: &str = "game_ended";

/// A verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// All that was checked holds.
    Pass,
    /// Something does not, or could not be checked.
    Fail,
    /// Nothing was checked.
    Inconclusive,
}

/// One step that was run.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct StepReport {
    /// Its place, from 0.
    pub index: usize,
    /// Its kind.
    pub kind: String,
    /// Its label.
    pub label: Option<String>,
    /// How many frames the game had run after it.
    pub frame: u64,
    /// What it read.
    pub value: Option<Value>,
    /// What a false expression compared.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub operands: IndexMap<String, Value>,
    /// How many of its events were for a later frame than its last, and so were not sent.
    pub dropped_input_events: Option<usize>,
    /// The invariant that was false after it.
    pub broken_invariant: Option<String>,
    /// The code of its refusal, if that is why it failed.
    pub error_code: Option<String>,
    /// Why it failed.
    pub failure: Option<String>,
}

impl StepReport {
    pub(super) fn has_game_ended(&self) -> bool {
        self.error_code.as_deref() == Some(GAME_ENDED)
    }

    pub(super) fn fail(&mut self, failure: String, reading: Reading) {
        self.failure = Some(failure);
        if let Some(read) = reading.result {
            self.value = Some(read.value);
            self.operands = read.operands;
        }
    }

    pub(super) fn break_invariant(&mut self, reading: Reading) {
        self.broken_invariant = Some(reading.name.clone());
        self.fail(format!("The invariant `{}` is false.", reading.name), reading);
    }

    /// Its failure, with its place and its values.
    pub(super) fn explain(&self) -> Option<String> {
        let Self { index, kind, frame, .. } = self;
        let values: String = self
            .operands
            .iter()
            .map(|(operand, value)| format!(" `{operand}` is {:.500}.", value.to_string()))
            .collect();
        Some(format!(
            "Step {index} ({}) failed at frame {frame}: {}{values}",
            self.label.as_ref().unwrap_or(kind),
            self.failure.as_ref()?
        ))
    }
}

/// The answer of `runtime_run_scenario`.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Report {
    /// The scenario's name.
    pub name: String,
    /// Its verdict.
    pub verdict: Outcome,
    /// The same in words.
    pub summary: String,
    /// The scene that was run.
    pub scene_path: String,
    /// The seed.
    pub seed: i64,
    /// False if the game had a window.
    pub headless: bool,
    /// How many assertions held.
    pub assertions: usize,
    /// How many frames ran.
    pub frames: u64,
    /// In real time.
    pub duration_ms: u64,
    /// Up to the first that failed.
    pub steps: Vec<StepReport>,
    /// What the traced values and signals did.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub trace: Vec<Trace>,
    /// Whether the game crashed.
    #[serde(default, skip_serializing_if = "crate::requests::fields::is_false")]
    pub crashed: bool,
    /// The errors that the game logged, apart from those in `allowed_errors`.
    pub errors: Vec<Fault>,
    /// Its last lines, if it failed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub output_tail: Vec<String>,
    /// The files whose newest edits are only in the editor, and so were not tested.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unsaved_files: Vec<String>,
    /// Where the run is recorded.
    pub record: Option<String>,
    /// Where the scenario was saved.
    pub saved_to: Option<String>,
    /// What the plot leaves out.
    pub plot_message: Option<String>,
    /// Why some pictures are missing.
    pub captures_failed: Option<String>,
}
