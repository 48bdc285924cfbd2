//! Makes the editor's copy of a file hold what the disk does.

use std::collections::HashSet;

use didi_tools::editor::EXPORT_PRESETS;
use godot::{
    classes::{
        AudioBusLayout, AudioServer, ClassDb, EditorPlugin, Engine, ResourceLoader, Script, resource_loader::CacheMode,
    },
    global::Error as EngineError,
    prelude::*,
};

use crate::{
    bridge::log_tap,
    editor::{self, OpenText},
    files,
    property::Property,
};

pub type Reloaded = Result<(), String>;

/// Nothing, if the editor has no copy.
pub fn reload(path: &str, texts: &mut [OpenText]) -> Option<Reloaded> {
    if path == EXPORT_PRESETS {
        return Some(reload_presets());
    }
    let held = ResourceLoader::singleton().get_cached_ref(path);
    let of_resource = held.map(|held| match held.try_cast::<Script>() {
        Ok(script) => reload_script(script, path),
        Err(resource) => reload_properties(resource, path),
    });
    let of_tab =
        texts.iter_mut().find(|text| text.path == path).map(|text| source(path).map(|source| text.show_saved(&source)));
    let of_buses = is_bus_layout(path).then(|| reload_buses(path));
    [of_resource, of_tab, of_buses].into_iter().flatten().reduce(Result::and)
}

pub fn source(path: &str) -> Result<String, String> {
    let text = std::fs::read_to_string(files::on_disk(path)).map_err(|error| error.to_string())?;
    Ok(text.trim_start_matches('\u{feff}').into())
}

/// `resource` and the resources that are embedded in it.
pub fn with_embedded(resource: &Gd<Resource>) -> Vec<Gd<Resource>> {
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    let mut pending = vec![resource.to_variant()];
    while let Some(value) = pending.pop() {
        if let Ok(array) = value.try_to::<AnyArray>() {
            pending.extend(array.iter_shared());
        } else if let Ok(dictionary) = value.try_to::<AnyDictionary>() {
            pending.extend(dictionary.iter_shared().flat_map(<[_; 2]>::from));
        } else if let Ok(inner) = value.try_to::<Gd<Resource>>()
            && (inner == *resource || inner.is_built_in())
            && seen.insert(inner.instance_id())
        {
            pending.extend(stored(&inner).map(|name| inner.get(&name)));
            found.push(inner);
        }
    }
    found
}

fn stored(resource: &Gd<Resource>) -> impl Iterator<Item = StringName> + use<> {
    Property::all(&resource.clone().upcast()).filter(Property::is_stored).map(|property| property.name)
}

pub fn load_anew(path: &str) -> Result<Gd<Resource>, String> {
    ResourceLoader::singleton()
        .load_ex(path)
        .cache_mode(CacheMode::IGNORE)
        .done()
        .ok_or_else(|| "The new file does not load.".into())
}

/// A load that replaces the cached copy would leave every property that the file no longer has.
fn reload_properties(held: Gd<Resource>, path: &str) -> Reloaded {
    let fresh = load_anew(path)?;
    let is_same_class = fresh.get_class() == held.get_class();
    // The editor only saves the changes to a resource that is in the cache.
    for mut part in with_embedded(&fresh).into_iter().filter(|part| !is_same_class || *part != fresh) {
        let own_path = part.get_path();
        part.set_path_cache("");
        part.take_over_path(&own_path);
        editor::resource_files::reloaded(&part);
    }
    if !is_same_class {
        return Err(format!(
            "The file is now a {}, and what used it still holds a {}. Reopen those scenes.",
            fresh.get_class(),
            held.get_class()
        ));
    }
    overwrite(&held, &fresh);
    editor::resource_files::reloaded(&held);
    Ok(())
}

/// Makes `target` hold what `source` does.
pub fn overwrite(target: &Gd<Resource>, source: &Gd<Resource>) {
    let mut target = target.clone();
    target.reset_state();
    target.get_meta_list().iter_shared().for_each(|name| target.remove_meta(&name));
    target.set("script", &source.get("script"));
    stored(source).for_each(|name| target.set(&name, &source.get(&name)));
    target.emit_changed();
}

/// Scripts that changed together only compile against each other's new code, so they first get a silent round.
pub fn prime_scripts(paths: &[&String]) {
    let held = |path: &&String| ResourceLoader::singleton().get_cached_ref(*path)?.try_cast::<Script>().ok();
    let mut scripts: Vec<_> = paths.iter().filter_map(held).collect();
    if scripts.len() < 2 {
        return;
    }
    scripts.sort_by_cached_key(|script| {
        std::iter::successors(script.get_base_script(), |base| base.get_base_script()).count()
    });
    let mut engine = Engine::singleton();
    let was_printing = engine.is_printing_error_messages();
    engine.set_print_error_messages(false);
    for mut script in scripts {
        if let Ok(source) = source(&script.get_path().to_string()) {
            script.set_source_code(&source);
            script.reload_ex().keep_state(true).done();
        }
    }
    engine.set_print_error_messages(was_printing);
}

/// Loading a script again would not compile its new code.
fn reload_script(mut script: Gd<Script>, path: &str) -> Reloaded {
    script.set_source_code(&source(path)?);
    editor::resource_files::reloaded(&script.clone().upcast());
    if script.reload_ex().keep_state(true).done() == EngineError::OK {
        return Ok(());
    }
    // The check that follows reports the errors.
    log_tap::leave_out_of_answer();
    Err("The new code does not compile.".into())
}

fn is_bus_layout(path: &str) -> bool {
    crate::audio::layout_path() == path
}

/// The editor saves the audio server's buses over the file whenever one is touched.
fn reload_buses(path: &str) -> Reloaded {
    let layout = load_anew(path)?.try_cast::<AudioBusLayout>().map_err(|_| "The file is not a bus layout.")?;
    use_buses(&layout);
    Ok(())
}

/// Goes back to the default buses, if the file that has been removed held them.
pub fn reset_buses(removed: &str) {
    if is_bus_layout(removed) {
        use_buses(&AudioBusLayout::new_gd());
    }
}

fn use_buses(layout: &Gd<AudioBusLayout>) {
    AudioServer::singleton().set_bus_layout(layout);
    AudioServer::singleton().emit_signal("bus_layout_changed", &[]);
}

/// The editor reads its presets again whenever its list of platforms has changed.
fn reload_presets() -> Reloaded {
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
