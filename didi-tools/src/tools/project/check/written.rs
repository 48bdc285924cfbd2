//! The check of the files that a call has just written.

use std::{
    collections::BTreeSet,
    sync::Arc,
    time::{Duration, Instant},
};

use didi_core::{Context, Result};

use super::{
    CheckReport, Depth, Examination,
    prepare::{Prepared, prepare},
};
use crate::{
    process,
    project::{Project, blocking, index::Graph, paths},
    tools::project::finding::Findings,
};

const TIME_LIMIT: Duration = Duration::from_secs(120);
const MAX_PROBLEMS: usize = 40;

/// Checks `written` and the files that depend on them. The files are on disk by now, so a check that cannot be made
/// is part of the report.
pub(crate) async fn of_written_files(cx: &Context, written: BTreeSet<String>) -> CheckReport {
    let (findings, files_checked) = match examine(cx, written).await {
        Ok(examined) => examined,
        Err(error) => {
            let mut findings = Findings::default();
            findings.skip(paths::ROOT, error.to_string());
            (findings, 0)
        }
    };
    let mut report = CheckReport::new(findings, MAX_PROBLEMS);
    report.files_checked = files_checked;
    report
}

async fn examine(cx: &Context, written: BTreeSet<String>) -> Result<(Findings, usize)> {
    let Prepared { mut findings, index, unusable, .. } = prepare(cx).await;
    cx.allow(2 * TIME_LIMIT);
    let godot = process::locate(cx).await.executable;
    let (index, scope) = blocking(cx, move |project| {
        let index = index.unwrap_or_else(|| project.index());
        let graph = Graph::new(project, &index);
        let dependents = graph.dependents(written.iter().map(String::as_str), |_| true);
        let mut scope: BTreeSet<String> = dependents.into_iter().map(Into::into).collect();
        scope.extend(written.iter().cloned());
        Ok((Arc::clone(&index), scope))
    })
    .await?;

    let examination = Examination {
        project: Project::of(cx)?.clone(),
        index: Some(index),
        scope: scope.clone(),
        unusable,
        depth: Depth::Whole,
    };
    findings.append(examination.run(godot.as_deref(), Instant::now() + TIME_LIMIT).await?);
    // What is wrong elsewhere in the project is not about this edit. `project_check` lists it.
    findings.problems.retain(|problem| scope.contains(&problem.file));
    findings.not_checked.retain(|file, _| scope.contains(file) || file == paths::ROOT);
    Ok((findings, scope.len()))
}
