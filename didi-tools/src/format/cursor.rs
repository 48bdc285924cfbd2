//! The tokens of the grammar.

use std::borrow::Cow;

use super::{Cause, SyntaxError, newline_of};

/// Boxed, so that the results that the parser passes up stay small.
pub(super) type Parsed<T> = Result<T, Box<SyntaxError>>;

pub(super) struct Cursor<'a> {
    pub text: &'a str,
    pub at: usize,
    /// Whether a line end inside a string is the file's, and so stands for `\n`.
    is_crlf: bool,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0, is_crlf: newline_of(text) == "\r\n" }
    }

    /// For a part of a file whose strings are only stepped over.
    pub fn without_line_ends(text: &'a str) -> Self {
        Self { text, at: 0, is_crlf: false }
    }

    pub fn byte(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// Moves over ASCII that `matches`, or over anything up to ASCII that does not.
    pub fn take_while(&mut self, matches: impl Fn(u8) -> bool) -> &'a str {
        let start = self.at;
        self.skip_while(matches);
        &self.text[start..self.at]
    }

    fn skip_while(&mut self, matches: impl Fn(u8) -> bool) {
        while self.byte().is_some_and(&matches) {
            self.at += 1;
        }
    }

    fn skip_if(&mut self, matches: impl Fn(u8) -> bool) -> bool {
        let found = self.byte().is_some_and(matches);
        self.at += usize::from(found);
        found
    }

    /// Moves over blanks and comments, and returns the first byte of the next token.
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            match self.byte()? {
                b';' => self.skip_while(|byte| byte != b'\n'),
                1..=b' ' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    pub fn eat(&mut self, punctuation: u8) -> bool {
        self.peek();
        self.skip_if(|byte| byte == punctuation)
    }

    pub fn expect(&mut self, punctuation: u8) -> Parsed<()> {
        if self.eat(punctuation) { Ok(()) } else { Err(self.expected(&format!("`{}`", char::from(punctuation)))) }
    }

    #[cold]
    pub fn fault(&self, at: usize, cause: Cause, detail: impl Into<String>) -> Box<SyntaxError> {
        SyntaxError::at(self.text, at, cause, detail).into()
    }

    #[cold]
    pub fn expected(&self, wanted: &str) -> Box<SyntaxError> {
        match self.rest().chars().next() {
            Some(found) => self.fault(self.at, Cause::Malformed, format!("expected {wanted}, and found {found:?}")),
            None => {
                let detail = format!("the file is cut short where {wanted} should follow");
                self.fault(self.text.trim_end().len(), Cause::Truncated, detail)
            }
        }
    }

    pub fn identifier(&mut self) -> Parsed<&'a str> {
        if !self.peek().is_some_and(|byte| byte.is_ascii_alphabetic() || byte == b'_') {
            return Err(self.expected("a name"));
        }
        Ok(self.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_'))
    }

    /// The text of a number, which may be `inf` or `nan`.
    pub fn number(&mut self) -> Parsed<&'a str> {
        self.peek();
        let start = self.at;
        self.skip_if(|byte| byte == b'-');
        if self.skip_if(|byte| byte.is_ascii_digit()) {
            self.skip_while(|byte| byte.is_ascii_digit());
            if self.skip_if(|byte| byte == b'.') {
                self.skip_while(|byte| byte.is_ascii_digit());
            }
            if self.skip_if(|byte| matches!(byte, b'e' | b'E')) {
                self.skip_if(|byte| matches!(byte, b'+' | b'-'));
                self.skip_while(|byte| byte.is_ascii_digit());
            }
            return Ok(&self.text[start..self.at]);
        }
        self.skip_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        match &self.text[start..self.at] {
            name @ ("inf" | "-inf" | "inf_neg" | "nan") => Ok(name),
            _ => {
                self.at = if self.at == self.text.len() { self.at } else { start };
                Err(self.expected("a number"))
            }
        }
    }

    pub fn string(&mut self) -> Parsed<Cow<'a, str>> {
        if !self.eat(b'"') {
            return Err(self.expected("a string"));
        }
        let (opening, mut unescaped) = (self.at - 1, String::new());
        loop {
            let (rest, break_at) = (self.rest(), if self.is_crlf { b'\r' } else { b'"' });
            let Some(length) = memchr::memchr3(b'"', b'\\', break_at, rest.as_bytes()) else {
                return Err(self.fault(opening, Cause::Truncated, "a string starts here and is never closed"));
            };
            self.at += length + 1;
            let (plain, special) = (&rest[..length], rest.as_bytes()[length]);
            if special == b'"' && unescaped.is_empty() {
                return Ok(plain.into());
            }
            unescaped += plain;
            match special {
                b'"' => return Ok(unescaped.into()),
                b'\\' => unescaped.push(self.escape()?),
                _ if self.byte() == Some(b'\n') => {}
                _ => unescaped.push('\r'),
            }
        }
    }

    fn escape(&mut self) -> Parsed<char> {
        let letter = self.rest().chars().next().ok_or_else(|| self.expected("the rest of a string"))?;
        self.at += letter.len_utf8();
        let code = match letter {
            'b' => 8,
            't' => 9,
            'n' => 10,
            'f' => 12,
            'r' => 13,
            'u' => self.hex(4)?,
            'U' => self.hex(6)?,
            other => other.into(),
        };
        let character = if (0xd800..0xdc00).contains(&code) && self.rest().starts_with("\\u") {
            self.at += 2;
            char::decode_utf16([code as u16, self.hex(4)? as u16]).next().and_then(Result::ok)
        } else {
            char::from_u32(code)
        };
        character.ok_or_else(|| self.fault(self.at, Cause::Malformed, "an escape in a string is not a character"))
    }

    fn hex(&mut self, length: usize) -> Parsed<u32> {
        let digits = self.rest().get(..length).filter(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()));
        let code = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok());
        let code = code.ok_or_else(|| self.expected(&format!("{length} hexadecimal digits")))?;
        self.at += length;
        Ok(code)
    }
}

/// The value of a text from [`Cursor::number`]. Godot takes `1e` for 1.
pub(super) fn float(number: &str) -> f64 {
    number.trim_end_matches(['e', 'E', '+', '-']).parse().unwrap_or(f64::NEG_INFINITY)
}
