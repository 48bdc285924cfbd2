//! How a client starts the server, whatever the format of its config.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use clap::Parser;
use didi_tools::project::Project;
use serde::Deserialize;
use serde_json::Value;

use super::{
    Client,
    place::{Place, Target, is_absolute},
};
use crate::{
    args::{Args, Options},
    setup::{program, report::Outcome},
};

pub(super) const GODOT_VARIABLE: &str = "GODOT_BIN";
const PROJECT_VARIABLE: &str = "DIDI_PROJECT_ROOT";
const FIND_PROJECT: &str = "--find-project";
const ASSISTANT: &str = "--assistant";
const PROJECT: [&str; 2] = ["--project", "-p"];

/// The members of a server's entry that Didi knows. Any others stay in the file as they are.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub(crate) struct Entry {
    pub command: String,
    pub args: Vec<String>,
    pub(super) env: BTreeMap<String, Value>,
    /// The client's variables that it is to pass on.
    pub(super) env_vars: Vec<Value>,
    pub(super) cwd: Option<String>,
    #[serde(alias = "serverUrl", alias = "httpUrl")]
    url: Option<String>,
    enabled: Option<bool>,
    disabled: bool,
}

/// What this run of `didi setup` asks of each entry.
pub(crate) struct Wanted<'a> {
    pub project: &'a Project,
    /// The server's flags that `didi setup` was given, with their values.
    pub flags: Vec<(&'static str, Option<String>)>,
    pub godot: Option<&'a Path>,
}

impl Entry {
    pub(super) fn read(server: Value) -> Result<Self, String> {
        // Serde would take a list for a struct.
        if !server.is_object() || server.get("env").is_some_and(|env| !env.is_object()) {
            return Err("names with their values are expected".into());
        }
        serde_json::from_value(server).map_err(|error| error.to_string())
    }

    /// False for one that goes through a URL, a wrapper such as `wsl`, or `didi connect`.
    pub(crate) fn starts_didi(&self) -> bool {
        let is_didi = if self.command.is_empty() { self.url.is_none() } else { program::is_named_by(&self.command) };
        is_didi && self.args.first().is_none_or(|first| first != "connect")
    }

    pub(crate) fn is_switched_off(&self) -> bool {
        self.disabled || self.enabled == Some(false)
    }

    /// The project's folder, as it is written.
    pub(crate) fn project(&self) -> Option<&str> {
        let flag = self.find(&PROJECT).map(|(at, start)| &self.args[at][start..]);
        let found = self.args.iter().any(|argument| argument == FIND_PROJECT).then_some(".");
        flag.or(self.variable(PROJECT_VARIABLE)).or(found)
    }

    pub(crate) fn godot(&self) -> Option<&str> {
        self.variable(GODOT_VARIABLE)
    }

    fn variable(&self, name: &str) -> Option<&str> {
        self.env.get(name)?.as_str()
    }

    /// What the server would make of the arguments, or why it would refuse them.
    pub(crate) fn options(&self) -> Result<Options, String> {
        match Args::try_parse_from([&self.command].into_iter().chain(&self.args)) {
            Ok(Args { command: None, options, .. }) => Ok(options),
            Ok(_) => Err("they name a command, which does not serve".into()),
            Err(error) => {
                let message = error.to_string();
                Err(message.lines().next().unwrap_or_default().trim_start_matches("error: ").into())
            }
        }
    }

    /// This entry as it should be. A path that works and is not absolute stays as the team has written it.
    pub(super) fn updated(mut self, client: &'static Client, wanted: &Wanted<'_>) -> Outcome<Self> {
        let place = Place { client, project: wanted.project };
        if is_absolute(&self.command) || !place.may_be_this_program(&self.command) {
            self.command = place.program_text(&self)?;
        }
        if self.project().is_none_or(|folder| is_absolute(folder) || !place.may_be_the_project(folder)) {
            self.set(&PROJECT, place.project_text(&self)?);
        }
        for (flag, value) in &wanted.flags {
            match value {
                Some(value) => self.set(&[flag], value.clone()),
                None if self.args.iter().any(|present| present == flag) => {}
                None => self.args.push((*flag).into()),
            }
        }
        if !self.args.iter().any(|present| present == ASSISTANT) {
            self.args.push(ASSISTANT.into());
        }
        if self.find(&["--tools"]).is_none() {
            self.set(&["--tools"], client.tools.into());
            if let (Some(toolsets), None) = (client.toolsets, self.find(&["--toolsets"])) {
                self.set(&["--toolsets"], toolsets.into());
            }
        }
        if let Some(godot) = wanted.godot {
            if !place.can_share(&self) {
                self.env.insert(GODOT_VARIABLE.into(), place.literal(godot)?.into());
            } else if self.godot().is_some_and(|old| !is_absolute(old) && place.executable(old) == Target::Nothing) {
                self.env.remove(GODOT_VARIABLE);
            }
        }
        self.add_variables(client);
        Ok(self)
    }

    /// Takes one machine's Godot out of an entry in the project, and gives it as it was written.
    pub(super) fn take_personal_godot(&mut self, place: Place<'_>) -> Option<PathBuf> {
        let written = self.godot()?.to_owned();
        if !place.can_share(self) || !is_absolute(&written) {
            return None;
        }
        self.env.remove(GODOT_VARIABLE);
        // A program that came with the project is run only by a server that the person has approved in the client.
        if let Target::At(godot) = place.executable(&written)
            && let Some(shared) = place.shared_text(&godot)
        {
            self.env.insert(GODOT_VARIABLE.into(), shared.into());
            return None;
        }
        Some(written.into())
    }

    /// The argument with the value of a flag, and where in it that starts: `-p x`, `-p=x` and `-px` all have one.
    fn find(&self, spellings: &[&str]) -> Option<(usize, usize)> {
        let in_argument = |at: usize, flag: &str| match self.args[at].strip_prefix(flag)? {
            "" => (at + 1 < self.args.len()).then_some((at + 1, 0)),
            rest if rest.starts_with('=') => Some((at, flag.len() + 1)),
            _ => (!flag.starts_with("--")).then_some((at, flag.len())),
        };
        (0..self.args.len()).find_map(|at| spellings.iter().find_map(|flag| in_argument(at, flag)))
    }

    fn set(&mut self, spellings: &[&str], value: String) {
        match self.find(spellings) {
            Some((at, start)) => self.args[at].replace_range(start.., &value),
            None => self.args.extend([spellings[0].into(), value]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flags_value_is_replaced_in_each_spelling() {
        for (before, after) in [
            ("--yolo -p old", "--yolo -p new"),
            ("-pold", "-pnew"),
            ("--project=old --yolo", "--project=new --yolo"),
            ("--project-tools", "--project-tools --project new"),
        ] {
            let mut entry = Entry { args: before.split(' ').map(Into::into).collect(), ..Entry::default() };
            entry.set(&PROJECT, "new".into());
            assert_eq!((entry.args.join(" ").as_str(), entry.project()), (after, Some("new")));
        }
    }
}
