//! From a place as it is asked for to a point of a window, and what a person would do to get there.

mod cover;
mod layout;
mod reach;
pub(super) mod slider;
mod text;
mod world;

use didi_core::{Error, Remedy, Result, Status};
use didi_tools::runtime::Place;
use godot::{
    classes::{Control, DisplayServer, Range, Viewport},
    global::MouseButton,
    prelude::*,
};

use crate::{
    base::{places::Engined, scene::Scene},
    handlers::space::widgets::{Caption, SEPARATOR, Widget},
};

/// A point of one of the desktop's windows. An embedded window is part of the one around it.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Spot {
    /// As the display server numbers them. The main window is 0.
    pub window: i32,
    pub pixel: Vector2,
}

impl Spot {
    pub(super) fn in_main_window(pixel: Vector2) -> Self {
        Self { window: 0, pixel }
    }

    /// Where a point of a viewport is drawn. Nowhere, if the viewport only fills a texture.
    fn in_viewport(viewport: &Gd<Viewport>, point: Vector2) -> Option<Self> {
        let window = cover::native_window(viewport)?;
        Some(Self { window: window.get_window_id(), pixel: viewport.get_screen_transform() * point })
    }

    fn on_control(control: &Gd<Control>, point: Vector2) -> Option<Self> {
        Self::in_viewport(&control.get_viewport()?, control.get_global_transform_with_canvas() * point)
    }

    /// The same point, measured from the corner of another window.
    pub(super) fn seen_from(self, window: i32) -> Self {
        if window == self.window {
            return self;
        }
        let corner = |window| DisplayServer::singleton().window_get_position_ex().window_id(window).done();
        Self { window, pixel: self.pixel + (corner(self.window) - corner(window)).to_vector2() }
    }
}

/// What the pointer goes somewhere for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Press,
    /// To press a slider at this value.
    Slide(f64),
    /// To turn the wheel or to let go, which can be done over anything.
    Hover,
}

/// What a place stands for.
#[derive(Clone)]
pub(super) enum Target {
    Pixel(Spot),
    /// With the caption that it had when it was found.
    Widget(Widget, Caption),
    /// Or a scroll bar that a game uses as one.
    Slider(Gd<Range>, f64),
    /// A 2D or 3D node.
    Node(Gd<Node>),
}

/// What the pointer does next.
pub(super) enum Aim {
    At(Spot),
    After(Detour),
}

/// Clicks or turns of the wheel that bring a target into view.
#[derive(Clone, PartialEq)]
pub(super) struct Detour {
    pub spot: Spot,
    pub button: MouseButton,
    /// How many notches one turn of the wheel stands for.
    pub factor: f32,
    pub count: i32,
    /// What it should bring about, to follow "did not".
    pub goal: String,
}

impl Target {
    pub(super) fn find(scene: &Scene, place: &Place, purpose: Purpose) -> Result<Self> {
        let node = place.target_node.as_deref().map(|path| scene.find(path, "target_node")).transpose()?;
        let found = match (&place.text, place.world_position, node) {
            (Some(text), _, top) => text::find(scene, top, text, place.nth, purpose)?,
            (_, Some(point), node) => Self::Pixel(world::spot_of_point(scene, point, node)?),
            (.., Some(node)) => Self::of_node(node),
            _ => Self::Pixel(Spot::in_main_window(place.window_point().unwrap_or_default().engined())),
        };
        match purpose {
            Purpose::Slide(value) => slider::target(scene, &found, value),
            _ => Ok(found),
        }
    }

    fn of_node(node: Gd<Node>) -> Self {
        match node.try_cast() {
            Ok(control) => Self::of_widget(Widget::Control(control)),
            Err(node) => Self::Node(node),
        }
    }

    fn of_widget(widget: Widget) -> Self {
        let caption = widget.caption();
        Self::Widget(widget, caption)
    }

    /// Whether it is still what was found. A game may fill a menu anew as it opens.
    pub(super) fn is_unchanged(&self) -> bool {
        match self {
            Self::Pixel(_) => true,
            Self::Widget(widget, caption) => widget.exists() && widget.caption() == *caption,
            Self::Slider(slider, _) => slider.is_instance_valid() && slider.is_inside_tree(),
            Self::Node(node) => node.is_instance_valid() && node.is_inside_tree(),
        }
    }

    pub(super) fn is_item(&self) -> bool {
        matches!(self, Self::Widget(widget, _) if !matches!(widget, Widget::Control(_)))
    }

    /// For answers. A position has no name.
    pub(super) fn name(&self, scene: &Scene) -> Option<String> {
        match self {
            Self::Pixel(_) => None,
            Self::Widget(widget, _) => Some(name_of(scene, widget)),
            Self::Slider(slider, _) => Some(scene.path_of(slider)),
            Self::Node(node) => Some(scene.path_of(node)),
        }
    }

    /// It refuses a press that the target would not get.
    pub(super) fn aim(&self, scene: &Scene, purpose: Purpose) -> Result<Aim> {
        match self {
            Self::Pixel(spot) => Ok(Aim::At(*spot)),
            Self::Widget(widget, _) => reach::widget(scene, widget, purpose),
            Self::Slider(slider, value) => reach::slider(scene, slider, *value),
            Self::Node(node) => world::spot_of_node(scene, node, purpose).map(Aim::At),
        }
    }
}

/// The nearest spot outside the menu that is open at this one, if any is.
///
/// A long menu opens over the button that was pressed. Whether letting go there chooses an item depends on how much
/// real time has passed, so the mouse steps aside first.
pub(super) fn beside_menu(spot: Spot) -> Option<Spot> {
    let menu = cover::menu_at(&Scene::current().ok()?, spot)?;
    let left_edge = menu.get_screen_transform().origin.x;
    Some(Spot { pixel: Vector2::new(left_edge - 1.0, spot.pixel.y), ..spot })
}

/// Where a drag ends. It must be in view already, because the hand is busy by then.
pub(super) fn destination(scene: &Scene, place: &Place) -> Result<Spot> {
    let target = Target::find(scene, place, Purpose::Hover)?;
    match target.aim(scene, Purpose::Hover)? {
        Aim::At(spot) => Ok(spot),
        Aim::After(detour) => {
            let why = format!("not in view. First {}", detour.goal);
            Err(refusal(&target.name(scene).unwrap_or_default(), &why))
        }
    }
}

fn name_of(scene: &Scene, widget: &Widget) -> String {
    let path = scene.path_of(&widget.owner());
    match widget {
        Widget::Control(_) => path,
        _ => format!("{path}{SEPARATOR}{:.256}", widget.full_text()),
    }
}

/// `why` follows "it is".
pub(super) fn refusal(name: &str, why: &str) -> Error {
    let remedy = Remedy::call("ui_list_controls", "It shows the controls as they are now.");
    Error::new(Status::CONFLICT, format!("{name} cannot be clicked: it is {why}."), remedy).coded("not_clickable")
}
