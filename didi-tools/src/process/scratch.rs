//! Temporary folders that do not outlast their server for long, even if that is killed.

use std::{
    env,
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    sync::Once,
};

use didi_core::{Error, Result};
use tempfile::TempDir;
use tokio::process::Command;

use super::executable;

const PREFIX: &str = "didi-job-";
/// The folder's server holds a lock on this file, and writes to it once it has that.
const LOCK_FILE: &str = ".didi-lock";

/// A folder for one job, which goes when this does.
pub(crate) struct Scratch {
    /// Windows cannot remove the folder while this is open, so it is dropped first.
    _lock: File,
    folder: TempDir,
}

impl Scratch {
    pub(crate) fn new() -> Result<Self> {
        static SWEPT: Once = Once::new();
        SWEPT.call_once(|| sweep(&env::temp_dir()));
        Self::create(&env::temp_dir()).map_err(Error::internal)
    }

    /// For something large, which a killed server may have left in `parent` at any time. This blocks.
    pub(crate) fn large(parent: &Path) -> io::Result<Self> {
        sweep(parent);
        Self::create(parent)
    }

    fn create(parent: &Path) -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix(PREFIX).tempdir_in(parent)?;
        let mut lock = File::create(folder.path().join(LOCK_FILE))?;
        lock.lock()?;
        lock.write_all(b"locked")?;
        Ok(Self { _lock: lock, folder })
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<PathBuf> {
        fs::write(self.path(name), content).map(|()| self.path(name)).map_err(Error::internal)
    }

    /// A headless Godot on `project`, [confined](Self::confine).
    pub(crate) fn godot(&self, executable: &Path, project: &Path) -> Command {
        let mut command = self.confine(executable::command(executable), project);
        command.arg("--headless");
        command
    }

    /// Has an engine's saved games, logs and settings stay in here, where no server takes it for a session.
    pub(crate) fn confine(&self, mut command: Command, project: &Path) -> Command {
        let homes = ["HOME", "APPDATA", "LOCALAPPDATA", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"];
        // With another home, the engine would not find this.
        if super::desktop::variable("XAUTHORITY").is_none()
            && let Some(authority) = env::home_dir().map(|home| home.join(".Xauthority"))
            && authority.exists()
        {
            command.env("XAUTHORITY", authority);
        }
        command
            .envs(homes.map(|variable| (variable, self.folder.path())))
            .env(crate::requests::addon::BYSTANDER_VARIABLE, "1");
        command.env_remove(crate::requests::addon::OWNER_VARIABLE).current_dir(project);
        command
    }
}

/// Removes the folders in `parent` whose servers have ended.
fn sweep(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let is_ours = entry.file_name().to_string_lossy().starts_with(PREFIX);
        if is_ours && entry.file_type().is_ok_and(|kind| kind.is_dir()) && is_abandoned(&entry.path()) {
            fs::remove_dir_all(entry.path()).ok();
        }
    }
}

fn is_abandoned(folder: &Path) -> bool {
    let path = folder.join(LOCK_FILE);
    let was_locked = path.symlink_metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
    was_locked && File::open(path).is_ok_and(|lock| lock.try_lock().is_ok())
}
