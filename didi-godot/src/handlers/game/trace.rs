//! Follows values and signals from frame to frame.

use crate::router::Router;

pub(super) fn route(_: &mut Router) {}

pub(super) fn forget() {}
