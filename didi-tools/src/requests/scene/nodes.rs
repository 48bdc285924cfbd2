use std::collections::BTreeMap;

use didi_core::{Confirm, Destroy, Error, Object, Op, Policy, Result, Write, register};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_default::DefaultFromSerde;
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::{Edit, NotApplied, Repairs, scene_root};
use crate::{
    format::names::NodePath,
    requests::{
        fields::{is_false, yes},
        policies::IN_EDITOR,
    },
};

/// Add a node under a parent in the open scene: a new sprite, body, light or any other class, or an instance of a
/// scene file. Give its properties in the same call, inline resources included.
///
/// Keywords: child, camera, timer, label, button, collision shape, prefab.
///
/// Example: `{"node_type": "Sprite2D", "name": "Icon", "properties": {"texture": "res://icon.svg"}}`
#[skip_serializing_none]
#[derive(Clone, Debug, DefaultFromSerde, Serialize, Deserialize, JsonSchema)]
pub struct InstantiateNode {
    /// An engine class or a script's class_name.
    #[schemars(length(min = 1))]
    pub node_type: Option<String>,
    /// A scene file to instance. Wins over node_type.
    pub scene_path: Option<String>,
    /// The node to add it under.
    #[serde(default = "scene_root")]
    pub parent_path: String,
    /// Its name. The default is its class.
    pub name: Option<String>,
    /// Values by property name, set in order: {"shape": {"type": "CircleShape2D", "radius": 8}}.
    #[serde(default)]
    pub properties: Object,
}

/// A node that was added.
#[skip_serializing_none]
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Instantiated {
    /// Its path.
    pub node_path: String,
    /// Its name.
    pub node_name: String,
    /// Its engine class.
    pub node_type: String,
    /// The scene that it is an instance of.
    pub scene_path: Option<String>,
    /// The name that was asked for, if it got another.
    pub requested_name: Option<String>,
    /// Present when it got another name.
    #[serde(default, skip_serializing_if = "is_false")]
    pub name_substituted: bool,
    /// The properties that do not hold the value given.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub properties_not_applied: Vec<PropertyNotApplied>,
    /// The properties whose values will not be in the saved scene, and why.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub properties_not_saved: BTreeMap<String, String>,
}

/// A property of a new node that does not hold the value given.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct PropertyNotApplied {
    /// Its name.
    pub property_name: String,
    /// The value given.
    pub requested_value: Value,
    /// The value held.
    pub value: Value,
    /// What happened instead.
    #[serde(flatten)]
    pub not_applied: NotApplied,
}

impl InstantiateNode {
    /// The scene to instance, if one is named.
    pub fn scene(&self) -> Option<&str> {
        self.scene_path.as_deref().filter(|path| !path.is_empty())
    }
}

impl Op for InstantiateNode {
    const NAME: &'static str = "scene_instantiate_node";
    const POLICY: Policy = IN_EDITOR.core().lean();
    type Effect = Write;
    type Output = Edit<Instantiated>;

    fn check(&self) -> Result<()> {
        if self.scene().is_none() && self.node_type.is_none() {
            return Err(Error::invalid("node_type", "Give node_type for a new node, or scene_path for an instance."));
        }
        Ok(())
    }
}
register!(InstantiateNode);

/// Remove a node and its children from the open scene. Needs confirmation if other scenes build on it.
///
/// Keywords: delete, get rid of.
///
/// Example: `{"target_node": "Slime"}`
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct RemoveNode {
    /// The node to remove.
    pub target_node: NodePath,
}

/// A branch that was removed.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Removed {
    /// The path that it had.
    pub target_node: String,
    /// How many nodes went.
    pub removed_nodes: usize,
    /// The exported variables that held one of them, and are now null.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub references_cleared: Vec<String>,
    /// What became of the paths to them.
    #[serde(flatten)]
    pub repairs: Repairs,
}

impl Op for RemoveNode {
    const NAME: &'static str = "scene_remove_node";
    const POLICY: Policy = IN_EDITOR.core().confirmed(Confirm::WhenRisky);
    type Effect = Destroy;
    type Output = Edit<Removed>;
}

/// Move a node, to make it the child of another parent. Paths to it follow, in other files on saving.
///
/// Keywords: nest, under, attach.
///
/// Example: `{"target_node": "Sword", "new_parent_path": "Player/Hand"}`
#[derive(Debug, DefaultFromSerde, Serialize, Deserialize, JsonSchema)]
pub struct ReparentNode {
    /// The node to move.
    pub target_node: NodePath,
    /// Its new parent.
    pub new_parent_path: NodePath,
    /// Keep its place in the world, rather than its local transform.
    #[serde(default = "yes")]
    pub keep_global_transform: bool,
}

/// A branch that was moved or copied.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Placed {
    /// The path that the call named.
    pub target_node: String,
    /// The path of the moved node, or of the copy.
    pub node_path: String,
    /// Its name, which differs where a sibling had it.
    pub node_name: String,
    /// What became of the paths to and from it.
    #[serde(flatten)]
    pub repairs: Repairs,
}

impl Op for ReparentNode {
    const NAME: &'static str = "scene_reparent_node";
    const POLICY: Policy = IN_EDITOR;
    type Effect = Destroy;
    type Output = Edit<Placed>;
}
register!(ReparentNode);

/// Copy a node and its children, as its next sibling, with `Copy` after its name. The two share
/// all but local-to-scene resources.
///
/// Keywords: clone, another one.
///
/// Example: `{"target_node": "Coin"}`
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct DuplicateNode {
    /// The node to copy.
    pub target_node: NodePath,
}

impl Op for DuplicateNode {
    const NAME: &'static str = "scene_duplicate_node";
    const POLICY: Policy = IN_EDITOR;
    type Effect = Write;
    type Output = Edit<Placed>;
}
register!(DuplicateNode);
