//! Real projects, real engines and the real binary, each in a folder of its own.

mod engine;
mod http;
mod manifest;
mod mcp;
mod output;
mod project;
mod stage;
mod system;
mod window;

use std::time::{Duration, Instant};

use serde_json::Value;

pub use self::{engine::*, http::*, manifest::*, mcp::*, project::*, stage::*, system::*, window::*};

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

/// A number from the environment, for a longer run than the usual one.
pub fn size_of_run(variable: &str, usual: u64) -> u64 {
    std::env::var(variable).map_or(usual, |given| given.parse().expect(variable))
}

/// Numbers that are the same for one seed.
pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, limit: u64) -> u64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) % limit
    }
}

/// Stands for a member that must not be there. Null stands only for null.
pub const ABSENT: &str = "(absent)";

/// Checks that `found` has all that `expected` has. Its objects may have further members.
#[track_caller]
pub fn assert_holds(found: &Value, expected: Value) {
    fn holds(found: &Value, expected: &Value) -> bool {
        match (found, expected) {
            (Value::Object(_), Value::Object(members)) => members.iter().all(|(name, member)| match found.get(name) {
                Some(found) => holds(found, member),
                None => member == ABSENT,
            }),
            (Value::Array(found), Value::Array(items)) => {
                found.len() == items.len() && found.iter().zip(items).all(|(a, b)| holds(a, b))
            }
            _ => found == expected,
        }
    }
    assert!(holds(found, &expected), "expected {expected} in {found}");
}

/// Each item's members, with a colon between them.
pub fn brief(items: &Value, members: &[&str]) -> Vec<String> {
    let show = |value: &Value| {
        value.as_str().map_or_else(|| value.to_string(), |text| text.trim_start_matches("res://").into())
    };
    items
        .as_array()
        .unwrap()
        .iter()
        .map(|item| Vec::from_iter(members.iter().map(|member| show(&item[member]))).join(":"))
        .collect()
}
