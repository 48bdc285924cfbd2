//! What only a running game does.

mod aim;
mod events;
mod explore;
pub(crate) mod input;
pub(crate) mod launch;
mod nodes;
mod pointer;
pub(crate) mod record;
mod replay;
pub(crate) mod rules;
mod search;
mod step;
mod ticks;
pub(crate) mod trace;
mod watch;

use didi_core::{Error, Plan, Remedy, Status};
use didi_tools::runtime::GetMoment;

use crate::{
    base::clock,
    handlers::{animation, scene::properties},
    router::Router,
};

pub(crate) fn route(router: &mut Router) {
    router
        .read(async |_: GetMoment| Ok(clock::moment()))
        .read(replay::list_shown_nodes)
        .write(animation::play)
        .write(explore::explore)
        .write(input::inject)
        .write(properties::set_in_game)
        .write(replay::skip_drawing)
        .write(search::play_run)
        .write(search::restart)
        .write(step::set_paused)
        .write(step::run_frames)
        .write(step::stop)
        .write(ticks::simulate)
        .write(watch::watch);
    nodes::route(router);
    record::route(router);
    rules::route(router);
    trace::route(router);
}

/// The plan of a change to the game as a whole.
fn plan() -> Plan {
    Plan::changing("game", clock::moment())
}

pub(crate) fn called_off() -> Error {
    let message = format!("The call was given up after frame {}. What it had done stays done.", clock::frame());
    Error::new(Status::CANCELLED, message, Remedy::none("Read the game's state before you go on."))
        .with("frame", clock::frame())
}

pub(crate) fn quit_meanwhile() -> Error {
    let remedy = Remedy::call("runtime_read_output", "It has what a launched game printed.");
    let message = format!("The game quit during this call, after frame {}.", clock::frame());
    let error = Error::new(Status::GONE, message, remedy).coded("game_ended").with("frame", clock::frame());
    match trace::so_far() {
        Some(trace) => error.with("trace", trace),
        None => error,
    }
}

/// Lets go of every engine object but those of the [`trace`], which the answer to an unfinished call still needs.
pub(crate) fn forget() {
    clock::end();
    input::forget();
    pointer::forget();
    record::forget();
    rules::forget();
    launch::forget();
}
