//! Backups of all that is unsaved in an editor that Didi started, so that a kill of that editor loses nothing.
//!
//! Any other editor keeps them from the moment that it recovers some.
//!
//! A call is answered only once its edits are in a backup. The next editor [recovers](Recovery) them.

mod changes;
mod recovery;
mod store;
mod unsaved;

use std::{
    cell::RefCell,
    collections::HashMap,
    env,
    time::{Duration, Instant},
};

use didi_core::{Error, Result};

use self::{
    store::{Entry, Store},
    unsaved::{Revision, UnmarkedInstances, Unsaved},
};
use super::catch_up;
use crate::base::engine;

pub(crate) use self::{
    changes::{note_change, note_news, note_unknown_change},
    recovery::Recovery,
};

/// How often the editor looks for what no call has changed, such as the person's edits.
const PERIOD: Duration = Duration::from_secs(1);
/// A large scene is copied less often, so that the person who is editing it loses little time.
const REST_PER_WORK: u32 = 10;

struct Backups {
    /// There is none while nothing is unsaved.
    store: Option<Store>,
    /// What the copy of each file in the store holds.
    revisions: HashMap<String, Revision>,
    unmarked: UnmarkedInstances,
    /// When to look again for what no call has changed.
    due: Instant,
}

/// A file whose newest edits are in no backup.
struct Failure {
    path: String,
    error: Error,
}

thread_local! {
    /// `None` in an editor that keeps no backups.
    static BACKUPS: RefCell<Option<Backups>> = const { RefCell::new(None) };
}

/// Has this editor keep backups, if it does not yet.
pub(crate) fn start() {
    let backups = BACKUPS.take().unwrap_or_else(|| Backups {
        store: None,
        revisions: HashMap::new(),
        unmarked: HashMap::new(),
        due: Instant::now() + PERIOD,
    });
    BACKUPS.set(Some(backups));
}

/// Call it once all that is unsaved has been kept in another way, or given up.
pub(super) fn stop() {
    if let Some(store) = BACKUPS.take().and_then(|backups| backups.store) {
        store.remove();
    }
}

/// Call it before a call is answered. Its client is told of any edit that could not be backed up.
pub(crate) fn before_answer() {
    if !changes::take_news() {
        return;
    }
    for Failure { path, error } in update() {
        let note = format!("Its unsaved edits have no backup, and are lost if the editor is killed. Save it. {error}");
        catch_up::post_note(&path, note);
    }
}

/// Call it once a frame, while no request is being served.
pub(crate) fn observe() {
    if BACKUPS.with_borrow(|backups| backups.as_ref().is_some_and(|backups| Instant::now() > backups.due)) {
        update();
    }
}

fn update() -> Vec<Failure> {
    // Copying can run a tool script, which must not find them borrowed.
    let Some(mut backups) = BACKUPS.take() else { return Vec::new() };
    let started = Instant::now();
    let failures = backups.update(&Unsaved::all());
    backups.due = Instant::now() + PERIOD.max(started.elapsed() * REST_PER_WORK);
    BACKUPS.set(Some(backups));
    failures
}

impl Backups {
    fn update(&mut self, unsaved: &[Unsaved]) -> Vec<Failure> {
        if let Some(store) = self.store.take_if(|store| unsaved.is_empty() || !store.exists()) {
            store.remove();
            self.revisions.clear();
        }
        if unsaved.is_empty() {
            return Vec::new();
        }
        self.copy_changed(unsaved).unwrap_or_else(|error| {
            unsaved.iter().map(|file| Failure { path: file.path.clone(), error: error.clone() }).collect()
        })
    }

    /// A file that cannot be copied keeps its earlier copy, and does not hold up the others.
    fn copy_changed(&mut self, unsaved: &[Unsaved]) -> Result<Vec<Failure>> {
        let store = match &mut self.store {
            Some(store) => store,
            none => none.insert(Store::create()?),
        };
        let mut entries = Vec::new();
        let mut revisions = HashMap::new();
        let mut failures = Vec::new();
        for file in unsaved {
            let earlier = store.entries().iter().find(|entry| entry.path == file.path);
            let revision = file.revision();
            let entry = match earlier {
                Some(earlier) if self.revisions.get(&file.path) == Some(&revision) => earlier.clone(),
                _ => {
                    let entry = file.entry(earlier.map_or(0, |earlier| earlier.slot ^ 1));
                    if let Err(error) = file.write(&store.copy_of(&entry), &mut self.unmarked) {
                        failures.push(Failure { path: file.path.clone(), error });
                        entries.extend(earlier.cloned());
                        continue;
                    }
                    entry
                }
            };
            entries.push(entry);
            revisions.insert(file.path.clone(), revision);
        }
        if !have_same_copies(&entries, store.entries()) {
            store.commit(entries)?;
        }
        self.revisions = revisions;
        Ok(failures)
    }
}

fn have_same_copies(some: &[Entry], others: &[Entry]) -> bool {
    some.len() == others.len() && some.iter().zip(others).all(|(one, other)| one.has_same_copy(other))
}

/// An editor with a window has asked the person about its unsaved work before it ends.
///
/// One without has asked nobody, and nor has one that ends after a number of frames.
pub(super) fn forget() {
    if engine::is_headless() || env::args_os().any(|argument| argument == "--quit-after") {
        BACKUPS.take();
    } else {
        stop();
    }
}
