//! Imports what has changed, through an open editor or else one of its own.

use std::{path::Path, sync::Arc, time::Duration};

use didi_core::{Context, Remedy, Result};
use serde::Serialize;
use tokio::{process::Command, sync::Mutex};

use crate::{
    files,
    process::{self, HiddenScriptTabs, Scratch, Survey},
    project::{Project, blocking, index::Index, paths},
    requests::{
        assets::Reimport,
        editor::GetState,
        refusals::{engine_refused, not_writable},
    },
};

const IMPORT_TIME: Duration = Duration::from_secs(900);

#[derive(Serialize)]
pub(crate) struct FailedImport {
    pub file: String,
    pub reason: &'static str,
}

/// The project after an import.
pub(crate) struct Imported {
    /// Every file that cannot be imported, whenever that was tried.
    pub failed: Vec<FailedImport>,
    /// It spares the caller another listing of the project.
    #[cfg_attr(not(feature = "bridge"), expect(dead_code, reason = "only `project_check` reads it"))]
    pub index: Arc<Index>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ProjectCode {
    MayRun,
    MustNotRun,
}

impl FailedImport {
    pub(crate) fn all_of<'p>(files: impl Iterator<Item = &'p str>) -> Vec<Self> {
        let reason = |file| match needs_blender(file) && process::blender().is_none() {
            true => "Godot cannot import it without Blender. Set its path in the editor's settings, or put it on PATH.",
            false => "Godot cannot import it. It may be damaged, or not be what its extension says.",
        };
        files.map(|file| Self { file: file.into(), reason: reason(file) }).collect()
    }
}

fn needs_blender(path: &str) -> bool {
    paths::extension(path) == "blend"
}

pub(super) fn has_blend_files_to_import(survey: &Survey) -> bool {
    survey.outdated().chain(survey.failed()).any(needs_blender)
}

/// Also refreshes class names and uids.
pub(crate) async fn import(cx: &Context) -> Result<Imported> {
    let editors = files::open_editors(cx)?;
    let Some(first) = editors.first() else { return without_editor(cx, ProjectCode::MayRun).await };
    for editor in &editors {
        // An editor catches up with the disk before it answers anything.
        if let Err(error) = cx.send_to(editor, &GetState {}).await
            && !blocking(cx, |project| Ok(is_up_to_date(project))).await?
        {
            // The caches are the editor's while it is open, so nothing else may do its work.
            return Err(error);
        }
    }

    let survey = blocking(cx, |project| Ok(Survey::of(project))).await?;
    if has_blend_files_to_import(&survey) {
        // The editor's first scan has then imported nothing. Whatever fails again is named below.
        let paths: Vec<_> = survey.outdated().filter(|path| !needs_blender(path)).map(Into::into).collect();
        if !paths.is_empty() && !cx.is_read_only() {
            cx.housekeeping()
                .send_to(first, &Reimport { paths, timeout_ms: IMPORT_TIME.as_millis() as u64 })
                .await
                .ok();
        }
    }
    blocking(cx, move |project| {
        let index = project.index();
        let is_invalid = |path: &str| index.import_of(path).is_some_and(|import| !import.is_valid);
        let outdated = survey.outdated().filter(|path| needs_blender(path) || is_invalid(path));
        let failed = FailedImport::all_of(survey.failed().chain(outdated));
        Ok(Imported { failed, index })
    })
    .await
}

fn is_up_to_date(project: &Project) -> bool {
    process::caches_are_current(project) && !Survey::of(project).needs_import()
}

pub(super) async fn without_editor(cx: &Context, code: ProjectCode) -> Result<Imported> {
    static ALONE: Mutex<()> = Mutex::const_new(());
    cx.allow(IMPORT_TIME);
    let _alone = ALONE.lock().await;
    let mut survey = blocking(cx, |project| Ok(Survey::of(project))).await?;
    if code == ProjectCode::MustNotRun {
        survey.leave_out_extensions();
    }
    // A Godot that may not open the project is refused before anything is discarded.
    let importer = if survey.needs_import() { Some(process::locate_headless_editor(cx).await?) } else { None };
    let survey = blocking(cx, move |project| {
        survey.discard_outdated().map_err(|error| not_writable(&project.data_folder(), error))?;
        Ok(survey)
    })
    .await?;

    if let Some(godot) = &importer {
        let home = Scratch::new()?;
        let command = command(godot, Project::of(cx)?, &home, &survey, code)?;
        let _tabs = HiddenScriptTabs::from_godot(godot, Project::of(cx)?)?;
        let run = process::run_for(cx, "Importing.", command, IMPORT_TIME).await?;
        // An editor may also crash as it ends, with its work done.
        if run.exit_code != Some(0) && blocking(cx, |project| Ok(Survey::of(project).needs_import())).await? {
            let message = "Godot ended before it had imported the project's files.";
            let error = engine_refused(message, Remedy::none("engine_output has its words."));
            return Err(error.coded("import_failed").with("engine_output", run.output_tail()));
        }
    }
    blocking(cx, move |project| {
        let survey = if importer.is_some() { survey.after_import() } else { survey };
        let written = process::refresh_caches(project, &survey.index).and_then(|()| survey.remember());
        written.map_err(|error| not_writable(&project.data_folder(), error))?;
        Ok(Imported { failed: FailedImport::all_of(survey.failed()), index: survey.index })
    })
    .await
}

/// The command that imports the files of `project` that `survey` has found outdated.
pub(crate) fn command(
    godot: &Path,
    project: &Project,
    home: &Scratch,
    survey: &Survey,
    code: ProjectCode,
) -> Result<Command> {
    home.forbid_tidying()?;
    let mut command = home.godot(godot, project.root());
    command.arg("--import");
    if code == ProjectCode::MustNotRun {
        command.arg("--recovery-mode");
    }
    if has_blend_files_to_import(survey) {
        command.arg("--script").arg(home.write("with_blender.gd", include_str!("with_blender.gd"))?);
        command.env("DIDI_BLENDER", process::blender_of(godot).unwrap_or_default());
    }
    Ok(command)
}
