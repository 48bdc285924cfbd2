//! The schema that is listed. Every client pays for each byte of it in every conversation, so it leaves out
//! what would not change how a tool is called. Calls are still checked against the whole.

use serde_json::Value;

use super::{CONFIRMATION_TOKEN, DRY_RUN, portable::UNIONS};
use crate::Object;

/// On an array or an object: its description explains its items or members, so they need not be listed.
const UNLISTED: &str = "x-unlisted";
/// Calls seldom come near limits as high as these, and a refusal names the limit.
const FAR_MAXIMUM: f64 = 3600.0;
const FAR_COUNT: u64 = 32;
/// The name of the first says it all, and the answer that gives the second says how to use it.
const SELF_EXPLAINING: [&str; 2] = [DRY_RUN, CONFIRMATION_TOKEN];
const EMPTY_WORDS: [&str; 12] = ["a", "an", "it", "its", "list", "most", "of", "one", "the", "this", "to", "which"];

pub(super) fn of(schema: &Object, tool: &str, is_described: bool) -> Object {
    let mut brief = schema.clone();
    for (name, argument) in properties(&mut brief) {
        shorten(argument, &format!("{tool} {name}"), is_described && !SELF_EXPLAINING.contains(&name.as_str()));
        if name == CONFIRMATION_TOKEN {
            argument.shift_remove("pattern");
        }
    }
    brief
}

fn properties(schema: &mut Object) -> impl Iterator<Item = (&String, &mut Object)> {
    let properties = schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten();
    properties.filter_map(|(name, property)| Some((name, property.as_object_mut()?)))
}

/// `names` are those of the tool and of the arguments on the way here.
fn shorten(schema: &mut Object, names: &str, is_described: bool) {
    if schema.shift_remove(UNLISTED).is_some() {
        schema.shift_remove("properties");
        if let Some(Value::Object(items)) = schema.get_mut("items") {
            items.retain(|keyword, _| keyword == "type");
        }
    }
    schema.retain(|keyword, value| match keyword.as_str() {
        "minLength" | "maxLength" => false,
        "minItems" => *value != 1,
        "minimum" => *value != 0 && *value != 1,
        "maximum" => value.as_f64() < Some(FAR_MAXIMUM),
        "maxItems" => value.as_u64() < Some(FAR_COUNT),
        "required" => value.as_array().is_none_or(|names| !names.is_empty()),
        "additionalProperties" => *value != false,
        "description" => is_described && value.as_str().is_some_and(|text| says_more_than(names, text)),
        _ => true,
    });
    properties(schema).for_each(|(name, member)| shorten(member, &format!("{names} {name}"), is_described));
    for (keyword, value) in schema {
        let children = match value {
            Value::Array(branches) if UNIONS.contains(&keyword.as_str()) => branches.as_mut_slice(),
            items if keyword == "items" => std::slice::from_mut(items),
            _ => continue,
        };
        children.iter_mut().filter_map(Value::as_object_mut).for_each(|child| shorten(child, names, is_described));
    }
}

/// "The node." says no more than `target_node`.
fn says_more_than(names: &str, description: &str) -> bool {
    let description = description.to_lowercase();
    let mut words = description.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    words.any(|word| !EMPTY_WORDS.contains(&word) && !names.contains(word))
}
