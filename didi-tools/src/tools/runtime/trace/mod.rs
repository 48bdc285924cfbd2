//! Pictures of traces.

pub(crate) mod chart;
mod graph;
mod map;
mod path;

use didi_core::{Context, Result};

use self::{map::Map, path::Paths};
use crate::{
    project::blocking,
    requests::{
        runtime::{DetailedTrace, Plot, TraceItem},
        vision::{Photograph, Photos},
    },
    tools::asset::picture::{self, Canvas},
};

/// A plot that has been decided on, and may still want a picture of the level.
pub(super) struct Drawing {
    detailed: DetailedTrace,
    /// Without them it is a graph.
    paths: Option<Paths>,
    wants_level: bool,
    level: Option<Map>,
    notes: Vec<String>,
}

impl Drawing {
    pub(super) fn new(plot: Plot, items: &[TraceItem], detailed: DetailedTrace) -> Self {
        let mut drawing = Self { detailed, paths: None, wants_level: false, level: None, notes: Vec::new() };
        if plot == Plot::Path {
            drawing.find_paths(items);
        }
        drawing
    }

    /// Only the level of the last frame can be drawn, so a path must be in that one.
    fn find_paths(&mut self, items: &[TraceItem]) {
        let changed_at = self.detailed.scene_changed_at;
        self.paths = Paths::of(items, &self.detailed, changed_at.unwrap_or_default());
        self.wants_level = self.paths.is_some();
        if self.paths.is_none() {
            self.paths = Paths::of(items, &self.detailed, 0);
        }
        self.notes.extend(match (&self.paths, changed_at) {
            (None, _) => Some("No traced value is a position, so this is a graph. Trace a global_position.".into()),
            (_, None) => None,
            (_, Some(frame)) if self.wants_level => Some(format!("The path starts with the scene of frame {frame}.")),
            (_, Some(frame)) => Some(format!("The scene changed at frame {frame}, so the level is not shown.")),
        });
    }

    /// What to ask of the game as it is after the last frame, if anything.
    pub(super) fn wanted_photograph(&self) -> Option<Photograph> {
        if self.wants_level { self.paths.as_ref().map(Paths::photograph) } else { None }
    }

    /// The frames have run by now, so a picture that could not be taken is no reason to refuse the call.
    pub(super) fn set_level(&mut self, photos: Result<Photos>) {
        match photos.map(Map::of_level) {
            Ok(Some(level)) => self.level = Some(level),
            Ok(None) => self.notes.push("The level could not be drawn.".into()),
            Err(error) => self.notes.push(format!("The level is not shown. {error}")),
        }
    }

    pub(super) fn note(&mut self, sentence: String) {
        self.notes.push(sentence);
    }

    /// Attaches the picture, and gives what there is to say of it.
    pub(super) async fn attach(mut self, cx: &Context) -> Result<Option<String>> {
        let own = cx.clone();
        blocking(cx, move |_| {
            let pages = self.pages();
            let count = pages.len();
            if picture::attach(&own, pages)? < count {
                self.notes.push("The last rows did not fit. Trace fewer values.".into());
            }
            Ok(if self.notes.is_empty() { None } else { Some(self.notes.join(" ")) })
        })
        .await
    }

    fn pages(&mut self) -> Vec<Canvas> {
        let Some(paths) = &self.paths else { return graph::pages(&self.detailed) };
        if self.level.is_none() && paths.is_3d {
            self.notes.push("The path is seen from the top.".into());
        }
        let map = self.level.take().unwrap_or_else(|| Map::plain(paths));
        vec![map.draw(paths, &self.detailed)]
    }
}
