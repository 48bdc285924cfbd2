//! Variant types by name, and the tags by which a JSON object names its own.

use std::sync::LazyLock;

use didi_core::Object as Members;
use didi_tools::value::Shape;
use godot::{global::type_string, prelude::*};
use serde_json::Value;

static NAMES: LazyLock<Vec<String>> =
    LazyLock::new(|| (0..VariantType::MAX.ord()).map(|ord| type_string(ord.into()).to_string()).collect());

pub fn type_name(kind: VariantType) -> &'static str {
    match kind {
        VariantType::NIL => "Variant",
        _ => NAMES.get(kind.ord() as usize).map_or("unknown", String::as_str),
    }
}

pub fn kind_named(name: &str) -> Option<VariantType> {
    NAMES.iter().position(|known| known == name).map(|ord| VariantType::from_ord(ord as i32))
}

pub fn kind_numbered(ord: i32) -> VariantType {
    if (0..VariantType::MAX.ord()).contains(&ord) { VariantType::from_ord(ord) } else { VariantType::NIL }
}

pub fn shape(kind: VariantType) -> Option<Shape> {
    Shape::of(type_name(kind))
}

/// `{"type": name, …members}`.
pub fn tagged<K: Into<String>>(name: &str, members: impl IntoIterator<Item = (K, Value)>) -> Value {
    let members = members.into_iter().map(|(key, value)| (key.into(), value));
    [("type".to_owned(), name.into())].into_iter().chain(members).collect()
}

/// The type that an object declares or implies. `None` means that it is a plain dictionary.
pub fn kind_of(members: &Members) -> Option<VariantType> {
    let Some(tag) = members.get("type") else { return Shape::implied_by(members).and_then(kind_named) };
    let tag = tag.as_str()?;
    let has_only = |required: &str, optional: &[&str]| {
        members.contains_key(required)
            && members.keys().all(|key| key == "type" || key == required || optional.contains(&key.as_str()))
    };
    if has_only("properties", &[]) || (["ExtResource", "Node"].contains(&tag) && has_only("path", &["resource_type"])) {
        return Some(VariantType::OBJECT);
    }
    let kind = kind_named(tag)?;
    let fits = match kind {
        VariantType::NIL | VariantType::OBJECT => false,
        VariantType::DICTIONARY => has_only("entries", &["key_type", "value_type"]),
        VariantType::CALLABLE | VariantType::SIGNAL => has_only("name", &["node"]),
        _ => match shape(kind) {
            Some(shape) => shape.read(&members.clone().into()).is_ok(),
            None => has_only("value", &[]) || has_only("values", &["element_type"]),
        },
    };
    fits.then_some(kind)
}
