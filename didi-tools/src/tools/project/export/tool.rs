//! `project_export`. Godot writes into a folder of ours, so that a failure leaves the last build as it was.

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use didi_core::{Confirm, Context, Destroy, Error, Locks, Plan, Policy, Remedy, Result, Status, Tool, register};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{
    failure,
    run::{Build, BuildRun, check_runs_here},
    scripts,
};
use crate::{
    atomic_file, files,
    format::names::{FilePath, Name},
    process::{self, Scratch},
    project::{Project, paths},
    requests::{
        addon::OWNER_VARIABLE,
        editor::Effects,
        fields::number,
        refusals::{already_exists, not_writable},
    },
    session::effects,
    up_to_date::bring_up_to_date,
};

const STAGING: &str = "res://.didi";

/// Export the saved project with one of its presets. It fails if a script in it does not compile.
///
/// Keywords: build, ship, release, executable, package, pck, Windows, Web.
///
/// Example: `{"preset": "Linux", "output_path": "res://build/game.x86_64"}`
#[derive(Deserialize, JsonSchema)]
struct Export {
    /// Its name. project_list_export_presets has them.
    preset: Name,
    /// The main file to write, such as res://build/game.x86_64.
    output_path: FilePath,
    /// A pack is a .pck or .zip alone, and needs no export templates.
    #[serde(default)]
    mode: ExportMode,
    /// Replace files that are there.
    #[serde(default)]
    overwrite: bool,
    /// Also run the build headless, and report its errors.
    #[serde(default)]
    run: bool,
    /// How many frames to run.
    #[serde(default = "number::<u32, 180>")]
    #[schemars(range(min = 1, max = 3600))]
    frames: u32,
    /// How long it may take.
    #[serde(default = "number::<u64, 300>")]
    #[schemars(range(min = 1, max = 3600))]
    timeout_seconds: u64,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum ExportMode {
    #[default]
    Release,
    Debug,
    Pack,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct Exported {
    success: bool,
    preset: Name,
    mode: ExportMode,
    output_path: String,
    output_bytes: u64,
    /// Everything that was written.
    files: Vec<String>,
    /// The errors and warnings that Godot logged.
    problems: Vec<String>,
    /// The files whose newest edits are only in the editor, and so not in the export.
    unsaved_files: Vec<String>,
    duration_ms: u128,
    run: Option<BuildRun>,
}

#[derive(Serialize)]
struct Existing {
    bytes: u64,
    modified: Option<SystemTime>,
}

/// Puts back the editor's list of extensions, from which the addon takes itself while it exports.
struct ExtensionList(PathBuf, Vec<u8>);

impl ExtensionList {
    fn keep(project: &Project) -> Option<Self> {
        let path = project.on_disk(&(project.data_folder() + "extension_list.cfg"));
        fs::read(&path).ok().map(|content| Self(path, content))
    }
}

impl Drop for ExtensionList {
    fn drop(&mut self) {
        if fs::read(&self.0).is_ok_and(|now| now.len() < self.1.len()) {
            fs::write(&self.0, &self.1).ok();
        }
    }
}

impl Export {
    /// The main file's path, and what is there now.
    fn output(&self, project: &Project) -> Result<(String, Option<Existing>)> {
        failure::check_preset(project, &self.preset)?;
        let path = project.writable(&self.output_path, "output_path")?;
        if self.mode == ExportMode::Pack && !["pck", "zip"].contains(&&*paths::extension(&path)) {
            return Err(Error::invalid("output_path", "A pack's path ends in .pck or .zip."));
        }
        if self.run && self.mode != ExportMode::Pack {
            check_runs_here(project, &self.preset, &path)?;
        }
        let existing = project.on_disk(&path).metadata().ok();
        if existing.as_ref().is_some_and(fs::Metadata::is_dir) && paths::extension(&path) != "app" {
            return Err(Error::invalid("output_path", format!("{path} is a folder. Name the file to write in it.")));
        }
        if existing.is_some() && !self.overwrite {
            return Err(already_exists(&path));
        }
        Ok((path, existing.map(|file| Existing { bytes: file.len(), modified: file.modified().ok() })))
    }

    fn command(&self, godot: &Path, project: &Project, output: &Path) -> tokio::process::Command {
        let flag = match self.mode {
            ExportMode::Release => "--export-release",
            ExportMode::Debug => "--export-debug",
            ExportMode::Pack => "--export-pack",
        };
        // With the person's own home, which has their templates and SDK paths.
        let mut command = process::command(godot);
        command.env_remove(OWNER_VARIABLE).current_dir(project.root());
        // Godot trims each argument, and then reads %20 as a space.
        command.args(["--headless", flag, &self.preset.replace(' ', "%20")]).arg(output);
        command
    }

    /// Moves what is in `staged` to `folder`, and names it.
    fn deliver(&self, project: &Project, staged: &Path, folder: &str) -> Result<Vec<String>> {
        let mut names: Vec<_> =
            fs::read_dir(staged).map_err(Error::internal)?.flatten().map(|file| file.file_name()).collect();
        names.sort();
        let files: Vec<_> = names.iter().map(|name| format!("{folder}{}", name.display())).collect();
        if let Some(taken) = files.iter().find(|path| !self.overwrite && project.on_disk(path).exists()) {
            return Err(already_exists(taken));
        }
        create_ignored(&project.on_disk(folder)).map_err(|error| not_writable(folder, error))?;
        for (name, path) in names.iter().zip(&files) {
            let target = project.on_disk(path);
            let cleared = if target.is_dir() {
                atomic_file::rename(&target, staged.join(".replaced").with_added_extension(name))
            } else {
                Ok(())
            };
            cleared
                .and_then(|()| atomic_file::rename(staged.join(name), target))
                .map_err(|error| not_writable(path, error))?;
        }
        Ok(files)
    }
}

/// Godot would import a build's images, and put them in the next build.
fn create_ignored(folder: &Path) -> io::Result<()> {
    if folder.exists() {
        Ok(())
    } else {
        fs::create_dir_all(folder).and_then(|()| fs::write(folder.join(".gdignore"), ""))
    }
}

impl Tool for Export {
    const NAME: &'static str = "project_export";
    const POLICY: Policy = Policy::local().job().open_world().confirmed(Confirm::WhenRisky).locks(Locks::Files);
    type Effect = Destroy;
    type Output = Exported;

    async fn plan(&self, cx: &Context) -> Result<Plan> {
        let (path, existing) = self.output(Project::of(cx)?)?;
        let is_risky = existing.is_some() && !files::own::is_own(cx, &path);
        Ok(Plan::changing(path, &existing).risky_if(is_risky))
    }

    async fn call(self, cx: &Context) -> Result<Exported> {
        // Two at once would each put back the list of extensions that the other had shortened.
        static EXPORTING: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());
        let _alone = EXPORTING.try_lock().map_err(|_| {
            Error::new(Status::CONFLICT, "Another export is running.", Remedy::retry_after(Duration::from_secs(5)))
        })?;
        let project = Project::of(cx)?;
        let (output_path, _) = self.output(project)?;
        let unsaved_files = files::known_unsaved(cx).await?;
        let godot = process::locate_headless_editor(cx).await?;
        bring_up_to_date(cx).await?;
        let own_folder = project.on_disk(&project.resolve(STAGING, "project")?);
        let scratch = fs::create_dir_all(&own_folder).and_then(|()| Scratch::large(&own_folder));
        let scratch = scratch.map_err(|error| not_writable(STAGING, error))?;
        let staged = scratch.path("export");
        fs::create_dir(&staged).map_err(|error| not_writable(STAGING, error))?;
        let output = staged.join(paths::name_of(&output_path));
        let _list = ExtensionList::keep(project);
        let command = self.command(&godot, project, output.strip_prefix(project.root()).unwrap_or(&output));
        let timeout = Duration::from_secs(self.timeout_seconds);
        let run = process::run_for_lines(cx, "Exporting.", command, timeout, scripts::names_a_file).await?;
        let written = output.metadata().ok().filter(|file| file.len() > 0 && run.exit_code == Some(0));
        let output_bytes = written.ok_or_else(|| failure::explain(&run, &godot))?.len();
        scripts::check(cx, &godot, &run, timeout).await?;
        // The build runs before it is delivered, so that a call that is cancelled meanwhile changes nothing.
        let build = Build { file: &output, mode: self.mode, godot: &godot };
        let build_run = if self.run { Some(build.run(cx, self.frames, timeout).await?) } else { None };
        let files = self.deliver(project, &staged, paths::folder_of(&output_path))?;
        files::own::claim(cx, &files);
        effects::record(cx, Effects { target: Some(output_path.clone()), files: files.clone(), ..Effects::default() });
        Ok(Exported {
            success: true,
            preset: self.preset,
            mode: self.mode,
            output_path,
            output_bytes,
            files,
            problems: run.complaints(),
            unsaved_files,
            duration_ms: run.duration.as_millis(),
            run: build_run,
        })
    }
}

register!(Export);
