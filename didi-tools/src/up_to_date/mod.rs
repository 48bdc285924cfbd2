//! Brings what a game loads up to date with the disk: imports, class names, uids and the C# assembly.

pub(crate) mod assembly;
mod import;

use didi_core::{Context, Error, Remedy, Result, Status};
use serde::Serialize;

use crate::{
    files,
    process::{ENGINE_MISMATCH, EditorCode, Survey},
    project::{Project, blocking, index::Needs},
};

pub(crate) use self::import::{FailedImport, ProjectCode, command as import_command, import};

const MAX_FAILURES_NAMED: usize = 20;

/// Added to the answer of a call that went on without some assets.
#[derive(Serialize)]
struct ImportsFailed {
    imports_failed: Vec<FailedImport>,
    imports_failed_count: usize,
}

/// Call it before anything runs or exports the project.
pub(crate) async fn bring_up_to_date(cx: &Context) -> Result<()> {
    files::separate_twins(cx).await;
    note_failures(cx, import(cx).await?.failed);
    let errors = assembly::build_if_changed(cx).await?;
    let Some(first) = errors.first() else { return Ok(()) };
    let message = format!("The project's C# does not build, so the game would run its old code. {first}");
    let remedy = Remedy::call("csharp_check_build", "It lists every error.");
    Err(Error::new(Status::UNPROCESSABLE, message, remedy).coded("build_failed"))
}

/// Call it before the file `scene` is drawn. A capture runs none of the project's code, and so neither may its import.
pub(crate) async fn import_for_drawing(cx: &Context, scene: String) -> Result<()> {
    if !files::open_editors(cx)?.is_empty() {
        return import(cx).await.map(|imported| note_failures(cx, imported.failed));
    }
    let survey = blocking(cx, |project| Ok(Survey::of(project))).await?;
    if !survey.has_outdated_assets() {
        note_failures(cx, FailedImport::all_of(survey.failed()));
        return Ok(());
    }
    let code = match blocking(cx, |project| Ok(EditorCode::of(project))).await? {
        EditorCode::None => Some(ProjectCode::MayRun),
        // Recovery mode would not run Didi's script for such files either.
        EditorCode::Avoidable if import::has_blend_files_to_import(&survey) => None,
        EditorCode::Avoidable => Some(ProjectCode::MustNotRun),
        EditorCode::Needed => None,
    };
    let obstacle = match code {
        _ if cx.is_read_only() => {
            let message = "This server is read-only, so it cannot import that.";
            Error::new(Status::CONFLICT, message, Remedy::none("Open the project in the editor."))
        }
        None => {
            let message = "Importing that would run the project's tool scripts, which a capture does not do.";
            Error::new(Status::CONFLICT, message, Remedy::call("project_check", "It imports what has changed."))
        }
        Some(code) => match import::without_editor(cx, code).await {
            Ok(imported) => {
                note_failures(cx, imported.failed);
                return Ok(());
            }
            Err(error) => error,
        },
    };
    match blocking(cx, move |project| Ok(first_outdated_in(project, &survey, &scene))).await? {
        Some(_) if obstacle.code() == ENGINE_MISMATCH => Err(obstacle),
        Some(asset) => Err(obstacle.within(&format!("{asset} needs to be imported")).coded("import_outdated")),
        None => Ok(()),
    }
}

fn first_outdated_in(project: &Project, survey: &Survey, scene: &str) -> Option<String> {
    let index = project.index();
    let needed = Needs::new(project, &index).in_loading_order([scene]);
    survey.outdated().find(|asset| needed.contains(asset)).map(str::to_owned)
}

fn note_failures(cx: &Context, mut imports_failed: Vec<FailedImport>) {
    let imports_failed_count = imports_failed.len();
    imports_failed.truncate(MAX_FAILURES_NAMED);
    if imports_failed_count > 0 {
        cx.note(ImportsFailed { imports_failed, imports_failed_count });
    }
}
