//! Finds what has a text.

use didi_core::{Error, Remedy, Result, Status};
use godot::{
    classes::{Label3D, node::AutoTranslateMode},
    prelude::*,
};

use super::{Purpose, Target, cover, reach, slider};
use crate::{
    base::scene::{Scene, branch},
    handlers::space::widgets::{Caption, SEPARATOR, Widget},
};

const MAX_CANDIDATES: usize = 16;

/// Of several things with one text, those that sort first are meant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// Its text differs in case.
    is_inexact: bool,
    is_behind_dialog: bool,
    /// It is in a closed menu or a collapsed branch.
    is_folded_away: bool,
    role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Button,
    ButtonLabel,
    Item,
    Other,
}

/// The one thing at or below `top` that reads `wanted`.
pub(super) fn find(
    scene: &Scene,
    top: Option<Gd<Node>>,
    wanted: &str,
    nth: Option<u32>,
    purpose: Purpose,
) -> Result<Target> {
    let top = top.unwrap_or_else(|| scene.root.clone());
    let wanted = wanted.trim();
    let all = readable(scene, &top);
    let modal = cover::modal(scene);
    let mut matches = Vec::new();
    for target in &all {
        let is_inexact = match (reads(target, wanted, str::eq), reads(target, wanted, is_same_but_for_case)) {
            (true, _) => false,
            (_, true) => true,
            _ => continue,
        };
        let (is_behind_dialog, is_folded_away, role) = match target {
            Target::Widget(widget, _) => {
                let is_behind = modal.as_ref().is_some_and(|modal| reach::is_behind(widget, modal));
                (is_behind, reach::is_folded_away(widget), role_of(widget))
            }
            _ => (modal.is_some(), false, Role::Other),
        };
        matches.push((Rank { is_inexact, is_behind_dialog, is_folded_away, role }, target));
    }
    let labels_slider = |(_, target): &(Rank, &Target)| slider::meant_by(scene, target).is_some();
    if matches!(purpose, Purpose::Slide(_)) && matches.iter().any(labels_slider) {
        matches.retain(labels_slider);
    }
    let Some(best) = matches.iter().map(|(rank, _)| *rank).min() else {
        return Err(not_found(scene, &top, wanted, &all));
    };
    let meant: Vec<_> = matches.into_iter().filter(|(rank, _)| *rank == best).map(|(_, target)| target).collect();
    choose(scene, &meant, wanted, nth).cloned()
}

/// All that a person could read, if need be after scrolling or opening a menu.
fn readable(scene: &Scene, top: &Gd<Node>) -> Vec<Target> {
    let mut all = Vec::new();
    for node in branch::all_nodes(top) {
        if node.clone().try_cast::<Label3D>().is_ok_and(|label| label.is_visible_in_tree()) {
            all.push(Target::Node(node));
            continue;
        }
        if !reach::is_on_offer(scene, &node) {
            continue;
        }
        // Whoever names an option button and a text means an option, even the one that the button shows.
        let is_named_list = node == *top && node.is_class("OptionButton");
        if !is_named_list && let Ok(control) = node.clone().try_cast() {
            all.push(Target::of_widget(Widget::Control(control)));
        }
        all.extend(Widget::drawn_by(&node).into_iter().map(Target::of_widget));
    }
    all
}

fn is_same_but_for_case(one: &str, other: &str) -> bool {
    one.chars().flat_map(char::to_lowercase).eq(other.chars().flat_map(char::to_lowercase))
}

/// `wanted` is its whole text, or the texts that lead to it.
fn reads(target: &Target, wanted: &str, is_same: fn(&str, &str) -> bool) -> bool {
    let has = |caption: &Caption, text: &str| {
        !text.is_empty() && (is_same(&caption.shown, text) || is_same(&caption.source, text))
    };
    match target {
        Target::Widget(_, caption) if has(caption, wanted) => true,
        Target::Widget(widget, caption) => {
            let mut texts = wanted.rsplit(SEPARATOR).map(str::trim);
            let mut parents = widget.lineage().map(|parent| parent.caption()).skip(1);
            texts.next().is_some_and(|own| has(caption, own))
                && texts.all(|text| parents.find(|it| !it.shown.is_empty()).is_some_and(|it| has(&it, text)))
        }
        Target::Node(label) => {
            let source = label.get("text").try_to().unwrap_or_default();
            has(&Caption::new(label, &source, AutoTranslateMode::INHERIT), wanted)
        }
        Target::Pixel(_) | Target::Slider(..) => false,
    }
}

fn role_of(widget: &Widget) -> Role {
    match widget {
        Widget::Control(control) if control.is_class("BaseButton") => Role::Button,
        Widget::Control(control) if cover::line(control).any(|above| above.is_class("BaseButton")) => Role::ButtonLabel,
        Widget::Control(_) => Role::Other,
        _ => Role::Item,
    }
}

fn choose<'a>(scene: &Scene, meant: &[&'a Target], wanted: &str, nth: Option<u32>) -> Result<&'a Target> {
    let chosen = match (nth, meant) {
        (None, [only]) => Some(only),
        (None, _) => None,
        (Some(nth), _) => meant.get(nth.saturating_sub(1) as usize),
    };
    chosen.copied().ok_or_else(|| {
        let count = meant.len();
        let message = match count {
            1 => format!("Only one thing has the text `{wanted:.128}`. Leave out nth."),
            _ => format!(
                "{count} things have the text `{wanted:.128}`. Choose one of the candidates with nth, from 1 to \
                 {count}, or give its node or a branch as target_node."
            ),
        };
        let names = Vec::from_iter(meant.iter().take(MAX_CANDIDATES).filter_map(|target| target.name(scene)));
        Error::new(Status::CONFLICT, message, Remedy::field("nth")).with("candidates", names)
    })
}

fn not_found(scene: &Scene, top: &Gd<Node>, wanted: &str, all: &[Target]) -> Error {
    let mut message = format!("Nothing that is shown has the text `{wanted:.128}`.");
    let everything = branch::all_nodes(top).flat_map(|node| {
        let control = node.clone().try_cast().ok().map(Widget::Control);
        control.into_iter().chain(Widget::drawn_by(&node))
    });
    let mut hidden = everything.filter(|widget| reads(&Target::of_widget(widget.clone()), wanted, str::eq));
    if let Some(widget) = hidden.next() {
        let name = super::name_of(scene, &widget);
        message = format!("{message} {name} has, but it is {}.", reach::why_hidden(&widget.owner()));
        return Error::new(Status::NOT_FOUND, message, Remedy::field("text"));
    }
    let texts = all.iter().filter_map(|target| match target {
        Target::Widget(widget, _) if wanted.contains(SEPARATOR) => Some(widget.full_text()),
        Target::Widget(_, caption) => Some(caption.shown.clone()),
        _ => None,
    });
    Error::new(Status::NOT_FOUND, message, Remedy::field("text")).suggesting(wanted, texts.filter(|it| !it.is_empty()))
}
