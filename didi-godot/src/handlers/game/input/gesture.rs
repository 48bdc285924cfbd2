//! One event of a call, and the engine's events that it takes.

use didi_core::Result;
use didi_tools::runtime::{InputEvent, InputKind, ScrollDirection};
use godot::{classes::Range, global::MouseButton, prelude::*};

use crate::{
    base::{places::Engined, scene::Scene},
    handlers::game::{
        aim::{self, Aim, Detour, Purpose, Spot, Target},
        events::{self, Event, Pointers},
    },
};

/// More than the deepest menu in the most nested scrolling needs.
const MAX_DETOURS: usize = 64;

pub(crate) struct Gesture {
    pub asked: InputEvent,
    /// How many frames were added to its `at_frame`, because nothing is laid out before the first frame.
    pub layout_delay: u32,
    /// The step that it belongs to, if it is not sent on its own.
    pub step: Option<u64>,
    /// What it is aimed at, if it is for the next frame.
    pub clicked: Option<String>,
    /// Whether the game has had it before, as an earlier repetition.
    pub was_sent: bool,
    /// Kept from one detour to the next, because opening a menu changes what a text would be taken for.
    target: Option<Target>,
    detours: Vec<Detour>,
    /// The last click of a detour, until it is released.
    opening: Option<Hold>,
}

#[expect(clippy::large_enum_variant, reason = "it is taken apart at once, and never stored")]
pub(super) enum Progress {
    /// These events bring its target into view. Ask again once the game has had them.
    Detour(Vec<Event>),
    Started(Vec<Event>, Option<Hold>),
}

/// What stays pressed after a gesture's first frame.
pub(super) struct Hold {
    pub press: Event,
    pub frames: u32,
    movement: Option<(InputEvent, Movement)>,
}

enum Movement {
    Drag {
        from: Spot,
        to: Spot,
    },
    Slide {
        slider: Gd<Range>,
        value: f64,
    },
    /// Out of a menu that the press opens under the mouse.
    StepAside,
}

impl Gesture {
    pub(crate) fn of(asked: &InputEvent) -> Result<Self> {
        Self::delayed(asked, 0)
    }

    /// Refuses now what is sure to fail. What is aimed on a later frame may be there by then.
    pub(super) fn delayed(asked: &InputEvent, layout_delay: u32) -> Result<Self> {
        let mut gesture = Self {
            asked: asked.clone(),
            layout_delay,
            step: None,
            clicked: None,
            was_sent: false,
            target: None,
            detours: Vec::new(),
            opening: None,
        };
        match asked.r#type {
            InputKind::Action => events::check_action(asked.action_name.as_deref().unwrap_or_default(), "action_name")?,
            InputKind::Key => drop(events::key(asked)?),
            _ if asked.is_aimed() && gesture.at_frame() == 0 && asked.every_frames.is_none() => {
                let scene = Scene::current()?;
                let target = gesture.find(&scene)?;
                if let Aim::At(spot) = target.aim(&scene, gesture.purpose())? {
                    gesture.destination(&scene, spot)?;
                }
                gesture.clicked = target.name(&scene);
            }
            _ => {}
        }
        Ok(gesture)
    }

    pub(crate) fn at_frame(&self) -> u32 {
        self.asked.at_frame.unwrap_or(0).saturating_add(self.layout_delay)
    }

    /// The same again, to be aimed anew.
    pub(super) fn repetition(self) -> Self {
        Self { target: None, detours: Vec::new(), ..self }
    }

    pub(super) fn advance(&mut self, pointers: &mut Pointers) -> Result<Progress> {
        if self.asked.is_aimed() { self.advance_aimed(pointers) } else { start_plain(&self.asked, pointers) }
    }

    fn purpose(&self) -> Purpose {
        match (self.asked.r#type, self.asked.value) {
            (InputKind::Scroll, _) => Purpose::Hover,
            (_, Some(value)) => Purpose::Slide(value),
            _ => Purpose::Press,
        }
    }

    fn find(&self, scene: &Scene) -> Result<Target> {
        let found = Target::find(scene, &self.asked.place(), self.purpose());
        found.map_err(|error| if self.asked.is_drag() { error.within("from") } else { error })
    }

    /// Where it ends, if it is a drag. The window in which it starts gets all of it.
    fn destination(&self, scene: &Scene, from: Spot) -> Result<Option<Spot>> {
        if let Some(to) = &self.asked.to {
            let spot = aim::destination(scene, to).map_err(|error| error.within("to"))?;
            return Ok(Some(spot.seen_from(from.window)));
        }
        let relative: Option<Vector2> = self.asked.relative.map(Engined::engined);
        Ok(relative.map(|relative| Spot { pixel: from.pixel + relative, ..from }))
    }

    fn advance_aimed(&mut self, pointers: &mut Pointers) -> Result<Progress> {
        if let Some(hold) = self.opening.take() {
            let mut events = Vec::from_iter(hold.movement(hold.frames.into(), pointers));
            events.push(pointers.release(&hold.press));
            return Ok(Progress::Detour(events));
        }
        let scene = Scene::current()?;
        let target = match self.target.take() {
            Some(target) if target.is_unchanged() => target,
            _ => self.find(&scene)?,
        };
        let detour = match target.aim(&scene, self.purpose())? {
            Aim::At(spot) => return self.start_aimed(&scene, target, spot, pointers),
            Aim::After(detour) => detour,
        };
        if self.detours.contains(&detour) || self.detours.len() == MAX_DETOURS {
            let why = format!("not in view, and the mouse could not {}", detour.goal);
            return Err(aim::refusal(&target.name(&scene).unwrap_or_default(), &why));
        }
        self.target = Some(target);
        Ok(Progress::Detour(self.start_detour(detour, pointers)))
    }

    fn start_detour(&mut self, detour: Detour, pointers: &mut Pointers) -> Vec<Event> {
        let Detour { spot, button, factor, count, .. } = detour;
        self.detours.push(detour);
        let asked = InputEvent { factor: Some(factor.into()), ..InputEvent::default() };
        if button != MouseButton::LEFT || count > 1 {
            return quick_clicks(&asked, button, count, spot, pointers);
        }
        let motion = pointers.move_mouse(&asked, spot);
        let press = pointers.mouse_button(&asked, spot, true);
        let movement = Movement::of_click(spot).map(|movement| (asked, movement));
        self.opening = Some(Hold { press: press.clone(), frames: 1, movement });
        vec![motion, press]
    }

    fn start_aimed(&self, scene: &Scene, target: Target, spot: Spot, pointers: &mut Pointers) -> Result<Progress> {
        // Here `relative` is the whole way, and not that of one event.
        let asked = InputEvent { relative: None, ..self.asked.clone() };
        if asked.r#type == InputKind::Scroll {
            let wheel = match asked.direction.unwrap_or_default() {
                ScrollDirection::Up => MouseButton::WHEEL_UP,
                ScrollDirection::Down => MouseButton::WHEEL_DOWN,
                ScrollDirection::Left => MouseButton::WHEEL_LEFT,
                ScrollDirection::Right => MouseButton::WHEEL_RIGHT,
            };
            let notches = asked.amount.unwrap_or(1).into();
            return Ok(Progress::Started(quick_clicks(&asked, wheel, notches, spot, pointers), None));
        }
        if let Target::Slider(bar, value) = &target
            && bar.is_class("ScrollBar")
        {
            let (wheel, notches) = aim::slider::wheel_turn(bar, *value);
            let turn = InputEvent { factor: Some(notches), ..InputEvent::default() };
            return Ok(Progress::Started(quick_clicks(&turn, wheel, (notches > 0.0).into(), spot, pointers), None));
        }
        let destination = self.destination(scene, spot)?;
        let mut events = Vec::new();
        let press = if asked.r#type == InputKind::Touch {
            pointers.touch(&asked, spot, true)
        } else {
            events.push(pointers.move_mouse(&asked, spot));
            // A tree acts on the item that the first click of the two has selected.
            if asked.double_click == Some(true) && target.is_item() {
                let first = pointers.mouse_button(&InputEvent { double_click: None, ..asked.clone() }, spot, true);
                events.extend([first.clone(), pointers.release(&first)]);
            }
            pointers.mouse_button(&asked, spot, true)
        };
        events.push(press.clone());
        let movement = match (destination, target) {
            (Some(to), _) => Some(Movement::Drag { from: spot, to }),
            (_, Target::Slider(slider, value)) => Some(Movement::Slide { slider, value }),
            _ => Movement::of_click(spot),
        };
        let frames = asked.held_frames().unwrap_or(1);
        let movement = movement.map(|movement| (asked, movement));
        Ok(Progress::Started(events, Some(Hold { press, frames, movement })))
    }
}

/// Clicks or notches of the wheel that are over within the frame.
fn quick_clicks(asked: &InputEvent, button: MouseButton, count: i32, at: Spot, pointers: &mut Pointers) -> Vec<Event> {
    let asked = InputEvent { button_index: u8::try_from(button.ord()).ok(), ..asked.clone() };
    let mut events = vec![pointers.move_mouse(&asked, at)];
    for _ in 0..count {
        let press = pointers.mouse_button(&asked, at, true);
        events.extend([press.clone(), pointers.release(&press)]);
    }
    events
}

/// For the kinds that are one of the engine's own events, or typing.
fn start_plain(asked: &InputEvent, pointers: &mut Pointers) -> Result<Progress> {
    let spot = asked.position.map_or(pointers.place_of(asked), |position| Spot::in_main_window(position.engined()));
    let is_pressed = asked.pressed != Some(false);
    let only = |event| Ok(Progress::Started(vec![event], None));
    let press = match asked.r#type {
        InputKind::Action => events::with(events::action(asked)?, "pressed", is_pressed),
        InputKind::Key => events::with(events::key(asked)?, "pressed", is_pressed),
        InputKind::JoypadButton => events::with(events::create("InputEventJoypadButton", asked), "pressed", is_pressed),
        InputKind::MouseButton => pointers.mouse_button(asked, spot, is_pressed),
        InputKind::ScreenTouch => pointers.touch(asked, spot, is_pressed),
        InputKind::JoypadMotion if asked.hold_frames.is_some() => events::create("InputEventJoypadMotion", asked),
        InputKind::JoypadMotion => return only(events::create("InputEventJoypadMotion", asked)),
        InputKind::MouseMotion => return only(pointers.move_mouse(asked, spot)),
        InputKind::ScreenDrag => return only(pointers.move_finger(asked, spot)),
        _ => return Ok(Progress::Started(events::typing(asked.text.as_deref().unwrap_or_default())?, None)),
    };
    let hold = asked.held_frames().map(|frames| Hold { press: press.clone(), frames, movement: None });
    Ok(Progress::Started(vec![press], hold))
}

impl Movement {
    /// A click on an item of a menu stays where it is.
    fn of_click(spot: Spot) -> Option<Self> {
        if aim::beside_menu(spot).is_none() { Some(Self::StepAside) } else { None }
    }
}

impl Hold {
    /// How it moves, so many frames after its press. A drag arrives a frame before it lets go.
    pub(super) fn movement(&self, elapsed: u64, pointers: &mut Pointers) -> Option<Event> {
        let (asked, movement) = self.movement.as_ref()?;
        let spot = match movement {
            Movement::Drag { from, to } if elapsed < self.frames.into() => {
                let progress = elapsed as f32 / (self.frames - 1) as f32;
                Spot { pixel: from.pixel.lerp(to.pixel, progress), ..*from }
            }
            Movement::Slide { slider, value } if elapsed == 1 => aim::slider::correction(slider, *value)?,
            Movement::StepAside if elapsed == u64::from(self.frames) => aim::beside_menu(pointers.place_of(asked))?,
            _ => return None,
        };
        let is_finger = asked.r#type == InputKind::Touch;
        Some(if is_finger { pointers.move_finger(asked, spot) } else { pointers.move_mouse(asked, spot) })
    }
}
