//! Adds and finds the nodes of a running game.

use crate::router::Router;

pub(super) fn route(_: &mut Router) {}

pub(super) fn forget() {}
