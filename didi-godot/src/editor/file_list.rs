//! The editor's list of the project's files, and its scans.

use std::time::Duration;

use didi_core::{Error, Result};
use didi_tools::disk::IMPORT_TIME;
use godot::{classes::EditorFileSystem, prelude::*};

use crate::base::{engine::interface, frames};

pub(crate) const SCAN_PATIENCE: Duration = Duration::from_secs(6);

pub(crate) fn file_system() -> Result<Gd<EditorFileSystem>> {
    interface()?.get_resource_filesystem().ok_or_else(|| Error::internal("The editor has no file system."))
}

/// Waits a while for a scan of the project to end, and says whether it has.
pub(crate) async fn scan_ended() -> bool {
    frames::until(SCAN_PATIENCE, is_idle).await
}

/// A scan says that it has ended before the editor takes up its result, in the file system's own
/// processing. An import between the two would work on a list that is about to be freed.
pub(crate) fn is_idle() -> bool {
    file_system().is_ok_and(|files| !files.is_scanning() && !files.is_processing()) && !is_importing()
}

/// Godot says so from 4.7. Before that, only its progress dialog tells.
pub(super) fn is_importing() -> bool {
    const METHOD: &str = "is_importing";
    file_system().is_ok_and(|mut files| files.has_method(METHOD) && files.call(METHOD, &[]).booleanize())
}

/// Tells the editor of a file that was written, so that it lists it and knows its uid.
pub(crate) async fn register_file(path: &str) -> Result<()> {
    // Only a scan finds a new folder. During a scan, the editor ignores news of a file.
    if scan_ended().await && lists_folder_of(path) {
        file_system()?.update_file(path);
        return Ok(());
    }
    scan().await
}

pub(crate) fn lists_folder_of(path: &str) -> bool {
    let folder = GString::from(path).get_base_dir();
    file_system().is_ok_and(|list| list.get_filesystem_path(&folder).is_some())
}

/// Whether the file's last import worked, if the editor lists the file.
pub(crate) fn import_is_valid(path: &str) -> Option<bool> {
    let path = GString::from(path);
    let folder = file_system().ok()?.get_filesystem_path(&path.get_base_dir())?;
    let index = Some(folder.find_file_index(&path.get_file())).filter(|index| *index >= 0)?;
    Some(folder.get_file_import_is_valid(index))
}

/// Has the editor list the project's files again.
pub(crate) async fn scan() -> Result<()> {
    // A scan includes the imports that it leads to.
    frames::until(IMPORT_TIME, is_idle).await;
    file_system()?.scan();
    frames::until(IMPORT_TIME, is_idle).await;
    frames::next().await;
    Ok(())
}
