//! A node with everything below it.

use godot::prelude::*;

/// `top` and its descendants, parents first, without the nodes that are internal to a class.
pub fn nodes(top: &Gd<Node>) -> impl Iterator<Item = Gd<Node>> + use<> {
    let mut pending = vec![top.clone()];
    std::iter::from_fn(move || {
        let node = pending.pop()?;
        pending.extend((0..node.get_child_count()).rev().filter_map(|at| node.get_child(at)));
        Some(node)
    })
}

/// The nodes whose owner is outside the branch, with that owner. The engine clears it when the
/// branch leaves the tree, and a save leaves out a node without one.
pub fn outside_owners(top: &Gd<Node>) -> Vec<(Gd<Node>, Gd<Node>)> {
    let owned = nodes(top).filter_map(|node| Some((node.get_owner()?, node)));
    owned.filter(|(owner, _)| owner.is_ancestor_of(top)).map(|(owner, node)| (node, owner)).collect()
}
