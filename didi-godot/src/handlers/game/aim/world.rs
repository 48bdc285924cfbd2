//! Where 2D and 3D nodes, and points of their worlds, are on the screen.

use didi_core::{Error, Remedy, Result};
use didi_tools::value::Point;
use godot::{
    classes::{
        CanvasItem, CollisionPolygon2D, Polygon2D, Sprite2D, SubViewport, TouchScreenButton, Viewport, VisualInstance3D,
    },
    prelude::*,
};

use super::{Purpose, Spot, cover, refusal};
use crate::base::{
    places::{Engined, Plain},
    scene::{Scene, branch},
};

/// `neighbour` is any node of the world that is meant.
pub(super) fn spot_of_point(scene: &Scene, point: Point, neighbour: Option<Gd<Node>>) -> Result<Spot> {
    let name = "That world_position";
    let node = neighbour.unwrap_or_else(|| filmed_world(scene, point.dimension()));
    let viewport = node.get_viewport().ok_or_else(|| refuse(name, "in no window"))?;
    let seen = if point.dimension() == 3 {
        project(&viewport, point.engined(), name)?
    } else {
        let canvas = node.try_cast::<CanvasItem>().map(|item| item.get_canvas_transform());
        let point: Vector2 = point.engined();
        canvas.unwrap_or_else(|_| viewport.get_canvas_transform()) * point
    };
    spot_in(&viewport, seen, name)
}

/// The main window, unless only a viewport inside it has a camera.
fn filmed_world(scene: &Scene, dimension: u8) -> Gd<Node> {
    let has_camera = |node: &Gd<Node>| {
        let Ok(viewport) = node.clone().try_cast::<Viewport>() else { return false };
        let is_shown = *node == scene.root || node.clone().try_cast::<SubViewport>().is_ok();
        let has_camera = match dimension {
            3 => viewport.get_camera_3d().is_some(),
            _ => viewport.get_camera_2d().is_some(),
        };
        is_shown && has_camera && cover::native_window(&viewport).is_some()
    };
    branch::nodes(&scene.root).find(has_camera).unwrap_or_else(|| scene.root.clone())
}

pub(super) fn spot_of_node(scene: &Scene, node: &Gd<Node>, purpose: Purpose) -> Result<Spot> {
    let name = scene.path_of(node);
    let viewport = node.get_viewport().ok_or_else(|| refuse(&name, "in no window"))?;
    if is_hidden(node) {
        return Err(refuse(&name, "hidden"));
    }
    let part = shape_of(node).unwrap_or_else(|| node.clone());
    let seen = match (part.clone().try_cast::<Node2D>(), part.try_cast::<Node3D>()) {
        (Ok(flat), _) => flat.get_global_transform_with_canvas() * middle_2d(&flat),
        (_, Ok(solid)) => project(&viewport, solid.to_global(middle_3d(&solid)), &name)?,
        _ => {
            let message =
                format!("{name} is a {}, which has no place. Name a control, or a 2D or 3D node.", node.get_class());
            return Err(Error::invalid("target_node", message));
        }
    };
    let spot = spot_in(&viewport, seen, &name)?;
    match obstacle(scene, node, &viewport, spot) {
        Some(obstacle) if purpose != Purpose::Hover => {
            let why = format!("behind {}, which takes the click", scene.path_of(&obstacle));
            let remedy = Remedy::none("Move that out of the way. To click there all the same, give this position.");
            Err(refusal(&name, &why).remedied(remedy).with("position", spot.pixel.plain()))
        }
        _ => Ok(spot),
    }
}

fn is_hidden(node: &Gd<Node>) -> bool {
    match node.clone().try_cast::<CanvasItem>() {
        Ok(item) => !item.is_visible_in_tree(),
        Err(other) => other.try_cast::<Node3D>().is_ok_and(|solid| !solid.is_visible_in_tree()),
    }
}

fn is_body(node: &Gd<Node>) -> bool {
    node.is_class("CollisionObject2D") || node.is_class("CollisionObject3D")
}

/// The engine picks a body by its shapes, which need not cover its origin.
fn shape_of(node: &Gd<Node>) -> Option<Gd<Node>> {
    if !is_body(node) {
        return None;
    }
    let classes = ["CollisionShape2D", "CollisionPolygon2D", "CollisionShape3D", "CollisionPolygon3D"];
    let is_shape = |child: &Gd<Node>| classes.iter().any(|class| child.is_class(*class));
    node.get_children().iter_shared().find(|child| is_shape(child) && !child.get("disabled").booleanize())
}

fn middle_2d(node: &Gd<Node2D>) -> Vector2 {
    let average =
        |corners: PackedVector2Array| corners.as_slice().iter().copied().sum::<Vector2>() / corners.len().max(1) as f32;
    if let Ok(sprite) = node.clone().try_cast::<Sprite2D>() {
        sprite.get_rect().center()
    } else if let Ok(polygon) = node.clone().try_cast::<Polygon2D>() {
        average(polygon.get_polygon()) + polygon.get_offset()
    } else if let Ok(polygon) = node.clone().try_cast::<CollisionPolygon2D>() {
        average(polygon.get_polygon())
    } else if let Ok(button) = node.clone().try_cast::<TouchScreenButton>() {
        super::layout::icon_size(button.get_texture_normal()) / 2.0
    } else {
        Vector2::ZERO
    }
}

fn middle_3d(node: &Gd<Node3D>) -> Vector3 {
    node.clone().try_cast::<VisualInstance3D>().map_or(Vector3::ZERO, |visual| visual.get_aabb().center())
}

fn project(viewport: &Gd<Viewport>, point: Vector3, name: &str) -> Result<Vector2> {
    let camera = viewport.get_camera_3d().ok_or_else(|| refuse(name, "in a world without a current Camera3D"))?;
    if camera.is_position_behind(point) {
        return Err(refuse(name, "behind the camera"));
    }
    Ok(camera.unproject_position(point))
}

fn spot_in(viewport: &Gd<Viewport>, point: Vector2, name: &str) -> Result<Spot> {
    if !viewport.get_visible_rect().contains_point(point) {
        return Err(refuse(name, "outside the camera's view"));
    }
    Spot::in_viewport(viewport, point).ok_or_else(|| refuse(name, "in a viewport that no SubViewportContainer shows"))
}

/// What would have the click instead. A node that is no body reads the mouse in its script, where a plain control
/// in front of it may not matter.
fn obstacle(scene: &Scene, node: &Gd<Node>, viewport: &Gd<Viewport>, spot: Spot) -> Option<Gd<Node>> {
    if let Some(modal) = cover::modal(scene).filter(|modal| !modal.is_ancestor_of(node)) {
        return Some(modal.upcast());
    }
    let landing = cover::landing(scene, viewport, spot)?;
    if landing.viewport != *viewport {
        return Some(landing.control.map_or(landing.viewport.upcast(), Gd::upcast));
    }
    let last = cover::receivers(&landing.control?).pop()?;
    let is_in_the_way = cover::stops_clicks(&last) && (is_body(node) || last.is_class("BaseButton"));
    if is_in_the_way && !node.is_ancestor_of(&last) { Some(last.upcast()) } else { None }
}

fn refuse(name: &str, why: &str) -> Error {
    refusal(name, why).remedied(Remedy::call("viewport_capture_frame", "It shows what is in view."))
}
