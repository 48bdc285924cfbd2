//! The plot of a scenario's trace.

use std::sync::Arc;

use didi_core::{Context, Error, Result};

use super::skip_drawing;
use crate::{
    process::UserDir,
    requests::{
        runtime::ReadDetailedTrace,
        vision::{Photograph, Photos},
    },
    tools::runtime::{
        private_link::PrivateLink,
        scenario::{Scenario, report::Report, run::Observer},
        trace::Drawing,
    },
};

/// Takes from the judged run what its plot needs.
pub(super) struct Plotter<'a> {
    scenario: &'a Scenario,
    drawing: Option<Drawing>,
}

impl<'a> Plotter<'a> {
    pub(super) fn new(scenario: &'a Scenario) -> Self {
        Self { scenario, drawing: None }
    }

    /// Attaches the plot, if one is wanted, and gives what there is to say of it.
    pub(super) async fn attach(
        self,
        cx: &Context,
        report: &Report,
        user_dir: Option<Arc<UserDir>>,
    ) -> Result<Option<String>> {
        let Some(mut drawing) = self.drawing else {
            return Ok(self.scenario.plot.map(|_| "The game did not run to the end, so there is no plot.".into()));
        };
        if self.scenario.headless
            && let Some(order) = drawing.wanted_photograph()
        {
            let mut photographer = LevelPhotographer { order, frames: report.frames, photos: None };
            let mut replay =
                Scenario { trace: Vec::new(), plot: None, ..self.scenario.up_to(report).with_window(report) };
            replay.skip_assertions();
            drawing.set_level(match replay.run_observed(cx, user_dir, &mut photographer).await {
                Ok(replayed) => photographer.photos.unwrap_or_else(|| Err(Error::internal(replayed.summary))),
                Err(error) if cx.is_cancelled() => return Err(error),
                Err(error) => Err(error),
            });
        }
        drawing.attach(cx).await
    }
}

impl Observer for Plotter<'_> {
    async fn after_steps(&mut self, link: &PrivateLink<'_>) -> Result<()> {
        let Some(plot) = self.scenario.plot else { return Ok(()) };
        let mut drawing = Drawing::new(plot, &self.scenario.trace, link.ask(&ReadDetailedTrace {}).await?);
        if !self.scenario.headless
            && let Some(order) = drawing.wanted_photograph()
        {
            drawing.set_level(link.ask(&order).await);
        }
        self.drawing = Some(drawing);
        Ok(())
    }
}

/// Takes one picture, at the end of a run with a window.
struct LevelPhotographer {
    order: Photograph,
    frames: u64,
    photos: Option<Result<Photos>>,
}

impl Observer for LevelPhotographer {
    async fn before_steps(&mut self, link: &PrivateLink<'_>) -> Result<()> {
        skip_drawing(link, self.frames).await
    }

    async fn after_steps(&mut self, link: &PrivateLink<'_>) -> Result<()> {
        self.photos = Some(link.ask(&self.order).await);
        Ok(())
    }
}
