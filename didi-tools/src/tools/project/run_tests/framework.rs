//! How each test framework is started.

use std::path::Path;

use didi_core::{Error, Object, Remedy, Result, Status};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::process::Command;

use crate::{format::BYTE_ORDER_MARK, process::Scratch, project::Project};

pub(super) const GUT_CONFIGURATION: &str = "res://.gutconfig.json";
/// GdUnit4 ends with this if all tests passed and some left nodes behind.
const ORPHANS_EXIT_CODE: i32 = 101;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Framework {
    #[default]
    Auto,
    Gut,
    Gdunit4,
    Scenarios,
}

/// Godot trims each argument, and then reads %20 as a space.
fn as_argument(path: &str) -> String {
    path.replace(' ', "%20")
}

impl Framework {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Gdunit4 => "gdunit4",
            Self::Scenarios => "scenarios",
            Self::Auto | Self::Gut => "gut",
        }
    }

    fn script(self) -> &'static str {
        match self {
            Self::Gdunit4 => "res://addons/gdUnit4/bin/GdUnitCmdTool.gd",
            _ => "res://addons/gut/gut_cmdln.gd",
        }
    }

    pub(super) fn is_success(self, exit_code: Option<i32>) -> bool {
        exit_code == Some(0) || (self == Self::Gdunit4 && exit_code == Some(ORPHANS_EXIT_CODE))
    }

    /// The unit test frameworks that this choice allows, and that the project has.
    pub(super) fn all_installed(self, project: &Project) -> Vec<Self> {
        let wanted = [Self::Gut, Self::Gdunit4].into_iter().filter(|known| self == Self::Auto || self == *known);
        wanted.filter(|known| project.on_disk(known.script()).is_file()).collect()
    }

    pub(super) fn installed(self, project: &Project) -> Result<Self> {
        match self.all_installed(project)[..] {
            [only] => Ok(only),
            [] => {
                let remedy = Remedy::none("Save a scenario with runtime_run_scenario, or install GUT or GdUnit4.");
                Err(Error::new(Status::NOT_FOUND, "The project has no such tests.", remedy).coded("no_test_framework"))
            }
            _ => Err(Error::invalid("framework", "Both GUT and GdUnit4 are installed. Name one.")),
        }
    }

    pub(super) fn command(self, godot: &Path, project: &Project, home: &Scratch, paths: &[String]) -> Result<Command> {
        let mut command = home.godot(godot, project.root());
        command.args(["--script", self.script()]);
        if self == Self::Gdunit4 {
            command.args(["--ignoreHeadlessMode", "--continue", "-rd", "user://reports"]);
            command.args(paths.iter().flat_map(|path| ["-a".into(), as_argument(path)]));
            return Ok(command);
        }
        command.args(["-gexit", "-gdisable_colors", "-gignore_pause", "-gjunit_xml_file=user://results.xml"]);
        if !paths.is_empty() {
            let file = home.write("gutconfig.json", gut_configuration(project, paths)?)?;
            command.arg(format!("-gconfig={}", as_argument(&file.to_string_lossy())));
        }
        Ok(command)
    }
}

/// The project's own, with its hooks and prefixes, but with `paths` for its choice of scripts.
fn gut_configuration(project: &Project, paths: &[String]) -> Result<Vec<u8>> {
    let mut options = Object::new();
    if project.on_disk(GUT_CONFIGURATION).exists() {
        let text = project.read(GUT_CONFIGURATION)?;
        options = serde_json::from_str(text.trim_start_matches(BYTE_ORDER_MARK)).map_err(|error| {
            let message = format!("{GUT_CONFIGURATION} is not a JSON object: {error}.");
            Error::new(Status::UNPROCESSABLE, message, Remedy::none("Repair that file."))
        })?;
    }
    let (folders, scripts): (Vec<_>, Vec<_>) = paths.iter().cloned().partition(|path| project.on_disk(path).is_dir());
    options.insert("dirs".into(), folders.into());
    options.insert("tests".into(), scripts.into());
    options.remove("selected");
    options.entry("include_subdirs").or_insert(true.into());
    serde_json::to_vec(&options).map_err(Error::internal)
}
