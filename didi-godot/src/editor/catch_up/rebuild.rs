//! Giving a tab new nodes when a scene in it has changed, with the edits that it holds.

use std::{
    cell::RefCell,
    collections::{HashMap, HashSet},
    fs, iter,
};

use didi_core::{Error, Result};
use didi_tools::{
    format::{Dialect, Document, Subject},
    scene::{DirtyState, SceneMoves},
};
use godot::{classes::packed_scene::GenEditState, prelude::*};

use super::notices::{self, Notice};
use crate::{
    base::{
        engine, files, frames, resources,
        scene::{Scene, branch},
        silently,
        unreadable::why_unreadable,
    },
    editor::{
        self, action::manager, internals::Internal, moves, rescue::Rescue, save, tab_watch, tabs, widgets::top_node,
    },
};

/// All that a tab holds.
struct Blueprint {
    packed: Gd<PackedScene>,
    /// The paths of its nodes.
    nodes: HashSet<String>,
    is_dirty: bool,
}

impl Blueprint {
    fn of(scene: &Scene) -> Result<Self> {
        let mut packed = PackedScene::new_gd();
        files::check_written(silently(|| packed.pack(&scene.root)), &scene.title())?;
        // A tab whose own file has changed has nothing to take from that.
        let file = scene.file().filter(|file| !tab_watch::changed_on_disk(file));
        if let Some(file) = file
            && let Ok(Some(text)) = silently(|| save::whole_text(scene, &file))
            && let Some(whole) = load_with_parts_of(&packed, &text, &file)
        {
            packed = whole;
        }
        let is_dirty = editor::dirty_state(scene)? != DirtyState::Clean;
        Ok(Self { packed, nodes: branch::paths(&scene.root), is_dirty })
    }
}

/// Loads the text of a scene so that it embeds the very resources that `packed` does.
fn load_with_parts_of(packed: &Gd<PackedScene>, text: &str, file: &str) -> Option<Gd<PackedScene>> {
    let folder = resources::temporary_folder().ok()?;
    let path = format!("{}/whole.tscn", folder.get_current_dir());
    fs::write(&path, text).ok()?;
    // A load takes each embedded resource from the cache, if it finds it there.
    let parts = resources::with_embedded(&packed.clone().upcast()).into_iter().skip(1);
    let own_paths: HashMap<_, _> = parts.map(|part| (part.clone(), part.get_path())).collect();
    for mut part in own_paths.keys().cloned() {
        let id = part.get_scene_unique_id();
        part.take_over_path(&format!("{path}::{id}"));
    }
    let whole = silently(|| try_load::<PackedScene>(&path)).ok();

    let loaded = whole.iter().flat_map(|whole| resources::with_embedded(&whole.clone().upcast()).into_iter().skip(1));
    for mut part in loaded.filter(|part| !own_paths.contains_key(part)) {
        let id = part.get_scene_unique_id();
        part.take_over_path(&format!("{file}::{id}"));
    }
    for (mut part, own_path) in own_paths {
        part.take_over_path(&own_path);
    }
    whole.inspect(|whole| whole.clone().set_path(""))
}

thread_local! {
    /// The tabs to rebuild, by their roots, each as it was before the scenes in it changed.
    static PLANNED: RefCell<HashMap<InstanceId, Blueprint>> = RefCell::default();
}

pub(super) fn is_due() -> bool {
    PLANNED.with_borrow(|planned| !planned.is_empty())
}

/// Call it before the scenes in `scene` change.
pub(super) fn plan(scene: &Scene) {
    let root = scene.root.instance_id();
    if !PLANNED.with_borrow(|planned| planned.contains_key(&root))
        && let Ok(blueprint) = Blueprint::of(scene)
    {
        PLANNED.with_borrow_mut(|planned| planned.insert(root, blueprint));
    }
}

/// Says whether it has touched any tab.
pub(super) async fn run_planned() -> Result<bool> {
    let mut waiting = PLANNED.take();
    let open = editor::open_scenes()?.into_iter().enumerate();
    let due: Vec<_> =
        open.filter_map(|(index, (scene, _))| Some((index, waiting.remove(&scene.root.instance_id())?))).collect();
    for (index, blueprint) in &due {
        tabs::bring_tab_to_front(*index).await?;
        rebuild_front(blueprint).await?;
    }
    Ok(!due.is_empty())
}

/// Rebuilds a tab if the editor has saved a scene in it, and has not rebuilt it by itself. That brings it to the front.
pub(crate) async fn rebuild_if_behind(scene: &Scene) -> Result<()> {
    if !tab_watch::is_behind(&scene.root) {
        return Ok(());
    }
    if tab_watch::built_from(scene).iter().any(|part| !files::on_disk(part).exists() || why_unreadable(part).is_some())
    {
        return Ok(());
    }
    frames::settle().await;
    if !scene.root.is_instance_valid() {
        return Ok(());
    }
    // Packing would turn what the engine has worked out for the old nodes, such as their layout, into overrides.
    if let Some(file) = scene.file()
        && editor::dirty_state(scene)? == DirtyState::Clean
        && why_unreadable(&file).is_none()
        && files::on_disk(&file).exists()
    {
        return tabs::reload(&file).await;
    }
    let blueprint = Blueprint::of(scene)?;
    if let Some(file) = scene.file() {
        tabs::bring_to_front(&file).await?;
    }
    rebuild_front(&blueprint).await
}

/// Gives the tab in front new nodes, as the editor does for a tab that comes to the front.
async fn rebuild_front(blueprint: &Blueprint) -> Result<()> {
    let Blueprint { ref packed, ref nodes, is_dirty } = *blueprint;
    let scene = Scene::edited()?;
    let root = instantiate(packed, &scene)?;
    if is_dirty {
        keep_what_is_dropped(blueprint, &root, &scene)?;
    }

    let file = scene.file().unwrap_or_default();
    let moves_back = moves::unsaved(&scene).reversed();
    moves::will_rebuild(&scene);
    swap_root(scene, &root, is_dirty)?;
    let now = branch::paths(&root);
    let gone = nodes.difference(&now).map(|path| moves_back.apply(path));
    let come = now.difference(nodes).map(|path| moves_back.apply(path));
    tab_watch::note_rebuilt(&file, &root, gone, come);
    finish(is_dirty).await
}

/// Makes `packed` the unsaved content of the tab in front. `moved` says how its nodes have moved from the file's.
pub(crate) async fn replace_front(packed: &Gd<PackedScene>, moved: Option<&SceneMoves>) -> Result<()> {
    let scene = Scene::edited()?;
    let root = instantiate(packed, &scene)?;
    let file = scene.file().unwrap_or_default();
    moves::observe()?;
    if let Some(moved) = moved {
        moves::will_take_over(&scene, moved);
    }
    swap_root(scene, &root, true)?;
    // A node that the new content lacks has been removed by an edit, so the next save must not put it back.
    tab_watch::note_rebuilt(&file, &root, iter::empty(), iter::empty());
    finish(true).await
}

fn instantiate(packed: &Gd<PackedScene>, scene: &Scene) -> Result<Gd<Node>> {
    // Nodes that no tab could be given would never be freed.
    Internal::RootSetter.check()?;
    let root = silently(|| packed.instantiate_ex().edit_state(GenEditState::MAIN).done());
    let mut root = root.ok_or_else(|| cannot_rebuild(scene))?;
    root.set_scene_file_path(&scene.root.get_scene_file_path());
    Ok(root)
}

fn cannot_rebuild(scene: &Scene) -> Error {
    Error::internal(format!("{} could not be rebuilt.", scene.title()))
}

/// Puts `root` in the place of the scene in front, whose nodes are freed.
fn swap_root(scene: Scene, root: &Gd<Node>, is_dirty: bool) -> Result<()> {
    let editor = engine::interface()?;
    let mut top = top_node().ok_or_else(|| Internal::RootSetter.refusal())?;
    let mut histories = manager()?;
    let history = histories.get_object_history_id(&scene.root);
    tab_watch::note_behind(&scene);
    if let Some(mut selection) = editor.get_selection() {
        selection.clear();
    }
    top.call("set_edited_scene", vslice![*root]);
    // Its steps refer to the old nodes.
    histories.clear_history_ex().id(history).increase_version(is_dirty).done();
    scene.root.free();
    Ok(())
}

async fn finish(is_dirty: bool) -> Result<()> {
    if is_dirty {
        engine::interface()?.mark_scene_as_unsaved();
    }
    frames::next().await;
    tab_watch::observe()?;
    moves::observe()
}

/// An override or a connection goes if the node that it is about has gone from the scene that held it.
fn keep_what_is_dropped(blueprint: &Blueprint, root: &Gd<Node>, scene: &Scene) -> Result<()> {
    let packed = &blueprint.packed;
    let old_text = resources::as_text(&packed.clone().upcast())?;
    let Ok(old) = Document::parse(&old_text, Dialect::Resource) else { return Ok(()) };
    let has_gone = |path: &String| blueprint.nodes.contains(path) && !root.has_node(path);
    let is_dropped = old.sections().iter().any(|section| match &Subject::of(section) {
        Some(Subject::Node(path)) => has_gone(path),
        Some(Subject::Connection { from, to, .. }) => has_gone(from) || has_gone(to),
        _ => false,
    });
    if is_dropped {
        let file = scene.file().unwrap_or_else(|| "res://untitled.tscn".into());
        let copy = Rescue::new().resource(&packed.clone().upcast(), &file)?;
        let text = "Nodes that it changes have gone from a scene in it. Its unsaved version from before that is kept.";
        notices::post(Notice { copy: Some(copy), ..Notice::new(&file, text) });
    }
    Ok(())
}

pub(super) fn forget() {
    PLANNED.take();
}
