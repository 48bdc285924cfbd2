use std::collections::BTreeSet;

use didi_core::Result;
use didi_tools::{editor::FindUnsaved, scene::DirtyState};
use godot::{classes::ResourceLoader, global::var_to_str, prelude::*};

use super::reload::{load_anew, with_embedded};
use crate::{
    bridge::frames,
    editor::{self, OpenText},
    files,
};

pub async fn find(op: FindUnsaved) -> Result<Vec<String>> {
    frames::settle().await;
    let is_at_stake = |path: &String| op.everywhere || op.paths.contains(path);
    let mut unsaved = BTreeSet::new();
    for (scene, _) in editor::open_scenes()?.into_iter().filter(|(_, state)| *state != DirtyState::Clean) {
        // It could not be rebuilt, and would save the old state of its instances as its own.
        unsaved.extend((op.everywhere || scene.files().any(|file| is_at_stake(&file))).then(|| scene.title()));
    }
    let texts = editor::open_texts(op.everywhere || op.paths.iter().any(|path| files::is_shader(path)))?;
    let inspected =
        op.paths.iter().filter_map(|path| ResourceLoader::singleton().get_cached_ref(path)).filter(is_edited_by_hand);
    let resources =
        editor::resource_files::unsaved().into_iter().chain(inspected).map(|file| file.get_path().to_string());
    unsaved.extend(
        texts.into_iter().filter(OpenText::is_unsaved).map(|text| text.path).chain(resources).filter(is_at_stake),
    );
    Ok(unsaved.into_iter().collect())
}

/// Godot 4.5 offers no way to ask. A scene, script or shader has a tab, which knows better.
fn is_edited_by_hand(resource: &Gd<Resource>) -> bool {
    let has_tab = ["PackedScene", "Script", "Shader", "ShaderInclude"].iter().any(|class| resource.is_class(*class))
        && !resource.is_class("VisualShader");
    let editor = editor::interface().ok().filter(|editor| !has_tab && editor.has_method("is_object_edited"));
    let Some(mut editor) = editor else { return false };
    let mut is_marked = |part: &Gd<Resource>| editor.call("is_object_edited", vslice![*part]).booleanize();
    is_marked(resource) || (with_embedded(resource).iter().any(is_marked) && !embeds_what_is_saved(resource))
}

/// Merely loading a text file marks the resources in it as edited.
fn embeds_what_is_saved(resource: &Gd<Resource>) -> bool {
    let texts =
        |file: &Gd<Resource>| with_embedded(file).into_iter().skip(1).map(|part| var_to_str(&part.to_variant()));
    load_anew(&resource.get_path().to_string()).is_ok_and(|saved| texts(resource).eq(texts(&saved)))
}
