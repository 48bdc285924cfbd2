//! A script of ours, run by a spawned engine on the project without starting the game.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use didi_core::{Error, Remedy, Result, Status};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tokio::process::Command;

use super::{Run, Scratch, caches, executable};
use crate::{
    index::Index,
    project::{Project, paths},
    settings::autoloads,
};

const JOB_SOURCE: &str = include_str!("job.gd");
const STAND_IN_SOURCE: &str = "extends Node\n";

/// What `job.gd` reads.
#[derive(Serialize)]
struct Orders<T> {
    task: T,
    autoloads: BTreeMap<String, String>,
    /// The files that are not really loaded, each with its class, or with none if it would not load.
    stand_ins: BTreeMap<String, String>,
    caches: BTreeMap<String, PathBuf>,
}

/// A job's report, unless it says why there is none.
#[derive(Deserialize)]
#[serde(untagged)]
enum Report<T> {
    Refused { refusal: String },
    Done(T),
}

pub struct Job {
    pub folder: Scratch,
    project: Project,
}

impl Job {
    /// `scripts` are names and sources. The first extends `job.gd`, and is given `task`. This blocks.
    pub(super) fn new(
        project: &Project,
        index: &Index,
        scripts: &[(&str, &str)],
        task: impl Serialize,
        stand_ins: BTreeMap<String, String>,
    ) -> Result<Self> {
        let folder = Scratch::new()?;
        let caches = caches::caches(project, index).into_iter().zip(["classes", "uids"]);
        let singletons = autoloads(&project.settings()?, index).into_iter().filter(|autoload| autoload.singleton);
        let orders = Orders {
            task,
            autoloads: singletons.map(|autoload| (autoload.name, autoload.path)).collect(),
            stand_ins,
            caches: caches
                .map(|((path, content), name)| Ok((path, folder.write(name, content)?)))
                .collect::<Result<_>>()?,
        };
        folder.write("job.json", serde_json::to_vec(&orders).map_err(Error::internal)?)?;
        let own =
            scripts.iter().enumerate().map(|(at, &(name, source))| (if at == 0 { "main.gd" } else { name }, source));
        for (name, source) in own.chain([("job.gd", JOB_SOURCE), ("stand_in.gd", STAND_IN_SOURCE)]) {
            folder.write(name, source)?;
        }
        Ok(Self { folder, project: project.clone() })
    }

    /// A job for which the project's scripts load as empty ones.
    pub fn without_scripts(project: &Project, scripts: &[(&str, &str)], task: impl Serialize) -> Result<Self> {
        let index = project.index();
        let code = index.files().filter(|file| ["gd", "cs"].contains(&&*paths::extension(&file.path)));
        Self::new(project, &index, scripts, task, code.map(|file| (file.path.clone(), "GDScript".into())).collect())
    }

    /// Gives the job to `engine`, a command that starts Godot.
    pub fn command(&self, engine: Command) -> Command {
        let mut command = self.folder.confine(engine, self.project.root());
        command.arg("--script").arg(self.folder.path("main.gd"));
        command
    }

    pub fn headless(&self, godot: &Path) -> Command {
        let mut engine = executable::command(godot);
        engine.arg("--headless");
        self.command(engine)
    }

    pub(super) fn report_so_far<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_slice(&fs::read(self.folder.path("report.json")).ok()?).ok()
    }

    /// What the job reported, or the refusal of the argument `field` in the engine's words.
    pub fn report<T: DeserializeOwned>(&self, run: &Run, field: &str) -> Result<T> {
        let error = match self.report_so_far() {
            Some(Report::Done(report)) => return Ok(report),
            Some(Report::Refused { refusal }) => Error::new(Status::UNPROCESSABLE, refusal, Remedy::field(field)),
            None => Error::new(
                Status::ENGINE_REFUSED,
                "The engine ended before it had done its job.",
                Remedy::none("engine_output has its words."),
            ),
        };
        Err(error.with("engine_output", run.last_words()))
    }
}
