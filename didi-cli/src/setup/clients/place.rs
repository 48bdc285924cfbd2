//! What the paths in an entry mean to the client that reads them.

use std::{
    env,
    path::{MAIN_SEPARATOR, Path, PathBuf},
};

use didi_tools::{addon::PROGRAM, project::Project};

use super::{Client, Entry};
use crate::setup::{
    program,
    report::{Fault, Outcome},
};

/// Where a client stands when it reads an entry's paths.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub client: &'static Client,
    pub project: &'a Project,
}

/// What a path in an entry leads to.
#[derive(PartialEq)]
pub(crate) enum Target {
    At(PathBuf),
    Nothing,
    /// It has a variable that only the client can fill in.
    Unknown,
}

impl Place<'_> {
    pub(crate) fn executable(self, written: &str) -> Target {
        self.resolve(written, |path, folder| which::which_in(path, env::var_os("PATH"), folder).ok())
    }

    pub(crate) fn project(self, written: &str) -> Target {
        self.resolve(written, |path, folder| Some(Project::open(&folder.join(path)).ok()?.root().into()))
    }

    pub(crate) fn may_be_the_project(self, written: &str) -> bool {
        [Target::At(self.project.root().into()), Target::Unknown].contains(&self.project(written))
    }

    pub(super) fn may_be_this_program(self, written: &str) -> bool {
        match self.executable(written) {
            Target::At(path) => program::is_at(&path),
            target => target == Target::Unknown,
        }
    }

    /// Whether the entry can be the same for a whole team. It cannot if it starts the server in another folder.
    pub(super) fn can_share(self, entry: &Entry) -> bool {
        !self.client.is_user_wide() && entry.cwd.as_ref().is_none_or(|folder| self.may_be_the_project(folder))
    }

    /// Whether the entry has a path of one machine that it could do without.
    pub(crate) fn is_needlessly_personal(self, entry: &Entry) -> bool {
        let paths = [Some(entry.command.as_str()), entry.project(), entry.godot()];
        self.can_share(entry) && paths.into_iter().flatten().any(is_absolute)
    }

    /// How the entry should name the project's folder.
    pub(super) fn project_text(self, entry: &Entry) -> Outcome<String> {
        if self.can_share(entry) { Ok(self.client.project_folder.into()) } else { self.literal(self.project.root()) }
    }

    /// How the entry should name the project's program. On Windows, clients find it without its `.exe`.
    pub(super) fn program_text(self, entry: &Entry) -> Outcome<String> {
        if self.can_share(entry) {
            return Ok(format!("{}/{PROGRAM}", self.client.project_folder));
        }
        self.literal(&self.project.program_path())
    }

    /// How a shared entry names this file, if the file is in the project.
    pub(super) fn shared_text(self, file: &Path) -> Option<String> {
        let file = dunce::canonicalize(file).ok()?;
        let relative = file.strip_prefix(self.project.root()).ok()?.to_str()?;
        Some(format!("{}/{}", self.client.project_folder, relative.replace(MAIN_SEPARATOR, "/")))
    }

    pub(super) fn literal(self, path: &Path) -> Outcome<String> {
        let text = program::as_text(path)?;
        let Some(mark) = self.client.variable_mark_in(&text) else { return Ok(text) };
        let detail = format!("{} would take the `{mark}` in {text} for a variable.", self.client.title);
        Err(Fault::new(detail, "Rename that folder."))
    }

    fn resolve(self, written: &str, find: impl FnOnce(&str, &Path) -> Option<PathBuf>) -> Target {
        let path = written.replace(self.client.project_folder, ".");
        if self.client.variable_mark_in(&path).is_some() {
            return Target::Unknown;
        }
        // A desktop app has neither the project's folder nor the shell's PATH.
        if path.is_empty() || (self.client.is_user_wide() && Path::new(&path).is_relative()) {
            return Target::Nothing;
        }
        find(&path, self.project.root()).map_or(Target::Nothing, Target::At)
    }
}

/// Whether it is absolute on any system, since a teammate may have written it.
pub(super) fn is_absolute(written: &str) -> bool {
    matches!(written.as_bytes(), [b'/' | b'\\', ..] | [_, b':', b'/' | b'\\', ..])
}
