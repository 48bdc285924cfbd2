//! Where a client's files are, on each system.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use didi_tools::project::Project;

/// The places that a config can have. The last one is for a config that is nowhere yet.
pub(super) enum Location {
    /// The first of these files that exists.
    Project(&'static [&'static str]),
    /// The first of these files whose folder exists.
    User(&'static [(Folder, &'static str)]),
}

pub(super) enum Folder {
    Home,
    /// `%APPDATA%`, `~/Library/Application Support` or `~/.config`.
    Settings,
    /// `%APPDATA%`, or else `~/.config`, on macOS too.
    Config,
    /// The copy of `%APPDATA%` of the MSIX package whose name starts with this.
    Package(&'static str),
    Variable(&'static str),
}

impl Location {
    pub(super) fn find(&self, project: &Project) -> Option<PathBuf> {
        let is_in_use = |file: &&PathBuf| match self {
            Self::Project(_) => file.exists(),
            Self::User(_) => file.parent().is_some_and(Path::is_dir),
        };
        let files = self.candidates(project);
        files.iter().find(is_in_use).or(files.last()).cloned()
    }

    pub(super) fn candidates(&self, project: &Project) -> Vec<PathBuf> {
        match self {
            Self::Project(names) => names.iter().map(|name| join(project.root(), name)).collect(),
            Self::User(places) => places.iter().filter_map(|(folder, name)| folder.join(name)).collect(),
        }
    }

    /// Where the config usually is, for the help.
    pub(super) fn describe(&self) -> &'static str {
        match self {
            Self::Project(names) => names.last().copied().unwrap_or_default(),
            Self::User(_) => "one config for all projects",
        }
    }
}

impl Folder {
    /// Gives nothing if this user has no such folder.
    pub(super) fn join(&self, relative: &str) -> Option<PathBuf> {
        let folder = match self {
            Self::Home => env::home_dir()?,
            Self::Settings | Self::Config if cfg!(windows) => named_by("APPDATA")?,
            Self::Settings if cfg!(target_os = "macos") => env::home_dir()?.join("Library/Application Support"),
            Self::Settings | Self::Config => match named_by("XDG_CONFIG_HOME") {
                Some(folder) => folder,
                None => env::home_dir()?.join(".config"),
            },
            Self::Package(start) => package(start)?.join(r"LocalCache\Roaming"),
            Self::Variable(name) => named_by(name)?,
        };
        Some(join(&folder, relative))
    }
}

fn named_by(variable: &str) -> Option<PathBuf> {
    let folder = PathBuf::from(env::var_os(variable)?);
    folder.is_absolute().then_some(folder)
}

fn package(start: &str) -> Option<PathBuf> {
    let mut packages = fs::read_dir(named_by("LOCALAPPDATA")?.join("Packages")).ok()?.flatten();
    Some(packages.find(|package| package.file_name().to_string_lossy().starts_with(start))?.path())
}

/// The result has this system's separators, since it is shown to the person.
fn join(folder: &Path, relative: &str) -> PathBuf {
    let mut path = folder.to_owned();
    path.extend(relative.split('/'));
    path
}
