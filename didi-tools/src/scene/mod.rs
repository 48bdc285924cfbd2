//! The scene that is open in the editor, and scenes read from their files.

#[cfg(feature = "server")]
pub(crate) mod built;
mod files;
#[cfg(feature = "server")]
mod from_file;
mod hierarchy;
mod nodes;
mod properties;
mod selection;
mod tree;

use didi_core::FollowUp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::{files::*, hierarchy::*, nodes::*, properties::*, selection::*, tree::Tree};
use crate::is_false;

/// The answer of a tool that changed the open scene as one undo step, and did not save it.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Edit<T> {
    /// What was read back after the change.
    #[serde(flatten)]
    pub result: T,
    undo_redo_registered: bool,
    scene_saved: bool,
    limitation: String,
    follow_up: [FollowUp; 1],
}

impl<T> Edit<T> {
    /// Reports `result` as undoable and unsaved.
    pub fn unsaved(result: T) -> Self {
        let limitation = "The change is in the editor, not yet in the file.".into();
        Self { result, undo_redo_registered: true, scene_saved: false, limitation, follow_up: [save_step()] }
    }
}

/// The step that is left when the open scene has unsaved changes.
pub fn save_step() -> FollowUp {
    FollowUp::new("save", "The scene has unsaved changes.").by("editor_save_scene")
}

/// Which scene an answer is about.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SceneFile {
    /// Null for a scene that has never been saved.
    pub scene_file_path: Option<String>,
    /// Present when the scene has never been saved.
    #[serde(default, skip_serializing_if = "is_false")]
    pub scene_is_unsaved: bool,
}

/// A node, by path and class.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct NodeSummary {
    /// Its path.
    pub node_path: String,
    /// Its engine class.
    pub class: String,
    /// Its name.
    pub name: String,
}

fn scene_root() -> String {
    "/root".into()
}
