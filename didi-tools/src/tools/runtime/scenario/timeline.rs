//! What a scenario does to its game, frame by frame. Parts of it can be taken out, and it gives steps again.

use std::{ops::Range, sync::Arc};

use super::{
    report::StepReport,
    steps::{self, Kind, Step},
};
use crate::requests::runtime::InputEvent;

/// As many as a scenario can list one by one.
pub(super) const MAX_ACTIONS: usize = 1 << 18;

#[derive(Clone)]
pub(super) enum Action {
    Input(Arc<InputEvent>),
    /// A step that changes the game, with the frames that it takes.
    Change(Arc<Step>, u64),
}

#[derive(Clone, Default)]
pub(super) struct Timeline {
    /// Each with the frame after which it happens, and in that order.
    pub actions: Vec<(u64, Action)>,
    pub frames: u64,
}

impl Timeline {
    /// What these steps did in the run that `reports` tell of. Their checks and pictures are left out.
    /// Nothing, if repeating events make too many actions.
    pub(super) fn of_run(steps: &[Step], reports: &[StepReport]) -> Option<Self> {
        let mut timeline = Self::default();
        for (step, report) in steps.iter().zip(reports) {
            let start = timeline.frames;
            let mut end = report.frame.max(start);
            // A game that quits says after which frame, but one that crashes cannot.
            if report.has_game_ended() && step.runs_frames() {
                end = if end > start { end + 1 } else { start + u64::from(step.most_frames(start)) };
            }
            match step.kind {
                Kind::Set | Kind::Call | Kind::Add | Kind::Evaluate => {
                    timeline.actions.push((start, Action::Change(Arc::new(step.clone()), end - start)));
                }
                _ => timeline.add_input(step.input(), start..end)?,
            }
            timeline.frames = end;
        }
        timeline.actions.sort_by_key(|(frame, _)| *frame);
        Some(timeline)
    }

    fn add_input(&mut self, events: Vec<InputEvent>, frames: Range<u64>) -> Option<()> {
        let start = frames.start + u64::from(InputEvent::layout_delay(&events, frames.start));
        for event in events {
            let first = start + u64::from(event.at_frame.unwrap_or(0));
            let period = event.every_frames.map_or(usize::MAX, |period| period.max(1) as usize);
            let once = Arc::new(InputEvent { at_frame: None, every_frames: None, ..event });
            for frame in (first..frames.end).step_by(period) {
                self.actions.push((frame, Action::Input(Arc::clone(&once))));
                if self.actions.len() > MAX_ACTIONS {
                    return None;
                }
            }
        }
        Some(())
    }

    pub(super) fn steps(&self) -> Vec<Step> {
        let mut steps = Vec::new();
        let mut events = Vec::new();
        let mut start = 0;
        for (frame, action) in &self.actions {
            let offset = frame.saturating_sub(start);
            match action {
                Action::Input(event) => events.push((offset, (**event).clone())),
                Action::Change(step, frames) => {
                    steps.extend(steps::from_input(std::mem::take(&mut events), offset));
                    steps.push((**step).clone());
                    start += offset + frames;
                }
            }
        }
        steps.extend(steps::from_input(events, self.frames.saturating_sub(start)));
        steps
    }

    /// The frame of the action at `index`. Past the last action, that is the end.
    fn frame_of(&self, index: usize) -> u64 {
        self.actions.get(index).map_or(self.frames, |(frame, _)| *frame)
    }

    /// The frames between the action at `index` and the one before it.
    pub(super) fn pause_before(&self, index: usize) -> u64 {
        let previous = index.checked_sub(1).map_or(0, |previous| self.frame_of(previous));
        self.frame_of(index).saturating_sub(previous)
    }

    /// The same with all from `index` on sooner by these `frames`, which the pause before it must have.
    pub(super) fn hastened(&self, index: usize, frames: u64) -> Self {
        let mut hastened = self.clone();
        for (frame, _) in &mut hastened.actions[index..] {
            *frame -= frames;
        }
        hastened.frames = hastened.frames.saturating_sub(frames);
        hastened
    }

    pub(super) fn without(&self, indices: Range<usize>) -> Self {
        let mut rest = self.clone();
        rest.actions.drain(indices);
        rest
    }

    /// The same, and without the time that those actions took.
    pub(super) fn without_time_of(&self, indices: Range<usize>) -> Self {
        let frames = self.frame_of(indices.end).saturating_sub(self.frame_of(indices.start));
        self.without(indices.clone()).hastened(indices.start, frames)
    }

    pub(super) fn hold_of(&self, index: usize) -> Option<u32> {
        match self.actions.get(index)? {
            (_, Action::Input(event)) => event.hold_frames,
            (_, Action::Change(..)) => None,
        }
    }

    pub(super) fn with_hold(&self, index: usize, frames: u32) -> Self {
        let mut changed = self.clone();
        if let Some((_, Action::Input(event))) = changed.actions.get_mut(index) {
            Arc::make_mut(event).hold_frames = Some(frames);
        }
        changed
    }

    /// Drops what comes after the game has run `frames`.
    pub(super) fn end_at(&mut self, frames: u64) {
        self.frames = self.frames.min(frames);
        self.actions.retain(|(frame, action)| match action {
            Action::Input(_) => *frame < frames,
            Action::Change(..) => *frame <= frames,
        });
    }
}
