//! Notices that a script has overflowed its stack, in a game whose debugger is the server.
//!
//! Didi's logger is a script, so it has no room to run when the engine reports an overflow. Without a debugger, further
//! errors follow as the stack unwinds. With one they do not, and the call would seem to have gone well.
//!
//! The debugger can step over calls: it counts how deep they go, and counts down lines only while that depth is not
//! positive. Here the depth starts so high that an overflow wraps it around, which uses up the one line that is left.

use std::env;

use didi_tools::addon::LAUNCHED_VARIABLE;
use godot::{classes::EngineDebugger, prelude::*};

/// The engine's limit on nested calls of GDScript.
const MAX_CALL_DEPTH: i32 = 2048;

pub(super) const MESSAGE: &str =
    "Stack overflow. Check for infinite recursion in your script. runtime_read_output names the function.";

pub(super) struct OverflowWatch(Gd<EngineDebugger>);

impl OverflowWatch {
    /// Nothing, under any other debugger, which would halt at the end of the step.
    pub(super) fn start() -> Option<Self> {
        let debugger = EngineDebugger::singleton();
        if env::var_os(LAUNCHED_VARIABLE).is_none() || !debugger.is_active() || !debugger.is_skipping_breakpoints() {
            return None;
        }
        let mut watch = Self(debugger);
        watch.arm();
        Some(watch)
    }

    fn arm(&mut self) {
        self.0.set_depth(i32::MAX - (MAX_CALL_DEPTH - 1));
        self.0.set_lines_left(1);
    }

    /// Whether there has been an overflow since this was last asked.
    pub(super) fn take(&mut self) -> bool {
        let has_overflowed = self.0.get_lines_left() <= 0;
        if has_overflowed {
            self.arm();
        }
        has_overflowed
    }
}
