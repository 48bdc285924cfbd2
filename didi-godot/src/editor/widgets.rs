//! What the editor knows and has no API for, read from its own controls.

use std::{cell::Cell, thread::LocalKey};

use didi_core::Result;
use didi_tools::scene::DirtyState;
use godot::{
    classes::{Control, InputMap, PopupMenu, Shortcut, TabBar},
    prelude::*,
};

use super::internals::Internal;
use crate::base::{engine::interface, scene::Scene};

/// Ends the title of a tab whose scene is unsaved.
const UNSAVED_MARK: &str = "(*)";

/// The outcome of a search that is made once: the editor has some 20,000 nodes.
type Found = Cell<Option<Option<InstanceId>>>;

thread_local! {
    static PROGRESS_DIALOG: Found = const { Cell::new(None) };
    static SCENE_TABS: Found = const { Cell::new(None) };
    static AUTOLOAD_LIST: Found = const { Cell::new(None) };
    static TITLE_BAR: Found = const { Cell::new(None) };
    static SHADER_TABS: Found = const { Cell::new(None) };
}

pub(super) fn descendants(node: &Gd<Node>, class: &str) -> Array<Gd<Node>> {
    node.find_children_ex("*").type_(class).owned(false).done()
}

/// The signals that are connected to `node`.
pub(super) fn signals_to(node: &Gd<Node>) -> Vec<Signal> {
    let connections = node.get_incoming_connections();
    connections.iter_shared().filter_map(|connection| connection.get("signal")?.try_to().ok()).collect()
}

/// The root of the editor's tree.
pub(super) fn window() -> Option<Gd<Node>> {
    Some(interface().ok()?.get_base_control()?.get_window()?.upcast())
}

fn widget(found: &'static LocalKey<Found>, class: &str) -> Option<Gd<Control>> {
    search_once(found, || descendants(&window()?, class).front())
}

fn search_once(found: &'static LocalKey<Found>, search: impl FnOnce() -> Option<Gd<Node>>) -> Option<Gd<Control>> {
    let id = found.get().unwrap_or_else(|| search().map(|widget| widget.instance_id()));
    found.set(Some(id));
    Gd::<Control>::try_from_instance_id(id?).ok().filter(|widget| widget.is_inside_tree())
}

/// The parent of the shader editor's tabs. It is beside the list of shaders, to which the editor's plugin listens.
pub(super) fn shader_tab_container() -> Option<Gd<Node>> {
    let search = || {
        let plugin = descendants(&window()?, "ShaderEditorPlugin").front()?;
        let selection = signals_to(&plugin).into_iter().find(|signal| signal.name() == "item_selected")?;
        let list = selection.object()?.try_cast::<Node>().ok()?;
        list.get_parent()?.get_children().iter_shared().find(|sibling| sibling.is_class("TabContainer"))
    };
    search_once(&SHADER_TABS, search).map(Gd::upcast)
}

/// The editor's `EditorNode`.
pub(super) fn top_node() -> Option<Gd<Node>> {
    interface().ok()?.get_base_control()?.get_parent()
}

pub(super) fn title_bar() -> Option<Gd<Control>> {
    widget(&TITLE_BAR, "EditorTitleBar")
}

pub(super) fn progress_dialog() -> Option<Gd<Control>> {
    widget(&PROGRESS_DIALOG, "ProgressDialog")
}

pub(super) fn shows_progress() -> bool {
    progress_dialog().is_some_and(|dialog| dialog.is_visible())
}

pub(super) fn tab_bar() -> Option<Gd<TabBar>> {
    let tabs = widget(&SCENE_TABS, "EditorSceneTabs")?;
    descendants(&tabs.upcast(), "TabBar").front()?.try_cast().ok()
}

/// An empty tab has no root to take an icon from.
fn filled_tabs(tabs: &Gd<TabBar>) -> impl Iterator<Item = i32> {
    (0..tabs.get_tab_count()).filter(|at| tabs.get_tab_icon(*at).is_some())
}

/// Clicks the tab of the scene at this place in [`open_scenes`]. A scene that has no file has no other name.
pub(crate) fn select_tab(index: usize) -> Result<()> {
    let count = interface()?.get_open_scene_roots().len();
    let found = tab_bar().filter(|tabs| filled_tabs(tabs).count() == count).and_then(|tabs| {
        let at = filled_tabs(&tabs).nth(index)?;
        Some((tabs, at))
    });
    let (mut tabs, at) = found.ok_or_else(|| Internal::SceneTabs.refusal())?;
    tabs.set_current_tab(at);
    Ok(())
}

/// Every open scene, and whether it is unsaved. That may follow a change only in the next frame.
pub(crate) fn open_scenes() -> Result<Vec<(Scene, DirtyState)>> {
    let scenes: Vec<_> = interface()?.get_open_scene_roots().iter_shared().map(Scene::in_editor).collect();
    let states = listed_states(&scenes).or_else(|| marked_states(&scenes));
    let states = states.unwrap_or_else(|| vec![DirtyState::Unchecked; scenes.len()]);
    Ok(scenes.into_iter().zip(states).collect())
}

/// Goes by the editor's own list of unsaved scenes, which it offers from Godot 4.7.
fn listed_states(scenes: &[Scene]) -> Option<Vec<DirtyState>> {
    const METHOD: &str = "get_unsaved_scenes";
    let mut editor = interface().ok().filter(|editor| editor.has_method(METHOD))?;
    let unsaved = editor.call(METHOD, &[]).try_to::<PackedStringArray>().ok()?;
    let paths: Vec<_> = scenes.iter().map(|scene| scene.root.get_scene_file_path()).collect();
    // A tab that has no file is listed with an empty path. Any other stranger may be one of these under an old name.
    if !unsaved.as_slice().iter().all(|path| path.is_empty() || paths.contains(path)) {
        return None;
    }
    let state = |path| if unsaved.as_slice().contains(path) { DirtyState::Dirty } else { DirtyState::Clean };
    Some(paths.iter().map(state).collect())
}

/// Goes by the titles of the tabs.
fn marked_states(scenes: &[Scene]) -> Option<Vec<DirtyState>> {
    let tabs = tab_bar()?;
    let titles: Vec<_> = filled_tabs(&tabs).map(|at| tabs.get_tab_title(at).to_string()).collect();
    if titles.len() != scenes.len() {
        return None;
    }
    Some(scenes.iter().zip(titles).map(|(scene, title)| state_by_title(scene, &title)).collect())
}

/// Only a title that is nothing but the scene's name says that it is saved. Anything more may be a new kind of mark.
fn state_by_title(scene: &Scene, title: &str) -> DirtyState {
    if title.ends_with(UNSAVED_MARK) {
        return DirtyState::Dirty;
    }
    // Such a tab's title is translated. Whatever it says, callers know that the scene is saved nowhere.
    let Some(file) = scene.file() else { return DirtyState::Clean };
    // The editor adds the extension, and then folders, until the titles differ.
    let name = format!("/{}", title.trim_start_matches('/'));
    let without_extension = file.rsplit_once('.').map_or(&*file, |(stem, _)| stem);
    if file.ends_with(&name) || without_extension.ends_with(&name) { DirtyState::Clean } else { DirtyState::Unchecked }
}

pub(crate) fn dirty_state(scene: &Scene) -> Result<DirtyState> {
    Ok(open_scenes()?.into_iter().find(|(open, _)| open == scene).map_or(DirtyState::Unchecked, |(_, state)| state))
}

/// The page of the project settings that makes the autoloads known to scripts.
pub(crate) fn autoload_list() -> Option<Gd<Control>> {
    widget(&AUTOLOAD_LIST, "EditorAutoloadSettings").filter(|list| list.has_method("update_autoload"))
}

/// An item of the editor's main menu.
pub(crate) struct MenuItem {
    menu: Gd<PopupMenu>,
    index: i32,
}

impl MenuItem {
    /// The item that the input action `action` triggers. Its text would depend on the language.
    pub(crate) fn bound_to(action: &str) -> Result<Self> {
        let events = InputMap::singleton().action_get_events(action);
        let found = Self::find(|shortcut| events.iter_shared().any(|event| shortcut.matches_event(&event)));
        found.ok_or_else(|| Internal::UndoMenu.refusal())
    }

    /// The item whose shortcut has this name, which is not translated.
    pub(crate) fn of_debug_menu(name: &str) -> Result<Self> {
        Self::find(|shortcut| shortcut.get_name() == name).ok_or_else(|| Internal::DebugMenu.refusal())
    }

    fn find(is_wanted: impl Fn(Gd<Shortcut>) -> bool) -> Option<Self> {
        let menus = descendants(&title_bar()?.upcast(), "PopupMenu");
        let menus = menus.iter_shared().filter_map(|menu| menu.try_cast::<PopupMenu>().ok());
        let mut items =
            menus.flat_map(|menu| (0..menu.get_item_count()).map(move |index| Self { menu: menu.clone(), index }));
        items.find(|item| item.menu.get_item_shortcut(item.index).is_some_and(&is_wanted))
    }

    pub(crate) fn is_checked(&self) -> bool {
        self.menu.is_item_checked(self.index)
    }

    pub(crate) fn press(mut self) {
        let id = self.menu.get_item_id(self.index);
        self.menu.emit_signal("id_pressed", vslice![id]);
    }
}
