//! `runtime_run_scenario`.

use std::time::Duration;

use didi_core::{Confirm, Context, Destroy, Error, Locks, Plan, Policy, Result, Tool, register};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{
    Scenario,
    report::{Outcome, Report},
    saved::{SaveScenario, SavedScenario},
    search::{Finding, Search, Searched},
    shrink::{Shrinking, Shrunk, shrink},
    steps::Step,
};
use crate::{
    files,
    format::names::FilePath,
    project::Project,
    tools::runtime::{
        records::{Evidence, Run},
        user_data::UserData,
    },
    up_to_date::bring_up_to_date,
};

const SESSION: &str = "session";
/// An answer lists no more steps than this, unless they are its own arguments.
const MAX_LISTED_STEPS: usize = 64;

/// Prove behaviour: run a scene from its start in lockstep, with input and assertions, the same way
/// every time and faster than real time. Any logged error fails it. With save_path, one that passes
/// becomes a regression test.
///
/// Keywords: automated test, regression, verify, end to end, gameplay, reproduce, minimise, fuzz, solve.
///
/// Example: `{"name": "ok", "scene_path": "res://a.tscn", "steps": [{"kind": "assert", "expression": "visible"}]}`
#[derive(Clone, Deserialize, JsonSchema)]
struct RunScenario {
    #[serde(flatten)]
    scenario: Scenario,
    /// Play this before the steps: a scenario's file, or "session" for all done since the lockstep launch.
    replay: Option<String>,
    /// Find a short scenario that fails the same way.
    #[serde(default)]
    shrink: bool,
    /// Then play at random until an error, a broken invariant or a goal. Optional: goal (an expression), score (a
    /// number that rises toward it), actions, keys, frames (a run), seconds.
    #[schemars(extend("x-unlisted" = "properties"))]
    search: Option<Search>,
    /// Where to keep it: res://tests/jump.scenario.json.
    save_path: Option<FilePath>,
    #[serde(default)]
    save_failure: bool,
    #[serde(default)]
    overwrite: bool,
    #[serde(default)]
    user_data: UserData,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct Answer {
    #[serde(flatten)]
    report: Report,
    searched: Option<Searched>,
    shrunk: Option<Shrinking>,
    not_shrunk: Option<String>,
    /// The steps that the report is about, if Didi has written them.
    #[schemars(with = "Option<Vec<serde_json::Value>>")]
    scenario_steps: Option<Vec<Step>>,
    not_saved: Option<String>,
}

impl RunScenario {
    fn replays_session(&self) -> bool {
        self.replay.as_deref() == Some(SESSION)
    }

    /// What is to be played, once it is seen to be sound.
    async fn whole_scenario(&self, cx: &Context) -> Result<Scenario> {
        let project = Project::of(cx)?;
        let own = self.scenario.clone();
        let scenario = match self.replay.as_deref() {
            Some(SESSION) => Scenario::of_session(cx).await?.followed_by(own)?.with_an_assertion(),
            Some(file) => SavedScenario::read(cx, &project.existing(file, "replay")?)?.scenario.followed_by(own)?,
            None if own.steps.is_empty() && own.invariants.is_empty() && self.search.is_none() => {
                return Err(Error::invalid("steps", "A scenario needs steps, a replay or a search."));
            }
            None => own,
        };
        scenario.check(project)?;
        self.search.as_ref().map(Search::check).transpose()?;
        if self.user_data != UserData::Empty && (self.save_path.is_some() || self.shrink || self.search.is_some()) {
            let message = "A scenario that is kept, shrunk or searched has to repeat, so its user:// starts empty.";
            return Err(Error::invalid("user_data", message));
        }
        Ok(scenario)
    }

    fn saving(&self, scenario: &Scenario) -> Option<SaveScenario> {
        let path = self.save_path.as_deref()?.into();
        Some(SaveScenario { scenario: scenario.clone(), path, overwrite: self.overwrite })
    }

    async fn plan_for(&self, cx: &Context, scenario: &Scenario) -> Result<Plan> {
        let project = Project::of(cx)?;
        let plan = match self.saving(scenario) {
            Some(saving) => files::preview(cx, &saving).await?,
            None => Plan::default(),
        };
        self.user_data.add_to(plan.and(scenario.scene(project)?, ()), project)
    }

    /// Plays, searches and shrinks, as asked. `scenario` becomes the one that the answer is about.
    async fn investigate(&self, cx: &Context, scenario: &mut Scenario) -> Result<Answer> {
        let mut answer = Answer::of(match &self.search {
            // An invariant may be about a scene that only the search reaches.
            Some(_) => Scenario { invariants: Vec::new(), ..scenario.for_verdict_only() }.run_once(cx, None).await?,
            None if self.shrink => scenario.for_verdict_only().run_once(cx, None).await?,
            None => scenario.run(cx, self.user_data).await?,
        });
        let mut is_to_shrink = self.shrink && answer.report.verdict == Outcome::Fail;
        if self.shrink && !is_to_shrink && self.search.is_none() {
            answer.not_shrunk = Some("It does not fail.".into());
        }

        if let Some(search) = &self.search
            && answer.report.verdict != Outcome::Fail
        {
            let (searched, finding) = search.run(cx, scenario).await?;
            match finding {
                Some(Finding { scenario: found, report }) => {
                    *scenario = found;
                    answer.report = report;
                    is_to_shrink = true;
                }
                None => {
                    answer.report.verdict = Outcome::Inconclusive;
                    answer.report.summary = searched.summary_without_finding();
                }
            }
            answer.searched = Some(searched);
        }

        if is_to_shrink {
            match shrink(cx, scenario, &answer.report, Duration::from_secs(scenario.timeout_seconds)).await {
                Ok(Shrunk { scenario: short, report, effort }) => {
                    *scenario = short;
                    answer.report =
                        if scenario.plot.is_some() { scenario.run(cx, self.user_data).await? } else { report };
                    answer.shrunk = Some(effort);
                }
                Err(error) if cx.is_cancelled() => return Err(error),
                Err(error) => answer.not_shrunk = Some(error.to_string()),
            }
        }
        Ok(answer)
    }

    fn why_not_to_save(&self, answer: &Answer) -> Option<&'static str> {
        if answer.searched.is_some() && !answer.is_finding() {
            return Some("The search found nothing.");
        }
        let is_wanted_anyway = self.save_failure || self.replays_session() || answer.is_finding();
        match answer.report.verdict {
            Outcome::Pass if self.shrink && !answer.is_finding() => Some("There is no failure to keep."),
            Outcome::Pass => None,
            Outcome::Fail if is_wanted_anyway || answer.shrunk.is_some() => None,
            Outcome::Fail => Some("It fails. save_failure keeps it, as the reproduction of a bug."),
            Outcome::Inconclusive => Some("It asserts nothing."),
        }
    }
}

impl Answer {
    fn of(report: Report) -> Self {
        Self { report, searched: None, shrunk: None, not_shrunk: None, scenario_steps: None, not_saved: None }
    }

    fn is_finding(&self) -> bool {
        self.searched.as_ref().is_some_and(|searched| searched.found)
    }
}

impl Tool for RunScenario {
    const NAME: &'static str = "runtime_run_scenario";
    const POLICY: Policy =
        Policy::local().job().open_world().confirmed(Confirm::WhenRisky).locks(Locks::Nothing).lean();
    type Effect = Destroy;
    type Output = Answer;

    async fn plan(&self, cx: &Context) -> Result<Plan> {
        self.plan_for(cx, &self.whole_scenario(cx).await?).await
    }

    async fn call(self, cx: &Context) -> Result<Answer> {
        let mut scenario = self.whole_scenario(cx).await?;
        self.plan_for(cx, &scenario).await?;
        bring_up_to_date(cx).await?;
        let evidence = Evidence::gather(cx, vec![scenario.scene(Project::of(cx)?)?]).await?;
        let mut answer = self.investigate(cx, &mut scenario).await?;

        let report = &mut answer.report;
        let run = Run::Scenario {
            scene_path: report.scene_path.clone(),
            assertions: report.assertions,
            frames: report.frames,
        };
        report.record = evidence.record(cx, &report.name, report.verdict, &report.summary, run).await;
        if self.replay.is_some() || answer.is_finding() || answer.shrunk.is_some() {
            // The reports of steps that the caller has not written tell it little, unless they failed or read something.
            answer.report.steps.retain(|step| step.failure.is_some() || step.value.is_some());
        }
        let is_didis = self.replays_session() || answer.is_finding() || answer.shrunk.is_some();
        if is_didis && scenario.steps.iter().map(|step| step.input().len().max(1)).sum::<usize>() <= MAX_LISTED_STEPS {
            answer.scenario_steps = Some(scenario.steps.clone());
        }

        let Some(saving) = self.saving(&scenario.with_an_assertion()) else { return Ok(answer) };
        // A search can write more steps than a file may have.
        saving.scenario.check(Project::of(cx)?).map_err(|error| error.reporting(&answer))?;
        answer.not_saved = self.why_not_to_save(&answer).map(String::from);
        if answer.not_saved.is_none() {
            let (path, _) = files::commit(cx, &saving).await.map_err(|error| error.reporting(&answer))?;
            answer.report.saved_to = Some(path);
        }
        Ok(answer)
    }
}
register!(RunScenario);
