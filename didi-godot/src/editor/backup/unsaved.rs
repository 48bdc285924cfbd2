//! What is unsaved in the editor, and how each kind of it is copied.

use std::{collections::HashMap, fs};

use didi_core::Result;
use didi_tools::{not_writable, scene::DirtyState};
use godot::prelude::*;

use super::{
    changes,
    store::{Entry, Kind},
};
use crate::{
    base::{files, scene::Scene, silently},
    editor::{
        OpenText, catch_up, edited_mark, hand_edits, moves, open_scenes, rescue, save, tab_watch, texts, unsaved_edits,
    },
};

pub(super) struct Unsaved {
    pub path: String,
    content: Content,
}

enum Content {
    Scene(Scene),
    Resource(Gd<Resource>),
    Text(OpenText),
}

/// It stays the same for as long as the content does.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Revision {
    holder: InstanceId,
    count: u64,
}

/// The [unmarked instances](save::unmarked_instances) of each scene, by its root and its file's digest. Finding them
/// takes a parse of the file, which is too much for every edit.
pub(super) type UnmarkedInstances = HashMap<(InstanceId, Option<u64>), Vec<Gd<Node>>>;

impl Unsaved {
    /// The scenes come first, and the one in front is the last of them.
    pub(super) fn all() -> Vec<Self> {
        let front = Scene::edited().ok();
        let mut scenes: Vec<_> = open_scenes().unwrap_or_default().into_iter().enumerate().collect();
        scenes.sort_by_key(|(_, (scene, _))| Some(scene) == front.as_ref());

        let mut all = Vec::new();
        for (tab, (scene, state)) in scenes {
            if state != DirtyState::Clean || changes::has_changed_this_frame(&scene) {
                all.push(Self { path: rescue::path_of_scene(&scene, tab), content: Content::Scene(scene) });
            }
        }
        for resource in hand_edits::with_those_of_tools() {
            all.push(Self { path: resource.get_path().to_string(), content: Content::Resource(resource) });
        }
        for (path, text) in texts::unsaved_tabs() {
            all.push(Self { path, content: Content::Text(text) });
        }
        all
    }

    pub(super) fn revision(&self) -> Revision {
        let (holder, count) = match &self.content {
            Content::Scene(scene) => (scene.root.instance_id(), changes::count_of_scene(scene)),
            Content::Resource(resource) => (resource.instance_id(), changes::count_of_resource(resource)),
            Content::Text(text) => text.revision(),
        };
        Revision { holder, count }
    }

    pub(super) fn entry(&self, slot: u8) -> Entry {
        let path = self.path.clone();
        let kind = match &self.content {
            Content::Scene(scene) => {
                let digest = tab_watch::loaded_digest(&path);
                let moves = moves::of_scene(scene);
                return Entry { kind: Kind::Scene, path, slot, digest, moves, edits: unsaved_edits::held_by(scene) };
            }
            Content::Resource(_) => Kind::Resource,
            Content::Text(_) => Kind::Text,
        };
        // Edits of an older version must not pass for edits of the one on disk.
        let digest = if catch_up::is_outdated(&path) { None } else { tab_watch::digest(&path) };
        Entry { kind, path, slot, digest, moves: None, edits: Vec::new() }
    }

    pub(super) fn write(&self, copy: &str, unmarked: &mut UnmarkedInstances) -> Result<()> {
        // The editor would take a save to a `res://` path for news of the project, and update its docks.
        let on_disk = files::on_disk(copy);
        let save = |resource: &Gd<Resource>| silently(|| files::save(resource, &on_disk.to_string_lossy()));
        match &self.content {
            Content::Scene(scene) => {
                unmarked.retain(|(root, _), _| root.lookup_validity());
                let key = (scene.root.instance_id(), tab_watch::loaded_digest(&self.path));
                let instances = unmarked.entry(key).or_insert_with(|| save::unmarked_instances(scene));
                save(&silently(|| rescue::pack(scene, instances))?.upcast())
            }
            Content::Resource(resource) => edited_mark::keep_through(resource, || save(resource)),
            Content::Text(text) => fs::write(&on_disk, text.text()).map_err(|error| not_writable(copy, error)),
        }
    }
}
