//! Reads an engine's printed output back into records.

use crate::requests::{
    addon::SESSION_MARK,
    runtime::{Cause, Fault, Faults, Level, Location, MAX_STACK, Ring},
};

const MAX_FAULTS: usize = 32;
/// How far below its first line an error's place may be.
const MAX_MESSAGE_LINES: usize = 16;
/// In the order of their `error_type`.
const HEADINGS: [&str; 4] = ["ERROR: ", "WARNING: ", "SCRIPT ERROR: ", "SHADER ERROR: "];
const WARNING: u8 = 1;
/// Every game on a virtual display logs this, so it is no fault of the project's.
const VSYNC_WARNING: &str = "Could not set V-Sync mode";

/// Output to count as it comes, so that no flood can hide it.
#[derive(Clone)]
pub(crate) struct Sought {
    pub text: String,
    pub level: Option<Level>,
    pub count: u64,
    /// An error that holds this text is no fault.
    pub is_allowed: bool,
}

#[cfg(feature = "bridge")]
impl Sought {
    pub(crate) fn new(text: &str, level: Option<Level>) -> Self {
        Self { text: text.into(), level, count: 0, is_allowed: false }
    }

    pub(crate) fn allowed(text: &str) -> Self {
        Self { is_allowed: true, ..Self::new(text, None) }
    }
}

/// What may be an error, until a line that is not part of it comes.
struct Unfinished {
    error_type: u8,
    lines: Vec<String>,
    cause: Option<Cause>,
}

pub(crate) struct Transcript {
    pub ring: Ring,
    pub faults: Faults,
    pub sought: Vec<Sought>,
    pub session_id: Option<String>,
    pub engine_version: Option<String>,
    pub has_crashed: bool,
    unfinished: Option<Unfinished>,
}

/// `function (file:line)`. A file's name may hold brackets, and a function's does not.
fn location(written: &str) -> Option<Location> {
    let (function, place) = written.strip_suffix(')')?.split_once(" (")?;
    let (file, line) = place.rsplit_once(':')?;
    Some(Location { function: function.into(), file: file.into(), line: line.parse::<i32>().ok()?.unsigned_abs() })
}

impl Unfinished {
    /// Takes `line`, if it is part of this.
    fn absorb(&mut self, line: &str) -> bool {
        let indented = line.strip_prefix(' ').map(str::trim_start).unwrap_or_default();
        let Some(cause) = &mut self.cause else {
            let place = indented.strip_prefix("at: ").and_then(location);
            self.cause = place.map(|location| Cause { location, error_type: self.error_type, stack: Vec::new() });
            let goes_on = self.cause.is_none() && self.lines.len() < MAX_MESSAGE_LINES && heading(line).is_none();
            self.lines.extend(goes_on.then(|| line.into()));
            return goes_on || self.cause.is_some();
        };
        match indented.strip_prefix('[').and_then(|frame| location(frame.split_once("] ")?.1)) {
            Some(frame) => cause.stack.extend((cause.stack.len() < MAX_STACK).then_some(frame)),
            None => return indented.ends_with("backtrace (most recent call first):"),
        }
        true
    }
}

/// A fault's message, after the heading that the engine prints for it.
pub(super) fn as_printed(fault: &Fault) -> String {
    [HEADINGS[usize::from(fault.cause.error_type) % HEADINGS.len()], &fault.message].concat()
}

fn heading(line: &str) -> Option<u8> {
    HEADINGS.iter().zip(0..).find(|(heading, _)| line.starts_with(**heading)).map(|(_, error_type)| error_type)
}

fn is_crash(line: &str) -> bool {
    line.contains("handle_crash: Program crashed") || line.starts_with("CrashHandlerException")
}

/// The last line of `output` that starts an error or tells of a crash, or an empty text.
pub(super) fn last_error(output: &str) -> String {
    let is_error = |line: &str| heading(line).is_some_and(|error_type| error_type != WARNING);
    let line = output.lines().rfind(|line| is_error(line) || is_crash(line));
    format!("{:.300}", line.unwrap_or_default())
}

impl Transcript {
    pub(crate) fn new(sought: Vec<Sought>) -> Self {
        let ring = Ring::new("godot");
        let faults = Faults::new(MAX_FAULTS);
        Self { ring, faults, sought, session_id: None, engine_version: None, has_crashed: false, unfinished: None }
    }

    pub(crate) fn enter(&mut self, line: &str) {
        if let Some((before, id)) = line.split_once(SESSION_MARK) {
            self.session_id.get_or_insert_with(|| id.into());
            return if before.is_empty() { self.finish() } else { self.enter(before) };
        }
        if self.unfinished.as_mut().is_some_and(|unfinished| unfinished.absorb(line)) {
            return;
        }
        self.finish();
        match heading(line) {
            Some(error_type) => {
                self.unfinished = Some(Unfinished { error_type, lines: vec![line.into()], cause: None })
            }
            None => self.printed(line),
        }
    }

    /// Closes the last record. What only looked like an error was printed.
    pub(crate) fn finish(&mut self) {
        match self.unfinished.take() {
            Some(Unfinished { cause: Some(cause), .. }) if cause.is_about_expression() => {}
            Some(Unfinished { error_type, lines, cause: Some(cause) }) => {
                let message = &lines.join("\n")[HEADINGS[usize::from(error_type)].len()..];
                if !message.starts_with(VSYNC_WARNING) && !self.is_allowed(message) {
                    self.faults.add(message, &cause);
                }
                self.keep(cause.level(), message, Some(cause));
            }
            Some(Unfinished { lines, .. }) => lines.iter().for_each(|line| self.printed(line)),
            None => {}
        }
    }

    fn printed(&mut self, line: &str) {
        let version = if self.engine_version.is_none() { line.strip_prefix("Godot Engine v") } else { None };
        if let Some(version) = version {
            self.engine_version = Some(Vec::from_iter(version.split(['.', ' ']).take(4)).join("."));
        }
        self.has_crashed |= is_crash(line);
        // That is the addon's greeting, not the game's.
        if !line.is_empty() && !line.starts_with("Initialize godot-rust") {
            self.keep(if self.has_crashed { Level::Error } else { Level::Info }, line, None);
        }
    }

    fn is_allowed(&self, message: &str) -> bool {
        self.sought.iter().any(|sought| sought.is_allowed && message.contains(&sought.text))
    }

    fn keep(&mut self, level: Level, message: &str, cause: Option<Cause>) {
        let is_allowed = self.is_allowed(message);
        for sought in self.sought.iter_mut().filter(|sought| Some(level) >= sought.level) {
            // Only a search by its text finds an allowed error.
            let is_found = if sought.text.is_empty() { !is_allowed } else { message.contains(&sought.text) };
            sought.count += u64::from(is_found);
        }
        self.ring.push(level, message, cause);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_are_told_from_what_only_looks_like_one() {
        let mut transcript = Transcript::new(Vec::new());
        let error = "SCRIPT ERROR: Two\nlines\n   at: hit (res://a (1).gd:7)\n   GDScript backtrace (most recent call first):\n       [0] hit (res://a (1).gd:7)\n       [1] _ready (res://b.gd:2)";
        format!("ERROR: printed\nplain\n{error}\n{error}\n [3] list").lines().for_each(|line| transcript.enter(line));
        let records = transcript.ring.records().map(|record| (record.level, &*record.message, record.count));
        assert_eq!(
            Vec::from_iter(records),
            [
                (Level::Info, "ERROR: printed", 1),
                (Level::Info, "plain", 1),
                (Level::Error, "Two\nlines", 2),
                (Level::Info, " [3] list", 1)
            ]
        );
        let fault = &transcript.faults.kept[0];
        assert_eq!((fault.to_string().as_str(), fault.cause.stack.len()), ("res://a (1).gd:7: Two\nlines", 2));
    }
}
