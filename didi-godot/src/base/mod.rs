//! What every other layer stands on: the scene, values, properties, classes, files and frames.

pub(crate) mod classes;
pub(crate) mod clock;
pub(crate) mod codec;
pub(crate) mod effects;
pub(crate) mod engine;
pub(crate) mod files;
pub(crate) mod frames;
pub(crate) mod listing;
pub(crate) mod log_tap;
pub(crate) mod methods;
mod overflow;
pub(crate) mod own_log;
pub(crate) mod places;
pub(crate) mod planned;
pub(crate) mod property;
pub(crate) mod record;
pub(crate) mod resources;
pub(crate) mod saved_copies;
pub(crate) mod scene;
pub(crate) mod singletons;
pub(crate) mod unreadable;
pub(crate) mod watcher;

/// Runs `work` without letting the engine log errors, for a trial whose failure is reported in another way.
pub(crate) fn silently<T>(work: impl FnOnce() -> T) -> T {
    let mut engine = singletons::engine();
    let was_printing = engine.is_printing_error_messages();
    engine.set_print_error_messages(false);
    let outcome = work();
    engine.set_print_error_messages(was_printing);
    outcome
}
