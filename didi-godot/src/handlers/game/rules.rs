//! The invariants of a scenario, which every step checks.

use std::cell::{Cell, RefCell};

use didi_core::Result;
use didi_tools::runtime::{InvariantReadings, Moment, ReadInvariants, SetRules};

use crate::{
    base::{clock, log_tap, planned::Planned},
    handlers::expression::Sensor,
    router::Router,
};

struct Invariant {
    sensor: Sensor,
    was_read: bool,
    is_broken: bool,
}

thread_local! {
    static INVARIANTS: RefCell<Vec<Invariant>> = RefCell::default();
    static CHECKED_FRAME: Cell<u64> = const { Cell::new(0) };
}

pub(super) fn route(router: &mut Router) {
    router.write(set).read(read);
}

pub(super) fn forget() {
    INVARIANTS.take();
}

async fn set(op: SetRules) -> Result<Planned<Moment>> {
    let mut invariants = Vec::new();
    for expression in &op.invariants {
        let sensor = Sensor::new(expression, None)?.running_scripts(op.run_scripts)?;
        invariants.push(Invariant { sensor, was_read: false, is_broken: false });
    }
    Ok(Planned::new(super::plan(), async move {
        INVARIANTS.set(invariants);
        log_tap::allow_errors(op.allowed_errors);
        Ok(clock::moment())
    }))
}

/// An invariant that cannot be read is not broken, since its node may belong to another scene.
pub(super) fn is_broken() -> bool {
    CHECKED_FRAME.set(clock::frame());
    // A sensor may run a script, so nothing is borrowed meanwhile.
    let mut invariants = INVARIANTS.take();
    for invariant in &mut invariants {
        if let Ok(value) = invariant.sensor.variant() {
            invariant.was_read = true;
            invariant.is_broken |= !value.booleanize();
        }
    }
    let is_broken = invariants.iter().any(|invariant| invariant.is_broken);
    INVARIANTS.set(invariants);
    is_broken
}

/// Checks a frame that no step has checked, such as one that a called method awaits.
pub(crate) fn check_frame() {
    if CHECKED_FRAME.get() != clock::frame() {
        is_broken();
    }
}

/// This ends the checking.
async fn read(_: ReadInvariants) -> Result<InvariantReadings> {
    is_broken();
    let mut readings = InvariantReadings::default();
    for invariant in INVARIANTS.take() {
        if invariant.is_broken && readings.broken.is_none() {
            readings.broken = Some(invariant.sensor.reading());
        } else if !invariant.was_read {
            readings.never_read.push(invariant.sensor.reading());
        }
    }
    Ok(readings)
}
