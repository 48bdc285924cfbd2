//! Resource files that the person has changed, as in the inspector. No tab shows that they are unsaved.

use std::cell::{Cell, RefCell};

use godot::prelude::*;

use super::{catch_up, edited_mark, resource_files, tab_watch};
use crate::base::{files, resources, silently, unreadable};

/// A file that the last search found.
#[derive(Clone)]
struct Found {
    path: String,
    /// Of the file on disk at that time.
    digest: Option<u64>,
}

thread_local! {
    static FOUND: RefCell<Vec<Found>> = const { RefCell::new(Vec::new()) };
    static IS_SEARCH_DUE: Cell<bool> = const { Cell::new(false) };
}

/// Call it when the person has moved the editor's global undo history, which has the edits of resource files.
pub(super) fn note_step() {
    IS_SEARCH_DUE.set(true);
}

/// The resource files with unsaved edits, whether a tool or the person has made them.
pub(super) fn with_those_of_tools() -> Vec<Gd<Resource>> {
    let mut unsaved = resource_files::unsaved();
    for file in edited_files() {
        if !unsaved.contains(&file) {
            unsaved.push(file);
        }
    }
    unsaved
}

/// A search loads files again, so its result is kept until the person edits a resource or one of the files is written.
fn edited_files() -> Vec<Gd<Resource>> {
    let found = FOUND.with_borrow(Vec::clone);
    let is_any_written = found.iter().any(|file| tab_watch::digest(&file.path) != file.digest);
    if !IS_SEARCH_DUE.take() && !is_any_written {
        return found.iter().filter_map(|file| resources::cached(&file.path)).collect();
    }

    let mut edited = catch_up::held_files();
    edited.retain(|held| is_plain_file(held) && edited_mark::may_be_written(held) && differs_from_file(held));
    let paths = edited.iter().map(|file| file.get_path().to_string());
    FOUND.set(paths.map(|path| Found { digest: tab_watch::digest(&path), path }).collect());
    edited
}

/// False for a scene, a script or a shader, whose tab knows whether it is unsaved, and for an imported asset.
pub(crate) fn is_plain_file(held: &Gd<Resource>) -> bool {
    let path = held.get_path().to_string();
    let has_tab = ["PackedScene", "Script"].iter().any(|class| held.is_class(*class)) || files::is_shader(&path);
    !has_tab && !files::is_imported(&path)
}

/// The editor's marks do not tell, since merely loading a text file marks the resources in it as edited.
pub(crate) fn differs_from_file(held: &Gd<Resource>) -> bool {
    let path = held.get_path().to_string();
    if unreadable::why_unreadable(&path).is_some() {
        return false;
    }
    silently(|| resources::load_anew(&path)).is_ok_and(|saved| !resources::have_same_content(held, &saved))
}
