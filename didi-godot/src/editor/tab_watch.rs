//! Remembers two things about open scenes that the editor loses track of, each of which would
//! cost someone's work.
//!
//! When a scene that it instances has been saved, a tab is rebuilt as it comes to the front, and
//! is then marked as saved whatever edits it holds. And a save overwrites its file unasked, even if
//! another program has changed that since it was opened.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    hash::{DefaultHasher, Hasher},
};

use didi_core::Result;
use didi_tools::scene::DirtyState;
use godot::prelude::*;

use super::{connect, interface, open_scenes};
use crate::files;

/// Emitted by the editor's top node for every save, the person's too.
const SAVED_SIGNAL: &str = "scene_saved";

#[derive(Clone, Copy)]
struct Tab {
    root: InstanceId,
    is_dirty: bool,
    /// The file's content when it was last opened or saved.
    content: Option<u64>,
}

thread_local! {
    static FRONT: Cell<Option<InstanceId>> = const { Cell::new(None) };
    static TABS: RefCell<HashMap<String, Tab>> = RefCell::default();
    static LISTENER: RefCell<Option<(Gd<Node>, Callable)>> = const { RefCell::new(None) };
}

fn content(file: &str) -> Option<u64> {
    let mut hasher = DefaultHasher::new();
    hasher.write(&std::fs::read(files::on_disk(file)).ok()?);
    Some(hasher.finish())
}

/// Call it once a frame. It does nothing until another scene comes to the front.
pub fn observe() -> Result<()> {
    let mut editor = interface()?;
    let front = editor.get_edited_scene_root().map(|root| root.instance_id());
    if FRONT.replace(front) == front {
        return Ok(());
    }
    listen_for_saves()?;
    let (known, mut tabs) = (TABS.take(), HashMap::new());
    for (scene, state) in open_scenes()? {
        let Some(file) = scene.file() else { continue };
        let (root, mut is_dirty) = (scene.root.instance_id(), state == DirtyState::Dirty);
        let continued = known.get(&file).filter(|tab| tab.root == root || tab.is_dirty);
        if continued.is_some_and(|tab| tab.root != root) && front == Some(root) {
            editor.mark_scene_as_unsaved();
            is_dirty = true;
        }
        let content = continued.map_or_else(|| content(&file), |tab| tab.content);
        tabs.insert(file, Tab { root, is_dirty, content });
    }
    TABS.set(tabs);
    Ok(())
}

/// Whether another program has written an open scene's file since the editor last read or wrote it.
pub fn changed_on_disk(file: &str) -> bool {
    let known = TABS.with_borrow(|tabs| tabs.get(file).and_then(|tab| tab.content));
    known.zip(content(file)).is_some_and(|(known, now)| known != now)
}

fn listen_for_saves() -> Result<()> {
    let top = interface()?.get_base_control().and_then(|base| base.get_parent());
    let Some(top) = top.filter(|top| top.has_signal(SAVED_SIGNAL) && LISTENER.with_borrow(Option::is_none)) else {
        return Ok(());
    };
    let listener = Callable::from_fn("didi_scene_saved", |arguments| {
        let file = arguments.first().map(ToString::to_string).unwrap_or_default();
        let content = content(&file);
        TABS.with_borrow_mut(|tabs| {
            tabs.get_mut(&file).into_iter().for_each(|tab| *tab = Tab { content, is_dirty: false, ..*tab })
        });
        // A save under a new name is a new tab.
        FRONT.set(None);
    });
    connect(&top.clone().upcast(), SAVED_SIGNAL, &listener);
    LISTENER.set(Some((top, listener)));
    Ok(())
}

pub(super) fn forget() {
    if let Some((mut top, listener)) = LISTENER.take().filter(|(top, _)| top.is_instance_valid()) {
        top.disconnect(SAVED_SIGNAL, &listener);
    }
}
