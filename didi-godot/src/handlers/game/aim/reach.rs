//! What keeps a widget from a click, and the next thing that a person would do about it.

use std::iter::successors;

use didi_core::{Error, Result};
use godot::{
    builtin::Side,
    classes::{
        Control, FoldableContainer, PopupMenu, Range, ScrollBar, TabContainer, Tree, TreeItem, Window,
        control::MouseFilter,
    },
    global::MouseButton,
    prelude::*,
};

use super::{Aim, Detour, Purpose, Spot, cover, layout, name_of, refusal};
use crate::{
    base::scene::{Scene, branch},
    handlers::space::{
        controls::is_shown,
        widgets::{Widget, rows_above},
    },
};

/// The engine scrolls by a page in this many notches of the wheel.
pub(super) const NOTCHES_PER_PAGE: f64 = 8.0;
/// A part of a widget that is at least this wide and high is enough to click on.
const CLICKABLE_SIZE: f32 = 8.0;

/// Whether a control is shown, or a menu is open or can be opened by something that is shown.
pub(super) fn is_on_offer(scene: &Scene, node: &Gd<Node>) -> bool {
    match node.clone().try_cast::<PopupMenu>() {
        Ok(menu) if menu.is_visible() => true,
        Ok(menu) => Widget::opener_of(&menu).is_some_and(|opener| is_on_offer(scene, &opener.node())),
        Err(other) => other.try_cast().is_ok_and(|control| is_shown(scene, &control)),
    }
}

pub(super) fn is_folded_away(widget: &Widget) -> bool {
    match widget {
        Widget::MenuItem(menu, _) => !menu.is_visible(),
        Widget::TreeCell(tree, row, _) => collapsed_above(tree, row).is_some(),
        _ => false,
    }
}

/// The outermost one.
fn collapsed_above(tree: &Gd<Tree>, row: &Gd<TreeItem>) -> Option<Gd<TreeItem>> {
    rows_above(tree, row).filter(|above| above.is_collapsed()).last()
}

pub(super) fn is_behind(widget: &Widget, modal: &Gd<Window>) -> bool {
    let is_in_open_menu = |item: Widget| matches!(item, Widget::MenuItem(menu, _) if menu.is_visible());
    !modal.is_ancestor_of(&widget.node()) && !widget.lineage().any(is_in_open_menu)
}

/// To follow "it is". It names what to click first, if that is known.
pub(super) fn why_hidden(node: &Gd<Node>) -> String {
    let title_to_click = |inner: Gd<Node>| {
        let inner = inner.try_cast::<Control>().ok().filter(|inner| !inner.is_visible())?;
        match inner.get_parent()?.try_cast::<TabContainer>() {
            Ok(tabs) => {
                let at = tabs.get_tab_idx_from_control(&inner);
                if at < 0 { None } else { Some(Widget::Tab(tabs.get_tab_bar()?, at)) }
            }
            Err(other) => Some(Widget::FoldTitle(other.try_cast::<FoldableContainer>().ok()?)),
        }
    };
    let outermost = successors(Some(node.clone()), |node| node.get_parent()).filter_map(title_to_click).last();
    outermost.map_or_else(|| "hidden".into(), |title| format!("hidden. Click `{}` first", title.caption().shown))
}

pub(super) fn widget(scene: &Scene, widget: &Widget, purpose: Purpose) -> Result<Aim> {
    let approach = Approach { scene, name: name_of(scene, widget), purpose };
    approach.check(widget)?;
    approach.widget(widget)
}

pub(super) fn slider(scene: &Scene, slider: &Gd<Range>, value: f64) -> Result<Aim> {
    let approach = Approach { scene, name: scene.path_of(slider), purpose: Purpose::Press };
    let control = slider.clone().upcast::<Control>();
    approach.check(&Widget::Control(control.clone()))?;
    approach.part(&control, Rect2::new(super::slider::press_point(slider, value), Vector2::ZERO))
}

/// The way to one target.
struct Approach<'a> {
    scene: &'a Scene,
    /// The target's, for refusals.
    name: String,
    purpose: Purpose,
}

impl Approach<'_> {
    fn refuse(&self, why: &str) -> Error {
        refusal(&self.name, why)
    }

    /// Refuses what no detour would help, before any is made.
    fn check(&self, widget: &Widget) -> Result<()> {
        if !is_on_offer(self.scene, &widget.node()) {
            return Err(self.refuse(&why_hidden(&widget.owner())));
        }
        if let Some(modal) = cover::modal(self.scene).filter(|modal| is_behind(widget, modal)) {
            let advice = if modal.is_class("Popup") { ". The key Escape closes that" } else { "" };
            return Err(self.refuse(&format!("behind {}, which is open{advice}", self.scene.path_of(&modal))));
        }
        if self.purpose != Purpose::Hover && widget.lineage().any(|it| it.is_disabled()) {
            return Err(self.refuse("disabled"));
        }
        Ok(())
    }

    fn widget(&self, widget: &Widget) -> Result<Aim> {
        let surface = widget.surface().ok_or_else(|| self.refuse("in a menu that the system draws"))?;
        let rect = layout::rect_of(widget, &surface);
        match widget {
            Widget::MenuItem(menu, _) if !menu.is_visible() => {
                let opener = widget.parent().ok_or_else(|| self.refuse("in a menu that is closed"))?;
                Ok(clicks(self.widget(&opener)?, 1, format!("open {}", name_of(self.scene, &opener))))
            }
            Widget::TreeCell(tree, row, _) => match collapsed_above(tree, row) {
                Some(above) => self.unfold(tree, above),
                None => self.part(&surface, rect),
            },
            Widget::Tab(bar, at) if bar.get_tab_idx_at_point(rect.center()) != *at => {
                let first = bar.get_tab_offset();
                let arrow = self.part(&surface, layout::tab_arrow(bar, *at > first))?;
                Ok(clicks(
                    arrow,
                    (at - first).abs(),
                    format!("scroll the tabs of {}", self.scene.path_of(&widget.owner())),
                ))
            }
            _ => self.part(&surface, rect),
        }
    }

    fn unfold(&self, tree: &Gd<Tree>, row: Gd<TreeItem>) -> Result<Aim> {
        let arrow = layout::tree_arrow(tree, &row);
        let has_arrow = !tree.is_folding_hidden() && !row.is_folding_disabled();
        let text = Widget::TreeCell(tree.clone(), row, 0).full_text();
        if !has_arrow {
            return Err(self.refuse(&format!("under `{text}`, which is collapsed and has no arrow")));
        }
        Ok(clicks(self.part(&tree.clone().upcast(), arrow)?, 1, format!("unfold `{text}`")))
    }

    /// Aims at a part of a control.
    fn part(&self, surface: &Gd<Control>, mut rect: Rect2) -> Result<Aim> {
        let to_canvas = surface.get_global_transform();
        if to_canvas.determinant() == 0.0 {
            return Err(self.refuse("scaled to nothing"));
        }
        let is_list = surface.is_class("ItemList") || surface.is_class("Tree");
        // A list scrolls its items, and not its scroll bars or the controls that a game has put on it.
        let scrolls = |above: &Gd<Control>| {
            if above.is_class("ScrollContainer") {
                above != surface && !bars_of(above).any(|bar| bar.upcast::<Control>() == *surface)
            } else {
                above == surface && is_list
            }
        };
        for scroller in Vec::from_iter(cover::line(surface).filter(scrolls)) {
            let to_scroller = scroller.get_global_transform().affine_inverse() * to_canvas;
            let view = view_of(&scroller);
            let seen = to_scroller * rect;
            if view.contains_point(seen.center()) {
                continue;
            }
            match view.intersect(seen).filter(|part| part.size.x.min(part.size.y) >= CLICKABLE_SIZE) {
                Some(part) => rect = to_scroller.affine_inverse() * part,
                None => return self.scroll(&scroller, view, seen.center()),
            }
        }
        let spot = Spot::on_control(surface, rect.center());
        let spot = spot.ok_or_else(|| self.refuse("in a viewport that no SubViewportContainer shows"))?;
        self.check_landing(surface, spot)?;
        Ok(Aim::At(spot))
    }

    /// Turns the wheel so that `point` comes to the middle of `view`, along one axis on which it is outside.
    fn scroll(&self, scroller: &Gd<Control>, view: Rect2, point: Vector2) -> Result<Aim> {
        let is_vertical = !(view.position.y..view.end().y).contains(&point.y);
        let offset = point - view.center();
        let distance = f64::from(if is_vertical { offset.y } else { offset.x });
        let has_room = |bar: &Gd<ScrollBar>| {
            let room = if distance > 0.0 { bar.get_max() - bar.get_page() - bar.get_value() } else { bar.get_value() };
            bar.is_class("VScrollBar") == is_vertical && bar.get_page() > 0.0 && room > 0.0
        };
        let path = self.scene.path_of(scroller);
        let bar = bars_of(scroller).find(has_room);
        let bar = bar.ok_or_else(|| self.refuse(&format!("clipped by {path}, which scrolls no further")))?;
        // Over the content, the wheel might turn a slider instead. Over a bar, it works along that bar.
        let hover = Approach { name: self.name.clone(), purpose: Purpose::Hover, ..*self };
        let over = if bar.is_visible() {
            hover.part(&bar.clone().upcast(), Rect2::new(Vector2::ZERO, bar.get_size()))?
        } else {
            hover.part(scroller, Rect2::new(Vector2::ZERO, scroller.get_size()))?
        };
        let Aim::At(spot) = over else { return Ok(over) };
        let taker = scroller.get_viewport().and_then(|viewport| cover::landing(self.scene, &viewport, spot)?.control);
        if let Some(slider) = taker.filter(|taker| taker.is_class("Slider")) {
            let slider = self.scene.path_of(&slider);
            return Err(
                self.refuse(&format!("out of view, and the wheel would move {slider}. Scroll beside that first"))
            );
        }
        let button = match (is_vertical || bar.is_visible(), distance > 0.0) {
            (true, true) => MouseButton::WHEEL_DOWN,
            (true, false) => MouseButton::WHEEL_UP,
            (false, true) => MouseButton::WHEEL_RIGHT,
            (false, false) => MouseButton::WHEEL_LEFT,
        };
        let factor = (distance.abs() / bar.get_page() * NOTCHES_PER_PAGE) as f32;
        Ok(Aim::After(Detour { spot, button, factor, count: 1, goal: format!("scroll {path}") }))
    }

    fn check_landing(&self, surface: &Gd<Control>, spot: Spot) -> Result<()> {
        let viewport = surface.get_viewport().ok_or_else(|| self.refuse("in no window"))?;
        let landing = cover::landing(self.scene, &viewport, spot).ok_or_else(|| self.refuse("outside the window"))?;
        let covered = |cover: &Gd<Node>| {
            self.refuse(&format!("not what takes a click at its middle; {} is", self.scene.path_of(cover)))
        };
        if landing.viewport != viewport {
            return Err(covered(&landing.control.map_or(landing.viewport.upcast(), Gd::upcast)));
        }
        let point = cover::point_in(&viewport, spot).ok_or_else(|| self.refuse("outside its viewport"))?;
        let clips = |above: &Gd<Control>| {
            let area = above.get_global_transform_with_canvas() * Rect2::new(Vector2::ZERO, above.get_size());
            above.is_clipping_contents() && !area.contains_point(point)
        };
        if let Some(clipper) = cover::line(surface).find(clips) {
            return Err(self.refuse(&format!("clipped by {}", self.scene.path_of(&clipper))));
        }
        if self.purpose == Purpose::Hover {
            return Ok(());
        }
        // A label or a picture lets a click through to whatever it is drawn on.
        let ignores_mouse = surface.get_mouse_filter_with_override() == MouseFilter::IGNORE;
        let is_decoration = ignores_mouse && !is_interactive(surface);
        let Some(taker) = landing.control else {
            return if is_decoration { Ok(()) } else { Err(self.refuse("set to ignore the mouse")) };
        };
        let receivers = cover::receivers(&taker);
        let is_own_part = surface.is_ancestor_of(&taker) && is_internal(&taker, surface);
        let is_reached = !ignores_mouse && receivers.contains(surface);
        let is_let_through = is_decoration && !cover::is_in_front(&taker, surface);
        let is_same_button = receivers.iter().any(|it| it.is_class("BaseButton") && it.is_ancestor_of(surface));
        if !(is_reached || is_own_part || is_let_through || is_same_button) {
            return Err(covered(&taker.upcast()));
        }
        let button = receivers.into_iter().find(|receiver| receiver.is_class("BaseButton"));
        if button.is_some_and(|button| Widget::Control(button).is_disabled()) {
            return Err(self.refuse("disabled"));
        }
        Ok(())
    }
}

fn is_interactive(control: &Gd<Control>) -> bool {
    ["BaseButton", "Slider", "LineEdit", "TextEdit", "ItemList", "Tree", "TabBar", "MenuBar"]
        .iter()
        .any(|class| control.is_class(*class))
}

/// Whether the engine made `part` for `whole`, as it makes the text field of a spin box.
fn is_internal(part: &Gd<Control>, whole: &Gd<Control>) -> bool {
    let part = part.clone().upcast::<Node>();
    branch::nodes(&whole.clone().upcast()).all(|node| node != part)
}

/// Makes a detour of a click that opens the way. If that click needs a detour itself, that one comes first.
fn clicks(aim: Aim, count: i32, goal: String) -> Aim {
    match aim {
        Aim::At(spot) => Aim::After(Detour { spot, button: MouseButton::LEFT, factor: 1.0, count, goal }),
        earlier @ Aim::After(_) => earlier,
    }
}

fn bars_of(scroller: &Gd<Control>) -> impl Iterator<Item = Gd<ScrollBar>> + use<> {
    let children = Vec::from_iter(scroller.get_children_ex().include_internal(true).done().iter_shared());
    children.into_iter().filter_map(|child| child.try_cast().ok())
}

/// The part of a scrolling control in which its content shows.
fn view_of(scroller: &Gd<Control>) -> Rect2 {
    let header = scroller.clone().try_cast::<Tree>().map_or(0.0, |tree| layout::tree_header(&tree));
    let mut view = Rect2::new(Vector2::ZERO, scroller.get_size()).grow_side(Side::TOP, -header);
    for bar in bars_of(scroller).filter(|bar| bar.is_visible()) {
        view = match (bar.is_class("VScrollBar"), scroller.is_layout_rtl()) {
            (true, true) => view.grow_side(Side::LEFT, -bar.get_rect().end().x),
            (true, false) => view.grow_side(Side::RIGHT, bar.get_position().x - view.end().x),
            (false, _) => view.grow_side(Side::BOTTOM, bar.get_position().y - view.end().y),
        };
    }
    view.abs()
}
