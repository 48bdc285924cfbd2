//! The mark for which the editor writes a resource's file with whichever scene is saved next.
//!
//! Setting any property sets the mark. So does loading a text file, on the resources that are embedded in it.

use godot::prelude::*;

use crate::base::{engine::interface, resources};

/// `None` in Godot 4.5, which offers no way to ask.
pub(crate) fn is_set(resource: &Gd<Resource>) -> Option<bool> {
    let mut editor = interface().ok()?;
    if !editor.has_method("is_object_edited") {
        return None;
    }
    Some(editor.call("is_object_edited", vslice![*resource]).booleanize())
}

pub(crate) fn set(resource: &Gd<Resource>) {
    resource.clone().set("resource_name", &resource.get_name().to_variant());
}

/// Keeps the editor from writing the file of `resource`.
pub(crate) fn clear(resource: &Gd<Resource>) {
    if is_set(resource).is_some() {
        resources::with_embedded(resource).iter().for_each(clear_alone);
    } else if !resource.is_class("Script") && !resource.is_class("PackedScene") {
        // In Godot 4.5, only saving it clears the marks, wherever it is saved to.
        resources::as_text(resource).ok();
    }
}

/// Leaves the marks of the resources in it. It does nothing in Godot 4.5.
pub(crate) fn clear_alone(resource: &Gd<Resource>) {
    if let Some(mut editor) = interface().ok().filter(|editor| editor.has_method("set_object_edited")) {
        editor.call("set_object_edited", vslice![*resource, false]);
    }
}

/// Runs `save`, which saves `resource` elsewhere, and sets the marks again that this has cleared.
pub(super) fn keep_through<T>(resource: &Gd<Resource>, save: impl FnOnce() -> T) -> T {
    let mut marked = resources::with_embedded(resource);
    marked.retain(|part| is_set(part).unwrap_or(part == resource));
    let saved = save();
    marked.iter().for_each(set);
    saved
}

/// Whether the editor would write the file of `resource`. Godot 4.5 does not say, so there it may.
pub(crate) fn may_be_written(resource: &Gd<Resource>) -> bool {
    is_set(resource).is_none_or(|is_marked| {
        is_marked || resources::with_embedded(resource).iter().any(|part| is_set(part) == Some(true))
    })
}
