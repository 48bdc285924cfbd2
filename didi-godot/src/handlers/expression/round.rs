//! Reads between which no node changes, such as all of a trace's in one frame.
//!
//! Each call into the engine costs far more than the work that it asks for, so those reads share their lookups.

use didi_core::Result;
use godot::prelude::*;

use super::nodes::Path;
use crate::base::{scene::Scene, silently};

/// An object, with its script.
pub(super) type Identity = (InstanceId, Option<InstanceId>);

#[derive(Default)]
pub(crate) struct Round {
    playing: Option<Gd<Node>>,
    /// Each with the node that it was looked for from, and its path.
    found: Vec<(InstanceId, String, Gd<Object>)>,
    identities: Vec<Identity>,
}

impl Round {
    /// What the engine has against an expression is no error of the game's, so nothing is logged meanwhile.
    pub(crate) fn with<T>(read: impl FnOnce(&mut Self) -> T) -> T {
        silently(|| read(&mut Self::default()))
    }

    pub(super) fn playing(&mut self, tree: Option<&Gd<SceneTree>>) -> Option<Gd<Node>> {
        if self.playing.is_none() {
            self.playing = tree.and_then(|tree| tree.get_current_scene());
        }
        self.playing.clone()
    }

    pub(super) fn find(&mut self, path: &mut Path, scene: &Scene, from: &Gd<Node>) -> Result<Gd<Object>> {
        let start = from.instance_id_unchecked();
        if let Some((.., object)) = self.found.iter().find(|known| known.0 == start && known.1 == path.written) {
            return Ok(object.clone());
        }
        let object = path.find(scene, from)?.upcast::<Object>();
        self.found.push((start, path.written.clone(), object.clone()));
        Ok(object)
    }

    pub(super) fn identity(&mut self, object: &Gd<Object>) -> Identity {
        let id = object.instance_id_unchecked();
        if let Some(known) = self.identities.iter().find(|known| known.0 == id) {
            return *known;
        }
        let identity = (id, object.get_script().map(|script| script.instance_id_unchecked()));
        self.identities.push(identity);
        identity
    }
}
