//! `runtime_record_scenario`: a person plays, and their input becomes a scenario.

mod causes;
mod compare;
mod play;
mod remote;
mod replay;
mod report;
mod store;
mod tape;

use std::time::Duration;

use didi_core::{
    Confirm, Context, Destroy, Error, Locks, Plan, Policy, Remedy, Result, Status, Tool, Toolset, register,
};
use schemars::JsonSchema;
use serde::Deserialize;

use self::{
    play::Played,
    public::*,
    replay::Replay,
    store::{SaveRecording, StoredTape},
};
use super::scenario::{
    FILE_SUFFIX, Scenario,
    report::Outcome,
    saved::SaveScenario,
    shrink::shrink,
    steps::{Kind, Step},
};
use crate::{
    files,
    format::{expression, names::FilePath},
    process,
    project::Project,
    requests::fields::number,
    up_to_date::bring_up_to_date,
};

/// The names that the crate exports.
pub(crate) mod public {
    pub use super::{
        causes::LikelyCause,
        compare::Difference,
        remote::{RecordingRemote, RecordingStage},
        report::{RecordingEnd, RecordingReport, Replayed, Shrunk},
    };
}

const RECORDING: Toolset = Toolset::new("recording", "A person plays, and that becomes a scenario.");
const TIME_TO_SHRINK: Duration = Duration::from_secs(180);
const USUAL_PATH: &str = "res://tests/recording.scenario.json";

/// Have the person show you a bug: they play in a window until they close it. Saves their input as a
/// scenario, checks that it replays the same, and shrinks it if it fails.
///
/// Keywords: record gameplay, human, playtest, reproduce, repro, capture input.
///
/// Example: `{"assertions": ["$Player.health > 0"]}`
#[derive(Deserialize, JsonSchema)]
struct RecordScenario {
    /// The default is the main scene.
    scene_path: Option<FilePath>,
    #[serde(default)]
    seed: i64,
    /// The default is a new file in res://tests.
    save_path: Option<FilePath>,
    #[serde(default)]
    overwrite: bool,
    /// The longest play.
    #[serde(default = "number::<u64, 3600>")]
    #[schemars(range(min = 1, max = 3600))]
    max_seconds: u64,
    /// Expressions that must hold at the end.
    #[serde(default)]
    #[schemars(length(max = 16))]
    assertions: Vec<String>,
    /// Expressions that must hold on every frame.
    #[serde(default)]
    #[schemars(length(max = 32))]
    invariants: Vec<String>,
    /// Errors with one of these texts do not fail it.
    #[serde(default)]
    #[schemars(length(max = 64))]
    allowed_errors: Vec<String>,
    /// How often to check that it repeats.
    #[serde(default = "number::<u32, 1>")]
    #[schemars(range(min = 1, max = 100))]
    replays: u32,
}

impl RecordScenario {
    /// The scenario without its input.
    fn outline(&self, project: &Project) -> Result<Scenario> {
        for assertion in &self.assertions {
            expression::parse(assertion).map_err(|error| error.blaming("assertions"))?;
        }
        let assert = |text: &String| Step { kind: Kind::Assert, expression: Some(text.clone()), ..Step::default() };
        let steps = self.assertions.iter().map(assert).collect();
        let mut outline = Scenario::new(self.scene_path.as_deref(), self.seed, steps);
        outline.invariants.clone_from(&self.invariants);
        outline.allowed_errors.clone_from(&self.allowed_errors);
        outline.check(project)?;
        // The main scene may be another one by the time that the scenario is run.
        outline.scene_path = Some(outline.scene(project)?.as_str().into());
        Ok(outline.with_an_assertion())
    }

    fn saving(&self, scenario: Scenario) -> SaveRecording {
        let path = self.save_path.as_deref().unwrap_or(USUAL_PATH).into();
        SaveRecording(SaveScenario { scenario, path, overwrite: self.overwrite && self.save_path.is_some() })
    }
}

impl Tool for RecordScenario {
    const NAME: &'static str = "runtime_record_scenario";
    const POLICY: Policy =
        Policy::local().toolset(RECORDING).job().open_world().confirmed(Confirm::WhenRisky).locks(Locks::Nothing);
    type Effect = Destroy;
    type Output = RecordingReport;

    async fn plan(&self, cx: &Context) -> Result<Plan> {
        let saving = self.saving(self.outline(Project::of(cx)?)?);
        // A path that is taken is refused now. Once the person has played, the recording gets another name instead.
        let plan = if self.save_path.is_some() {
            files::preview(cx, &saving.0).await?
        } else {
            files::preview(cx, &saving).await?
        };
        if !process::has_desktop() {
            let remedy = Remedy::restart_with("DISPLAY or WAYLAND_DISPLAY set to the person's desktop");
            let message = "There is no desktop on which a person could play.";
            return Err(Error::new(Status::NOT_CONNECTED, message, remedy).coded("no_desktop").retryable(false));
        }
        Ok(plan)
    }

    async fn call(self, cx: &Context) -> Result<RecordingReport> {
        self.plan(cx).await?;
        let recovered = store::recover(cx).await;
        bring_up_to_date(cx).await?;
        let remote = cx.state::<RecordingRemote>().cloned().unwrap_or_default();
        let outline = self.outline(Project::of(cx)?)?;
        let stored = StoredTape::create(cx, &self.saving(outline.clone()).0).await?;
        let played = play::play(cx, &remote, &outline, &stored, Duration::from_secs(self.max_seconds)).await?;

        remote.enter(RecordingStage::Replaying);
        let scenario = played.tape.to_scenario(&outline, played.time);
        let replay = remote.unless_stopped(cx, replay::check(cx, &played, &scenario, self.replays)).await;
        let scenario = replay.as_ref().map_or(scenario, |replay| replay.scenario.clone());
        let headless = scenario.headless;
        let saved_to = stored.save(cx, &self.saving(scenario)).await?;

        let mut report = RecordingReport::new(&played, saved_to, headless);
        report.recovered = recovered;
        report.unsaved_files = files::unsaved(cx).await;
        match replay {
            Ok(replay) => explain(cx, &remote, &played, replay, &mut report).await,
            Err(error) => report.not_replayed = Some(error.to_string()),
        }
        Ok(report.with_summary())
    }
}
register!(RecordScenario);

/// Adds what the replay showed: why it differs, and a short scenario if it fails.
async fn explain(
    cx: &Context,
    remote: &RecordingRemote,
    played: &Played,
    replay: Replay,
    report: &mut RecordingReport,
) {
    let mut replayed = replay.to_answer();
    if !replayed.same_state {
        replayed.likely_causes = causes::find(cx, played, &replay).await.unwrap_or_default();
    }
    report.replay = Some(replayed);
    if replay.report.verdict == Outcome::Fail {
        remote.enter(RecordingStage::Shrinking);
        match remote.unless_stopped(cx, save_shrunk(cx, &replay, &report.saved_to)).await {
            Ok(shrunk) => report.shrunk = Some(shrunk),
            Err(error) => report.not_shrunk = Some(error.to_string()),
        }
    }
}

/// Saves the short scenario beside the one at `path`.
async fn save_shrunk(cx: &Context, replay: &Replay, path: &str) -> Result<Shrunk> {
    let (scenario, report) = replay.to_shrink();
    let short = shrink(cx, scenario, report, TIME_TO_SHRINK).await?;
    let path = format!("{}_short{FILE_SUFFIX}", path.trim_end_matches(FILE_SUFFIX));
    let saving = SaveRecording(SaveScenario { scenario: short.scenario, path, overwrite: false });
    Ok(Shrunk {
        saved_to: files::commit_aside(cx, &saving).await?.0,
        events: short.effort.events,
        frames: short.report.frames,
        out_of_time: short.effort.out_of_time,
    })
}
