//! A report as one page, which needs no other file and runs no script.
//!
//! `maud` escapes whatever is put into a template. Only the page's own style sheet is exempt.

mod errors;
mod failure;
mod pictures;
mod steps;
mod timeline;

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use didi_tools::project::Project;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use super::case::Case;
use crate::VERSION;

pub(super) use self::pictures::Thumbnail;

const STYLE: &str = include_str!("style.css");

pub(super) fn report(project: &Project, cases: &[Case], time: Duration) -> String {
    let (failed, passed): (Vec<_>, Vec<_>) = cases.iter().partition(|case| case.failure.is_some());
    let name = project.root().file_name().unwrap_or_default().to_string_lossy();
    let verdict = match failed.len() {
        0 => format!("{} passed", count(passed.len(), "scenario")),
        failures => format!("{failures} of {} failed", count(cases.len(), "scenario")),
    };
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(security_policy());
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (verdict) " · " (name) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                header {
                    p.quiet { (name) " · didi " (VERSION) " · " (seconds(time)) }
                    h1.failed[!failed.is_empty()].passed[failed.is_empty()] { (verdict) }
                    @if failed.len() > 1 { (index(&failed)) }
                }
                main {
                    @for (number, case) in failed.iter().enumerate() {
                        (failure::article(project, case, &anchor(number)))
                    }
                    @if !passed.is_empty() { (passes(&passed)) }
                }
            }
        }
    };
    page.into_string()
}

/// Even if some text were not escaped, the page could run nothing and load nothing.
fn security_policy() -> String {
    // A browser hashes the style sheet as it has parsed it, which is without carriage returns.
    let style = BASE64_STANDARD.encode(Sha256::digest(STYLE.replace('\r', "")));
    format!("default-src 'none'; img-src data:; style-src 'sha256-{style}'; base-uri 'none'; form-action 'none'")
}

fn anchor(number: usize) -> String {
    format!("failure-{}", number + 1)
}

fn index(failed: &[&Case]) -> Markup {
    html! {
        nav {
            @for (number, case) in failed.iter().enumerate() {
                a href={ "#" (anchor(number)) } { (case.path) }
            }
        }
    }
}

fn passes(passed: &[&Case]) -> Markup {
    html! {
        section.card.passes {
            h2.passed { (passed.len()) " passed" }
            ul {
                @for case in passed {
                    li {
                        span { (case.path) }
                        span.quiet {
                            @if let Some(report) = &case.report {
                                (count(report.assertions, "assertion")) " · " (count(report.frames, "frame")) " · "
                            }
                            (seconds(case.time))
                        }
                    }
                }
            }
        }
    }
}

fn seconds(time: Duration) -> String {
    format!("{:.1} s", time.as_secs_f64())
}

fn count(number: impl ToString, noun: &str) -> String {
    let number = number.to_string();
    let plural = if number == "1" { "" } else { "s" };
    format!("{number} {noun}{plural}")
}

/// A sentence whose parts between backticks are code.
fn prose(text: &str) -> Markup {
    let has_pairs = text.matches('`').count().is_multiple_of(2);
    html! {
        @if has_pairs {
            @for (index, part) in text.split('`').enumerate() {
                @if index.is_multiple_of(2) { (part) } @else { code { (part) } }
            }
        } @else {
            (text)
        }
    }
}

fn shortened(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}
