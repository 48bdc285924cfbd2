//! What would take a click at a point.

use std::iter::successors;

use godot::{
    classes::{CanvasItem, Control, SubViewport, Viewport, Window, control::MouseFilter, window::Flags},
    prelude::*,
};

use super::Spot;
use crate::{
    base::scene::{Scene, branch},
    handlers::space::controls::hits_among,
};

/// Where a click ends up.
pub(super) struct Landing {
    pub viewport: Gd<Viewport>,
    /// Without one, the click goes on to the viewport's world.
    pub control: Option<Gd<Control>>,
}

/// The viewport, and those that it is drawn in, up to a window of the desktop.
fn outwards(viewport: &Gd<Viewport>) -> impl Iterator<Item = Gd<Viewport>> + use<> {
    successors(Some(viewport.clone()), |viewport| {
        let parent = viewport.get_parent()?;
        let is_drawn_there = match viewport.clone().try_cast::<Window>() {
            Ok(window) => window.is_embedded(),
            Err(_) => parent.is_class("SubViewportContainer"),
        };
        if is_drawn_there { parent.get_viewport() } else { None }
    })
}

/// The window of the desktop that shows this viewport.
pub(super) fn native_window(viewport: &Gd<Viewport>) -> Option<Gd<Window>> {
    outwards(viewport).last()?.try_cast().ok()
}

/// The spot in the viewport's own coordinates, if it lies in the viewport.
pub(super) fn point_in(viewport: &Gd<Viewport>, spot: Spot) -> Option<Vector2> {
    let to_screen = viewport.get_screen_transform();
    if to_screen.determinant() == 0.0 {
        return None;
    }
    let point = to_screen.affine_inverse() * spot.pixel;
    viewport.get_visible_rect().contains_point(point).then_some(point)
}

/// A tooltip is a window too, but one that the mouse goes through.
fn takes_mouse(window: &Gd<Window>) -> bool {
    window.is_visible() && !window.get_flag(Flags::MOUSE_PASSTHROUGH)
}

/// The open dialog or popup that keeps clicks from everything else.
pub(super) fn modal(scene: &Scene) -> Option<Gd<Window>> {
    let windows = branch::all_nodes(&scene.root).filter_map(|node| node.try_cast::<Window>().ok());
    windows.filter(|window| takes_mouse(window) && (window.is_exclusive() || window.is_class("Popup"))).last()
}

/// The control, and the controls above it that it moves with.
pub(super) fn line(control: &Gd<Control>) -> impl Iterator<Item = Gd<Control>> + use<> {
    let items = successors(Some(control.clone().upcast::<CanvasItem>()), |item| {
        if item.is_set_as_top_level() { None } else { item.get_parent()?.try_cast().ok() }
    });
    items.filter_map(|item| item.try_cast().ok())
}

/// The controls that are offered a click on this one, up to the first that stops it.
pub(super) fn receivers(control: &Gd<Control>) -> Vec<Gd<Control>> {
    let mut receivers = Vec::new();
    for above in line(control) {
        let is_last = stops_clicks(&above);
        receivers.push(above);
        if is_last {
            break;
        }
    }
    receivers
}

pub(super) fn stops_clicks(control: &Gd<Control>) -> bool {
    control.get_mouse_filter_with_override() == MouseFilter::STOP
}

/// Follows a click from the window that shows `near`, through embedded windows and viewports. Nothing, if the spot
/// is outside that window.
pub(super) fn landing(scene: &Scene, near: &Gd<Viewport>, spot: Spot) -> Option<Landing> {
    let mut viewport = native_window(near)?.upcast::<Viewport>();
    point_in(&viewport, spot)?;
    loop {
        if let Some(window) = embedded_window_at(&viewport, spot) {
            viewport = window.upcast();
            continue;
        }
        let control = control_at(scene, &viewport, spot);
        match control.as_ref().and_then(|container| inner_viewport(container, near)) {
            Some(inner) => viewport = inner.upcast(),
            None => return Some(Landing { viewport, control }),
        }
    }
}

/// The embedded menu that is open at this spot.
pub(super) fn menu_at(scene: &Scene, spot: Spot) -> Option<Gd<Window>> {
    if spot.window != 0 {
        return None;
    }
    let main = scene.root.get_viewport()?;
    embedded_window_at(&main, spot).filter(|window| window.is_class("PopupMenu"))
}

fn embedded_window_at(viewport: &Gd<Viewport>, spot: Spot) -> Option<Gd<Window>> {
    let windows = viewport.get_embedded_subwindows();
    let is_hit = |window: &Gd<Window>| takes_mouse(window) && point_in(&window.clone().upcast(), spot).is_some();
    windows.iter_shared().filter(is_hit).last()
}

/// A container hands a click to each of its viewports. The one that matters is on the way to `near`.
fn inner_viewport(container: &Gd<Control>, near: &Gd<Viewport>) -> Option<Gd<SubViewport>> {
    let mut inners = outwards(near).filter_map(|viewport| viewport.try_cast::<SubViewport>().ok());
    inners.find(|inner| inner.get_parent() == Some(container.clone().upcast()) && !inner.is_input_disabled())
}

fn control_at(scene: &Scene, viewport: &Gd<Viewport>, spot: Spot) -> Option<Gd<Control>> {
    let is_own = |node: &Gd<Node>| node.is_class("Control") && node.get_viewport().as_ref() == Some(viewport);
    let controls = Vec::from_iter(branch::all_nodes(&viewport.clone().upcast()).filter(is_own));
    let point = scene.root.get_viewport()?.get_screen_transform().affine_inverse() * spot.pixel;
    // The engine offers a click by order in the tree, whatever the z index.
    let hits = hits_among(scene, &controls, point, false);
    let topmost = hits.into_iter().max_by_key(|hit| (hit.canvas_layer, hit.draw_order))?;
    controls.get(topmost.draw_order)?.clone().try_cast().ok()
}

/// Whether `one` is drawn over `other`, which is in the same viewport.
pub(super) fn is_in_front(one: &Gd<Control>, other: &Gd<Control>) -> bool {
    let layer = |control: &Gd<Control>| control.get_canvas_layer_node().map_or(0, |layer| layer.get_layer());
    if layer(one) == layer(other) { one.is_greater_than(other) } else { layer(one) > layer(other) }
}
