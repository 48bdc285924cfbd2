//! Undo and redo go through the editor's menu. Stepping a history directly would leave the editor
//! wrong about which scenes are saved.

use std::{cell::Cell, rc::Rc};

use didi_core::{Error, Plan, Remedy, Result, Status};
use didi_tools::{
    editor::{History, Redo, Reversal, StepId, Stepped, Undo},
    scene::{DirtyState, save_step},
};
use godot::{
    classes::{UndoRedo, editor_undo_redo_manager::SpecialHistory},
    prelude::*,
};

use super::{action::manager, connect, dirty_state, refused, ticket, widgets::MenuItem};
use crate::{
    bridge::{footprint, frames},
    router::Planned,
    scene::Scene,
};

struct Direction {
    verb: &'static str,
    /// From a history's current action to the one that would be stepped over.
    offset: i32,
}

pub async fn undo(op: Undo) -> Result<Planned<Stepped>> {
    step(Direction { verb: "undo", offset: 0 }, op.only).await
}

pub async fn redo(_: Redo) -> Result<Planned<Stepped>> {
    step(Direction { verb: "redo", offset: 1 }, None).await
}

/// A history that has an action to step over. The editor picks among them by time.
struct Candidate {
    history: History,
    actions: Gd<UndoRedo>,
    position: i32,
    action: String,
}

fn candidates(direction: &Direction) -> Result<Vec<Candidate>> {
    let manager = manager()?;
    let scene = Scene::edited().ok().map(|scene| (History::Scene, manager.get_object_history_id(&scene.root)));
    let global = (History::Global, SpecialHistory::GLOBAL_HISTORY.ord());
    let candidate = |(history, id)| {
        let actions = manager.get_history_undo_redo(id)?;
        let (position, count) = (actions.get_current_action(), actions.get_history_count());
        let next = Some(position + direction.offset).filter(|next| (0..count).contains(next))?;
        Some(Candidate { history, action: actions.get_action_name(next).to_string(), actions, position })
    };
    Ok(scene.into_iter().chain([global]).filter_map(candidate).collect())
}

async fn step(direction: Direction, only: Option<StepId>) -> Result<Planned<Stepped>> {
    // The editor marks a tab only when it sees its version differ from one frame to the next.
    frames::settle().await;
    only.as_ref().map(ticket::check_is_next).transpose()?;
    let (verb, candidates) = (direction.verb, candidates(&direction)?);
    if candidates.is_empty() {
        let remedy = Remedy::none("Each open scene has a history of its own, which ends when it is closed.");
        return Err(Error::new(Status::CONFLICT, format!("There is nothing to {verb}."), remedy)
            .coded(&format!("nothing_to_{verb}")));
    }
    let item = MenuItem::bound_to(&format!("ui_{verb}"))?;
    let plan = candidates.iter().fold(Plan::default().undoable_if(true), |plan, candidate| {
        plan.and(format!("{:?} history", candidate.history), &candidate.action)
    });

    Ok(Planned::new(plan, async move {
        if !steps_something(item)? {
            return Err(refused(&format!("The editor did not {verb}. It will not while a mouse button is held.")));
        }
        // The history of edits to a running game cannot be asked about until it has been used.
        let stepped =
            candidates.into_iter().find(|candidate| candidate.actions.get_current_action() != candidate.position);
        let (history, action) = stepped.map_or((History::Remote, "An edit to the running game".into()), |stepped| {
            (stepped.history, stepped.action)
        });
        if only.is_some() && history != History::Scene {
            MenuItem::bound_to("ui_redo")?.press();
            return Err(refused(&format!("The editor would undo `{action}` first, so nothing was undone.")));
        }
        footprint::amend(|footprint| footprint.undid = only.map(Reversal::Step));
        frames::next().await;
        let scene_saved = Scene::edited()
            .ok()
            .map(|scene| dirty_state(&scene))
            .transpose()?
            .is_none_or(|state| state == DirtyState::Clean);
        Ok(Stepped { action, history, scene_saved, follow_up: (!scene_saved).then(save_step).into_iter().collect() })
    }))
}

/// Presses the menu item, and says whether any history moved.
fn steps_something(item: MenuItem) -> Result<bool> {
    let (mut manager, moved) = (manager()?, Rc::new(Cell::new(false)));
    let witness = Callable::from_fn("didi_history_moved", {
        let moved = Rc::clone(&moved);
        move |_| moved.set(true)
    });
    connect(&manager.clone().upcast(), "version_changed", &witness);
    item.press();
    manager.disconnect("version_changed", &witness);
    Ok(moved.get())
}
