//! The one way in which the edited scene is changed: as an undo step.

use std::collections::HashMap;

use didi_core::{Error, Result};
use godot::{classes::EditorUndoRedoManager, prelude::*};

use super::interface;
use crate::{
    property::{Assignment, Snapshot},
    scene::Scene,
};

pub enum Step {
    Call(Gd<Object>, &'static str, Vec<Variant>),
    Set(Gd<Object>, StringName, Variant),
    /// Hands the history a node, to free once this direction can no longer be taken.
    Keep(Gd<Object>),
}

impl Step {
    pub fn call(node: &Gd<Node>, method: &'static str, arguments: &[Variant]) -> Self {
        Self::Call(node.clone().upcast(), method, arguments.to_vec())
    }

    pub fn own((node, owner): &(Gd<Node>, Gd<Node>)) -> Self {
        Self::call(node, "set_owner", vslice![*owner])
    }

    pub fn run(&self) {
        match self {
            Self::Call(object, method, arguments) => drop(object.clone().call(*method, arguments)),
            Self::Set(object, property, value) => object.clone().set(property, value),
            Self::Keep(_) => {}
        }
    }
}

impl From<&Assignment> for Step {
    fn from(assignment: &Assignment) -> Self {
        Self::Set(assignment.object.clone(), assignment.property.clone(), assignment.value.clone())
    }
}

/// An undo step under construction. Changes are made as they are added, so that what undoes them
/// can be based on what they really did.
#[must_use = "an action that is not recorded cannot be undone"]
pub struct Action {
    name: String,
    redo: Vec<Step>,
    /// A list for each change, to be run last change first.
    undo: Vec<Vec<Step>>,
    watched: HashMap<InstanceId, Snapshot>,
}

impl Action {
    pub fn new(name: &str) -> Self {
        Self { name: format!("Didi: {name}"), redo: Vec::new(), undo: Vec::new(), watched: HashMap::new() }
    }

    pub fn perform(&mut self, steps: Vec<Step>) {
        steps.iter().for_each(Step::run);
        self.redo.extend(steps);
    }

    pub fn undone_by(&mut self, steps: Vec<Step>) {
        self.undo.push(steps);
    }

    /// Has the undo also restore whatever stored properties of `object` change from here on.
    pub fn watch(&mut self, object: &Gd<Object>) -> &Snapshot {
        self.watched.entry(object.instance_id()).or_insert_with(|| Snapshot::take(object))
    }

    /// Sets properties, and says whether a save will store anything of that.
    pub fn assign(&mut self, assignments: &[Assignment]) -> bool {
        let mut is_stored = false;
        for assignment @ Assignment { object, property, .. } in assignments {
            // One that is not stored itself may set one that is, or be stored once it is set.
            let before = (!self.watch(object).holds(property)).then(|| Snapshot::take(object));
            self.undone_by(vec![Step::from(&assignment.present())]);
            self.perform(vec![assignment.into()]);
            is_stored |=
                before.is_none_or(|before| before.changes().next().is_some() || Snapshot::take(object).holds(property));
        }
        is_stored
    }

    /// Puts a new node into the scene. `owners` pairs nodes of its branch with their owners.
    pub fn attach(&mut self, node: &Gd<Node>, parent: &Gd<Node>, index: i32, owners: &[(Gd<Node>, Gd<Node>)]) {
        self.watch(&parent.clone().upcast());
        self.perform(entering(node, parent, index, owners));
        self.undone_by(vec![Step::call(parent, "remove_child", vslice![*node])]);
    }

    /// Takes a node out of the scene, keeping it for an undo.
    pub fn detach(&mut self, node: &Gd<Node>, parent: &Gd<Node>, owners: &[(Gd<Node>, Gd<Node>)]) {
        self.watch(&parent.clone().upcast());
        self.undone_by(entering(node, parent, node.get_index(), owners));
        self.perform(vec![Step::call(parent, "remove_child", vslice![*node])]);
    }

    /// Adds the action to the scene's history, whichever objects it touches.
    pub fn record(self, scene: &Scene) -> Result<()> {
        let mut history = manager()?;
        history.create_action_ex(&self.name).custom_context(&scene.root).done();
        history.force_fixed_history();
        for step in &self.redo {
            match step {
                Step::Call(object, method, arguments) => history.add_do_method(object, *method, arguments),
                Step::Set(object, property, value) => history.add_do_property(object, property, value),
                Step::Keep(object) => history.add_do_reference(object),
            }
        }
        let side_effects = self.watched.into_values().flat_map(Snapshot::changes).map(|restore| Step::from(&restore));
        for step in self.undo.into_iter().rev().flatten().chain(side_effects) {
            match &step {
                Step::Call(object, method, arguments) => history.add_undo_method(object, *method, arguments),
                Step::Set(object, property, value) => history.add_undo_property(object, property, value),
                Step::Keep(object) => history.add_undo_reference(object),
            }
        }
        history.commit_action_ex().execute(false).done();
        Ok(())
    }
}

fn entering(node: &Gd<Node>, parent: &Gd<Node>, index: i32, owners: &[(Gd<Node>, Gd<Node>)]) -> Vec<Step> {
    let with_readable_name = true;
    let steps = [
        Step::Keep(node.clone().upcast()),
        Step::call(parent, "add_child", vslice![*node, with_readable_name]),
        Step::call(parent, "move_child", vslice![*node, index]),
    ];
    steps.into_iter().chain(owners.iter().map(Step::own)).collect()
}

pub(super) fn manager() -> Result<Gd<EditorUndoRedoManager>> {
    interface()?.get_editor_undo_redo().ok_or_else(|| Error::internal("The editor has no undo history."))
}
