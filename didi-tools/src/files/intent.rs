//! What a change to files is about to do, written down so that the next server can settle it if this
//! one is killed. While the record is `prepared`, no file has changed, and the staged copies are thrown
//! away. Once it is `committed`, all are staged, and the rest is carried out.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use didi_core::{Error, Remedy, Result, Status};
use serde::{Deserialize, Serialize};

use super::{content::Hash, draft::TRASH};
use crate::{
    atomic_file,
    project::{Project, paths, permissions, read_bytes, store},
    requests::refusals::not_writable,
};

const PREPARED: &str = "res://.didi/pending/prepared.json";
const COMMITTED: &str = "res://.didi/pending/committed.json";
const VERSION: u64 = 1;
/// How the names of staged copies start.
pub(crate) const STAGED: &str = ".didi-";

#[derive(Serialize, Deserialize)]
pub(super) struct Intent {
    version: u64,
    /// Names its staged copies.
    key: u32,
    pub writes: Vec<Replacement>,
    moves: Vec<(String, String)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Replacement {
    pub path: String,
    /// The SHA-256 of what it replaces, unless the file is new.
    pub replaces: Option<String>,
}

/// An intent on the disk. Dropping it removes the record, and whatever is still staged.
pub(super) struct Declared<'p> {
    project: &'p Project,
    intent: Intent,
    file: PathBuf,
}

impl Intent {
    pub(super) fn declare(
        project: &Project,
        writes: Vec<Replacement>,
        moves: Vec<(String, String)>,
    ) -> Result<Declared<'_>> {
        let intent = Self { version: VERSION, key: getrandom::u32().map_err(Error::internal)?, writes, moves };
        let declared = Declared { project, file: project.stored(PREPARED)?, intent };
        let write = || {
            let mut file = store::in_new_folder(&declared.file, || File::create_new(&declared.file))?;
            file.write_all(&serde_json::to_vec(&declared.intent)?)?;
            if declared.has_several_steps() { file.sync_all() } else { Ok(()) }
        };
        write().map_err(|error| not_writable(PREPARED, error)).map(|()| declared)
    }

    fn staged(&self, at: usize, target: &Path) -> PathBuf {
        target.with_file_name(format!("{STAGED}{:08x}-{at}", self.key))
    }

    /// The record may have come with the project, so its paths are held to what a change could name.
    fn on_disk(project: &Project, path: &str) -> io::Result<PathBuf> {
        let real = project
            .resolve(path, "")
            .ok()
            .filter(|real| !real[paths::ROOT.len()..].split('/').any(|step| step.eq_ignore_ascii_case(".git")));
        real.map(|real| project.on_disk(&real))
            .ok_or_else(|| io::Error::other(format!("{path:.200} is not a file of the project")))
    }

    fn discard(&self, project: &Project) {
        let targets = self.writes.iter().map(|write| Self::on_disk(project, &write.path));
        targets
            .enumerate()
            .for_each(|(at, target)| drop(target.and_then(|target| fs::remove_file(self.staged(at, &target)))));
    }

    /// Each step shows by itself whether it has been done.
    fn complete(&self, project: &Project) -> io::Result<()> {
        for (at, Replacement { path, replaces }) in self.writes.iter().enumerate() {
            let target = Self::on_disk(project, path)?;
            let staged = self.staged(at, &target);
            if !staged.exists() {
                continue;
            }
            if Hash::of_file(&target).ok().map(|hash| hash.to_string()) == *replaces {
                atomic_file::rename(staged, target)?;
                continue;
            }
            let kept = format!("{TRASH}/{}/{}", store::unix_ms(), paths::name_of(path));
            tracing::warn!(
                "{path} was edited after a change to it was cut off, and stays; the change's version is {kept}"
            );
            let kept = Self::on_disk(project, &kept)?;
            permissions::make_private_folder(&Self::on_disk(project, TRASH)?)?;
            store::in_new_folder(&kept, || atomic_file::rename(&staged, &kept))?;
        }
        for (from, to) in &self.moves {
            let from = Self::on_disk(project, from)?;
            let to = Self::on_disk(project, to)?;
            if from.exists() && !to.exists() {
                store::in_new_folder(&to, || atomic_file::rename(&from, &to))?;
            }
        }
        Ok(())
    }
}

impl Declared<'_> {
    fn has_several_steps(&self) -> bool {
        self.intent.writes.len() + self.intent.moves.len() > 1
    }

    /// Where the new content of its write number `at` waits.
    pub(super) fn staged(&self, at: usize) -> PathBuf {
        self.intent.staged(at, &self.project.on_disk(&self.intent.writes[at].path))
    }

    /// From now on, the change is completed even if this process dies.
    pub(super) fn commit(&mut self) -> Result<()> {
        let committed = self.project.stored(COMMITTED)?;
        atomic_file::rename(&self.file, &committed).map_err(|error| not_writable(COMMITTED, error))?;
        self.file = committed;
        Ok(())
    }
}

impl Drop for Declared<'_> {
    fn drop(&mut self) {
        (0..self.intent.writes.len()).for_each(|at| drop(fs::remove_file(self.staged(at))));
        fs::remove_file(&self.file).ok();
    }
}

pub(super) fn is_left(project: &Project) -> bool {
    [PREPARED, COMMITTED].iter().any(|record| project.on_disk(record).exists())
}

/// The caller holds the project's lock.
pub(super) fn settle(project: &Project) -> Result<()> {
    for record in [PREPARED, COMMITTED].into_iter().filter(|record| project.on_disk(record).exists()) {
        let file = project.stored(record)?;
        let settled =
            match read_bytes(&file).and_then(|bytes| store::parse(&bytes, VERSION, |intent: &Intent| intent.version)) {
                Ok(intent) if record == COMMITTED => {
                    intent.complete(project).inspect(|()| tracing::warn!("completed a change that was cut off"))
                }
                Ok(intent) => {
                    intent.discard(project);
                    Ok(())
                }
                // It was cut off itself, before anything was staged.
                Err(error) if record == PREPARED && error.kind() == io::ErrorKind::InvalidData => Ok(()),
                Err(error) => Err(error),
            };
        settled.and_then(|()| fs::remove_file(&file)).map_err(|error| {
            let message =
                format!("A change to the project's files was cut off, and {record} cannot be settled: {error}.");
            let remedy = Remedy::none("Put that right. Or check the files that it names, and delete it.");
            Error::new(Status::CONFLICT, message, remedy).coded("unsettled_change")
        })?;
    }
    Ok(())
}
