//! Scenarios: games that are played through steps and checks.

pub(crate) mod pictures;
pub(crate) mod player;
pub(crate) mod report;
pub(crate) mod run;
pub(crate) mod saved;
mod search;
mod session;
pub(crate) mod shrink;
pub(crate) mod steps;
mod symptom;
mod timeline;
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
    requests::{
        fields::{is_false, number, yes},
        runtime::{Plot, TraceItem},
    },
};

/// How the name of a scenario's file ends.
pub const FILE_SUFFIX: &str = ".scenario.json";
const MAX_STEPS: usize = 1024;
const MAX_INVARIANTS: usize = 32;
const MAX_ALLOWED_ERRORS: usize = 64;
const USUAL_TIMEOUT_SECONDS: u32 = 60;

/// What a scenario's file holds.
#[skip_serializing_none]
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Scenario {
    #[schemars(pattern("^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$"))]
    pub name: Option<String>,
    /// The default is the main scene.
    pub scene_path: Option<FilePath>,
    pub seed: Option<i64>,
    #[serde(default, skip_serializing_if = "is_false")]
    pub allow_errors: bool,
    /// Texts of errors that do not fail it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_ALLOWED_ERRORS))]
    pub allowed_errors: Vec<String>,
    /// Expressions that must hold on every frame.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_INVARIANTS))]
    pub invariants: Vec<String>,
    #[serde(default, skip_serializing_if = "is_false")]
    pub run_scripts: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("x-unlisted" = "items"))]
    pub trace: Vec<TraceItem>,
    pub plot: Option<Plot>,
    /// False gives a failure a picture.
    #[serde(default = "yes")]
    pub headless: bool,
    /// For the whole run, in real time.
    #[serde(default = "number::<u64, USUAL_TIMEOUT_SECONDS>")]
    #[schemars(range(min = 1, max = 3600))]
    pub timeout_seconds: u64,
    #[serde(default)]
    #[schemars(length(max = MAX_STEPS))]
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
            trace: Vec::new(),
            plot: None,
            headless: true,
            timeout_seconds: USUAL_TIMEOUT_SECONDS.into(),
            steps,
        }
    }

    pub(crate) fn check(&self, project: &Project) -> Result<()> {
        // The schema limits each call's lists, but those of a replay are added to them.
        let lists = [
            ("steps", self.steps.len(), MAX_STEPS),
            ("invariants", self.invariants.len(), MAX_INVARIANTS),
            ("allowed_errors", self.allowed_errors.len(), MAX_ALLOWED_ERRORS),
        ];
        if let Some((name, _, most)) = lists.into_iter().find(|(_, length, most)| length > most) {
            return Err(Error::invalid(name, format!("A scenario can have {most} {name}.")));
        }
        for (at, step) in self.steps.iter().enumerate() {
            step.check().map_err(|error| error.within(&format!("steps[{at}]")))?;
        }
        for invariant in &self.invariants {
            expression::parse(invariant).map_err(|error| error.blaming("invariants"))?;
        }
        if self.allowed_errors.iter().any(|text| text.trim().is_empty()) {
            return Err(Error::invalid("allowed_errors", "An empty text would allow every error."));
        }
        TraceItem::check_all(&self.trace)?;
        Plot::check(self.plot, &self.trace)?;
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

    /// The same without pictures and traces, which cost time and cannot change the verdict.
    pub(crate) fn for_verdict_only(&self) -> Self {
        Self { trace: Vec::new(), plot: None, ..self.without_captures(self.steps.len()) }
    }

    /// This scenario, and then the steps of `more`, with the settings of both.
    pub(super) fn followed_by(mut self, more: Self) -> Result<Self> {
        if more.scene_path.is_some() {
            return Err(Error::invalid("scene_path", "What is replayed has its own scene."));
        }
        self.name = more.name.or(self.name);
        self.seed = more.seed.or(self.seed);
        self.plot = more.plot.or(self.plot);
        self.allow_errors |= more.allow_errors;
        self.run_scripts |= more.run_scripts;
        self.headless &= more.headless;
        self.timeout_seconds = self.timeout_seconds.max(more.timeout_seconds);
        self.allowed_errors.extend(more.allowed_errors);
        self.invariants.extend(more.invariants);
        self.trace.extend(more.trace);
        self.steps.extend(more.steps);
        Ok(self)
    }

    /// One that asserts nothing could never pass, even once its bug is mended. So it gets an assertion that the game
    /// has come to the end: without errors, unless those are allowed.
    pub(crate) fn with_an_assertion(mut self) -> Self {
        if self.invariants.is_empty() && !self.steps.iter().any(Step::is_assertion) {
            self.steps.push(if self.allow_errors { Step::still_running() } else { Step::no_errors() });
        }
        self
    }
}
