//! What scripts declare, found out without running them.

use std::{
    collections::{HashMap, HashSet},
    iter::successors,
};

use godot::{
    classes::{ProjectSettings, Script},
    prelude::*,
    register::info::PropertyUsageFlags as Usage,
};

use crate::base::{
    property::Property,
    record::{field, text},
};

/// What a script and its bases declare.
#[derive(Default)]
pub(super) struct Declared {
    /// With whether each is stored in a scene.
    pub variables: HashMap<String, bool>,
    pub static_variables: HashSet<String>,
    pub methods: HashSet<String>,
    pub constants: HashMap<String, Variant>,
    /// The variables that say `get = method`, which only the source shows.
    with_named_getter: HashSet<String>,
    /// An inner class has no source of its own.
    pub lacks_source: bool,
}

impl Declared {
    pub(super) fn of(script: Gd<Script>) -> Self {
        let records = script.get_script_property_list();
        let variables = records.iter_shared().filter_map(|record| Property::from_record(&record));
        let mut declared = Self {
            variables: variables.map(|variable| (variable.name.to_string(), variable.is_stored())).collect(),
            static_variables: static_variables(&script),
            methods: script.get_script_method_list().iter_shared().map(|method| text(&method, "name")).collect(),
            ..Self::default()
        };
        for script in successors(Some(script), |script| script.get_base_script()) {
            let constants = script.get_script_constant_map();
            declared.constants.extend(constants.iter_shared().map(|(name, value)| (name.to_string(), value)));
            let source = script.get_source_code().to_string();
            declared.lacks_source |= source.is_empty();
            declared.with_named_getter.extend(with_named_getter(&source).map(Into::into));
        }
        declared
    }

    pub(super) fn has_getter(&self, variable: &str) -> bool {
        self.methods.contains(&format!("@{variable}_getter")) || self.with_named_getter.contains(variable)
    }

    /// Whether a variable might have a getter that [`has_getter`](Self::has_getter) misses.
    pub(super) fn may_name_getters(&self) -> bool {
        self.lacks_source || !self.with_named_getter.is_empty()
    }

    /// Whether the script has this method of the engine, or the virtual method that it usually asks.
    pub(super) fn overrides(&self, method: &str) -> bool {
        self.methods.contains(method) || self.methods.contains(&format!("_{method}"))
    }
}

/// They are properties of the script itself.
fn static_variables(script: &Gd<Script>) -> HashSet<String> {
    let is_variable =
        |record: &VarDictionary| Usage::from_ord(field::<u32>(record, "usage").into()).is_set(Usage::SCRIPT_VARIABLE);
    script.get_property_list().iter_shared().filter(is_variable).map(|record| text(&record, "name")).collect()
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// For each word `get` with `=` after it, the name of the last variable before it.
pub(crate) fn with_named_getter(source: &str) -> impl Iterator<Item = &str> {
    source.match_indices("get").filter_map(|(at, word)| {
        let after = source[at + word.len()..].trim_start_matches(|next: char| next.is_whitespace() || next == '\\');
        let before = Some(&source[..at]).filter(|before| !before.ends_with(is_in_word) && after.starts_with('='))?;
        before.rsplit("var ").next()?.trim_start().split(|next| !is_in_word(next)).next()
    })
}

/// The file that declares `class_name name`. It is not loaded, because that would run its static initialisers.
pub(super) fn file_of_class(name: &str) -> Option<GString> {
    let classes = ProjectSettings::singleton().get_global_class_list();
    let class = classes.iter_shared().find(|class| text(class, "class") == name)?;
    Some(field(&class, "path"))
}
