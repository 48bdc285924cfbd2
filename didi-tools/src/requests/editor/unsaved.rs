//! How a server learns, after an editor has ended, whether an edit ended with it.

use didi_core::{Op, Policy, Read};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::requests::policies::IN_EDITOR;

/// An edit that only the editor's memory holds.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct UnsavedEdit {
    /// The scene that it is in.
    pub scene: String,
    /// Which edit it is.
    pub id: EditId,
    /// The `res://` path of a file to which the editor writes the [`EditId`] of the scene's last edit, once the scene
    /// has been saved or its edits have been taken back.
    pub receipt: String,
}

/// Tells an edit from every other.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct EditId {
    /// Which run of the editor made it.
    pub run: u64,
    /// It rises with each edit of that run.
    pub number: u64,
}

impl EditId {
    /// Whether a scene that has this edit also has `other`.
    pub fn includes(self, other: Self) -> bool {
        self.run == other.run && self.number >= other.number
    }
}

/// Ask which unsaved edits the editor has taken over from editors that have ended. It is not listed as a tool.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct FindInherited {}

/// The edits of one scene that an editor has taken over.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct InheritedEdits {
    /// The last edit from each of the editors that have ended.
    pub earlier: Vec<EditId>,
    /// The edit that stands for them in this editor.
    pub edit: UnsavedEdit,
}

impl InheritedEdits {
    /// Whether `edit` is among them.
    pub fn include(&self, edit: &UnsavedEdit) -> bool {
        self.edit.scene == edit.scene && self.earlier.iter().any(|last| last.includes(edit.id))
    }
}

impl Op for FindInherited {
    const NAME: &'static str = "editor_find_inherited";
    const POLICY: Policy = IN_EDITOR;
    type Effect = Read;
    type Output = Vec<InheritedEdits>;
}
