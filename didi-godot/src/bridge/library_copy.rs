//! Lets several editors of one project load the library on Windows.
//!
//! There, an editor loads a copy of the library, and that copy always has the same name. A loaded copy cannot be
//! replaced, so the next editor would start without Didi. That includes each export, and the person's own editor
//! while Didi's is open. A loaded copy can be moved, though.

use std::{fs, io, process};

use didi_tools::{addon, runtime::Level};
use godot::{classes::Engine, prelude::*};

use crate::base::{files, own_log};

const COPY_NAME: &str = "~didi_godot.dll";
/// In Godot's data folder, among the editor's own caches.
const MOVED_COPIES: &str = "editor/didi_libraries";

/// Call it as soon as the project's settings can be read.
pub(super) fn make_way() {
    if cfg!(windows)
        && Engine::singleton().is_editor_hint()
        && let Err(error) = move_copy()
    {
        let message = format!("Another editor of this project cannot load Didi while this one is open: {error}.");
        own_log::note(Level::Warning, &message);
    }
}

fn move_copy() -> io::Result<()> {
    let folder = files::on_disk(&format!("res://{}/{MOVED_COPIES}", files::data_folder()));
    fs::create_dir_all(&folder)?;
    // Only the copies of editors that have ended can be removed.
    for earlier in fs::read_dir(&folder)?.flatten() {
        fs::remove_file(earlier.path()).ok();
    }
    let copy = files::on_disk(&format!("res://{}/{}/{COPY_NAME}", addon::FOLDER, addon::LOCAL_FOLDER));
    fs::rename(copy, folder.join(format!("{}.dll", process::id())))
}
