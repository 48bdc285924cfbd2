//! `runtime_run_scenario`.

use didi_core::{Confirm, Context, Destroy, Error, Locks, Plan, Policy, Result, Tool, register};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Scenario,
    report::{Outcome, Report},
    saved::SaveScenario,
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

/// Prove behaviour: run a scene from its start in lockstep, with input and assertions, the same way
/// every time and faster than real time. Any logged error fails it. With save_path, one that passes
/// becomes a regression test for `didi test`.
///
/// Keywords: automated test, regression, verify, end to end, gameplay.
///
/// Example: `{"name": "ok", "scene_path": "res://a.tscn", "steps": [{"kind": "assert", "expression": "visible"}]}`
#[derive(Clone, Deserialize, JsonSchema)]
struct RunScenario {
    #[serde(flatten)]
    scenario: Scenario,
    /// Where to keep it if it passes: res://tests/jump.scenario.json.
    save_path: Option<FilePath>,
    /// Replace that file.
    #[serde(default)]
    overwrite: bool,
    #[serde(default)]
    user_data: UserData,
}

impl RunScenario {
    fn saving(&self) -> Option<SaveScenario> {
        let path = self.save_path.as_deref()?.into();
        Some(SaveScenario { scenario: self.scenario.clone(), path, overwrite: self.overwrite })
    }
}

impl Tool for RunScenario {
    const NAME: &'static str = "runtime_run_scenario";
    const POLICY: Policy =
        Policy::local().job().open_world().confirmed(Confirm::WhenRisky).locks(Locks::Nothing).lean();
    type Effect = Destroy;
    type Output = Report;

    async fn plan(&self, cx: &Context) -> Result<Plan> {
        self.scenario.check(Project::of(cx)?)?;
        let scene = self.scenario.scene(Project::of(cx)?)?;
        if self.save_path.is_some() && self.user_data != UserData::Empty {
            let message = "A scenario that is kept has to pass anywhere, so it starts with an empty user://.";
            return Err(Error::invalid("user_data", message));
        }
        let saving =
            if let Some(saving) = self.saving() { files::preview(cx, &saving).await? } else { Plan::default() };
        self.user_data.add_to(saving.and(scene, ()), Project::of(cx)?)
    }

    async fn call(self, cx: &Context) -> Result<Report> {
        self.plan(cx).await?;
        let scene_path = self.scenario.scene(Project::of(cx)?)?;
        bring_up_to_date(cx).await?;
        let evidence = Evidence::gather(cx, vec![scene_path.clone()]).await?;
        let mut report = self.scenario.run(cx, self.user_data).await?;
        let run = Run::Scenario {
            scene_path: report.scene_path.clone(),
            assertions: report.assertions,
            frames: report.frames,
        };
        report.record = evidence.record(cx, &report.name, report.verdict, &report.summary, run).await;
        if let Some(saving) = self.saving()
            && report.verdict == Outcome::Pass
        {
            report.saved_to = Some(files::commit(cx, &saving).await.map_err(|error| error.reporting(&report))?.0);
        }
        Ok(report)
    }
}
register!(RunScenario);
