//! All the items of one trace.

use didi_core::Result;
use didi_tools::runtime::{DetailedTrace, Trace, TraceItem};
use godot::prelude::*;

use super::{channel::Channel, series::Detail};
use crate::{
    base::{clock, engine},
    handlers::expression::Round,
};

/// The points of an answer, which its items share.
const ANSWER_POINTS: usize = 256;
const MIN_ITEM_POINTS: usize = 16;
/// Enough for every frame of a second.
const MAX_ITEM_POINTS: usize = 64;

pub(in crate::handlers::game) struct Tracer {
    channels: Vec<Channel>,
    tree: Gd<SceneTree>,
    first_frame: u64,
    scene: Option<InstanceId>,
    scene_file: Option<GString>,
    scene_changed_at: Option<u64>,
}

impl Tracer {
    /// Nothing, if there are no items. It reads nothing before its first sample.
    pub(in crate::handlers::game) fn new(items: &[TraceItem], run_scripts: bool) -> Result<Option<Self>> {
        if items.is_empty() {
            return Ok(None);
        }
        Ok(Some(Self {
            channels: items.iter().map(|item| Channel::new(item, run_scripts)).collect::<Result<_>>()?,
            tree: engine::tree()?,
            first_frame: clock::frame(),
            scene: None,
            scene_file: None,
            scene_changed_at: None,
        }))
    }

    pub(super) fn sample(&mut self) {
        let frame = clock::frame();
        Round::with(|round| {
            for channel in &mut self.channels {
                channel.sample(frame, round);
            }
        });
        self.notice_scene(frame);
    }

    /// A scene that is only reloaded is still the same level.
    fn notice_scene(&mut self, frame: u64) {
        let Some(scene) = self.tree.get_current_scene() else { return };
        if self.scene.replace(scene.instance_id()) == Some(scene.instance_id()) {
            return;
        }
        let file = scene.get_scene_file_path();
        if self.scene_file.as_ref().is_some_and(|before| *before != file) {
            self.scene_changed_at = Some(frame);
        }
        self.scene_file = Some(file);
    }

    pub(in crate::handlers::game) fn short(&self) -> Vec<Trace> {
        let points = (ANSWER_POINTS / self.channels.len()).clamp(MIN_ITEM_POINTS, MAX_ITEM_POINTS);
        self.traces(Detail::AtMost(points))
    }

    pub(in crate::handlers::game) fn detailed(&self) -> DetailedTrace {
        DetailedTrace {
            first_frame: self.first_frame,
            last_frame: clock::frame(),
            scene_changed_at: self.scene_changed_at,
            traces: self.traces(Detail::All),
        }
    }

    fn traces(&self, detail: Detail) -> Vec<Trace> {
        self.channels.iter().map(|channel| channel.trace(detail)).collect()
    }
}
