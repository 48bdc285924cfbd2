//! From the engine's events to input as a scenario has it.

use didi_tools::runtime::{InputEvent, InputKind};
use godot::{classes::Os, prelude::*};

use crate::{base::places::Plain, handlers::game::events::Event};

const MAX_MOUSE_BUTTON: u8 = 9;

/// Nothing, if a scenario cannot hold it. What the replay fills in by itself is left out.
pub(super) fn to_input(event: &Event) -> Option<InputEvent> {
    let fields = Fields(event);
    let input = match event.get_class().to_string().as_str() {
        "InputEventKey" => key(&fields)?,
        "InputEventMouseButton" => InputEvent {
            r#type: InputKind::MouseButton,
            button_index: Some(fields.read("button_index").filter(|index| (1..=MAX_MOUSE_BUTTON).contains(index))?),
            pressed: fields.read("pressed"),
            position: Some(fields.read::<Vector2>("position")?.plain()),
            double_click: fields.flag("double_click"),
            factor: fields.number("factor", 0.0, 8.0).filter(|factor| *factor != 1.0),
            ..fields.modifiers()
        },
        "InputEventMouseMotion" => InputEvent {
            r#type: InputKind::MouseMotion,
            position: Some(fields.read::<Vector2>("position")?.plain()),
            relative: Some(fields.read::<Vector2>("relative")?.plain()),
            ..fields.modifiers()
        },
        "InputEventJoypadButton" => InputEvent {
            r#type: InputKind::JoypadButton,
            button_index: Some(fields.read("button_index")?),
            pressed: fields.read("pressed"),
            device: fields.joypad(),
            ..InputEvent::default()
        },
        "InputEventJoypadMotion" => InputEvent {
            r#type: InputKind::JoypadMotion,
            axis: Some(fields.read("axis")?),
            axis_value: Some(fields.number("axis_value", -1.0, 1.0)?),
            device: fields.joypad(),
            ..InputEvent::default()
        },
        "InputEventScreenTouch" => InputEvent {
            r#type: InputKind::ScreenTouch,
            index: Some(fields.finger()?),
            pressed: fields.read("pressed"),
            position: Some(fields.read::<Vector2>("position")?.plain()),
            double_click: fields.flag("double_tap"),
            ..InputEvent::default()
        },
        "InputEventScreenDrag" => InputEvent {
            r#type: InputKind::ScreenDrag,
            index: Some(fields.finger()?),
            position: Some(fields.read::<Vector2>("position")?.plain()),
            relative: Some(fields.read::<Vector2>("relative")?.plain()),
            ..InputEvent::default()
        },
        _ => return None,
    };
    Some(input)
}

fn key(fields: &Fields<'_>) -> Option<InputEvent> {
    let [keycode, physical_keycode, unicode] = ["keycode", "physical_keycode", "unicode"].map(|name| fields.code(name));
    keycode.or(physical_keycode).or(unicode)?;
    let stroke = InputEvent {
        r#type: InputKind::Key,
        pressed: fields.read("pressed"),
        echo: fields.flag("echo"),
        unicode,
        ..fields.modifiers()
    };
    Some(match keycode.and_then(name_of_key) {
        Some(name) if keycode == physical_keycode => InputEvent { key: Some(name), ..stroke },
        Some(name) => InputEvent { key: Some(name), physical_keycode, ..stroke },
        None => InputEvent { keycode, physical_keycode, ..stroke },
    })
}

/// Its name, if the engine reads that back as the same key.
fn name_of_key(code: u32) -> Option<String> {
    const UNKNOWN: u32 = (1 << 23) - 1;
    let key = godot::global::Key::try_from_ord(i32::try_from(code).ok()?)?;
    let name = Os::singleton().get_keycode_string(key);
    let is_same = code < UNKNOWN && !name.is_empty() && Os::singleton().find_keycode_from_string(&name) == key;
    if is_same { Some(name.to_string()) } else { None }
}

/// An event's properties.
struct Fields<'a>(&'a Event);

impl Fields<'_> {
    fn read<T: FromGodot>(&self, name: &str) -> Option<T> {
        self.0.get(name).try_to().ok()
    }

    /// Nothing, if it is false.
    fn flag(&self, name: &str) -> Option<bool> {
        self.read(name).filter(|flag| *flag)
    }

    /// Nothing, if it is zero.
    fn code(&self, name: &str) -> Option<u32> {
        self.read(name).filter(|code| *code > 0)
    }

    /// The shortest decimal that gives the engine's 32 bits back.
    fn number(&self, name: &str, least: f32, most: f32) -> Option<f64> {
        self.read::<f32>(name)?.clamp(least, most).to_string().parse().ok()
    }

    /// Nothing, for the first one.
    fn joypad(&self) -> Option<i8> {
        self.read("device").filter(|device| *device > 0)
    }

    fn finger(&self) -> Option<u8> {
        self.read("index").filter(|index| *index < 32)
    }

    fn modifiers(&self) -> InputEvent {
        InputEvent {
            shift_pressed: self.flag("shift_pressed"),
            ctrl_pressed: self.flag("ctrl_pressed"),
            alt_pressed: self.flag("alt_pressed"),
            meta_pressed: self.flag("meta_pressed"),
            ..InputEvent::default()
        }
    }
}
