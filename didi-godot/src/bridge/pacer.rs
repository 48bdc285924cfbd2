//! Finds the time that the editor would sleep at the end of this frame.
//!
//! The engine moves a target forward by one period each frame, and sleeps for whatever is left
//! until it. Keeping the same target here lets the frame callback spend that time on requests, and
//! leaves the frame rate as it was.
//!
//! With a screen reader on Windows or macOS, and beside the window manager Magnet, the engine instead sleeps a whole
//! period from now, unless an event wakes it. A wait would come on top of that sleep. So the pacer watches what the
//! engine does after each wait, and stops waiting for an engine that sleeps all the same.

use std::{
    cell::{Cell, RefCell},
    sync::LazyLock,
    time::{Duration, Instant},
};

use godot::{
    classes::{Engine, Os},
    prelude::*,
};

use crate::base::engine;

/// The benchmark's baseline: serve like a bridge that only polls.
static POLL_ONLY: LazyLock<bool> = LazyLock::new(|| std::env::var_os("DIDI_POLL_ONCE_A_FRAME").is_some());

/// The tree emits it as a frame's work begins, which tells a sleep from a slow frame.
const FRAME_SIGNAL: &str = "process_frame";
/// A sleep weighs as much as this many prompt frames, because an event cuts many sleeps short.
const WEIGHT_OF_SLEEP: u32 = 4;
/// A busy machine can hold up a frame or two without any sleep.
const ENOUGH_EVIDENCE: u32 = 3 * WEIGHT_OF_SLEEP;
/// After this long the pacer tries one wait, since the screen reader may have been closed.
const RETRY_AFTER: Duration = Duration::from_secs(10);

thread_local! {
    /// The last frame's target, and the period that it was based on.
    static LAST: Cell<Option<(Instant, Duration)>> = const { Cell::new(None) };
    static SLEEP_WATCH: RefCell<SleepWatch> = RefCell::default();
    static LISTENER: RefCell<Option<Callable>> = const { RefCell::new(None) };
}

/// Finds out whether the engine sleeps even when its period has been used up.
#[derive(Default)]
struct SleepWatch {
    /// When the last frame's wait ended, and that frame's period.
    wait: Option<(Instant, Duration)>,
    evidence: u32,
    no_waits_until: Option<Instant>,
}

impl SleepWatch {
    fn allows_wait(&self, now: Instant) -> bool {
        self.no_waits_until.is_none_or(|until| now >= until)
    }

    fn note_frame_start(&mut self, now: Instant) {
        let Some((ended, period)) = self.wait.take() else { return };
        // Windows rounds the period down to whole milliseconds.
        let has_slept = now - ended >= period * 3 / 4;
        if !has_slept {
            self.evidence = self.evidence.saturating_sub(1);
            return;
        }
        self.evidence = ENOUGH_EVIDENCE.min(self.evidence + WEIGHT_OF_SLEEP);
        if self.evidence == ENOUGH_EVIDENCE {
            self.no_waits_until = Some(now + RETRY_AFTER);
        }
    }
}

/// Gives `serve` the end of this frame's period, unless the engine would not count that time as its sleep.
///
/// It must be called on every frame, nested ones too, to stay in step with the engine.
pub(super) fn pace(serve: impl FnOnce(Option<Instant>)) {
    listen_for_frames();
    let started = Instant::now();
    let period_end = end_of_period(started);
    let may_wait = SLEEP_WATCH.with_borrow(|watch| watch.allows_wait(started));
    let next = if may_wait { period_end } else { None };
    serve(next.map(|(target, _)| target));

    let ended = Instant::now();
    // Only a wait to the very end leaves the engine no cause to sleep, and only a long one does harm if it does.
    if let Some((target, period)) = next
        && ended >= target
        && started + period / 4 <= target
    {
        SLEEP_WATCH.with_borrow_mut(|watch| watch.wait = Some((ended, period)));
    }
    catch_up(ended);
}

/// This frame's target, and its period.
fn end_of_period(now: Instant) -> Option<(Instant, Duration)> {
    let os = Os::singleton();
    let sleeps = Engine::singleton().is_editor_hint() && os.is_in_low_processor_usage_mode() && !*POLL_ONLY;
    let period = Duration::from_micros(os.get_low_processor_usage_mode_sleep_usec().try_into().unwrap_or(0));
    // The engine may have used a new period a frame before it is seen here. Starting afresh puts
    // this target after the engine's, which costs nothing; one before it would never catch up.
    let previous = LAST.get().filter(|(_, last_period)| *last_period == period).map(|(target, _)| target);
    // A handler that needs a frame leaves before the target, which must not then run away.
    let target = previous.map_or(now, |previous| previous.min(now)) + period;
    LAST.set(if sleeps { Some((target, period)) } else { None });
    LAST.get()
}

/// After a slow frame the engine moves its target up to
/// one period behind the present. Stopping at half a period keeps this one from falling before it.
fn catch_up(now: Instant) {
    LAST.set(LAST.get().map(|(target, period)| (target.max(now.checked_sub(period / 2).unwrap_or(now)), period)));
}

fn listen_for_frames() {
    if LISTENER.with_borrow(Option::is_some) {
        return;
    }
    let Some(tree) = engine::try_tree() else { return };
    let listener = Callable::from_fn("didi_frame_started", |_| {
        SLEEP_WATCH.with_borrow_mut(|watch| watch.note_frame_start(Instant::now()));
    });
    engine::connect(&tree.upcast(), FRAME_SIGNAL, &listener);
    LISTENER.set(Some(listener));
}

pub(super) fn forget() {
    if let Some((listener, mut tree)) = LISTENER.take().zip(engine::try_tree()) {
        tree.disconnect(FRAME_SIGNAL, &listener);
    }
}
