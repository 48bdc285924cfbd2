//! The live tree and the monitors of any engine, an editor's too.

mod functions;
mod monitors;
mod profiler;
mod tree;

use crate::router::Router;

pub(crate) use self::{monitors::Monitors, profiler::Spread};

pub(crate) fn route(router: &mut Router) {
    router.read(profiler::read).read(profiler::read_with_functions).read(tree::get);
}
