//! Passing unsaved edits from an editor that Didi started to the person's. These are not listed as tools.

use didi_core::{Destroy, Op, Policy};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{EditId, UnsavedEdit};
use crate::requests::{policies::IN_EDITOR, scene::SceneMoves};

/// End the editor, as [`Quit`](super::Quit) does, and say how another can go on with its unsaved edits.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[doc(hidden)]
pub struct GiveUpEdits {}

impl Op for GiveUpEdits {
    const NAME: &'static str = "editor_give_up_edits";
    const POLICY: Policy = IN_EDITOR;
    type Effect = Destroy;
    type Output = TakeOverEdits;
}

/// Load another editor's unsaved edits, as unsaved edits of this one.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[doc(hidden)]
pub struct TakeOverEdits {
    /// The scene that was in front comes last.
    pub scenes: Vec<UnsavedFile>,
    /// The resource files that were edited through those scenes.
    pub resources: Vec<UnsavedFile>,
}

/// A file whose newest version is a copy that another editor has made.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[doc(hidden)]
pub struct UnsavedFile {
    /// The file itself.
    pub path: String,
    /// The copy's `res://` path.
    pub copy: String,
    /// Of the content that the edits were made to.
    pub digest: Option<u64>,
    /// For a scene, the nodes that have moved, which its next save has to repair the project for.
    pub moves: Option<SceneMoves>,
    /// For a scene, the last edit that the copy has from each editor.
    pub edits: Vec<EditId>,
}

impl Op for TakeOverEdits {
    const NAME: &'static str = "editor_take_over_edits";
    const POLICY: Policy = IN_EDITOR;
    type Effect = Destroy;
    /// An edit for each scene that was taken over. Every other file keeps its copy.
    type Output = Vec<UnsavedEdit>;
}
