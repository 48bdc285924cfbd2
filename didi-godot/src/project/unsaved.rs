use std::collections::BTreeSet;

use didi_core::Result;
use didi_tools::{editor::FindUnsaved, scene::DirtyState};
use godot::{classes::ResourceLoader, prelude::*};

use crate::{bridge::frames, editor};

pub async fn find(op: FindUnsaved) -> Result<Vec<String>> {
    frames::settle().await;
    let is_at_stake = |path: &String| op.everywhere || op.paths.contains(path);
    let mut unsaved = BTreeSet::new();
    for (scene, _) in editor::open_scenes()?.into_iter().filter(|(_, state)| *state != DirtyState::Clean) {
        // It could not be rebuilt, and would save the old state of its instances as its own.
        unsaved.extend((op.everywhere || scene.files().any(|file| is_at_stake(&file))).then(|| scene.title()));
    }
    let scripts =
        editor::open_scripts()?.into_iter().filter(|(_, text)| text.get_version() != text.get_saved_version());
    let edited = scripts.map(|(script, _)| script.upcast()).chain(editor::resource_files::unsaved());
    let inspected =
        op.paths.iter().filter_map(|path| ResourceLoader::singleton().get_cached_ref(path)).filter(is_edited_by_hand);
    unsaved.extend(edited.chain(inspected).map(|file| file.get_path().to_string()).filter(is_at_stake));
    Ok(unsaved.into_iter().collect())
}

/// Godot 4.5 offers no way to ask. A scene or script has a tab, which knows better.
fn is_edited_by_hand(resource: &Gd<Resource>) -> bool {
    let editor = editor::interface().ok().filter(|editor| editor.has_method("is_object_edited"));
    let has_tab = resource.is_class("Script") || resource.is_class("PackedScene");
    !has_tab && editor.is_some_and(|mut editor| editor.call("is_object_edited", vslice![*resource]).booleanize())
}
