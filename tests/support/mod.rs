//! Real projects, real engines and the real binary, each in a folder of its own.

mod engine;
mod mcp;
mod project;
mod window;

use std::time::{Duration, Instant};

use serde_json::Value;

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

/// Checks that `found` has all that `expected` has. Its objects may have further members.
#[track_caller]
pub fn assert_holds(found: &Value, expected: Value) {
    fn holds(found: &Value, expected: &Value) -> bool {
        match (found, expected) {
            (Value::Object(_), Value::Object(members)) => {
                members.iter().all(|(name, member)| holds(&found[name], member))
            }
            (Value::Array(found), Value::Array(items)) => {
                found.len() == items.len() && found.iter().zip(items).all(|(a, b)| holds(a, b))
            }
            _ => found == expected,
        }
    }
    assert!(holds(found, &expected), "expected {expected} in {found}");
}
