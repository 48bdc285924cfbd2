//! Turns a parsed expression into a tree that is cheap to evaluate on every frame.
//!
//! Literals and names are converted for the engine once. Each part that looks something up remembers what it found.

use std::ops::Range;

use didi_tools::expression::{Expr, Kind, Operator, allowed};
use godot::{classes::ClassDb, prelude::*};

use super::{
    members::{Member, class_constant},
    methods::Method,
    nodes::Path,
    scripts,
    values::{Function, Lookup, ValueMethod},
};
use crate::base::codec::kind_named;

pub(super) enum Part {
    Constant(Variant),
    Array(Vec<Part>),
    Dictionary(Vec<[Part; 2]>),
    /// `node` or `self`.
    Context,
    Tree,
    Name(Box<Member>),
    Node(Path),
    Member(Box<MemberOf>),
    Index(Box<Index>),
    IsValid(Box<Part>),
    Function(Function, Vec<Part>),
    Call(Box<Call>),
    Unary(Operator, Box<Part>),
    Binary(Operator, Box<[Operand; 2]>),
    Is(Box<Part>, Type),
    /// `a if b else c`, in that order.
    Choice(Box<[Part; 3]>),
}

/// `base.name`. Only a read shows whether the base is an object or a value, so both are prepared.
pub(super) struct MemberOf {
    pub base: Part,
    pub of_object: Member,
    pub of_value: Lookup,
    pub key: Variant,
}

/// `base[key]`.
pub(super) struct Index {
    pub base: Part,
    pub key: Part,
    /// The member that the key named last.
    pub of_object: Option<Member>,
    pub of_value: Lookup,
}

/// `base.name(arguments)`.
pub(super) struct Call {
    pub base: Part,
    pub arguments: Vec<Part>,
    pub on_object: Method,
    pub on_value: ValueMethod,
}

pub(super) struct Operand {
    pub part: Part,
    /// Its bytes in the source. A literal has none, since a false comparison need not show it.
    pub span: Option<Range<usize>>,
}

/// What follows `is`.
pub(super) enum Type {
    BuiltIn(VariantType),
    EngineClass(GString),
    ScriptClass(StringName),
    /// A constant that holds a script, or an inner class.
    Script(Box<Part>),
}

impl Part {
    pub(super) fn of(expression: &Expr) -> Self {
        let all = |parts: &[Expr]| parts.iter().map(Self::of).collect();
        match &expression.kind {
            Kind::Null => Self::Constant(Variant::nil()),
            Kind::Bool(flag) => Self::Constant(flag.to_variant()),
            Kind::Int(number) => Self::Constant(number.to_variant()),
            Kind::Float(number) => Self::Constant(number.to_variant()),
            Kind::Text(text) => Self::Constant(text.to_variant()),
            Kind::Array(items) => Self::Array(all(items)),
            Kind::Dictionary(entries) => {
                Self::Dictionary(entries.iter().map(|entry| entry.each_ref().map(Self::of)).collect())
            }
            Kind::Name(name) => match name.as_str() {
                "node" | "self" => Self::Context,
                "tree" => Self::Tree,
                _ => Self::Name(Box::new(Member::bare(name))),
            },
            Kind::Node(path) => Self::Node(Path::new(path)),
            Kind::Member(base, name) => Self::member(base, name),
            Kind::Index(pair) => {
                let [base, key] = pair.each_ref().map(Self::of);
                Self::Index(Box::new(Index { base, key, of_object: None, of_value: Lookup::new() }))
            }
            Kind::Function(name, arguments) => match (name.as_str(), &arguments[..]) {
                (allowed::IS_VALID, [only]) => Self::IsValid(Box::new(Self::of(only))),
                ("len", [only]) => Self::call(only, "size", &[]),
                _ => Self::Function(Function::new(name, arguments.len()), all(arguments)),
            },
            Kind::Method(base, name, arguments) => Self::call(base, name, arguments),
            Kind::Unary(operator, operand) => Self::Unary(*operator, Box::new(Self::of(operand))),
            Kind::Binary(Operator::Is, pair) => Self::Is(Box::new(Self::of(&pair[0])), Type::of(&pair[1])),
            Kind::Binary(operator, pair) => Self::Binary(*operator, Box::new(pair.each_ref().map(Operand::of))),
            Kind::Choice(parts) => Self::Choice(Box::new(parts.each_ref().map(Self::of))),
        }
    }

    fn member(base: &Expr, name: &str) -> Self {
        let constant = match &base.kind {
            Kind::Name(class) if class == "Color" => Color::from_string(name).map(|color| color.to_variant()),
            Kind::Name(class) => class_constant(&class.into(), name),
            _ => None,
        };
        if let Some(constant) = constant {
            return Self::Constant(constant);
        }
        let base = Self::of(base);
        let key = name.to_variant();
        Self::Member(Box::new(MemberOf { base, of_object: Member::new(name), of_value: Lookup::new(), key }))
    }

    fn call(base: &Expr, name: &str, arguments: &[Expr]) -> Self {
        Self::Call(Box::new(Call {
            base: Self::of(base),
            arguments: arguments.iter().map(Self::of).collect(),
            on_object: Method::new(name),
            on_value: ValueMethod::new(name, arguments.len()),
        }))
    }
}

impl Operand {
    fn of(expression: &Expr) -> Self {
        let span = match expression.kind {
            Kind::Null | Kind::Bool(_) | Kind::Int(_) | Kind::Float(_) | Kind::Text(_) => None,
            _ => Some(expression.span.clone()),
        };
        Self { part: Part::of(expression), span }
    }
}

impl Type {
    fn of(expression: &Expr) -> Self {
        if let Kind::Name(name) = &expression.kind {
            if ClassDb::singleton().class_exists(name) {
                return Self::EngineClass(name.into());
            }
            if let Some(kind) = kind_named(name) {
                return Self::BuiltIn(kind);
            }
            if scripts::file_of_class(name).is_some() {
                return Self::ScriptClass(name.into());
            }
        }
        Self::Script(Box::new(Part::of(expression)))
    }
}
