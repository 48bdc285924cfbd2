//! The Godot project that a server works on.

pub(crate) mod autoloads;
mod checked_path;
mod chosen_godot;
pub(crate) mod default_settings;
pub(crate) mod disk;
mod empty;
mod game_settings;
pub mod index;
mod off_thread;
pub(crate) mod paths;
pub(crate) mod permissions;
mod read;
pub(crate) mod reference;
mod settings;
pub(crate) mod store;
pub(crate) mod stored_values;

use std::{
    fmt, io,
    path::{Path, PathBuf},
    sync::Arc,
};

use didi_core::{Context, Error, Remedy, Result, Status};

use self::index::{Cache, Index};

pub(crate) use self::{
    checked_path::CheckedPath,
    game_settings::GameSettings,
    off_thread::off_thread,
    read::{BadFile, parse, read_bytes, refusal, unreadable},
    settings::split_name,
};
pub use self::{chosen_godot::ChosenGodot, settings::Settings};

pub(crate) const PROJECT_FILE: &str = "project.godot";
pub(crate) const SETTINGS_PATH: &str = "res://project.godot";
const CHECKPOINTS: &str = ".didi/checkpoints";

/// A folder with a `project.godot` in it. Clones share one index of its files.
#[derive(Clone)]
pub struct Project {
    root: PathBuf,
    index: Arc<Cache>,
}

impl fmt::Debug for Project {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Project").field(&self.root).finish()
    }
}

impl Project {
    /// The project in `folder`. The path of its `project.godot` is taken to mean the same.
    pub fn open(folder: &Path) -> io::Result<Self> {
        let explain =
            |error: io::Error| io::Error::new(error.kind(), format!("cannot open {}: {error}", folder.display()));
        let mut root = disk::canonical(folder).map_err(explain)?;
        if root.ends_with(PROJECT_FILE) && root.is_file() {
            root.pop();
        }
        // One that has lost its settings can still be restored.
        if !root.join(PROJECT_FILE).is_file() && !root.join(CHECKPOINTS).is_dir() {
            return Err(io::Error::new(io::ErrorKind::NotFound, format!("{} has no {PROJECT_FILE}", root.display())));
        }
        Ok(Self { root, index: Arc::default() })
    }

    /// The project that `folder` is in, if it is in one.
    pub fn around(folder: &Path) -> Option<Self> {
        folder.ancestors().find_map(|folder| Self::open(folder).ok())
    }

    /// Its folder, with links resolved.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Whether `folder` is this project's, however it is spelt.
    pub fn is_at(&self, folder: impl AsRef<Path>) -> bool {
        disk::canonical(folder).is_ok_and(|folder| folder == self.root)
    }

    /// The path of its `project.godot`.
    pub fn settings_path(&self) -> PathBuf {
        self.root.join(PROJECT_FILE)
    }

    /// Its files as they are now. This blocks, so a tool calls it inside [`blocking`].
    pub fn index(&self) -> Arc<Index> {
        self.index.refresh(&self.root)
    }

    /// The project that a call is about.
    pub fn of(cx: &Context) -> Result<&Self> {
        cx.state().map_err(|_| {
            Error::new(Status::INVALID, "This tool needs a Godot project.", Remedy::restart_with("--project <DIR>"))
        })
    }
}

/// Does `work` on the call's project, off the thread that serves calls.
pub async fn blocking<T: Send + 'static>(
    cx: &Context,
    work: impl FnOnce(&Project) -> Result<T> + Send + 'static,
) -> Result<T> {
    let project = Project::of(cx)?.clone();
    off_thread(move || work(&project)).await?
}

/// The default of an argument that names a folder.
pub(crate) fn root_path() -> String {
    paths::ROOT.into()
}
