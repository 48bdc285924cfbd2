use std::collections::BTreeSet;

use didi_core::Result;
use didi_tools::{editor::FindUnsaved, scene::DirtyState};
use godot::prelude::*;

use crate::{
    base::{files, frames, resources},
    editor::{self, edited_mark, hand_edits},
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

/// Godot 4.5 offers no way to ask.
fn is_edited_by_hand(resource: &Gd<Resource>) -> bool {
    hand_edits::is_plain_file(resource)
        && edited_mark::is_set(resource).is_some()
        && edited_mark::may_be_written(resource)
        && hand_edits::differs_from_file(resource)
}
