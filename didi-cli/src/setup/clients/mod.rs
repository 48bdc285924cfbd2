//! The MCP clients that Didi can configure.

mod config;
mod entry;
mod environment;
mod json;
mod location;
mod place;
mod table;
mod toml;

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use didi_tools::project::Project;

pub(crate) use self::{
    config::Config,
    entry::{Entry, Wanted},
    place::Target,
};
use self::{
    config::Format,
    environment::Passing,
    json::Extra,
    location::{Folder, Location},
};
use super::{
    guide::Guide,
    report::{Fault, Outcome},
};

/// A row of the [table].
pub(crate) struct Client {
    name: &'static str,
    title: &'static str,
    config: Location,
    format: Format,
    /// What Didi accepts in a config, and the client does not.
    refuses: &'static [Extra],
    /// How a config in the project names the project's folder.
    project_folder: &'static str,
    /// What starts a variable in the config's text.
    variable_marks: &'static [&'static str],
    passing: Passing,
    /// The member of a new entry that limits a call's time, and its value.
    timeout: Option<(&'static str, i64)>,
    /// The values of `--tools` and `--toolsets` that suit it.
    tools: &'static str,
    toolsets: Option<&'static str>,
    /// The most tools that it takes, from all of its servers together.
    pub tool_limit: Option<usize>,
    pub(super) guide: Guide,
    /// Where it looks for the skill.
    pub(super) skill: Option<&'static str>,
    /// Its files in a project.
    signs: &'static [&'static str],
    /// The folders that it makes when it first runs.
    homes: &'static [(Folder, &'static str)],
    /// What the person has to do before it uses a changed config.
    next_move: &'static str,
}

impl PartialEq for Client {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Client {
    pub(crate) const ALL: [&'static Self; table::CLIENTS.len()] = table::CLIENTS;

    pub(crate) fn name(&self) -> &'static str {
        self.name
    }

    pub(crate) fn title(&self) -> &'static str {
        self.title
    }

    /// Its line in the help of `--client`.
    pub(super) fn help(&self) -> String {
        format!("{}, with {}", self.title, self.config.describe())
    }

    /// Its step in a report.
    pub(crate) fn step(&self) -> String {
        format!("client:{}", self.name)
    }

    /// Whether one config serves all of the user's projects.
    pub(crate) fn is_user_wide(&self) -> bool {
        matches!(self.config, Location::User(_))
    }

    pub(crate) fn config_path(&self, project: &Project) -> Outcome<PathBuf> {
        let path = self.config.find(project);
        path.ok_or_else(|| Fault::new("Your home folder is not known.", "Set HOME, or APPDATA on Windows."))
    }

    /// Its configs that exist, although it reads only one of them.
    pub(super) fn configs(&self, project: &Project) -> BTreeSet<PathBuf> {
        self.config.candidates(project).into_iter().filter(|file| file.exists()).collect()
    }

    /// The client whose config `file` is, if this one only reads along. An owner comes first in the table.
    pub(super) fn other_owner_of(&self, file: &Path, project: &Project) -> Option<&'static Self> {
        let reads_it = |client: &&Self| client.config.candidates(project).iter().any(|candidate| candidate == file);
        Self::ALL.into_iter().find(reads_it).filter(|owner| *owner != self)
    }

    /// Whether the project has files of this client's.
    pub(crate) fn is_used_in(&self, project: &Project) -> bool {
        self.signs.iter().any(|sign| project.root().join(sign).exists())
    }

    /// Whether it has ever run for this user.
    pub(crate) fn is_installed(&self) -> bool {
        self.homes.iter().filter_map(|(folder, path)| folder.join(path)).any(|home| home.is_dir())
    }

    /// Whether an entry in its config is no sign of it, because the config is another client's and it is not installed.
    pub(crate) fn is_bystander_in(&self, project: &Project) -> bool {
        let config = self.config.find(project);
        config.is_none_or(|config| self.other_owner_of(&config, project).is_some()) && !self.is_installed()
    }

    /// What in this text it would take for the start of a variable.
    fn variable_mark_in(&self, text: &str) -> Option<&'static str> {
        self.variable_marks.iter().copied().find(|mark| text.contains(mark))
    }
}

/// The warning for a project that no client has an entry for.
pub(crate) fn no_client() -> Fault {
    let [names @ .., last] = Client::ALL.map(Client::name);
    let mut fix = format!("Run `didi setup --client NAME`, with {} or {last}.", names.join(", "));
    for client in Client::ALL {
        if client.is_user_wide() && client.is_installed() {
            let title = client.title;
            fix += &format!(" {title} is installed, but its config is outside the project, so it has to be named.");
        }
    }
    Fault::new("No client is configured for this project.", fix)
}
