use didi_core::closest;
use serde_json::Value;

use super::{Mismatch, int_from_json};

/// The names of an enum's values, or of flags.
#[derive(Clone, Debug)]
pub struct Choices {
    labels: Vec<(String, i64)>,
    are_flags: bool,
}

impl Choices {
    /// Values by name. A value may have several.
    pub fn new(labels: Vec<(String, i64)>, are_flags: bool) -> Self {
        Self { labels, are_flags }
    }

    /// The names and their values.
    pub fn labels(&self) -> impl Iterator<Item = (&str, i64)> + Clone {
        self.labels.iter().map(|(label, value)| (label.as_str(), *value))
    }

    /// The name of `value`, or those of its flags.
    pub fn name_of(&self, value: i64) -> Option<String> {
        let holds =
            |choice: i64| if self.are_flags { choice != 0 && value & choice == choice } else { choice == value };
        let names: Vec<_> = self.labels().filter(|(_, choice)| holds(*choice)).map(|(label, _)| label).collect();
        (!names.is_empty()).then(|| names.join("|"))
    }

    /// The number that `json` gives or names. `constant` knows any further names.
    pub fn decode(&self, json: &Value, constant: impl Fn(&str) -> Option<i64> + Copy) -> Result<i64, Mismatch> {
        let named =
            |name: &str| self.value_of(name).or_else(|| constant(name.trim())).ok_or_else(|| self.unknown(name));
        match (int_from_json(json), json) {
            (Ok(number), _) => Ok(number),
            (_, Value::Array(flags)) if self.are_flags => {
                flags.iter().try_fold(0, |all, flag| Ok(all | self.decode(flag, constant)?))
            }
            (_, Value::String(names)) if self.are_flags => {
                names.split('|').try_fold(0, |all, name| Ok(all | named(name)?))
            }
            (_, Value::String(name)) => named(name),
            (mismatch, _) => mismatch,
        }
    }

    fn value_of(&self, name: &str) -> Option<i64> {
        let wanted = letters(name);
        // Labels may end in a remark: `Pass (Propagate Up)`.
        let is_named = |label: &str| {
            letters(label) == wanted || label.split_once('(').is_some_and(|(label, _)| letters(label) == wanted)
        };
        let exact = self.labels().find(|(label, _)| *label == name);
        exact.or_else(|| self.labels().find(|(label, _)| is_named(label))).map(|(_, value)| value)
    }

    fn unknown(&self, name: &str) -> Mismatch {
        let labels = self.labels().map(|(label, _)| label);
        let wanted = format!("one of {}", labels.clone().collect::<Vec<_>>().join(", "));
        let mut mismatch = Mismatch::expected(&wanted, &name.into());
        mismatch.did_you_mean = closest(name, labels).map(str::to_owned);
        mismatch
    }
}

fn letters(name: &str) -> String {
    name.chars().filter(|letter| !matches!(letter, ' ' | '_')).flat_map(char::to_lowercase).collect()
}
