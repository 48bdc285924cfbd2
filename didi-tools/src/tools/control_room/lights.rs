//! The four lights. What cannot be known is amber, never green.

use didi_core::{Error, NextCall, Op, Overview, Remedy};
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

use self::Colour::{Amber, Green, Red};
use super::project::ProjectState;
use crate::{
    requests::{
        addon::{UNSAVED_FOLDER, is_expected_build},
        policies::EDITOR,
        runtime::Execute,
    },
    session::{Reach, Reached, SessionStatus},
};

const SET_UP: &str = "Close the editor, run `didi setup` in the project, and open it again.";
const CHOOSE: &str = "Choose a session with `runtime_attach_session`.";
const FILES_NAMED: usize = 5;

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Colour {
    Green,
    Amber,
    Red,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Light {
    /// Bridge, Project, Safety or Work.
    label: &'static str,
    #[serde(flatten)]
    reading: Reading,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct Reading {
    state: Colour,
    /// In a few words.
    value: &'static str,
    reason: String,
    /// The one thing to do.
    fix: Option<String>,
}

impl Colour {
    fn reads(self, value: &'static str, reason: impl Into<String>) -> Reading {
        Reading { state: self, value, reason: reason.into(), fix: None }
    }

    fn refused(self, value: &'static str, error: &Error) -> Reading {
        let fix = match error.remedy() {
            Some(Remedy::NextCall(NextCall { tool, reason, .. })) => Some(format!("Call `{tool}`. {reason}")),
            Some(Remedy::RetryAfterMs(_)) => Some("Try again in a moment.".into()),
            Some(Remedy::RestartWith(how) | Remedy::NoRemedy(how)) => Some(how.clone()),
            _ => None,
        };
        Reading { fix, ..self.reads(value, error.to_string()) }
    }
}

impl Reading {
    fn fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }
}

pub(super) fn all(
    status: &SessionStatus,
    state: &ProjectState,
    mismatch: Option<&Error>,
    overview: &Overview,
    needs_reconciliation: bool,
) -> [Light; 4] {
    [
        ("Bridge", bridge(status)),
        ("Project", project(state, mismatch, &status.build_id)),
        ("Safety", safety(overview)),
        ("Work", work(status, needs_reconciliation)),
    ]
    .map(|(label, reading)| Light { label, reading })
}

fn bridge(status: &SessionStatus) -> Reading {
    match &status.reach {
        Reach::Attached(reached) => attached(reached, &status.build_id),
        Reach::Nobody if status.starts_editor => {
            Amber.reads("No editor yet", "The first live call starts a headless one.")
        }
        Reach::Nobody => Red
            .reads("No editor", "No editor with the addon has this project open. The file tools still work.")
            .fix("Open the project in Godot, or call `editor_launch`."),
        Reach::Undecided(count) => Amber.reads("Not chosen", format!("This project has {count} sessions.")).fix(CHOOSE),
        Reach::Detached => Amber.reads("Detached", "Live tools reach no session until one is attached.").fix(CHOOSE),
        Reach::GameStopped => Amber
            .reads("Game stopped", "The attached game has been stopped.")
            .fix("Call `runtime_launch` for another, or `editor_launch` to go back to the editor."),
        Reach::Refused(error) => Red.refused("Not connected", error),
    }
}

fn attached(Reached { identity, unsaved, .. }: &Reached, build_id: &str) -> Reading {
    let who = format!("the {} with pid {}", identity.kind, identity.pid);
    if !identity.build_id.as_ref().is_some_and(|found| is_expected_build(found, build_id)) {
        return Amber.reads("Another build", format!("The addon in {who} is not this server's build.")).fix(SET_UP);
    }
    let reason = format!("Live tools reach {who}.");
    match (identity.kind.as_str(), unsaved) {
        (EDITOR, None) => Amber
            .reads("Editor busy", format!("No answer came from {who}."))
            .fix("Wait for it to start or import, or close its dialog."),
        (EDITOR, Some(_)) => Green.reads("Editor attached", reason),
        _ => Green.reads("Game attached", reason),
    }
}

fn project(project: &ProjectState, mismatch: Option<&Error>, build_id: &str) -> Reading {
    if let Some(error) = &project.error {
        return Red.reads("Unreadable", error).fix("Mend project.godot, or restore it from a checkpoint.");
    }
    if let Some(mismatch) = mismatch {
        return Red.refused("Another Godot", mismatch);
    }
    match project.addon_build_id.as_deref() {
        None => Amber.reads("No addon", "Live tools need the addon.").fix("Run `didi setup` in the project."),
        Some(installed) if !is_expected_build(installed, build_id) => {
            Amber.reads("Stale addon", "The installed addon is not this server's build.").fix(SET_UP)
        }
        Some(_) if !project.plugin_enabled => Amber
            .reads("Plugin disabled", "The addon is installed, and switched off.")
            .fix("Enable Didi in Project Settings, under Plugins."),
        Some(_) => Green.reads("Ready", "The addon is this server's build, and is enabled."),
    }
}

fn safety(overview: &Overview) -> Reading {
    let runs_code = overview.callable.iter().any(|tool| tool.name == Execute::NAME);
    match (overview.skips_confirmations, runs_code) {
        _ if overview.is_read_only => Green.reads("Read-only", "No tool that changes anything is offered."),
        (true, true) => Red
            .reads("Unguarded", "Any code can be run, and nothing asks for confirmation.")
            .fix("Restart the server without `--yolo` or `--allow-exec`."),
        (true, false) => Amber
            .reads("No confirmations", "Changes that would ask first just run.")
            .fix("Restart the server without `--yolo` and DIDI_YOLO."),
        (false, true) => Amber
            .reads("Code can be run", format!("`{}` runs any code in the editor or a game.", Execute::NAME))
            .fix("Restart the server without `--allow-exec`."),
        _ if overview.confirms_irreversible => Green.reads("Guarded", "Every change with no undo needs confirmation."),
        _ => Green.reads("Guarded", "Risky changes need a preview and confirmation."),
    }
}

fn work(status: &SessionStatus, needs_reconciliation: bool) -> Reading {
    if needs_reconciliation {
        return Red
            .reads("Unsettled change", "A change may or may not have been made, and holds up all others.")
            .fix("Call `runtime_recovery_status`.");
    }
    match status.reached().and_then(|reached| reached.unsaved.as_deref()) {
        Some(files @ [_, ..]) => {
            Amber.reads("Unsaved edits", some_of(files)).fix("Save in the editor, or call `editor_save_scene`.")
        }
        _ if !status.unsaved_copies.is_empty() => Amber
            .reads("Rescued copies", format!("An editor ended with unsaved work: {}", some_of(&status.unsaved_copies)))
            .fix(format!("Move what you want over its original, and delete {UNSAVED_FOLDER}.")),
        Some([]) => Green.reads("All saved", "The editor has no unsaved edits."),
        None => Amber.reads("Unknown", "No editor has said what is unsaved."),
    }
}

fn some_of(files: &[String]) -> String {
    match files.split_at_checked(FILES_NAMED) {
        Some((named, rest @ [_, ..])) => format!("{} and {} more", named.join(", "), rest.len()),
        _ => files.join(", "),
    }
}
