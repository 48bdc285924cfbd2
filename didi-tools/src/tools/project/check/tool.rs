//! `project_check`.

use std::{
    collections::BTreeSet,
    sync::Arc,
    time::{Duration, Instant},
};

use didi_core::{Context, Policy, Read, Result, Tool, register};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    CheckReport, Depth, Examination, playing,
    prepare::{Prepared, prepare},
    record::{Changes, Purpose},
};
use crate::{
    files, process,
    project::{Project, blocking, index::Graph, paths},
    requests::fields::number,
};

/// Check what has changed since the last clean check, by any means, and what depends on it: scripts,
/// shaders, scenes, resources, imports, node paths and connections. Call it after your edits.
///
/// Keywords: validate, lint, errors, broken, compile, verify, test my work.
#[derive(Clone, Deserialize, JsonSchema)]
struct Check {
    /// Also run the main scene briefly, and the affected scenarios.
    #[serde(default)]
    run: bool,
    /// Check unchanged files too.
    #[serde(default)]
    all: bool,
    /// List third-party addons' findings.
    #[serde(default)]
    include_addons: bool,
    /// The most to list.
    #[serde(default = "number::<usize, 40>")]
    #[schemars(range(min = 1, max = 5000))]
    max_problems: usize,
    /// Not counting the import.
    #[serde(default = "number::<u64, 300>")]
    #[schemars(range(min = 1, max = 3600))]
    timeout_seconds: u64,
}

impl Tool for Check {
    const NAME: &'static str = "project_check";
    const POLICY: Policy = Policy::local().core().lean().open_world().runs_project_code();
    type Effect = Read;
    type Output = CheckReport;

    async fn call(self, cx: &Context) -> Result<CheckReport> {
        Project::of(cx)?.check_not_empty()?;
        // The games that it plays are its own.
        let cx = &cx.housekeeping();
        tokio::select! {
            report = process::reporting(cx, "Checking.", self.check(cx)) => report,
            () = cx.cancelled() => Err(process::cancelled()),
        }
    }
}

register!(Check);

impl Check {
    async fn check(&self, cx: &Context) -> Result<CheckReport> {
        let Prepared { mut findings, index, unusable, import_error } = prepare(cx).await;
        let timeout = Duration::from_secs(self.timeout_seconds);
        let deadline = Instant::now() + timeout;
        cx.allow(timeout + Duration::from_secs(60));

        let godot = process::locate(cx).await.executable;
        let engine_path = godot.as_ref().ok().cloned();
        let request = self.clone();
        let (changes, scope) = blocking(cx, move |project| {
            let index = index.unwrap_or_else(|| project.index());
            let changes = Changes::since_last(project, index, Purpose::Check, engine_path.as_deref(), request.all);
            let scope = request.scope(project, &changes);
            Ok((changes, scope))
        })
        .await?;

        let examination = Examination {
            project: Project::of(cx)?.clone(),
            index: Some(Arc::clone(&changes.index)),
            scope: scope.clone(),
            unusable,
            depth: Depth::Whole,
        };
        findings.append(examination.run(godot.as_deref(), deadline).await?);
        let mut runs = Vec::new();
        if self.run {
            // A game without its assets would only show errors that are not its own.
            let godot = import_error.as_ref().map_or(godot.as_deref(), Err);
            runs = playing::run(cx, godot, self.all, deadline, &mut findings).await?;
        }

        let third_party = changes.take_out_third_party(&mut findings);
        let unclean = findings.problems.iter().map(|problem| &problem.file).chain(findings.not_checked.keys());
        let unclean: BTreeSet<_> = unclean.cloned().collect();
        blocking(cx, move |project| changes.record(project, &unclean)).await?;

        let mut in_addons = third_party.len();
        if self.include_addons {
            findings.append(third_party);
            in_addons = 0;
        }
        let mut report = CheckReport::new(findings, self.max_problems);
        report.files_checked = scope.len();
        report.ran = runs;
        report.in_addons = in_addons;
        report.unsaved_files = files::unsaved(cx).await;
        Ok(report)
    }

    /// The files that have changed, and those that depend on them.
    fn scope(&self, project: &Project, changes: &Changes) -> BTreeSet<String> {
        let index = &changes.index;
        let mut scope: BTreeSet<_> = changes.changed.iter().map(String::as_str).collect();
        if self.include_addons {
            scope.extend(index.under("res://addons").map(|file| file.path.as_str()));
        }
        scope.extend(Graph::new(project, index).dependents(scope.clone(), |_| true));
        let listed = scope.into_iter().filter(|path| index.file(path).is_some_and(|file| !file.kind.is_sidecar()));
        let own_addon = [paths::ROOT, crate::requests::addon::FOLDER].concat();
        listed.filter(|path| paths::within(path, &own_addon).is_none()).map(Into::into).collect()
    }
}
