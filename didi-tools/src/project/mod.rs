//! The Godot project that a server works on.

mod settings;

use std::{
    fs, io,
    path::{Path, PathBuf},
};

pub use settings::Settings;

const PROJECT_FILE: &str = "project.godot";

/// A folder with a `project.godot` in it.
#[derive(Clone, Debug)]
pub struct Project {
    root: PathBuf,
}

impl Project {
    /// The project in `folder`. The path of its `project.godot` is taken to mean the same.
    pub fn open(folder: &Path) -> io::Result<Self> {
        let explain =
            |error: io::Error| io::Error::new(error.kind(), format!("cannot open {}: {error}", folder.display()));
        let mut root = dunce::canonicalize(folder).map_err(explain)?;
        if root.ends_with(PROJECT_FILE) && root.is_file() {
            root.pop();
        }
        if !root.join(PROJECT_FILE).is_file() {
            return Err(io::Error::new(io::ErrorKind::NotFound, format!("{} has no {PROJECT_FILE}", root.display())));
        }
        Ok(Self { root })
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
        dunce::canonicalize(folder).is_ok_and(|folder| folder == self.root)
    }

    /// The path of its `project.godot`.
    pub fn settings_path(&self) -> PathBuf {
        self.root.join(PROJECT_FILE)
    }

    /// Reads its `project.godot`.
    pub fn settings(&self) -> io::Result<Settings> {
        let settings = fs::read_to_string(self.settings_path()).and_then(Settings::parse);
        settings.map_err(|error| io::Error::new(error.kind(), format!("{PROJECT_FILE}: {error}")))
    }
}
