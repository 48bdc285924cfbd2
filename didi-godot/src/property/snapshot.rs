use godot::{obj::EngineBitfield, prelude::*, register::info::PropertyUsageFlags as Usage};

use super::{Assignment, is_same};

/// The stored properties of an object at one moment.
///
/// Setting one property often changes others: a lower `max_value` clamps `value`, and a preset
/// moves four anchors. An undo has to bring those back too.
pub struct Snapshot {
    object: Gd<Object>,
    values: Vec<(StringName, Variant)>,
}

impl Snapshot {
    pub fn take(object: &Gd<Object>) -> Self {
        let [name, usage] = ["name", "usage"].map(Variant::from);
        let stored = |record: VarDictionary| {
            let usage = Usage::from_ord(record.get(&usage)?.try_to::<u32>().ok()?.into());
            let name = usage.is_set(Usage::STORAGE).then(|| record.get(&name))??.try_to_relaxed::<StringName>().ok()?;
            let value = object.get(&name);
            Some((name, value))
        };
        let values = object.get_property_list().iter_shared().filter_map(stored).collect();
        Self { object: object.clone(), values }
    }

    pub fn holds(&self, property: &StringName) -> bool {
        self.values.iter().any(|(name, _)| name == property)
    }

    /// The properties that no longer hold what they did, each as the write that would restore it.
    pub fn changes(self) -> impl Iterator<Item = Assignment> {
        self.values.into_iter().filter_map(move |(property, value)| {
            let is_changed = !is_same(&self.object.get(&property), &value);
            is_changed.then(|| Assignment { object: self.object.clone(), property, value })
        })
    }
}
