//! Switches the engine's script profiler on and off. It reports to the debugger, which is the server.

use std::{
    thread,
    time::{Duration, Instant},
};

use didi_core::Result;
use didi_tools::runtime::ProfileFunctions;
use godot::{classes::EngineDebugger, prelude::*};

use crate::base::clock;

const PROFILER: &str = "servers";

// The engine queues 2,048 messages, sends them every 7 ms, and drops any more. These figures keep well below that.
const MAX_FUNCTIONS_OF_A_FRAME: i32 = 768;
const BURST_FRAMES: u32 = 128;
const BURST_TIME: Duration = Duration::from_millis(20);

/// Functions are timed while this lives.
pub(super) struct ScriptProfiler {
    burst_frames: u32,
    burst_start: Instant,
}

impl ScriptProfiler {
    pub(super) fn start(token: &str) -> Result<Self> {
        let mut debugger = EngineDebugger::singleton();
        if !debugger.is_active() || !debugger.has_profiler(PROFILER) {
            return Err(ProfileFunctions::unavailable("The game started without this server as its debugger."));
        }
        debugger.send_message(ProfileFunctions::START, &varray![token]);
        debugger.profiler_enable_ex(PROFILER, true).arguments(&varray![MAX_FUNCTIONS_OF_A_FRAME]).done();
        Ok(Self { burst_frames: 0, burst_start: Instant::now() })
    }

    /// Call it after each frame, with the seconds that the frame took.
    pub(super) fn end_frame(&mut self, seconds: f64) {
        let frame = clock::frame() as i64;
        EngineDebugger::singleton().send_message(ProfileFunctions::FRAME_END, &varray![frame, seconds]);
        self.burst_frames += 1;
        if self.burst_frames == BURST_FRAMES {
            thread::sleep(BURST_TIME.saturating_sub(self.burst_start.elapsed()));
            self.burst_frames = 0;
            self.burst_start = Instant::now();
        }
    }
}

impl Drop for ScriptProfiler {
    fn drop(&mut self) {
        let mut debugger = EngineDebugger::singleton();
        if debugger.is_profiling(PROFILER) {
            debugger.profiler_enable(PROFILER, false);
        }
    }
}
