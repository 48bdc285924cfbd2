//! The files that are open as text. A tab keeps its own text, and writes that with its next save.

use std::collections::BTreeSet;

use didi_core::Result;
use godot::{
    classes::{ItemList, LineEdit, ScriptEditor, ScriptEditorBase, TextEdit},
    prelude::*,
};

use super::{
    internals::Internal,
    widgets::{self, descendants},
};
use crate::base::engine::interface;

pub(crate) struct OpenText {
    /// Empty for a script that has no file, and if the tab's file is not known.
    pub path: String,
    control: Gd<TextEdit>,
}

impl OpenText {
    pub(crate) fn is_unsaved(&self) -> bool {
        is_unsaved(&self.control)
    }

    /// It changes whenever the text does.
    pub(super) fn revision(&self) -> (InstanceId, u64) {
        (self.control.instance_id(), self.control.get_version().into())
    }

    pub(crate) fn text(&self) -> String {
        self.control.get_text().to_string()
    }

    pub(super) fn show_unsaved(&mut self, text: &str) {
        let line = self.control.get_caret_line();
        self.control.set_text(text);
        self.control.set_caret_line(line);
    }

    pub(crate) fn show_saved(&mut self, text: &str) {
        self.show_unsaved(text);
        self.control.tag_saved_version();
    }
}

pub(super) fn is_unsaved(control: &Gd<TextEdit>) -> bool {
    control.get_version() != control.get_saved_version()
}

/// A tab, as far as the editor's controls tell.
struct Tab {
    path: Option<String>,
    control: Option<Gd<TextEdit>>,
}

impl Tab {
    fn is_understood(&self) -> bool {
        self.path.is_some() && self.control.is_some()
    }

    /// Whether it may hold unsaved text of a file that Didi cannot name.
    fn may_hide_edits(&self) -> bool {
        !self.is_understood() && self.control.as_ref().is_none_or(is_unsaved)
    }

    fn into_text(self) -> Option<OpenText> {
        Some(OpenText { path: self.path.unwrap_or_default(), control: self.control? })
    }
}

/// The tabs of the script editor and of the shader editor.
///
/// Call [`check_texts`] before relying on what is not among them.
pub(crate) fn open_texts() -> Vec<OpenText> {
    script_tabs().into_iter().chain(shader_tabs()).filter_map(Tab::into_text).collect()
}

/// Refuses if some unsaved text may be missing from [`open_texts`]. That of shaders counts only `with_shaders`.
pub(crate) fn check_texts(with_shaders: bool) -> Result<()> {
    check_shader_tabs(with_shaders)?;
    let tabs = script_tabs();
    let is_found = |path: &String| tabs.iter().any(|tab| tab.is_understood() && tab.path.as_ref() == Some(path));
    let is_complete = match listed_as_unsaved() {
        Some(listed) => listed.iter().all(is_found),
        None => !tabs.iter().any(Tab::may_hide_edits),
    };
    if is_complete { Ok(()) } else { Err(Internal::ScriptTabs.refusal()) }
}

fn check_shader_tabs(with_shaders: bool) -> Result<()> {
    if with_shaders && shader_tabs().iter().any(Tab::may_hide_edits) {
        return Err(Internal::ShaderTabs.refusal());
    }
    Ok(())
}

/// The files whose tabs have unsaved text. It refuses if it cannot name them all.
pub(crate) fn unsaved_texts(with_shaders: bool) -> Result<BTreeSet<String>> {
    let listed = listed_as_unsaved();
    if listed.is_some() { check_shader_tabs(with_shaders) } else { check_texts(with_shaders) }?;
    let seen = open_texts().into_iter().filter(OpenText::is_unsaved).map(|text| text.path);
    Ok(seen.chain(listed.into_iter().flatten()).collect())
}

/// The unsaved tabs, each with a path that a copy of it can be named by.
pub(super) fn unsaved_tabs() -> Vec<(String, OpenText)> {
    // Finding the file of a tab in the script editor may disturb the filter that the person has typed.
    let has_unsaved_script = script_controls().iter().any(is_unsaved);
    let scripts = if has_unsaved_script { script_tabs() } else { Vec::new() };
    let texts = shader_tabs().into_iter().chain(scripts).filter_map(Tab::into_text);
    let named = |(tab, text): (usize, OpenText)| {
        let has_own_file = text.path.starts_with("res://") && !text.path.contains("::");
        let path = if has_own_file { text.path.clone() } else { format!("res://untitled-{tab}.txt") };
        (path, text)
    };
    texts.enumerate().filter(|(_, text)| text.is_unsaved()).map(named).collect()
}

/// Refuses if the text of a tab cannot be read, unless the editor says that the tab is saved.
pub(super) fn check_all_readable() -> Result<()> {
    if shader_tabs().iter().any(|tab| tab.control.is_none()) {
        return Err(Internal::ShaderTabs.refusal());
    }
    let is_readable = script_editors().iter().all(|tab| control_of(tab).is_some());
    let is_all_saved = listed_as_unsaved().is_some_and(|listed| listed.is_empty());
    if is_readable || is_all_saved { Ok(()) } else { Err(Internal::ScriptTabs.refusal()) }
}

pub(super) fn understands_script_tabs() -> bool {
    script_list().is_some() && script_tabs().iter().all(Tab::is_understood)
}

pub(super) fn understands_shader_tabs() -> bool {
    shader_tabs().iter().all(Tab::is_understood)
}

pub(super) fn script_editor() -> Option<Gd<ScriptEditor>> {
    interface().ok()?.get_script_editor()
}

pub(super) fn script_editors() -> Vec<Gd<ScriptEditorBase>> {
    script_editor().map(|editor| editor.get_open_script_editors().iter_shared().collect()).unwrap_or_default()
}

/// The script editor's own list of its unsaved files, which it offers from Godot 4.7.
fn listed_as_unsaved() -> Option<Vec<String>> {
    const METHOD: &str = "get_unsaved_files";
    let mut editor = script_editor().filter(|editor| editor.has_method(METHOD))?;
    let paths = editor.call(METHOD, &[]).try_to::<PackedStringArray>().ok()?;
    Some(paths.as_slice().iter().map(GString::to_string).collect())
}

fn control_of(tab: &Gd<ScriptEditorBase>) -> Option<Gd<TextEdit>> {
    tab.get_base_editor()?.try_cast().ok()
}

fn script_tabs() -> Vec<Tab> {
    let Some(editor) = script_editor() else { return Vec::new() };
    let (of_scripts, others): (Vec<_>, Vec<_>) =
        script_editors().into_iter().partition(|tab| tab.is_class("ScriptTextEditor"));
    // The editor gives its scripts in the order of their tabs.
    let scripts = editor.get_open_scripts();
    let is_paired = scripts.len() == of_scripts.len();
    let script_path = |at| if is_paired { scripts.get(at).map(|script| script.get_path().to_string()) } else { None };
    let paths = (0..of_scripts.len()).map(script_path).chain(other_paths(&others));
    of_scripts.iter().chain(&others).zip(paths).map(|(tab, path)| Tab { path, control: control_of(tab) }).collect()
}

/// The list beside the script editor's tabs.
fn script_list() -> Option<Gd<ItemList>> {
    descendants(&script_editor()?.upcast(), "ItemList").front()?.try_cast().ok()
}

/// Only that list says which file a tab holds, if that is no script.
fn other_paths(tabs: &[Gd<ScriptEditorBase>]) -> Vec<Option<String>> {
    let list = if tabs.is_empty() { None } else { script_list() };
    let Some(list) = list else { return vec![None; tabs.len()] };
    let look = || tabs.iter().map(|tab| listed_path(&list, tab)).collect::<Vec<_>>();
    let paths = look();
    let filter = list.get_parent().and_then(|column| descendants(&column, "LineEdit").front());
    match filter.and_then(|filter| filter.try_cast::<LineEdit>().ok()) {
        Some(filter) if paths.contains(&None) && !filter.get_text().is_empty() => unfiltered(filter, look),
        _ => paths,
    }
}

/// Does `look` while the list shows every tab, whatever the person has typed in its filter.
fn unfiltered<T>(mut filter: Gd<LineEdit>, look: impl FnOnce() -> T) -> T {
    let typed = filter.get_text();
    let caret = filter.get_caret_column();
    let mut filter_by = |text: &GString| {
        filter.set_text(text);
        filter.emit_signal("text_changed", vslice![*text]);
    };
    filter_by(&GString::new());
    let found = look();
    filter_by(&typed);
    filter.set_caret_column(caret);
    found
}

fn listed_path(list: &Gd<ItemList>, tab: &Gd<ScriptEditorBase>) -> Option<String> {
    let item = (0..list.get_item_count()).find(|item| list.get_item_metadata(*item) == tab.get_index().to_variant())?;
    let tooltip = list.get_item_tooltip(item);
    if tooltip.is_absolute_path() { Some(tooltip.to_string()) } else { None }
}

/// The controls of the script editor's tabs.
pub(super) fn script_controls() -> Vec<Gd<TextEdit>> {
    script_editors().iter().filter_map(control_of).collect()
}

/// The same, and those of the shader editor's.
pub(super) fn all_controls() -> Vec<Gd<TextEdit>> {
    script_controls().into_iter().chain(shader_editors().iter().filter_map(shader_control_of)).collect()
}

/// The shaders with a file of their own whose tabs have no unsaved text.
pub(super) fn unedited_shaders() -> Vec<Gd<Resource>> {
    let mut tabs = shader_editors();
    tabs.retain(|tab| shader_control_of(tab).is_some_and(|control| !is_unsaved(&control)));
    tabs.iter().filter_map(shader_of).filter(|shader| !shader.is_built_in()).collect()
}

pub(super) fn shader_editors() -> Vec<Gd<Node>> {
    // The search of the whole editor is slow, but it misses no tab.
    let Some(place) = widgets::shader_tab_container().or_else(widgets::window) else { return Vec::new() };
    descendants(&place, "ShaderTextEditor").iter_shared().collect()
}

fn shader_tabs() -> Vec<Tab> {
    let describe = |tab: &Gd<Node>| Tab {
        path: shader_of(tab).map(|shader| shader.get_path().to_string()),
        control: shader_control_of(tab),
    };
    shader_editors().iter().map(describe).collect()
}

fn shader_control_of(tab: &Gd<Node>) -> Option<Gd<TextEdit>> {
    descendants(tab, "CodeEdit").front()?.try_cast().ok()
}

/// A shader's tab listens for changes of that shader.
fn shader_of(tab: &Gd<Node>) -> Option<Gd<Resource>> {
    let mut sources = widgets::signals_to(tab).into_iter().filter_map(|signal| signal.object());
    sources.find(|source| source.is_class("Shader") || source.is_class("ShaderInclude"))?.try_cast().ok()
}
