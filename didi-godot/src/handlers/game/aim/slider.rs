//! Which slider a label stands for, and where on it a value lies.

use std::iter::successors;

use didi_core::{Error, Result};
use godot::{
    classes::{Control, Range},
    global::MouseButton,
    prelude::*,
};

use super::{Spot, Target, layout, reach::NOTCHES_PER_PAGE};
use crate::{
    base::scene::{Scene, branch},
    handlers::space::{controls::is_shown, widgets::Widget},
};

/// A slider above or below a label is that label's if it is within this many of the label's heights.
const NEAR_LINES: f32 = 2.0;
/// A scroll bar without a page goes from end to end in this many notches of the wheel.
const NOTCHES_PER_RANGE: f64 = 16.0;

pub(super) fn target(scene: &Scene, found: &Target, value: f64) -> Result<Target> {
    let slider = meant_by(scene, found).ok_or_else(|| {
        let name = found.name(scene).unwrap_or_else(|| "A position".into());
        Error::invalid("value", format!("{name} is no slider, and has none beside it. Give one as target_node."))
    })?;
    let least = slider.get_min();
    let most = slider.get_max() - slider.get_page();
    if !(least..=most).contains(&value) {
        return Err(Error::invalid("value", format!("{} goes from {least} to {most}.", scene.path_of(&slider))));
    }
    Ok(Target::Slider(slider, value))
}

/// The slider that this is, or is the label of.
pub(super) fn meant_by(scene: &Scene, target: &Target) -> Option<Gd<Range>> {
    let Target::Widget(Widget::Control(label), _) = target else { return None };
    if let Some(slider) = as_slider(label) {
        return Some(slider);
    }
    let sliders_in = |top: &Gd<Node>| {
        let controls = branch::all_nodes(top).filter_map(|node| node.try_cast::<Control>().ok());
        let near = controls.filter(|it| it.get_viewport() == label.get_viewport() && is_shown(scene, it));
        Vec::from_iter(near.filter_map(|control| as_slider(&control)))
    };
    let declared = sliders_in(&scene.root).into_iter().find(|slider| names_as_label(slider, label));
    declared.or_else(|| {
        let branches = successors(Some(label.clone().upcast::<Node>()), |node| node.get_parent());
        let nearest_group = branches.map(|top| sliders_in(&top)).find(|sliders| !sliders.is_empty())?;
        let placed = nearest_group.into_iter().filter_map(|slider| Some((Nearness::of(label, &slider)?, slider)));
        Some(placed.min_by_key(|(nearness, _)| *nearness)?.1)
    })
}

/// A scroll bar counts if a game has added it, and not if it is part of a list.
fn as_slider(control: &Gd<Control>) -> Option<Gd<Range>> {
    let node = control.clone().upcast::<Node>();
    let is_added = || node.get_parent().is_some_and(|parent| parent.get_children().contains(&node));
    let slides = node.is_class("Slider") || (node.is_class("ScrollBar") && is_added());
    if slides { node.try_cast().ok() } else { None }
}

/// How to turn the wheel, and by how many notches, to bring a scroll bar to a value. A press would only page it.
pub(in crate::handlers::game) fn wheel_turn(bar: &Gd<Range>, value: f64) -> (MouseButton, f64) {
    let notch = if bar.get_page() > 0.0 {
        bar.get_page() / NOTCHES_PER_PAGE
    } else {
        (bar.get_max() - bar.get_min()) / NOTCHES_PER_RANGE
    };
    let distance = value - bar.get_value();
    let button = if distance > 0.0 { MouseButton::WHEEL_DOWN } else { MouseButton::WHEEL_UP };
    (button, if is_at(bar, value) { 0.0 } else { distance.abs() / notch })
}

fn is_at(slider: &Gd<Range>, value: f64) -> bool {
    (value - slider.get_value()).abs() <= slider.get_step() / 2.0
}

fn names_as_label(slider: &Gd<Range>, label: &Gd<Control>) -> bool {
    let paths = slider.get_accessibility_labeled_by_nodes();
    paths.iter_shared().any(|path| slider.get_node_or_null(&path) == Some(label.clone().upcast()))
}

/// The nearest sorts first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Nearness {
    is_in_another_row: bool,
    gap: i32,
    precedes_label: bool,
}

impl Nearness {
    /// Nothing, unless the slider is in the label's row, or just above or below it.
    fn of(label: &Gd<Control>, slider: &Gd<Range>) -> Option<Self> {
        let text = label.get_global_rect();
        let track = slider.get_global_rect();
        let gaps = (track.position - text.end()).coord_max(text.position - track.end());
        let is_in_row = gaps.y < 0.0;
        let is_stacked = gaps.x < 0.0 && gaps.y <= text.size.y * NEAR_LINES;
        if !is_in_row && !is_stacked {
            return None;
        }
        let gap = gaps.x.max(gaps.y).round() as i32;
        Some(Self { is_in_another_row: !is_in_row, gap, precedes_label: label.is_greater_than(slider) })
    }
}

/// The line on which the middle of a slider's grabber moves, in the slider's coordinates.
struct Track {
    /// Where the least value is.
    start: Vector2,
    /// From there to the greatest.
    run: Vector2,
}

impl Track {
    fn of(slider: &Gd<Range>) -> Self {
        let size = slider.get_size();
        let overhangs = slider.get_theme_constant("center_grabber") != 0;
        let grabber =
            if overhangs { Vector2::ZERO } else { layout::icon_size(slider.get_theme_icon("grabber_highlight")) };
        let run = if slider.is_class("VSlider") {
            Vector2::UP * (size.y - grabber.y)
        } else if slider.is_layout_rtl() {
            Vector2::LEFT * (size.x - grabber.x)
        } else {
            Vector2::RIGHT * (size.x - grabber.x)
        };
        Self { start: (size - run) / 2.0, run }
    }
}

/// How far along its track a value is, from 0 to 1.
fn ratio_of(slider: &Gd<Range>, value: f64) -> f32 {
    let is_exponential = slider.is_ratio_exp() && slider.get_min() >= 0.0;
    let scaled = |value: f64| if is_exponential && value > 0.0 { value.log2() } else { value };
    let range = scaled(slider.get_max()) - scaled(slider.get_min());
    if range > 0.0 { ((scaled(value) - scaled(slider.get_min())) / range).clamp(0.0, 1.0) as f32 } else { 0.0 }
}

/// The whole pixel of the slider that is nearest to a value. The slider takes no finer a press.
fn pixel_of(slider: &Gd<Range>, value: f64) -> Vector2 {
    let track = Track::of(slider);
    let point = track.start + track.run * ratio_of(slider, value);
    point.round().coord_min(slider.get_size().floor() - Vector2::ONE).coord_max(Vector2::ZERO)
}

/// In the middle of its pixel, so that no rounding on the way moves it to another.
pub(super) fn press_point(slider: &Gd<Range>, value: f64) -> Vector2 {
    if slider.is_class("ScrollBar") { slider.get_size() / 2.0 } else { pixel_of(slider, value) + Vector2::splat(0.5) }
}

/// Where to move after that press, if it has missed the value. A held slider follows fractions of a pixel.
pub(in crate::handlers::game) fn correction(slider: &Gd<Range>, value: f64) -> Option<Spot> {
    if !slider.is_instance_valid() || !slider.is_inside_tree() || is_at(slider, value) {
        return None;
    }
    let missing = ratio_of(slider, value) - slider.get_as_ratio() as f32;
    Spot::on_control(&slider.clone().upcast(), pixel_of(slider, value) + Track::of(slider).run * missing)
}
