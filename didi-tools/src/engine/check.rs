//! Has a spawned engine compile and load files, without starting the game.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use didi_core::{Error, Result};
use serde::{Deserialize, Serialize};

use super::{Run, Scratch, caches, executable, run};
use crate::{
    editor::{COMPILER_SOURCE, Compiled},
    index::FileKind,
    project::Project,
    settings::autoloads,
};

const DRIVER_SOURCE: &str = include_str!("driver.gd");
const STAND_IN_SOURCE: &str = "extends Node\n";

/// Where a check runs. Compiling a script whole, and so loading a scene, runs its static initialisers.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// The user's own folder, where scripts are only parsed and analysed, as the editor does while one types.
    Project,
    Copy,
}

#[derive(Serialize)]
struct Job {
    stop_before_running: bool,
    /// Each file's path, and the code to compile there. A file with none is loaded.
    files: Vec<(String, String)>,
    autoloads: BTreeMap<String, String>,
    /// The files that are not really loaded, each with its class, or with none if it would not load.
    stand_ins: BTreeMap<String, String>,
    caches: BTreeMap<String, PathBuf>,
}

#[derive(Deserialize)]
struct Report {
    version: String,
    verdicts: Vec<Compiled>,
}

pub struct Checks {
    pub run: Run,
    pub engine_version: Option<String>,
    /// One for each file, unless the engine ended or ran out of time first.
    pub verdicts: Vec<Compiled>,
}

pub async fn check(
    godot: &Path,
    project: &Project,
    files: Vec<(String, String)>,
    place: Place,
    patience: Duration,
) -> Result<Checks> {
    let own = project.clone();
    let scratch = tokio::task::spawn_blocking(move || prepare(&own, files, place)).await.map_err(Error::internal)??;
    let mut command = scratch.godot(godot, project.root());
    command.arg("--script").arg(scratch.path("driver.gd"));
    let run = run(command, patience).await?;
    let report =
        fs::read(scratch.path("report.json")).ok().and_then(|json| serde_json::from_slice::<Report>(&json).ok());
    if report.is_none() && !run.timed_out {
        executable::check_version(godot).await?;
    }
    let (engine_version, verdicts) = report.map(|report| (Some(report.version), report.verdicts)).unwrap_or_default();
    Ok(Checks { run, engine_version, verdicts })
}

fn prepare(project: &Project, files: Vec<(String, String)>, place: Place) -> Result<Scratch> {
    let (scratch, index) = (Scratch::new()?, project.index());
    let caches = caches::caches(project, &index).into_iter().zip(["classes", "uids"]);
    let singletons = autoloads(&project.settings()?, &index).into_iter().filter(|autoload| autoload.singleton);
    let scenes = index
        .files()
        .filter(|file| place == Place::Project && matches!(file.kind, FileKind::Scene | FileKind::BinaryScene));
    let job = Job {
        stop_before_running: place == Place::Project,
        files,
        autoloads: singletons.map(|autoload| (autoload.name, autoload.path)).collect(),
        stand_ins: scenes
            .map(|scene| {
                (scene.path.clone(), if index.facts(scene).fault.is_none() { "PackedScene" } else { "" }.into())
            })
            .chain(caches::unimported_assets(&index))
            .collect(),
        caches: caches
            .map(|((path, content), name)| Ok((path, scratch.write(name, content)?)))
            .collect::<Result<_>>()?,
    };
    scratch.write("job.json", serde_json::to_vec(&job).map_err(Error::internal)?)?;
    for (name, source) in
        [("driver.gd", DRIVER_SOURCE), ("compiler.gd", COMPILER_SOURCE), ("stand_in.gd", STAND_IN_SOURCE)]
    {
        scratch.write(name, source)?;
    }
    Ok(scratch)
}
