//! Enums and flags by name.

use didi_core::closest;
use didi_tools::value::{Mismatch, int_from_json};
use godot::{classes::ClassDb, prelude::*};
use serde_json::Value;

use super::Coded;
use crate::record::{field, text};

#[derive(Clone)]
pub struct Choices {
    /// The inspector's labels.
    labels: Vec<(String, i64)>,
    are_flags: bool,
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
        Self { labels, are_flags, property: None }
    }

    pub fn name_of(&self, value: i64) -> Option<String> {
        let holds =
            |choice: i64| if self.are_flags { choice != 0 && value & choice == choice } else { choice == value };
        let names: Vec<_> =
            self.labels.iter().filter(|(_, choice)| holds(*choice)).map(|(label, _)| label.as_str()).collect();
        (!names.is_empty()).then(|| names.join("|"))
    }

    pub fn decode(&self, json: &Value) -> Coded<i64> {
        match (int_from_json(json), json) {
            (Ok(number), _) => Ok(number),
            (_, Value::Array(flags)) if self.are_flags => {
                flags.iter().try_fold(0, |all, flag| Ok(all | self.decode(flag)?))
            }
            (_, Value::String(names)) if self.are_flags => {
                names.split('|').try_fold(0, |all, name| Ok(all | self.value_of(name)?))
            }
            (_, Value::String(name)) => self.value_of(name),
            (mismatch, _) => mismatch,
        }
    }

    fn value_of(&self, name: &str) -> Coded<i64> {
        let wanted = letters(name);
        // Labels may end in a remark: `Pass (Propagate Up)`.
        let is_named = |label: &str| {
            letters(label) == wanted || label.split_once('(').is_some_and(|(label, _)| letters(label) == wanted)
        };
        let by_label = self
            .labels
            .iter()
            .find(|(label, _)| label == name)
            .or_else(|| self.labels.iter().find(|(label, _)| is_named(label)));
        by_label.map(|(_, value)| *value).or_else(|| self.constant(name.trim())).ok_or_else(|| {
            let labels = self.labels.iter().map(|(label, _)| label.as_str());
            let mut mismatch =
                Mismatch::expected(&format!("one of {}", labels.clone().collect::<Vec<_>>().join(", ")), &name.into());
            mismatch.did_you_mean = closest(name, labels).map(str::to_owned);
            mismatch
        })
    }

    /// The value of a constant such as `PROCESS_MODE_ALWAYS`, if it is of this property's enum.
    fn constant(&self, name: &str) -> Option<i64> {
        let (db, name) = (ClassDb::singleton(), name.rsplit('.').next()?);
        let Some((class, enumeration)) = self.enumeration() else {
            // Global enums cannot be listed, but their constants end in their labels.
            let ends_in = |label: &str| name.ends_with(&format!("_{}", label.to_uppercase().replace(' ', "_")));
            return self
                .labels
                .iter()
                .filter(|(label, _)| ends_in(label))
                .max_by_key(|(label, _)| label.len())
                .map(|(_, value)| *value);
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

fn letters(name: &str) -> String {
    name.chars().filter(|letter| !matches!(letter, ' ' | '_')).flat_map(char::to_lowercase).collect()
}
