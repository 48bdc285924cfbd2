use std::cell::RefCell;

use didi_core::{Error, Plan, Remedy, Result, Status};
use didi_tools::{
    editor::{SaveScene, Saved},
    scene::DirtyState,
};
use godot::{classes::ResourceSaver, global::Error as EngineError, prelude::*};

use super::{dirty_state, interface, refused, register_file};
use crate::{files, router::Planned, scene::Scene};

thread_local! {
    /// The resource files that were changed through a scene, and not saved since.
    static EDITED_FILES: RefCell<Vec<Gd<Resource>>> = const { RefCell::new(Vec::new()) };
}

pub fn note_edited_file(file: Gd<Resource>) {
    EDITED_FILES.with_borrow_mut(|files| {
        files.retain(|known| *known != file);
        files.push(file);
    });
}

pub(super) fn edited_files() -> Vec<Gd<Resource>> {
    EDITED_FILES.with_borrow(Vec::clone)
}

pub(super) fn take_edited_files() -> Vec<Gd<Resource>> {
    EDITED_FILES.take()
}

pub async fn save(op: SaveScene) -> Result<Planned<Saved>> {
    let scene = Scene::settled().await?;
    let path = destination(&scene, &op)?;
    let is_new = scene.file().as_ref() != Some(&path);

    Ok(Planned::new(Plan::changing(&path, dirty_state(&scene)?), async move {
        // The editor would save these too, but would not say if it could not.
        for file in edited_files() {
            let outcome = ResourceSaver::singleton().save(&file);
            if outcome != EngineError::OK {
                return Err(files::not_writable(&file.get_path().to_string(), outcome.as_str()));
            }
        }
        take_edited_files();
        files::create_folder_of(&path)?;
        // Nor does it say so of a scene. But it clears the tab's mark only when the file was written.
        let mut editor = interface()?;
        editor.mark_scene_as_unsaved();
        // A thumbnail needs a window, and runs the main loop from inside the save.
        editor.save_scene_as_ex(&path).with_preview(false).done();
        let written = files::on_disk(&path).metadata().ok().filter(|_| scene.file().as_ref() == Some(&path));
        match (written, dirty_state(&scene)?) {
            (Some(file), DirtyState::Clean) => {
                if is_new {
                    register_file(&path).await?;
                }
                Ok(Saved { saved: true, scene_path: path, bytes: file.len() })
            }
            (Some(_), DirtyState::Unchecked) => Err(refused("This editor does not say whether the save worked.")),
            _ => Err(files::not_writable(&path, "the editor still has the scene as unsaved")),
        }
    }))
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
        (_, Some(own)) => Ok(own),
        (_, None) => {
            let suggestion = format!("res://{}.tscn", scene.root.get_name().to_snake_case());
            let remedy = Remedy::retry_with("scene_path", suggestion);
            Err(Error::new(Status::CONFLICT, "The scene has never been saved, so it needs a path.", remedy)
                .coded("scene_never_saved"))
        }
    }
}
