//! What the engine logs, collected by `log_tap.gd`: all of it lately, and the faults of the current call.

use std::cell::{Cell, RefCell};

use didi_core::{Error, Object, Remedy, Result, Status, members};
use didi_tools::{
    addon,
    runtime::{Cause, EngineOutput, Fault, Faults, Level, Location, MAX_STACK, ReadOutput, Ring},
};
use godot::{
    classes::{GDScript, Logger, Os, ScriptBacktrace},
    prelude::*,
};
use serde::Serialize;

use crate::base::{
    overflow::{self, OverflowWatch},
    record::{field, text},
};

pub(crate) const SOURCE: &str = "godot";
const FAULTS_OF_A_CALL: usize = 8;

struct Tap {
    logger: Gd<Logger>,
    /// Made once, since it is read on every frame.
    waiting: StringName,
    overflows: Option<OverflowWatch>,
    output: Ring,
    of_call: Faults,
    last_error: Option<Fault>,
    /// The first error that the engine has logged against a call in an expression.
    objection: Option<String>,
    /// What holds one of these texts is no fault of a call.
    allowed: Vec<String>,
}

#[derive(Serialize)]
struct Diagnostics {
    engine_diagnostics: Vec<Fault>,
    engine_diagnostics_omitted: u64,
    engine_diagnostics_note: &'static str,
}

thread_local! {
    static IS_ANSWERED: Cell<bool> = const { Cell::new(false) };
    static TAP: RefCell<Option<Tap>> = const { RefCell::new(None) };
}

/// The innermost frames of all script languages.
pub(crate) fn stack(backtraces: &Variant) -> Vec<Location> {
    // The bindings panic if they meet a class as the type of an array before they have met it by itself.
    let backtraces = backtraces.try_to::<AnyArray>().into_iter().flat_map(|all| Vec::from_iter(all.iter_shared()));
    let frames = backtraces.filter_map(|trace| trace.try_to::<Gd<ScriptBacktrace>>().ok()).flat_map(|trace| {
        (0..trace.get_frame_count()).map(move |at| Location {
            function: trace.get_frame_function(at).to_string(),
            file: trace.get_frame_file(at).to_string(),
            line: trace.get_frame_line(at).unsigned_abs(),
        })
    });
    frames.take(MAX_STACK).collect()
}

impl Tap {
    fn enter(&mut self, entry: &VarDictionary) {
        let message = text(entry, "message");
        if !entry.contains_key("error_type") {
            let level = if field(entry, "is_error") { Level::Error } else { Level::Info };
            return self.output.push(level, message.strip_suffix('\n').unwrap_or(&message), None);
        }
        let location =
            Location { function: text(entry, "function"), file: text(entry, "file"), line: field(entry, "line") };
        let cause =
            Cause { location, error_type: field(entry, "error_type"), stack: stack(&entry.get_or_nil("backtraces")) };
        if !cause.is_about_expression() {
            self.add_fault(&message, cause);
        } else if cause.error_type != Cause::WARNING {
            self.objection.get_or_insert(message);
        }
    }

    fn notice_overflow(&mut self) {
        if self.overflows.as_mut().is_some_and(OverflowWatch::take) {
            self.add_fault(overflow::MESSAGE, Cause { error_type: Cause::SCRIPT, ..Cause::default() });
        }
    }

    fn add_fault(&mut self, message: &str, cause: Cause) {
        if !self.allowed.iter().any(|text| message.contains(text)) {
            self.of_call.add(message, &cause);
        }
        if cause.error_type == Cause::SCRIPT {
            self.last_error = Some(Fault::new(message, &cause));
        }
        self.output.push(cause.level(), message, Some(cause));
    }
}

/// Takes over what the script holds. The debugger can interrupt a script, so nothing is borrowed meanwhile.
pub(crate) fn catch_up() {
    TAP.with_borrow_mut(|tap| tap.iter_mut().for_each(Tap::notice_overflow));
    let waiting = TAP
        .with_borrow(|tap| Some(tap.as_ref().filter(|tap| tap.logger.get(&tap.waiting).booleanize())?.logger.clone()));
    let Some(mut logger) = waiting else { return };
    let entries = logger.call("take", &[]).try_to::<Array<VarDictionary>>().unwrap_or_default();
    TAP.with_borrow_mut(|tap| tap.as_mut().map(|tap| entries.iter_shared().for_each(|entry| tap.enter(&entry))));
}

fn look<T>(look: impl FnOnce(&mut Tap) -> T) -> Option<T> {
    catch_up();
    TAP.with_borrow_mut(|tap| tap.as_mut().map(look))
}

fn errors() -> Vec<Fault> {
    look(|tap| tap.of_call.errors().cloned().collect()).unwrap_or_default()
}

/// How many errors the engine has logged during this call.
pub(crate) fn error_count() -> u64 {
    look(|tap| tap.of_call.error_count).unwrap_or_default()
}

/// What the engine had against the last call in an expression.
pub(crate) fn take_objection() -> Option<String> {
    look(|tap| tap.objection.take()).flatten()
}

pub(crate) fn allow_errors(texts: Vec<String>) {
    look(|tap| tap.allowed = texts);
}

pub(crate) fn last_script_error() -> Option<Fault> {
    look(|tap| tap.last_error.clone()).flatten()
}

pub(crate) fn with_ring<T>(read: impl FnOnce(&Ring) -> T) -> Option<T> {
    look(|tap| read(&tap.output))
}

pub(crate) fn output(op: &ReadOutput) -> Result<EngineOutput> {
    let page = look(|tap| tap.output.page(&op.paging, crate::base::engine::session_kind()));
    page.map(Into::into).ok_or_else(|| Error::internal("The engine's log is not tapped."))
}

/// The engine's words for what has gone wrong during this call.
pub(crate) fn complaints() -> String {
    errors().into_iter().map(|fault| fault.message).collect::<Vec<_>>().join(" ")
}

/// The error at which a script has stopped during this call. The engine only logs that.
pub(crate) fn script_error() -> Option<Fault> {
    errors().into_iter().find(|fault| fault.cause.error_type == Cause::SCRIPT)
}

pub(crate) fn check_scripts() -> Result<()> {
    let Some(fault) = script_error() else { return Ok(()) };
    let remedy = Remedy::none("Repair the script. What it did before the error stays done.");
    let error = Error::new(Status::UNPROCESSABLE, fault.to_string(), remedy);
    Err(error.coded("script_error").with("outcome", "unknown_outcome"))
}

/// For a call whose answer is itself what the engine logged.
pub(crate) fn leave_out_of_answer() {
    IS_ANSWERED.set(true);
}

pub(crate) fn begin_call() {
    look(|tap| tap.of_call = Faults::new(FAULTS_OF_A_CALL));
}

/// The answer fields for what was logged since [`begin_call`].
pub(crate) fn end_call() -> Object {
    let mut faults = look(|tap| std::mem::replace(&mut tap.of_call, Faults::new(0)));
    if faults.is_some() && IS_ANSWERED.take() {
        faults = None;
    }
    faults.filter(|faults| !faults.kept.is_empty()).map_or_else(Object::new, |faults| {
        members(Diagnostics {
            engine_diagnostics: faults.kept,
            engine_diagnostics_omitted: faults.omitted,
            engine_diagnostics_note: "Logged by the engine during this call, not necessarily because of it.",
        })
    })
}

/// The log is tapped for as long as this lives.
pub(crate) struct LogTap(Gd<Logger>);

impl LogTap {
    pub(crate) fn install() -> Result<Self, String> {
        let mut script =
            try_load::<GDScript>(&format!("res://{}/log_tap.gd", addon::FOLDER)).map_err(|error| error.to_string())?;
        let logger = script.try_call("new", &[]).ok().and_then(|logger| logger.try_to::<Gd<Logger>>().ok());
        let logger = logger.ok_or("log_tap.gd does not compile")?;
        Os::singleton().add_logger(&logger);
        let output = Ring::new(SOURCE);
        let of_call = Faults::new(0);
        TAP.set(Some(Tap {
            logger: logger.clone(),
            waiting: "waiting".into(),
            overflows: OverflowWatch::start(),
            output,
            of_call,
            last_error: None,
            objection: None,
            allowed: Vec::new(),
        }));
        Ok(Self(logger))
    }
}

impl Drop for LogTap {
    fn drop(&mut self) {
        TAP.take();
        Os::singleton().remove_logger(&self.0);
    }
}
