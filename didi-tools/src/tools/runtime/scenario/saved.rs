//! Scenarios that are kept in the project's files.

use std::collections::BTreeSet;

use didi_core::{Context, Error, Object, Remedy, Result, Status};

use super::Scenario;
use crate::{
    files::{Change, Draft},
    format::BYTE_ORDER_MARK,
    project::{Project, index::Index, paths},
    tools::runtime::{FILE_SUFFIX, Report, records::reach},
};

const MAX_NAME_BYTES: usize = 64;
const CALL_ARGUMENTS: [&str; 7] = ["save_path", "save_failure", "replay", "shrink", "search", "dry_run", "request_id"];

impl Project {
    /// The scenario file at the `res://` path `file`, as the arguments of `runtime_run_scenario`.
    pub fn scenario_arguments(&self, file: &str) -> Result<Object> {
        let text = self.read(file)?;
        let mut arguments: Object = serde_json::from_str(text.trim_start_matches(BYTE_ORDER_MARK))
            .map_err(|error| Error::invalid("file", format!("It is not a JSON object: {error}")))?;
        let stem = file.trim_start_matches(paths::ROOT).trim_end_matches(FILE_SUFFIX);
        let name = stem.replace(|character: char| !character.is_ascii_alphanumeric(), "_");
        let name = name[name.len().saturating_sub(MAX_NAME_BYTES)..].trim_start_matches('_');
        arguments.entry("name").or_insert(if name.is_empty() { "scenario" } else { name }.into());
        match CALL_ARGUMENTS.into_iter().find(|name| arguments.contains_key(*name)) {
            Some(stray) => {
                Err(Error::invalid(stray, format!("`{stray}` is an argument of a call, and has no place in a file.")))
            }
            None => Ok(arguments),
        }
    }
}

pub(crate) struct SavedScenario {
    file: String,
    pub scene_path: String,
    pub(super) scenario: Scenario,
}

impl SavedScenario {
    pub(crate) fn read(cx: &Context, file: &str) -> Result<Self> {
        let project = Project::of(cx)?;
        let arguments = cx.accept("runtime_run_scenario", project.scenario_arguments(file)?)?;
        let scenario: Scenario = serde_json::from_value(arguments.into()).map_err(Error::internal)?;
        scenario.check(project)?;
        Ok(Self { file: file.into(), scene_path: scenario.scene(project)?, scenario })
    }

    /// Whether it may run any of the `changed` files.
    pub(crate) fn is_affected(&self, index: &Index, changed: &BTreeSet<String>) -> bool {
        let reached = reach(index, &[self.file.clone(), self.scene_path.clone()]);
        // A file that has gone is no longer reached, but may have been.
        !reached.is_disjoint(changed) || changed.iter().any(|path| index.file(path).is_none())
    }

    /// It takes no pictures.
    pub(crate) async fn run(self, cx: &Context) -> Result<Report> {
        self.scenario.for_verdict_only().run_once(cx, None).await
    }
}

/// Writes a scenario's file. Its outcome is the file's `res://` path.
#[derive(Clone)]
pub(crate) struct SaveScenario {
    pub scenario: Scenario,
    pub path: String,
    pub overwrite: bool,
}

impl Change for SaveScenario {
    type Outcome = String;

    fn draft(&self, draft: &mut Draft) -> Result<String> {
        let path = draft.project.writable(&self.path, "save_path")?;
        if !path.ends_with(FILE_SUFFIX) {
            let corrected = format!("{}{FILE_SUFFIX}", path.trim_end_matches(".json"));
            return Err(Error::new(
                Status::INVALID,
                format!("A scenario's file ends in {FILE_SUFFIX}."),
                Remedy::retry_with("save_path", corrected),
            ));
        }
        let text = serde_json::to_string_pretty(&self.scenario).map_err(Error::internal)? + "\n";
        draft.create(&path, text, self.overwrite).map(|_| path)
    }
}
