//! Whether the game's frames run, and how many have.
//!
//! In lockstep a paused game runs no frames at all: the frame callback does not return until a
//! handler waits for one. Any other game is paused through its tree, as it would pause itself.

use std::{
    cell::Cell,
    time::{Duration, Instant},
};

use didi_core::{Error, Op, Remedy, Result, Status};
use didi_tools::runtime::{Moment, SetPaused};
use godot::{
    classes::{DisplayServer, Engine},
    prelude::*,
};

use crate::base::{engine::try_tree, singletons};

/// How often a game that stands still tells the desktop that it is alive.
const WINDOW_PERIOD: Duration = Duration::from_millis(100);

thread_local! {
    static IS_LOCKSTEP: Cell<bool> = const { Cell::new(false) };
    /// Whether a tool has paused it.
    static IS_HELD: Cell<bool> = const { Cell::new(false) };
    static IS_STEPPING: Cell<bool> = const { Cell::new(false) };
    static IS_ENDING: Cell<bool> = const { Cell::new(false) };
    static FRAME: Cell<u64> = const { Cell::new(0) };
    /// The last of those frames that had a physics tick, and the engine's count of ticks at any frame's end.
    static LAST_TICK: Cell<(u64, u64)> = const { Cell::new((0, 0)) };
    /// When a game in lockstep that has been resumed is due its next frame.
    static NEXT_FRAME: Cell<Option<Instant>> = const { Cell::new(None) };
}

pub(crate) fn begin_lockstep() {
    IS_LOCKSTEP.set(true);
    IS_HELD.set(true);
}

/// Counts the frames from zero again, for a scene that has been started afresh.
pub(crate) fn restart() {
    FRAME.set(0);
    LAST_TICK.set((0, Engine::singleton().get_physics_frames()));
}

/// From now on nothing holds the game up.
pub(crate) fn end() {
    IS_ENDING.set(true);
}

pub(crate) fn is_lockstep() -> bool {
    IS_LOCKSTEP.get()
}

/// Whether the frames of a game in lockstep are running for a call, and not in real time.
pub(crate) fn is_stepping() -> bool {
    is_lockstep() && IS_STEPPING.get()
}

pub(crate) fn frame() -> u64 {
    FRAME.get()
}

/// Whether a tool has paused the game. One that has paused itself still takes input, for its menu.
pub(crate) fn is_held() -> bool {
    IS_HELD.get() && is_paused()
}

pub(crate) fn is_paused() -> bool {
    if is_lockstep() { IS_HELD.get() } else { try_tree().is_some_and(|tree| tree.is_paused()) }
}

/// Whether a frame that the engine runs is one of the game's.
pub(crate) fn frames_count() -> bool {
    is_lockstep() || !is_held()
}

pub(crate) fn count_frame() {
    let counts = frames_count();
    let (ticked, ticks_before) = LAST_TICK.get();
    FRAME.set(frame() + u64::from(counts));
    let ticks = singletons::engine().get_physics_frames();
    LAST_TICK.set((if counts && ticks > ticks_before { frame() } else { ticked }, ticks));
}

pub(crate) fn has_ticked_since(frame: u64) -> bool {
    LAST_TICK.get().0 > frame
}

pub(crate) fn set_paused(paused: bool) {
    IS_HELD.set(paused);
    if let Some(mut tree) = try_tree()
        && !is_lockstep()
        && !IS_ENDING.get()
    {
        tree.set_pause(paused);
    }
}

pub(crate) fn moment() -> Moment {
    let physics_frames = Engine::singleton().get_physics_frames();
    Moment { paused: is_paused(), lockstep: is_lockstep(), frame: frame(), physics_frames }
}

fn frame_time() -> Duration {
    Duration::from_secs(1) / Engine::singleton().get_physics_ticks_per_second().unsigned_abs().max(1)
}

/// Until when to go on serving. Nothing, once the next frame is to run.
pub(crate) fn idle_until() -> Option<Instant> {
    if !is_lockstep() || IS_ENDING.get() {
        return None;
    }
    let now = Instant::now();
    if IS_HELD.get() {
        DisplayServer::singleton().force_process_and_drop_events();
        return Some(now + WINDOW_PERIOD);
    }
    // With a fixed timestep the engine never sleeps.
    let due = NEXT_FRAME.get().unwrap_or(now);
    if now >= due {
        NEXT_FRAME.set(Some((due + frame_time()).max(now)));
    }
    (now < due).then_some(due)
}

/// A paused game runs while this lives.
pub(crate) struct Running(());

impl Running {
    pub(crate) fn check() -> Result<()> {
        if is_paused() {
            return Ok(());
        }
        let remedy = Remedy::call_with(SetPaused::NAME, "paused", true, "A game launched with lockstep starts paused.");
        Err(Error::new(Status::CONFLICT, "Only a paused game can be stepped.", remedy).coded("game_not_paused"))
    }

    pub(crate) fn start() -> Self {
        set_paused(false);
        IS_STEPPING.set(true);
        Self(())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        IS_STEPPING.set(false);
        set_paused(true);
    }
}

/// Real time or, in lockstep, the game's.
pub(crate) struct Stopwatch {
    started: Instant,
    first_frame: u64,
}

impl Stopwatch {
    pub(crate) fn start() -> Self {
        Self { started: Instant::now(), first_frame: frame() }
    }

    pub(crate) fn elapsed_ms(&self) -> u64 {
        match is_lockstep() {
            true => {
                (frame() - self.first_frame) * 1000 / Engine::singleton().get_physics_ticks_per_second().max(1) as u64
            }
            false => self.started.elapsed().as_millis() as u64,
        }
    }
}
