//! Resources beside their files: what is in the cache, what a file holds, and what would be written.

use std::{collections::HashSet, fs};

use didi_core::{Error, Result};
use didi_tools::{
    format::{self, Dialect, Document, SyntaxError},
    not_writable,
};
use godot::{
    classes::{DirAccess, ResourceLoader, resource_loader::CacheMode},
    global::var_to_str,
    prelude::*,
};

use crate::base::{files, property::Property, silently};

/// The editor's copy of a file or of an embedded resource, if it holds one.
pub(crate) fn cached(path: &str) -> Option<Gd<Resource>> {
    // The script editor wraps a plain text file in a resource, which nothing can load and only its tab uses.
    ResourceLoader::singleton().get_cached_ref(path).filter(|held| !held.is_class("TextFile"))
}

/// A copy of the file as it is on disk, which nothing else uses.
pub(crate) fn load_anew(path: &str) -> Result<Gd<Resource>, String> {
    let loaded = ResourceLoader::singleton().load_ex(path).cache_mode(CacheMode::IGNORE).done();
    loaded.ok_or_else(|| "The new file does not load.".into())
}

/// The text of a file, without a byte order mark.
pub(crate) fn source(path: &str) -> Result<String, String> {
    let text = fs::read_to_string(files::on_disk(path)).map_err(|error| error.to_string())?;
    Ok(text.trim_start_matches('\u{feff}').into())
}

/// Whether the file is a scene or a resource in Godot's text format.
pub(crate) fn is_text(path: &str) -> bool {
    path.ends_with(".tscn") || path.ends_with(".tres")
}

/// Parses a scene or a resource, and gives it to `read`.
///
/// Godot itself would load some files with a merge conflict, and join the markers to the names of properties.
pub(crate) fn with_document<T>(path: &str, read: impl FnOnce(&Document<'_>) -> T) -> Result<T, String> {
    let describe = |error: SyntaxError| format!("{error}.");
    let bytes = fs::read(files::on_disk(path)).map_err(|error| format!("{error}."))?;
    let text = format::decode(bytes).map_err(describe)?;
    let document = Document::parse(&text, Dialect::Resource).map_err(describe)?;
    Ok(read(&document))
}

/// It is removed, with all that is in it, when the last reference goes.
pub(crate) fn temporary_folder() -> Result<Gd<DirAccess>> {
    let folder = DirAccess::create_temp_ex().prefix("didi").done();
    folder.ok_or_else(|| not_writable("A temporary folder", "it cannot be made"))
}

/// The text that the engine would write for a scene or a resource. It writes that format only to files.
pub(crate) fn as_text(resource: &Gd<Resource>) -> Result<String> {
    let folder = temporary_folder()?;
    let extension = if resource.is_class("PackedScene") { "tscn" } else { "tres" };
    let path = format!("{}/trial.{extension}", folder.get_current_dir());
    files::save(resource, &path)?;
    fs::read_to_string(&path).map_err(Error::internal)
}

/// `resource` and the resources that are embedded in it.
pub(crate) fn with_embedded(resource: &Gd<Resource>) -> Vec<Gd<Resource>> {
    with_parts(resource, |part| part.is_built_in())
}

/// `resource` and what it holds at any depth, as far as `is_part` says so.
pub(crate) fn with_parts(resource: &Gd<Resource>, is_part: impl Fn(&Gd<Resource>) -> bool) -> Vec<Gd<Resource>> {
    let mut found = Vec::new();
    let mut seen = HashSet::new();
    let mut pending = vec![resource.clone()];
    while let Some(next) = pending.pop() {
        if !seen.insert(next.instance_id()) {
            continue;
        }
        let inner = stored(&next).flat_map(|name| resources_in(next.get(&name)));
        pending.extend(inner.filter(&is_part));
        found.push(next);
    }
    found
}

/// The resources in a value, at any depth of arrays and dictionaries.
pub(crate) fn resources_in(value: Variant) -> Vec<Gd<Resource>> {
    let mut found = Vec::new();
    let mut pending = vec![(value, 0)];
    while let Some((value, depth)) = pending.pop() {
        // A tool script can make an array that holds itself.
        if depth > format::MAX_NESTING {
            break;
        }
        match value.get_type() {
            VariantType::ARRAY => {
                pending.extend(value.to::<AnyArray>().iter_shared().map(|element| (element, depth + 1)));
            }
            VariantType::DICTIONARY => {
                let dictionary = value.to::<AnyDictionary>();
                pending.extend(dictionary.iter_shared().flat_map(<[_; 2]>::from).map(|part| (part, depth + 1)));
            }
            VariantType::OBJECT => found.extend(value.try_to::<Gd<Resource>>().ok()),
            _ => {}
        }
    }
    found
}

fn stored(resource: &Gd<Resource>) -> impl Iterator<Item = StringName> + use<> {
    Property::all(&resource.clone().upcast()).filter(Property::is_stored).map(|property| property.name)
}

/// Whether two resources would be saved alike.
pub(crate) fn have_same_content(one: &Gd<Resource>, other: &Gd<Resource>) -> bool {
    let names: HashSet<_> = stored(one).chain(stored(other)).collect();
    one.get_class() == other.get_class() && names.iter().all(|name| is_same_value(&one.get(name), &other.get(name)))
}

/// Equality that takes an embedded resource for what it holds.
pub(crate) fn is_same_value(one: &Variant, other: &Variant) -> bool {
    one == other || var_to_str(one) == var_to_str(other)
}

/// Makes `target` hold what `source` does.
pub(crate) fn overwrite(target: &Gd<Resource>, source: &Gd<Resource>) {
    let mut target = target.clone();
    target.reset_state();
    target.get_meta_list().iter_shared().for_each(|name| target.remove_meta(&name));
    target.set("script", &source.get("script"));
    stored(source).for_each(|name| target.set(&name, &source.get(&name)));
    target.emit_changed();
}

/// Whether the object has a property of this name, stored or not.
pub(crate) fn has_property(object: &Gd<Object>, name: &str) -> bool {
    // Some classes log an error when they are asked for an item that they do not have, such as a track.
    let is_in = silently(|| name.to_variant().evaluate(&object.to_variant(), VariantOperator::IN));
    is_in.is_some_and(|is_in| is_in.booleanize())
}

/// Whether a value holds no node or resource, at any depth.
pub(crate) fn is_plain(value: &Variant) -> bool {
    let text = var_to_str(value).to_string();
    let line = format!("value={text}");
    let Ok(document) = Document::parse(&line, Dialect::Config) else { return false };
    let mut is_plain = true;
    if let Some(value) = document.get("", "value") {
        value.walk(&mut |part| is_plain &= part.type_name() != "Object");
    }
    is_plain
}
