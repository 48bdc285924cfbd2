//! Real projects, real engines and the real binary, each in a folder of its own.

mod engine;
mod mcp;
mod project;
mod window;

use std::time::{Duration, Instant};

pub use self::{engine::*, mcp::*, project::*, window::*};

/// Generous, because it only decides how soon a hang is called a failure.
pub const PATIENCE: Duration = Duration::from_secs(180);

#[track_caller]
pub fn eventually<T>(what: &str, mut found: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = found() {
            return found;
        }
        assert!(started.elapsed() < PATIENCE, "still waiting for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
