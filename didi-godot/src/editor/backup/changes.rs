//! Counts the changes of scenes and resource files, so that only those that have changed are copied again.

use std::{cell::RefCell, collections::HashMap};

use godot::{classes::Engine, prelude::*};

use crate::base::scene::Scene;

#[derive(Clone, Copy, Default)]
struct Changed {
    count: u64,
    /// The frame of the last change.
    frame: u64,
}

#[derive(Default)]
struct Changes {
    /// By a scene's root, or by a resource.
    known: HashMap<InstanceId, Changed>,
    /// How many changes may have been to any resource file.
    unknown: u64,
    has_news: bool,
}

thread_local! {
    static CHANGES: RefCell<Changes> = RefCell::default();
}

/// Call it for a change of the scene with this root, or of this resource file.
pub(crate) fn note_change(object: InstanceId) {
    let frame = Engine::singleton().get_process_frames();
    CHANGES.with_borrow_mut(|changes| {
        changes.known.retain(|object, _| object.lookup_validity());
        let changed = changes.known.entry(object).or_default();
        *changed = Changed { count: changed.count + 1, frame };
        changes.has_news = true;
    });
}

/// Call it for a change that may be to the scene in front or to any resource file, such as an undo.
pub(crate) fn note_unknown_change() {
    if let Ok(scene) = Scene::edited() {
        note_change(scene.root.instance_id());
    }
    CHANGES.with_borrow_mut(|changes| changes.unknown += 1);
    note_news();
}

/// Call it when a backup may no longer be needed.
pub(crate) fn note_news() {
    CHANGES.with_borrow_mut(|changes| changes.has_news = true);
}

pub(super) fn take_news() -> bool {
    CHANGES.with_borrow_mut(|changes| std::mem::take(&mut changes.has_news))
}

fn of(object: InstanceId) -> Option<Changed> {
    CHANGES.with_borrow(|changes| changes.known.get(&object).copied())
}

pub(super) fn count_of_scene(scene: &Scene) -> u64 {
    of(scene.root.instance_id()).unwrap_or_default().count
}

pub(super) fn count_of_resource(resource: &Gd<Resource>) -> u64 {
    of(resource.instance_id()).unwrap_or_default().count + CHANGES.with_borrow(|changes| changes.unknown)
}

/// The mark on such a scene's tab follows only in the next frame.
pub(super) fn has_changed_this_frame(scene: &Scene) -> bool {
    of(scene.root.instance_id()).is_some_and(|changed| changed.frame == Engine::singleton().get_process_frames())
}
