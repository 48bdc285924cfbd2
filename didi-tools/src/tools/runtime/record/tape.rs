//! From the input that a game wrote down to a scenario.

use std::{collections::HashMap, time::Duration};

use super::RecordingEnd;
use crate::{
    requests::runtime::{Disturbance, InputEvent, InputKind, TapeEntry},
    tools::runtime::scenario::{Scenario, steps},
};

/// This many fit into a scenario's steps, beside its assertions.
pub(super) const MAX_EVENTS: usize = 240_000;
const MAX_TIMEOUT_SECONDS: u64 = 3600;
const SECONDS_TO_START: u64 = 60;
const USUAL_FRAME_RATE: u64 = 60;

/// Everything in it has the number of frames that had run before it.
#[derive(Default)]
pub(super) struct Tape {
    pub events: Vec<(u64, InputEvent)>,
    pub frames: u64,
    pub disturbances: Vec<(u64, Disturbance)>,
    pub has_error: bool,
    /// If the game has said why it ended.
    pub end: Option<RecordingEnd>,
}

impl Tape {
    /// It reads up to the first line that is not whole.
    pub(super) fn read(lines: impl Iterator<Item = String>) -> Self {
        let mut tape = Self::default();
        for entry in lines.map_while(|line| serde_json::from_str(&line).ok()) {
            match entry {
                TapeEntry::Input(event) => tape.events.push((tape.frames, *event)),
                TapeEntry::Frame => tape.frames += 1,
                TapeEntry::Error => tape.has_error = true,
                TapeEntry::Disturbance(disturbance) => tape.disturbances.push((tape.frames, disturbance)),
                TapeEntry::Closed => tape.end = Some(RecordingEnd::Closed),
                TapeEntry::Full => tape.end = Some(RecordingEnd::Full),
            }
        }
        tape
    }

    /// The frame in which a game crashed or hung is the one that a replay must not miss.
    pub(super) fn add_unfinished_frame(&mut self) {
        self.frames += 1;
    }

    /// `outline`, with this input before its steps. It took `time` to play.
    pub(super) fn to_scenario(&self, outline: &Scenario, time: Duration) -> Scenario {
        let events = self.events.iter().filter(|(frame, _)| *frame < self.frames);
        let mut scenario = outline.clone();
        scenario.steps.splice(0..0, steps::from_input(with_holds(events), self.frames));
        scenario.timeout_seconds = self.timeout_seconds(time, true);
        scenario
    }

    /// It leaves room for a slower machine, and for one that draws a window without a GPU.
    pub(super) fn timeout_seconds(&self, time: Duration, headless: bool) -> u64 {
        let length = time.as_secs().max(self.frames / USUAL_FRAME_RATE);
        let slowdown = if headless { 2 } else { 10 };
        (SECONDS_TO_START + slowdown * length).min(MAX_TIMEOUT_SECONDS)
    }
}

/// Makes one event of a press and its release, where the game then gets the same events in the same order.
///
/// A replay starts each frame with the ends of holds, in the order of their presses.
fn with_holds<'a>(events: impl Iterator<Item = &'a (u64, InputEvent)>) -> Vec<(u64, InputEvent)> {
    let mut joined: Vec<(u64, InputEvent)> = Vec::new();
    // The place in `joined` of the press of each button that is down.
    let mut presses = HashMap::new();
    // The frame and the press of the last release that became a hold.
    let mut last_hold = None;
    for (frame, event) in events {
        match (button(event), event.pressed) {
            (Some(button), Some(true)) => drop(presses.insert(button, joined.len())),
            (Some(button), _) => {
                let starts_frame = joined.last().is_some_and(|(last_frame, _)| last_frame < frame);
                if let Some(at) = presses.remove(&button)
                    && starts_frame
                    && last_hold < Some((*frame, at))
                    && let (pressed_at, press) = &mut joined[at]
                    && is_plain_release(press, event)
                {
                    press.pressed = None;
                    press.hold_frames = u32::try_from(frame - *pressed_at).ok();
                    last_hold = Some((*frame, at));
                    continue;
                }
            }
            (None, _) => {}
        }
        joined.push((*frame, event.clone()));
    }
    joined
}

/// Tells the key or button that an event presses or releases from every other.
fn button(event: &InputEvent) -> Option<String> {
    let InputEvent { r#type, key, keycode, physical_keycode, button_index, device, .. } = event;
    let is_button = matches!(r#type, InputKind::Key | InputKind::MouseButton | InputKind::JoypadButton);
    if is_button && event.echo.is_none() {
        Some(format!("{:?}", (r#type, key, keycode, physical_keycode, button_index, device)))
    } else {
        None
    }
}

/// Whether `release` is what the end of a hold would send.
fn is_plain_release(press: &InputEvent, release: &InputEvent) -> bool {
    let modifiers =
        |event: &InputEvent| [event.shift_pressed, event.ctrl_pressed, event.alt_pressed, event.meta_pressed];
    modifiers(press) == modifiers(release) && press.position == release.position && press.factor == release.factor
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An event is a frame, a key, and whether it is pressed.
    #[track_caller]
    fn check(events: &[(u64, &str, bool)], expected: &str) {
        let key = |name: &str, pressed| InputEvent {
            r#type: InputKind::Key,
            key: Some(name.into()),
            pressed: Some(pressed),
            ..InputEvent::default()
        };
        let events = Vec::from_iter(events.iter().map(|(frame, name, pressed)| (*frame, key(name, *pressed))));
        let show = |(frame, event): (u64, InputEvent)| match (event.hold_frames, event.pressed) {
            (Some(frames), _) => format!("{frame}:{} for {frames}", event.key.unwrap()),
            (None, pressed) => format!("{frame}:{} {}", event.key.unwrap(), pressed.unwrap()),
        };
        assert_eq!(Vec::from_iter(with_holds(events.iter()).into_iter().map(show)).join(", "), expected);
    }

    #[test]
    fn a_release_becomes_a_hold_only_if_that_keeps_the_order_of_events() {
        check(&[(1, "A", true), (2, "B", true), (5, "A", false), (5, "B", false)], "1:A for 4, 2:B for 3");
        check(&[(1, "A", true), (2, "B", true), (5, "B", false), (5, "A", false)], "1:A true, 2:B for 3, 5:A false");
        check(&[(1, "A", true), (5, "B", true), (5, "A", false)], "1:A true, 5:B true, 5:A false");
        check(&[(1, "A", true), (1, "A", false), (2, "B", false)], "1:A true, 1:A false, 2:B false");
    }

    #[test]
    fn a_line_that_a_crash_cut_short_ends_the_tape() {
        let text = "{\"input\":{\"type\":\"key\",\"key\":\"A\"}}\n\"frame\"\n\"frame\"\n{\"input\":{\"ty";
        let tape = Tape::read(text.lines().map(Into::into));
        assert_eq!((tape.events.len(), tape.frames), (1, 2));
    }
}
