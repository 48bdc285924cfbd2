//! Follows values and signals from frame to frame.

mod channel;
mod outline;
mod sample;
mod series;
mod signal;
mod tracer;

use std::cell::RefCell;

use didi_core::Result;
use didi_tools::runtime::{DetailedTrace, Moment, ReadDetailedTrace, ReadTrace, StartTrace, Traced};

use crate::{base::clock, router::Router};

pub(super) use self::tracer::Tracer;

thread_local! {
    /// The trace that spans all of a scenario's steps.
    static STANDING: RefCell<Option<Tracer>> = const { RefCell::new(None) };
}

pub(super) fn route(router: &mut Router) {
    router.read(start).read(read).read(read_detailed);
}

pub(super) fn forget() {
    STANDING.take();
}

/// Samples a step's own trace, and the one that spans steps.
pub(super) fn sample(own: Option<&mut Tracer>) {
    if let Some(tracer) = own {
        tracer.sample();
    }
    with_standing(|_| ());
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
    sample(None);
    Ok(clock::moment())
}

async fn read(_: ReadTrace) -> Result<Traced> {
    Ok(Traced { trace: with_standing(Tracer::short) })
}

async fn read_detailed(_: ReadDetailedTrace) -> Result<DetailedTrace> {
    Ok(with_standing(Tracer::detailed))
}
