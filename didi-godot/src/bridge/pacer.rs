//! Finds the time that the editor would sleep at the end of this frame.
//!
//! The engine moves a target forward by one period each frame, and sleeps for whatever is left
//! until it. Keeping the same target here lets the frame callback spend that time on requests, and
//! leaves the frame rate as it was.

use std::{
    cell::Cell,
    sync::LazyLock,
    time::{Duration, Instant},
};

use godot::{
    classes::{Engine, Os},
    prelude::*,
};

/// The benchmark's baseline: serve like a bridge that only polls.
static POLL_ONLY: LazyLock<bool> = LazyLock::new(|| std::env::var_os("DIDI_POLL_ONCE_A_FRAME").is_some());

thread_local! {
    static TARGET: Cell<Option<Instant>> = const { Cell::new(None) };
}

/// When this frame's period ends. `None` where the engine would not sleep, or a game is running.
///
/// It must be called on every frame, nested ones too, to stay in step with the engine.
pub fn end_of_period() -> Option<Instant> {
    let os = Os::singleton();
    let sleeps = Engine::singleton().is_editor_hint() && os.is_in_low_processor_usage_mode() && !*POLL_ONLY;
    let period = Duration::from_micros(os.get_low_processor_usage_mode_sleep_usec().try_into().unwrap_or(0));
    let target = sleeps.then(|| advance(TARGET.get(), period, Instant::now()));
    TARGET.set(target);
    target
}

/// After a slow frame the engine catches up by at most one period.
fn advance(previous: Option<Instant>, period: Duration, now: Instant) -> Instant {
    let target = previous.unwrap_or(now) + period;
    target.clamp(now.checked_sub(period).unwrap_or(now), now + period)
}
