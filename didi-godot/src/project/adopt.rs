//! Brings the editor up to date with files that the server has changed. Left alone, it would keep
//! its old copies, and write them back with the next save.

use std::cell::RefCell;

use didi_core::{Plan, Result};
use didi_tools::editor::{Adopt, Adopted, CopyError, EXPORT_PRESETS, Release};
use godot::{
    classes::{ClassDb, EditorPlugin, ResourceLoader, Script, resource_loader::CacheMode},
    global::Error as EngineError,
    prelude::*,
};

use super::settings;
use crate::{
    bridge::{frames, log_tap},
    editor, files,
    property::Property,
    router::Planned,
    scene::{Scene, tabs},
};

#[derive(Default)]
struct Released {
    closed: Vec<String>,
    /// The scene that was being edited.
    front: Option<String>,
}

thread_local! {
    static RELEASED: RefCell<Released> = RefCell::default();
}

/// By now the tabs are saved, or the caller has given up their edits.
pub async fn release(op: Release) -> Result<Planned<()>> {
    frames::settle().await;
    let open = editor::open_scenes()?.into_iter().map(|(scene, _)| scene);
    let stale = open.filter(|scene| scene.files().any(|file| op.paths.contains(&file)));
    let closed: Vec<_> = stale.filter_map(|scene| scene.file()).collect();
    Ok(Planned::new(Plan::changing("open scenes", &closed), async move {
        let front = Scene::edited().ok().and_then(|scene| scene.file()).filter(|_| !closed.is_empty());
        RELEASED.set(Released { closed: closed.clone(), front });
        for path in &closed {
            tabs::close_file(path).await?;
        }
        Ok(())
    }))
}

pub async fn adopt(op: Adopt) -> Result<Adopted> {
    frames::settle().await;
    frames::note_change();
    let Released { closed, front } = RELEASED.take();
    let reopened: Vec<_> =
        closed.into_iter().filter(|path| !op.removed.contains(path)).map(|path| new_path(&op, path)).collect();
    for (old, new) in &op.moved {
        ResourceLoader::singleton().get_cached_ref(old).into_iter().for_each(|mut held| held.take_over_path(new));
    }
    list(&op).await?;

    let mut adopted = Adopted::default();
    let mut note = |path: &str, outcome: Option<Result<(), String>>| match outcome {
        Some(Ok(())) => adopted.reloaded.push(path.into()),
        Some(Err(error)) => adopted.errors.push(CopyError { path: path.into(), error }),
        None => {}
    };
    note("res://project.godot", (!op.settings.is_empty()).then(|| settings::adopt(&op.settings)));
    let mut written: Vec<_> = op.written.iter().collect();
    // A resource takes only the properties that its script declares.
    written.sort_by_key(|path| !path.ends_with(".gd"));
    for path in written {
        let outcome = if path == EXPORT_PRESETS { Some(reload_presets()) } else { reload(path) };
        note(path, outcome.filter(|_| !reopened.contains(path)));
    }
    for path in &reopened {
        note(path, Some(tabs::open_checked(path).await.map_err(|error| format!("Its tab stays closed. {error}"))));
    }
    if let Some(front) = front.map(|front| new_path(&op, front)).filter(|front| files::on_disk(front).exists()) {
        tabs::open_checked(&front).await.ok();
    }
    Ok(adopted)
}

fn new_path(op: &Adopt, path: String) -> String {
    op.moved.iter().find(|(old, _)| *old == path).map_or(path, |(_, new)| new.clone())
}

/// Updates the editor's list of files, and with it the uids and global classes.
async fn list(op: &Adopt) -> Result<()> {
    if op.moved.is_empty() && op.removed.is_empty() {
        for path in op.written.iter().filter(|path| *path != EXPORT_PRESETS) {
            editor::register_file(path).await?;
        }
        return Ok(());
    }
    op.moved.iter().for_each(|(_, new)| files::claim_uid(new));
    editor::scan().await
}

/// Reads a resource again in place, if the editor holds it.
fn reload(path: &str) -> Option<Result<(), String>> {
    let held = ResourceLoader::singleton().get_cached_ref(path)?;
    let outcome = match held.clone().try_cast::<Script>() {
        Ok(script) => reload_script(script, path),
        Err(resource) => reload_properties(resource, path),
    };
    editor::resource_files::reloaded(&held);
    Some(outcome)
}

/// A load that replaces the cached copy would leave every property that the file no longer has.
fn reload_properties(mut held: Gd<Resource>, path: &str) -> Result<(), String> {
    let fresh = ResourceLoader::singleton().load_ex(path).cache_mode(CacheMode::IGNORE).done();
    let mut fresh = fresh.ok_or("The new file does not load.")?;
    if fresh.get_class() != held.get_class() {
        fresh.take_over_path(path);
        return Err(format!(
            "The file is now a {}, and what used it still holds a {}. Reopen those scenes.",
            fresh.get_class(),
            held.get_class()
        ));
    }
    held.reset_state();
    held.get_meta_list().iter_shared().for_each(|name| held.remove_meta(&name));
    held.set("script", &fresh.get("script"));
    for property in Property::all(&fresh.clone().upcast()).filter(Property::is_stored) {
        held.set(&property.name, &fresh.get(&property.name));
    }
    held.emit_changed();
    Ok(())
}

/// Loading a script again would not compile its new code.
fn reload_script(mut script: Gd<Script>, path: &str) -> Result<(), String> {
    let source = std::fs::read_to_string(files::on_disk(path)).map_err(|error| error.to_string())?;
    script.set_source_code(&source);
    for (_, mut text) in editor::open_scripts().unwrap_or_default().into_iter().filter(|(open, _)| *open == script) {
        let line = text.get_caret_line();
        text.set_text(&script.get_source_code());
        text.set_caret_line(line);
        text.tag_saved_version();
    }
    let outcome = script.reload_ex().keep_state(true).done();
    if outcome == EngineError::OK {
        return Ok(());
    }
    // The check that follows reports them.
    log_tap::leave_out_of_answer();
    Err("The new code does not compile.".into())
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
