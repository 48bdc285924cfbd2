//! What the engine logged during a call, collected by `log_tap.gd`.

use std::cell::{Cell, RefCell};

use didi_core::{Error, Object, Remedy, Status, members};
use didi_tools::addon;
use godot::{
    classes::{GDScript, Logger, Os},
    prelude::*,
};
use serde::Serialize;

use crate::record::{field, text};

const MAX_ENTRIES: u8 = 8;
const MAX_MESSAGE_BYTES: usize = 1024;

#[derive(Serialize)]
struct Entry {
    level: String,
    message: String,
    function: String,
    file: String,
    line: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    message_truncated: Option<bool>,
}

impl From<VarDictionary> for Entry {
    fn from(logged: VarDictionary) -> Self {
        let mut message = text(&logged, "message");
        let message_truncated = (message.len() > MAX_MESSAGE_BYTES).then_some(true);
        message.truncate(message.floor_char_boundary(MAX_MESSAGE_BYTES));
        let [level, function, file] = ["level", "function", "file"].map(|key| text(&logged, key));
        Self { level, message, function, file, line: field(&logged, "line"), message_truncated }
    }
}

#[derive(Serialize)]
struct Diagnostics {
    engine_diagnostics: Vec<Entry>,
    engine_diagnostics_omitted: usize,
    engine_diagnostics_note: &'static str,
}

thread_local! {
    static IS_ANSWERED: Cell<bool> = const { Cell::new(false) };
    static INSTALLED: RefCell<Option<Gd<Logger>>> = const { RefCell::new(None) };
}

fn errors() -> impl Iterator<Item = Entry> {
    let kept = INSTALLED.with_borrow(Clone::clone).and_then(|mut tap| tap.call("entries", &[]).try_to().ok());
    let kept: Array<VarDictionary> = kept.unwrap_or_default();
    Vec::from_iter(kept.iter_shared()).into_iter().map(Entry::from).filter(|entry| entry.level == "error")
}

/// The engine's words for what has gone wrong during this call.
pub fn complaints() -> String {
    errors().map(|entry| entry.message).collect::<Vec<_>>().join(" ")
}

/// Fails if a script has stopped at an error during this call. The engine only logs that.
pub fn check_scripts() -> didi_core::Result<()> {
    let Some(Entry { message, file, line, .. }) = errors().find(|entry| entry.file.starts_with("res://")) else {
        return Ok(());
    };
    let remedy = Remedy::none("Repair the script. What it did before the error stays done.");
    let error = Error::new(Status::UNPROCESSABLE, format!("{file}:{line}: {message}"), remedy);
    Err(error.coded("script_error").with("outcome", "unknown_outcome"))
}

/// For a call whose answer is itself what the engine logged.
pub fn leave_out_of_answer() {
    IS_ANSWERED.set(true);
}

pub struct LogTap(Gd<Logger>);

impl LogTap {
    pub fn install() -> Result<Self, String> {
        let mut script =
            try_load::<GDScript>(&format!("res://{}/log_tap.gd", addon::FOLDER)).map_err(|error| error.to_string())?;
        let logger = script.try_call("new", &[]).ok().and_then(|logger| logger.try_to::<Gd<Logger>>().ok());
        let logger = logger.ok_or("log_tap.gd does not compile")?;
        Os::singleton().add_logger(&logger);
        INSTALLED.set(Some(logger.clone()));
        Ok(Self(logger))
    }

    pub fn begin(&mut self) {
        self.0.call("begin", vslice![MAX_ENTRIES]);
    }

    /// The answer fields for what was logged since [`begin`](Self::begin).
    pub fn end(&mut self) -> Object {
        let report = self.0.call("end", &[]).try_to::<VarDictionary>().unwrap_or_default();
        let count = field::<u32>(&report, "count") as usize;
        if IS_ANSWERED.take() || count == 0 {
            return Object::new();
        }
        let entries: Vec<_> =
            field::<Array<VarDictionary>>(&report, "entries").iter_shared().map(Entry::from).collect();
        members(Diagnostics {
            engine_diagnostics_omitted: count.saturating_sub(entries.len()),
            engine_diagnostics: entries,
            engine_diagnostics_note: "Logged by the engine during this call, not necessarily because of it.",
        })
    }
}

impl Drop for LogTap {
    fn drop(&mut self) {
        INSTALLED.take();
        Os::singleton().remove_logger(&self.0);
    }
}
