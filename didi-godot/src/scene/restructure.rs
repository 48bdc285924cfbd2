//! Removing and moving nodes.

use std::collections::HashMap;

use didi_core::{Error, Plan, Result};
use didi_tools::scene::{Edit, Placed, RemoveNode, Removed, ReparentNode};
use godot::prelude::*;

use super::{Scene, branch};
use crate::{
    editor::{Action, Step},
    property::{Assignment, Property},
    router::Planned,
};

fn parent_of(node: &Gd<Node>) -> Result<Gd<Node>> {
    node.get_parent().ok_or_else(|| Error::internal("A node in the scene has no parent."))
}

pub async fn remove(op: RemoveNode) -> Result<Planned<Edit<Removed>>> {
    let scene = Scene::edited()?;
    let node = scene.movable(&op.target_node)?;
    let (parent, target_node) = (parent_of(&node)?, scene.path_of(&node));

    Ok(Planned::new(Plan::changing(&target_node, scene.summary(&node)), async move {
        let mut action = Action::new(&format!("Remove {}", node.get_name()));
        let (references_cleared, clearings): (_, Vec<_>) = references_into(&scene, &node).into_iter().unzip();
        action.assign(&clearings);
        action.detach(&node, &parent, &branch::outside_owners(&node));
        action.record(&scene)?;
        Ok(Edit::unsaved(Removed { target_node, removed_nodes: branch::nodes(&node).count(), references_cleared }))
    }))
}

/// The exported variables outside a branch that hold its nodes, each with the write that clears it.
/// The engine cannot save a reference to a node that has left the scene.
fn references_into(scene: &Scene, top: &Gd<Node>) -> Vec<(String, Assignment)> {
    let is_inside = |node: &Gd<Node>| node == top || top.is_ancestor_of(node);
    let refers = |value: &Variant| value.try_to::<Gd<Node>>().is_ok_and(|node| is_inside(&node));
    let without = |value: Variant| match value.get_type() {
        VariantType::OBJECT => refers(&value).then(Variant::nil),
        VariantType::ARRAY => {
            let (array, mut cleared) = (value.to::<AnyArray>(), None);
            for (_, at) in array.iter_shared().zip(0..).filter(|(item, _)| refers(item)) {
                cleared
                    .get_or_insert_with(|| value.call("duplicate", &[]))
                    .call("set", &[Variant::from(at), Variant::nil()]);
            }
            cleared
        }
        VariantType::DICTIONARY => {
            let (entries, mut cleared) = (value.to::<AnyDictionary>(), None);
            for (key, _) in entries.iter_shared().filter(|(key, item)| refers(key) || refers(item)) {
                cleared.get_or_insert_with(|| value.call("duplicate", &[])).call("erase", &[key]);
            }
            cleared
        }
        _ => None,
    };
    let (mut exported, mut found) = (HashMap::new(), Vec::new());
    for (node, script) in branch::nodes(&scene.root).filter_map(|node| node.get_script().map(|script| (node, script))) {
        let variables: &Vec<_> = exported.entry(script.instance_id()).or_insert_with(|| {
            let declared = script.get_script_property_list();
            declared
                .iter_shared()
                .filter_map(|record| Property::from_record(&record))
                .filter(Property::is_stored)
                .collect()
        });
        for Property { name, .. } in variables.iter().filter(|_| !is_inside(&node)) {
            if let Some(value) = without(node.get(name)) {
                let clearing = Assignment { object: node.clone().upcast(), property: name.clone(), value };
                found.push((format!("{}:{name}", scene.path_of(&node)), clearing));
            }
        }
    }
    found
}

pub async fn reparent(op: ReparentNode) -> Result<Planned<Edit<Placed>>> {
    let scene = Scene::edited()?;
    let node = scene.movable(&op.target_node)?;
    let (old_parent, new_parent) = (parent_of(&node)?, scene.editable(&op.new_parent_path, "new_parent_path")?);
    if new_parent == node || node.is_ancestor_of(&new_parent) {
        return Err(Error::invalid("new_parent_path", "A node cannot be moved under itself."));
    }
    let target_node = scene.path_of(&node);

    Ok(Planned::new(Plan::changing(&target_node, scene.summary(&node)), async move {
        let (name, index, owners) = (node.get_name(), node.get_index(), branch::outside_owners(&node));
        // Where a sibling has the name, the engine makes up an unreadable one; asking again gives `Name2`.
        let moving = |parent: &Gd<Node>, keep_global: bool| {
            let steps = [
                Step::call(&node, "reparent", vslice![*parent, keep_global]),
                Step::call(&node, "set_name", vslice![name]),
            ];
            steps.into_iter().chain(owners.iter().map(Step::own)).collect::<Vec<_>>()
        };
        let mut action = Action::new(&format!("Reparent {name}"));
        for watched in [&node, &old_parent, &new_parent] {
            action.watch(&watched.clone().upcast());
        }
        action.perform(moving(&new_parent, op.keep_global_transform));
        let mut back = moving(&old_parent, false);
        back.push(Step::call(&old_parent, "move_child", vslice![node, index]));
        action.undone_by(back);
        action.record(&scene)?;
        Ok(Edit::unsaved(Placed {
            target_node,
            node_path: scene.path_of(&node),
            node_name: node.get_name().to_string(),
        }))
    }))
}
