//! All that the page says of one failed scenario.

use didi_tools::{ScenarioReport, project::Project};
use maud::{Markup, html};

use super::{count, errors, pictures, prose, seconds, steps, timeline};
use crate::test::case::Case;

pub(super) fn article(project: &Project, case: &Case, anchor: &str) -> Markup {
    html! {
        article.card id=(anchor) {
            h2.failed { (case.path) }
            @if let Some(report) = &case.report {
                p.quiet {
                    (report.scene_path) " · seed " (report.seed) " · " (count(report.frames, "frame"))
                    " · " (seconds(case.time))
                }
            }
            p.summary { (prose(case.failure.as_deref().unwrap_or_default())) }
            @if let Some(shrunk) = &case.shrunk { p.note { (prose(shrunk)) } }
            @if let Some(report) = &case.report { (run(project, case, report)) }
        }
    }
}

fn run(project: &Project, case: &Case, report: &ScenarioReport) -> Markup {
    html! {
        @for note in &case.evidence.notes { p.note { (prose(note)) } }
        @if !report.errors.is_empty() {
            h3 { "Errors" }
            (errors::list(project, &report.errors))
        }
        @if !case.evidence.pictures.is_empty() {
            h3 { "Pictures" }
            (pictures::gallery(&case.evidence.pictures))
        }
        @if report.frames > 0 || !case.evidence.trace.traces.is_empty() {
            h3 { "Timeline" }
            (timeline::figure(report, &case.evidence))
        }
        @if !report.steps.is_empty() {
            h3 { "Steps" }
            (steps::list(&report.steps, &case.steps))
        }
        @if !report.output_tail.is_empty() {
            details.output {
                summary { "The game's last output" }
                pre { (report.output_tail.join("\n")) }
            }
        }
    }
}
