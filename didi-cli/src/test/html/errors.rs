//! Errors, with the lines of source that they came from.

use didi_tools::{
    project::Project,
    runtime::{Fault, Location},
};
use maud::{Markup, html};

use super::{count, shortened};

const MAX_ERRORS: usize = 10;
const LINES_AROUND: usize = 3;
const MAX_LINE_CHARACTERS: usize = 240;
/// A game can print what looks like an error in any file. The page may be published, so it quotes only code.
const SOURCE_SUFFIXES: [&str; 4] = [".gd", ".cs", ".gdshader", ".gdshaderinc"];

pub(super) fn list(project: &Project, errors: &[Fault]) -> Markup {
    html! {
        @for error in errors.iter().take(MAX_ERRORS) { (one(project, error)) }
        @if errors.len() > MAX_ERRORS { p.quiet { "And " (errors.len() - MAX_ERRORS) " more." } }
    }
}

fn one(project: &Project, error: &Fault) -> Markup {
    let place = error.cause.place();
    let callers = error.cause.stack.iter().skip_while(|frame| *frame == place);
    html! {
        div.error {
            p.message {
                (error.message)
                @if error.count > 1 { " " span.quiet { "(" (count(error.count, "time")) ")" } }
            }
            p.quiet { (location(place)) }
            @if let Some(lines) = excerpt(project, place) {
                pre.source {
                    @for (number, line) in lines {
                        span.line.culprit[number == place.line as usize] { span.number { (number) } (line) }
                    }
                }
            }
            @for caller in callers { p.quiet { "called from " (location(caller)) } }
        }
    }
}

fn location(Location { function, file, line }: &Location) -> Markup {
    html! {
        code { (file) ":" (line) }
        @if !function.is_empty() { " in " code { (function) } }
    }
}

/// The numbered lines around a place, if that is in the project's code.
fn excerpt(project: &Project, place: &Location) -> Option<Vec<(usize, String)>> {
    if !place.file.starts_with("res://") || !SOURCE_SUFFIXES.iter().any(|suffix| place.file.ends_with(suffix)) {
        return None;
    }
    let source = project.text(&place.file).ok()?;
    let is_near = |(number, _): &(usize, &str)| number.abs_diff(place.line as usize) <= LINES_AROUND;
    let near = (1..).zip(source.lines()).filter(is_near);
    let lines: Vec<_> = near.map(|(number, line)| (number, shortened(line, MAX_LINE_CHARACTERS))).collect();
    if lines.is_empty() { None } else { Some(lines) }
}
