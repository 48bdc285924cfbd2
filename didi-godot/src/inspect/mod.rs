//! The live tree and the monitors of any engine, an editor's too.

mod profiler;
mod tree;

pub use self::profiler::{Spread, monitor};
use crate::router::Router;

pub fn route(router: &mut Router) {
    router.read(profiler::read).read(tree::get);
}
