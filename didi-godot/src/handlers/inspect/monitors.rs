//! The engine's monitors, without its placeholders.
//!
//! The engine works out its frame rate and times once a second of real time. Until then it gives 1 and 0, and
//! in lockstep that second is mostly a pause. So those three are measured here, frame by frame.

use std::{cell::Cell, rc::Rc, time::Instant};

use godot::{
    classes::{ClassDb, Performance, performance::Monitor},
    prelude::*,
};

use crate::base::{
    clock,
    engine::{self, try_tree},
};

/// Where a metric's values come from, or why it has none.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Basis {
    Engine,
    Timed,
    Headless,
    /// Frames run as fast as they can, so they have no rate.
    Lockstep,
}

impl Basis {
    pub(super) fn of(metric: &str) -> Self {
        match metric {
            "TIME_FPS" if clock::is_lockstep() => Self::Lockstep,
            _ if metric.starts_with("TIME") => Self::Timed,
            _ if metric.starts_with("RENDER") && engine::is_headless() => Self::Headless,
            _ => Self::Engine,
        }
    }

    pub(super) fn is_available(self) -> bool {
        matches!(self, Self::Engine | Self::Timed)
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Engine => "performance_monitor",
            Self::Timed => "timed_frames",
            Self::Headless => "headless_engine",
            Self::Lockstep => "lockstep",
        }
    }
}

/// When the tree last emitted a signal.
struct Moment {
    signal: &'static str,
    listener: Callable,
    last: Rc<Cell<Option<Instant>>>,
}

impl Moment {
    fn of(signal: &'static str) -> Self {
        let last = Rc::new(Cell::new(None));
        let noted = Rc::clone(&last);
        let listener = Callable::from_fn("didi_monitor", move |_| noted.set(Some(Instant::now())));
        if let Some(mut tree) = try_tree() {
            tree.call("connect", vslice![signal, listener]);
        }
        Self { signal, listener, last }
    }
}

impl Drop for Moment {
    fn drop(&mut self) {
        if let Some(mut tree) = try_tree() {
            tree.call("disconnect", vslice![self.signal, self.listener]);
        }
    }
}

pub(crate) struct Monitors {
    physics_start: Moment,
    process_start: Moment,
    /// When each of the last frames ended, for the frame rate.
    frame_ends: Vec<Instant>,
    process_time: Option<f64>,
    physics_time: Option<f64>,
}

/// The frame rate is the mean over this many frames, since single ones jitter.
const RATE_FRAMES: usize = 10;

impl Monitors {
    pub(crate) fn start() -> Self {
        Self {
            physics_start: Moment::of("physics_frame"),
            process_start: Moment::of("process_frame"),
            frame_ends: Vec::new(),
            process_time: None,
            physics_time: None,
        }
    }

    /// Call it after each frame.
    pub(crate) fn end_frame(&mut self) {
        let now = Instant::now();
        if let Some(process_start) = self.process_start.last.take() {
            self.process_time = Some((now - process_start).as_secs_f64());
            if let Some(physics_start) = self.physics_start.last.take() {
                self.physics_time = Some((process_start - physics_start).as_secs_f64());
            }
        }
        if self.frame_ends.len() > RATE_FRAMES {
            self.frame_ends.remove(0);
        }
        self.frame_ends.push(now);
    }

    /// The seconds that the last frame spent on physics and processing.
    pub(super) fn frame_time(&self) -> f64 {
        self.physics_time.unwrap_or_default() + self.process_time.unwrap_or_default()
    }

    /// The value of one of [`METRICS`](didi_tools::runtime::METRICS), if it has a true one.
    pub(crate) fn read(&self, metric: &str) -> Option<f64> {
        match (Basis::of(metric), metric) {
            (Basis::Headless | Basis::Lockstep, _) => None,
            (Basis::Engine, _) => Some(engine_value(metric)),
            (Basis::Timed, _) if self.frame_ends.is_empty() => {
                let has_counted = engine_value("TIME_PROCESS") > 0.0;
                if has_counted && !clock::is_lockstep() { Some(engine_value(metric)) } else { None }
            }
            (Basis::Timed, "TIME_PROCESS") => self.process_time,
            (Basis::Timed, "TIME_PHYSICS_PROCESS") => self.physics_time,
            (Basis::Timed, _) => match self.frame_ends[..] {
                [first, .., last] => Some((self.frame_ends.len() - 1) as f64 / (last - first).as_secs_f64()),
                _ => None,
            },
        }
    }
}

fn engine_value(metric: &str) -> f64 {
    let number = ClassDb::singleton().class_get_integer_constant("Performance", metric);
    Performance::singleton().get_monitor(Monitor::from_ord(number as i32))
}
