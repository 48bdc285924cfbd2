//! Records what a person plays, and the state that it leads to.

mod convert;
mod properties;
mod state;
mod tape;

use std::{
    fs::File,
    io::{self, Write},
    path::Path,
};

use didi_core::{Error, Result};
use godot::prelude::*;
use serde::Serialize;

use crate::{base::engine, router::Router};

pub(crate) use self::tape::before_frame;

pub(super) fn route(router: &mut Router) {
    router.write(state::start).write(tape::start);
}

/// Call it first in the frame callback.
pub(crate) fn after_frame() {
    if tape::after_frame() {
        state::after_frame();
    }
}

pub(super) fn forget() {
    tape::forget();
    state::forget();
}

/// A file with a JSON value on each line. It has no buffer, which a crash would lose.
struct Lines(File);

impl Lines {
    fn append_to(file: &Path) -> Result<Self> {
        File::options().append(true).create(true).open(file).map(Self).map_err(Error::internal)
    }

    fn write(&mut self, value: &impl Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(value)?;
        line.push(b'\n');
        self.0.write_all(&line)
    }
}

/// A function that is connected to a signal for as long as this lives.
struct Connection {
    object: Gd<Object>,
    signal: &'static str,
    listener: Callable,
}

impl Connection {
    fn new(object: Gd<Object>, signal: &'static str, listen: fn(&[&Variant])) -> Self {
        let listener = Callable::from_fn("didi_record", listen);
        engine::connect(&object, signal, &listener);
        Self { object, signal, listener }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        if self.object.is_instance_valid() {
            self.object.call("disconnect", vslice![self.signal, self.listener]);
        }
    }
}
