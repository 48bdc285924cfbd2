//! What an engine has logged, kept within bounds.

use std::{
    collections::{BTreeMap, HashMap},
    hash::Hash,
    time::{SystemTime, UNIX_EPOCH},
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{Page, Paging};

const RING_SIZE: usize = 2000;
const MAX_MESSAGE_BYTES: usize = 16 * 1024;
const MAX_PAGE_BYTES: usize = 256 * 1024;
const MAX_FAULT_BYTES: usize = 1024;
/// How many frames of a stack are kept.
pub const MAX_STACK: usize = 16;

/// How much a record matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "their names say it, and schemas stay short")]
pub enum Level {
    Debug,
    Info,
    Warning,
    Error,
}

/// A place in code.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Location {
    /// The function.
    pub function: String,
    /// A script, or a source file of the engine.
    pub file: String,
    /// From 1.
    pub line: u32,
}

/// Where an error or a warning came from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Cause {
    /// Where it was raised.
    #[serde(flatten)]
    pub location: Location,
    /// 0 for an error, 1 a warning, 2 a script's error and 3 a shader's.
    pub error_type: u8,
    /// The scripts that were running, innermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stack: Vec<Location>,
}

impl Cause {
    /// The `error_type` of a warning.
    pub const WARNING: u8 = 1;
    /// The `error_type` of an error that stopped a script, or kept it from compiling.
    pub const SCRIPT: u8 = 2;

    /// Whether it is the engine's objection to a call in an expression. That fails the expression, and is no fault of
    /// the game's. The addon makes such calls through a function of this name, which the backtrace shows.
    #[doc(hidden)]
    pub fn is_about_expression(&self) -> bool {
        self.stack.first().is_some_and(|top| top.function == "call_for_didi_expression")
    }

    /// The line to look at: its own if that is in the project, or else that of the script that was running.
    pub fn place(&self) -> &Location {
        match self.stack.first() {
            Some(top) if !self.location.file.starts_with("res://") => top,
            _ => &self.location,
        }
    }

    /// That of its record.
    pub fn level(&self) -> Level {
        if self.error_type == Self::WARNING { Level::Warning } else { Level::Error }
    }
}

/// Something that was logged.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Record {
    /// Its place. A repeated error moves to the end.
    pub sequence: u64,
    /// When it was last logged, since 1970.
    pub timestamp_ms: u64,
    /// How much it matters.
    pub level: Level,
    /// `godot` or `didi`.
    pub source: String,
    /// The first 16 KiB.
    pub message: String,
    /// Null for what was printed.
    pub details: Option<Cause>,
    /// How often it was logged.
    pub count: u64,
}

/// The newest records. Repeats of an error are one record.
pub struct Ring {
    source: &'static str,
    records: BTreeMap<u64, Record>,
    sequence_of_fault: HashMap<(String, Cause), u64>,
    last: u64,
    last_dropped: u64,
}

fn cut(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

impl Ring {
    /// An empty one, for records from `source`.
    pub fn new(source: &'static str) -> Self {
        Self { source, records: BTreeMap::new(), sequence_of_fault: HashMap::new(), last: 0, last_dropped: 0 }
    }

    /// Adds a record.
    pub fn push(&mut self, level: Level, message: &str, details: Option<Cause>) {
        self.last += 1;
        let message = cut(message, MAX_MESSAGE_BYTES).to_owned();
        let earlier =
            details.clone().and_then(|cause| self.sequence_of_fault.insert((message.clone(), cause), self.last));
        let count = earlier.and_then(|sequence| self.records.remove(&sequence)).map_or(0, |record| record.count) + 1;
        let timestamp_ms = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64;
        let record =
            Record { sequence: self.last, timestamp_ms, level, source: self.source.into(), message, details, count };
        self.records.insert(self.last, record);
        if self.records.len() > RING_SIZE
            && let Some((sequence, oldest)) = self.records.pop_first()
        {
            self.last_dropped = sequence;
            oldest.details.map(|cause| self.sequence_of_fault.remove(&(oldest.message, cause)));
        }
    }

    /// Oldest first.
    pub fn records(&self) -> impl DoubleEndedIterator<Item = &Record> {
        self.records.values()
    }

    /// Whether any record has had to make room.
    pub fn has_dropped(&self) -> bool {
        self.last_dropped > 0
    }

    /// The records that `paging` asks for, in a session of this kind.
    pub fn page(&self, paging: &Paging, session_kind: &str) -> Page {
        let wanted = self.records.range(paging.cursor..).map(|(_, record)| record);
        let mut wanted = wanted.filter(|record| Some(record.level) >= paging.minimum_level).peekable();
        let mut records = Vec::new();
        let mut bytes = 0;
        while let Some(record) = wanted.next_if(|_| records.len() < paging.limit && bytes < MAX_PAGE_BYTES) {
            bytes += record.message.len();
            records.push(record.clone());
        }
        Page {
            records,
            oldest_cursor: self.last_dropped + 1,
            next_cursor: wanted.peek().map_or(self.last + 1, |next| next.sequence),
            dropped_before_cursor: paging.cursor.max(1) <= self.last_dropped,
            has_more: wanted.peek().is_some(),
            sequence_overflowed: false,
            session_kind: session_kind.into(),
        }
    }
}

/// An error or a warning, with its repeats.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Fault {
    /// `error` or `warning`.
    pub level: Level,
    /// The first 1,024 bytes.
    pub message: String,
    /// Whether there were more.
    pub message_truncated: Option<bool>,
    /// Where it came from.
    #[serde(flatten)]
    pub cause: Cause,
    /// How often it was logged.
    pub count: u64,
}

impl Fault {
    /// One that was logged once.
    pub fn new(whole: &str, cause: &Cause) -> Self {
        let message = cut(whole, MAX_FAULT_BYTES).to_owned();
        let message_truncated = (message.len() < whole.len()).then_some(true);
        Self { level: cause.level(), message, message_truncated, cause: cause.clone(), count: 1 }
    }
}

impl std::fmt::Display for Fault {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Location { file, line, .. } = self.cause.place();
        write!(out, "{file}:{line}: {}", self.message)
    }
}

/// The first different faults, which no flood of output pushes out.
#[derive(Clone, Debug)]
pub struct Faults {
    /// In the order in which they first came.
    pub kept: Vec<Fault>,
    /// How many more were logged.
    pub omitted: u64,
    /// How many of all were errors.
    pub error_count: u64,
    room: usize,
}

impl Faults {
    /// It keeps up to `room` of them.
    pub const fn new(room: usize) -> Self {
        Self { kept: Vec::new(), omitted: 0, error_count: 0, room }
    }

    /// Counts one. When there is no room, an error takes the place of a warning, and one that stopped a
    /// script the place of any other.
    pub fn add(&mut self, whole: &str, cause: &Cause) {
        let message = cut(whole, MAX_FAULT_BYTES);
        let level = cause.level();
        self.error_count += u64::from(level == Level::Error);
        if let Some(same) = self.kept.iter_mut().find(|fault| fault.message == message && fault.cause == *cause) {
            same.count += 1;
            return;
        }
        if self.kept.len() == self.room {
            let weight = |cause: &Cause| (cause.level(), cause.error_type == Cause::SCRIPT);
            let lesser = self.kept.iter().rposition(|fault| weight(&fault.cause) < weight(cause));
            self.omitted += lesser.map_or(1, |at| self.kept.remove(at).count);
        }
        if self.kept.len() < self.room {
            self.kept.push(Fault::new(whole, cause));
        }
    }

    /// Those kept that are errors.
    pub fn errors(&self) -> impl Iterator<Item = &Fault> {
        self.kept.iter().filter(|fault| fault.level == Level::Error)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reader_sees_each_record_once_and_learns_what_it_missed() {
        let mut ring = Ring::new("godot");
        let mut paging = Paging { cursor: 0, limit: 2, minimum_level: None };
        for message in ["oops", "a", "oops", "a"] {
            ring.push(Level::Info, message, (message == "oops").then(Cause::default));
        }
        let page = ring.page(&paging, "game");
        assert_eq!(
            Vec::from_iter(page.records.iter().map(|record| (&*record.message, record.count))),
            [("a", 1), ("oops", 2)]
        );
        assert!(page.has_more && !page.dropped_before_cursor && page.next_cursor == 4);

        (0..RING_SIZE).for_each(|_| ring.push(Level::Info, "flood", None));
        paging.cursor = 4;
        paging.minimum_level = Some(Level::Error);
        let page = ring.page(&paging, "game");
        assert!(page.records.is_empty() && page.dropped_before_cursor && page.next_cursor == 2005);
        assert!(ring.sequence_of_fault.is_empty());
    }

    #[test]
    fn a_script_that_does_not_compile_is_blamed_and_not_the_one_that_loads_it() {
        let at = |file: &str| Location { file: file.into(), ..Location::default() };
        let blamed =
            |file| Cause { location: at(file), error_type: 0, stack: vec![at("res://loader.gd")] }.place().file.clone();
        assert_eq!(["res://torn.gd", "core/io.cpp"].map(blamed), ["res://torn.gd", "res://loader.gd"]);
    }

    #[test]
    fn warnings_leave_room_for_an_error() {
        let mut faults = Faults::new(2);
        let warning = Cause { error_type: Cause::WARNING, ..Cause::default() };
        ["a", "b", "b", "c"].iter().for_each(|message| faults.add(message, &warning));
        faults.add("d", &Cause::default());
        assert_eq!(Vec::from_iter(faults.kept.iter().map(|fault| &*fault.message)), ["a", "d"]);
        assert_eq!((faults.omitted, faults.error_count), (3, 1));
    }
}
