//! The extension's life: it listens while the plugin is enabled, and serves from the frame callback.

mod announce;
mod halt;
mod library_copy;
mod owner;
mod pacer;
mod service;
pub(crate) mod status;

use std::{cell::RefCell, time::Instant};

use didi_tools::{editor::Actor, runtime::Level};
use godot::{global::godot_error, init::InitStage};

use self::{announce::Role, owner::Owner, service::Service};
use crate::{
    base::{clock, engine, own_log, property},
    editor::{self, backup::Recovery, ghosts},
    handlers::{self, game},
    router::Router,
};

thread_local! {
    static BRIDGE: RefCell<Option<Bridge>> = const { RefCell::new(None) };
}

/// Takes the library's own handlers, and prepares a game before its first script runs.
/// Call it from `ExtensionLibrary::on_stage_init`.
pub fn on_stage(stage: InitStage, route: fn(&mut Router)) {
    handlers::OWN.get_or_init(|| route);
    match stage {
        InitStage::Core => game::launch::before_window(),
        InitStage::Scene => {
            library_copy::make_way();
            game::launch::before_loading();
        }
        InitStage::Editor if Role::detect() == Role::Editor => editor::catch_up::start(),
        InitStage::MainLoop if Role::detect() == Role::Game => {
            BRIDGE.with_borrow_mut(|bridge| bridge.insert(Bridge::new()).link.follow(Role::Game));
            game::launch::before_ready(|| {
                BRIDGE.with_borrow_mut(|bridge| bridge.iter_mut().for_each(Bridge::serve_game))
            });
        }
        _ => {}
    }
}

/// Serves requests. Call it from `ExtensionLibrary::on_main_loop_frame`.
pub fn on_frame() {
    BRIDGE.with(|bridge| match bridge.try_borrow_mut() {
        Ok(mut bridge) => match bridge.get_or_insert_with(Bridge::new) {
            game @ Bridge { role: Role::Game, .. } => {
                clock::count_frame();
                game::record::after_frame();
                game.serve_game();
            }
            editor @ Bridge { role: Role::Editor, .. } => pacer::pace(|idle_until| editor.serve_editor(idle_until)),
            _ => {}
        },
        // A handler that saves or imports runs the main loop again, and so comes back here.
        Err(_) => pacer::pace(|_| {}),
    });
}

/// Stops listening and lets go of every engine object. Call it before the main loop is torn down.
pub fn shut_down() {
    game::forget();
    BRIDGE.take();
    game::trace::forget();
    pacer::forget();
    crate::handlers::project::forget();
    crate::handlers::vision::forget();
    editor::forget();
    property::forget();
    ghosts::forget();
}

struct Bridge {
    role: Role,
    link: Link,
    /// The server that started this editor, if one did.
    owner: Option<Owner>,
    recovery: Recovery,
}

impl Bridge {
    fn new() -> Self {
        let role = Role::detect();
        let owner = if role == Role::Editor { Owner::from_env() } else { None };
        if role == Role::Editor && std::env::var_os(didi_tools::addon::BACKUP_VARIABLE).is_some() {
            editor::backup::start();
        }
        if role == Role::Editor && engine::is_headless() {
            editor::unasked_saves::stop_autosave();
        }
        Self { role, link: Link::Off, owner, recovery: Recovery::default() }
    }

    fn serve_editor(&mut self, idle_until: Option<Instant>) {
        self.link.follow(self.role);
        if editor::is_busy() || editor::tab_watch::observe().is_err() || crate::editor::moves::observe().is_err() {
            return;
        }
        if let Link::On(service) = &mut self.link {
            // What the editor does while a handler waits for it is that handler's doing.
            let is_working = service.is_working() || self.recovery.is_under_way();
            editor::activity::observe(if is_working { Actor::Agent } else { Actor::Person });
            if !service.is_working() {
                self.recovery.advance();
                if self.recovery.is_under_way() {
                    return;
                }
                editor::catch_up::observe();
                editor::backup::observe();
            }
            service.serve(idle_until);
            if service.is_working() {
                return;
            }
        }
        if self.owner.take_if(Owner::has_ended).is_some() {
            editor::quit_unattended();
        }
    }

    /// In lockstep, the game's next frame comes only when this returns.
    fn serve_game(&mut self) {
        let Link::On(service) = &mut self.link else { return };
        service.serve(None);
        while let Some(idle_until) = clock::idle_until()
            && !service.is_working()
        {
            service.serve(Some(idle_until));
        }
        game::rules::check_frame();
        game::input::send_due();
        game::record::before_frame();
    }
}

enum Link {
    Off,
    On(Box<Service>),
    /// Not tried again until the tab asks, or the plugin is switched off and on.
    Failed,
}

impl Link {
    fn follow(&mut self, role: Role) {
        match (role.should_listen() && !status::is_switched_off(), &*self) {
            (true, Self::Off) => *self = Self::start(role),
            (true, Self::Failed) if !status::has_failed() => *self = Self::start(role),
            (false, Self::On(_) | Self::Failed) => {
                *self = Self::Off;
                status::note_link(None, None);
                own_log::note(Level::Info, "No longer listening.");
            }
            _ => {}
        }
    }

    fn start(role: Role) -> Self {
        match Service::start(role) {
            Ok(service) => {
                status::note_link(Some(service.identity().clone()), None);
                Self::On(Box::new(service))
            }
            Err(error) => {
                godot_error!("Didi cannot listen: {error}");
                own_log::note(Level::Error, &format!("Cannot listen: {error}"));
                status::note_link(None, Some(error.to_string()));
                Self::Failed
            }
        }
    }
}
