//! The editor's main screens. It has no getter for the one that shows, and their names differ between versions.

use didi_core::Result;
use didi_tools::vision::View;
use godot::{
    classes::{Button, Control},
    prelude::*,
};

use super::{
    texts,
    widgets::{descendants, title_bar},
};
use crate::base::{engine, frames};

pub(crate) fn name_of(view: View) -> &'static str {
    if view == View::Space { "3D" } else { "2D" }
}

/// Whether the editor shows this view, be that as a main screen or as a dock.
pub(crate) fn shows(view: View) -> bool {
    let Ok(editor) = engine::interface() else { return false };
    let viewport = if view == View::Space { editor.get_editor_viewport_3d() } else { editor.get_editor_viewport_2d() };
    let container = viewport.and_then(|viewport| viewport.get_parent()?.try_cast::<Control>().ok());
    container.is_some_and(|container| container.is_visible_in_tree())
}

/// The name by which [`show`] brings back the screen that shows, if that can be told.
pub(crate) fn showing() -> Option<String> {
    if let Some(button) = pressed_button() {
        return Some(button.get_text().to_string());
    }
    // Godot 4.8 has docks in place of those buttons.
    if let Some(view) = [View::Canvas, View::Space].into_iter().find(|view| shows(*view)) {
        return Some(name_of(view).into());
    }
    let scripts = texts::script_editor()?;
    if scripts.is_visible_in_tree() { Some("Script".into()) } else { None }
}

/// The button of the screen that shows. Its text is that screen's name, and is translated only as it is drawn.
pub(super) fn pressed_button() -> Option<Gd<Button>> {
    let buttons = descendants(&title_bar()?.upcast(), "Button");
    let mut buttons = buttons.iter_shared().filter_map(|button| button.try_cast::<Button>().ok());
    buttons.find(|button| button.is_pressed() && button.get_theme_type_variation() == "MainScreenButton")
}

pub(crate) async fn show(name: &str) -> Result<()> {
    engine::interface()?.set_main_screen_editor(name);
    // One frame lays it out, and the next sizes its viewport and moves its camera.
    frames::next().await;
    frames::next().await;
    Ok(())
}
