use didi_core::{Error, Remedy, Result, Status};
use didi_tools::vision::{Pass, Photograph, Photos, ScreenSwitch, View};
use godot::{classes::Viewport, prelude::*};

use super::photographer::{self, Photographer};
use crate::{
    base::{
        engine,
        scene::{Scene, branch},
    },
    editor::screens,
};

const MIN_EDGE: f32 = 8.0;
/// What fits in one reply.
const MAX_PIXELS: f32 = 23e6;

pub(super) async fn take(op: Photograph) -> Result<Photos> {
    let scene = Scene::current_settled().await?;
    photographer::check_display(Remedy::field("scene_path"))?;
    if scene.is_game {
        let window = if op.view.is_none() { scene.root.get_viewport() } else { None };
        return shoot(
            &scene,
            window.ok_or_else(|| {
                Error::invalid("camera_identifier", "A game has only its own window. Leave this out.")
            })?,
            &op,
        );
    }
    if op.framing.needs_own_view() {
        return shoot_beside_editor(&scene, &op);
    }
    let view = op.view.unwrap_or_else(|| usual_view(&scene, &op));
    let screen = screens::name_of(view);
    if screens::shows(view) {
        return shoot_editor(view, &op);
    }
    if !op.select_main_screen {
        let message = format!("The editor's {screen} screen is hidden, so it is not drawn.");
        return Err(Error::new(Status::CONFLICT, message, Remedy::retry_with("select_main_screen", true))
            .coded("viewport_not_showing"));
    }
    let showing = screens::showing();
    screens::show(screen).await?;
    let photos = shoot_editor(view, &op);
    if let Some(previous) = &showing {
        screens::show(previous).await?;
    }
    let main_screen_restored = showing.is_some() && screens::showing() == showing;
    let switch =
        ScreenSwitch { main_screen_selected: screen.into(), previous_main_screen: showing, main_screen_restored };
    Ok(Photos { switch: Some(switch), ..photos? })
}

/// The one that is showing, unless the scene has nothing to draw there.
fn usual_view(scene: &Scene, op: &Photograph) -> View {
    let has = |class: &str| branch::nodes(&scene.root).any(|node| node.is_class(class));
    if op.passes != [Pass::Color] {
        return View::Space;
    }
    let shows_its_canvas = screens::shows(View::Canvas) && has("CanvasItem");
    if shows_its_canvas || scene.root.is_class("CanvasItem") || !has("Node3D") { View::Canvas } else { View::Space }
}

/// A view that is made for the picture needs none of the editor's screens.
fn shoot_beside_editor(scene: &Scene, op: &Photograph) -> Result<Photos> {
    let viewport = scene.root.get_viewport().ok_or_else(|| engine::refused("The scene is in no viewport."))?;
    let photos = Photographer::new()?.shoot(scene, &viewport, op)?;
    let is_3d = photos.shoot.fit.as_ref().is_some_and(|fit| fit.is_3d);
    Ok(Photos { view: Some(if is_3d { View::Space } else { View::Canvas }), ..photos })
}

fn shoot_editor(view: View, op: &Photograph) -> Result<Photos> {
    // A hidden view still has the picture that it drew last.
    if !screens::shows(view) {
        let message = format!("The editor did not show its {} screen.", screens::name_of(view));
        return Err(Error::new(Status::CONFLICT, message, Remedy::field("scene_path")).coded("viewport_not_showing"));
    }
    let editor = engine::interface()?;
    let viewport = if view == View::Space { editor.get_editor_viewport_3d() } else { editor.get_editor_viewport_2d() };
    let viewport = viewport.ok_or_else(|| engine::refused("The editor has no such view."))?;
    Ok(Photos { view: Some(view), ..shoot(&Scene::edited()?, viewport.upcast(), op)? })
}

fn shoot(scene: &Scene, viewport: Gd<Viewport>, op: &Photograph) -> Result<Photos> {
    let size = viewport.get_texture().map(|texture| texture.get_size()).unwrap_or_default();
    if size.x.min(size.y) < MIN_EDGE || size.x * size.y * op.passes.len() as f32 > MAX_PIXELS {
        let message = format!(
            "The view has {} by {} pixels. A call takes edges from {MIN_EDGE}, and {MAX_PIXELS} pixels over all passes.",
            size.x, size.y
        );
        return Err(Error::new(Status::CONFLICT, message, Remedy::field("scene_path")));
    }
    Photographer::new()?.shoot(scene, &viewport, op)
}
