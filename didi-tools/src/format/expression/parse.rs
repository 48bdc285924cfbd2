//! Precedence climbing, with GDScript's precedences.

use std::f64::consts::{PI, TAU};

use didi_core::Result;

use super::{
    Expr, Kind,
    Operator::{self, *},
    allowed,
    cursor::{Cursor, is_in_word},
};

const MAX_BYTES: usize = 4096;
/// Each link of a chain counts too, since evaluating it recurses.
const MAX_DEPTH: usize = 128;

/// With how tightly each binds. Of two that start alike, the longer is first.
const INFIX: [(&str, Operator, u8); 23] = [
    ("or", Or, 1),
    ("||", Or, 1),
    ("and", And, 2),
    ("&&", And, 2),
    ("in", In, 4),
    ("not in", NotIn, 4),
    ("<<", ShiftLeft, 9),
    (">>", ShiftRight, 9),
    ("==", Equal, 5),
    ("!=", NotEqual, 5),
    ("<=", LessOrEqual, 5),
    (">=", GreaterOrEqual, 5),
    ("<", Less, 5),
    (">", Greater, 5),
    ("|", BitOr, 6),
    ("^", BitXor, 7),
    ("&", BitAnd, 8),
    ("+", Add, 10),
    ("-", Subtract, 10),
    ("**", Power, 13),
    ("*", Multiply, 11),
    ("/", Divide, 11),
    ("%", Remainder, 11),
];
const PREFIX: [(&str, Operator, u8); 5] =
    [("not", Not, 3), ("!", Not, 3), ("-", Subtract, 12), ("+", Add, 12), ("~", BitNot, 12)];
/// The constants of vectors, in 3D. In 2D, y points down.
const DIRECTIONS: [(&str, [i64; 3]); 8] = [
    ("ZERO", [0, 0, 0]),
    ("ONE", [1, 1, 1]),
    ("LEFT", [-1, 0, 0]),
    ("RIGHT", [1, 0, 0]),
    ("UP", [0, 1, 0]),
    ("DOWN", [0, -1, 0]),
    ("FORWARD", [0, 0, -1]),
    ("BACK", [0, 0, 1]),
];

/// The tree of `source`, or a refusal that blames the argument `expression`.
pub fn parse(source: &str) -> Result<Expr> {
    let mut parser = Parser { cursor: Cursor::new(source), depth: 0 };
    if source.len() > MAX_BYTES {
        return Err(parser.cursor.refusal(&format!("an expression has up to {MAX_BYTES} bytes")));
    }
    let whole = parser.expression()?;
    match parser.cursor.rest().chars().next() {
        None => Ok(whole),
        Some('=') => {
            Err(parser.cursor.refusal("an expression only reads. Compare with ==, or write with scene_set_property"))
        }
        Some(_) => Err(parser.cursor.refusal("the expression should end here")),
    }
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    depth: usize,
}

impl Parser<'_> {
    fn spanning(&self, start: usize, kind: Kind) -> Expr {
        Expr { kind, span: start..self.cursor.at }
    }

    fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err(self.cursor.refusal("the expression is nested too deeply")) } else { Ok(()) }
    }

    fn expression(&mut self) -> Result<Expr> {
        let start = self.cursor.next_start();
        let first = self.operation(0)?;
        if !self.cursor.eat("if") {
            return Ok(first);
        }
        let condition = self.operation(0)?;
        self.cursor.expect("else")?;
        self.descend()?;
        let otherwise = self.expression()?;
        self.depth -= 1;
        Ok(self.spanning(start, Kind::Choice(Box::new([first, condition, otherwise]))))
    }

    /// What is joined by operators that bind more tightly than `floor`.
    fn operation(&mut self, floor: u8) -> Result<Expr> {
        let start = self.cursor.next_start();
        let depth = self.depth;
        self.descend()?;
        let mut left = match PREFIX.into_iter().find(|(token, ..)| self.cursor.eat(token)) {
            Some((_, operator, power)) => {
                let operand = self.operation(power)?;
                self.spanning(start, Kind::Unary(operator, Box::new(operand)))
            }
            None => self.type_tests()?,
        };
        loop {
            let mut ahead = self.cursor;
            let next = INFIX.into_iter().find(|(token, ..)| ahead.eat(token));
            let Some((_, operator, power)) = next.filter(|(.., power)| *power > floor) else { break };
            self.cursor = ahead;
            self.descend()?;
            let right = self.operation(power)?;
            left = self.spanning(start, Kind::Binary(operator, Box::new([left, right])));
        }
        self.depth = depth;
        Ok(left)
    }

    /// A chain with any `is` after it, which binds more tightly than the other operators.
    fn type_tests(&mut self) -> Result<Expr> {
        let start = self.cursor.next_start();
        let mut tested = self.chain()?;
        while self.cursor.eat("is") {
            self.descend()?;
            let is_negated = self.cursor.eat("not");
            let wanted = self.type_name()?;
            tested = self.spanning(start, Kind::Binary(Is, Box::new([tested, wanted])));
            if is_negated {
                tested = self.spanning(start, Kind::Unary(Not, Box::new(tested)));
            }
        }
        Ok(tested)
    }

    fn type_name(&mut self) -> Result<Expr> {
        let start = self.cursor.next_start();
        let mut kind = Kind::Name(self.cursor.word()?.into());
        loop {
            let outer = self.spanning(start, kind);
            if !self.cursor.eat(".") {
                return Ok(outer);
            }
            self.descend()?;
            kind = Kind::Member(Box::new(outer), self.cursor.word()?.into());
        }
    }

    /// An operand with its members, calls and subscripts.
    fn chain(&mut self) -> Result<Expr> {
        let start = self.cursor.next_start();
        let mut kind = self.operand()?;
        loop {
            let base = self.spanning(start, kind);
            kind = if self.cursor.eat(".") {
                let name = self.cursor.word()?;
                if self.cursor.eat("(") { self.method(base, name)? } else { Kind::Member(Box::new(base), name.into()) }
            } else if self.cursor.eat("[") {
                let key = self.expression()?;
                self.cursor.expect("]")?;
                Kind::Index(Box::new([base, key]))
            } else {
                return Ok(base);
            };
            self.descend()?;
        }
    }

    fn method(&mut self, base: Expr, name: &str) -> Result<Kind> {
        Ok(Kind::Method(Box::new(base), name.into(), self.list(")", Self::expression)?))
    }

    fn list<T>(&mut self, closing: &str, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.cursor.eat(closing) {
            items.push(item(self)?);
            if !self.cursor.eat(",") {
                return self.cursor.expect(closing).map(|()| items);
            }
        }
        Ok(items)
    }

    fn entry(&mut self) -> Result<[Expr; 2]> {
        let key = self.expression()?;
        self.cursor.expect(":")?;
        Ok([key, self.expression()?])
    }

    fn operand(&mut self) -> Result<Kind> {
        let in_path = |character| is_in_word(character) || matches!(character, '/' | '%');
        let starts = |digit: &str| digit.starts_with(|first: char| first.is_ascii_digit());
        let rest = self.cursor.rest();
        if starts(rest.strip_prefix('.').unwrap_or(rest)) {
            return self.cursor.number();
        }
        let is_marked = self.cursor.eat("&") || self.cursor.eat("^");
        if let Some(text) = self.cursor.text()? {
            return Ok(Kind::Text(text));
        }
        let next = if is_marked { None } else { rest.chars().next() };
        match next {
            Some('(') if self.cursor.eat("(") => {
                let inner = self.expression()?;
                self.cursor.expect(")").map(|()| inner.kind)
            }
            Some('[') if self.cursor.eat("[") => self.list("]", Self::expression).map(Kind::Array),
            Some('{') if self.cursor.eat("{") => self.list("}", Self::entry).map(Kind::Dictionary),
            Some('$' | '%') => {
                self.cursor.eat("$");
                let path = self.cursor.text()?.unwrap_or_else(|| self.cursor.take_while(in_path).into());
                Ok(Kind::Node(path))
            }
            Some(first) if is_in_word(first) => self.named(),
            _ => Err(self.cursor.refusal("a value should follow")),
        }
    }

    fn named(&mut self) -> Result<Kind> {
        let start = self.cursor.next_start();
        let name = self.cursor.word()?;
        if self.cursor.eat("(") {
            return match allowed::lists(allowed::FUNCTIONS, name) || name == allowed::IS_VALID {
                true => Ok(Kind::Function(name.into(), self.list(")", Self::expression)?)),
                false => self.method(self.spanning(start, Kind::Name("node".into())), name),
            };
        }
        Ok(match name {
            "null" => Kind::Null,
            "true" | "false" => Kind::Bool(name == "true"),
            "PI" => Kind::Float(PI),
            "TAU" => Kind::Float(TAU),
            "INF" => Kind::Float(f64::INFINITY),
            "NAN" => Kind::Float(f64::NAN),
            "Vector2" | "Vector2i" | "Vector3" | "Vector3i" => self.direction(start, name)?,
            _ => Kind::Name(name.into()),
        })
    }

    fn direction(&mut self, start: usize, vector: &str) -> Result<Kind> {
        self.cursor.expect(".")?;
        let name = self.cursor.word()?;
        let is_flat = vector.contains('2');
        let components = match DIRECTIONS.into_iter().find(|(known, _)| *known == name) {
            Some((_, [x, y, z])) if !is_flat => vec![x, y, z],
            Some(("UP" | "DOWN", [x, y, _])) => vec![x, -y],
            Some((_, [x, y, z])) if z == y => vec![x, y],
            _ => return Err(self.cursor.refusal(&format!("write {vector}.{name:.64} with its components"))),
        };
        Ok(Kind::Function(
            vector.into(),
            components.into_iter().map(|part| self.spanning(start, Kind::Int(part))).collect(),
        ))
    }
}
