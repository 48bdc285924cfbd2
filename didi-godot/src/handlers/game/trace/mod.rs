//! Follows values and signals from frame to frame.

mod channel;
mod outline;
mod sample;
mod series;
mod signal;
mod tracer;

use std::cell::RefCell;

use didi_core::Result;
use didi_tools::runtime::{DetailedTrace, Moment, ReadDetailedTrace, ReadTrace, StartTrace, Trace, Traced};

use crate::{base::clock, router::Router};

pub(super) use self::tracer::Tracer;

thread_local! {
    /// The trace that spans all of a scenario's steps.
    static STANDING: RefCell<Option<Tracer>> = const { RefCell::new(None) };
    /// The trace of the step that is running. It is kept here, so that it can be read if the game quits.
    static OF_STEP: RefCell<Option<Tracer>> = const { RefCell::new(None) };
}

/// A step's own trace, which ends when this is dropped.
pub(super) struct StepTrace(());

impl StepTrace {
    pub(super) fn start(tracer: Option<Tracer>) -> Self {
        OF_STEP.set(tracer);
        Self(())
    }

    /// Samples it, and the trace that spans steps.
    pub(super) fn sample(&self) {
        for trace in [&OF_STEP, &STANDING] {
            trace.with_borrow_mut(|tracer| tracer.iter_mut().for_each(Tracer::sample));
        }
    }

    pub(super) fn finish(self) -> Option<Tracer> {
        OF_STEP.take()
    }
}

impl Drop for StepTrace {
    fn drop(&mut self) {
        OF_STEP.take();
    }
}

pub(super) fn route(router: &mut Router) {
    router.read(start).read(read).read(read_detailed);
}

pub(crate) fn forget() {
    STANDING.take();
}

/// What has been traced up to the last frame. It reads nothing from the game, whose scene may have gone.
pub(super) fn so_far() -> Option<Vec<Trace>> {
    [&OF_STEP, &STANDING].into_iter().find_map(|trace| trace.with_borrow(|tracer| tracer.as_ref().map(Tracer::short)))
}

/// It is sampled first, because a request since the last frame may have changed a value.
fn with_standing<T: Default>(read: impl FnOnce(&Tracer) -> T) -> T {
    STANDING.with_borrow_mut(|standing| {
        let Some(tracer) = standing else { return T::default() };
        tracer.sample();
        read(tracer)
    })
}

async fn start(op: StartTrace) -> Result<Moment> {
    STANDING.set(Tracer::new(&op.trace, op.run_scripts)?);
    with_standing(|_| ());
    Ok(clock::moment())
}

async fn read(_: ReadTrace) -> Result<Traced> {
    Ok(Traced { trace: with_standing(Tracer::short) })
}

async fn read_detailed(_: ReadDetailedTrace) -> Result<DetailedTrace> {
    Ok(with_standing(Tracer::detailed))
}
