//! Remembers what the editor does not about each open scene: what its file held, which of that file's
//! nodes loaded, and whether a scene that it is built from has changed since.
//!
//! It also puts right a fault of the editor. When a scene that it instances has been saved, a tab is
//! rebuilt as it comes to the front, and is then marked as saved whatever edits it holds.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeSet, HashMap, HashSet},
    hash::{DefaultHasher, Hasher},
    rc::Rc,
};

use didi_core::Result;
use didi_tools::{format::Variant as FileValue, scene::DirtyState};
use godot::prelude::*;

use super::{action::manager, backup, catch_up, edits, moves, open_scenes, widgets::top_node};
use crate::base::{
    engine::{connect, interface},
    files, resources,
    scene::{Scene, branch},
};

/// Emitted by the editor's top node for every save, the person's too.
const SAVED_SIGNAL: &str = "scene_saved";

struct Tab {
    root: InstanceId,
    /// The id of its undo history, which is known once it has been in front.
    history: Option<i32>,
    is_dirty: bool,
    /// The file's content when it was last opened or saved.
    content: Option<u64>,
    /// The paths of the nodes that the scene had then.
    loaded: Rc<HashSet<String>>,
    /// Set while a scene that it is built from is newer than it. It holds what is to outlast the rebuild.
    behind: Option<Vec<(NodePath, edits::Record)>>,
}

impl Tab {
    fn as_saved(root: &Gd<Node>, file: &str) -> Self {
        Self {
            root: root.instance_id(),
            history: None,
            is_dirty: false,
            content: digest(file),
            loaded: Rc::new(branch::paths(root)),
            behind: None,
        }
    }
}

thread_local! {
    static FRONT: Cell<Option<InstanceId>> = const { Cell::new(None) };
    static TABS: RefCell<HashMap<String, Tab>> = RefCell::default();
    static LISTENER: RefCell<Option<(Gd<Node>, Callable)>> = const { RefCell::new(None) };
}

/// A number that changes with a file's content. `None` if there is no such file.
pub(crate) fn digest(file: &str) -> Option<u64> {
    let mut hasher = DefaultHasher::new();
    hasher.write(&std::fs::read(files::on_disk(file)).ok()?);
    Some(hasher.finish())
}

/// Call it once a frame, and after opening a scene. It does nothing until another scene comes to the front.
pub(crate) fn observe() -> Result<()> {
    let mut editor = interface()?;
    let front = editor.get_edited_scene_root().map(|root| root.instance_id());
    if FRONT.replace(front) == front {
        return Ok(());
    }
    listen_for_saves();
    let mut known = TABS.take();
    let mut tabs = HashMap::new();
    for (scene, state) in open_scenes()? {
        let Some(file) = scene.file() else { continue };
        let root = scene.root.instance_id();
        let history = if front == Some(root) { Some(manager()?.get_object_history_id(&scene.root)) } else { None };
        let is_dirty = match state {
            DirtyState::Unchecked => known.get(&file).is_some_and(|tab| tab.is_dirty),
            state => state == DirtyState::Dirty,
        };
        let tab = match known.remove(&file) {
            Some(tab) if tab.root == root => Tab { is_dirty, history: history.or(tab.history), ..tab },
            // A tab that is read from its file again gets a new history. This one was rebuilt from memory.
            Some(mut tab) if history.is_some() && tab.history.is_none_or(|known| Some(known) == history) => {
                if tab.is_dirty {
                    editor.mark_scene_as_unsaved();
                }
                edits::hand_over(tab.behind.take().unwrap_or_default(), &scene.root);
                Tab { root, history, ..tab }
            }
            _ => Tab { is_dirty, history, ..Tab::as_saved(&scene.root, &file) },
        };
        tabs.insert(file, tab);
    }
    TABS.set(tabs);
    Ok(())
}

/// Call it once the tab of `scene` and its file are known to agree.
pub(crate) fn note_in_step(scene: &Scene) {
    if let Some(file) = scene.file() {
        let mut tab = Tab::as_saved(&scene.root, &file);
        TABS.with_borrow_mut(|tabs| {
            if let Some(earlier) = tabs.remove(&file).filter(|earlier| earlier.root == tab.root) {
                tab.history = earlier.history;
                tab.behind = earlier.behind;
            }
            tabs.insert(file, tab);
        });
    }
}

/// Call it once the tab of `file` has been given the new nodes under `root`, with all its unsaved edits.
/// The nodes that have `gone` or `come` with that are named by the paths that its file has for them.
pub(crate) fn note_rebuilt(
    file: &str,
    root: &Gd<Node>,
    gone: impl Iterator<Item = String>,
    come: impl Iterator<Item = String>,
) {
    TABS.with_borrow_mut(|tabs| {
        if let Some(tab) = tabs.get_mut(file) {
            edits::hand_over(tab.behind.take().unwrap_or_default(), root);
            tab.root = root.instance_id();
            let loaded = Rc::make_mut(&mut tab.loaded);
            for path in gone {
                loaded.remove(&path);
            }
            loaded.extend(come);
        }
    });
}

/// Call it when a scene that `scene` is built from has changed.
pub(crate) fn note_behind(scene: &Scene) {
    let records = edits::by_path(scene);
    TABS.with_borrow_mut(|tabs| {
        if let Some(tab) = tabs.values_mut().find(|tab| tab.root == scene.root.instance_id()) {
            tab.behind = Some(records);
        }
    });
}

/// Call it when scripts have changed. The editor rebuilds a tab that is behind without notice, and frees its nodes.
pub(crate) fn renew_records() -> Result<()> {
    for (scene, _) in super::open_scenes()? {
        if is_behind(&scene.root) {
            note_behind(&scene);
        }
    }
    Ok(())
}

pub(crate) fn is_behind(root: &Gd<Node>) -> bool {
    TABS.with_borrow(|tabs| tabs.values().any(|tab| tab.root == root.instance_id() && tab.behind.is_some()))
}

/// Whether another program has written or removed an open scene's file since the editor last read or wrote it.
pub(crate) fn changed_on_disk(file: &str) -> bool {
    let known = TABS.with_borrow(|tabs| tabs.get(file).map(|tab| tab.content));
    known.is_some_and(|known| known != digest(file))
}

/// The digest of an open scene's file as the editor last read or wrote it.
pub(super) fn loaded_digest(file: &str) -> Option<u64> {
    TABS.with_borrow(|tabs| tabs.get(file)?.content)
}

/// The paths of the nodes that the scene had when it was last opened or saved.
pub(crate) fn loaded_nodes(file: &str) -> Rc<HashSet<String>> {
    TABS.with_borrow(|tabs| tabs.get(file).map(|tab| Rc::clone(&tab.loaded))).unwrap_or_default()
}

/// The other scene files that `scene` is built from: its instances at any depth, and what any of them inherits.
pub(crate) fn built_from(scene: &Scene) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    let mut pending = Vec::from_iter(scene.instanced_files());
    pending.extend(match scene.file() {
        Some(file) => base_of(&file),
        None => scene.base().map(|base| base.file.clone()),
    });
    while let Some(file) = pending.pop() {
        if found.insert(file.clone()) {
            pending.extend(base_of(&file));
        }
    }
    found
}

/// The engine may no longer hold the scene, and loading it just for this would load all that it uses.
fn base_of(file: &str) -> Option<String> {
    if let Some(packed) = resources::cached(file) {
        let base = packed.try_cast::<PackedScene>().ok()?.get_state()?.get_base_scene_state()?;
        return Some(base.get_path().to_string());
    }
    let base = resources::with_document(file, |document| {
        let root = document.sections_named("node").next()?;
        let FileValue::ExtResource(id) = &root.attribute("instance")?.value else { return None };
        let base = document.sections_named("ext_resource").find(|file| file.id().as_ref() == Some(id))?;
        base.text("uid").and_then(files::path_of_uid).or(base.text("path").map(str::to_owned))
    });
    base.ok().flatten()
}

fn listen_for_saves() {
    let Some(top) = top_node().filter(|top| top.has_signal(SAVED_SIGNAL) && LISTENER.with_borrow(Option::is_none))
    else {
        return;
    };
    let listener = Callable::from_fn("didi_scene_saved", |arguments| {
        if let Some(file) = arguments.first() {
            on_saved(&file.to_string());
        }
    });
    connect(&top.clone().upcast(), SAVED_SIGNAL, &listener);
    LISTENER.set(Some((top, listener)));
}

fn on_saved(file: &str) {
    moves::note_save(file);
    backup::note_news();
    super::unsaved_edits::on_scene_saved(file);
    catch_up::note_scene_saved(file);
    edits::set_person_has_edited(false);
    for (scene, _) in open_scenes().unwrap_or_default() {
        if scene.file().as_deref() == Some(file) {
            note_in_step(&scene);
        } else if built_from(&scene).contains(file) {
            // The editor would miss it if the file's time, which it reads to the second, has stayed the same.
            note_behind(&scene);
        }
    }
    // A save under a new name is a new tab.
    FRONT.set(None);
}

pub(super) fn forget() {
    TABS.take();
    if let Some((mut top, listener)) = LISTENER.take().filter(|(top, _)| top.is_instance_valid()) {
        top.disconnect(SAVED_SIGNAL, &listener);
    }
}
