//! New nodes: of a class, from a scene file, or copied.

use std::collections::BTreeMap;

use didi_core::{Error, Plan, Result};
use didi_tools::{
    ScenePath,
    scene::{DuplicateNode, InstantiateNode, Instantiated, Placed, PropertyNotApplied, Repairs},
    value::alike,
};
use godot::{
    classes::{Engine, node::DuplicateFlags, packed_scene::GenEditState},
    obj::EngineBitfield,
    prelude::*,
};
use serde_json::Value;

use super::{
    local_resources,
    persistence::{Held, Persistence},
    properties::{follows_layout, is_in_tree, read_back, read_twice},
};
use crate::{
    base::{
        classes::{self, Loose},
        engine, files, log_tap,
        property::{Assignment, Intent, Planner, anchors, needs_tree},
        record::field,
        scene::{Scene, branch},
    },
    editor::{Action, Prepared, Step, catch_up},
};

/// One of a new node's `properties`.
struct Initial {
    name: String,
    requested: Value,
    old: Value,
    intent: Intent,
    is_stored: bool,
}

pub(crate) fn instantiate(op: InstantiateNode, scene: &Scene) -> Result<Prepared<Instantiated>> {
    let parent = scene.editable(&op.parent_path, "parent_path")?;
    let scene_path = op.scene().map(|path| ScenePath::from(path).resolved()).transpose()?;
    let node = Loose::new(match (&scene_path, op.node_type.as_deref().unwrap_or_default()) {
        (Some(path), _) => instance_of(path, scene)?,
        (None, class) => classes::create(class, "node_type")?,
    });
    let requested_name = op.name.filter(|name| !name.is_empty());
    let class_name = if scene_path.is_none() { op.node_type.as_ref() } else { None };
    if let Some(name) = requested_name.as_ref().or(class_name) {
        node.clone().set_name(name);
    }
    add(scene, parent, node, Vec::new(), requested_name, op.properties)
}

/// Puts `node` under `parent`, with `properties`. The nodes that were `added` to it are saved too.
pub(crate) fn add(
    scene: &Scene,
    parent: Gd<Node>,
    node: Loose,
    added: Vec<Gd<Node>>,
    requested_name: Option<String>,
    properties: didi_core::Object,
) -> Result<Prepared<Instantiated>> {
    // Adding the node is the undo step, with whatever it holds by then.
    let mut unrecorded = Action::new(scene);
    let initials = initialise(scene, &node, properties, |assignments| unrecorded.assign(assignments))?;

    Ok(Prepared::new(
        format!("Add {}", node.get_name()),
        Plan::changing(scene.path_of(&parent), scene.summary(&parent)),
        move |action| {
            let node = node.keep();
            let scene = action.scene.clone();
            let owners: Vec<_> =
                std::iter::once(node.clone()).chain(added).map(|node| (node, scene.root.clone())).collect();
            action.attach(&node, &parent, None, &owners);
            finish_in_tree(&scene, &node, &initials);
            let needs_layout = initials.iter().any(|initial| follows_layout(&node, &initial.name));
            let persistence = Persistence::of(action);
            let read = move || {
                is_in_tree(&node)
                    .then(|| report(&scene, &node, requested_name.as_deref(), &initials, Some(&persistence)))
            };
            read_twice(needs_layout, read, |added| {
                added.properties_not_applied.is_empty() && added.properties_not_saved.is_empty()
            })
        },
    ))
}

/// The same in a running game, which has no undo and saves nothing.
pub(crate) fn add_in_game(
    scene: &Scene,
    mut parent: Gd<Node>,
    node: Loose,
    requested_name: Option<&str>,
    properties: didi_core::Object,
) -> Result<Instantiated> {
    let initials = initialise(scene, &node, properties, |assignments| {
        assignments.iter().for_each(|assignment| Step::from(assignment).run());
        true
    })?;
    let node = node.keep();
    parent.add_child_ex(&node).force_readable_name(true).done();
    log_tap::check_scripts()?;
    if !is_in_tree(&node) {
        return Err(engine::refused("A script took the node out of the game as it was added."));
    }
    finish_in_tree(scene, &node, &initials);
    Ok(report(scene, &node, requested_name, &initials, None))
}

/// Some values hold only once the node knows its parent, such as a global position.
fn finish_in_tree(scene: &Scene, node: &Gd<Node>, initials: &[Initial]) {
    let (presets, others): (Vec<_>, Vec<_>) =
        initials.iter().partition(|initial| anchors::is_preset(node, &initial.name));
    // The preset goes first, so that it uses a size that was given, and offsets that were given adjust it.
    for preset in presets {
        for assignment in anchors::enabling(node).iter().chain(&preset.intent.assignments) {
            Step::from(assignment).run();
        }
    }
    for initial in others.into_iter().filter(|initial| initial.name != "name") {
        let is_held = initial.intent.assignments.iter().all(Assignment::holds);
        if !is_held && read_back(scene, node, &initial.name, &initial.intent, &initial.old).1.is_some() {
            initial.intent.assignments.iter().for_each(|assignment| Step::from(assignment).run());
        }
    }
}

fn report(
    scene: &Scene,
    node: &Gd<Node>,
    requested_name: Option<&str>,
    initials: &[Initial],
    persistence: Option<&Persistence>,
) -> Instantiated {
    let mut not_applied = Vec::new();
    let mut not_saved = BTreeMap::new();
    for Initial { name, requested, old, intent, is_stored } in initials {
        let (value, shortfall) = read_back(scene, node, name, intent, old);
        let held = Held { node, path: name, value: &value, is_unstored: !is_stored && !alike(&value, old) };
        let loss = persistence.and_then(|persistence| persistence.loses(held));
        not_saved.extend(loss.map(|why| (name.clone(), why)));
        not_applied.extend(shortfall.map(|not_applied| PropertyNotApplied {
            property_name: name.clone(),
            requested_value: requested.clone(),
            value,
            not_applied,
        }));
    }
    let node_name = node.get_name().to_string();
    let requested_name = requested_name.filter(|requested| *requested != node_name).map(String::from);
    Instantiated {
        node_path: scene.path_of(node),
        node_name,
        node_type: node.get_class().to_string(),
        scene_path: Some(node.get_scene_file_path().to_string()).filter(|path| !path.is_empty()),
        name_substituted: requested_name.is_some(),
        requested_name,
        properties_not_applied: not_applied,
        properties_not_saved: not_saved,
    }
}

pub(super) fn instance_of(path: &str, scene: &Scene) -> Result<Gd<Node>> {
    // With this edit state the file stores an instance, and only what differs from its source.
    let instance =
        files::load_scene(path, scene.file().as_deref())?.instantiate_ex().edit_state(GenEditState::INSTANCE).done();
    instance.ok_or_else(|| files::unloadable(format!("{path} loads, but cannot be instanced.")))
}

/// Sets the properties of a node that is in no tree yet, so that a refusal leaves no trace.
/// Each is set before the next is looked up, because some bring others into being.
/// `assign` makes assignments, and says whether a save would store them.
fn initialise(
    scene: &Scene,
    node: &Gd<Node>,
    properties: didi_core::Object,
    mut assign: impl FnMut(&[Assignment]) -> bool,
) -> Result<Vec<Initial>> {
    let mut properties: Vec<_> = properties.into_iter().collect();
    properties.sort_by_key(|(name, _)| name != "script");
    let initialise = |(name, requested): (String, Value)| {
        // A path into a resource gets a copy: the original belongs to a file or to another node.
        let intent = Planner::new(scene, true).plan(node, &name, &requested);
        let intent = intent.map_err(|error: Error| error.blaming(&format!("properties.{name}")))?;
        let old = intent.old.json_or_note(scene);
        let must_wait = needs_tree(&node.clone().upcast(), &name) || anchors::is_preset(node, &name);
        let is_stored = must_wait || assign(&intent.assignments);
        Ok(Initial { name, requested, old, intent, is_stored })
    };
    properties.into_iter().map(initialise).collect()
}

pub(crate) fn duplicate(op: DuplicateNode, scene: &Scene) -> Result<Prepared<Placed>> {
    let source = scene.copyable(&op.target_node)?;
    catch_up::check_compiled(&source)?;
    let target_node = scene.path_of(&source);
    let parent = scene.editable(&format!("{target_node}/.."), "target_node")?;

    Ok(Prepared::new(
        format!("Duplicate {}", source.get_name()),
        Plan::changing(&target_node, scene.summary(&source)),
        move |action| {
            let (mut copy, unowned) = copy_of(&source)?;
            copy.set_name(&format!("{}Copy", source.get_name()));
            let owners: Vec<_> = unowned.into_iter().map(|node| (node, action.scene.root.clone())).collect();
            action.attach(&copy, &parent, Some(source.get_index() + 1), &owners);
            local_resources::separate(&action.scene, &source, &copy);
            Ok(Placed {
                target_node,
                node_path: action.scene.path_of(&copy),
                node_name: copy.get_name().to_string(),
                repairs: Repairs::default(),
            })
        },
    ))
}

/// A copy of a branch, and those of its nodes that need an owner to be saved as the original's are.
pub(super) fn copy_of(source: &Gd<Node>) -> Result<(Gd<Node>, Vec<Gd<Node>>)> {
    let whole =
        DuplicateFlags::SIGNALS | DuplicateFlags::GROUPS | DuplicateFlags::SCRIPTS | DuplicateFlags::USE_INSTANTIATION;
    let copy = source.duplicate_node_ex().flags(whole | as_the_editor_copies()).done_or_null();
    let copy = copy.ok_or_else(|| files::unloadable(format!("The engine could not copy {}.", source.get_name())))?;
    let counterpart = |(node, _): (Gd<Node>, _)| copy.get_node_or_null(&source.get_path_to(&node));
    let unowned = branch::outside_owners(source).into_iter().filter_map(counterpart).collect();
    Ok((copy, unowned))
}

/// The editor's own flag, which is not exposed, and moved in 4.6. Without it a copied instance
/// forgets its source's values, and is saved with every one of them as an override.
pub(super) fn as_the_editor_copies() -> DuplicateFlags {
    DuplicateFlags::from_ord(if field::<i64>(&Engine::singleton().get_version_info(), "hex") < 0x04_06_00 {
        16
    } else {
        32
    })
}
