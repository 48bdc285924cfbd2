//! The parts of the editor that Didi relies on, and that are no public API. Any version of Godot may change them.
//!
//! A call that needs a part which is not as expected is refused. `didi doctor` tests them all.

use didi_core::{Error, Remedy, Result};
use didi_tools::{
    editor::{CheckInternals, Reliance},
    engine_refused,
    scene::DirtyState,
};

use super::{MenuItem, data_home, dialogs, open_scenes, screens, texts, widgets};
use crate::base::frames;

/// The names of the shortcuts of the Debug menu's items.
pub(crate) const DEBUG_ITEMS: [&str; 2] = ["Visible Collision Shapes", "Visible Navigation"];

#[derive(Clone, Copy)]
pub(crate) enum Internal {
    SceneTabs,
    ScriptTabs,
    ShaderTabs,
    ProgressDialog,
    SaveSignals,
    RootSetter,
    UndoMenu,
    DebugMenu,
    AutoloadList,
    RunBar,
    ReloadDialogs,
    ScreenButtons,
}

impl Internal {
    const ALL: [Self; 12] = [
        Self::SceneTabs,
        Self::ScriptTabs,
        Self::ShaderTabs,
        Self::ProgressDialog,
        Self::SaveSignals,
        Self::RootSetter,
        Self::UndoMenu,
        Self::DebugMenu,
        Self::AutoloadList,
        Self::RunBar,
        Self::ReloadDialogs,
        Self::ScreenButtons,
    ];

    /// What it is, and what Didi cannot do without it.
    fn describe(self) -> (&'static str, &'static str) {
        match self {
            Self::SceneTabs => ("scene tabs", "tell which scenes are unsaved"),
            Self::ScriptTabs => ("script tabs", "tell which scripts and text files are unsaved"),
            Self::ShaderTabs => ("shader tabs", "tell which shaders are unsaved"),
            Self::ProgressDialog => ("progress dialog", "tell when the editor is in the middle of a save"),
            Self::SaveSignals => ("signals of saves", "tell when a scene has been saved"),
            Self::RootSetter => ("setter of a tab's root", "rebuild a tab that has unsaved edits"),
            Self::UndoMenu => ("menu items for undo and redo", "undo or redo"),
            Self::DebugMenu => ("Debug menu", "show collision shapes or navigation in a game"),
            Self::AutoloadList => ("list of autoloads", "tell the editor's scripts of a new autoload"),
            Self::RunBar => ("run bar", "give a game that the editor plays its own user://"),
            Self::ReloadDialogs => ("dialogs about changed files", "close them after a reload"),
            Self::ScreenButtons => ("main screen buttons", "return to every screen after a capture"),
        }
    }

    fn is_as_expected(self) -> bool {
        let top = widgets::top_node;
        match self {
            Self::SceneTabs => {
                let is_read = |(_, state): &(_, DirtyState)| *state != DirtyState::Unchecked;
                widgets::tab_bar().is_some() && open_scenes().is_ok_and(|scenes| scenes.iter().all(is_read))
            }
            Self::ScriptTabs => texts::understands_script_tabs(),
            Self::ShaderTabs => texts::understands_shader_tabs(),
            Self::ProgressDialog => widgets::progress_dialog().is_some(),
            Self::SaveSignals => top().is_some_and(|top| {
                ["scene_saved", "resource_saved", "scene_closed"].into_iter().all(|signal| top.has_signal(signal))
            }),
            Self::RootSetter => top().is_some_and(|top| top.has_method("set_edited_scene")),
            Self::UndoMenu => ["ui_undo", "ui_redo"].into_iter().all(|action| MenuItem::bound_to(action).is_ok()),
            Self::DebugMenu => DEBUG_ITEMS.into_iter().all(|name| MenuItem::of_debug_menu(name).is_ok()),
            Self::AutoloadList => widgets::autoload_list().is_some(),
            Self::RunBar => data_home::run_bar().is_some(),
            Self::ReloadDialogs => dialogs::knows_reload_dialogs(),
            Self::ScreenButtons => screens::pressed_button().is_some(),
        }
    }

    pub(crate) fn check(self) -> Result<()> {
        if self.is_as_expected() { Ok(()) } else { Err(self.refusal()) }
    }

    pub(crate) fn refusal(self) -> Error {
        let (part, purpose) = self.describe();
        let fix = match self {
            Self::ScriptTabs | Self::ShaderTabs => "Save or close those tabs in the editor, and try again.",
            _ => Reliance::FIX,
        };
        let message = format!("Didi does not recognise this editor's {part}, so it cannot {purpose}.");
        engine_refused(message, Remedy::restart_with(fix)).with("editor_part", part)
    }
}

pub(crate) async fn check_all(_: CheckInternals) -> Result<Vec<Reliance>> {
    frames::settle().await;
    let test = |internal: Internal| {
        let (part, purpose) = internal.describe();
        Reliance { part: part.into(), purpose: purpose.into(), holds: internal.is_as_expected() }
    };
    Ok(Internal::ALL.map(test).into())
}
