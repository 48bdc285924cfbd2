use didi_core::{Op, Policy, Read, register};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{NodeSummary, SceneFile};
use crate::IN_EDITOR;

/// List the nodes that the person has selected in the editor. Use it when they say "this node".
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct GetSelection {}

/// The selected nodes.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Selection {
    /// The first 256 in the open scene, with paths from its root.
    pub selected: Vec<NodeSummary>,
    /// How many are selected in all.
    pub selected_total: usize,
    /// Whether some are not listed.
    pub truncated: bool,
    /// The open scene.
    #[serde(flatten)]
    pub scene: SceneFile,
}

impl Op for GetSelection {
    const NAME: &'static str = "scene_get_selection";
    const POLICY: Policy = IN_EDITOR;
    type Effect = Read;
    type Output = Selection;
}
register!(GetSelection);
