//! Which scenes hold unsaved edits of agents.
//!
//! Anyone may save such a scene, the person too, and the editor may end before it answers another call. So it leaves a
//! receipt on disk. A server that finds none for an edit knows that the edit ended with the editor.

use std::{
    cell::{Cell, RefCell},
    fs,
};

use didi_core::Result;
use didi_tools::{
    editor::{EditId, FindInherited, InheritedEdits, UnsavedEdit},
    scene::DirtyState,
};
use godot::{classes::Engine, prelude::*};

use super::{backup, open_scenes, ticket::RUN};
use crate::base::{effects, files, scene::Scene};

const RECEIPTS: &str = "res://.didi/saved_edits";
/// How many frames the mark on a tab can be behind an edit.
const MARK_DELAY: u64 = 1;

/// The last unsaved edit of one scene.
struct Pending {
    edit: UnsavedEdit,
    root: InstanceId,
    frame: u64,
    /// The last edit that the scene has from each editor that has ended.
    inherited: Vec<EditId>,
}

thread_local! {
    static EDIT_COUNT: Cell<u64> = const { Cell::new(0) };
    static PENDING: RefCell<Vec<Pending>> = const { RefCell::new(Vec::new()) };
    static INHERITED: RefCell<Vec<InheritedEdits>> = const { RefCell::new(Vec::new()) };
}

/// Notes that the current call leaves `scene` with an unsaved edit.
pub(crate) fn note(scene: &Scene) -> UnsavedEdit {
    EDIT_COUNT.set(EDIT_COUNT.get() + 1);
    let title = scene.title();
    let receipt = format!("{RECEIPTS}/{}", GString::from(&title).md5_text());
    let edit = UnsavedEdit { scene: title, id: EditId { run: *RUN, number: EDIT_COUNT.get() }, receipt };
    effects::amend(|effects| effects.unsaved = Some(edit.clone()));
    let frame = Engine::singleton().get_process_frames();
    PENDING.with_borrow_mut(|pending| {
        let earlier = pending.extract_if(.., |earlier| earlier.edit.scene == edit.scene);
        let inherited = earlier.flat_map(|earlier| earlier.inherited).collect();
        pending.push(Pending { edit: edit.clone(), root: scene.root.instance_id(), frame, inherited });
    });
    backup::note_change(scene.root.instance_id());
    edit
}

/// Notes that `scene` has been given the unsaved edits of other editors, up to those in `earlier`.
pub(super) fn note_inherited(scene: &Scene, earlier: &[EditId]) -> UnsavedEdit {
    let edit = note(scene);
    PENDING.with_borrow_mut(|pending| {
        if let Some(noted) = pending.last_mut() {
            noted.inherited = earlier.into();
        }
    });
    INHERITED.with_borrow_mut(|all| all.push(InheritedEdits { earlier: earlier.into(), edit: edit.clone() }));
    edit
}

pub(crate) async fn find_inherited(_: FindInherited) -> Result<Vec<InheritedEdits>> {
    Ok(INHERITED.with_borrow(Vec::clone))
}

/// The scenes whose inherited edits are still unsaved.
pub(super) fn scenes_with_inherited() -> Vec<String> {
    PENDING.with_borrow(|pending| {
        let inheriting = pending.iter().filter(|pending| !pending.inherited.is_empty());
        inheriting.map(|pending| pending.edit.scene.clone()).collect()
    })
}

/// The last unsaved edit that `scene` has from each editor, this one included.
pub(super) fn held_by(scene: &Scene) -> Vec<EditId> {
    let title = scene.title();
    PENDING.with_borrow(|pending| {
        let Some(pending) = pending.iter().find(|pending| pending.edit.scene == title) else { return Vec::new() };
        pending.inherited.iter().copied().chain([pending.edit.id]).collect()
    })
}

/// Marks the scene in front as unsaved, for a call that runs code which may change it. In a game it does nothing.
pub(crate) fn mark_front() {
    let Ok(mut editor) = crate::base::engine::interface() else { return };
    editor.mark_scene_as_unsaved();
    backup::note_unknown_change();
    if let Ok(scene) = Scene::edited() {
        note(&scene);
    }
}

/// Call it when the editor has saved a scene to `file`, which may be a new one.
pub(crate) fn on_scene_saved(file: &str) {
    // A call may yet take its save back. Its effects will say which files it kept.
    if effects::target().is_none() {
        settle_saved(file);
    }
}

fn settle_saved(file: &str) {
    settle(|pending| {
        let root = Gd::<Node>::try_from_instance_id(pending.root);
        pending.edit.scene == file || root.is_ok_and(|root| root.get_scene_file_path() == file)
    });
}

/// Call it after a mutation that made no edit. It may have saved a scene, undone its edits or discarded them.
pub(crate) fn review(written_files: &[String]) {
    backup::note_news();
    for file in written_files {
        settle_saved(file);
    }
    if PENDING.with_borrow(Vec::is_empty) {
        return;
    }
    let Ok(tabs) = open_scenes() else { return };
    let now = Engine::singleton().get_process_frames();
    settle(|pending| {
        if let Some((_, state)) = tabs.iter().find(|(scene, _)| scene.root.instance_id() == pending.root) {
            return *state == DirtyState::Clean && now > pending.frame + MARK_DELAY;
        }
        let Some((rebuilt, _)) = tabs.iter().find(|(scene, _)| scene.title() == pending.edit.scene) else {
            return true;
        };
        // A tab that has just been rebuilt is marked as saved, whatever it holds. The next review can trust it.
        pending.root = rebuilt.root.instance_id();
        pending.frame = now;
        false
    });
}

fn settle(is_settled: impl FnMut(&mut Pending) -> bool) {
    let settled: Vec<_> = PENDING.with_borrow_mut(|pending| pending.extract_if(.., is_settled).collect());
    for Pending { edit, .. } in settled {
        // Without its receipt, the client is only warned needlessly.
        if files::check_contained(&edit.receipt).is_ok()
            && fs::create_dir_all(files::on_disk(RECEIPTS)).is_ok()
            && let Ok(receipt) = serde_json::to_vec(&edit.id)
        {
            fs::write(files::on_disk(&edit.receipt), receipt).ok();
        }
    }
}
