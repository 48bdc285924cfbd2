use didi_core::{Destroy, Error, FollowUp, Op, Policy, Remedy, Result, Status, register};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::IN_EDITOR;

/// Undo the newest action in the editor, as its Undo menu does. That may be the person's: the
/// answer names what was undone.
#[skip_serializing_none]
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Undo {
    /// An entry of the change journal. This version keeps no journal, and refuses any.
    #[schemars(range(min = 1))]
    pub journal_entry: Option<u64>,
}

/// Redo the action that was last undone in the editor.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Redo {}

/// An action that was undone or redone.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Stepped {
    /// Its name.
    pub action: String,
    /// Whose history it is in.
    pub history: History,
    /// Whether the open scene now matches its file.
    pub scene_saved: bool,
    /// Saving, if it does not.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub follow_up: Vec<FollowUp>,
}

/// One of the editor's undo histories.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum History {
    /// The open scene's.
    Scene,
    /// The one for settings and resource files.
    Global,
    /// The one for edits to a running game.
    Remote,
}

impl Op for Undo {
    const NAME: &'static str = "editor_undo";
    const POLICY: Policy = IN_EDITOR;
    type Effect = Destroy;
    type Output = Stepped;

    fn check(&self) -> Result<()> {
        self.journal_entry.map_or(Ok(()), |entry| {
            let message =
                format!("There is no journal entry {entry}. Leave journal_entry out to undo the newest action.");
            Err(Error::new(Status::NOT_FOUND, message, Remedy::field("journal_entry")))
        })
    }
}

impl Op for Redo {
    const NAME: &'static str = "editor_redo";
    const POLICY: Policy = IN_EDITOR;
    type Effect = Destroy;
    type Output = Stepped;
}
register!(Undo, Redo);
