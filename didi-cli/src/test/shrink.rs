//! `--shrink`, which saves a short scenario beside each one that fails.

use anyhow::Result;
use didi_core::Object;
use didi_tools::SCENARIO_SUFFIX;
use serde::Deserialize;

use super::runner::{RUN_SCENARIO, Runner};

const MARK: &str = ".shrunk";

#[derive(Deserialize)]
struct Answer {
    frames: u64,
    shrunk: Option<Shrinking>,
    not_shrunk: Option<String>,
    saved_to: Option<String>,
    not_saved: Option<String>,
}

#[derive(Deserialize)]
struct Shrinking {
    events_before: usize,
    events: usize,
    frames_before: u64,
    #[serde(default)]
    out_of_time: bool,
}

/// A sentence about what has come of it. Nothing, for a scenario that is itself the result of shrinking.
pub(super) async fn shrink(runner: &Runner<'_>, stem: &str, arguments: Object) -> Option<String> {
    if stem.ends_with(MARK) {
        return None;
    }
    let file = format!("{stem}{MARK}{SCENARIO_SUFFIX}");
    // Somebody may have added assertions to it since.
    if runner.project.root().join(&file).exists() {
        return Some(format!("Not shrunk, because {file} exists. Delete it to shrink again."));
    }
    Some(match call(runner, &file, arguments).await {
        Ok(answer) => answer.sentence(&file),
        Err(error) => format!("Not shrunk. {error:#}"),
    })
}

async fn call(runner: &Runner<'_>, file: &str, mut arguments: Object) -> Result<Answer> {
    // The new file is to be recorded under a name of its own.
    arguments.shift_remove("name");
    arguments.insert("shrink".into(), true.into());
    arguments.insert("save_path".into(), format!("res://{file}").into());
    let (answer, _) = runner.call(RUN_SCENARIO, arguments).await?;
    Ok(answer)
}

impl Answer {
    fn sentence(self, file: &str) -> String {
        let (Some(shrunk), Some(_)) = (self.shrunk, self.saved_to) else {
            return format!("Not shrunk. {}", self.not_shrunk.or(self.not_saved).unwrap_or_default());
        };
        let Shrinking { events_before, events, frames_before, out_of_time } = shrunk;
        let frames = self.frames;
        let hint = if out_of_time { " A higher timeout_seconds may give a shorter one." } else { "" };
        format!(
            "Shrunk from {events_before} events to {events}, and from {frames_before} frames to {frames}: {file}{hint}"
        )
    }
}
