//! Which slider a label stands for, and where on it a value lies.

use std::iter::successors;

use didi_core::{Error, Result};
use godot::{
    classes::{Control, Slider},
    prelude::*,
};

use super::{Spot, Target, layout};
use crate::{
    base::scene::{Scene, branch},
    handlers::space::{controls::is_shown, widgets::Widget},
};

/// A slider above or below a label is that label's if it is within this many of the label's heights.
const NEAR_LINES: f32 = 2.0;

pub(super) fn target(scene: &Scene, found: &Target, value: f64) -> Result<Target> {
    let slider = meant_by(scene, found).ok_or_else(|| {
        let name = found.name(scene).unwrap_or_else(|| "A position".into());
        Error::invalid("value", format!("{name} is no slider, and has none beside it. Give one as target_node."))
    })?;
    let (least, most) = (slider.get_min(), slider.get_max());
    if !(least..=most).contains(&value) {
        return Err(Error::invalid("value", format!("{} goes from {least} to {most}.", scene.path_of(&slider))));
    }
    Ok(Target::Slider(slider, value))
}

/// The slider that this is, or is the label of.
pub(super) fn meant_by(scene: &Scene, target: &Target) -> Option<Gd<Slider>> {
    let Target::Widget(Widget::Control(control), _) = target else { return None };
    let label = match control.clone().try_cast() {
        Ok(slider) => return Some(slider),
        Err(label) => label,
    };
    let sliders_in = |top: &Gd<Node>| {
        let controls = branch::all_nodes(top).filter_map(|node| node.try_cast::<Control>().ok());
        let near = controls.filter(|it| it.get_viewport() == label.get_viewport() && is_shown(scene, it));
        Vec::from_iter(near.filter_map(|control| control.try_cast::<Slider>().ok()))
    };
    let declared = sliders_in(&scene.root).into_iter().find(|slider| names_as_label(slider, &label));
    declared.or_else(|| {
        let branches = successors(Some(label.clone().upcast::<Node>()), |node| node.get_parent());
        let nearest_group = branches.map(|top| sliders_in(&top)).find(|sliders| !sliders.is_empty())?;
        let placed = nearest_group.into_iter().filter_map(|slider| Some((Nearness::of(&label, &slider)?, slider)));
        Some(placed.min_by_key(|(nearness, _)| *nearness)?.1)
    })
}

fn names_as_label(slider: &Gd<Slider>, label: &Gd<Control>) -> bool {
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
    fn of(label: &Gd<Control>, slider: &Gd<Slider>) -> Option<Self> {
        let (text, track) = (label.get_global_rect(), slider.get_global_rect());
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
    fn of(slider: &Gd<Slider>) -> Self {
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
fn ratio_of(slider: &Gd<Slider>, value: f64) -> f32 {
    let is_exponential = slider.is_ratio_exp() && slider.get_min() >= 0.0;
    let scaled = |value: f64| if is_exponential && value > 0.0 { value.log2() } else { value };
    let range = scaled(slider.get_max()) - scaled(slider.get_min());
    if range > 0.0 { ((scaled(value) - scaled(slider.get_min())) / range).clamp(0.0, 1.0) as f32 } else { 0.0 }
}

/// The whole pixel of the slider that is nearest to a value. The slider takes no finer a press.
fn pixel_of(slider: &Gd<Slider>, value: f64) -> Vector2 {
    let track = Track::of(slider);
    let point = track.start + track.run * ratio_of(slider, value);
    point.round().coord_min(slider.get_size().floor() - Vector2::ONE).coord_max(Vector2::ZERO)
}

/// In the middle of its pixel, so that no rounding on the way moves it to another.
pub(super) fn press_point(slider: &Gd<Slider>, value: f64) -> Vector2 {
    pixel_of(slider, value) + Vector2::splat(0.5)
}

/// Where to move after that press, if it has missed the value. A held slider follows fractions of a pixel.
pub(in crate::handlers::game) fn correction(slider: &Gd<Slider>, value: f64) -> Option<Spot> {
    if !slider.is_instance_valid() || !slider.is_inside_tree() {
        return None;
    }
    let error = value - slider.get_value();
    if error.abs() <= slider.get_step() / 2.0 {
        return None;
    }
    let missing = ratio_of(slider, value) - slider.get_as_ratio() as f32;
    Spot::on_control(&slider.clone().upcast(), pixel_of(slider, value) + Track::of(slider).run * missing)
}
