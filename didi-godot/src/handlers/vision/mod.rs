//! Seeing a scene, and aids to that.

mod aids;
mod photograph;
mod photographer;
mod strip;

use crate::{editor::ghosts, router::Router};

pub(crate) use self::{photographer::forget, strip::StripRecorder};

pub(crate) fn route(router: &mut Router) {
    router
        .read(photograph::take)
        .read(ghosts::render)
        .read(ghosts::clear)
        .edit(aids::place_camera)
        .write(aids::toggle_debug_draw);
}
