use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{BYTE_ORDER_MARK, Lines};

/// Why a file cannot be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    /// It holds the markers of a merge conflict.
    MergeConflict,
    /// It ends in the middle of something.
    Truncated,
    /// Godot 3 wrote it.
    #[serde(rename = "godot_3")]
    Godot3,
    /// It is a binary scene or resource.
    Binary,
    /// It is not UTF-8.
    #[serde(rename = "invalid_encoding")]
    Encoding,
    /// It is past a limit on size or nesting.
    TooLarge,
    /// The system did not let it be read.
    Unreadable,
    /// It breaks the grammar in some other way.
    Malformed,
}

/// Where and why a file stops making sense.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SyntaxError {
    /// The kind of fault.
    pub cause: Cause,
    /// Its line, from 1.
    pub line: usize,
    /// What is wrong, as the end of a sentence.
    pub detail: String,
    /// The section and key whose value it is in, if it is in one.
    pub entry: Option<(String, String)>,
}

impl SyntaxError {
    /// A fault at `offset`. Whatever the parser expected there, a conflict marker is the cause.
    pub(crate) fn at(text: &str, offset: usize, cause: Cause, detail: impl Into<String>) -> Self {
        let mut lines = Lines::new(text);
        let line = lines.number(offset);
        if is_conflict_marker(&text[lines.span(offset)]) {
            let detail = "a merge conflict is not resolved".into();
            return Self { cause: Cause::MergeConflict, line, detail, entry: None };
        }
        Self { cause, line, detail: detail.into(), entry: None }
    }

    /// The first conflict marker in a text of any kind.
    pub fn conflict_in(text: &str) -> Option<Self> {
        let mut openings = memchr::memmem::find_iter(text.as_bytes(), "<<<<<<< ");
        let at = openings.find(|at| text[..*at].ends_with('\n') || ["", BYTE_ORDER_MARK].contains(&&text[..*at]))?;
        text[at..].contains("\n>>>>>>> ").then(|| Self::at(text, at, Cause::MergeConflict, ""))
    }
}

pub(super) fn is_conflict_marker(line: &str) -> bool {
    ["<<<<<<<", "=======", ">>>>>>>", "|||||||"].iter().any(|marker| line.starts_with(marker))
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "line {}: {}", self.line, self.detail)
    }
}

impl std::error::Error for SyntaxError {}
