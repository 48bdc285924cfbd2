//! Saving a scene, with the resource files that have been edited.
//!
//! The editor writes what it holds, and that can be less than the file has. So each file is first
//! written to a temporary folder and [checked](check) against the disk, and only then replaced.

mod check;
mod file;
mod fresh_load;
mod holdings;

use std::fs;

use didi_core::{Error, Plan, Remedy, Result, Status};
use didi_tools::{
    disk::PrepareToRun,
    editor::{SaveScene, Saved},
    not_writable,
    save::SaveFindings,
    scene::DirtyState,
};
use godot::{classes::Engine, prelude::*};

use self::file::FileSave;
use super::{
    catch_up, dirty_state, edited_mark, file_list::register_file, hand_edits, internals::Internal, rescue::Rescue,
    resource_files, tab_watch, tabs, unasked_saves,
};
use crate::base::{
    effects,
    engine::{interface, refused},
    files, frames,
    planned::Planned,
    scene::Scene,
    unreadable,
};

pub(crate) use self::file::{save_keeping_comments, unmarked_instances, whole_text};

const MAX_FINDINGS: usize = 200;
/// A new version of Godot may drop a default from each tile of a tile set.
const MAX_PROPERTIES: usize = 16;

pub(crate) async fn save(op: SaveScene) -> Result<Planned<Saved>> {
    let scene = Scene::settled().await?;
    let path = destination(&scene, &op)?;
    let save = Save::check(scene, path, op.overwrite)?;
    Ok(Planned::new(Plan::changing(&save.path, dirty_state(&save.scene)?), save.run()))
}

/// The editor saves every scene before it runs the game. This leaves it nothing to save.
pub(crate) async fn prepare_to_run(_: PrepareToRun) -> Result<Planned<()>> {
    frames::settle().await;
    let settings = interface()?.get_editor_settings();
    let saves_first =
        settings.is_none_or(|settings| settings.get_setting("run/auto_save/save_before_running").booleanize());
    let unsaved = super::open_scenes()?.into_iter().filter(|(_, state)| saves_first && *state != DirtyState::Clean);
    let unsaved: Vec<_> = unsaved.map(|(scene, _)| scene).filter(|scene| scene.file().is_some()).collect();
    let mut paths = Vec::new();
    for scene in unsaved {
        let path = destination(&scene, &SaveScene::default())?;
        paths.push(Save::check(scene, path, false)?.path);
    }
    // With the mark of an edit on any resource, the editor saves the scene in front even if that has none.
    let edited = edited_resources()?;
    let front = Scene::edited().ok().and_then(|scene| scene.file());
    if let Some(front) = front.as_ref()
        && saves_first
        && paths.is_empty()
        && !edited.is_empty()
    {
        paths.push(front.clone());
    }

    Ok(Planned::new(Plan::changing("unsaved scenes", &paths), async move {
        let mut written = Vec::new();
        for path in paths {
            tabs::bring_to_front(&path).await?;
            let scene = Scene::edited()?;
            let path = destination(&scene, &SaveScene::default())?;
            let saved = Save::check(scene, path, false)?.run().await?;
            written.push(saved.scene_path);
            written.extend(saved.resource_files_saved);
        }
        if let Some(front) = front
            && !written.is_empty()
        {
            tabs::bring_to_front(&front).await?;
        }
        effects::amend(|effects| effects.files = written);
        unasked_saves::prevent_until_launch();
        Ok(())
    }))
}

/// A save that has passed its check.
struct Save {
    scene: Scene,
    path: String,
    /// Whether the disk's version is to be given up.
    replaces_changes: bool,
    scene_file: FileSave,
    resource_files: Vec<(Gd<Resource>, FileSave)>,
}

impl Save {
    fn check(scene: Scene, path: String, overwrite: bool) -> Result<Self> {
        Internal::SaveSignals.check()?;
        // Only the tab says whether a save has worked.
        if dirty_state(&scene)? == DirtyState::Unchecked {
            return Err(Internal::SceneTabs.refusal());
        }
        let scene_file = match scene.file() {
            Some(own) if !overwrite && !tab_watch::changed_on_disk(&own) => FileSave::of_scene(&scene, &own, &path)?,
            _ => FileSave::of_tab_alone(&scene, &path)?,
        };
        let mut resource_files = Vec::new();
        for resource in edited_resources()? {
            let file = FileSave::of_resource(&resource, overwrite)?;
            resource_files.push((resource, file));
        }
        Ok(Self {
            replaces_changes: overwrite && files::on_disk(&path).exists(),
            scene,
            path,
            scene_file,
            resource_files,
        })
    }

    async fn run(self) -> Result<Saved> {
        let Self { scene, path, replaces_changes, scene_file, resource_files } = self;
        let is_new = scene.file().as_ref() != Some(&path);
        // Checking a large scene takes a while.
        catch_up::check_copies_are_current()?;
        if !is_new && !replaces_changes && tab_watch::changed_on_disk(&path) {
            return Err(conflict(&path));
        }
        let mut findings = SaveFindings::default();
        if replaces_changes {
            findings.replaced_copy = Some(Rescue::in_trash().file(&path)?);
        }

        // The editor would write these too, but would not say if it could not.
        let mut resource_files_saved = Vec::new();
        for (resource, file) in resource_files {
            let path = resource.get_path().to_string();
            files::save(&resource, &path)?;
            file.finish(&mut findings).inspect_err(|_| edited_mark::set(&resource))?;
            resource_files::note_saved(&resource);
            edited_mark::clear(&resource);
            resource_files_saved.push(path);
        }

        write_scene(&scene, &path)?;
        let finished = scene_file.finish(&mut findings);
        catch_up::note_scene_saved(&path);
        tab_watch::note_in_step(&scene);
        if let Err(error) = finished {
            interface()?.mark_scene_as_unsaved();
            return Err(error);
        }

        if is_new {
            super::clients::follow_front();
            register_file(&path).await?;
        }
        findings.other_files_saved = catch_up::take_saved_files();
        findings.other_files_saved.retain(|other| *other != path && !resource_files_saved.contains(other));
        shorten(&mut findings);
        effects::amend(|effects| effects.files = [&path].into_iter().chain(&resource_files_saved).cloned().collect());
        let bytes = fs::metadata(files::on_disk(&path)).map_err(|error| not_writable(&path, error))?.len();
        Ok(Saved { saved: true, scene_path: path, bytes, resource_files_saved, findings, repair: Default::default() })
    }
}

fn write_scene(scene: &Scene, path: &str) -> Result<()> {
    files::create_folder_of(path)?;
    // The editor does not say if a save fails, but it clears the tab's mark only when the file was written.
    let mut editor = interface()?;
    editor.mark_scene_as_unsaved();
    // A thumbnail needs a window, and runs the main loop from inside the save.
    unasked_saves::prevent_during(|| editor.save_scene_as_ex(path).with_preview(false).done());
    let is_written = files::on_disk(path).exists() && scene.file().as_deref() == Some(path);
    match dirty_state(scene)? {
        DirtyState::Clean if is_written => Ok(()),
        DirtyState::Unchecked if is_written => Err(refused("This editor does not say whether the save worked.")),
        _ => Err(not_writable(path, "the editor still has the scene as unsaved")),
    }
}

/// The resource files that differ from the disk. The editor is kept from writing all others, as it
/// would every tile set that it has merely loaded.
fn edited_resources() -> Result<Vec<Gd<Resource>>> {
    catch_up::check_copies_are_current()?;
    // It writes this one with every scene, whatever its mark.
    let tree = Engine::singleton().get_main_loop().and_then(|main| main.try_cast::<SceneTree>().ok());
    let world = tree.and_then(|tree| tree.get("root").to::<Gd<godot::classes::Window>>().get_world_3d());
    if let Some(environment) = world.and_then(|world| world.get_fallback_environment()) {
        unreadable::check_readable(&environment.get_path().to_string())?;
    }

    let by_tools = resource_files::unsaved();
    let mut edited = Vec::new();
    for held in catch_up::held_files() {
        if !hand_edits::is_plain_file(&held) {
            continue;
        }
        if by_tools.contains(&held) {
            unreadable::check_readable(&held.get_path().to_string())?;
            edited.push(held);
            continue;
        }
        if !edited_mark::may_be_written(&held) {
            continue;
        }
        if hand_edits::differs_from_file(&held) {
            edited.push(held);
        } else {
            edited_mark::clear(&held);
        }
    }
    Ok(edited)
}

fn shorten(findings: &mut SaveFindings) {
    let total = findings.also_changed.len() + findings.kept.len();
    findings.also_changed.truncate(MAX_FINDINGS);
    findings.kept.truncate(MAX_FINDINGS);
    for finding in findings.also_changed.iter_mut().chain(&mut findings.kept) {
        let omitted = finding.properties.len().saturating_sub(MAX_PROPERTIES);
        finding.properties.truncate(MAX_PROPERTIES);
        finding.properties_omitted = if omitted > 0 { Some(omitted) } else { None };
    }
    let omitted = total - findings.also_changed.len() - findings.kept.len();
    findings.findings_omitted = Some(omitted).filter(|omitted| *omitted > 0);
}

fn destination(scene: &Scene, op: &SaveScene) -> Result<String> {
    let asked = op.scene_path.as_ref().map(|path| path.resolved_for_writing()).transpose()?;
    match (asked, scene.file()) {
        (Some(asked), own) if own.as_ref() != Some(&asked) => {
            files::check_contained(&asked)?;
            if files::on_disk(&asked).exists() {
                let error =
                    Error::new(Status::CONFLICT, format!("{asked} already exists."), Remedy::field("scene_path"));
                return Err(error.coded("already_exists"));
            }
            Ok(asked)
        }
        (_, Some(own)) if !op.overwrite && tab_watch::changed_on_disk(&own) => Err(conflict(&own)),
        (_, Some(own)) => Ok(own),
        (_, None) => {
            let suggestion = format!("res://{}.tscn", scene.root.get_name().to_snake_case());
            let remedy = Remedy::retry_with("scene_path", suggestion);
            Err(Error::new(Status::CONFLICT, "The scene has never been saved, so it needs a path.", remedy)
                .coded("scene_never_saved"))
        }
    }
}

fn conflict(path: &str) -> Error {
    let what = if files::on_disk(path).exists() { "changed" } else { "been deleted or moved" };
    let message = format!(
        "{path} has {what} on disk while its tab had unsaved edits, and saving the tab would undo that. Nothing was written. \
         To keep both versions, save the tab under another scene_path. To go on from the disk's, close the tab with discard_unsaved."
    );
    let (stem, extension) = path.rsplit_once('.').unwrap_or((path, "tscn"));
    let mut free_paths = (1..).map(|number| format!("{stem}_unsaved_{number}.{extension}"));
    let beside = free_paths.find(|beside| !files::on_disk(beside).exists()).unwrap_or_default();
    let remedy = if Scene::edited().is_ok_and(|front| front.file().as_deref() == Some(path)) {
        Remedy::call_with("editor_save_scene", "scene_path", beside, "It keeps both versions.")
    } else {
        Remedy::call_with("scene_open", "scene_path", path, "Then save it under another scene_path.")
    };
    Error::new(Status::CONFLICT, message, remedy).coded("file_changed_on_disk").with("path", path)
}
