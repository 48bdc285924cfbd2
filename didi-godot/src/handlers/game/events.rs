//! From input as it is asked for to the engine's events.

use didi_core::{Error, Result, members};
use didi_tools::runtime::{InputEvent, InputKind};
use godot::{
    classes::{self as engine, InputMap, Os},
    prelude::*,
};
use serde::Serialize;
use serde_json::Value;

use crate::base::{places::Engined, scene::Scene};

pub(super) type Event = Gd<engine::InputEvent>;

/// One event of a call, in the engine's terms.
pub(crate) struct Gesture {
    pub at_frame: u32,
    /// How much of that was added, because nothing is laid out before the first frame.
    pub layout_delay: u32,
    /// The step that it belongs to, if it is not sent on its own.
    pub step: Option<u64>,
    pub start: Vec<Event>,
    /// How many frames later it is released, and by what.
    pub release: Option<(u32, Event)>,
    /// The control that a click is aimed at.
    pub clicked: Option<String>,
    /// A click that is for a later frame, when the control may be somewhere else.
    unaimed: Option<InputEvent>,
}

fn create(class: &str, properties: impl Serialize) -> Event {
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

fn with(event: &Event, property: &str, value: impl ToGodot) -> Event {
    let mut copy = event.duplicate_resource();
    copy.set(property, &value.to_variant());
    copy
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

fn key(asked: &InputEvent) -> Result<Event> {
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

fn typing(character: char) -> Result<[Event; 2]> {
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
    Ok([true, false].map(|pressed| with(&stroke, "pressed", pressed)))
}

fn mouse(class: &str, asked: &InputEvent, position: Vector2) -> Event {
    let mut event = create(class, asked);
    event.set("position", &position.to_variant());
    event.set("global_position", &asked.global_position.map_or(position, Engined::engined).to_variant());
    let relative: Variant = asked.relative.map_or(Vector2::ZERO, Engined::engined).to_variant();
    ["relative", "screen_relative"].iter().for_each(|name| event.set(*name, &relative));
    event
}

impl Gesture {
    pub(crate) fn delayed_for_layout(self, layout_delay: u32) -> Self {
        Self { layout_delay, ..self }
    }

    pub(crate) fn aimed(self) -> Result<Self> {
        self.unaimed.clone().map_or(Ok(self), |click| Self::of(&InputEvent { at_frame: None, ..click }))
    }

    pub(crate) fn of(asked: &InputEvent) -> Result<Self> {
        let mut gesture = Self {
            at_frame: asked.at_frame.unwrap_or(0),
            layout_delay: 0,
            step: None,
            start: Vec::new(),
            release: None,
            clicked: None,
            unaimed: None,
        };
        let position = asked.position.map_or(Vector2::ZERO, Engined::engined);
        let button = match asked.r#type {
            InputKind::Action => {
                let name = asked.action_name.as_deref().unwrap_or_default();
                check_action(name, "action_name").map(|()| with(&create("InputEventAction", asked), "action", name))?
            }
            InputKind::Key => key(asked)?,
            InputKind::MouseButton => mouse("InputEventMouseButton", asked, position),
            InputKind::JoypadButton => create("InputEventJoypadButton", asked),
            InputKind::Click if gesture.at_frame > 0 => return Ok(Self { unaimed: Some(asked.clone()), ..gesture }),
            InputKind::Click => {
                let (path, middle) =
                    super::aim::at(&Scene::current()?, asked.target_node.as_deref(), asked.text.as_deref())?;
                gesture.start = vec![mouse("InputEventMouseMotion", asked, middle)];
                gesture.clicked = Some(path);
                mouse(
                    "InputEventMouseButton",
                    &InputEvent { button_index: asked.button_index.or(Some(1)), ..asked.clone() },
                    middle,
                )
            }
            InputKind::Drag | InputKind::Scroll | InputKind::Touch => {
                return Err(Error::invalid("type", "This build cannot aim that kind of event."));
            }
            InputKind::ScreenTouch => with(&create("InputEventScreenTouch", asked), "position", position),
            InputKind::ScreenDrag => {
                return Ok(Self { start: vec![mouse("InputEventScreenDrag", asked, position)], ..gesture });
            }
            InputKind::MouseMotion => {
                return Ok(Self { start: vec![mouse("InputEventMouseMotion", asked, position)], ..gesture });
            }
            InputKind::JoypadMotion => {
                let tilt = create("InputEventJoypadMotion", asked);
                let release = asked.hold_frames.map(|frames| (frames, with(&tilt, "axis_value", 0.0)));
                return Ok(Self { start: vec![tilt], release, ..gesture });
            }
            InputKind::Text => {
                let strokes =
                    asked.text.iter().flat_map(|text| text.chars()).filter(|character| *character != '\r').map(typing);
                return Ok(Self { start: strokes.collect::<Result<Vec<_>>>()?.into_flattened(), ..gesture });
            }
        };
        gesture.start.push(with(&button, "pressed", asked.pressed != Some(false)));
        let frames = asked.hold_frames.or(asked.pressed.is_none().then_some(1));
        gesture.release = frames.map(|frames| (frames, with(&with(&button, "double_click", false), "pressed", false)));
        Ok(gesture)
    }
}
