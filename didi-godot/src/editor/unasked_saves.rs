//! Keeps the editor from writing text tabs that nobody has asked it to save.
//!
//! The editor reopens the files that the person last had open. Whenever it saves or launches, it tidies the
//! indentation and the whitespace of each tab, and then writes the tab even if nobody has edited it. That can break a
//! script, bring back a deleted file, or replace a newer one.

use godot::{
    classes::{EditorSettings, ProjectSettings, Timer, notify::ContainerNotification, object::ConnectFlags},
    prelude::*,
};

use super::{data_home, edited_mark, texts};
use crate::base::engine::interface;

const TIDYING_SETTINGS: [&str; 3] = [
    "text_editor/behavior/files/convert_indent_on_save",
    "text_editor/behavior/files/trim_final_newlines_on_save",
    "text_editor/behavior/files/trim_trailing_whitespace_on_save",
];
/// `EditorSettings.NOTIFICATION_EDITOR_SETTINGS_CHANGED`.
const SETTINGS_CHANGED: i32 = 10000;
/// A shader's tab emits it to have its text given to the shader.
const APPLY_SIGNAL: &str = "script_changed";

/// Runs a save that writes only the tabs with edits.
pub(super) fn prevent_during(save: impl FnOnce()) {
    prevent();
    save();
    restore_tidying();
}

/// The same for the save with which the editor begins its next launch.
pub(super) fn prevent_until_launch() {
    prevent();
    if let Some(mut run_bar) = data_home::run_bar() {
        let restore = Callable::from_fn("didi_restore_tidying", |_| restore_tidying());
        run_bar.call("connect", vslice![data_home::PLAYED_SIGNAL, restore, ConnectFlags::ONE_SHOT]);
    }
}

/// Call it only as the editor ends. Unless the person has ended it, the editor then saves all of its tabs.
pub(super) fn prevent_at_exit() {
    for mut control in texts::all_controls() {
        control.tag_saved_version();
    }
    prevent();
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

fn prevent() {
    stop_tidying();
    end_last_lines();
    settle_shaders();
}

/// The script editor keeps its own copy of the settings, so they can get their values back at once.
fn stop_tidying() {
    let Some(mut settings) = editor_settings() else { return };
    // The editor would otherwise store the settings, and tell all its parts of them.
    settings.set_block_signals(true);
    let mut switched_off = Vec::new();
    for name in TIDYING_SETTINGS {
        let (mut holder, name) = place_of(&settings, name);
        if holder.get(&name).booleanize() {
            holder.set(&name, &false.to_variant());
            switched_off.push((holder, name));
        }
    }
    have_script_editor_read(&mut settings);
    for (mut holder, name) in switched_off {
        holder.set(&name, &true.to_variant());
    }
    settings.set_block_signals(false);
}

fn restore_tidying() {
    if let Some(mut settings) = editor_settings() {
        have_script_editor_read(&mut settings);
    }
}

/// Nothing, if the script editor has no tab that they would apply to.
fn editor_settings() -> Option<Gd<EditorSettings>> {
    if texts::script_editors().is_empty() {
        return None;
    }
    interface().ok()?.get_editor_settings()
}

/// A project can override an editor setting.
fn place_of(settings: &Gd<EditorSettings>, name: &str) -> (Gd<Object>, StringName) {
    let project = ProjectSettings::singleton();
    let in_project = format!("editor_overrides/{name}");
    if project.has_setting(&in_project) {
        (project.upcast(), StringName::from(&in_project))
    } else {
        (settings.clone().upcast(), name.into())
    }
}

fn have_script_editor_read(settings: &mut Gd<EditorSettings>) {
    let Some(mut editor) = texts::script_editor() else { return };
    // Reading the settings also resets the wrapping of lines, which the person can switch for one tab.
    let controls = texts::all_controls();
    let wrappings: Vec<_> = controls.iter().map(|control| control.get_line_wrapping_mode()).collect();
    settings.mark_setting_changed(TIDYING_SETTINGS[0]);
    editor.notify(ContainerNotification::from(SETTINGS_CHANGED));
    for (mut control, wrapping) in controls.into_iter().zip(wrappings) {
        control.set_line_wrapping_mode(wrapping);
    }
}

/// No setting keeps a save from adding a final line break. A tab that has one beforehand stays unedited.
fn end_last_lines() {
    for mut control in texts::script_controls().into_iter().filter(|control| !texts::is_unsaved(control)) {
        let last_line = control.get_line_count() - 1;
        let length = control.get_line(last_line).len();
        if length > 0 {
            control.insert_text_ex("\n", last_line, length as i32).before_selection_begin(false).done();
            control.tag_saved_version();
        }
    }
}

/// A save has each tab give its text to its shader. That marks the shader as edited if only its line ends differ, or
/// if a file that it includes has changed. Doing it beforehand lets the marks be cleared.
fn settle_shaders() {
    let tabs = texts::shader_editors();
    // A change can take as many rounds to spread as there are files that include each other.
    for _ in 0..tabs.len() {
        for tab in tabs.iter().filter(|tab| tab.has_signal(APPLY_SIGNAL)) {
            tab.clone().emit_signal(APPLY_SIGNAL, &[]);
        }
    }
    for shader in texts::unedited_shaders() {
        edited_mark::clear(&shader);
    }
}
