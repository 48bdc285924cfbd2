//! The one step that brings the editor up to date with the disk, before every request.
//!
//! An editor without the focus never looks at the disk. It would answer from its old copies, and
//! write them back with its next save.

mod embedded;
mod imports;
mod notices;
mod pending;
mod rebuild;
mod registry;
mod resources;
mod scenes;
mod script_values;
mod scripts;
mod settings;
mod uids;

use std::{cell::Cell, collections::BTreeSet, time::Duration};

use didi_core::{Error, Remedy, Result, Status};
use didi_tools::{
    disk::{BEHIND_DISK, CatchUp, IMPORT_TIME},
    editor::CopyError,
};

use self::pending::Changes;
use super::{dialogs::Modal, file_list::is_idle, tab_watch};
use crate::base::{frames, log_tap, unreadable};

pub(crate) use self::{
    notices::{begin_call, notes, post_note},
    pending::{held_files, is_outdated, note_edits_discarded, note_scene_saved, start, take_saved_files},
    rebuild::{rebuild_if_behind, replace_front},
    resources::discard_edits,
    scenes::check_front_tab,
    scripts::{check_compiled, compiles, has_failed},
    settings::adopt as adopt_settings,
};

thread_local! {
    static HAS_JUST_CAUGHT_UP: Cell<bool> = const { Cell::new(false) };
}

/// What one catch-up has done to the editor's copies.
#[derive(Default)]
pub(crate) struct Outcome {
    pub reloaded: BTreeSet<String>,
    pub imported: BTreeSet<String>,
    pub errors: Vec<CopyError>,
}

impl Outcome {
    pub(crate) fn note(&mut self, path: &str, reloaded: Result<(), String>) {
        match reloaded {
            Ok(()) => {
                self.reloaded.insert(path.into());
            }
            Err(error) => self.errors.push(CopyError { path: path.into(), error }),
        }
    }
}

/// Call it once a frame, while no request is being served.
pub(crate) fn observe() {
    pending::observe();
    // Godot goes by times alone, and so also asks about files that have been reloaded here.
    if let Some(dialog) = Modal::find().filter(Modal::asks_to_reload)
        && pending::is_everything_reloaded()
        && !scenes::has_outdated_tabs()
    {
        dialog.hide();
    }
}

/// Lets a request through only once the editor is up to date.
pub(crate) async fn before_request() -> Result<()> {
    let has_just_caught_up = HAS_JUST_CAUGHT_UP.take();
    if !pending::has_changes() {
        return scenes::refresh_tabs(&mut Outcome::default()).await;
    }
    // A program that never stops writing must not keep the request out for ever.
    if !has_just_caught_up {
        return Err(behind());
    }
    run(&[]).await?;
    // What the engine logged about other files is not about this request.
    log_tap::begin_call();
    Ok(())
}

/// Call it just before the editor writes files. One may have changed while the request waited for a frame.
pub(crate) fn check_copies_are_current() -> Result<()> {
    if pending::has_outdated_copies() { Err(behind()) } else { Ok(()) }
}

/// The server answers this by sending [`CatchUp`], so a client sees it only if that never helps.
fn behind() -> Error {
    let message = "Files keep changing on disk faster than the editor can take them in. Nothing was done.";
    Error::new(Status::CONFLICT, message, Remedy::retry_after(Duration::from_secs(1))).coded(BEHIND_DISK)
}

pub(crate) async fn answer(_: CatchUp) -> Result<()> {
    run(&[]).await?;
    HAS_JUST_CAUGHT_UP.set(true);
    Ok(())
}

/// Takes in every change. The editor's unsaved edits of the files in `discarded` have been given up.
pub(crate) async fn run(discarded: &[String]) -> Result<Outcome> {
    // A scan works on a list of files that must not change under it.
    if !frames::until(IMPORT_TIME, is_idle).await {
        let remedy = Remedy::retry_after(Duration::from_secs(2));
        return Err(
            Error::new(Status::TIMEOUT, "The editor is still scanning the project.", remedy).coded("editor_scanning")
        );
    }
    frames::settle().await;
    pending::check_texts()?;
    let mut changes = pending::take();
    let mut outcome = Outcome::default();
    if !changes.is_empty() {
        frames::note_change();
        changes.retry(unreadable::take());
        take_in(&changes, discarded, &mut outcome).await?;
    }
    scenes::refresh_tabs(&mut outcome).await?;
    Ok(outcome)
}

/// Each step needs those before it: a script preloads assets, a resource takes only the values that
/// its script declares, and a scene uses them all.
async fn take_in(changes: &Changes, discarded: &[String], outcome: &mut Outcome) -> Result<()> {
    scenes::close_deleted(changes, outcome).await?;
    let holders = script_values::Holders::before(changes);
    let edited_resources = resources::keep_unsaved_edits(changes, discarded)?;
    scenes::note_local_resources(changes)?;

    let moves = registry::update(changes).await?;
    imports::import(changes, outcome).await?;
    registry::update_scripts(changes)?;
    settings::take_in(changes, outcome);
    scripts::reload(changes, outcome);
    resources::reload(changes, &edited_resources, outcome);
    holders.restore();
    tab_watch::renew_records()?;
    scenes::reload_cached(changes, &moves)
}

/// Lets go of every engine object, and stops watching.
pub(super) fn forget() {
    pending::forget();
    scenes::forget();
    rebuild::forget();
    script_values::forget();
}
