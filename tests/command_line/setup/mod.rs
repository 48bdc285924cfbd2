//! `didi setup`, run by a user with a home folder of their own.

mod addon;
mod automatic;
mod clients;
mod editor;
mod new_project;
mod skill;
mod teammates;
mod uninstall;

use std::{collections::BTreeMap, fs, path::PathBuf, process::Command};

use serde::Deserialize;
use walkdir::WalkDir;

use crate::support::{DIDI, Project, copy_program, text};

#[derive(Debug, Deserialize)]
pub struct Report {
    pub ok: bool,
    pub steps: Vec<Step>,
}

#[derive(Debug, Deserialize)]
pub struct Step {
    pub step: String,
    pub state: String,
    pub detail: String,
    pub fix: Option<String>,
}

impl Report {
    #[track_caller]
    pub fn of(command: &mut Command) -> Self {
        let run = command.arg("--json").output().unwrap();
        let report: Self = serde_json::from_slice(&run.stdout).unwrap_or_else(|_| panic!("{}", text(&run.stderr)));
        assert_eq!(run.status.code(), Some(i32::from(!report.ok)));
        assert_eq!(report.ok, report.steps.iter().all(|step| step.state != "fail"));
        assert!(report.steps.iter().all(|step| step.fix.is_some() == ["warn", "fail"].contains(&step.state.as_str())));
        report
    }

    pub fn states(&self) -> String {
        self.steps.iter().map(|step| step.state.as_str()).collect::<Vec<_>>().join(" ")
    }

    pub fn clients(&self) -> Vec<&str> {
        self.steps.iter().filter_map(|step| step.step.strip_prefix("client:")).collect()
    }

    /// Checks a step's state, and that its detail or its fix has each of the words.
    #[track_caller]
    pub fn says(&self, name: &str, state: &str, words: &[&str]) -> &Self {
        let step = self.steps.iter().find(|step| step.step == name).unwrap_or_else(|| panic!("{self:#?}"));
        let said = format!("{} {}", step.detail, step.fix.as_deref().unwrap_or_default());
        assert!(step.state == state && words.iter().all(|word| said.contains(word)), "{self:#?}");
        self
    }
}

impl Project {
    pub fn as_user(&self, program: impl AsRef<std::ffi::OsStr>, arguments: &[&str]) -> Command {
        let mut command = self.command(program);
        command.args(arguments).arg("--project").arg(&self.root);
        command.envs(["HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"].map(|name| (name, self.outside("home"))));
        command
    }

    #[track_caller]
    pub fn setup(&self, flags: &[&str]) -> Report {
        Report::of(self.as_user(DIDI, &["setup"]).args(flags))
    }

    /// A copy of the binary, away from the checkout.
    pub fn install_didi(&self) -> PathBuf {
        copy_program(DIDI, self.outside("my programs/didi"))
    }

    pub fn claude_desktop_config(&self) -> PathBuf {
        let settings = match std::env::consts::OS {
            "windows" => "home",
            "macos" => "home/Library/Application Support",
            _ => "XDG_CONFIG_HOME",
        };
        self.outside(settings).join("Claude/claude_desktop_config.json")
    }

    /// Every file and folder in it, hidden or not.
    pub fn everything(&self) -> BTreeMap<PathBuf, String> {
        let entries = WalkDir::new(&self.root).into_iter().flatten().map(walkdir::DirEntry::into_path);
        // The program and the library are too large to read for each comparison.
        let content = |path: &PathBuf| match path.metadata().map_or(0, |file| file.len()) {
            size if size > 1 << 20 => format!("{size} bytes"),
            _ => text(&fs::read(path).unwrap_or_default()),
        };
        entries.map(|path| (path.clone(), content(&path))).collect()
    }
}

pub fn write(path: &std::path::Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}
