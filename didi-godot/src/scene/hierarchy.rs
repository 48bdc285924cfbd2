use std::{collections::HashSet, iter::successors};

use didi_core::{Error, Result};
use didi_tools::scene::{Branch, GetHierarchy, Hierarchy, TreeNode};
use godot::prelude::*;

use super::{Scene, branch};
use crate::classes;

const MAX_NODES: usize = 100_000;
const MAX_BYTES: usize = 8 << 20;
/// Kept free for the counts of what was cut, and for the fields around the tree.
const RESERVED_BYTES: usize = 1 << 20;
/// A node's JSON, without its name, class and path.
const BYTES_PER_NODE: usize = 100;
const MAX_BRANCHES: usize = 1000;

pub async fn get(op: GetHierarchy) -> Result<Hierarchy> {
    let scene = Scene::edited()?;
    let top = scene.find(&op.root_path, "root_path")?;
    let max_nodes = op.max_nodes.unwrap_or(MAX_NODES);
    let mut walk = Walk {
        scene: &scene,
        filter: op.class_filter.as_deref().map(|classes| Filter::new(&top, classes)).transpose()?,
        nodes_left: max_nodes,
        bytes_left: MAX_BYTES - RESERVED_BYTES,
        truncated: false,
    };
    let root_path = scene.path_of(&top);
    let (scene_tree, counts_by_type, branches) = if op.summary {
        let branches =
            top.get_children().iter_shared().take(MAX_BRANCHES).map(|child| summarise(&scene, &child)).collect();
        walk.truncated = top.get_child_count() as usize > MAX_BRANCHES;
        (walk.describe(&top, root_path.clone()), Some(branch::count_classes(branch::nodes(&top))), Some(branches))
    } else {
        (walk.list(&top, root_path.clone(), op.max_depth), None, None)
    };
    Ok(Hierarchy {
        scene_tree,
        root_path,
        node_count: counts_by_type.as_ref().map_or(max_nodes - walk.nodes_left, |counts| counts.values().sum()),
        matched_nodes: walk.filter.map(|filter| filter.matched.len()),
        counts_by_type,
        branches,
        inherits: scene.base().map(|base| base.file.clone()),
        truncated: walk.truncated,
        message: walk
            .truncated
            .then(|| "Read a cut branch by its root_path, narrow with class_filter, or raise the limits.".into()),
        max_nodes,
        max_response_bytes: MAX_BYTES,
        omitted_fields: ["bulk_properties", "signals", "scripts"].map(String::from).into(),
        scene: scene.scene_file(),
    })
}

fn summarise(scene: &Scene, child: &Gd<Node>) -> Branch {
    let (node, counts_by_type) = (scene.summary(child), branch::count_classes(branch::nodes(child)));
    Branch {
        name: node.name,
        class: node.class,
        path: node.node_path,
        node_count: counts_by_type.values().sum(),
        counts_by_type,
    }
}

struct Filter {
    matched: HashSet<InstanceId>,
    /// The matches and their ancestors.
    kept: HashSet<InstanceId>,
}

impl Filter {
    fn new(top: &Gd<Node>, wanted: &[String]) -> Result<Self> {
        if let Some(unknown) = wanted.iter().find(|class| !classes::exists(class)) {
            let error = Error::invalid("class_filter", format!("`{unknown:.256}` is not a class."));
            return Err(error.suggesting(unknown, classes::names("Node")));
        }
        let mut filter = Self { matched: HashSet::new(), kept: HashSet::new() };
        for node in
            branch::nodes(top).filter(|node| wanted.iter().any(|class| classes::is_a(&node.clone().upcast(), class)))
        {
            filter.matched.insert(node.instance_id());
            // Above an ancestor that is already kept, all are.
            successors(Some(node), |node| node.get_parent()).all(|ancestor| filter.kept.insert(ancestor.instance_id()));
        }
        Ok(filter)
    }
}

struct Walk<'a> {
    scene: &'a Scene,
    filter: Option<Filter>,
    nodes_left: usize,
    bytes_left: usize,
    truncated: bool,
}

impl Walk<'_> {
    fn list(&mut self, node: &Gd<Node>, path: String, depth_left: u8) -> TreeNode {
        let mut listed = self.describe(node, path);
        self.nodes_left = self.nodes_left.saturating_sub(1);
        self.spend(
            listed.name.len()
                + listed.class.len()
                + listed.path.len()
                + listed.instance_of.as_ref().map_or(0, String::len),
        );
        let is_kept =
            |child: &Gd<Node>| self.filter.as_ref().is_none_or(|filter| filter.kept.contains(&child.instance_id()));
        let mut children = node.get_children().iter_shared().filter(is_kept).collect::<Vec<_>>().into_iter();
        while depth_left > 0
            && self.nodes_left > 0
            && self.bytes_left > 0
            && let Some(child) = children.next()
        {
            listed.children.push(self.list(&child, format!("{}/{}", listed.path, child.get_name()), depth_left - 1));
        }
        if children.len() > 0 {
            self.truncated = true;
            listed.children_omitted = Some(children.len());
            let counts = branch::count_classes(children.flat_map(|child| branch::nodes(&child)));
            self.spend(counts.keys().map(|class| class.len() + 12).sum());
            listed.children_summary = Some(counts);
        }
        listed
    }

    fn spend(&mut self, bytes: usize) {
        self.bytes_left = self.bytes_left.saturating_sub(BYTES_PER_NODE + bytes);
    }

    fn describe(&self, node: &Gd<Node>, path: String) -> TreeNode {
        let instance_of = Some(node.get_scene_file_path()).filter(|file| !file.is_empty() && *node != self.scene.root);
        TreeNode {
            name: node.get_name().to_string(),
            class: node.get_class().to_string(),
            path,
            owned_by_scene: self.scene.owns(node),
            editable_instance: instance_of.as_ref().map(|_| self.scene.root.is_editable_instance(node)),
            instance_of: instance_of.map(|file| file.to_string()),
            inherited: self.scene.is_inherited(node),
            matched: self.filter.as_ref().is_some_and(|filter| filter.matched.contains(&node.instance_id())),
            ..TreeNode::default()
        }
    }
}
