//! Which properties make up a node's state, and reading them without running its script.

use std::iter::successors;

use godot::{
    classes::{ClassDb, Script},
    prelude::*,
};

use crate::base::{property::Property, record::text};
use crate::handlers::expression::with_named_getter;

/// The engine's properties that show how a game goes.
const NATIVE: [(&str, &[&str]); 13] = [
    ("Node2D", &["position", "rotation", "scale"]),
    ("Control", &["position", "size"]),
    ("CanvasItem", &["visible", "modulate"]),
    ("Node3D", &["position", "basis", "visible"]),
    ("CanvasLayer", &["visible"]),
    ("Window", &["visible"]),
    ("AnimatedSprite2D", &["animation", "frame"]),
    ("Label", &["text"]),
    ("Label3D", &["text"]),
    ("RichTextLabel", &["text"]),
    ("LineEdit", &["text"]),
    ("Button", &["text", "button_pressed"]),
    ("Range", &["value"]),
];
const SOUNDS: [&str; 3] = ["AudioStreamPlayer", "AudioStreamPlayer2D", "AudioStreamPlayer3D"];
/// Of a longer array or dictionary only the size counts.
const MAX_ITEMS: usize = 16;
const MAX_TEXT_BYTES: usize = 200;

/// A part of a node's state.
pub(super) struct StateProperty {
    pub name: StringName,
    source: Source,
}

enum Source {
    Engine,
    Script,
    /// A sound plays in real time, which matters only if something waits for its end.
    AwaitedSound,
}

impl StateProperty {
    pub(super) fn all_of(node: &Gd<Node>) -> Vec<Self> {
        let mut all = Vec::new();
        // A script's variables come first, since they are more often a cause than an effect.
        if let Some(script) = node.get_script() {
            all.extend(plain_variables(script).into_iter().map(|name| Self { name, source: Source::Script }));
        }
        let native = NATIVE.iter().filter(|(class, _)| node.is_class(*class)).flat_map(|(_, names)| *names);
        all.extend(native.map(|name| Self { name: (*name).into(), source: Source::Engine }));
        if SOUNDS.iter().any(|class| node.is_class(*class)) {
            all.push(Self { name: "playing".into(), source: Source::AwaitedSound });
        }
        all
    }

    /// Its value, or words for it. The result keeps no object alive, and is the same in a game that repeats this one.
    pub(super) fn read(&self, node: &Gd<Node>, classes: &Gd<ClassDb>) -> Variant {
        let value = match self.source {
            Source::Script => node.get(&self.name),
            Source::AwaitedSound if !node.has_connections("finished") => false.to_variant(),
            Source::Engine | Source::AwaitedSound => classes.class_get_property(node, &self.name),
        };
        if is_plain(&value) { value } else { describe(&value, true).to_variant() }
    }
}

/// The variables of a GDScript that have no getter. Any member of a C# script may run code.
fn plain_variables(script: Gd<Script>) -> Vec<StringName> {
    if !script.is_class("GDScript") {
        return Vec::new();
    }
    let methods = Vec::from_iter(script.get_script_method_list().iter_shared().map(|method| text(&method, "name")));
    let lineage = successors(Some(script.clone()), |script| script.get_base_script());
    let sources = Vec::from_iter(lineage.map(|script| script.get_source_code().to_string()));
    // An inner class has no source of its own, so its getters cannot be told.
    if sources.iter().any(String::is_empty) {
        return Vec::new();
    }
    let named = Vec::from_iter(sources.iter().flat_map(|source| with_named_getter(source)));
    let has_getter = |name: String| named.contains(&name.as_str()) || methods.contains(&format!("@{name}_getter"));
    let records = script.get_script_property_list();
    let names = records.iter_shared().filter_map(|record| Property::from_record(&record)).map(|variable| variable.name);
    names.filter(|name| !has_getter(name.to_string())).collect()
}

/// Whether it is a number, a text or a mathematical value. The engine lists those types first.
fn is_plain(value: &Variant) -> bool {
    value.get_type().ord() < VariantType::RID.ord()
}

/// A value as the state log has it. A long one ends in a hash of the whole.
pub(super) fn to_text(value: &Variant) -> String {
    let text = value.to_string();
    if text.len() <= MAX_TEXT_BYTES {
        return text;
    }
    format!("{}… #{:08x}", &text[..text.floor_char_boundary(MAX_TEXT_BYTES)], value.hash_u32())
}

fn describe(value: &Variant, with_items: bool) -> String {
    match value.get_type() {
        _ if is_plain(value) => value.to_string(),
        VariantType::OBJECT | VariantType::RID | VariantType::CALLABLE | VariantType::SIGNAL => {
            if value.booleanize() { "set" } else { "empty" }.into()
        }
        kind => {
            let size = value.call("size", &[]).try_to::<u32>().unwrap_or_default() as usize;
            let items = match kind {
                VariantType::ARRAY if with_items && size <= MAX_ITEMS => value.clone(),
                VariantType::DICTIONARY if with_items && size <= MAX_ITEMS => value.call("values", &[]),
                _ => return format!("{size} items"),
            };
            let items = (0..size as i64).map(|at| describe(&items.call("get", vslice![at]), false));
            format!("[{}]", Vec::from_iter(items).join(", "))
        }
    }
}
