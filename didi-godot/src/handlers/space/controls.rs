use std::{cmp::Reverse, iter::successors};

use didi_core::{Error, Result};
use didi_tools::space::{
    ControlFacts, ControlHit, Controls, HitTest, Hits, ListControls, ListedControl, ListedItems, Rectangle, Space,
};
use godot::{
    classes::{CanvasItem, Control, PopupMenu, Range, control::MouseFilter},
    prelude::*,
};

use super::widgets::{Widget, menu_surface};
use crate::base::{
    classes,
    places::{Engined, Plain},
    scene::{Scene, branch},
};

const MAX_TEXT_BYTES: usize = 256;
/// The classes that draw the translation of their `text`.
const TRANSLATING: [&str; 8] =
    ["Label", "Button", "CheckBox", "CheckButton", "LinkButton", "MenuButton", "OptionButton", "RichTextLabel"];

fn rectangle(rect: Rect2) -> Rectangle {
    Rectangle { position: rect.position.plain(), size: rect.size.plain() }
}

fn ancestors(node: &Gd<Node>) -> impl Iterator<Item = Gd<Node>> + use<> {
    successors(node.get_parent(), |node| node.get_parent())
}

/// A control does not look at the window that it is in.
pub(crate) fn is_shown(scene: &Scene, control: &Gd<Control>) -> bool {
    control.is_visible_in_tree() && (!scene.is_game || control.get_window().is_none_or(|window| window.is_visible()))
}

/// From a control to a game's window. Nothing, for one in a viewport that is drawn to a texture.
pub(crate) fn to_screen(control: &Gd<Control>) -> Option<Transform2D> {
    let is_placed = |node: Gd<Node>| {
        !node.is_class("SubViewport") || node.get_parent().is_some_and(|parent| parent.is_class("SubViewportContainer"))
    };
    if !ancestors(&control.clone().upcast()).all(is_placed) {
        return None;
    }
    let viewport = control.get_viewport()?;
    Some(viewport.get_screen_transform() * control.get_global_transform_with_canvas())
}

/// From a control to the viewport of the scene.
fn to_viewport(scene: &Scene, control: &Gd<Control>) -> Option<Transform2D> {
    let top = scene.root.get_viewport()?;
    if control.get_viewport()? == top {
        return Some(control.get_global_transform_with_canvas());
    }
    Some(top.get_screen_transform().affine_inverse() * scene.is_game.then(|| to_screen(control))??)
}

fn facts(scene: &Scene, control: &Gd<Control>) -> ControlFacts {
    let filter = control.get_mouse_filter_with_override();
    let is_shown = is_shown(scene, control);
    let own = Rect2::new(Vector2::ZERO, control.get_size());
    ControlFacts {
        node_path: scene.path_of(control),
        class: control.get_class().to_string(),
        global_rect: is_shown.then(|| rectangle(control.get_global_transform() * own)),
        screen_rect: (is_shown && scene.is_game)
            .then(|| to_screen(control))
            .flatten()
            .map(|place| rectangle(place * own)),
        mouse_filter: filter.as_str().to_lowercase(),
        mouse_filter_value: filter.ord(),
    }
}

fn cut(text: Option<GString>) -> (Option<String>, bool) {
    let Some(mut text) = text.map(|text| text.to_string()) else { return (None, false) };
    let is_long = text.len() > MAX_TEXT_BYTES;
    text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
    (Some(text), is_long)
}

/// What is listed, and the control that has its rectangle. The two differ for a menu, which is a window.
struct Entry {
    node: Gd<Node>,
    control: Gd<Control>,
}

/// A control is listed as itself. In a game, so are a context menu, and the message and buttons of a dialog.
fn entries(scene: &Scene, node: &Gd<Node>) -> Vec<Entry> {
    let of_control = |node: Gd<Node>| Some(Entry { control: node.clone().try_cast().ok()?, node });
    if !scene.is_game || !node.is_class("Window") {
        return Vec::from_iter(of_control(node.clone()));
    }
    if let Ok(menu) = node.clone().try_cast::<PopupMenu>() {
        // The items of any other menu are listed with what opens it.
        let surface = if Widget::opener_of(&menu).is_none() { menu_surface(&menu) } else { None };
        return Vec::from_iter(surface.map(|control| Entry { node: node.clone(), control }));
    }
    if !node.is_class("AcceptDialog") {
        return Vec::new();
    }
    let added = node.get_children();
    let all = node.get_children_ex().include_internal(true).done();
    let built_in = all.iter_shared().filter(|child| !added.contains(child) && !child.is_class("Window"));
    let parts = built_in.flat_map(|child| branch::nodes(&child));
    let has_text = |part: &Gd<Node>| part.get("text").booleanize() && !part.is_class("LineEdit");
    parts.filter(has_text).filter_map(of_control).collect()
}

fn items(node: &Gd<Node>, limit: usize) -> ListedItems {
    let mut offered = Widget::offered_by(node).into_iter().filter(|item| !item.caption().shown.is_empty());
    let mut listed = ListedItems::default();
    for item in offered.by_ref().take(limit) {
        let mut text = item.full_text();
        text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
        if item.is_selected() {
            listed.selected_items.push(text.clone());
        }
        if item.is_disabled() {
            listed.disabled_items.push(text.clone());
        }
        listed.items.push(text);
    }
    let omitted = offered.count();
    ListedItems { items_omitted: if omitted > 0 { Some(omitted) } else { None }, ..listed }
}

pub(crate) async fn list(op: ListControls) -> Result<Controls> {
    let scene = Scene::current_settled().await?;
    let top = scene.find(op.root_path.as_deref().unwrap_or("/root"), "root_path")?;
    let nodes: Vec<_> = branch::nodes(&top).collect();
    let is_wanted = |Entry { node, control }: &Entry| {
        let is_of_class = op
            .class_filter
            .as_ref()
            .is_none_or(|wanted| wanted.iter().any(|class| classes::is_a(&node.clone().upcast(), class)));
        is_of_class && (!op.visible_only || is_shown(&scene, control))
    };
    let matching: Vec<_> = nodes.iter().flat_map(|node| entries(&scene, node)).filter(is_wanted).collect();
    let listed = |Entry { node, control }: &Entry| {
        let is_secret = control.get("secret").booleanize();
        let own = if op.include_text && !is_secret { control.get("text").try_to::<GString>().ok() } else { None };
        let translates = TRANSLATING.iter().any(|class| control.get_class() == *class);
        let translated = if translates { own.as_ref().map(|own| control.atr(own)) } else { None };
        let (displayed_text, displayed_text_truncated) = cut(translated.filter(|shown| Some(shown) != own.as_ref()));
        let (text, text_truncated) = cut(own);
        let depth = ancestors(node).position(|ancestor| ancestor == top).map_or(0, |above| above + 1);
        ListedControl {
            control: ControlFacts {
                node_path: scene.path_of(node),
                class: node.get_class().to_string(),
                ..facts(&scene, control)
            },
            visible: is_shown(&scene, control),
            depth,
            text,
            text_truncated,
            displayed_text,
            displayed_text_truncated,
            value: node.clone().try_cast::<Range>().ok().map(|range| range.get_value()),
            items: if op.include_text { items(node, op.max_results) } else { ListedItems::default() },
        }
    };
    let controls: Vec<_> = matching.iter().take(op.max_results).map(listed).collect();
    Ok(Controls {
        root_path: scene.path_of(&top),
        returned_count: controls.len(),
        truncated: controls.len() < matching.len(),
        controls,
        match_count_total: matching.len(),
        traversed_nodes: nodes.len(),
        traversal_limit_hit: false,
        visible_only: op.visible_only,
        ordering: "scene_tree_order".into(),
        input_injected: false,
    })
}

/// `point`, from the control's corner, if it lies on the control.
fn locate(scene: &Scene, control: &Gd<Control>, point: Vector2) -> Option<Vector2> {
    let local = to_viewport(scene, control).filter(|place| place.determinant() != 0.0)?.affine_inverse() * point;
    let decides_itself = control.get_script().is_some_and(|script| scene.is_game || script.is_tool())
        && control.has_method("_has_point");
    let is_on = if decides_itself {
        control.clone().call("_has_point", vslice![local]).booleanize()
    } else {
        Rect2::new(Vector2::ZERO, control.get_size()).contains_point(local)
    };
    is_on.then_some(local)
}

/// The item, and those whose transform and clipping it is under.
fn line(control: &Gd<Control>) -> impl Iterator<Item = Gd<CanvasItem>> + use<> {
    successors(Some(control.clone().upcast::<CanvasItem>()), |item| {
        if item.is_set_as_top_level() {
            return None;
        }
        item.get_parent()?.try_cast().ok()
    })
}

fn z_index(control: &Gd<Control>) -> i32 {
    line(control)
        .collect::<Vec<_>>()
        .iter()
        .rev()
        .fold(0, |above, item| item.get_z_index() + if item.is_z_relative() { above } else { 0 })
}

/// An embedded window is drawn over every layer.
fn layer(scene: &Scene, control: &Gd<Control>) -> i32 {
    let is_in_window =
        scene.is_game && control.get_window().is_some_and(|window| window.upcast::<Node>() != scene.root);
    control.get_canvas_layer_node().map_or(0, |layer| layer.get_layer()) + if is_in_window { 1024 } else { 0 }
}

/// The controls at `point`, topmost first.
pub(crate) fn hits_among(scene: &Scene, nodes: &[Gd<Node>], point: Vector2, include_ignoring: bool) -> Vec<ControlHit> {
    let hit = |(draw_order, node): (usize, &Gd<Node>)| {
        let takes_mouse =
            |control: &Gd<Control>| include_ignoring || control.get_mouse_filter_with_override() != MouseFilter::IGNORE;
        let control = node
            .clone()
            .try_cast::<Control>()
            .ok()
            .filter(|control| is_shown(scene, control) && takes_mouse(control))?;
        let local_point = locate(scene, &control, point)?.plain();
        let mut clippers = line(&control)
            .filter_map(|item| item.try_cast::<Control>().ok())
            .filter(|above| above.is_clipping_contents());
        clippers.all(|clipper| locate(scene, &clipper, point).is_some()).then(|| ControlHit {
            control: facts(scene, &control),
            canvas_layer: layer(scene, &control),
            effective_z_index: z_index(&control),
            draw_order,
            local_point,
        })
    };
    let mut hits: Vec<_> = nodes.iter().enumerate().filter_map(hit).collect();
    hits.sort_by_key(|hit| Reverse((hit.canvas_layer, hit.effective_z_index, hit.draw_order)));
    hits
}

pub(crate) async fn hit_test(op: HitTest) -> Result<Hits> {
    let scene = Scene::current_settled().await?;
    let (top, mut point): (_, Vector2) = (scene.find(&op.root_path, "root_path")?, op.point.engined());
    if op.space == Space::Screen {
        let window = if scene.is_game { scene.root.get_viewport() } else { None };
        let window = window.ok_or_else(|| Error::invalid("space", "Only a running game has a screen."))?;
        point = window.get_screen_transform().affine_inverse() * point;
    }
    let nodes: Vec<_> = branch::nodes(&top).collect();
    let mut hits = hits_among(&scene, &nodes, point, op.include_mouse_filter_ignore);
    let hit_count_total = hits.len();
    hits.truncate(op.max_results);
    Ok(Hits {
        point: op.point,
        space: op.space,
        viewport_point: point.plain(),
        root_path: scene.path_of(&top),
        topmost: hits.first().cloned(),
        hit_count_total,
        returned_count: hits.len(),
        traversed_nodes: nodes.len(),
        truncated: hits.len() < hit_count_total,
        hits,
        ordering: "canvas_layer_desc,effective_z_index_desc,scene_draw_order_desc".into(),
        input_injected: false,
    })
}
