//! Steps, pictures and traced values over one axis of frames.
//!
//! Places are percentages of a row's width, so the rows fit any window and their text keeps its size.

use didi_tools::{Chart, ChartBody, ChartState, Curve, ScenarioReport, StepReport};
use maud::{Markup, html};

use super::{
    pictures::{self, Thumbnail},
    prose, shortened,
};
use crate::test::case::Evidence;

const TICKS: u64 = 8;
/// How many colours the style sheet has for states.
const SHADES: usize = 5;
/// A narrower bar has no room for a text.
const LEAST_LABELLED_PERCENT: f64 = 1.5;
const MAX_TITLE_CHARACTERS: usize = 160;

#[derive(Clone, Copy)]
struct Axis {
    last: u64,
}

impl Axis {
    fn percent(self, frames: u64) -> f64 {
        100.0 * frames as f64 / self.last as f64
    }

    fn x(self, frame: u64) -> String {
        format!("{:.3}%", self.percent(frame))
    }

    fn ticks(self) -> impl Iterator<Item = u64> {
        Chart::ticks(0, self.last, TICKS)
    }
}

pub(super) fn figure(report: &ScenarioReport, evidence: &Evidence) -> Markup {
    let axis = Axis { last: report.frames.max(evidence.trace.last_frame).max(1) };
    html! {
        div.timeline {
            @if !evidence.pictures.is_empty() {
                span.quiet { "Pictures" }
                svg.pins { (pins(axis, &evidence.pictures)) }
            }
            span.quiet { "Steps" }
            svg.strip { (steps(axis, &report.steps)) }
            @for chart in Chart::all(&evidence.trace) { (row(axis, &chart)) }
            span.quiet { "Frame" }
            svg.axis {
                @for frame in axis.ticks() { text x=(axis.x(frame)) y="14" { (frame) } }
            }
        }
    }
}

fn pins(axis: Axis, pictures: &[Thumbnail]) -> Markup {
    html! {
        @for (index, picture) in pictures.iter().enumerate() {
            @let x = axis.x(picture.time.frame);
            g {
                title { (picture.caption()) }
                circle cx=(x) cy="11" r="10" {}
                text x=(x) y="15" { (pictures::letter(index)) }
            }
        }
    }
}

/// A step that runs frames is a bar, and any other a line.
fn steps(axis: Axis, steps: &[StepReport]) -> Markup {
    let starts = [0].into_iter().chain(steps.iter().map(|step| step.frame));
    let (bars, lines): (Vec<_>, Vec<_>) = starts.zip(steps).partition(|(start, step)| *start < step.frame);
    let name = |step: &StepReport| format!("{} {}", step.index, step.label.as_ref().unwrap_or(&step.kind));
    html! {
        @for (start, step) in bars {
            @let class = match step.kind.as_str() {
                _ if step.failure.is_some() => "broken",
                "wait" | "wait_until" => "blank",
                _ => "shade-0",
            };
            (bar(axis, start, step.frame, class, &name(step)))
        }
        @for (_, step) in lines {
            (mark(axis, step.frame, if step.failure.is_some() { "broken" } else { "held" }, &name(step)))
        }
    }
}

fn row(axis: Axis, chart: &Chart) -> Markup {
    html! {
        p.title {
            code { (shortened(&chart.title, MAX_TITLE_CHARACTERS)) }
            @if let Some(last) = &chart.last_value { " " span.quiet { "Ends as " (last) "." } }
            @if chart.left_out > 0 { " " span.quiet { "Simplified, with " (chart.left_out) " points left out." } }
            @if let Some(error) = &chart.read_error { " " span.quiet { (prose(error)) } }
        }
        @match &chart.body {
            ChartBody::Curve(curve) => {
                span.range.quiet { span { (Chart::label(curve.greatest)) } span { (Chart::label(curve.least)) } }
                svg.curve { (grid(axis)) (lines(axis, curve)) }
            }
            ChartBody::States(states) => {
                svg.strip { @for state in states { (self::state(axis, state)) } }
            }
            ChartBody::Marks(marks) => {
                svg.strip { (grid(axis)) (emissions(axis, marks)) }
            }
        }
    }
}

fn grid(axis: Axis) -> Markup {
    html! {
        @for frame in axis.ticks() { line.grid x1=(axis.x(frame)) x2=(axis.x(frame)) y2="100%" {} }
    }
}

fn lines(axis: Axis, curve: &Curve) -> Markup {
    let point = |(frame, value): &(u64, f64)| {
        format!("{:.2},{:.1}", axis.percent(*frame), 95.0 - 90.0 * curve.height_of(*value))
    };
    html! {
        svg viewBox="0 0 100 100" preserveAspectRatio="none" {
            @for line in &curve.lines {
                polyline points=(Vec::from_iter(line.iter().map(point)).join(" ")) {}
            }
        }
    }
}

fn state(axis: Axis, state: &ChartState) -> Markup {
    let class = state.shade.map_or("blank".into(), |shade| format!("shade-{}", shade % SHADES));
    if state.from == state.to {
        return mark(axis, state.from, "event", &state.text);
    }
    bar(axis, state.from, state.to, &class, &state.text)
}

fn emissions(axis: Axis, marks: &[(u64, String)]) -> Markup {
    html! {
        @for (index, (frame, arguments)) in marks.iter().enumerate() {
            @let next = marks.get(index + 1).map_or(axis.last, |(next, _)| *next);
            (label(axis, *frame, next, arguments))
            (mark(axis, *frame, "event", arguments))
        }
    }
}

fn bar(axis: Axis, from: u64, to: u64, class: &str, text: &str) -> Markup {
    let frames = to.saturating_sub(from);
    let is_wide = axis.percent(frames) >= LEAST_LABELLED_PERCENT;
    html! {
        g {
            title { "Frames " (from) " to " (to) ": " (shortened(text, MAX_TITLE_CHARACTERS)) }
            rect.(class).wide[is_wide] x=(axis.x(from)) width=(axis.x(frames)) height="100%" {}
            (label(axis, from, to, text))
        }
    }
}

/// The inner `svg` cuts the text off at `to`.
fn label(axis: Axis, from: u64, to: u64, text: &str) -> Markup {
    let frames = to.saturating_sub(from);
    html! {
        @if !text.is_empty() && axis.percent(frames) >= LEAST_LABELLED_PERCENT {
            svg x=(axis.x(from)) width=(axis.x(frames)) {
                text x="6" y="17" { (shortened(text, MAX_TITLE_CHARACTERS)) }
            }
        }
    }
}

fn mark(axis: Axis, frame: u64, class: &str, text: &str) -> Markup {
    html! {
        line.mark.(class) x1=(axis.x(frame)) x2=(axis.x(frame)) y2="100%" {
            title { "Frame " (frame) ": " (shortened(text, MAX_TITLE_CHARACTERS)) }
        }
    }
}
