use didi_core::{Error, Plan, Remedy, Result, Status};
use didi_tools::{
    editor::{SaveScene, Saved},
    not_writable,
    scene::DirtyState,
};

use super::{dirty_state, interface, refused, register_file, resource_files, tab_watch};
use crate::{bridge::footprint, files, router::Planned, scene::Scene};

pub async fn save(op: SaveScene) -> Result<Planned<Saved>> {
    let scene = Scene::settled().await?;
    let path = destination(&scene, &op)?;
    let is_new = scene.file().as_ref() != Some(&path);

    Ok(Planned::new(Plan::changing(&path, dirty_state(&scene)?), async move {
        let resource_files_saved = resource_files::save()?;
        files::create_folder_of(&path)?;
        // The editor does not say if a save fails, but it clears the tab's mark only when the file was written.
        let mut editor = interface()?;
        editor.mark_scene_as_unsaved();
        // A thumbnail needs a window, and runs the main loop from inside the save.
        editor.save_scene_as_ex(&path).with_preview(false).done();
        let written = files::on_disk(&path).metadata().ok().filter(|_| scene.file().as_ref() == Some(&path));
        match (written, dirty_state(&scene)?) {
            (Some(file), DirtyState::Clean) => {
                if is_new {
                    super::clients::follow_front();
                    register_file(&path).await?;
                }
                footprint::amend(|footprint| {
                    footprint.files = [&path].into_iter().chain(&resource_files_saved).cloned().collect()
                });
                Ok(Saved { saved: true, scene_path: path, bytes: file.len(), resource_files_saved })
            }
            (Some(_), DirtyState::Unchecked) => Err(refused("This editor does not say whether the save worked.")),
            _ => Err(not_writable(&path, "the editor still has the scene as unsaved")),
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
        (_, Some(own)) if !op.overwrite && tab_watch::changed_on_disk(&own) => {
            let message = format!(
                "{own} has changed on disk since it was opened, and saving would lose that change. \
                 To keep both, save under another scene_path."
            );
            Err(Error::new(Status::CONFLICT, message, Remedy::retry_with("overwrite", true))
                .coded("file_changed_on_disk"))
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
