use std::borrow::Cow;

use super::cursor::{Cursor, float};

/// A value in a file. It borrows the file's text where it can, and displays as Godot writes it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Variant<'a> {
    /// `null`.
    Null,
    /// `true`.
    Bool(bool),
    /// `1`.
    Int(i64),
    /// `1.0`.
    Float(f64),
    /// `"text"`.
    String(Cow<'a, str>),
    /// `&"text"`.
    StringName(Cow<'a, str>),
    /// `NodePath("A/B")`.
    NodePath(Cow<'a, str>),
    /// A maths type, a packed array of numbers or vectors, an `RID`, a `Callable` or a `Signal`, by
    /// its name in Godot 4.
    Numbers(&'static str, Numbers<'a>),
    /// `PackedByteArray("AQI=")`, still encoded.
    Base64(Cow<'a, str>),
    /// `PackedStringArray("a", "b")`.
    Strings(Vec<Cow<'a, str>>),
    /// `[1, 2]`, or `Array[int]([1, 2])` with its type.
    Array(Option<Box<TypeName<'a>>>, Vec<Variant<'a>>),
    /// `{"a": 1}`, or `Dictionary[String, int]({"a": 1})` with its types.
    Dictionary(Option<Box<[TypeName<'a>; 2]>>, Vec<[Variant<'a>; 2]>),
    /// `Object(InputEventKey,"keycode":65)`.
    Object(Cow<'a, str>, Vec<(Cow<'a, str>, Variant<'a>)>),
    /// `ExtResource("1_abcde")`.
    ExtResource(Cow<'a, str>),
    /// `SubResource("Curve_abcde")`.
    SubResource(Cow<'a, str>),
    /// `Resource("uid://…", "res://…")`, with one or both.
    Resource(Vec<Cow<'a, str>>),
}

/// What a container is typed as.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum TypeName<'a> {
    /// A built-in type or an engine class.
    Named(Cow<'a, str>),
    /// A reference to a script.
    Script(Variant<'a>),
}

/// The arguments of a constructor, which are only converted when they are asked for: most of a
/// large scene is meshes and tile maps that nobody reads.
#[derive(Clone, Debug, PartialEq)]
pub struct Numbers<'a>(pub(super) Cow<'a, str>);

impl Numbers<'_> {
    pub(super) fn texts(&self) -> impl Iterator<Item = &str> {
        let mut cursor = Cursor::without_line_ends(&self.0);
        std::iter::from_fn(move || {
            cursor.eat(b',');
            cursor.peek().and_then(|_| cursor.number().ok())
        })
    }

    /// The numbers, as floats.
    pub fn floats(&self) -> impl Iterator<Item = f64> {
        self.texts().map(float)
    }

    /// The numbers, as integers. A fraction is dropped.
    pub fn ints(&self) -> impl Iterator<Item = i64> {
        self.texts().map(|text| text.parse().unwrap_or_else(|_| float(text) as i64))
    }
}

impl<'a> Variant<'a> {
    /// The name of its type in GDScript.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "Nil",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Float(_) => "float",
            Self::String(_) => "String",
            Self::StringName(_) => "StringName",
            Self::NodePath(_) => "NodePath",
            Self::Numbers(name, _) => name,
            Self::Base64(_) => "PackedByteArray",
            Self::Strings(_) => "PackedStringArray",
            Self::Array(..) => "Array",
            Self::Dictionary(..) => "Dictionary",
            Self::Object(..) | Self::ExtResource(_) | Self::SubResource(_) | Self::Resource(_) => "Object",
        }
    }

    /// The text of a string, name or node path.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) | Self::StringName(text) | Self::NodePath(text) => Some(text),
            _ => None,
        }
    }

    /// The number that the engine makes of it.
    pub fn to_float(&self) -> f64 {
        match self {
            Self::Bool(flag) => f64::from(*flag),
            Self::Int(number) => *number as f64,
            Self::Float(number) => *number,
            _ => self.as_str().and_then(|text| text.trim().parse().ok()).unwrap_or(0.0),
        }
    }

    /// Whether the engine takes a scalar or string for true.
    pub fn to_bool(&self) -> bool {
        self.as_str().map_or_else(|| self.to_float() != 0.0, |text| !text.is_empty())
    }

    /// The strings in an array, packed or not.
    pub fn strings(&self) -> Vec<&str> {
        match self {
            Self::Strings(strings) => strings.iter().map(AsRef::as_ref).collect(),
            Self::Array(_, elements) => elements.iter().filter_map(Self::as_str).collect(),
            _ => Vec::new(),
        }
    }

    /// A dictionary's value for a string key, or an object's property.
    pub fn get(&self, key: &str) -> Option<&Self> {
        match self {
            Self::Dictionary(_, entries) => {
                entries.iter().rfind(|[name, _]| name.as_str() == Some(key)).map(|[_, value]| value)
            }
            Self::Object(_, properties) => properties.iter().rfind(|(name, _)| name == key).map(|(_, value)| value),
            _ => None,
        }
    }

    /// Calls `visit` with this value and every value inside it.
    pub fn walk<'v>(&'v self, visit: &mut impl FnMut(&'v Self)) {
        visit(self);
        let (types, inner): (&[TypeName], &[Self]) = match self {
            Self::Array(element, elements) => (element.as_deref().map_or(&[], std::slice::from_ref), elements),
            Self::Dictionary(types, entries) => (types.as_deref().map_or(&[], |types| types), entries.as_flattened()),
            Self::Object(_, properties) => return properties.iter().for_each(|(_, value)| value.walk(visit)),
            _ => return,
        };
        let scripts =
            types.iter().filter_map(|name| if let TypeName::Script(script) = name { Some(script) } else { None });
        scripts.chain(inner).for_each(|value| value.walk(visit));
    }
}

impl<'a> From<&'a str> for Variant<'a> {
    fn from(text: &'a str) -> Self {
        Self::String(text.into())
    }
}

impl From<String> for Variant<'_> {
    fn from(text: String) -> Self {
        Self::String(text.into())
    }
}

/// For a constructor that takes only numbers: its name in Godot 4, and how many, if that is fixed.
pub(super) fn numeric_constructor(name: &str) -> Option<(&'static str, Option<usize>)> {
    macro_rules! constructors {
        ($($current:literal $(| $older:literal)* => $count:expr,)*) => {
            match name {
                $($current $(| $older)* => Some(($current, $count)),)*
                _ => None,
            }
        };
    }
    constructors! {
        "Vector2" => Some(2),
        "Vector2i" => Some(2),
        "Vector3" => Some(3),
        "Vector3i" => Some(3),
        "Vector4" => Some(4),
        "Vector4i" => Some(4),
        "Color" => Some(4),
        "Rect2" => Some(4),
        "Rect2i" => Some(4),
        "Plane" => Some(4),
        "Quaternion" | "Quat" => Some(4),
        "AABB" | "Rect3" => Some(6),
        "Transform2D" | "Matrix32" => Some(6),
        "Basis" | "Matrix3" => Some(9),
        "Transform3D" | "Transform" => Some(12),
        "Projection" => Some(16),
        "Callable" => Some(0),
        "Signal" => Some(0),
        "RID" => None,
        "PackedByteArray" | "PoolByteArray" | "ByteArray" => None,
        "PackedInt32Array" | "PackedIntArray" | "PoolIntArray" | "IntArray" => None,
        "PackedInt64Array" => None,
        "PackedFloat32Array" | "PackedRealArray" | "PoolRealArray" | "FloatArray" => None,
        "PackedFloat64Array" => None,
        "PackedVector2Array" | "PoolVector2Array" | "Vector2Array" => None,
        "PackedVector3Array" | "PoolVector3Array" | "Vector3Array" => None,
        "PackedVector4Array" | "PoolVector4Array" | "Vector4Array" => None,
        "PackedColorArray" | "PoolColorArray" | "ColorArray" => None,
    }
}

/// What a packed array holds: `Vector2` for `PackedVector2Array`.
pub(super) fn packed_element(type_name: &str) -> Option<&str> {
    type_name.strip_prefix("Packed")?.strip_suffix("Array")
}

/// Files hold a basis by rows, and JSON by columns. Each order is the other's transpose.
pub(super) fn swap_rows_and_columns(type_name: &str, components: &mut [f64]) {
    if matches!(type_name, "Basis" | "Transform3D") && components.len() >= 9 {
        [(1, 3), (2, 6), (5, 7)].into_iter().for_each(|(a, b)| components.swap(a, b));
    }
}

/// The colour that `rgb`, `rgba`, `rrggbb` or `rrggbbaa` spells.
pub(super) fn html_color(digits: &str) -> Option<Variant<'static>> {
    let width = match digits.len() {
        3 | 4 => 1,
        6 | 8 => 2,
        _ => return None,
    };
    let digits = digits.chars().map(|digit| digit.to_digit(16)).collect::<Option<Vec<_>>>()?;
    let channels = digits.chunks(width).map(|pair| f64::from((pair[0] * 16 + pair[width - 1]) as f32 / 255.0));
    Some(Variant::Numbers("Color", Numbers::of_floats(channels.chain([1.0]).take(4))))
}
