//! New nodes: of a class, from a scene file, or copied.

use std::collections::BTreeMap;

use didi_core::{Error, Plan, Result};
use didi_tools::{
    ScenePath,
    scene::{DuplicateNode, Edit, InstantiateNode, Instantiated, Placed, PropertyNotApplied},
    value::alike,
};
use godot::{
    classes::{Engine, node::DuplicateFlags, packed_scene::GenEditState},
    obj::EngineBitfield,
    prelude::*,
};
use serde_json::Value;

use super::{
    Scene, branch,
    persistence::{Held, Persistence},
    properties::{follows_layout, read_back},
};
use crate::{
    bridge::frames,
    classes::{self, Loose},
    editor::{self, Action, Step},
    files,
    property::{Intent, Planner, needs_tree},
    record::field,
    router::Planned,
};

/// One of a new node's `properties`.
struct Initial {
    name: String,
    requested: Value,
    old: Value,
    intent: Intent,
    is_stored: bool,
}

pub async fn instantiate(op: InstantiateNode) -> Result<Planned<Edit<Instantiated>>> {
    let scene = Scene::edited()?;
    let parent = scene.editable(&op.parent_path, "parent_path")?;
    let scene_path = op.scene().map(|path| ScenePath::from(path).resolved()).transpose()?;
    let node = Loose::new(match (&scene_path, op.node_type.as_deref().unwrap_or_default()) {
        (Some(path), _) => instance_of(path, &scene)?,
        (None, class) => classes::create(class, "node_type")?,
    });
    let requested_name = op.name.filter(|name| !name.is_empty());
    if let Some(name) = requested_name.as_ref().or(op.node_type.as_ref().filter(|_| scene_path.is_none())) {
        node.clone().set_name(name);
    }
    let initials = initialise(&scene, &node, op.properties)?;

    Ok(Planned::new(Plan::changing(scene.path_of(&parent), scene.summary(&parent)), async move {
        let node = node.keep();
        let mut action = Action::new(&format!("Add {}", node.get_name()));
        action.attach(&node, &parent, parent.get_child_count(), &[(node.clone(), scene.root.clone())]);
        // Some values hold only once the node knows its parent, such as a global position.
        for initial in &initials {
            if read_back(&scene, &node, &initial.name, &initial.intent, &initial.old).1.is_some()
                && initial.name != "name"
            {
                initial.intent.assignments.iter().for_each(|assignment| Step::from(assignment).run());
            }
        }
        action.record(&scene)?;
        if initials.iter().any(|initial| follows_layout(&node, &initial.name)) {
            frames::next().await;
            editor::check_alive([&node, &scene.root])?;
        }
        let (persistence, mut not_applied, mut not_saved) = (Persistence::of(&scene), Vec::new(), BTreeMap::new());
        for Initial { name, requested, old, intent, is_stored } in initials {
            let (value, shortfall) = read_back(&scene, &node, &name, &intent, &old);
            let held =
                Held { node: &node, path: &name, value: &value, is_unstored: !is_stored && !alike(&value, &old) };
            not_saved.extend(persistence.loses(held).map(|why| (name.clone(), why)));
            not_applied.extend(shortfall.map(|not_applied| PropertyNotApplied {
                property_name: name,
                requested_value: requested,
                value,
                not_applied,
            }));
        }
        let node_name = node.get_name().to_string();
        let requested_name = requested_name.filter(|requested| *requested != node_name);
        Ok(Edit::unsaved(Instantiated {
            node_path: scene.path_of(&node),
            node_name,
            node_type: node.get_class().to_string(),
            scene_path,
            name_substituted: requested_name.is_some(),
            requested_name,
            properties_not_applied: not_applied,
            properties_not_saved: not_saved,
        }))
    }))
}

fn instance_of(path: &str, scene: &Scene) -> Result<Gd<Node>> {
    // With this edit state the file stores an instance, and only what differs from its source.
    let instance =
        files::load_scene(path, scene.file().as_deref())?.instantiate_ex().edit_state(GenEditState::INSTANCE).done();
    instance.ok_or_else(|| files::unloadable(format!("{path} loads, but cannot be instanced.")))
}

/// Sets the properties of a node that is in no tree yet, so that a refusal leaves no trace.
/// Each is set before the next is looked up, because some bring others into being.
fn initialise(scene: &Scene, node: &Gd<Node>, properties: didi_core::Object) -> Result<Vec<Initial>> {
    let mut properties: Vec<_> = properties.into_iter().collect();
    properties.sort_by_key(|(name, _)| name != "script");
    // Adding the node is the undo step, with whatever it holds by then.
    let mut unrecorded = Action::new("");
    let initialise = |(name, requested): (String, Value)| {
        // A path into a resource gets a copy: the original belongs to a file or to another node.
        let intent = Planner::new(scene, true).plan(node, &name, &requested);
        let intent = intent.map_err(|error: Error| error.blaming(&format!("properties.{name}")))?;
        let old = intent.old.json_or_note(scene);
        let is_stored = needs_tree(&node.clone().upcast(), &name) || unrecorded.assign(&intent.assignments);
        Ok(Initial { name, requested, old, intent, is_stored })
    };
    properties.into_iter().map(initialise).collect()
}

pub async fn duplicate(op: DuplicateNode) -> Result<Planned<Edit<Placed>>> {
    let scene = Scene::edited()?;
    let source = scene.copyable(&op.target_node)?;
    let parent = scene.editable(&format!("{}/..", scene.path_of(&source)), "target_node")?;

    Ok(Planned::new(Plan::changing(scene.path_of(&source), scene.summary(&source)), async move {
        let copy = source.duplicate_node_ex().flags(editor_duplicate_flags()).done_or_null();
        let mut copy =
            copy.ok_or_else(|| files::unloadable(format!("The engine could not copy {}.", source.get_name())))?;
        copy.set_name(&format!("{}Copy", source.get_name()));
        // A copy has no owners, but for those within the instances that it holds.
        let counterpart =
            |(node, _): (Gd<Node>, _)| Some((copy.get_node_or_null(&source.get_path_to(&node))?, scene.root.clone()));
        let owners: Vec<_> = branch::outside_owners(&source).into_iter().filter_map(counterpart).collect();
        let mut action = Action::new(&format!("Duplicate {}", source.get_name()));
        action.attach(&copy, &parent, source.get_index() + 1, &owners);
        action.record(&scene)?;
        let node_name = copy.get_name().to_string();
        Ok(Edit::unsaved(Placed { target_node: scene.path_of(&source), node_path: scene.path_of(&copy), node_name }))
    }))
}

/// The editor's own flags. One is not exposed, and moved in 4.6; without it a copied instance
/// forgets its source's values, and is saved with every one of them as an override.
fn editor_duplicate_flags() -> DuplicateFlags {
    let from_editor = if field::<i64>(&Engine::singleton().get_version_info(), "hex") < 0x04_06_00 { 16 } else { 32 };
    let exposed =
        DuplicateFlags::SIGNALS | DuplicateFlags::GROUPS | DuplicateFlags::SCRIPTS | DuplicateFlags::USE_INSTANTIATION;
    exposed | DuplicateFlags::from_ord(from_editor)
}
