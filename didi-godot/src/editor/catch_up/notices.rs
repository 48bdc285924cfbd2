//! What clients are told about the disk, beside the answers to their requests.

use std::{
    cell::RefCell,
    collections::{HashMap, HashSet, VecDeque},
};

use didi_core::{Object, members};
use godot::classes::editor_toaster::Severity;
use serde::Serialize;

use super::{scenes, settings};
use crate::{
    base::{engine, resources, unreadable},
    editor::{
        dialogs::{Description, Modal},
        unsaved_edits,
    },
};

const CAPACITY: usize = 4096;
const MAX_LISTED: usize = 20;

#[derive(Clone, Serialize)]
pub(super) struct Notice {
    pub path: String,
    pub note: String,
    /// Where the editor's version of the file is kept, from the project root.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub copy: Option<String>,
}

impl Notice {
    pub(super) fn new(path: &str, note: impl Into<String>) -> Self {
        Self { path: path.into(), note: note.into(), copy: None }
    }
}

#[derive(Default)]
struct Board {
    notices: VecDeque<Notice>,
    /// How many have ever been posted.
    posted: usize,
    /// How many of those each client has been told of, or has come too late for.
    told: HashMap<String, usize>,
    /// Each client with each scene whose inherited edits it has been told of. No client comes too late for those.
    told_of_inherited: HashSet<(String, String)>,
}

#[derive(Serialize)]
struct Notes {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    disk_notes: Vec<Notice>,
    #[serde(skip_serializing_if = "Option::is_none")]
    disk_notes_omitted: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    modal_dialog: Option<Description>,
}

thread_local! {
    static BOARD: RefCell<Board> = RefCell::default();
}

/// Each client that is at work in the editor is told once.
pub(super) fn post(notice: Notice) {
    BOARD.with_borrow_mut(|board| {
        if board.notices.len() == CAPACITY {
            board.notices.pop_front();
        }
        board.notices.push_back(notice);
        board.posted += 1;
    });
}

pub(crate) fn post_note(path: &str, note: String) {
    post(Notice::new(path, note));
}

/// Also tells the person, whose edits they may be.
pub(super) fn post_conflict(path: &str, copy: String) {
    if let Some(mut toaster) = engine::interface().ok().and_then(|editor| editor.get_editor_toaster()) {
        let message = format!("{path} has changed on disk. Didi kept your unsaved version in {copy}.");
        toaster.push_toast_ex(&message).severity(Severity::WARNING).done();
    }
    let note = "It changed on disk while the editor had unsaved edits of it. The editor now goes by the disk, and its own version is in `copy`.";
    post(Notice { copy: Some(copy), ..Notice::new(path, note) });
}

/// Call it as a client's request arrives.
pub(crate) fn begin_call(client: &str) {
    BOARD.with_borrow_mut(|board| {
        if !board.told.contains_key(client) {
            board.told.insert(client.into(), board.posted);
        }
    });
}

/// The fields to add to an answer for this client: what is new to it, and what still stands.
pub(crate) fn notes(client: &str) -> Object {
    let mut disk_notes: Vec<_> = BOARD.with_borrow_mut(|board| {
        let Some(told) = board.told.get_mut(client) else { return Vec::new() };
        let unread = board.posted - std::mem::replace(told, board.posted);
        board.notices.iter().skip(board.notices.len().saturating_sub(unread)).cloned().collect()
    });
    for scene in unsaved_edits::scenes_with_inherited() {
        if BOARD.with_borrow_mut(|board| board.told_of_inherited.insert((client.into(), scene.clone()))) {
            let note =
                "Its tab has the unsaved edits of an editor that has ended. Save it, or close it with discard_unsaved.";
            disk_notes.push(Notice::new(&scene, note));
        }
    }
    for file in scenes::conflicts() {
        let note = "It has changed on disk, and its tab has unsaved edits. Answers are about the tab, which cannot be saved over the file.";
        disk_notes.push(Notice::new(&file, note));
    }
    for (path, reason) in unreadable::all() {
        if path == settings::PATH || resources::cached(&path).is_some() {
            disk_notes.push(Notice::new(
                &path,
                format!("The editor keeps its old copy, because the file cannot be loaded: {reason}"),
            ));
        }
    }
    // Where work has been set aside matters most.
    disk_notes.sort_by_key(|notice| notice.copy.is_none());
    let omitted = disk_notes.len().saturating_sub(MAX_LISTED);
    disk_notes.truncate(MAX_LISTED);
    members(Notes {
        disk_notes,
        disk_notes_omitted: Some(omitted).filter(|omitted| *omitted > 0),
        modal_dialog: Modal::find().map(|dialog| dialog.describe()),
    })
}
