use godot::{obj::EngineBitfield, prelude::*, register::info::PropertyUsageFlags as Usage};

use super::is_same;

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

    /// The properties that no longer hold what they did, with their old values.
    pub fn changed(self) -> Vec<(StringName, Variant)> {
        self.values.into_iter().filter(|(name, old)| !is_same(&self.object.get(name), old)).collect()
    }
}
