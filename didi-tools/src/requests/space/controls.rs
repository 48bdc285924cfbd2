use didi_core::{Object, Op, Policy, Read, Result, members, register};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_default::DefaultFromSerde;
use serde_with::skip_serializing_none;

use crate::{
    format::value::Point,
    requests::{
        fields::{is_false, number, yes},
        policies::IN_ANY_SESSION,
        scene::scene_root,
    },
};

/// List the Controls of the open scene or a running game, with their rectangles, texts and items.
///
/// Keywords: buttons, labels, HUD, menu, layout.
#[skip_serializing_none]
#[derive(Debug, DefaultFromSerde, Serialize, Deserialize, JsonSchema)]
pub struct ListControls {
    /// Only those from this node down.
    #[schemars(length(max = 1024))]
    pub root_path: Option<String>,
    /// Only these classes and their subclasses.
    #[schemars(length(min = 1, max = 64))]
    pub class_filter: Option<Vec<String>>,
    /// Leave out what is hidden.
    #[serde(default = "yes")]
    pub visible_only: bool,
    /// Give their texts.
    #[serde(default = "yes")]
    pub include_text: bool,
    /// The most to list.
    #[serde(default = "number::<usize, 64>")]
    #[schemars(range(min = 1, max = 4096))]
    pub max_results: usize,
}

/// Controls.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Controls {
    /// Where the search started.
    pub root_path: String,
    /// In the order of the tree.
    pub controls: Vec<ListedControl>,
    /// How many are listed.
    pub returned_count: usize,
    /// How many match.
    pub match_count_total: usize,
    /// How many nodes were looked at.
    pub traversed_nodes: usize,
    /// Whether some are not listed. Narrow with `root_path` or `class_filter`.
    pub truncated: bool,
    /// Always false.
    pub traversal_limit_hit: bool,
    /// As asked.
    pub visible_only: bool,
    /// `scene_tree_order`.
    pub ordering: String,
    /// Always false.
    pub input_injected: bool,
}

/// A rectangle.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Rectangle {
    /// Its top left corner.
    pub position: Point,
    /// Its width and height.
    pub size: Point,
}

/// What both listings say of a control.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ControlFacts {
    /// Its path.
    pub node_path: String,
    /// Its class.
    pub class: String,
    /// In its canvas. Null when it is hidden.
    #[serialize_always]
    pub global_rect: Option<Rectangle>,
    /// In a game, in the window's pixels.
    pub screen_rect: Option<Rectangle>,
    /// `stop`, `pass` or `ignore`.
    pub mouse_filter: String,
    /// The engine's number for that.
    pub mouse_filter_value: i32,
}

/// A control in a list.
#[skip_serializing_none]
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ListedControl {
    /// The control.
    #[serde(flatten)]
    pub control: ControlFacts,
    /// Whether it is shown.
    pub visible: bool,
    /// How far below the root it is.
    pub depth: usize,
    /// The first 256 bytes of its text.
    pub text: Option<String>,
    /// Present when there is more.
    #[serde(default, skip_serializing_if = "is_false")]
    pub text_truncated: bool,
    /// Its translation, if that differs.
    pub displayed_text: Option<String>,
    /// Present when there is more.
    #[serde(default, skip_serializing_if = "is_false")]
    pub displayed_text_truncated: bool,
    /// A slider's, or another range's.
    pub value: Option<f64>,
    /// Its items, if it is a menu, tabs, a list or a tree.
    #[serde(flatten)]
    pub items: ListedItems,
}

/// Items by their texts, as a click takes them: `File > Open`.
#[skip_serializing_none]
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ListedItems {
    /// The first `max_results`, with those of closed menus and collapsed branches.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub items: Vec<String>,
    /// Those of them that are selected or checked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub selected_items: Vec<String>,
    /// Those of them that are disabled.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub disabled_items: Vec<String>,
    /// How many more there are.
    pub items_omitted: Option<usize>,
}

impl Op for ListControls {
    const NAME: &'static str = "ui_list_controls";
    const POLICY: Policy = IN_ANY_SESSION.core();
    type Effect = Read;
    type Output = Controls;

    fn short_form(output: &Controls) -> Option<Object> {
        let controls = output.controls.iter().map(ShortControl::from).collect();
        let match_count_total = if output.truncated { Some(output.match_count_total) } else { None };
        Some(members(ShortControls { controls, truncated: output.truncated, match_count_total }))
    }
}

#[skip_serializing_none]
#[derive(Serialize)]
struct ShortControls<'a> {
    controls: Vec<ShortControl<'a>>,
    truncated: bool,
    match_count_total: Option<usize>,
}

#[skip_serializing_none]
#[derive(Serialize)]
struct ShortControl<'a> {
    path: &'a str,
    class: &'a str,
    /// As x, y, width and height.
    rect: Option<[f32; 4]>,
    /// Only if it differs from `rect`.
    screen_rect: Option<[f32; 4]>,
    #[serde(skip_serializing_if = "is_false")]
    hidden: bool,
    text: Option<&'a str>,
    displayed_text: Option<&'a str>,
    #[serde(skip_serializing_if = "is_false")]
    text_truncated: bool,
    value: Option<f64>,
    #[serde(flatten)]
    items: &'a ListedItems,
}

impl<'a> From<&'a ListedControl> for ShortControl<'a> {
    fn from(listed: &'a ListedControl) -> Self {
        let numbers = |Rectangle { position, size }| [position.x, position.y, size.x, size.y];
        let rect = listed.control.global_rect.map(numbers);
        let screen_rect = listed.control.screen_rect.map(numbers);
        Self {
            path: &listed.control.node_path,
            class: &listed.control.class,
            rect,
            screen_rect: if screen_rect == rect { None } else { screen_rect },
            hidden: !listed.visible,
            text: listed.text.as_deref(),
            displayed_text: listed.displayed_text.as_deref(),
            text_truncated: listed.text_truncated || listed.displayed_text_truncated,
            value: listed.value,
            items: &listed.items,
        }
    }
}

/// Say which Controls lie under a point, topmost first. No input is sent.
///
/// Keywords: mouse, click, blocking, swallowing, cursor, position.
///
/// Example: `{"point": {"x": 100, "y": 40}}`
#[derive(Debug, DefaultFromSerde, Serialize, Deserialize, JsonSchema)]
pub struct HitTest {
    /// In the viewport.
    pub point: Point,
    /// Only those from this node down.
    #[serde(default = "scene_root")]
    pub root_path: String,
    /// What the point is measured in.
    #[serde(default)]
    pub space: Space,
    /// Also those that the mouse passes through.
    #[serde(default)]
    pub include_mouse_filter_ignore: bool,
    /// The most to list.
    #[serde(default = "number::<usize, 32>")]
    #[schemars(range(min = 1, max = 4096))]
    pub max_results: usize,
}

/// Pixels of:
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Space {
    /// The game's own size.
    #[default]
    Viewport,
    /// A running game's window.
    Screen,
}

/// The controls under a point.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Hits {
    /// As asked.
    pub point: Point,
    /// As asked.
    pub space: Space,
    /// The same in the viewport.
    pub viewport_point: Point,
    /// Where the search started.
    pub root_path: String,
    /// Topmost first.
    pub hits: Vec<ControlHit>,
    /// The first of them.
    pub topmost: Option<ControlHit>,
    /// How many there are.
    pub hit_count_total: usize,
    /// How many are listed.
    pub returned_count: usize,
    /// How many nodes were looked at.
    pub traversed_nodes: usize,
    /// Whether some are not listed.
    pub truncated: bool,
    /// How they are sorted.
    pub ordering: String,
    /// Always false.
    pub input_injected: bool,
}

/// A control under a point.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ControlHit {
    /// The control.
    #[serde(flatten)]
    pub control: ControlFacts,
    /// Its layer.
    pub canvas_layer: i32,
    /// Its z index, with its parents'.
    pub effective_z_index: i32,
    /// Its place in the tree.
    pub draw_order: usize,
    /// The point, from its corner.
    pub local_point: Point,
}

impl Op for HitTest {
    const NAME: &'static str = "ui_hit_test";
    const POLICY: Policy = IN_ANY_SESSION;
    type Effect = Read;
    type Output = Hits;

    fn check(&self) -> Result<()> {
        self.point.check(2, "point")
    }
}
register!(ListControls, HitTest);
