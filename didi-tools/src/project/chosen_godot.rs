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
    /// Didi runs the executable, so it ignores a record that came with a clone or an archive.
    folder: Identity,
}

/// What tells a folder from its copies.
#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Identity {
    /// It lasts through a rename.
    Created(SystemTime),
    /// For a filesystem that does not keep that time.
    Path(PathBuf),
}

impl Identity {
    fn of(folder: &Path) -> Self {
        match fs::metadata(folder).and_then(|metadata| metadata.created()) {
            Ok(time) if time > SystemTime::UNIX_EPOCH => Self::Created(time),
            _ => Self::Path(folder.into()),
        }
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
        let bytes = fs::read(Self::file(project)).ok()?;
        match store::parse(&bytes, VERSION, |chosen: &Self| chosen.version) {
            Ok(chosen) if chosen.folder == Identity::of(project.root()) => return Some(chosen.executable),
            Ok(_) => tracing::warn!("ignoring {}: it was written for another copy of the project", Self::FILE),
            Err(error) => tracing::warn!("ignoring {}: {error}", Self::FILE),
        }
        None
    }

    /// Has the project's servers and commands use `executable`.
    pub fn save(project: &Project, executable: &Path) -> io::Result<()> {
        let chosen = Self { version: VERSION, executable: executable.into(), folder: Identity::of(project.root()) };
        atomic_file::replace(&Self::file(project), &serde_json::to_vec(&chosen)?)
    }
}
