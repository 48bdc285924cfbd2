//! The engine that this library runs in, be it an editor or a game.

use std::time::{SystemTime, UNIX_EPOCH};

use didi_core::{Error, Remedy, Result, Status};
use didi_tools::{EDITOR, GAME, engine_refused};
use godot::{
    classes::{DisplayServer, EditorInterface, Engine},
    obj::Singleton,
    prelude::*,
};

pub(crate) fn interface() -> Result<Gd<EditorInterface>> {
    if Engine::singleton().is_editor_hint() {
        return Ok(EditorInterface::singleton());
    }
    let remedy = Remedy::call("editor_launch", "It attaches to this project's editor.");
    Err(Error::new(Status::CONFLICT, "This session is a game, not an editor.", remedy).coded("session_kind_rejected"))
}

pub(crate) fn unix_ms() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}

pub(crate) fn is_headless() -> bool {
    DisplayServer::singleton().get_name() == "headless"
}

/// Connects a listener that the caller will disconnect. The bindings' own `connect` would keep a
/// record of it, and log a warning about that when the editor ends.
pub(crate) fn connect(object: &Gd<Object>, signal: &str, listener: &Callable) {
    object.clone().call("connect", vslice![signal, *listener]);
}

/// The editor was asked, and did not do it.
pub(crate) fn refused(message: &str) -> Error {
    engine_refused(message, Remedy::none("Look at the editor, and at engine_diagnostics, for the cause."))
}

/// Nothing, for a program with a main loop of its own.
pub(crate) fn try_tree() -> Option<Gd<SceneTree>> {
    Engine::singleton().get_main_loop()?.try_cast().ok()
}

pub(crate) fn tree() -> Result<Gd<SceneTree>> {
    try_tree()
        .ok_or_else(|| Error::new(Status::CONFLICT, "This program has no scene tree.", Remedy::none("Run a scene.")))
}

pub(crate) fn session_kind() -> &'static str {
    if Engine::singleton().is_editor_hint() { EDITOR } else { GAME }
}
