//! A scenario's steps, as a list.

use didi_tools::StepReport;
use maud::{Markup, html};
use serde_json::Value;

use super::{count, shortened};

/// The steps before these are folded away.
const OPEN_STEPS: usize = 12;
const MAX_VALUE_CHARACTERS: usize = 160;
/// The fields that need no name beside a step's kind.
const MAIN_FIELDS: [&str; 4] = ["action", "expression", "text", "target_node"];

/// `written` has all the steps as the file has them, and `done` those that were run.
pub(super) fn list(done: &[StepReport], written: &[Value]) -> Markup {
    let (earlier, last) = done.split_at(done.len().saturating_sub(OPEN_STEPS));
    let not_run = written.len().saturating_sub(done.len());
    html! {
        @if !earlier.is_empty() {
            details {
                summary { (count(earlier.len(), "earlier step")) }
                (rows(earlier, written))
            }
        }
        (rows(last, written))
        @if not_run > 0 { p.quiet.rest { "The run ended with " (count(not_run, "step")) " to go." } }
    }
}

fn rows(steps: &[StepReport], written: &[Value]) -> Markup {
    html! {
        ol.steps {
            @for step in steps {
                li.broken[step.failure.is_some()] {
                    span.index { (step.index) }
                    span.kind { (step.kind) }
                    span.what {
                        @if let Some(label) = &step.label { b { (shortened(label, MAX_VALUE_CHARACTERS)) } " " }
                        @if let Some(written) = written.get(step.index) { (fields(written)) }
                    }
                    span.quiet { "frame " (step.frame) }
                }
            }
        }
    }
}

fn fields(step: &Value) -> Markup {
    let fields = step.as_object().into_iter().flatten().filter(|(name, _)| *name != "kind" && *name != "label");
    html! {
        @for (name, value) in fields {
            @let text = value.as_str().map_or_else(|| value.to_string(), Into::into);
            @if name == "frames" {
                span.quiet { (count(text, "frame")) }
            } @else {
                @if !MAIN_FIELDS.contains(&name.as_str()) { span.quiet { (name) } " " }
                code { (shortened(&text, MAX_VALUE_CHARACTERS)) }
            }
            " "
        }
    }
}
