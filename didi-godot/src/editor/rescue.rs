//! Ending an editor that nobody may be watching, without losing what is unsaved in it.
//!
//! Saving in place would make a decision that is the person's, so each file is copied to
//! `.didi/unsaved/<Unix time in ms>/<its path>`.

use didi_core::{Plan, Result};
use didi_tools::{
    addon::UNSAVED_FOLDER,
    editor::{Quit, Quitting},
    not_writable,
    scene::DirtyState,
};
use godot::{
    classes::{Engine, ResourceLoader, ResourceSaver, ResourceUid},
    global::{godot_error, godot_print},
    prelude::*,
};

use super::{backup, hand_edits, open_scenes, save, texts, unasked_saves};
use crate::base::{engine::interface, files, frames, planned::Planned, scene::Scene, silently};

pub(crate) async fn quit(_: Quit) -> Result<Planned<Quitting>> {
    frames::settle().await;
    Ok(Planned::new(Plan::default(), async {
        copy_all_and_quit(Rescue::new()).map(|unsaved_copies| Quitting { unsaved_copies })
    }))
}

/// For when the server that started the editor has gone without a word.
pub(crate) fn quit_unattended() {
    match copy_all_and_quit(Rescue::new()) {
        Ok(copies) => copies.iter().for_each(|copy| godot_print!("Didi kept unsaved changes in {copy}")),
        Err(error) => godot_error!("Didi leaves this editor open, so that no work is lost. {error}"),
    }
}

pub(super) fn copy_all_and_quit(mut rescue: Rescue) -> Result<Vec<String>> {
    rescue.scenes()?;
    for file in hand_edits::with_those_of_tools() {
        rescue.resource(&file, &file.get_path().to_string())?;
    }
    rescue.texts()?;
    backup::stop();
    unasked_saves::prevent_at_exit();
    // A game that the editor runs would outlive it.
    interface()?.stop_playing_scene();
    if let Some(mut tree) = Engine::singleton().get_main_loop().and_then(|main| main.try_cast::<SceneTree>().ok()) {
        tree.quit();
    }
    Ok(rescue.copies)
}

/// Makes copies in a folder of their own. Each is named from the project root.
pub(super) struct Rescue {
    /// The folder of all such folders.
    store: &'static str,
    time: u64,
    copies: Vec<String>,
}

impl Rescue {
    pub(super) fn new() -> Self {
        Self { store: UNSAVED_FOLDER, time: crate::base::engine::unix_ms(), copies: Vec::new() }
    }

    /// For what the caller has chosen to give up.
    pub(super) fn in_trash() -> Self {
        Self { store: ".didi/trash", ..Self::new() }
    }

    /// Copies a file as it is on disk.
    pub(super) fn file(&mut self, original: &str) -> Result<String> {
        let copy = self.place_for(original)?;
        std::fs::copy(files::on_disk(original), files::on_disk(&copy)).map_err(|error| not_writable(&copy, error))?;
        Ok(from_root(&copy))
    }

    pub(super) fn text(&mut self, text: &str, original: &str) -> Result<String> {
        let copy = self.place_for(original)?;
        std::fs::write(files::on_disk(&copy), text).map_err(|error| not_writable(&copy, error))?;
        Ok(from_root(&copy))
    }

    fn scenes(&mut self) -> Result<()> {
        for (tab, (scene, state)) in open_scenes()?.into_iter().enumerate() {
            if state == DirtyState::Clean && scene.file().is_some() {
                continue;
            }
            let packed = pack(&scene, &save::unmarked_instances(&scene))?;
            self.resource(&packed.upcast(), &path_of_scene(&scene, tab))?;
        }
        Ok(())
    }

    pub(super) fn resource(&mut self, resource: &Gd<Resource>, original: &str) -> Result<String> {
        let copy = self.place_for(original)?;
        files::save(resource, &copy)?;
        give_uid_of(original, &copy);
        Ok(from_root(&copy))
    }

    /// Keeps the copy of `original` that another editor has made.
    pub(super) fn earlier_copy(&mut self, earlier: &str, original: &str) -> Result<String> {
        let copy = self.place_for(original)?;
        std::fs::copy(files::on_disk(earlier), files::on_disk(&copy)).map_err(|error| not_writable(&copy, error))?;
        silently(|| give_uid_of(original, &copy));
        Ok(from_root(&copy))
    }

    /// What the person typed in a window that Didi opened.
    fn texts(&mut self) -> Result<()> {
        for (path, text) in texts::unsaved_tabs() {
            self.text(&text.text(), &path)?;
        }
        texts::check_all_readable()
    }

    /// The `res://` path that the copy of `original` gets.
    pub(super) fn path_of_copy(&self, original: &str) -> String {
        format!("res://{}/{}/{}", self.store, self.time, from_root(original))
    }

    fn place_for(&mut self, original: &str) -> Result<String> {
        let path = self.path_of_copy(original);
        files::create_private_folder(&format!("res://{}", self.store))?;
        files::create_folder_of(&path)?;
        self.copies.push(from_root(&path));
        Ok(path)
    }
}

/// So that references by uid still hold when the copy is moved over the original.
fn give_uid_of(original: &str, copy: &str) {
    let uid = silently(|| ResourceLoader::singleton().get_resource_uid(original));
    if uid != i64::from(ResourceUid::INVALID_ID) {
        ResourceSaver::singleton().set_uid(copy, uid);
    }
}

/// The path that the copy of the scene in this tab is named by.
pub(super) fn path_of_scene(scene: &Scene, tab: usize) -> String {
    scene.file().unwrap_or_else(|| format!("res://untitled-{tab}.tscn"))
}

/// Packs a scene with its overrides inside the [`unmarked`](save::unmarked_instances) instances, and leaves it as it is.
pub(super) fn pack(scene: &Scene, unmarked: &[Gd<Node>]) -> Result<Gd<PackedScene>> {
    let mut root = scene.root.clone();
    let present = unmarked.iter().filter(|instance| instance.is_instance_valid() && scene.contains(instance));
    let unmarked: Vec<_> = present.filter(|instance| !root.is_editable_instance(*instance)).collect();
    for instance in &unmarked {
        root.set_editable_instance(*instance, true);
    }
    let mut packed = PackedScene::new_gd();
    let outcome = packed.pack(&root);
    for instance in unmarked {
        root.set_editable_instance(instance, false);
    }
    files::check_written(outcome, &scene.title())?;
    Ok(packed)
}

fn from_root(path: &str) -> String {
    path.trim_start_matches("res://").into()
}
