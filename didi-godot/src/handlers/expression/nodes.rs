//! Finds the nodes that an expression names. Scenes change, so each is looked for on every read.

use didi_core::{Error, Result};
use godot::prelude::*;

use super::{round::Round, unreadable};
use crate::base::{engine, scene::Scene};

/// The node at `path`, or else the root of the edited scene or of the one that a game plays.
pub(super) fn context(scene: &Scene, path: Option<&str>) -> Result<Gd<Node>> {
    Context::new(scene, path)?.find(scene)
}

/// The node that is `node`.
pub(super) struct Context {
    path: Option<Path>,
    /// A game's.
    tree: Option<Gd<SceneTree>>,
}

impl Context {
    pub(super) fn new(scene: &Scene, path: Option<&str>) -> Result<Self> {
        let tree = if scene.is_game { Some(engine::tree()?) } else { None };
        Ok(Self { path: path.filter(|path| !path.is_empty()).map(Path::new), tree })
    }

    pub(super) fn find(&mut self, scene: &Scene) -> Result<Gd<Node>> {
        self.find_in(&mut Round::default(), scene)
    }

    pub(super) fn find_in(&mut self, round: &mut Round, scene: &Scene) -> Result<Gd<Node>> {
        let top = round.playing(self.tree.as_ref()).unwrap_or_else(|| scene.root.clone());
        let Some(path) = &mut self.path else { return Ok(top) };
        // The scene also takes a few forms of a path that the engine does not.
        let quickly_found = if scene.is_game { top.get_node_or_null(&path.parsed) } else { None };
        match quickly_found.or_else(|| scene.try_find(&path.written)) {
            Some(node) => Ok(node),
            None => path.miss.explain(&top, || scene.find(&path.written, "context_node")),
        }
    }
}

/// Why a node was not found below another. Working out what was meant is too slow to do on every frame.
#[derive(Default)]
struct Miss(Option<(InstanceId, Error)>);

impl Miss {
    fn explain(&mut self, from: &Gd<Node>, search: impl FnOnce() -> Result<Gd<Node>>) -> Result<Gd<Node>> {
        match &self.0 {
            Some((known, error)) if *known == from.instance_id() => Err(error.clone()),
            _ => search().inspect_err(|error| self.0 = Some((from.instance_id(), error.clone()))),
        }
    }
}

/// `$Path`, `%Name`, or the argument of `get_node`.
pub(super) struct Path {
    pub written: String,
    parsed: NodePath,
    miss: Miss,
}

impl Path {
    pub(super) fn new(written: &str) -> Self {
        let to_node = written.split(':').next().unwrap_or_default();
        Self { written: written.into(), parsed: to_node.into(), miss: Miss::default() }
    }

    pub(super) fn try_find(&self, scene: &Scene, from: &Gd<Node>) -> Option<Gd<Node>> {
        if !self.written.starts_with('/') {
            return from.get_node_or_null(&self.parsed);
        }
        // In the editor, `/root` stands for what is above the open scene.
        if scene.is_game { scene.root.get_node_or_null(&self.parsed) } else { scene.try_find(&self.written) }
    }

    pub(super) fn find(&mut self, scene: &Scene, from: &Gd<Node>) -> Result<Gd<Node>> {
        match self.try_find(scene, from) {
            Some(node) => Ok(node),
            None => self.miss.explain(from, || Err(not_found(from, &self.written))),
        }
    }
}

fn not_found(from: &Gd<Node>, path: &str) -> Error {
    let below = from.find_children_ex("*").owned(false).done();
    let paths = below.iter_shared().take(1000).map(|node| from.get_path_to(&node).to_string());
    unreadable(format!("{} has no node `{path:.128}`.", from.get_name())).suggesting(path, paths)
}
