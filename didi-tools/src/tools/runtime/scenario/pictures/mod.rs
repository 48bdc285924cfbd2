//! The further runs that take a scenario's pictures.

pub(crate) mod examine;
mod plot;
mod suspects;

use didi_core::{Context, Error, Result};

use self::plot::Plotter;
use super::{
    Scenario,
    report::{Outcome, Report},
    steps::{Kind, Step},
};
use crate::{
    requests::runtime::{Plot, SkipDrawing},
    tools::runtime::{private_link::PrivateLink, replay::PARTICLE_FRAMES, user_data::UserData},
};

/// Lets a game with a window run its `frames` as a headless one does, and about as fast.
async fn skip_drawing(link: &PrivateLink<'_>, frames: u64) -> Result<()> {
    link.ask(&SkipDrawing { particles_from: frames.saturating_sub(PARTICLE_FRAMES) }).await.map(drop)
}

impl Scenario {
    /// The same without its captures, which then take no time and need no window.
    pub(super) fn without_captures(&self, up_to: usize) -> Self {
        let mut scenario = self.clone();
        scenario.steps.iter_mut().take(up_to).for_each(|step| step.is_skipped |= step.kind == Kind::Capture);
        scenario
    }

    /// The steps that `report` has come to, without their captures.
    fn up_to(&self, report: &Report) -> Self {
        let mut scenario = self.without_captures(self.steps.len());
        scenario.steps.truncate(report.steps.len());
        scenario
    }

    /// An error that only comes with a window must not end the run, unless an error is to end it anyway.
    fn with_window(&self, report: &Report) -> Self {
        Self { headless: false, allow_errors: self.allow_errors || report.errors.is_empty(), ..self.clone() }
    }

    fn skip_assertions(&mut self) {
        for step in &mut self.steps {
            step.is_skipped |= matches!(step.kind, Kind::Assert | Kind::AssertOutput);
        }
    }

    /// The runs with a window that take the pictures which the judged run cannot, without changing its verdict.
    ///
    /// A window makes a game do more, and a picture before the first frame has to run that frame.
    fn picture_runs(&self) -> (Self, Vec<Self>) {
        let is_capture = |step: &Step| step.kind == Kind::Capture;
        let start = self.steps.iter().take_while(|step| !step.runs_frames()).count();
        let mut replay = Self { headless: false, allow_errors: true, trace: Vec::new(), plot: None, ..self.clone() };
        replay.skip_assertions();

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
        let further_runs = picture_runs.len() + usize::from(self.headless && self.plot == Some(Plot::Path));
        let mut user_dirs = match user_data {
            // The person's own folder must see only one run.
            UserData::Real => {
                let mut copies = UserData::Copy.provide_several(cx, further_runs).await?;
                copies.push(user_data.provide(cx).await?);
                copies
            }
            _ => user_data.provide_several(cx, further_runs + 1).await?,
        };
        let user_dir = user_dirs.pop().ok_or_else(|| Error::internal("No folder was made for the game."))?;
        let mut plotter = Plotter::new(self);
        let mut report = judged.run_observed(cx, Some(user_dir), &mut plotter).await?;
        for mut replay in picture_runs {
            if report.verdict == Outcome::Fail && replay.steps.len() >= report.steps.len() {
                // The last picture then shows the failure.
                let capture = self.steps.iter().find(|step| step.kind == Kind::Capture);
                replay.steps.truncate(report.steps.len());
                replay.steps.extend(capture.cloned());
            }
            match replay.run_once(cx, user_dirs.pop()).await {
                Ok(replayed) if replayed.verdict != Outcome::Fail || report.verdict == Outcome::Fail => {}
                Ok(replayed) => {
                    report.captures_failed =
                        Some(format!("In the second run, which draws the pictures: {}", replayed.summary));
                }
                Err(error) if cx.is_cancelled() => return Err(error),
                Err(error) => report.captures_failed = Some(error.to_string()),
            }
        }
        report.plot_message = plotter.attach(cx, &report, user_dirs.pop()).await?;
        Ok(report)
    }
}
