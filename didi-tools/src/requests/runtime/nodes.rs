//! Adding and finding the nodes of a running game.

use didi_core::{Error, Op, Policy, Read, Result, Toolset, Write, register};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_default::DefaultFromSerde;
use serde_with::skip_serializing_none;

use super::IN_GAME;
use crate::{
    format::value::Point,
    requests::{
        fields::number,
        scene::{Edit, InstantiateNode, Instantiated, scene_root},
    },
};

const RUNNING_NODES: Policy = IN_GAME.toolset(Toolset::new("running_nodes", "Add and find a running game's nodes."));

/// Add a node or a scene to the running game, such as an enemy to test against. It ends with the game.
///
/// Keywords: spawn, runtime, live.
///
/// Example: `{"scene_path": "res://enemy.tscn", "properties": {"position": [90, 40]}}`
// It is a tool of its own, so that a node which is meant for the open scene never ends with an attached game.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct SpawnNode {
    /// What to add.
    #[serde(flatten)]
    pub node: InstantiateNode,
}

impl Op for SpawnNode {
    const NAME: &'static str = "runtime_add_node";
    const POLICY: Policy = RUNNING_NODES;
    type Effect = Write;
    type Output = Edit<Instantiated>;

    fn check(&self) -> Result<()> {
        self.node.check()
    }
}

/// Find the running game's nodes by class, script or group, with their paths and positions.
///
/// Keywords: spawned, all enemies, instances, live, search.
///
/// Example: `{"group": "enemies"}`
#[skip_serializing_none]
#[derive(Debug, DefaultFromSerde, Serialize, Deserialize, JsonSchema)]
pub struct FindNodes {
    /// An engine class or a class_name, with its subclasses.
    #[schemars(length(min = 1, max = 1024))]
    pub class: Option<String>,
    /// A script's file, with the scripts that extend it.
    #[schemars(length(min = 1, max = 1024))]
    pub script: Option<String>,
    /// A group.
    #[schemars(length(min = 1, max = 1024))]
    pub group: Option<String>,
    /// Only those from this node down.
    #[serde(default = "scene_root")]
    pub root_path: String,
    /// The most to list.
    #[serde(default = "number::<usize, 50>")]
    #[schemars(range(min = 1, max = 4096))]
    pub max_results: usize,
}

/// The nodes that fit all that was asked.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct FoundNodes {
    /// In the order of the tree.
    pub nodes: Vec<FoundNode>,
    /// How many fit.
    pub count: usize,
    /// Whether some are not listed. Raise `max_results`, or narrow with `root_path`.
    pub truncated: bool,
    /// If nothing is in the group, the first 64 groups that do have members.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub known_groups: Vec<String>,
}

/// A node of a running game.
#[skip_serializing_none]
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct FoundNode {
    /// Its path.
    pub path: String,
    /// Its engine class.
    pub class: String,
    /// Its script's file.
    pub script: Option<String>,
    /// Its global position, if it has one.
    pub position: Option<Point>,
}

impl Op for FindNodes {
    const NAME: &'static str = "runtime_find_nodes";
    const POLICY: Policy = RUNNING_NODES;
    type Effect = Read;
    type Output = FoundNodes;

    fn check(&self) -> Result<()> {
        if self.class.is_none() && self.script.is_none() && self.group.is_none() {
            return Err(Error::invalid("class", "Give class, script or group. runtime_get_tree lists every node."));
        }
        Ok(())
    }
}
register!(SpawnNode, FindNodes);
