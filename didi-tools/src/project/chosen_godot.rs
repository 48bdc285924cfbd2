//! The Godot that the person has chosen for the project, on this machine.

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::SystemTime,
};

use serde::{Deserialize, Serialize};

use super::{Project, store};
use crate::atomic_file;

const VERSION: u64 = 1;

/// The record that `didi setup --godot` keeps.
#[derive(Serialize, Deserialize)]
pub struct ChosenGodot {
    version: u64,
    executable: PathBuf,
    /// Whether it is only the editor in which the person pressed Connect, which they may have left behind since.
    is_fallback: bool,
    /// Didi runs the executable, so it ignores a record that came with a clone or an archive.
    folder: Identity,
}

/// What tells a folder from its copies. An archive can set the time, but not the rest.
#[derive(PartialEq, Serialize, Deserialize)]
struct Identity {
    path: String,
    created: Option<SystemTime>,
    inode: Option<u64>,
}

impl Identity {
    fn of(folder: &Path) -> io::Result<Self> {
        let metadata = fs::metadata(folder)?;
        let created = metadata.created().ok().filter(|time| *time > SystemTime::UNIX_EPOCH);
        #[cfg(unix)]
        let inode = Some(std::os::unix::fs::MetadataExt::ino(&metadata));
        #[cfg(not(unix))]
        let inode = None;
        Ok(Self { path: folder.to_string_lossy().into_owned(), created, inode })
    }
}

impl ChosenGodot {
    /// The record's path in a project.
    pub const FILE: &str = ".didi/godot.json";

    /// The same, as an absolute path.
    pub fn file(project: &Project) -> PathBuf {
        project.root().join(Self::FILE)
    }

    /// The executable that was chosen, which may be gone by now.
    pub fn of(project: &Project) -> Option<PathBuf> {
        Self::read(project).filter(|record| !record.is_fallback).map(|record| record.executable)
    }

    /// The executable to consider if none was chosen, and no editor is open.
    pub fn fallback_of(project: &Project) -> Option<PathBuf> {
        Self::read(project).filter(|record| record.is_fallback).map(|record| record.executable)
    }

    /// Has the project's servers and commands use `executable`.
    pub fn save(project: &Project, executable: &Path) -> io::Result<()> {
        Self::write(project, executable, false)
    }

    /// Has them consider `executable` along with those that they find. It replaces any record.
    pub fn save_fallback(project: &Project, executable: &Path) -> io::Result<()> {
        Self::write(project, executable, true)
    }

    fn read(project: &Project) -> Option<Self> {
        let bytes = fs::read(Self::file(project)).ok()?;
        let folder = Identity::of(project.root()).ok()?;
        let flaw = match store::parse(&bytes, VERSION, |record: &Self| record.version) {
            Ok(record) if record.folder != folder => "it was written for another copy of the project".into(),
            Ok(record) if record.executable.is_relative() => "its executable is not an absolute path".into(),
            Ok(record) => return Some(record),
            Err(error) => error.to_string(),
        };
        tracing::warn!("ignoring {}: {flaw}", Self::FILE);
        None
    }

    fn write(project: &Project, executable: &Path, is_fallback: bool) -> io::Result<()> {
        let folder = Identity::of(project.root())?;
        let record = Self { version: VERSION, executable: std::path::absolute(executable)?, is_fallback, folder };
        atomic_file::replace(&Self::file(project), &serde_json::to_vec(&record)?)
    }
}
