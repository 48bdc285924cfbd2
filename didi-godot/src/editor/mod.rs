//! The editor around the scene: undo steps, tabs, following the disk, and saving.

mod action;
pub(crate) mod activity;
pub(crate) mod agent_activity;
pub(crate) mod backup;
pub(crate) mod catch_up;
pub(crate) mod clients;
pub(crate) mod data_home;
mod dialogs;
mod editable;
pub(crate) mod edited_mark;
pub(crate) mod edits;
pub(crate) mod file_list;
pub(crate) mod ghosts;
pub(crate) mod hand_edits;
pub(crate) mod handover;
pub(crate) mod history;
pub(crate) mod internals;
pub(crate) mod moves;
mod new_scene;
pub(crate) mod pause;
mod prepared;
pub(crate) mod references;
pub(crate) mod rescue;
pub(crate) mod resource_files;
pub(crate) mod save;
pub(crate) mod screens;
mod step;
pub(crate) mod survey;
pub(crate) mod tab_watch;
pub(crate) mod tabs;
mod texts;
pub(crate) mod ticket;
pub(crate) mod unasked_saves;
pub(crate) mod unsaved_edits;
mod widgets;

use std::cell::Cell;

use godot::prelude::*;

use self::file_list::file_system;

pub(crate) use self::{
    action::Action,
    editable::{Editable, deep_copy},
    prepared::{Made, Prepared, Report},
    rescue::quit_unattended,
    step::Step,
    texts::{OpenText, check_texts, open_texts, unsaved_texts},
    widgets::{MenuItem, autoload_list, dirty_state, open_scenes, select_tab},
};

thread_local! {
    static HAS_STARTED: Cell<bool> = const { Cell::new(false) };
}

/// Whether the editor is still starting, or is running this frame from inside a save or an import.
pub(crate) fn is_busy() -> bool {
    HAS_STARTED.set(HAS_STARTED.get() || file_system().is_ok_and(|files| !files.is_scanning()));
    !HAS_STARTED.get() || widgets::shows_progress() || file_list::is_importing()
}

/// Lets go of every engine object that is kept between calls.
pub(crate) fn forget() {
    activity::forget();
    backup::forget();
    catch_up::forget();
    edits::forget();
    resource_files::forget();
    tab_watch::forget();
}
