//! A copy of the project with proposed files in it.

use std::{env, fs, io, path::Path, time::Duration};

use didi_core::{Error, Remedy, Result, Status};
use schemars::JsonSchema;
use serde::Serialize;
use walkdir::WalkDir;

use crate::{
    files,
    format::limit::cut,
    process::{self, Scratch, Survey},
    project::{Project, index::FileKind, off_thread, paths, permissions},
    up_to_date::{ProjectCode, import_command},
};

/// What only an editor uses of Godot's caches.
const EDITOR_CACHES: [&str; 3] = ["editor", "shader_cache", "exported"];
const MAX_COPY_ATTEMPTS: usize = 5;
const MAX_ERRORS: usize = 24;

pub(super) struct Trial {
    scratch: Scratch,
    pub project: Project,
    needs_import: bool,
}

#[derive(Default, Serialize, JsonSchema)]
pub(super) struct SceneRun {
    /// False if a file failed first.
    ran: bool,
    /// It ended by itself, with exit code 0 and no error.
    pub ok: bool,
    exit_code: Option<i32>,
    frames: usize,
    timed_out: bool,
    errors: Vec<String>,
    errors_truncated: bool,
}

impl Trial {
    /// It has files of its own, so that what a game writes in it does not reach the project's. Links stay links.
    pub(super) fn new(original: &Project, files: &[(String, String)], will_run: bool) -> Result<Self> {
        let failed = |error: io::Error| Error::internal(format!("The project could not be copied: {error}"));
        let proposes_asset =
            files.iter().any(|(path, _)| FileKind::of(path).is_asset() || FileKind::of(path) == FileKind::Import);
        let needs_import = will_run && (proposes_asset || Survey::of(original).needs_import());
        let scratch = match copy_whole(original, needs_import) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Err(keeps_changing()),
            copied => copied.map_err(failed)?,
        };
        let project = Project::open(&scratch.path("project")).map_err(failed)?;
        // A file that cannot be written is refused when the change is applied. Here it is tried as it was given.
        let separated = files::with_own_uids(original, files).unwrap_or_default();
        let proposed = files.iter().map(|(path, content)| (path, content.as_bytes()));
        for (path, content) in proposed.chain(separated.iter().map(|(path, content)| (path, &content[..]))) {
            let disk = project.on_disk(path);
            disk.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(disk, content)).map_err(failed)?;
        }
        process::refresh_caches(&project, &project.index()).map_err(failed)?;
        Ok(Self { scratch, project, needs_import })
    }

    pub(super) async fn run(&self, godot: &Path, scene: &str, frames: usize, patience: Duration) -> Result<SceneRun> {
        let import = if self.needs_import { self.import(godot, patience).await? } else { Duration::ZERO };
        let engine = self.scratch.godot(godot, self.project.root());
        let run = process::run_scene(engine, scene, frames, patience.saturating_sub(import)).await?;
        let mut errors: Vec<_> = run.errors_before_exit().map(ToString::to_string).collect();
        let ok = run.exit_code == Some(0) && errors.is_empty();
        let errors_truncated = cut(&mut errors, MAX_ERRORS);
        Ok(SceneRun {
            ran: true,
            ok,
            exit_code: run.exit_code,
            frames,
            timed_out: run.timed_out,
            errors,
            errors_truncated,
        })
    }

    /// Says how long that took.
    async fn import(&self, godot: &Path, patience: Duration) -> Result<Duration> {
        let project = self.project.clone();
        let survey = off_thread(move || {
            let survey = Survey::of(&project);
            survey.discard_outdated().map(|()| survey)
        });
        let survey = survey.await?.map_err(Error::internal)?;
        let command = import_command(godot, &self.project, &self.scratch, &survey, ProjectCode::MayRun)?;
        Ok(process::run(command, patience).await?.duration)
    }
}

/// Starts again when a file goes away meanwhile. It may have moved to a folder that has been copied already.
fn copy_whole(project: &Project, will_import: bool) -> io::Result<Scratch> {
    let mut attempts_left = MAX_COPY_ATTEMPTS;
    loop {
        let scratch = Scratch::large(&env::temp_dir())?;
        attempts_left -= 1;
        match copy_project(project, &scratch.path("project"), will_import) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && attempts_left > 0 => {}
            copied => return copied.map(|()| scratch),
        }
    }
}

fn keeps_changing() -> Error {
    let message = "The project could not be copied, because another program keeps moving or deleting its files.";
    Error::new(Status::CONFLICT, message, Remedy::retry_after(Duration::from_secs(1))).coded("project_file_busy")
}

/// Imported files are shared unless an import is to write more.
fn copy_project(project: &Project, to: &Path, will_import: bool) -> io::Result<()> {
    let data = project.data_folder();
    let own_data = project.on_disk(&data);
    let imported = project.on_disk(&(data.clone() + "imported"));
    let is_hidden_folder =
        |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")) && path.is_dir();
    let program = project.program_path();
    copy(project.root(), to, |path| path == own_data || path == program || is_hidden_folder(path))?;
    // On its own, so that it is copied even if it is a link: the trial writes to it.
    if own_data.is_dir() {
        let new_data = paths::on_disk(to, &data);
        copy(&own_data, &new_data, |path| {
            path == imported || EDITOR_CACHES.iter().any(|name| path == own_data.join(name))
        })?;
        if imported.is_dir() && (will_import || link(&imported, &new_data.join("imported")).is_err()) {
            copy(&imported, &new_data.join("imported"), |_| false)?;
        }
    }
    Ok(())
}

fn copy(from: &Path, to: &Path, is_left_out: impl Fn(&Path) -> bool) -> io::Result<()> {
    // The copies do not keep their permissions, so no other user may come near them.
    permissions::make_private_folder(to)?;
    for entry in WalkDir::new(from).min_depth(1).into_iter().filter_entry(|entry| !is_left_out(entry.path())) {
        let entry = entry?;
        let source = entry.path();
        let kind = entry.file_type();
        let target = to.join(source.strip_prefix(from).map_err(io::Error::other)?);
        if kind.is_symlink() {
            link(source, &target)?;
        } else if kind.is_dir() {
            fs::create_dir(target)?;
        } else if kind.is_file() {
            // Not `fs::copy`, which would keep a file read-only.
            io::copy(&mut fs::File::open(source)?, &mut fs::File::create(target)?)?;
        }
    }
    Ok(())
}

fn link(original: &Path, link: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(original, link);
    #[cfg(windows)]
    return match original.is_dir() {
        true => std::os::windows::fs::symlink_dir(original, link),
        // A link takes a privilege that most users lack.
        false => fs::copy(original, link).map(drop),
    };
}
