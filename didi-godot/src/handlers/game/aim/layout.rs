//! Where items are drawn on their control. The engine tells that only for tabs, lists and trees.

use godot::{
    classes::{
        Control, FoldableContainer, Font, ItemList, MenuBar, PopupMenu, StyleBox, TabBar, Texture2D, Tree, TreeItem,
        foldable_container::TitlePosition,
    },
    prelude::*,
};

use crate::handlers::space::widgets::{Widget, rows_above};

/// In the coordinates of the widget's surface.
pub(super) fn rect_of(widget: &Widget, surface: &Gd<Control>) -> Rect2 {
    match widget {
        Widget::Control(control) => Rect2::new(Vector2::ZERO, control.get_size()),
        Widget::MenuTitle(bar, at) => menu_title(bar, *at),
        Widget::MenuItem(menu, at) => {
            let top = (0..*at).map(|above| menu_item_height(menu, above)).sum();
            Rect2::from_components(0.0, top, surface.get_size().x, menu_item_height(menu, *at))
        }
        Widget::Tab(bar, at) => bar.get_tab_rect(*at),
        Widget::ListItem(list, at) => list_item(list, *at),
        Widget::TreeCell(tree, row, column) => tree_cell(tree, row, *column),
        Widget::FoldTitle(fold) => fold_title(fold),
    }
}

fn text_size(font: Option<Gd<Font>>, font_size: i32, text: &str) -> Vector2 {
    font.map_or(Vector2::ZERO, |font| font.get_string_size_ex(text).font_size(font_size).done())
}

fn margins(style: Option<Gd<StyleBox>>) -> Vector2 {
    style.map_or(Vector2::ZERO, |style| style.get_minimum_size())
}

pub(super) fn icon_size(icon: Option<Gd<Texture2D>>) -> Vector2 {
    icon.map_or(Vector2::ZERO, |icon| icon.get_size())
}

/// Turns a rectangle that is measured from the side where reading starts into one that is measured from the left.
fn from_reading_side(control: &Gd<Control>, rect: Rect2) -> Rect2 {
    if control.is_layout_rtl() {
        Rect2::new(Vector2::new(control.get_size().x - rect.end().x, rect.position.y), rect.size)
    } else {
        rect
    }
}

fn menu_title(bar: &Gd<MenuBar>, at: i32) -> Rect2 {
    let size_of = |at| {
        let title = bar.atr(&bar.get_menu_title(at)).to_string();
        text_size(bar.get_theme_font("font"), bar.get_theme_font_size("font_size"), &title)
            + margins(bar.get_theme_stylebox("normal"))
    };
    let gap = bar.get_theme_constant("h_separation") as f32;
    let earlier = (0..at).filter(|earlier| !bar.is_menu_hidden(*earlier));
    let start = earlier.map(|earlier| size_of(earlier).x.floor() + gap).sum();
    from_reading_side(&bar.clone().upcast(), Rect2::new(Vector2::new(start, 0.0), size_of(at)))
}

/// With the gap between two items.
fn menu_item_height(menu: &Gd<PopupMenu>, at: i32) -> f32 {
    let text = Widget::MenuItem(menu.clone(), at).caption().shown;
    let mut heights = vec![menu_icon_height(menu, at)];
    if menu.is_item_separator(at) {
        let styles = ["separator", "labeled_separator_left", "labeled_separator_right"];
        heights.extend(styles.map(|style| margins(menu.get_theme_stylebox(style)).y));
        if !text.is_empty() {
            let font = menu.get_theme_font("font_separator");
            heights.push(text_size(font, menu.get_theme_font_size("font_separator_size"), &text).y);
        }
    } else {
        let line = if text.is_empty() { " " } else { &text };
        heights.push(text_size(menu.get_theme_font("font"), menu.get_theme_font_size("font_size"), line).y);
        if menu.is_item_checkable(at) {
            heights.extend(["checked", "radio_checked"].map(|icon| icon_size(menu.get_theme_icon(icon)).y));
        }
    }
    heights.into_iter().fold(0.0, f32::max).floor() + menu.get_theme_constant("v_separation") as f32
}

fn menu_icon_height(menu: &Gd<PopupMenu>, at: i32) -> f32 {
    let size = icon_size(menu.get_item_icon(at));
    let limits = [menu.get_theme_constant("icon_max_width"), menu.get_item_icon_max_width(at)];
    match limits.into_iter().filter(|limit| *limit > 0).min() {
        Some(limit) if size.x > limit as f32 => size.y * limit as f32 / size.x,
        _ => size.y,
    }
}

fn list_item(list: &Gd<ItemList>, at: i32) -> Rect2 {
    list.clone().force_update_list_size();
    let across = list.get_h_scroll_bar().map_or(0.0, |bar| bar.get_value());
    let down = list.get_v_scroll_bar().map_or(0.0, |bar| bar.get_value());
    let rect = list.get_item_rect(at);
    let scrolled = Rect2::new(rect.position - Vector2::new(across as f32, down as f32), rect.size);
    from_reading_side(&list.clone().upcast(), scrolled)
}

/// How far the text of a row's first cell is set in. The last step of that is the row's arrow.
fn indent(tree: &Gd<Tree>, row: &Gd<TreeItem>) -> f32 {
    (rows_above(tree, row).count() + 1) as f32 * tree.get_theme_constant("item_margin") as f32
}

/// Without its arrow and its buttons.
fn tree_cell(tree: &Gd<Tree>, row: &Gd<TreeItem>, column: i32) -> Rect2 {
    let cell = tree.get_item_area_rect_ex(row).column(column).done();
    let start = if column == 0 { indent(tree, row) } else { 0.0 };
    let button_width = |button| tree.get_item_area_rect_ex(row).column(column).button_index(button).done().size.x;
    let end: f32 = (0..row.get_button_count(column)).map(button_width).sum();
    let (left, right) = if tree.is_layout_rtl() { (end, start) } else { (start, end) };
    cell.grow_individual(-left, 0.0, -right, 0.0).abs()
}

/// The arrow that unfolds a row.
pub(super) fn tree_arrow(tree: &Gd<Tree>, row: &Gd<TreeItem>) -> Rect2 {
    let cell = tree.get_item_area_rect_ex(row).column(0).done();
    let width = tree.get_theme_constant("item_margin") as f32;
    let left = if tree.is_layout_rtl() {
        cell.end().x - indent(tree, row)
    } else {
        cell.position.x + indent(tree, row) - width
    };
    Rect2::from_components(left, cell.position.y, width, cell.size.y)
}

/// The height of the column titles, which rows scroll under.
pub(super) fn tree_header(tree: &Gd<Tree>) -> f32 {
    tree.get_root().map_or(0.0, |root| tree.get_item_area_rect(&root).position.y + tree.get_scroll().y)
}

/// The arrow that shows a later tab, or an earlier one.
pub(super) fn tab_arrow(bar: &Gd<TabBar>, is_onward: bool) -> Rect2 {
    let width = icon_size(bar.get_theme_icon("increment")).x;
    let arrows_from_end = if is_onward { 1.0 } else { 2.0 };
    let size = bar.get_size();
    let arrow = Rect2::from_components(size.x - width * arrows_from_end, 0.0, width, size.y);
    from_reading_side(&bar.clone().upcast(), arrow)
}

fn fold_title(fold: &Gd<FoldableContainer>) -> Rect2 {
    let size = fold.get_size();
    let height = text_size(fold.get_theme_font("font"), fold.get_theme_font_size("font_size"), " ").y;
    let top = if fold.get_title_position() == TitlePosition::TOP { 0.0 } else { size.y - height };
    Rect2::from_components(0.0, top, size.x, height)
}
