use didi_core::{Destroy, Error, Op, Policy, Result, register};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{IN_GAME, Irreversible, Moment};
use crate::format::{names::NodePath, value::Point};

/// What an event is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "their names say it, and schemas stay short")]
pub enum InputKind {
    #[default]
    Action,
    Key,
    MouseButton,
    MouseMotion,
    JoypadButton,
    JoypadMotion,
    Click,
    Text,
    Drag,
    Scroll,
    Touch,
    ScreenTouch,
    ScreenDrag,
}

/// Which way to scroll.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "their names say it, and schemas stay short")]
pub enum ScrollDirection {
    Up,
    #[default]
    Down,
    Left,
    Right,
}

/// Where to point.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Place {
    /// What a person reads there. `File > Open` is an item of a menu.
    #[schemars(length(min = 1, max = 1024))]
    pub text: Option<String>,
    /// Which of several with that text, from 1.
    #[schemars(range(min = 1))]
    pub nth: Option<u32>,
    /// A node. With `text`, the branch to search. With `world_position`, any node of that world.
    pub target_node: Option<NodePath>,
    /// In the window's pixels.
    pub position: Option<Point>,
    /// In the 2D or 3D world.
    pub world_position: Option<Point>,
    /// With `y`, short for `position`.
    pub x: Option<f32>,
    /// With `x`.
    pub y: Option<f32>,
}

impl Place {
    /// The point of the window, if that is how the place is given.
    pub fn window_point(&self) -> Option<Point> {
        let short = self.x.zip(self.y).map(|(x, y)| Point { x, y, z: None });
        self.position.or(short)
    }

    fn check(&self) -> Result<()> {
        if self.x.is_some() != self.y.is_some() {
            return Err(Error::invalid("x", "Give both x and y."));
        }
        if self.nth.is_some() && self.text.is_none() {
            return Err(Error::invalid("nth", "nth chooses among things with the same text, so it needs text."));
        }
        let ways = [self.text.is_some(), self.position.is_some(), self.x.is_some(), self.world_position.is_some()];
        let is_one_place = match ways.into_iter().filter(|is_given| *is_given).count() {
            0 => self.target_node.is_some(),
            1 => self.target_node.is_none() || self.window_point().is_none(),
            _ => false,
        };
        if !is_one_place {
            return Err(Error::invalid("text", "Give one of text, target_node, position and world_position."));
        }
        if let Some(point) = self.world_position {
            point.check(point.dimension(), "world_position")?;
        }
        self.window_point().map_or(Ok(()), |point| point.check(2, "position"))
    }
}

/// A scenario's `press` step has shorter names for the same things, and models carry them over.
fn allow_names_of_scenario_steps(schema: &mut schemars::Schema) {
    let Some(members) = schema.get_mut("properties").and_then(|members| members.as_object_mut()) else { return };
    for (alias, name) in [("action", "action_name"), ("frames", "hold_frames")] {
        if let Some(member) = members.get(name).cloned() {
            members.insert(alias.into(), member);
        }
    }
}

/// Input. Without `pressed`, it is pressed for `hold_frames` and then released.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[expect(missing_docs, reason = "the rest are the engine's own, and schemas stay short")]
#[schemars(transform = allow_names_of_scenario_steps)]
pub struct InputEvent {
    pub r#type: InputKind,
    #[serde(alias = "action")]
    pub action_name: Option<String>,
    /// Only press it, or only release it.
    pub pressed: Option<bool>,
    #[schemars(range(min = 1))]
    #[serde(alias = "frames")]
    pub hold_frames: Option<u32>,
    /// Frames to wait first. 0 is the game's next frame.
    pub at_frame: Option<u32>,
    /// Repeat it until its runtime_step ends.
    #[schemars(range(min = 1))]
    pub every_frames: Option<u32>,
    /// A control, 2D or 3D node to click.
    pub target_node: Option<NodePath>,
    /// What to type, or the text to click: Play, File > Open.
    #[schemars(length(min = 1, max = 1024))]
    pub text: Option<String>,
    #[schemars(range(min = 1))]
    pub nth: Option<u32>,
    /// Click a slider here.
    pub value: Option<f64>,
    pub world_position: Option<Point>,
    /// Has text, target_node, position or world_position.
    #[schemars(extend("x-unlisted" = "properties"))]
    pub from: Option<Place>,
    /// As from.
    #[schemars(extend("x-unlisted" = "properties"))]
    pub to: Option<Place>,
    pub direction: Option<ScrollDirection>,
    /// Wheel notches.
    #[schemars(range(min = 1, max = 100))]
    pub amount: Option<u8>,
    /// The finger.
    #[schemars(range(max = 31))]
    pub index: Option<u8>,
    /// A key by name, such as W, Space or Escape.
    pub key: Option<String>,
    #[schemars(range(min = 1, max = 2_147_483_647))]
    pub keycode: Option<u32>,
    #[schemars(range(min = 1, max = 2_147_483_647))]
    pub physical_keycode: Option<u32>,
    #[schemars(range(min = 1, max = 0x10_ffff))]
    pub unicode: Option<u32>,
    pub echo: Option<bool>,
    pub shift_pressed: Option<bool>,
    pub ctrl_pressed: Option<bool>,
    pub alt_pressed: Option<bool>,
    pub meta_pressed: Option<bool>,
    #[schemars(range(max = 127))]
    pub button_index: Option<u8>,
    pub double_click: Option<bool>,
    /// In the window's pixels, as screen_rect has them.
    pub position: Option<Point>,
    pub global_position: Option<Point>,
    pub relative: Option<Point>,
    #[schemars(range(max = 9))]
    pub axis: Option<u8>,
    #[schemars(range(min = -1, max = 1))]
    pub axis_value: Option<f64>,
    #[schemars(range(min = 0, max = 1))]
    pub strength: Option<f64>,
    #[schemars(range(min = 0, max = 1))]
    pub pressure: Option<f64>,
    #[schemars(range(min = 0, max = 8))]
    pub factor: Option<f64>,
    #[schemars(range(min = -1, max = 31))]
    pub device: Option<i8>,
}

const MODIFIERS: &str = "shift_pressed ctrl_pressed alt_pressed meta_pressed";
const PLACE: &str = "target_node text position world_position";
/// How long a drag holds its button, unless it says.
const DRAG_FRAMES: u32 = 10;

impl InputEvent {
    /// The frames, from the start of its step, that the game needs to have had all of this event. An event that
    /// repeats counts once. See [`span_of_all`](Self::span_of_all) for a game that has run no frame yet.
    pub fn span(&self) -> u32 {
        let held = self.held_frames().unwrap_or(0);
        self.at_frame.unwrap_or(0).saturating_add(held).saturating_add(1)
    }

    /// The frames that a step which starts after `frame` needs for all its events, if it has any.
    pub fn span_of_all(events: &[Self], frame: u64) -> Option<u32> {
        let longest = events.iter().map(Self::span).max()?;
        Some(longest.saturating_add(Self::layout_delay(events, frame)))
    }

    /// The frames that these events wait, because nothing is laid out before the game's first frame.
    pub fn layout_delay(events: &[Self], frame: u64) -> u32 {
        u32::from(frame == 0 && events.iter().any(Self::is_aimed))
    }

    /// Whether the game has to work out where it goes.
    pub fn is_aimed(&self) -> bool {
        matches!(self.r#type, InputKind::Click | InputKind::Drag | InputKind::Scroll | InputKind::Touch)
    }

    /// Whether it moves while it is pressed.
    pub fn is_drag(&self) -> bool {
        self.from.is_some()
    }

    /// How many frames after its start it is over. Nothing, if it has no release.
    pub fn held_frames(&self) -> Option<u32> {
        let usual = match self.r#type {
            InputKind::Text | InputKind::Scroll | InputKind::ScreenDrag => None,
            _ if self.is_drag() => Some(DRAG_FRAMES),
            _ if self.pressed.is_some() => None,
            _ => Some(1),
        };
        self.hold_frames.or(usual)
    }

    /// Where it starts.
    pub fn place(&self) -> Place {
        self.from.clone().unwrap_or_else(|| Place {
            text: self.text.clone(),
            nth: self.nth,
            target_node: self.target_node.clone(),
            position: self.position,
            world_position: self.world_position,
            ..Place::default()
        })
    }

    pub(crate) fn check_all(events: &[Self]) -> Result<()> {
        events
            .iter()
            .enumerate()
            .try_for_each(|(at, event)| event.check().map_err(|error| error.within(&format!("events[{at}]"))))
    }

    pub(crate) fn check(&self) -> Result<()> {
        // Of each group that it needs, one member is enough.
        let (needs, takes): (&[&str], &[&str]) = match self.r#type {
            InputKind::Action => (&["action_name"], &["pressed hold_frames strength"]),
            InputKind::Key => {
                (&["key keycode physical_keycode unicode"], &["pressed hold_frames echo device", MODIFIERS])
            }
            InputKind::MouseButton => (
                &["button_index"],
                &["pressed hold_frames position global_position double_click factor device", MODIFIERS],
            ),
            InputKind::MouseMotion => (&["position relative"], &["global_position device", MODIFIERS]),
            InputKind::JoypadButton => (&["button_index"], &["pressed hold_frames pressure device"]),
            InputKind::JoypadMotion => (&["axis", "axis_value"], &["hold_frames device"]),
            InputKind::Click => (&[PLACE], &["nth value hold_frames button_index double_click", MODIFIERS]),
            InputKind::Text => (&["text"], &[]),
            InputKind::Drag => (&["from", "to relative"], &["hold_frames button_index", MODIFIERS]),
            InputKind::Scroll => (&[PLACE], &["nth direction amount", MODIFIERS]),
            InputKind::Touch if self.is_drag() || self.to.is_some() => {
                (&["from", "to relative"], &["hold_frames index"])
            }
            InputKind::Touch => (&[PLACE], &["nth value hold_frames index double_click"]),
            InputKind::ScreenTouch => (&["position"], &["pressed hold_frames index double_click device"]),
            InputKind::ScreenDrag => (&["position"], &["relative index pressure device"]),
        };
        super::check_members(self, "type", needs, &[takes, &["at_frame every_frames"]].concat())?;
        if self.is_drag() {
            self.check_drag()?;
        } else if self.is_aimed() {
            self.place().check()?;
        }
        if let Some((every, held)) = self.every_frames.zip(self.held_frames())
            && every < held
        {
            let message = format!("It is held for {held} frames, so every_frames must be at least {held}.");
            return Err(Error::invalid("every_frames", message));
        }
        if self.pressed == Some(false) && self.hold_frames.is_some() {
            return Err(Error::invalid("hold_frames", "A release cannot be held."));
        }
        if self.r#type != InputKind::JoypadButton && self.button_index.is_some_and(|index| !(1..=9).contains(&index)) {
            return Err(Error::invalid("button_index", "A mouse has the buttons 1 to 9."));
        }
        let points =
            [("position", self.position), ("global_position", self.global_position), ("relative", self.relative)];
        points.into_iter().try_for_each(|(name, point)| point.map_or(Ok(()), |point| point.check(2, name)))
    }

    fn check_drag(&self) -> Result<()> {
        if self.to.is_some() && self.relative.is_some() {
            return Err(Error::invalid("relative", "A drag ends at `to`, or moves by `relative`. Give one."));
        }
        if self.hold_frames == Some(1) {
            return Err(Error::invalid("hold_frames", "A drag needs at least 2 frames: one to press, one to move."));
        }
        self.place().check().map_err(|error| error.within("from"))?;
        self.to.iter().try_for_each(Place::check).map_err(|error| error.within("to"))
    }
}

/// Send input to the game: actions, keys, mouse, joypad, typed text, or a click, drag, scroll or touch by
/// text, node or position. Events can be scheduled and held by frame. In a paused game they wait for runtime_step.
///
/// Keywords: simulate, press, hold, tap, swipe, menu, slider, arrow key, keyboard, fake, move the player.
///
/// Example: `{"events": [{"type": "action", "action_name": "jump"}]}`
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct InjectInput {
    /// If one is refused, none is sent.
    #[schemars(length(min = 1, max = 256))]
    pub events: Vec<InputEvent>,
    /// There is only one.
    #[serde(default)]
    pub target_context: InputContext,
}

/// Where input goes.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "schemas stay short")]
pub enum InputContext {
    #[default]
    GameInput,
}

/// Input that was sent.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Injected {
    /// How many of the events the game has had.
    pub dispatched_event_count: usize,
    /// How many wait for a frame.
    pub queued_event_count: usize,
    /// The type of each.
    pub event_types: Vec<InputKind>,
    /// The controls that clicks are aimed at.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub clicked: Vec<String>,
    /// `completed` or `queued`.
    #[serde(flatten)]
    pub outcome: Irreversible,
    /// `immediate` or `next_unpaused_frame`.
    pub delivery: String,
    /// Where the game stands.
    #[serde(flatten)]
    pub moment: Moment,
    /// `game`.
    pub session_kind: String,
}

impl Op for InjectInput {
    const NAME: &'static str = "runtime_inject_input";
    const POLICY: Policy = IN_GAME.core().aliases(&["inject_input_event"]);
    type Effect = Destroy;
    type Output = Injected;

    fn check(&self) -> Result<()> {
        if let Some(at) = self.events.iter().position(|event| event.every_frames.is_some()) {
            let message = "An event repeats until its step ends, so send it with runtime_step.";
            return Err(Error::invalid("every_frames", message).within(&format!("events[{at}]")));
        }
        InputEvent::check_all(&self.events)
    }
}
register!(InjectInput);
