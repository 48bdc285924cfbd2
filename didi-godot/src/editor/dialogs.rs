//! The dialog that holds up the editor's window, if there is one.

use godot::{
    classes::{AcceptDialog, Window},
    prelude::*,
};
use serde::Serialize;

use super::widgets::{descendants, top_node};
use crate::base::engine::interface;

/// What the buttons of Godot's "files are newer on disk" dialogs call. Their texts depend on the language.
const RELOADERS: [&str; 3] = [SCENE_RELOADER, SCRIPT_RELOADER, "TextShaderEditor::_reload"];
const SCENE_RELOADER: &str = "EditorNode::_reload_modified_scenes";
const SCRIPT_RELOADER: &str = "ScriptEditor::reload_scripts";
const MAX_TEXT_LENGTH: usize = 300;

pub(super) struct Modal(Gd<Window>);

#[derive(Serialize)]
pub(super) struct Description {
    title: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    text: String,
}

impl Modal {
    pub(super) fn find() -> Option<Self> {
        let base = interface().ok()?.get_base_control()?;
        let innermost = base.get_last_exclusive_window()?;
        if base.get_window().as_ref() == Some(&innermost) { None } else { Some(Self(innermost)) }
    }

    /// Whether it asks the person to reload files.
    pub(super) fn asks_to_reload(&self) -> bool {
        RELOADERS.iter().any(|reloader| confirms_with(&self.0, reloader))
    }

    /// Takes it away without pressing a button.
    pub(super) fn hide(mut self) {
        self.0.hide();
    }

    pub(super) fn describe(&self) -> Description {
        let text = self.0.clone().try_cast::<AcceptDialog>().map(|dialog| dialog.get_text().to_string());
        let text = text.unwrap_or_default().chars().take(MAX_TEXT_LENGTH).collect();
        Description { title: self.0.get_title().to_string(), text }
    }
}

/// The dialog about a shader is made only with that shader's tab, so it is not looked for.
pub(super) fn knows_reload_dialogs() -> bool {
    let Some(top) = top_node() else { return false };
    let dialogs = descendants(&top, "ConfirmationDialog");
    let exists = |reloader| dialogs.iter_shared().any(|dialog| confirms_with(&dialog, reloader));
    exists(SCENE_RELOADER) && exists(SCRIPT_RELOADER)
}

fn confirms_with(dialog: &Node, method: &str) -> bool {
    let listeners = dialog.get_signal_connection_list("confirmed");
    listeners.iter_shared().any(|listener| listener.get_or_nil("callable").to_string().starts_with(method))
}
