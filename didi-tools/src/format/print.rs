//! Values as Godot writes them.

use std::fmt::{self, Display, Formatter, Write};

use super::{Numbers, TypeName, Variant};

impl Numbers<'_> {
    /// A list of floats.
    pub fn of_floats(floats: impl IntoIterator<Item = f64>) -> Self {
        Self::of(floats.into_iter().map(|float| float_text(float).trim_end_matches(".0").to_owned()))
    }

    /// A list of integers.
    pub fn of_ints(ints: impl IntoIterator<Item = i64>) -> Self {
        Self::of(ints.into_iter().map(|int| int.to_string()))
    }

    fn of(texts: impl Iterator<Item = String>) -> Self {
        Self(texts.collect::<Vec<_>>().join(", ").into())
    }
}

fn float_text(float: f64) -> String {
    match float {
        // Godot reads `-inf` only from 4.5.
        f64::NEG_INFINITY => "inf_neg".into(),
        _ if float.is_nan() => "nan".into(),
        _ if float.fract() != 0.0 && f64::from(float as f32) == float => format!("{:?}", float as f32),
        _ => format!("{float:?}"),
    }
}

/// A string in quotes. In the alternate form, which is for CRLF files, it stays on one line.
pub(super) struct Quoted<'a>(pub &'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_char('"')?;
        for character in self.0.chars() {
            match character {
                '"' | '\\' => write!(out, "\\{character}")?,
                '\r' => out.write_str("\\r")?,
                '\n' if out.alternate() => out.write_str("\\n")?,
                _ => out.write_char(character)?,
            }
        }
        out.write_char('"')
    }
}

/// Writes each item with the caller's flags, which `write!` would drop.
fn enclose<T: Display>(out: &mut Formatter<'_>, ends: [&str; 2], items: impl IntoIterator<Item = T>) -> fmt::Result {
    out.write_str(ends[0])?;
    for (position, item) in items.into_iter().enumerate() {
        out.write_str(if position > 0 { ", " } else { "" })?;
        item.fmt(out)?;
    }
    out.write_str(ends[1])
}

impl Display for TypeName<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(name) => out.write_str(name),
            Self::Script(script) => script.fmt(out),
        }
    }
}

/// The alternate form, `{:#}`, is for a file with CRLF line ends.
impl Display for Variant<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => out.write_str("null"),
            Self::Bool(flag) => write!(out, "{flag}"),
            Self::Int(int) => write!(out, "{int}"),
            Self::Float(float) => out.write_str(&float_text(*float)),
            Self::String(text) => Quoted(text).fmt(out),
            Self::StringName(text) => enclose(out, ["&", ""], [Quoted(text)]),
            Self::NodePath(text) => enclose(out, ["NodePath(", ")"], [Quoted(text)]),
            Self::Numbers(name, numbers) => enclose(out, [&format!("{name}("), ")"], numbers.texts()),
            Self::Base64(text) => enclose(out, ["PackedByteArray(", ")"], [Quoted(text)]),
            Self::Strings(texts) => enclose(out, ["PackedStringArray(", ")"], texts.iter().map(|text| Quoted(text))),
            Self::ExtResource(id) => enclose(out, ["ExtResource(", ")"], [Quoted(id)]),
            Self::SubResource(id) => enclose(out, ["SubResource(", ")"], [Quoted(id)]),
            Self::Resource(names) => enclose(out, ["Resource(", ")"], names.iter().map(|name| Quoted(name))),
            Self::Array(None, elements) => enclose(out, ["[", "]"], elements),
            Self::Array(Some(element), elements) => enclose(out, [&format!("Array[{element}](["), "])"], elements),
            Self::Dictionary(None, entries) => dictionary(out, entries),
            Self::Dictionary(Some(types), entries) => {
                enclose(out, ["Dictionary[", "]("], types.iter())?;
                dictionary(out, entries)?;
                out.write_char(')')
            }
            Self::Object(class, properties) => {
                write!(out, "Object({class},")?;
                for (position, (name, value)) in properties.iter().enumerate() {
                    enclose(out, [if position > 0 { "," } else { "" }, ":"], [Quoted(name)])?;
                    value.fmt(out)?;
                }
                out.write_char(')')
            }
        }
    }
}

fn dictionary(out: &mut Formatter<'_>, entries: &[[Variant<'_>; 2]]) -> fmt::Result {
    let newline = if out.alternate() { "\r\n" } else { "\n" };
    out.write_char('{')?;
    for (position, [key, value]) in entries.iter().enumerate() {
        enclose(out, [newline, ": "], [key])?;
        enclose(out, ["", if position + 1 < entries.len() { "," } else { newline }], [value])?;
    }
    out.write_char('}')
}
