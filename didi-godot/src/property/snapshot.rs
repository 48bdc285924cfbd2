use godot::{obj::EngineBitfield, prelude::*, register::info::PropertyUsageFlags as Usage};

use super::Assignment;

/// The stored properties of an object at one moment.
///
/// Setting one property often changes others: a lower `max_value` clamps `value`, and a preset
/// moves four anchors. An undo has to bring those back too.
pub struct Snapshot(Vec<Assignment>);

impl Snapshot {
    pub fn take(object: &Gd<Object>) -> Self {
        let [name, usage] = ["name", "usage"].map(Variant::from);
        let stored = |record: VarDictionary| {
            let usage = Usage::from_ord(record.get(&usage)?.try_to::<u32>().ok()?.into());
            let name = usage.is_set(Usage::STORAGE).then(|| record.get(&name))??.try_to_relaxed::<StringName>().ok()?;
            Some(Assignment { object: object.clone(), value: object.get(&name), property: name })
        };
        Self(object.get_property_list().iter_shared().filter_map(stored).collect())
    }

    pub fn holds(&self, property: &StringName) -> bool {
        self.0.iter().any(|stored| stored.property == *property)
    }

    /// The properties that no longer hold what they did, each as the write that would restore it.
    pub fn changes(self) -> impl Iterator<Item = Assignment> {
        self.0.into_iter().filter(|stored| !stored.holds())
    }
}
