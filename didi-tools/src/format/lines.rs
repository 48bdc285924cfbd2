use std::ops::Range;

use super::BYTE_ORDER_MARK;

/// Turns byte offsets into lines. Each question costs only the distance from the one before it.
#[derive(Clone, Debug)]
pub struct Lines<'a> {
    text: &'a [u8],
    /// The last offset whose line was asked for, and that line.
    line: (usize, usize),
    /// The same for a column.
    column: (usize, usize),
}

impl<'a> Lines<'a> {
    /// The lines of `text`.
    pub fn new(text: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        Self { text: text.as_ref(), line: (0, 1), column: (usize::MAX, 1) }
    }

    /// The number of the line that `offset` is on, from 1.
    pub fn number(&mut self, offset: usize) -> usize {
        let (last, line) = self.line;
        let breaks = memchr::memchr_iter(b'\n', &self.text[last.min(offset)..last.max(offset)]).count();
        self.line = (offset, if offset < last { line - breaks } else { line + breaks });
        self.line.1
    }

    /// That line, and the column in characters, from 1.
    pub fn position(&mut self, offset: usize) -> (usize, usize) {
        let is_same_line =
            self.text.get(self.column.0..offset).is_some_and(|gap| memchr::memrchr(b'\n', gap).is_none());
        let (from, column) = if is_same_line { self.column } else { (self.start(offset), 1) };
        let starts_a_character = |byte: &&u8| **byte & 0xc0 != 0x80;
        self.column = (offset, column + self.text[from..offset].iter().filter(starts_a_character).count());
        (self.number(offset), self.column.1)
    }

    /// The bytes of that line, without its line end or a byte order mark.
    pub fn span(&self, offset: usize) -> Range<usize> {
        let start = self.start(offset);
        let end = memchr::memchr(b'\n', &self.text[offset..]).map_or(self.text.len(), |at| offset + at);
        start..end - usize::from(self.text[start..end].ends_with(b"\r"))
    }

    fn start(&self, offset: usize) -> usize {
        let before = &self.text[..offset];
        let first = if before.starts_with(BYTE_ORDER_MARK.as_bytes()) { BYTE_ORDER_MARK.len() } else { 0 };
        memchr::memrchr(b'\n', before).map_or(first, |at| at + 1)
    }
}
