//! The class reference that the build script packs into the binary.

use std::ops::Range;

use serde::Deserialize;
use serde_json::Value;

use super::{Class, Constant, Enum, Member, Members, Method, Property, Signal, argument};

/// The version of Godot that it describes.
pub(super) const VERSION: &str = env!("REFERENCE_VERSION");

static RECORDS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/classes.bin"));
/// In name order.
static INDEX: &[(&str, Range<usize>)] = include!(concat!(env!("OUT_DIR"), "/class_index.rs"));

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    INDEX.iter().map(|(name, _)| *name)
}

pub(super) fn class(name: &str) -> Option<Class> {
    let (_, record) = &INDEX[INDEX.binary_search_by_key(&name, |(name, _)| name).ok()?];
    let json = miniz_oxide::inflate::decompress_to_vec(&RECORDS[record.clone()]).ok()?;
    serde_json::from_slice::<DumpedClass>(&json).ok().map(Class::from)
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct DumpedClass {
    inherits: Option<String>,
    is_instantiable: bool,
    constructors: Vec<Value>,
    brief_description: String,
    description: String,
    #[serde(alias = "members")]
    properties: Vec<DumpedMember>,
    methods: Vec<DumpedMember>,
    signals: Vec<DumpedMember>,
    enums: Vec<DumpedMember>,
    constants: Vec<DumpedMember>,
}

/// Every kind of member, and an argument: the dump gives each a subset of these.
#[derive(Default, Deserialize)]
#[serde(default)]
struct DumpedMember {
    name: String,
    description: String,
    #[serde(rename = "type", alias = "return_type")]
    type_name: Option<String>,
    return_value: Option<Box<DumpedMember>>,
    arguments: Vec<DumpedMember>,
    default_value: Option<String>,
    getter: Option<String>,
    setter: Option<String>,
    is_static: bool,
    is_const: bool,
    is_virtual: bool,
    is_vararg: bool,
    value: Value,
    values: Vec<DumpedMember>,
}

impl DumpedMember {
    /// The type as GDScript writes it.
    fn script_type(&self) -> String {
        // Element types may follow a type and hint number: `24/17:Font`.
        let plain =
            |name: &str| name.rsplit(':').next().filter(|name| !name.is_empty()).unwrap_or("Variant").to_owned();
        let dumped = self.return_value.as_deref().unwrap_or(self).type_name.as_deref().unwrap_or("void");
        match dumped.split_once("::") {
            Some(("typedarray", element)) => format!("Array[{}]", plain(element)),
            Some(("typeddictionary", types)) => format!("Dictionary[{}]", types.replace(';', ", ")),
            _ => plain(dumped),
        }
    }

    fn args(&self) -> Vec<String> {
        self.arguments
            .iter()
            .map(|given| argument(&given.name, &given.script_type(), given.default_value.as_deref()))
            .collect()
    }
}

fn members<T>(dumped: Vec<DumpedMember>, declare: impl Fn(&DumpedMember) -> T) -> Members<T> {
    let member = |dumped: DumpedMember| {
        let declaration = declare(&dumped);
        // An enum is documented by its values.
        let values = dumped.values.iter().map(|value| format!("\n{}: {}", value.name, value.description));
        let description = [dumped.description].into_iter().chain(values).collect();
        (dumped.name, Member { declaration, description })
    };
    dumped.into_iter().map(member).collect()
}

impl From<DumpedClass> for Class {
    fn from(class: DumpedClass) -> Self {
        Self {
            inherits: class.inherits,
            is_instantiable: class.is_instantiable || !class.constructors.is_empty(),
            script_path: None,
            description: format!("{}\n{}", class.brief_description, class.description).trim().into(),
            properties: members(class.properties, |property| Property {
                type_name: property.script_type(),
                read_only: property.getter.is_some() && property.setter.is_none(),
            }),
            methods: members(class.methods, |method| Method {
                returns: method.script_type(),
                args: method.args(),
                is_static: method.is_static,
                is_const: method.is_const,
                is_virtual: method.is_virtual,
                is_vararg: method.is_vararg,
            }),
            signals: members(class.signals, |signal| Signal { args: signal.args() }),
            enums: members(class.enums, |dumped| Enum {
                values: dumped
                    .values
                    .iter()
                    .filter_map(|value| Some((value.name.clone(), value.value.as_i64()?)))
                    .collect(),
            }),
            constants: members(class.constants, |constant| Constant {
                value: constant.value.as_str().map_or_else(|| constant.value.to_string(), str::to_owned),
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_packed_class_unpacks() {
        assert!(super::names().count() > 1000);
        assert_eq!(super::names().find(|name| super::class(name).is_none()), None);
    }
}
