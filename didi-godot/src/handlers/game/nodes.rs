//! Adds and finds the nodes of a running game.

use std::collections::BTreeSet;

use didi_core::{Error, Plan, Result};
use didi_tools::{
    ScenePath,
    runtime::{FindNodes, FoundNode, FoundNodes, SpawnNode},
    scene::{Edit, Instantiated},
    value::Point,
};
use godot::{
    classes::{Control, ResourceLoader, Script},
    prelude::*,
};

use crate::{
    base::{
        classes::{self, Loose},
        engine, files,
        places::Plain,
        planned::Planned,
        scene::{Scene, branch},
    },
    handlers::scene::add,
    router::Router,
};

const MAX_KNOWN_GROUPS: usize = 64;

pub(super) fn route(router: &mut Router) {
    router.read(find).write(instantiate);
}

fn check_class(class: &str, field: &str) -> Result<()> {
    if classes::exists(class) {
        return Ok(());
    }
    Err(Error::invalid(field, format!("`{class:.256}` is not a class.")).suggesting(class, classes::names("Node")))
}

async fn find(op: FindNodes) -> Result<FoundNodes> {
    let scene = Scene::current()?;
    let top = scene.find(&op.root_path, "root_path")?;
    op.class.iter().try_for_each(|class| check_class(class, "class"))?;
    // Loading the script could run its static initialisers, so scripts are told apart by their files.
    let script = op.script.as_deref().map(script_file).transpose()?;
    let fits = |node: &Gd<Node>| {
        let object = node.clone().upcast();
        let runs = |file: &String| classes::scripts_of(&object).any(|script| script.get_path() == file.as_str());
        op.class.as_ref().is_none_or(|class| classes::is_a(&object, class))
            && op.group.as_ref().is_none_or(|group| node.is_in_group(group))
            && script.as_ref().is_none_or(runs)
    };
    let found = Vec::from_iter(branch::nodes(&top).filter(fits));
    let tree = engine::tree()?;
    let is_group_empty = op.group.as_ref().is_some_and(|group| tree.get_node_count_in_group(group) == 0);
    Ok(FoundNodes {
        nodes: found.iter().take(op.max_results).map(|node| describe(&scene, node)).collect(),
        count: found.len(),
        truncated: found.len() > op.max_results,
        known_groups: if is_group_empty { known_groups(&scene) } else { Vec::new() },
    })
}

fn script_file(given: &str) -> Result<String> {
    let path = files::resolve(given, "script")?;
    if !ResourceLoader::singleton().exists(&path) {
        return Err(Error::invalid("script", format!("The project has no script {path}. Give its whole path.")));
    }
    Ok(path)
}

/// Without the engine's own, whose names start with an underscore.
fn known_groups(scene: &Scene) -> Vec<String> {
    let mut groups = BTreeSet::new();
    for node in branch::nodes(&scene.root) {
        groups.extend(node.get_groups().iter_shared().map(|group| group.to_string()));
    }
    groups.into_iter().filter(|group| !group.starts_with('_')).take(MAX_KNOWN_GROUPS).collect()
}

fn describe(scene: &Scene, node: &Gd<Node>) -> FoundNode {
    FoundNode {
        path: scene.path_of(node),
        class: node.get_class().to_string(),
        script: node.get_script().map(|script: Gd<Script>| script.get_path().to_string()),
        position: position_of(node),
    }
}

fn position_of(node: &Gd<Node>) -> Option<Point> {
    if let Ok(flat) = node.clone().try_cast::<Node2D>() {
        Some(flat.get_global_position().plain())
    } else if let Ok(solid) = node.clone().try_cast::<Node3D>() {
        Some(solid.get_global_position().plain())
    } else {
        Some(node.clone().try_cast::<Control>().ok()?.get_global_position().plain())
    }
}

/// Making a node runs its script, so a dry run makes none.
async fn instantiate(SpawnNode { node: op }: SpawnNode) -> Result<Planned<Edit<Instantiated>>> {
    let scene = Scene::current()?;
    let named_parent = scene.find(&op.parent_path, "parent_path")?;
    // As in the editor, the default is the scene's root. A node beside the scene would outlive it.
    let playing = if named_parent == scene.root { engine::tree()?.get_current_scene() } else { None };
    let parent = playing.unwrap_or(named_parent);
    let scene_path = op.scene().map(|path| ScenePath::from(path).resolved()).transpose()?;
    let packed = scene_path.map(|path| files::load_scene(&path, None)).transpose()?;
    let class = op.node_type.unwrap_or_default();
    if packed.is_none() {
        check_class(&class, "node_type")?;
    }
    let plan = Plan::changing(scene.path_of(&parent), scene.summary(&parent));
    Ok(Planned::new(plan, async move {
        let node = Loose::new(match &packed {
            Some(packed) => packed
                .instantiate()
                .ok_or_else(|| files::unloadable(format!("{} loads, but cannot be instanced.", packed.get_path())))?,
            None => classes::create(&class, "node_type")?,
        });
        let requested_name = op.name.filter(|name| !name.is_empty());
        let class_name = if packed.is_none() { Some(&class) } else { None };
        if let Some(name) = requested_name.as_ref().or(class_name) {
            node.clone().set_name(name);
        }
        add::add_in_game(&scene, parent, node, requested_name.as_deref(), op.properties).map(Edit::transient)
    }))
}
