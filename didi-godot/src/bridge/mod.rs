//! The extension's life: it listens while the plugin is enabled, and serves from the frame callback.

mod announce;
pub mod footprint;
pub mod frames;
pub mod log_tap;
mod owner;
mod pacer;
mod service;

use std::cell::RefCell;

use didi_tools::editor::Actor;
use godot::global::godot_error;

use self::{announce::Role, owner::Owner, service::Service};
use crate::{editor, property, vision};

thread_local! {
    static BRIDGE: RefCell<Option<Bridge>> = const { RefCell::new(None) };
}

/// Serves requests. Call it from `ExtensionLibrary::on_main_loop_frame`.
pub fn on_frame() {
    let idle_until = pacer::end_of_period();
    BRIDGE.with(|bridge| {
        // A handler that saves or imports runs the main loop again, and so comes back here.
        let Ok(mut bridge) = bridge.try_borrow_mut() else { return };
        let Bridge { role, link, owner } = bridge.get_or_insert_with(Bridge::new);
        link.follow(*role);
        if *role == Role::Editor && (editor::is_busy() || editor::tab_watch::observe().is_err()) {
            return;
        }
        if let Link::On(service) = link {
            // What the editor does while a handler waits for it is that handler's doing.
            editor::activity::observe(if service.is_working() { Actor::Agent } else { Actor::Person });
            service.serve(idle_until);
            if service.is_working() {
                return;
            }
        }
        if owner.take_if(Owner::has_ended).is_some() {
            editor::quit_unattended();
        }
    });
    pacer::catch_up();
}

/// Stops listening and lets go of every engine object. Call it before the main loop is torn down.
pub fn shut_down() {
    BRIDGE.take();
    editor::forget();
    property::forget();
    vision::forget();
}

struct Bridge {
    role: Role,
    link: Link,
    /// The server that started this editor, if one did.
    owner: Option<Owner>,
}

impl Bridge {
    fn new() -> Self {
        let role = Role::detect();
        Self { role, link: Link::Off, owner: (role == Role::Editor).then(Owner::from_env).flatten() }
    }
}

enum Link {
    Off,
    On(Box<Service>),
    /// Not tried again until the plugin is switched off and on.
    Failed,
}

impl Link {
    fn follow(&mut self, role: Role) {
        match (role.should_listen(), &*self) {
            (false, _) => *self = Self::Off,
            (true, Self::Off) => {
                let started = Service::start(role).inspect_err(|error| godot_error!("Didi cannot listen: {error}"));
                *self = started.map_or(Self::Failed, |service| Self::On(Box::new(service)));
            }
            (true, _) => {}
        }
    }
}
