//! The read-only subset of GDScript's expressions.
//!
//! Parsing refuses assignments and statements. What depends on a value, such as a variable with a getter or a
//! method that writes, is refused as the engine evaluates the tree, by the rules in [`allowed`].
//!
//! ```
//! use didi_tools::expression::parse;
//!
//! assert!(parse("$Player.health > 0 and tree.get_node_count_in_group('mobs') == 3").is_ok());
//! assert!(parse("$Player.health = 0").is_err());
//! ```

pub mod allowed;
mod cursor;
mod parse;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub use self::parse::parse;

/// A part of an expression.
#[derive(Debug)]
pub struct Expr {
    /// What it is.
    pub kind: Kind,
    /// Its bytes in the source.
    pub span: Range<usize>,
}

/// The forms that a part can have.
#[derive(Debug)]
#[expect(missing_docs, reason = "they are GDScript's")]
pub enum Kind {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(String),
    Array(Vec<Expr>),
    Dictionary(Vec<[Expr; 2]>),
    Name(String),
    /// `$Path` or `%Name`.
    Node(String),
    Member(Box<Expr>, String),
    Index(Box<[Expr; 2]>),
    /// One of [`allowed::FUNCTIONS`].
    Function(String, Vec<Expr>),
    Method(Box<Expr>, String, Vec<Expr>),
    Unary(Operator, Box<Expr>),
    Binary(Operator, Box<[Expr; 2]>),
    /// `a if b else c`, in that order.
    Choice(Box<[Expr; 3]>),
}

/// An operator. Those of signs are `Add` and `Subtract`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "they are GDScript's")]
pub enum Operator {
    Or,
    And,
    Not,
    In,
    NotIn,
    /// Its right side is a type's name, which may have dots.
    Is,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    BitOr,
    BitXor,
    BitAnd,
    BitNot,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
}
