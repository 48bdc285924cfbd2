//! The engine's events, as a keyboard, a mouse, a joypad and fingers would send them.

use std::collections::HashMap;

use didi_core::{Error, Result, members};
use didi_tools::runtime::{InputEvent, InputKind};
use godot::{
    classes::{self as engine, Engine, InputMap, Os},
    global::MouseButton,
    prelude::*,
};
use serde::Serialize;
use serde_json::Value;

use super::aim::Spot;
use crate::base::places::Engined;

pub(super) type Event = Gd<engine::InputEvent>;

const WHEEL: [MouseButton; 4] =
    [MouseButton::WHEEL_UP, MouseButton::WHEEL_DOWN, MouseButton::WHEEL_LEFT, MouseButton::WHEEL_RIGHT];

/// An event of this class, with those flags and numbers of `properties` that the class has.
pub(super) fn create(class: &str, properties: impl Serialize) -> Event {
    let mut event: Event = engine::ClassDb::singleton().instantiate(class).to();
    for (name, value) in members(properties) {
        let value = match value {
            Value::Bool(flag) => flag.to_variant(),
            Value::Number(number) => {
                number.as_i64().map_or_else(|| number.as_f64().unwrap_or_default().to_variant(), Variant::from)
            }
            _ => continue,
        };
        event.set(&name, &value);
    }
    event
}

pub(super) fn with(mut event: Event, property: &str, value: impl ToGodot) -> Event {
    event.set(property, &value.to_variant());
    event
}

pub(super) fn check_action(name: &str, field: &str) -> Result<()> {
    let map = InputMap::singleton();
    if map.has_action(name) {
        return Ok(());
    }
    let message = format!("The game has no action `{name:.128}`. It reads the input map only as it starts.");
    let error =
        Error::invalid(field, message).with("reason", "undefined_input_action").with("undefined_actions", [name]);
    Err(error.suggesting(name, map.get_actions().iter_shared().map(|action| action.to_string())))
}

pub(super) fn action(asked: &InputEvent) -> Result<Event> {
    let name = asked.action_name.as_deref().unwrap_or_default();
    check_action(name, "action_name")?;
    Ok(with(create("InputEventAction", asked), "action", name))
}

pub(super) fn key(asked: &InputEvent) -> Result<Event> {
    let named = |name: &str| {
        let code = u32::try_from(Os::singleton().find_keycode_from_string(name).ord()).ok();
        let code = code.filter(|code| (1..1 << 23).contains(code));
        code.ok_or_else(|| {
            Error::invalid("key", format!("`{name:.64}` is not the name of one key, such as W, Space or Left."))
        })
    };
    // A real key has both codes, and an action may be bound by either.
    let either = asked.key.as_deref().map(named).transpose()?.or(asked.keycode).or(asked.physical_keycode);
    let keycode = asked.keycode.or(either);
    let physical_keycode = asked.physical_keycode.or(either);
    Ok(create("InputEventKey", InputEvent { keycode, physical_keycode, ..asked.clone() }))
}

pub(super) fn typing(text: &str) -> Result<Vec<Event>> {
    let strokes = text.chars().filter(|character| *character != '\r').map(stroke);
    Ok(strokes.collect::<Result<Vec<_>>>()?.into_flattened())
}

fn stroke(character: char) -> Result<[Event; 2]> {
    let (name, is_printed) = match character {
        '\n' => (Some("Enter"), false),
        '\t' => (Some("Tab"), false),
        '\x08' => (Some("Backspace"), false),
        _ => (None, true),
    };
    let stroke = key(&InputEvent {
        key: name.map(Into::into),
        keycode: (is_printed && character.is_ascii()).then(|| character.to_ascii_uppercase().into()),
        unicode: is_printed.then(|| character.into()),
        shift_pressed: Some(character.is_uppercase()),
        ..InputEvent::default()
    })?;
    Ok([true, false].map(|pressed| with(stroke.duplicate_resource(), "pressed", pressed)))
}

/// Whether two events are of the same key, button, axis, action or finger.
pub(super) fn is_same_control(one: &Event, other: &Event) -> bool {
    let names = ["action", "keycode", "physical_keycode", "unicode", "button_index", "axis", "index", "device"];
    one.get_class() == other.get_class() && names.iter().all(|name| one.get(*name) == other.get(*name))
}

fn placed(event: Event, spot: Spot) -> Event {
    let event = with(event, "window_id", spot.window);
    with(with(event, "position", spot.pixel), "global_position", spot.pixel)
}

/// A speed that follows from the frames, so that it is the same in every run.
fn moving(mut event: Event, relative: Vector2) -> Event {
    let velocity = relative * Engine::singleton().get_physics_ticks_per_second() as f32;
    let properties =
        [("relative", relative), ("screen_relative", relative), ("velocity", velocity), ("screen_velocity", velocity)];
    for (name, value) in properties {
        event.set(name, &value.to_variant());
    }
    event
}

/// Where the events so far have left the mouse and the fingers.
#[derive(Default)]
pub(super) struct Pointers {
    mouse: Spot,
    button_mask: i64,
    fingers: HashMap<u8, Spot>,
}

impl Pointers {
    /// Where the finger of a touch is, or else the mouse.
    pub(super) fn place_of(&self, asked: &InputEvent) -> Spot {
        match self.fingers.get(&asked.index.unwrap_or(0)) {
            Some(finger) if asked.r#type == InputKind::Touch => *finger,
            _ => self.mouse,
        }
    }

    /// Unless `asked` says how far it moves, only a mouse with a button down has moved. Any other is simply there, so
    /// that pointing at something does not turn a camera that follows the mouse.
    pub(super) fn move_mouse(&mut self, asked: &InputEvent, to: Spot) -> Event {
        let moved =
            if self.button_mask == 0 { Vector2::ZERO } else { to.pixel - self.mouse.seen_from(to.window).pixel };
        self.mouse = to;
        let event = self.mouse_event("InputEventMouseMotion", asked);
        moving(event, asked.relative.map_or(moved, Engined::engined))
    }

    pub(super) fn mouse_button(&mut self, asked: &InputEvent, at: Spot, is_pressed: bool) -> Event {
        self.mouse = at;
        let button = i32::from(asked.button_index.unwrap_or(1));
        let event = with(self.mouse_event("InputEventMouseButton", asked), "button_index", button);
        self.switch_button(event, is_pressed)
    }

    fn mouse_event(&self, class: &str, asked: &InputEvent) -> Event {
        let event = with(placed(create(class, asked), self.mouse), "button_mask", self.button_mask);
        with(event, "global_position", asked.global_position.map_or(self.mouse.pixel, Engined::engined))
    }

    fn switch_button(&mut self, event: Event, is_pressed: bool) -> Event {
        let button: i32 = event.get("button_index").try_to().unwrap_or(1);
        let bit = 1 << (button - 1);
        let mask = if is_pressed { self.button_mask | bit } else { self.button_mask & !bit };
        if WHEEL.iter().all(|wheel| wheel.ord() != button) {
            self.button_mask = mask;
        }
        with(with(event, "button_mask", mask), "pressed", is_pressed)
    }

    pub(super) fn touch(&mut self, asked: &InputEvent, at: Spot, is_pressed: bool) -> Event {
        self.fingers.insert(asked.index.unwrap_or(0), at);
        let event = placed(create("InputEventScreenTouch", asked), at);
        with(with(event, "double_tap", asked.double_click == Some(true)), "pressed", is_pressed)
    }

    pub(super) fn move_finger(&mut self, asked: &InputEvent, to: Spot) -> Event {
        let from = self.fingers.insert(asked.index.unwrap_or(0), to).unwrap_or(to);
        let event = placed(create("InputEventScreenDrag", asked), to);
        moving(event, asked.relative.map_or(to.pixel - from.pixel, Engined::engined))
    }

    /// What undoes `press`. A button or a finger is let go where it is by now.
    pub(super) fn release(&mut self, press: &Event) -> Event {
        let event = press.duplicate_resource();
        match press.get_class().to_string().as_str() {
            "InputEventJoypadMotion" => with(event, "axis_value", 0.0),
            "InputEventMouseButton" => {
                let has_moved = press.get("position") != self.mouse.pixel.to_variant();
                let event = if has_moved { placed(event, self.mouse) } else { event };
                self.switch_button(with(event, "double_click", false), false)
            }
            "InputEventScreenTouch" => {
                let finger = press.get("index").try_to().unwrap_or(0);
                let at = self.fingers.get(&finger).copied().unwrap_or_default();
                with(with(placed(event, at), "double_tap", false), "pressed", false)
            }
            _ => with(event, "pressed", false),
        }
    }
}
