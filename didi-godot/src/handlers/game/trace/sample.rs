//! What is kept of a value, and the shape by which it is compared.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use didi_core::Result;
use didi_tools::runtime::Trace;
use godot::prelude::*;
use serde_json::Value;

use super::series::{Components, Shape};
use crate::handlers::expression::Sensor;

/// Of a longer value, only the start of its JSON is kept.
const MAX_CHARACTERS: usize = 160;
/// Up to here a float holds every integer exactly.
const EXACT_INTEGERS: u64 = 1 << 53;

#[derive(Clone)]
pub(super) enum Kept {
    /// A small value that cannot change. Most of these are never listed, so they become JSON late.
    Plain(Variant),
    Json(Value),
    Unreadable,
}

impl Kept {
    pub(super) fn to_json(&self, sensor: &Sensor) -> Value {
        match self {
            Self::Plain(value) => describe(sensor, value),
            Self::Json(json) => json.clone(),
            Self::Unreadable => Trace::UNREADABLE.into(),
        }
    }
}

pub(super) fn of_value(sensor: &Sensor, value: Variant) -> Result<(Shape, Kept)> {
    if let Some(components) = components(&value) {
        return Ok((Shape::Numbers(components), Kept::Plain(value)));
    }
    let json = sensor.describe(&value)?.value;
    Ok((Shape::Other(hash(&json)), Kept::Json(shortened(json))))
}

/// The first argument that is a number or a vector gives an emission its shape.
pub(super) fn of_arguments(sensor: &Sensor, arguments: &[Variant]) -> (Shape, Value) {
    let json: Value = arguments.iter().map(|argument| shortened(describe(sensor, argument))).collect();
    match arguments.iter().find_map(components) {
        Some(components) => (Shape::Numbers(components), json),
        None => (Shape::Other(hash(&json)), json),
    }
}

fn describe(sensor: &Sensor, value: &Variant) -> Value {
    sensor.describe(value).map_or_else(|_| Trace::UNREADABLE.into(), |described| described.value)
}

fn hash(json: &impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(json)
}

fn shortened(json: Value) -> Value {
    let text = json.as_str().map_or_else(|| json.to_string(), Into::into);
    match text.char_indices().nth(MAX_CHARACTERS) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => json,
    }
}

/// Nothing, unless the value is a point on a curve.
fn components(value: &Variant) -> Option<Components> {
    let widen = |[x, y, z, w]: [f32; 4]| [x, y, z, w].map(f64::from);
    let components = match value.get_type() {
        VariantType::BOOL => [f64::from(value.to::<bool>()), 0.0, 0.0, 0.0],
        VariantType::INT => {
            let number: i64 = value.to();
            if number.unsigned_abs() > EXACT_INTEGERS {
                return None;
            }
            [number as f64, 0.0, 0.0, 0.0]
        }
        VariantType::FLOAT => [value.to(), 0.0, 0.0, 0.0],
        VariantType::VECTOR2 => {
            let Vector2 { x, y } = value.to();
            widen([x, y, 0.0, 0.0])
        }
        VariantType::VECTOR3 => {
            let Vector3 { x, y, z } = value.to();
            widen([x, y, z, 0.0])
        }
        VariantType::VECTOR2I => {
            let Vector2i { x, y } = value.to();
            [x, y, 0, 0].map(f64::from)
        }
        VariantType::VECTOR3I => {
            let Vector3i { x, y, z } = value.to();
            [x, y, z, 0].map(f64::from)
        }
        VariantType::VECTOR4 => widen(value.to::<Vector4>().to_array()),
        VariantType::QUATERNION => {
            let Quaternion { x, y, z, w } = value.to();
            widen([x, y, z, w])
        }
        VariantType::COLOR => {
            let Color { r, g, b, a } = value.to();
            widen([r, g, b, a])
        }
        _ => return None,
    };
    if components.iter().all(|number| number.is_finite()) { Some(components) } else { None }
}
