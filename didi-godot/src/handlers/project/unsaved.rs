use std::collections::BTreeSet;

use didi_core::Result;
use didi_tools::{editor::FindUnsaved, scene::DirtyState};
use godot::prelude::*;

use crate::{
    base::{files, frames, resources, unreadable},
    editor::{self, edited_mark},
};

pub(super) async fn find(op: FindUnsaved) -> Result<Vec<String>> {
    frames::settle().await;
    let is_at_stake = |path: &String| op.everywhere || op.paths.contains(path);
    let mut unsaved = BTreeSet::new();
    for (scene, _) in editor::open_scenes()?.into_iter().filter(|(_, state)| *state != DirtyState::Clean) {
        // It could not be rebuilt, and would save the old state of its instances as its own.
        unsaved.extend((op.everywhere || scene.files().any(|file| is_at_stake(&file))).then(|| scene.title()));
    }
    let texts = editor::unsaved_texts(op.everywhere || op.paths.iter().any(|path| files::is_shader(path)))?;
    let inspected = op.paths.iter().filter_map(|path| resources::cached(path)).filter(is_edited_by_hand);
    let resources =
        editor::resource_files::unsaved().into_iter().chain(inspected).map(|file| file.get_path().to_string());
    unsaved.extend(texts.into_iter().chain(resources).filter(is_at_stake));
    Ok(unsaved.into_iter().collect())
}

/// Godot 4.5 offers no way to ask. A scene, script or shader has a tab, which knows better.
fn is_edited_by_hand(resource: &Gd<Resource>) -> bool {
    let has_tab = ["PackedScene", "Script", "Shader", "ShaderInclude"].iter().any(|class| resource.is_class(*class))
        && !resource.is_class("VisualShader");
    if has_tab || edited_mark::is_set(resource).is_none() || !edited_mark::may_be_written(resource) {
        return false;
    }
    // Merely loading a text file marks the resources in it as edited.
    let path = resource.get_path().to_string();
    unreadable::why_unreadable(&path).is_none()
        && resources::load_anew(&path).is_ok_and(|saved| !resources::have_same_content(resource, &saved))
}
