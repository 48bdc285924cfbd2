//! Writes down the person's input, each event before the game gets it.
//!
//! Where the desktop changes what a game reads without sending it an event, this sends the game that event. The event
//! is then recorded like any other, so the replay gets what the recorded game got.

use std::{cell::RefCell, collections::BTreeMap};

use didi_core::Result;
use didi_tools::runtime::{Disturbance, InputEvent, InputKind, Moment, RecordInput, TapeEntry};
use godot::{
    classes::{DisplayServer, Input, InputEventMouseMotion, display_server::MouseMode},
    global::godot_error,
    prelude::*,
};

use super::{Connection, Lines, convert};
use crate::{
    base::{clock, engine, log_tap, planned::Planned},
    handlers::game::{self, events::Event, launch},
};

/// The device of the events that the engine makes from other events, as it will in the replay.
const EMULATED_DEVICE: i32 = -1;

struct Tape {
    lines: Lines,
    events_left: usize,
    /// The event that would release each key, joypad button and axis that is held.
    releases: BTreeMap<String, Event>,
    /// Where the last event put the mouse.
    pointer: Option<Vector2i>,
    /// The game's own setting, while it is overridden between two frames.
    accumulates: Option<bool>,
    window_size: Vector2i,
    other_input: Vec<String>,
    has_error: bool,
    has_ended: bool,
    _connections: Vec<Connection>,
}

thread_local! {
    static TAPE: RefCell<Option<Tape>> = const { RefCell::new(None) };
}

/// Nothing, unless the recording is running. `work` must not hand the game an event, which would come back here.
fn with_tape<T>(work: impl FnOnce(&mut Tape) -> T) -> Option<T> {
    TAPE.with_borrow_mut(|tape| tape.as_mut().filter(|tape| !tape.has_ended).map(work))
}

pub(super) async fn start(op: RecordInput) -> Result<Planned<Moment>> {
    let tree: Gd<Object> = engine::tree()?.upcast();
    let window: Gd<Object> = tree.get("root").to();
    Ok(Planned::new(game::plan(), async move {
        TAPE.set(Some(Tape {
            lines: Lines::append_to(&op.file)?,
            events_left: op.max_events,
            releases: BTreeMap::new(),
            pointer: None,
            accumulates: None,
            window_size: launch::window_size(),
            other_input: Vec::new(),
            has_error: false,
            has_ended: false,
            _connections: vec![
                Connection::new(window.clone(), "window_input", on_input),
                Connection::new(window.clone(), "focus_exited", on_focus_lost),
                Connection::new(window, "close_requested", on_close),
                Connection::new(tree, "physics_frame", on_frame_start),
            ],
        }));
        clock::set_paused(false);
        Ok(clock::moment())
    }))
}

pub(super) fn forget() {
    TAPE.take();
}

/// Call it last in the frame callback. The engine then takes up the desktop's events.
pub(crate) fn before_frame() {
    let Some(last_pointer) = with_tape(|tape| tape.pointer) else { return };
    // A replay joins the mouse motions of a frame, whatever the game's setting is.
    let mut input = Input::singleton();
    with_tape(|tape| tape.accumulates = Some(input.is_using_accumulated_input()));
    input.set_use_accumulated_input(true);

    if let Some(pointer) = unreported_pointer(last_pointer) {
        let mut motion = InputEventMouseMotion::new_gd();
        motion.set_position(pointer.to_vector2());
        motion.set_global_position(pointer.to_vector2());
        input.parse_input_event(&motion);
    }
}

/// Where the mouse is, if no event will say so: it has not moved yet, or it moves outside the window.
fn unreported_pointer(last: Option<Vector2i>) -> Option<Vector2i> {
    let display = DisplayServer::singleton();
    let is_dragging = Input::singleton().get_mouse_button_mask().ord() != 0;
    if is_dragging || display.mouse_get_mode() == MouseMode::CAPTURED {
        return None;
    }
    let pointer = display.mouse_get_position() - display.window_get_position();
    let is_inside = Rect2i::new(Vector2i::ZERO, display.window_get_size()).contains_point(pointer);
    let is_reported = last.is_some_and(|last| is_inside || last == pointer);
    if is_reported { None } else { Some(pointer) }
}

fn on_frame_start(_: &[&Variant]) {
    if let Some(accumulates) = with_tape(|tape| tape.accumulates.take()).flatten() {
        Input::singleton().set_use_accumulated_input(accumulates);
    }
}

/// False for a frame that ran after the recording's end.
pub(super) fn after_frame() -> bool {
    let has_ended = TAPE.with_borrow(|tape| tape.as_ref().is_some_and(|tape| tape.has_ended));
    with_tape(Tape::end_frame);
    !has_ended
}

fn on_input(arguments: &[&Variant]) {
    let Some(event) = arguments.first().and_then(|event| event.try_to::<Event>().ok()) else { return };
    // No desktop sends an action. The game has, and will again in the replay.
    if event.get_device() != EMULATED_DEVICE && !event.is_class("InputEventAction") {
        with_tape(|tape| tape.add(&event));
    }
}

/// The engine lets go of all keys and joypads now, and tells nobody.
fn on_focus_lost(_: &[&Variant]) {
    let releases = with_tape(|tape| {
        tape.write(&TapeEntry::Disturbance(Disturbance::FocusLost));
        std::mem::take(&mut tape.releases)
    });
    for release in releases.unwrap_or_default().into_values() {
        Input::singleton().parse_input_event(&release);
    }
}

/// A replay cannot close the window, so the recording ends here even if the game would ask first.
fn on_close(_: &[&Variant]) {
    with_tape(|tape| tape.end_with(&TapeEntry::Closed));
}

impl Tape {
    fn add(&mut self, event: &Event) {
        // What comes while a frame runs is from the game itself.
        if self.accumulates.is_none() {
            return;
        }
        let Some(input) = convert::to_input(event) else {
            let class = event.get_class().to_string();
            if !self.other_input.contains(&class) {
                self.other_input.push(class.clone());
                self.write(&TapeEntry::Disturbance(Disturbance::OtherInput(class)));
            }
            return;
        };
        if event.is_class("InputEventMouse") {
            self.pointer = input.position.map(|point| Vector2::new(point.x, point.y).to_vector2i());
        }
        self.note_hold(event, &input);
        self.events_left = self.events_left.saturating_sub(1);
        self.write(&TapeEntry::Input(Box::new(input)));
    }

    fn note_hold(&mut self, event: &Event, input: &InputEvent) {
        let (control, property, at_rest) = match input.r#type {
            InputKind::Key if input.echo.is_none() => ("physical_keycode", "pressed", false.to_variant()),
            InputKind::JoypadButton => ("button_index", "pressed", false.to_variant()),
            InputKind::JoypadMotion => ("axis", "axis_value", 0.0.to_variant()),
            _ => return,
        };
        let name = format!("{control} {} of {}", event.get(control), event.get_device());
        if event.get(property) == at_rest {
            self.releases.remove(&name);
        } else {
            let mut release = event.duplicate_resource();
            release.set(property, &at_rest);
            self.releases.insert(name, release);
        }
    }

    fn end_frame(&mut self) {
        if !self.has_error && log_tap::error_count() > 0 {
            self.has_error = true;
            self.write(&TapeEntry::Error);
        }
        let window_size = DisplayServer::singleton().window_get_size();
        if std::mem::replace(&mut self.window_size, window_size) != window_size {
            self.write(&TapeEntry::Disturbance(Disturbance::Resized));
        }
        self.write(&TapeEntry::Frame);
        if self.events_left == 0 {
            self.end_with(&TapeEntry::Full);
        }
    }

    fn write(&mut self, entry: &TapeEntry) {
        // The person must not play on in the belief that it is recorded.
        if let Err(error) = self.lines.write(entry) {
            godot_error!("Didi cannot write the recording: {error}");
            self.end();
        }
    }

    fn end_with(&mut self, entry: &TapeEntry) {
        self.write(entry);
        self.end();
    }

    fn end(&mut self) {
        self.has_ended = true;
        if let Some(mut tree) = engine::try_tree() {
            tree.quit();
        }
    }
}
