use godot::prelude::*;

use crate::property::Assignment;

/// One thing that an undo or a redo does.
pub enum Step {
    Call(Gd<Object>, &'static str, Vec<Variant>),
    Set(Gd<Object>, StringName, Variant),
    /// Hands the history a node, to free once this direction can no longer be taken.
    Keep(Gd<Node>),
}

impl Step {
    pub fn call<T: Inherits<Object>>(object: &Gd<T>, method: &'static str, arguments: &[Variant]) -> Self {
        Self::Call(object.clone().upcast(), method, arguments.to_vec())
    }

    pub fn own((node, owner): &(Gd<Node>, Gd<Node>)) -> Self {
        Self::call(node, "set_owner", vslice![*owner])
    }

    /// A history takes only methods of objects, so this is a signal that `work` listens to.
    pub fn running(mut work: impl FnMut() + 'static) -> Self {
        const SIGNAL: &str = "stepped";
        let mut holder = RefCounted::new_gd();
        holder.add_user_signal(SIGNAL);
        super::connect(&holder.clone().upcast(), SIGNAL, &Callable::from_fn("didi_step", move |_| work()));
        Self::call(&holder, "emit_signal", vslice![SIGNAL])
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
