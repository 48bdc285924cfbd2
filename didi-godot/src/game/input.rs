//! Input that waits for its frame.

use std::cell::RefCell;

use didi_core::{Error, Op, Remedy, Result, Status};
use didi_tools::{
    GAME,
    runtime::{InjectInput, Injected, InputEvent, InputKind, Irreversible, RunFrames},
};
use godot::{classes::Input, prelude::*};

use super::{
    clock,
    events::{Event, Gesture},
};
use crate::{bridge::frames, router::Planned};

const MAX_WAITING: usize = 4096;

struct Due {
    /// Counted from the game's first.
    frame: u64,
    events: Vec<Event>,
    /// What lets go of them, and how many frames later.
    release: Option<(u32, Event)>,
}

#[derive(Default)]
struct Schedule {
    waiting: Vec<Due>,
    /// The releases of what is being held, each with its frame.
    held: Vec<(u64, Event)>,
    sent: usize,
}

thread_local! {
    static SCHEDULE: RefCell<Schedule> = RefCell::default();
}

pub fn forget() {
    SCHEDULE.take();
}

/// How many gestures have been started.
pub fn sent() -> usize {
    SCHEDULE.with_borrow(|schedule| schedule.sent)
}

pub fn waiting() -> usize {
    SCHEDULE.with_borrow(|schedule| schedule.waiting.len())
}

pub async fn prepare(asked: &[InputEvent]) -> Result<Vec<Gesture>> {
    if waiting() + asked.len() > MAX_WAITING {
        let remedy = Remedy::call(RunFrames::NAME, "It delivers what is waiting.");
        return Err(Error::new(Status::CONFLICT, format!("Only {MAX_WAITING} events can wait."), remedy)
            .coded("input_queue_full"));
    }
    if asked.iter().any(|event| event.r#type == InputKind::Click) {
        frames::settle().await;
    }
    Gesture::all(asked)
}

pub fn schedule(gestures: impl IntoIterator<Item = Gesture>) {
    let due = |Gesture { at_frame, start, release, .. }| Due {
        frame: clock::frame() + u64::from(at_frame),
        events: start,
        release,
    };
    SCHEDULE.with_borrow_mut(|schedule| schedule.waiting.extend(gestures.into_iter().map(due)));
}

impl Schedule {
    fn take(&mut self, now: u64) -> Vec<Event> {
        let mut events: Vec<_> =
            self.held.extract_if(.., |(frame, _)| *frame <= now).map(|(_, release)| release).collect();
        for Due { events: start, release, .. } in self.waiting.extract_if(.., |due| due.frame <= now) {
            self.sent += 1;
            events.extend(start);
            let Some((frames, release)) = release else { continue };
            // Of two holds of one thing, the one that ends later decides.
            let until = now + u64::from(frames);
            match self.held.iter_mut().find(|(_, held)| is_same_control(held, &release)) {
                Some((frame, _)) => *frame = until.max(*frame),
                None => self.held.push((until, release)),
            }
        }
        events
    }
}

fn is_same_control(one: &Event, other: &Event) -> bool {
    let names = ["action", "keycode", "physical_keycode", "unicode", "button_index", "axis", "device"];
    one.get_class() == other.get_class() && names.iter().all(|name| one.get(*name) == other.get(*name))
}

/// Call it last in the frame callback.
pub fn send_due() {
    let is_idle = SCHEDULE.with_borrow(|schedule| schedule.waiting.is_empty() && schedule.held.is_empty());
    if is_idle || !clock::frames_count() {
        return;
    }
    // The engine must take them up as the next frame starts, or `is_action_just_pressed` would miss them.
    let mut input = Input::singleton();
    let accumulates = input.is_using_accumulated_input();
    input.set_use_accumulated_input(true);
    SCHEDULE
        .with_borrow_mut(|schedule| schedule.take(clock::frame()))
        .iter()
        .for_each(|event| input.parse_input_event(event));
    input.set_use_accumulated_input(accumulates);
}

pub async fn inject(op: InjectInput) -> Result<Planned<Injected>> {
    let gestures = prepare(&op.events).await?;
    Ok(Planned::new(super::plan(), async move {
        let is_held = clock::is_held();
        let dispatched_event_count = gestures.iter().filter(|gesture| gesture.at_frame == 0 && !is_held).count();
        let clicked = gestures.iter().filter_map(|gesture| gesture.clicked.clone()).collect();
        schedule(gestures);
        if dispatched_event_count > 0 {
            frames::next().await;
        }
        let queued_event_count = op.events.len() - dispatched_event_count;
        Ok(Injected {
            dispatched_event_count,
            queued_event_count,
            event_types: op.events.iter().map(|event| event.r#type).collect(),
            clicked,
            outcome: Irreversible::new(if queued_event_count == 0 { "completed" } else { "queued" }),
            delivery: if is_held { "next_unpaused_frame" } else { "immediate" }.into(),
            moment: clock::moment(),
            session_kind: GAME.into(),
        })
    }))
}
