//! The files that have changed on disk, and that the editor has yet to take in.

use std::{
    cell::{Cell, LazyCell, RefCell},
    collections::{BTreeMap, HashMap, HashSet},
};

use didi_core::Result;
use didi_tools::editor::EXPORT_PRESETS;
use godot::{
    classes::{ResourceLoader, Script},
    prelude::*,
};

use super::{scenes, script_values, settings};
use crate::{
    base::{
        engine, files,
        listing::{Change, Listing},
        resources, silently,
    },
    editor::{self, resource_files, tab_watch},
};

pub(super) const SIDECARS: [&str; 2] = [".import", ".uid"];

/// How one file has changed.
#[derive(Clone, Copy, Default)]
pub(super) struct Changed {
    /// False if only its `.import` or its `.uid` has.
    pub has_new_content: bool,
    pub has_come_or_gone: bool,
    /// Whether the editor held a copy from before the change.
    pub is_outdated: bool,
}

#[derive(Default)]
pub(super) struct Changes(BTreeMap<String, Changed>);

impl Changes {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&str, Changed)> {
        self.0.iter().map(|(path, changed)| (path.as_str(), *changed))
    }

    /// The files that have been written, created or removed.
    pub(super) fn written(&self) -> impl Iterator<Item = &str> {
        self.iter().filter(|(_, changed)| changed.has_new_content).map(|(path, _)| path)
    }

    pub(super) fn outdated(&self) -> impl Iterator<Item = &str> {
        self.iter().filter(|(_, changed)| changed.is_outdated).map(|(path, _)| path)
    }

    pub(super) fn contains(&self, path: &str) -> bool {
        self.0.contains_key(path)
    }

    /// Adds files that could not be loaded last time. What they lacked may have come.
    pub(super) fn retry(&mut self, paths: impl Iterator<Item = String>) {
        for path in paths {
            let is_held = resources::cached(&path).is_some();
            let changed = self.0.entry(path).or_default();
            changed.has_new_content = true;
            changed.is_outdated |= is_held;
        }
    }
}

thread_local! {
    static LISTING: RefCell<Option<Listing>> = const { RefCell::new(None) };
    static PENDING: RefCell<Changes> = RefCell::default();
    /// What the editor has last written to each scene file.
    static SAVED_SCENES: RefCell<HashMap<String, Option<u64>>> = RefCell::default();
    /// Set when the editor may have saved or reloaded files by itself.
    static EDITOR_HAS_ACTED: Cell<bool> = const { Cell::new(false) };
    static LISTENER: RefCell<Option<(Gd<Object>, Callable)>> = const { RefCell::new(None) };
}

/// Call it before the editor loads any of the project's files.
pub(crate) fn start() {
    let root = files::on_disk("res://");
    // Some systems report paths with their links resolved.
    let root = dunce::canonicalize(&root).unwrap_or(root);
    LISTING.set(Some(Listing::start(root, files::data_folder())));
    settings::remember();
}

/// The files of which the editor holds a copy.
pub(crate) fn held_files() -> Vec<Gd<Resource>> {
    let paths = LISTING.with_borrow(|listing| {
        let paths = listing.iter().flat_map(Listing::paths);
        paths.filter(|path| main_file(path).is_none()).map(GString::from).collect::<Vec<_>>()
    });
    let loader = ResourceLoader::singleton();
    paths.iter().filter_map(|path| loader.get_cached_ref(path)).collect()
}

/// Notes changes as they are reported, because only then can it be told whether the editor had the file already.
pub(super) fn observe() {
    listen();
    if EDITOR_HAS_ACTED.take() {
        note(look(Listing::all_changes));
        drop_what_the_editor_has();
    } else {
        note(look(Listing::reported_changes));
    }
}

pub(super) fn has_changes() -> bool {
    note(look(Listing::all_changes));
    PENDING.with_borrow(|pending| !pending.is_empty())
}

/// Whether the editor holds a copy of any file that has changed.
pub(super) fn has_outdated_copies() -> bool {
    has_changes() && PENDING.with_borrow(|pending| pending.outdated().next().is_some())
}

/// Whether the editor's copy of a file is older than the file, as far as the disk has been heard from.
pub(crate) fn is_outdated(path: &str) -> bool {
    has_changes() && PENDING.with_borrow(|pending| pending.0.get(path).is_some_and(|changed| changed.is_outdated))
}

/// Refuses if a file may have changed under a tab whose unsaved text would be overlooked, and later saved over it.
pub(super) fn check_texts() -> Result<()> {
    let with_shaders = PENDING.with_borrow(|pending| pending.outdated().any(files::is_shader));
    match editor::check_texts(with_shaders) {
        Err(refusal) if has_changes() => Err(refusal),
        _ => Ok(()),
    }
}

pub(super) fn take() -> Changes {
    note(look(Listing::all_changes));
    PENDING.take()
}

/// Whether nothing that the editor has open is older than its file.
pub(super) fn is_everything_reloaded() -> bool {
    !has_changes()
        || PENDING.with_borrow(|pending| {
            let mut written = pending.iter().filter(|(_, changed)| changed.has_new_content);
            !written.any(|(path, changed)| {
                changed.is_outdated || path == settings::PATH || tab_watch::changed_on_disk(path)
            })
        })
}

pub(crate) fn note_scene_saved(file: &str) {
    scenes::forget_digest(file);
    let content = tab_watch::digest(file);
    SAVED_SCENES.with_borrow_mut(|saved| saved.insert(file.into(), content));
}

/// A tab shares its embedded resources with the cached scene, where its edits would outlast it.
pub(crate) fn note_edits_discarded(file: &str) {
    scenes::forget_digest(file);
    PENDING.with_borrow_mut(|pending| pending.retry(std::iter::once(file.into())));
}

/// Call it right after a save. It names the files that have been written since the last look at the disk.
pub(crate) fn take_saved_files() -> Vec<String> {
    let changes = look(Listing::all_changes);
    let written = changes.iter().filter(|change| main_file(&change.path).is_none());
    let mut written: Vec<_> = written.map(|change| change.path.clone()).collect();
    note(changes);
    drop_what_the_editor_has();
    // Another program may have written a file meanwhile, which the editor then does not have.
    let texts = LazyCell::new(editor::open_texts);
    written.retain(|path| {
        let is_held = resources::cached(path).is_some() || texts.iter().any(|text| text.path == *path);
        is_held && PENDING.with_borrow(|pending| pending.outdated().all(|other| other != path))
    });
    written.sort();
    written.dedup();
    written
}

fn look(look: impl FnOnce(&mut Listing) -> Vec<Change>) -> Vec<Change> {
    LISTING.with_borrow_mut(|listing| listing.as_mut().map(look)).unwrap_or_default()
}

/// The file that a `.import` or a `.uid` belongs to.
fn main_file(path: &str) -> Option<&str> {
    SIDECARS.iter().find_map(|ending| path.strip_suffix(ending))
}

fn note(changes: Vec<Change>) {
    if changes.is_empty() {
        return;
    }
    let extensions = ResourceLoader::singleton().get_recognized_extensions_for_type("");
    let extensions: HashSet<_> =
        extensions.as_slice().iter().map(|extension| extension.to_lower().to_string()).collect();
    let open_texts = editor::open_texts();
    let may_miss_tabs = editor::check_texts(false).is_err();

    for Change { path, alters_the_list } in changes {
        if let Some(main) = main_file(&path) {
            PENDING.with_borrow_mut(|pending| {
                pending.0.entry(main.into()).or_default();
            });
            continue;
        }
        let held = resources::cached(&path);
        let is_held = held.is_some() || open_texts.iter().any(|text| text.path == path);
        let extension = path.rsplit_once('.').unwrap_or_default().1.to_lowercase();
        let matters = is_held
            || may_miss_tabs
            || extensions.contains(&extension)
            || [settings::PATH, EXPORT_PRESETS].contains(&&*path);
        if !matters || is_as_the_editor_saved_it(&path) {
            continue;
        }
        if let Some(script) = held.and_then(|held| held.try_cast::<Script>().ok()) {
            script_values::remember_declarations(&script);
        }
        PENDING.with_borrow_mut(|pending| {
            let changed = pending.0.entry(path).or_default();
            changed.has_new_content = true;
            changed.has_come_or_gone |= alters_the_list;
            changed.is_outdated |= is_held;
        });
    }
}

fn is_as_the_editor_saved_it(path: &str) -> bool {
    SAVED_SCENES.with_borrow_mut(|saved| {
        let is_same = saved.get(path).is_some_and(|content| *content == tab_watch::digest(path));
        if !is_same {
            saved.remove(path);
        }
        is_same
    })
}

/// Stops taking a copy for outdated once it agrees with its file. Otherwise the person's next edit of
/// a file that they have just saved would look like a conflict.
fn drop_what_the_editor_has() {
    let outdated = PENDING.with_borrow(|pending| Vec::from_iter(pending.outdated().map(str::to_owned)));
    if outdated.is_empty() {
        return;
    }
    let texts = editor::open_texts();
    let is_current = |path: &&String| {
        if files::is_scene(path) || files::is_imported(path) || !files::on_disk(path).exists() {
            return false;
        }
        let source = || resources::source(path).unwrap_or_default();
        if texts.iter().any(|text| text.path == **path && !text.text().lines().eq(source().lines())) {
            return false;
        }
        match resources::cached(path).map(Gd::try_cast::<Script>) {
            Some(Ok(script)) => script.get_source_code().to_string().lines().eq(source().lines()),
            Some(Err(held)) => {
                silently(|| resources::load_anew(path)).is_ok_and(|fresh| resources::have_same_content(&held, &fresh))
            }
            None => true,
        }
    };
    for path in outdated.iter().filter(is_current) {
        resources::cached(path).iter().for_each(resource_files::note_saved);
        PENDING.with_borrow_mut(|pending| {
            pending.0.entry(path.clone()).and_modify(|changed| changed.is_outdated = false);
        });
    }
}

/// The editor's list of files announces a change after each save, and after each of its own scans.
const LIST_SIGNAL: &str = "filesystem_changed";
const RELOAD_SIGNAL: &str = "resources_reload";

fn listen() {
    if LISTENER.with_borrow(Option::is_some) {
        return;
    }
    let Ok(list) = editor::file_list::file_system().map(Gd::upcast::<Object>) else { return };
    let listener = Callable::from_fn("didi_editor_acted", |_| EDITOR_HAS_ACTED.set(true));
    for signal in [LIST_SIGNAL, RELOAD_SIGNAL] {
        engine::connect(&list, signal, &listener);
    }
    LISTENER.set(Some((list, listener)));
}

pub(super) fn forget() {
    LISTING.take();
    if let Some((mut list, listener)) = LISTENER.take().filter(|(list, _)| list.is_instance_valid()) {
        for signal in [LIST_SIGNAL, RELOAD_SIGNAL] {
            list.disconnect(signal, &listener);
        }
    }
}
