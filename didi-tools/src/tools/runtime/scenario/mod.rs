//! Scenarios: games that are played through steps and checks.

mod pictures;
pub(crate) mod player;
pub(crate) mod report;
pub(crate) mod run;
pub(crate) mod saved;
pub(crate) mod steps;
mod tool;

use didi_core::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use self::steps::Step;
use super::start;
use crate::{
    format::{expression, names::FilePath},
    project::Project,
    requests::fields::{is_false, number, yes},
};

/// How the name of a scenario's file ends.
pub const FILE_SUFFIX: &str = ".scenario.json";
const USUAL_TIMEOUT_SECONDS: u32 = 60;

/// What a scenario's file holds.
#[skip_serializing_none]
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Scenario {
    /// What to record it as.
    #[schemars(pattern("^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$"))]
    pub name: Option<String>,
    /// The default is the main scene.
    pub scene_path: Option<FilePath>,
    /// For the game's random numbers.
    pub seed: Option<i64>,
    /// Do not fail when the game logs an error.
    #[serde(default, skip_serializing_if = "is_false")]
    pub allow_errors: bool,
    /// Only errors with one of these texts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 64))]
    pub allowed_errors: Vec<String>,
    /// Expressions that must hold on every frame.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 32))]
    pub invariants: Vec<String>,
    /// Let expressions run scripts' getters and methods.
    #[serde(default, skip_serializing_if = "is_false")]
    pub run_scripts: bool,
    /// False gives the game a window, and a failure a picture.
    #[serde(default = "yes")]
    pub headless: bool,
    /// For the whole run, in real time.
    #[serde(default = "number::<u64, USUAL_TIMEOUT_SECONDS>")]
    #[schemars(range(min = 1, max = 3600))]
    pub timeout_seconds: u64,
    /// In order, until one fails.
    #[serde(default)]
    #[schemars(length(max = 1024))]
    pub steps: Vec<Step>,
}

impl Scenario {
    /// Without a `scene_path` it plays the main scene.
    pub(crate) fn new(scene_path: Option<&str>, seed: i64, steps: Vec<Step>) -> Self {
        Self {
            name: None,
            scene_path: scene_path.map(Into::into),
            seed: Some(seed),
            allow_errors: false,
            allowed_errors: Vec::new(),
            invariants: Vec::new(),
            run_scripts: false,
            headless: true,
            timeout_seconds: USUAL_TIMEOUT_SECONDS.into(),
            steps,
        }
    }

    pub(crate) fn check(&self, project: &Project) -> Result<()> {
        for (at, step) in self.steps.iter().enumerate() {
            step.check().map_err(|error| error.within(&format!("steps[{at}]")))?;
        }
        for invariant in &self.invariants {
            expression::parse(invariant).map_err(|error| error.blaming("invariants"))?;
        }
        if self.allowed_errors.iter().any(|text| text.trim().is_empty()) {
            return Err(Error::invalid("allowed_errors", "An empty text would allow every error."));
        }
        project.check_addon()?;
        self.scene(project).map(drop)
    }

    /// The `res://` path of the scene that it plays.
    pub(crate) fn scene(&self, project: &Project) -> Result<String> {
        match start::scene(project, self.scene_path.as_deref())? {
            Some(scene) => Ok(scene),
            None => {
                let main_scene = project.game_settings()?.text("application/run/main_scene");
                project.existing(&main_scene.unwrap_or_default(), "scene_path")
            }
        }
    }

    /// One that asserts nothing could never pass, even once its error is mended. It then asserts that there is no error.
    pub(crate) fn with_an_assertion(mut self) -> Self {
        if !self.allow_errors && self.invariants.is_empty() && !self.steps.iter().any(Step::is_assertion) {
            self.steps.push(Step::no_errors());
        }
        self
    }
}
