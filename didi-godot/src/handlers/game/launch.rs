//! The start of a game that the server has launched.

use std::{
    cell::RefCell,
    env,
    io::{self, Write},
};

use didi_tools::{
    addon::{LAUNCHED_VARIABLE, LOCKSTEP_VARIABLE, SESSION_MARK},
    runtime::RECORDING_VARIABLE,
};
use godot::{
    classes::{
        DisplayServer, Engine, IResourceFormatLoader, Os, ProjectSettings, ResourceFormatLoader, ResourceLoader,
        display_server::WindowMode, object::ConnectFlags,
    },
    global,
    prelude::*,
};

use super::pointer;
use crate::base::{
    clock,
    engine::{self, try_tree},
    places,
};

/// Work on other threads is done when it is done, which is not always in the same frame.
const THREADED: [&str; 4] = [
    "navigation/world/map_use_async_iterations",
    "navigation/world/region_use_async_iterations",
    "navigation/avoidance/thread_model/avoidance_use_multiple_threads",
    "navigation/baking/thread_model/baking_use_multiple_threads",
];

thread_local! {
    static FIRST_LOADER: RefCell<Option<Gd<ResourceFormatLoader>>> = const { RefCell::new(None) };
    /// It takes itself off the engine's list, and must outlive that call.
    static SEEDER: RefCell<Option<Gd<DidiSeeder>>> = const { RefCell::new(None) };
}

fn seed() -> Option<i64> {
    env::var(LOCKSTEP_VARIABLE).ok()?.parse().ok()
}

/// Seeds the random numbers between the making of the tree, which randomises them, and the game's
/// first script. An extension is told of no such moment, but a loader is asked about that script.
#[derive(GodotClass)]
#[class(init, internal, base = ResourceFormatLoader)]
struct DidiSeeder;

#[godot_api]
impl IResourceFormatLoader for DidiSeeder {
    fn recognize_path(&self, _: GString, _: StringName) -> bool {
        if let Some(seed) = seed()
            && Engine::singleton().get_main_loop().is_some()
        {
            global::seed(seed);
            // Other threads may load from now on. The engine is going through its list, so that must keep its length.
            set_first_loader(Some(ResourceFormatLoader::new_gd()));
        }
        false
    }
}

fn set_first_loader(loader: Option<Gd<ResourceFormatLoader>>) {
    let mut loaders = ResourceLoader::singleton();
    FIRST_LOADER.replace(loader.clone()).inspect(|old| loaders.remove_resource_format_loader(old));
    loader.inspect(|new| loaders.add_resource_format_loader_ex(new).at_front(true).done());
}

pub(crate) fn before_window() {
    if seed().is_none() {
        return;
    }
    let mut settings = ProjectSettings::singleton();
    if env::var_os(RECORDING_VARIABLE).is_some() {
        // Its replay has one window, of the project's size.
        settings.set_setting("display/window/size/resizable", &false.to_variant());
        settings.set_setting("display/window/subwindows/embed_subwindows", &true.to_variant());
    } else {
        // It is not for the person to play, so its window must not take their keys.
        settings.set_setting("display/window/size/no_focus", &true.to_variant());
    }
}

pub(crate) fn before_loading() {
    // A project can switch errors off, and a verdict would then miss them.
    if env::var_os(LAUNCHED_VARIABLE).is_some() {
        Engine::singleton().set_print_error_messages(true);
    }
    if seed().is_some() {
        clock::begin_lockstep();
        THREADED.iter().for_each(|setting| ProjectSettings::singleton().set_setting(*setting, &false.to_variant()));
        let seeder = DidiSeeder::new_gd();
        SEEDER.set(Some(seeder.clone()));
        set_first_loader(Some(seeder.upcast()));
    }
}

pub(crate) fn forget() {
    set_first_loader(None);
    SEEDER.take();
}

pub(crate) fn introduce(session_id: &str) {
    if env::var_os(LAUNCHED_VARIABLE).is_some() {
        writeln!(io::stdout(), "{SESSION_MARK}{session_id}").ok();
    }
}

/// Has `at_ready` called when the scene is ready, and no frame has run.
pub(crate) fn before_ready(at_ready: fn()) {
    forget();
    let Some(mut window) = try_tree().map(|tree| tree.get("root").to::<Gd<Object>>()) else { return };
    // Without a window it would have 64 pixels, and on the whole screen any number. Either would be another game.
    let fills_screen = DisplayServer::singleton().window_get_mode() != WindowMode::WINDOWED;
    if env::var_os(LAUNCHED_VARIABLE).is_some() && (engine::is_headless() || fills_screen) {
        // The window takes its size from the display as it enters the tree, just before the scene does.
        let mut root = window.clone();
        let resize = Callable::from_fn("didi_resize", move |_| {
            if !engine::is_headless() {
                root.set("mode", &WindowMode::WINDOWED.to_variant());
            }
            root.set("size", &window_size().to_variant());
        });
        window.call("connect", vslice!["tree_entered", resize, ConnectFlags::ONE_SHOT]);
    }
    let seed = seed();
    if seed.is_some() {
        pointer::start_in_corner();
    }
    // A game that this one starts is not the server's.
    for name in [LAUNCHED_VARIABLE, LOCKSTEP_VARIABLE, RECORDING_VARIABLE] {
        Os::singleton().unset_environment(name);
    }
    let listener = Callable::from_fn("didi_ready", move |_| {
        // Many games call `randomize` as they start.
        seed.into_iter().for_each(|seed| global::seed(seed.wrapping_add(1)));
        at_ready();
    });
    window.call("connect", vslice!["ready", listener, ConnectFlags::ONE_SHOT]);
}

/// The size that the game's window would have.
pub(super) fn window_size() -> Vector2i {
    let overriding = |edge: &str| {
        let setting = format!("display/window/size/window_{edge}_override");
        ProjectSettings::singleton()
            .get_setting_with_override(&setting)
            .try_to_relaxed::<i32>()
            .ok()
            .filter(|size| *size > 0)
    };
    let viewport = places::game_size().to_vector2i();
    Vector2i::new(overriding("width").unwrap_or(viewport.x), overriding("height").unwrap_or(viewport.y))
}
