//! Records what a person plays.

use crate::router::Router;

pub(super) fn route(_: &mut Router) {}

pub(super) fn forget() {}
