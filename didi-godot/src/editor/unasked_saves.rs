//! Keeps the editor from writing text tabs that nobody has asked it to save.
//!
//! The editor reopens the scripts that the person last had open. Whenever it saves its tabs, it first converts the
//! indentation of each, and so writes even a script that nobody has edited. Between calls, the file may be newer.

use godot::{
    classes::{TextEdit, Timer},
    prelude::*,
};

use super::texts;
use crate::base::engine::connect;

/// Call it only as the editor ends. Unless the person has ended it, the editor then saves all of its tabs.
pub(super) fn prevent_at_exit() {
    for mut control in texts::shader_controls() {
        control.tag_saved_version();
    }
    let Some(editor) = texts::script_editor() else { return };
    // The scripts' tabs go only at the last moment, so that the editor's stored layout keeps them.
    let remove_tabs = Callable::from_fn("didi_remove_script_tabs", |_| {
        for tab in texts::script_editors() {
            if let Some(mut container) = tab.get_parent() {
                container.set_block_signals(true);
            }
            tab.free();
        }
    });
    connect(&editor.upcast(), "tree_exiting", &remove_tabs);
}

/// For an editor in which nobody types. The person's setting stays as it is.
pub(crate) fn stop_autosave() {
    let Some(editor) = texts::script_editor() else { return };
    for child in editor.get_children().iter_shared() {
        if let Ok(mut timer) = child.try_cast::<Timer>() {
            timer.set_paused(true);
        }
    }
}

/// Runs `save`, during which the scripts without edits are read-only, and so keep their indentation.
pub(super) fn prevent_during(save: impl FnOnce()) {
    let mut unedited: Vec<Gd<TextEdit>> = texts::script_editors().iter().filter_map(texts::control_of).collect();
    unedited.retain(|control| control.is_editable() && !texts::is_unsaved(control));
    for control in &mut unedited {
        control.set_editable(false);
    }
    save();
    for control in unedited.iter_mut().filter(|control| control.is_instance_valid()) {
        control.set_editable(true);
    }
}
