//! Enums and flags by name.

use didi_tools::value;
use godot::{classes::ClassDb, prelude::*};
use serde_json::Value;

use super::Coded;
use crate::record::{field, text};

#[derive(Clone)]
pub struct Choices {
    /// The inspector's labels.
    labels: value::Choices,
    /// The engine class and property that they belong to.
    pub property: Option<(StringName, StringName)>,
}

impl Choices {
    /// Reads `A,B:5,C`, where a label without a value follows the one before it.
    pub fn one_of(hint: &str) -> Self {
        Self::parse(hint, false, |_, previous| previous.map_or(0, |previous| previous.saturating_add(1)))
    }

    /// Reads `A,B:16,C`, where a label without a value has the bit of its position.
    pub fn flags(hint: &str) -> Self {
        Self::parse(hint, true, |position, _| 1i64.checked_shl(position as u32).unwrap_or(0))
    }

    fn parse(hint: &str, are_flags: bool, implied: fn(usize, Option<i64>) -> i64) -> Self {
        let mut labels: Vec<(String, i64)> = Vec::new();
        for (position, entry) in hint.split(',').enumerate().filter(|(_, entry)| !entry.is_empty()) {
            let explicit = entry.rsplit_once(':').and_then(|(label, value)| Some((label, value.trim().parse().ok()?)));
            let (label, value) =
                explicit.unwrap_or_else(|| (entry, implied(position, labels.last().map(|(_, value)| *value))));
            labels.push((label.trim().into(), value));
        }
        Self { labels: value::Choices::new(labels, are_flags), property: None }
    }

    pub fn name_of(&self, value: i64) -> Option<String> {
        self.labels.name_of(value)
    }

    pub fn decode(&self, json: &Value) -> Coded<i64> {
        self.labels.decode(json, |name| self.constant(name))
    }

    /// The value of a constant such as `PROCESS_MODE_ALWAYS`, if it is of this property's enum.
    fn constant(&self, name: &str) -> Option<i64> {
        let (db, name) = (ClassDb::singleton(), name.rsplit('.').next()?);
        let Some((class, enumeration)) = self.enumeration() else {
            // Global enums cannot be listed, but their constants end in their labels.
            let ends_in = |label: &str| name.ends_with(&format!("_{}", label.to_uppercase().replace(' ', "_")));
            return self
                .labels
                .labels()
                .filter(|(label, _)| ends_in(label))
                .max_by_key(|(label, _)| label.len())
                .map(|(_, value)| value);
        };
        (db.class_get_integer_constant_enum(&class, name) == enumeration.as_str())
            .then(|| db.class_get_integer_constant(&class, name))
    }

    /// The class and enum that the property's getter returns.
    fn enumeration(&self) -> Option<(String, String)> {
        let (mut db, (class, property)) = (ClassDb::singleton(), self.property.as_ref()?);
        let getter = db.class_get_property_getter(class, property).to_string();
        let getter = db.class_get_method_list(class).iter_shared().find(|method| text(method, "name") == getter)?;
        text(&field(&getter, "return"), "class_name").split_once('.').map(|(class, name)| (class.into(), name.into()))
    }
}
