//! Reloading resource files, and the tabs that show files as text.
//!
//! Neither can wait in a conflict as a scene does, because the editor writes them with any scene. So
//! the disk's version is loaded, and the editor's is merged into it or copied to `.didi/unsaved`.

use std::collections::HashSet;

use didi_core::Result;
use didi_tools::editor::EXPORT_PRESETS;
use godot::{
    classes::{AudioBusLayout, AudioServer, ClassDb, EditorPlugin},
    prelude::*,
};

use super::{
    Outcome,
    embedded::{embedded_in, evict},
    notices::{self, Notice},
    pending::Changes,
    registry::is_script,
    scenes,
};
use crate::{
    base::{
        files, resources, silently,
        unreadable::{check_dependencies, set_unreadable},
    },
    editor::{self, OpenText, edited_mark, edits, rescue::Rescue, resource_files},
};

fn open_texts(changes: &Changes) -> Vec<OpenText> {
    let outdated: HashSet<_> = changes.outdated().collect();
    let mut texts = editor::open_texts();
    texts.retain(|text| outdated.contains(&*text.path));
    texts
}

/// The outdated files that the editor loads just as they are, with its copy of each.
fn held(changes: &Changes) -> impl Iterator<Item = (&str, Gd<Resource>)> {
    let plain =
        changes.outdated().filter(|path| !is_script(path) && !files::is_scene(path) && !files::is_imported(path));
    plain.filter_map(|path| Some((path, resources::cached(path)?)))
}

/// Copies the editor's version of each file that it and the disk have both changed, unless the two can
/// be merged. Returns the files that can.
pub(super) fn keep_unsaved_edits(changes: &Changes, discarded: &[String]) -> Result<HashSet<String>> {
    let mut rescue = Rescue::new();
    let mut mergeable = HashSet::new();
    for text in open_texts(changes).iter().filter(|text| text.is_unsaved() && !discarded.contains(&text.path)) {
        // The tab of a file that has gone stays as it is.
        if resources::source(&text.path).is_ok_and(|source| !source.lines().eq(text.text().lines())) {
            notices::post_conflict(&text.path, rescue.text(&text.text(), &text.path)?);
        }
    }
    for (path, held) in held(changes).filter(|(path, _)| !discarded.iter().any(|file| file == path)) {
        let has_tool_edits = resource_files::unsaved().contains(&held);
        let has_persons_edits = is_edited_by_hand(&held, has_tool_edits);
        if !has_tool_edits && !has_persons_edits {
            continue;
        }
        let fresh = match load(path) {
            Ok(fresh) => Some(fresh),
            Err(_) if files::on_disk(path).exists() => continue,
            Err(_) => None,
        };
        match fresh {
            Some(fresh) if resources::have_same_content(&held, &fresh) => {}
            Some(fresh) if !has_persons_edits && resource_files::can_merge(&held, &fresh) => {
                mergeable.insert(path.into());
            }
            _ => notices::post_conflict(path, rescue.resource(&held, path)?),
        }
    }
    Ok(mergeable)
}

/// The marks say too much, since loading a file and editing it through a tool also set them.
fn is_edited_by_hand(held: &Gd<Resource>, has_tool_edits: bool) -> bool {
    if held.is_class("Shader") && !held.is_class("VisualShader") || held.is_class("ShaderInclude") {
        return false;
    }
    if edits::person_has_edited() {
        return edited_mark::may_be_written(held);
    }
    !has_tool_edits && edited_mark::is_set(held) == Some(true) && !resource_files::is_tracked(held)
}

fn load(path: &str) -> Result<Gd<Resource>, String> {
    if !files::on_disk(path).exists() {
        return Err("it has been deleted.".into());
    }
    if resources::is_text(path) {
        resources::with_document(path, |_| ())?;
    }
    check_dependencies(path)?;
    silently(|| resources::load_anew(path)).map_err(|_| "it does not load.".into())
}

pub(super) fn reload(changes: &Changes, mergeable: &HashSet<String>, outcome: &mut Outcome) {
    for path in changes.written().filter(|path| path.ends_with(".tres") && resources::cached(path).is_none()) {
        evict(&embedded_in(path).unwrap_or_default());
    }
    for (path, held) in held(changes) {
        match load(path) {
            Ok(fresh) => outcome.note(path, replace(&held, &fresh, mergeable.contains(path))),
            Err(reason) => {
                edited_mark::clear(&held);
                if files::on_disk(path).exists() {
                    set_unreadable(path, reason.clone());
                } else {
                    resource_files::forget_file(&held);
                    notices::post(Notice::new(path, "It has been deleted, and what is open still refers to it."));
                }
                outcome.note(path, Err(format!("The editor keeps its old copy, because {reason}")));
            }
        }
    }
    for mut text in open_texts(changes) {
        if let Ok(source) = resources::source(&text.path) {
            text.show_saved(&source);
            outcome.reloaded.insert(text.path.clone());
        }
    }
    if changes.contains(EXPORT_PRESETS) {
        outcome.note(EXPORT_PRESETS, reload_presets());
    }
    let bus_layout = crate::base::files::layout_path();
    if changes.contains(&bus_layout) {
        outcome.note(&bus_layout, reload_buses(&bus_layout));
    }
}

/// Gives up the unsaved edits of a resource file.
pub(crate) fn discard_edits(held: &Gd<Resource>) {
    if let Ok(fresh) = load(&held.get_path().to_string()) {
        replace(held, &fresh, false).ok();
    }
}

/// A load that replaces the cached copy would leave every property that the file no longer has.
fn replace(held: &Gd<Resource>, fresh: &Gd<Resource>, keep_edits: bool) -> Result<(), String> {
    // New copies of what is embedded would cut it off from the undo steps that have changed it.
    if resources::have_same_content(held, fresh) {
        resource_files::note_saved(held);
        edited_mark::clear(held);
        return Ok(());
    }
    let is_same_class = fresh.get_class() == held.get_class();
    // The editor only saves the changes to a resource that is in the cache.
    for mut part in resources::with_embedded(fresh).into_iter().filter(|part| !is_same_class || part != fresh) {
        let own_path = part.get_path();
        part.set_path_cache("");
        part.take_over_path(&own_path);
    }
    if !is_same_class {
        // What still holds the old copy must go on referring to the file, and not embed that copy.
        held.clone().set_path_cache(&fresh.get_path());
        resource_files::forget_file(held);
        edited_mark::clear(fresh);
        scenes::note_class_changed(&fresh.get_path().to_string());
        return Ok(());
    }
    resource_files::reload(held, fresh, keep_edits);
    if !keep_edits {
        edits::forget_object(held.instance_id());
        edited_mark::clear(held);
    }
    Ok(())
}

/// The editor saves the audio server's buses over the file whenever one is touched.
fn reload_buses(path: &str) -> Result<(), String> {
    let layout = if files::on_disk(path).exists() {
        let loaded = load(path).inspect_err(|reason| set_unreadable(path, reason.clone()))?;
        loaded.try_cast::<AudioBusLayout>().map_err(|_| "The file is not a bus layout.")?
    } else {
        AudioBusLayout::new_gd()
    };
    // Loading has marked its effects as edited, for which the editor would write the file a moment later.
    edited_mark::clear(&layout.clone().upcast());
    let mut server = AudioServer::singleton();
    if server
        .generate_bus_layout()
        .is_none_or(|own| !resources::have_same_content(&own.upcast(), &layout.clone().upcast()))
    {
        server.set_bus_layout(&layout);
        server.emit_signal("bus_layout_changed", &[]);
    }
    Ok(())
}

/// The editor reads its presets again whenever its list of platforms has changed.
fn reload_presets() -> Result<(), String> {
    let platform = ClassDb::singleton().instantiate("EditorExportPlatformLinuxBSD");
    if platform.is_nil() {
        return Err("The editor reads presets only as it starts. Restart it before you open its export dialog.".into());
    }
    let mut plugin = EditorPlugin::new_alloc();
    for method in ["add_export_platform", "remove_export_platform"] {
        plugin.call(method, vslice![platform]);
    }
    plugin.free();
    Ok(())
}
