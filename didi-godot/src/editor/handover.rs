//! Passes unsaved edits from one editor to another, through copies in `.didi/unsaved`.
//!
//! The edits stay unsaved. A file that the other editor has edits of, or that has changed on disk, keeps its copy.

use didi_core::{Error, Plan, Result};
use didi_tools::{
    editor::{GiveUpEdits, TakeOverEdits, UnsavedEdit, UnsavedFile},
    scene::DirtyState,
};
use godot::{classes::Script, global::godot_error, prelude::*};

use super::{
    catch_up, edits, hand_edits, moves, open_scenes, open_texts,
    rescue::{self, Rescue},
    resource_files, tab_watch, tabs, unsaved_edits,
};
use crate::base::{engine, files, frames, planned::Planned, resources, scene::Scene, silently};

pub(crate) async fn give_up(_: GiveUpEdits) -> Result<Planned<TakeOverEdits>> {
    frames::settle().await;
    Ok(Planned::new(Plan::default(), async {
        let front = Scene::edited().ok();
        let mut unsaved: Vec<_> = open_scenes()?.into_iter().filter(|(_, state)| *state != DirtyState::Clean).collect();
        unsaved.sort_by_key(|(scene, _)| Some(scene) == front.as_ref());

        let rescue = Rescue::new();
        let describe = |path: String, moves, edits| UnsavedFile {
            copy: rescue.path_of_copy(&path),
            digest: tab_watch::digest(&path),
            path,
            moves,
            edits,
        };
        let mut handed = TakeOverEdits::default();
        for (scene, _) in unsaved {
            if let Some(path) = scene.file().filter(|path| !tab_watch::changed_on_disk(path)) {
                handed.scenes.push(describe(path, moves::of_scene(&scene), unsaved_edits::held_by(&scene)));
            }
        }
        for resource in hand_edits::with_those_of_tools() {
            handed.resources.push(describe(resource.get_path().to_string(), None, Vec::new()));
        }
        rescue::copy_all_and_quit(rescue)?;
        Ok(handed)
    }))
}

pub(crate) async fn take_over(op: TakeOverEdits) -> Result<Planned<Vec<UnsavedEdit>>> {
    frames::settle().await;
    Ok(Planned::new(Plan::default(), async move {
        let mut taken = Vec::new();
        for file in &op.scenes {
            taken.extend(settle(file, take_scene(file).await));
        }
        for file in &op.resources {
            settle(file, take_resource(file));
        }
        Ok(taken)
    }))
}

/// Removes the copy of a file that has been taken over, and tells the person of one that has not.
fn settle<T>(file: &UnsavedFile, outcome: Result<T>) -> Option<T> {
    match outcome {
        Ok(taken) => {
            std::fs::remove_file(files::on_disk(&file.copy)).ok();
            Some(taken)
        }
        Err(error) => {
            godot_error!("An assistant's unsaved edits of {} are kept in {}. {error}", file.path, file.copy);
            None
        }
    }
}

fn check_unchanged(file: &UnsavedFile) -> Result<()> {
    if file.digest.is_none() || tab_watch::digest(&file.path) != file.digest {
        return Err(Error::internal("The file has changed on disk."));
    }
    Ok(())
}

fn edited_here_too() -> Error {
    Error::internal("This editor has unsaved edits of it too.")
}

/// Loads the copy so that what it embeds belongs to the file itself.
fn load_copy(file: &UnsavedFile) -> Result<Gd<Resource>> {
    let copy = silently(|| resources::load_anew(&file.copy)).map_err(Error::internal)?;
    for mut part in resources::with_embedded(&copy).into_iter().skip(1) {
        let id = part.get_scene_unique_id();
        part.take_over_path(&format!("{}::{id}", file.path));
    }
    Ok(copy)
}

pub(super) async fn take_scene(file: &UnsavedFile) -> Result<UnsavedEdit> {
    check_unchanged(file)?;
    if tabs::state_of(&file.path)?.is_some_and(|state| state != DirtyState::Clean) {
        return Err(edited_here_too());
    }
    tabs::open_checked(&file.path).await?;
    // Opening it has taken a frame.
    check_unchanged(file)?;
    let packed = load_copy(file)?.try_cast::<PackedScene>().map_err(|_| Error::internal("The copy is no scene."))?;
    catch_up::replace_front(&packed, file.moves.as_ref()).await?;
    // As with the person's own edits, nothing here tells what was changed.
    edits::set_person_has_edited(true);
    Ok(unsaved_edits::note_inherited(&Scene::edited()?, &file.edits))
}

pub(super) fn take_resource(file: &UnsavedFile) -> Result<()> {
    check_unchanged(file)?;
    let held = try_load::<Resource>(&file.path).map_err(Error::internal)?;
    let on_disk = silently(|| resources::load_anew(&file.path)).map_err(Error::internal)?;
    if !resources::have_same_content(&held, &on_disk) {
        return Err(edited_here_too());
    }
    let scene = Scene::edited()?;
    resources::overwrite(&held, &load_copy(file)?);
    resource_files::note_replaced(&held, &scene);
    Ok(())
}

pub(super) fn take_text(file: &UnsavedFile) -> Result<()> {
    check_unchanged(file)?;
    let text = resources::source(&file.copy).map_err(Error::internal)?;
    let tab = || open_texts().into_iter().find(|tab| tab.path == file.path);
    let mut editor = engine::interface()?;
    // With this setting, the editor would start another program in place of a tab.
    let is_external = editor
        .get_editor_settings()
        .is_some_and(|settings| settings.get_setting("text_editor/external/use_external_editor").booleanize());
    if tab().is_none()
        && !is_external
        && let Ok(resource) = silently(|| files::load(&file.path, None))
    {
        match resource.try_cast::<Script>() {
            Ok(script) => editor.edit_script(&script),
            Err(other) => editor.edit_resource(&other),
        }
    }
    let mut tab = tab().ok_or_else(|| Error::internal("The editor has no tab for it."))?;
    if tab.is_unsaved() {
        return Err(edited_here_too());
    }
    tab.show_unsaved(&text);
    Ok(())
}
