//! Takes over the backups of editors that were killed, as after a [handover](crate::editor::handover).
//!
//! Edits that cannot be taken over are set aside in `.didi/unsaved`.

use std::{
    collections::HashSet,
    panic::{AssertUnwindSafe, catch_unwind},
    task::{Context, Poll, Waker},
    time::Instant,
};

use didi_core::{Error, Result};
use didi_tools::editor::UnsavedFile;
use godot::global::godot_print;

use super::{
    PERIOD,
    store::{Entry, Kind, Store},
};
use crate::{
    base::planned::Work,
    editor::{activity, catch_up, handover, rescue::Rescue},
};

#[derive(Default)]
pub(crate) struct Recovery {
    work: Option<Work<()>>,
    /// When it last looked for backups. Another editor may be killed while this one is open.
    looked: Option<Instant>,
    /// No folder is tried twice.
    tried: HashSet<String>,
}

impl Recovery {
    pub(crate) fn is_under_way(&self) -> bool {
        self.work.is_some()
    }

    /// Call it once a frame, while no request is being served. None may be served while it is under way.
    pub(crate) fn advance(&mut self) {
        if self.work.is_none() && self.looked.is_none_or(|looked| looked.elapsed() > PERIOD) {
            self.looked = Some(Instant::now());
            let abandoned: Vec<_> = Store::folders().into_iter().filter_map(|folder| self.claim(folder)).collect();
            if !abandoned.is_empty() {
                self.work = Some(Box::pin(recover_all(abandoned)));
            }
        }
        let Some(mut work) = self.work.take() else { return };
        let poll = AssertUnwindSafe(|| work.as_mut().poll(&mut Context::from_waker(Waker::noop())));
        match activity::as_agent(|| catch_unwind(poll)) {
            Ok(Poll::Pending) => self.work = Some(work),
            Ok(Poll::Ready(Err(error))) => godot_print!("Didi leaves some backups for the next editor. {error}"),
            // A panic has been logged already.
            Ok(Poll::Ready(Ok(()))) | Err(_) => {}
        }
    }

    fn claim(&mut self, folder: String) -> Option<Store> {
        if self.tried.contains(&folder) {
            return None;
        }
        let claimed = Store::claim(&folder).transpose()?;
        if let Err(error) = &claimed {
            godot_print!("Didi cannot use the backups in {folder}, and leaves them as they are: {error}.");
        }
        self.tried.insert(folder);
        claimed.ok()
    }
}

async fn recover_all(abandoned: Vec<Store>) -> Result<()> {
    catch_up::run(&[]).await?;
    for store in abandoned {
        recover(store).await?;
    }
    Ok(())
}

async fn recover(store: Store) -> Result<()> {
    // Edits that crash an editor, as those of a tool script can, must not crash every one that follows.
    let is_first_attempt = store.begin_first_attempt();
    let mut outcomes = Vec::new();
    for entry in store.entries() {
        let outcome = if is_first_attempt {
            take(entry, store.copy_of(entry)).await
        } else {
            Err(Error::internal("Another editor has ended while it was loading them."))
        };
        outcomes.push(outcome);
    }

    // Until this editor has backups of its own, the old ones are the only copies.
    super::start();
    let failures = super::update();
    let mut rescue = Rescue::new();
    for (entry, outcome) in store.entries().iter().zip(outcomes) {
        let failure = failures.iter().find(|failure| failure.path == entry.path);
        match outcome.as_ref().err().or(failure.map(|failure| &failure.error)) {
            Some(error) => {
                let copy = rescue.earlier_copy(&store.copy_of(entry), &entry.path)?;
                godot_print!("Didi kept the unsaved edits of {} in {copy}. {error}", entry.path);
            }
            None => godot_print!("Didi recovered the unsaved edits of {}.", entry.path),
        }
    }
    store.remove();
    Ok(())
}

async fn take(entry: &Entry, copy: String) -> Result<()> {
    let Entry { kind, path, digest, moves, edits, .. } = entry.clone();
    let file = UnsavedFile { path, copy, digest, moves, edits };
    match kind {
        Kind::Scene => handover::take_scene(&file).await.map(drop),
        Kind::Resource => handover::take_resource(&file),
        Kind::Text => handover::take_text(&file),
    }
}
