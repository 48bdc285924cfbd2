//! The further runs that take a scenario's pictures.

use didi_core::{Context, Error, Result};

use super::{
    Scenario,
    report::{Outcome, Report},
    steps::{Kind, Step},
};
use crate::tools::runtime::user_data::UserData;

impl Scenario {
    /// The same without its captures, which then take no time and need no window.
    pub(super) fn without_captures(&self, up_to: usize) -> Self {
        let mut scenario = self.clone();
        scenario.steps.iter_mut().take(up_to).for_each(|step| step.is_skipped |= step.kind == Kind::Capture);
        scenario
    }

    /// The runs with a window that take the pictures which the judged run cannot, without changing its verdict.
    ///
    /// A window makes a game do more, and a picture before the first frame has to run that frame.
    fn picture_runs(&self) -> (Self, Vec<Self>) {
        let is_capture = |step: &Step| step.kind == Kind::Capture;
        let start = self.steps.iter().take_while(|step| !step.runs_frames()).count();
        let mut replay = Self { headless: false, allow_errors: true, ..self.clone() };
        replay
            .steps
            .iter_mut()
            .for_each(|step| step.is_skipped = matches!(step.kind, Kind::Assert | Kind::AssertOutput));

        let mut runs = Vec::new();
        if self.steps[..start].iter().any(is_capture) {
            runs.push(Self { steps: replay.steps[..start].to_vec(), ..replay.clone() });
        }
        if !self.headless {
            return (self.without_captures(start), runs);
        }
        if self.steps[start..].iter().any(is_capture) {
            runs.push(replay.without_captures(start));
        }
        (self.without_captures(self.steps.len()), runs)
    }

    /// Judges it, and then takes its pictures.
    pub(super) async fn run(&self, cx: &Context, user_data: UserData) -> Result<Report> {
        let (judged, picture_runs) = self.picture_runs();
        let mut user_dirs = match user_data {
            // The person's own folder must see only one run.
            UserData::Real => {
                let mut copies = UserData::Copy.provide_several(cx, picture_runs.len()).await?;
                copies.push(user_data.provide(cx).await?);
                copies
            }
            _ => user_data.provide_several(cx, picture_runs.len() + 1).await?,
        };
        let user_dir = user_dirs.pop().ok_or_else(|| Error::internal("No folder was made for the game."))?;
        let mut report = judged.run_once(cx, Some(user_dir)).await?;
        for (mut replay, user_dir) in picture_runs.into_iter().zip(user_dirs) {
            if report.verdict == Outcome::Fail && replay.steps.len() >= report.steps.len() {
                // The last picture then shows the failure.
                let capture = self.steps.iter().find(|step| step.kind == Kind::Capture);
                replay.steps.truncate(report.steps.len());
                replay.steps.extend(capture.cloned());
            }
            match replay.run_once(cx, Some(user_dir)).await {
                Ok(replayed) if replayed.verdict != Outcome::Fail || report.verdict == Outcome::Fail => {}
                Ok(replayed) => report.captures_failed = Some(replayed.summary),
                Err(error) if cx.is_cancelled() => return Err(error),
                Err(error) => report.captures_failed = Some(error.to_string()),
            }
        }
        Ok(report)
    }
}
