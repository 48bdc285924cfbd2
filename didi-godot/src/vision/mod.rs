//! Seeing a scene, and aids to that.

mod aids;
mod ghosts;
mod photograph;
mod screens;

use crate::router::Router;

pub use self::ghosts::forget;

pub fn route(router: &mut Router) {
    router
        .read(photograph::take)
        .read(ghosts::render)
        .read(ghosts::clear)
        .edit(aids::place_camera)
        .write(aids::toggle_debug_draw);
}
