//! What comes before a check: importing and building what has changed.

use std::{collections::BTreeSet, sync::Arc};

use didi_core::{Context, Error, Remedy};

use super::examine::is_loaded;
use crate::{
    process::Survey,
    project::{
        Project, SETTINGS_PATH, blocking,
        index::{FileKind, Graph, Index},
        paths,
    },
    tools::project::finding::{Finding, Findings, Rule},
    up_to_date::{self, assembly},
};

#[derive(Default)]
pub(super) struct Prepared {
    pub findings: Findings,
    /// The index that the import has left.
    pub index: Option<Arc<Index>>,
    /// The files that an engine would load in vain.
    pub unusable: BTreeSet<String>,
    /// Why the import could not run, if some file needs it.
    pub import_error: Option<Error>,
}

/// Copies keep their uids here, since the check is to name them.
pub(super) async fn prepare(cx: &Context) -> Prepared {
    let mut prepared = Prepared::default();
    match up_to_date::import(cx).await {
        Ok(imported) => {
            prepared.index = Some(imported.index);
            let problems =
                imported.failed.iter().map(|failed| Finding::new(Rule::Engine, &failed.file, None, failed.reason));
            prepared.findings.problems.extend(problems);
        }
        Err(error) => prepared.go_without_import(cx, error).await,
    }
    let findings = &mut prepared.findings;
    match assembly::build_if_changed(cx).await {
        Ok(errors) => findings.problems.extend(errors.iter().map(|error| {
            Finding::new(Rule::Compiler, &error.path, error.line.map(|line| line as usize), &error.message)
        })),
        Err(error) => findings.skip(SETTINGS_PATH, format!("The C# was not built. {error}")),
    }
    prepared.unusable.extend(findings.problems.iter().map(|problem| problem.file.clone()));
    prepared
}

impl Prepared {
    /// A file that needs an asset without an import fails to load, through no fault of its own.
    async fn go_without_import(&mut self, cx: &Context, error: Error) {
        let cause = match error.remedy() {
            Some(Remedy::RestartWith(how)) => format!("{error} Restart Didi with {how}"),
            _ => error.to_string(),
        };
        self.findings.skip(paths::ROOT, format!("The assets were not imported. {cause}"));
        let users = blocking(cx, |project| Ok(users_of_outdated_assets(project))).await.unwrap_or_default();
        for user in &users {
            self.findings.skip(user, format!("It needs an asset that was not imported. {cause}"));
        }
        self.import_error = (!users.is_empty()).then_some(error);
        self.unusable.extend(users);
    }
}

fn users_of_outdated_assets(project: &Project) -> Vec<String> {
    let survey = Survey::of(project);
    let users = Graph::new(project, &survey.index).dependents(survey.outdated(), |_| true);
    users.into_iter().filter(|user| is_loaded(FileKind::of(user))).map(Into::into).collect()
}
