use didi_core::{Error, Plan, Result};
use didi_tools::vision::{CameraPlaced, CameraPose, DebugDraw, DebugDrawSet, SetCameraTransform, ToggleDebugDraw};
use godot::{classes::Camera3D, prelude::*};

use crate::{
    base::{
        places::{Engined, Plain},
        planned::Planned,
        property::Assignment,
        scene::Scene,
    },
    editor::{MenuItem, Prepared, internals::DEBUG_ITEMS},
};

fn pose(camera: &Gd<Camera3D>) -> CameraPose {
    CameraPose {
        position: camera.get_position().plain(),
        rotation_degrees: camera.get_rotation_degrees().plain(),
        fov: camera.get_fov(),
    }
}

/// The rotation with which a camera at `position` in its parent faces `target` in the world.
fn rotation_towards(camera: &Gd<Camera3D>, position: Vector3, target: Vector3) -> Result<Vector3> {
    let parent = camera.get_parent_node_3d().map_or(Transform3D::IDENTITY, |parent| parent.get_global_transform());
    let direction = target - parent * position;
    let facing = crate::base::places::facing(direction, Vector3::UP)
        .or_else(|| crate::base::places::facing(direction, Vector3::FORWARD));
    let facing = if parent.basis.determinant() == 0.0 { None } else { facing };
    let facing = facing.ok_or_else(|| Error::invalid("look_at", "The camera is at that point."))?;
    Ok((parent.basis.orthonormalized().inverse() * facing).get_euler_with(camera.get_rotation_order()))
}

pub(super) fn place_camera(op: SetCameraTransform, scene: &Scene) -> Result<Prepared<CameraPlaced>> {
    let camera: Gd<Camera3D> = scene.editable_as(&op.camera_path, "camera_path")?;
    let position: Vector3 = op.position.engined();
    let looking = op.look_at.map(|target| rotation_towards(&camera, position, target.engined())).transpose()?;
    let values = [
        ("position", Some(position.to_variant())),
        ("rotation_degrees", op.rotation_degrees.map(Engined::engined)),
        ("rotation", looking.map(Variant::from)),
        ("fov", op.fov.map(Variant::from)),
    ];
    let assignment = |(property, value): (&str, Option<Variant>)| {
        Some(Assignment { object: camera.clone().upcast(), property: property.into(), value: value? })
    };
    let assignments = Vec::from_iter(values.into_iter().filter_map(assignment));
    let camera_path = scene.path_of(&camera);
    let old = pose(&camera);

    Ok(Prepared::new("Place camera", Plan::changing(&camera_path, &old), move |action| {
        action.assign(&assignments);
        Ok(CameraPlaced { camera_path, old, new: pose(&camera) })
    }))
}

fn debug_draw() -> Result<DebugDraw> {
    let [collision_shapes, navigation_mesh] =
        DEBUG_ITEMS.map(|name| MenuItem::of_debug_menu(name).map(|item| item.is_checked()));
    Ok(DebugDraw { collision_shapes: collision_shapes?, navigation_mesh: navigation_mesh? })
}

pub(super) async fn toggle_debug_draw(op: ToggleDebugDraw) -> Result<Planned<DebugDrawSet>> {
    let previous = debug_draw()?;
    Ok(Planned::new(Plan::changing("the Debug menu", &previous), async move {
        for (name, wanted) in DEBUG_ITEMS.into_iter().zip([op.collision_shapes, op.navigation_mesh]) {
            let item = MenuItem::of_debug_menu(name)?;
            if wanted == Some(!item.is_checked()) {
                item.press();
            }
        }
        Ok(DebugDrawSet {
            previous,
            observed: debug_draw()?,
            effective_scope: "future_games_run_from_editor".into(),
            rollback: "explicit_restore".into(),
        })
    }))
}
