//! Keeps the mouse of a game with a window where injected input has put it.
//!
//! Such a game asks the desktop where the mouse is, so the real pointer has to move. The desktop reports
//! that move as an event, which a game without a window would not get, and so this one must not either.

use std::{
    cell::RefCell,
    collections::HashSet,
    env, thread,
    time::{Duration, Instant},
};

use didi_tools::addon::OWN_DISPLAY_VARIABLE;
use godot::{
    classes::{
        DisplayServer, Input, InputEvent, InputEventMouse, Window,
        display_server::MouseMode,
        node::{InternalMode, ProcessMode},
        notify::NodeNotification,
    },
    prelude::*,
};

use super::{aim::Spot, events::Event};
use crate::base::{
    clock,
    engine::{self, try_tree},
};

#[derive(Default)]
struct Pointer {
    /// `None` until input has put it anywhere.
    place: Option<Spot>,
    /// The window that the desktop has last reported the pointer in.
    entered: Option<i32>,
    /// The injected events that a window has yet to get.
    injected: HashSet<InstanceId>,
    /// Where on the desktop the pointer has been moved to lately. The desktop may report any of those moves.
    echoes: Vec<Vector2i>,
    listeners: Vec<Listener>,
}

struct Listener {
    window: Gd<Window>,
    callable: Callable,
    filter: Gd<DidiEchoFilter>,
}

thread_local! {
    static POINTER: RefCell<Pointer> = RefCell::default();
}

const MAX_ECHOES: usize = 64;
/// How long the desktop gets to report that the pointer has entered a window. It reports nothing for a covered one.
const ENTRY_TIME: Duration = Duration::from_millis(250);
const ENTRY_POLL_PERIOD: Duration = Duration::from_millis(1);
/// The engine's device for the mouse events that it makes of touches.
const EMULATED_DEVICE: i32 = -1;
/// Marks an echo. The engine gives this device to no event.
const ECHO_DEVICE: i32 = -0xd1d1;

/// Takes echoes before the game's nodes see them. Disabling the window's input instead would end a drag.
///
/// It also notes when the pointer enters or leaves its window.
#[derive(GodotClass)]
#[class(init, internal, base = Node)]
struct DidiEchoFilter {
    base: Base<Node>,
}

#[godot_api]
impl INode for DidiEchoFilter {
    fn input(&mut self, event: Gd<InputEvent>) {
        if event.get_device() == ECHO_DEVICE
            && let Some(mut viewport) = self.base().get_viewport()
        {
            viewport.set_input_as_handled();
        }
    }

    fn on_notification(&mut self, what: NodeNotification) {
        let entered = match what {
            NodeNotification::WM_MOUSE_ENTER => self.base().get_window().map(|window| window.get_window_id()),
            NodeNotification::WM_MOUSE_EXIT => None,
            _ => return,
        };
        POINTER.with_borrow_mut(|pointer| pointer.entered = entered);
    }
}

/// Call it with the events that are about to be injected.
pub(super) fn follow(events: &[Event]) {
    if engine::is_headless() {
        return;
    }
    for event in events {
        let Ok(pixel) = event.get("position").try_to() else { continue };
        let spot = Spot { window: event.get("window_id").try_to().unwrap_or(0), pixel };
        listen(spot.window);
        enter(spot);
        POINTER.with_borrow_mut(|pointer| pointer.injected.insert(event.instance_id()));
    }
}

/// A window of its own hovers no button until the desktop has said that the pointer is in it.
fn enter(spot: Spot) {
    let has_native_windows = window_with_id(0).is_some_and(|main| !main.is_embedding_subwindows());
    let is_inside = || POINTER.with_borrow(|pointer| pointer.entered == Some(spot.window));
    if !has_native_windows || is_inside() {
        return;
    }
    POINTER.with_borrow_mut(|pointer| pointer.place = Some(spot));
    move_to(spot);
    // Another thread receives the report, so it may come after the move has returned.
    let deadline = Instant::now() + ENTRY_TIME;
    while !is_inside() && Instant::now() < deadline {
        thread::sleep(ENTRY_POLL_PERIOD);
        DisplayServer::singleton().process_events();
    }
    // If no report has come, waiting again for the next event would not help.
    POINTER.with_borrow_mut(|pointer| pointer.entered = Some(spot.window));
}

/// The window of the desktop that keys go to: an open dialog, or else the one that was last pointed at.
pub(super) fn window_for_keys() -> i32 {
    if engine::is_headless() {
        return 0;
    }
    let dialog = window_with_id(0).and_then(|main| main.get_last_exclusive_window()).map(|it| it.get_window_id());
    let pointed_at = POINTER.with_borrow(|pointer| pointer.place).map(|place| place.window);
    [dialog, pointed_at].into_iter().flatten().find(|id| *id > 0 && window_with_id(*id).is_some()).unwrap_or(0)
}

/// A game without a window starts with the mouse in its corner. The person's own pointer is not moved for that.
pub(super) fn start_in_corner() {
    if env::var_os(OWN_DISPLAY_VARIABLE).is_some() && !engine::is_headless() {
        listen(0);
        move_to(Spot::default());
    }
}

/// Call it before each frame. In lockstep, a hand on the real mouse must not change what the game reads.
pub(super) fn hold() {
    POINTER.with_borrow_mut(|pointer| pointer.injected.retain(|event| event.lookup_validity()));
    if let Some(place) = POINTER.with_borrow(|pointer| pointer.place)
        && clock::is_stepping()
    {
        move_to(place);
    }
}

fn window_with_id(id: i32) -> Option<Gd<Window>> {
    if id == 0 {
        return try_tree()?.get("root").try_to().ok();
    }
    let display = DisplayServer::singleton();
    if !display.get_window_list().contains(id) {
        return None;
    }
    let instance = display.window_get_attached_instance_id_ex().window_id(id).done();
    Gd::try_from_instance_id(InstanceId::try_from_i64(instance as i64)?).ok()
}

fn listen(id: i32) {
    let Some(mut window) = window_with_id(id) else { return };
    POINTER.with_borrow_mut(|pointer| pointer.listeners.retain(|listener| listener.window.is_instance_valid()));
    if POINTER.with_borrow(|pointer| pointer.listeners.iter().any(|listener| listener.window == window)) {
        return;
    }
    // A window gets a new id each time that it opens. A menu has none by the time it reports the click that closed it.
    let own = window.clone();
    let callable = Callable::from_fn("didi_pointer", move |arguments| {
        if let Some(event) = arguments.first().and_then(|event| event.try_to().ok()) {
            before_event(own.get_window_id(), event);
        }
    });
    window.call("connect", vslice!["window_input", callable]);
    // The last node of a window is the first to be offered an event.
    let mut filter = DidiEchoFilter::new_alloc();
    filter.set_process_mode(ProcessMode::ALWAYS);
    window.add_child_ex(&filter).internal(InternalMode::BACK).done();
    POINTER.with_borrow_mut(|pointer| pointer.listeners.push(Listener { window, callable, filter }));
}

/// A window emits its signal just before it hands an event to the game.
fn before_event(window: i32, mut event: Gd<InputEventMouse>) {
    let spot = Spot { window, pixel: event.get_position() };
    let is_injected = POINTER.with_borrow_mut(|pointer| pointer.injected.remove(&event.instance_id()));
    let follows_touch =
        event.get_device() == EMULATED_DEVICE && POINTER.with_borrow(|pointer| !pointer.injected.is_empty());
    if is_injected || follows_touch {
        POINTER.with_borrow_mut(|pointer| pointer.place = Some(spot));
        move_to(spot);
        return;
    }
    let is_known = |place| POINTER.with_borrow(|pointer| pointer.echoes.contains(&place));
    if event.is_class("InputEventMouseMotion") && on_desktop(spot).is_some_and(is_known) {
        // Hovering and embedded windows come before any node, so the event must also say that nothing has changed.
        let place = POINTER.with_borrow(|pointer| pointer.place).filter(|place| place.window == window);
        let pixel = place.unwrap_or(spot).pixel;
        event.set_device(ECHO_DEVICE);
        event.set_position(pixel);
        event.set_global_position(pixel);
        event.set_button_mask(Input::singleton().get_mouse_button_mask());
        for name in ["relative", "screen_relative", "velocity", "screen_velocity"] {
            event.set(name, &Vector2::ZERO.to_variant());
        }
    }
}

/// Nothing, once its window has closed.
fn on_desktop(spot: Spot) -> Option<Vector2i> {
    window_with_id(spot.window)?;
    let corner = DisplayServer::singleton().window_get_position_ex().window_id(spot.window).done();
    Some(corner + spot.pixel.to_vector2i())
}

fn move_to(spot: Spot) {
    let mut display = DisplayServer::singleton();
    let Some(place) = on_desktop(spot) else { return };
    if display.mouse_get_position() == place || display.mouse_get_mode() == MouseMode::CAPTURED {
        return;
    }
    // The engine measures from the window or popup that has the focus, and does not say which that is.
    let guess = spot.pixel.to_vector2i();
    display.warp_mouse(guess);
    let reached = display.mouse_get_position();
    if reached != place && display.get_window_list().len() > 1 {
        display.warp_mouse(Vector2i::ZERO);
        let origin = display.mouse_get_position();
        note_echo(origin);
        display.warp_mouse(place - origin);
    }
    note_echo(reached);
    note_echo(display.mouse_get_position());
    note_echo(place);
}

fn note_echo(place: Vector2i) {
    POINTER.with_borrow_mut(|pointer| {
        pointer.echoes.retain(|echo| *echo != place);
        if pointer.echoes.len() == MAX_ECHOES {
            pointer.echoes.remove(0);
        }
        pointer.echoes.push(place);
    });
}

pub(super) fn forget() {
    for Listener { mut window, callable, filter } in POINTER.take().listeners {
        if window.is_instance_valid() {
            window.call("disconnect", vslice!["window_input", callable]);
        }
        if filter.is_instance_valid() {
            filter.free();
        }
    }
}
