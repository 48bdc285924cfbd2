//! Input that waits for its frame.

pub(super) mod gesture;

use std::{cell::RefCell, collections::VecDeque};

use didi_core::{Error, Op, Remedy, Result, Status};
use didi_tools::{
    GAME,
    runtime::{InjectInput, Injected, InputEvent, Irreversible, Level, RunFrames},
};
use godot::{classes::Input, prelude::*};

use self::gesture::{Gesture, Hold, Progress};
use super::{
    events::{self, Event, Pointers},
    pointer,
};
use crate::base::{clock, frames, own_log, planned::Planned};

const MAX_WAITING: usize = 4096;
/// Layout spreads through deferred calls, by about one level of containers in each round of them.
const LAYOUT_ROUNDS: u32 = 32;

/// What is being held.
struct Held {
    since: u64,
    until: u64,
    hold: Hold,
}

#[derive(Default)]
struct Schedule {
    /// Each with the frame after which it starts.
    waiting: Vec<(u64, Gesture)>,
    /// Those of this frame that have not started. The first is on a detour, and the others keep their order.
    due: VecDeque<Gesture>,
    held: Vec<Held>,
    pointers: Pointers,
    sent: usize,
    /// How many steps have brought input.
    steps: u64,
    /// Why a click could not be aimed when its frame came.
    miss: Option<Error>,
}

thread_local! {
    static SCHEDULE: RefCell<Schedule> = RefCell::default();
}

pub(crate) fn forget() {
    SCHEDULE.take();
}

/// How many gestures have been started.
pub(crate) fn sent() -> usize {
    SCHEDULE.with_borrow(|schedule| schedule.sent)
}

pub(crate) fn waiting() -> usize {
    SCHEDULE.with_borrow(|schedule| schedule.waiting.len())
}

pub(crate) fn take_miss() -> Option<Error> {
    SCHEDULE.with_borrow_mut(|schedule| schedule.miss.take())
}

pub(crate) fn prepare(asked: &[InputEvent]) -> Result<Vec<Gesture>> {
    if waiting() + asked.len() > MAX_WAITING {
        let remedy = Remedy::call(RunFrames::NAME, "It delivers what is waiting.");
        return Err(Error::new(Status::CONFLICT, format!("Only {MAX_WAITING} events can wait."), remedy)
            .coded("input_queue_full"));
    }
    let delay = InputEvent::layout_delay(asked, clock::frame());
    let gesture = |(at, event)| Gesture::delayed(event, delay).map_err(|error| error.within(&format!("events[{at}]")));
    asked.iter().enumerate().map(gesture).collect()
}

/// The input of one step. What the step has not reached is dropped with this, and does not surprise the next.
pub(crate) struct StepInput {
    step: u64,
    first_frame: u64,
}

impl StepInput {
    pub(crate) fn schedule(mut gestures: Vec<Gesture>) -> Self {
        let step = SCHEDULE.with_borrow_mut(|schedule| {
            schedule.steps += 1;
            schedule.steps
        });
        gestures.iter_mut().for_each(|gesture| gesture.step = Some(step));
        schedule(gestures);
        Self { step, first_frame: clock::frame() }
    }

    /// Ends the repetitions too. Says how many events the game has never had.
    pub(crate) fn drop_unreached(&self) -> usize {
        let frames_run = clock::frame() - self.first_frame;
        // One that only waits for the first layout was reached.
        let is_over = |(_, gesture): &mut (u64, Gesture)| {
            let is_unreached = u64::from(gesture.asked.at_frame.unwrap_or(0)) >= frames_run;
            gesture.step == Some(self.step) && (is_unreached || gesture.asked.every_frames.is_some())
        };
        SCHEDULE.with_borrow_mut(|schedule| {
            schedule.waiting.extract_if(.., is_over).filter(|(_, gesture)| !gesture.was_sent).count()
        })
    }
}

impl Drop for StepInput {
    fn drop(&mut self) {
        self.drop_unreached();
    }
}

pub(crate) fn schedule(gestures: impl IntoIterator<Item = Gesture>) {
    let due = |gesture: Gesture| (clock::frame() + u64::from(gesture.at_frame()), gesture);
    SCHEDULE.with_borrow_mut(|schedule| schedule.waiting.extend(gestures.into_iter().map(due)));
}

impl Schedule {
    /// The events that the frame after `now` starts with.
    fn take(&mut self, now: u64) -> Vec<Event> {
        let movements = self.held.iter().filter_map(|held| held.hold.movement(now - held.since, &mut self.pointers));
        let mut events: Vec<_> = movements.collect();
        // In real time a frame may have no physics tick, which would then never see a short press.
        let is_over = |held: &mut Held| held.until <= now && clock::has_ticked_since(held.since);
        events.extend(self.held.extract_if(.., is_over).map(|held| self.pointers.release(&held.hold.press)));
        self.due.extend(self.waiting.extract_if(.., |(frame, _)| *frame <= now).map(|(_, gesture)| gesture));
        events.extend(self.start_due(now));
        events
    }

    /// Starts gestures, up to the first that makes a detour.
    fn start_due(&mut self, now: u64) -> Vec<Event> {
        let mut all = Vec::new();
        while let Some(mut gesture) = self.due.pop_front() {
            match gesture.advance(&mut self.pointers) {
                Ok(Progress::Detour(events)) => {
                    all.extend(events);
                    self.due.push_front(gesture);
                    break;
                }
                Ok(Progress::Started(events, hold)) => {
                    all.extend(events);
                    self.sent += 1;
                    gesture.was_sent = true;
                    if let Some(hold) = hold {
                        self.keep_held(hold, now);
                    }
                }
                Err(miss) => self.note_miss(&gesture, miss),
            }
            if let Some(every) = gesture.asked.every_frames {
                self.waiting.push((now + u64::from(every), gesture.repetition()));
            }
        }
        all
    }

    /// Of two holds of one thing, the one that ends later decides.
    fn keep_held(&mut self, hold: Hold, now: u64) {
        let earlier = self.held.extract_if(.., |held| events::is_same_control(&held.hold.press, &hold.press)).next();
        let until = earlier.map_or(0, |held| held.until).max(now + u64::from(hold.frames));
        self.held.push(Held { since: now, until, hold });
    }

    /// A repeated click skips the turns on which its target is not there, as a person waits for a button to show.
    fn note_miss(&mut self, gesture: &Gesture, miss: Error) {
        let may_pass = miss.status() == Status::NOT_FOUND || miss.code() == "not_clickable";
        if gesture.asked.every_frames.is_none() || !may_pass {
            own_log::note(Level::Error, &miss.to_string());
            self.miss = Some(miss);
        } else if !gesture.was_sent {
            own_log::note(Level::Warning, &miss.to_string());
        }
    }
}

/// Call it last in the frame callback.
pub(crate) fn send_due() {
    pointer::hold();
    let is_idle = SCHEDULE.with_borrow(|schedule| schedule.waiting.is_empty() && schedule.held.is_empty());
    if is_idle || !clock::frames_count() {
        return;
    }
    queue(&SCHEDULE.with_borrow_mut(|schedule| schedule.take(clock::frame())));
    finish_detours(LAYOUT_ROUNDS);
}

/// Goes on after a detour, once the menu or list has been laid out anew. That happens within the frame, so a click
/// takes the same frames wherever its target is.
fn finish_detours(rounds_left: u32) {
    if SCHEDULE.with_borrow(|schedule| schedule.due.is_empty()) {
        return;
    }
    let resume = Callable::from_fn("didi_finish_detours", move |_| {
        if rounds_left > 0 {
            return finish_detours(rounds_left - 1);
        }
        queue(&SCHEDULE.with_borrow_mut(|schedule| schedule.start_due(clock::frame())));
        Input::singleton().flush_buffered_events();
        finish_detours(LAYOUT_ROUNDS);
    });
    resume.call_deferred(&[]);
}

/// The engine must take events up as the next frame starts, or `is_action_just_pressed` would miss them.
fn queue(events: &[Event]) {
    pointer::follow(events);
    let mut input = Input::singleton();
    let accumulates = input.is_using_accumulated_input();
    input.set_use_accumulated_input(true);
    let mut previous: Option<&Event> = None;
    for event in events {
        if event.is_class("InputEventKey") {
            event.clone().set("window_id", &pointer::window_for_keys().to_variant());
        }
        queue_apart(&mut input, event, previous);
        previous = Some(event);
    }
    input.set_use_accumulated_input(accumulates);
}

/// The engine merges a movement into the one before it, unless that seems to be of another window or finger.
fn queue_apart(input: &mut Gd<Input>, event: &Event, previous: Option<&Event>) {
    let (mut previous, property) = match previous {
        Some(previous) if previous.is_class("InputEventMouseMotion") => (previous.clone(), "window_id"),
        Some(previous) if previous.is_class("InputEventScreenDrag") => (previous.clone(), "index"),
        _ => return input.parse_input_event(event),
    };
    let own = previous.get(property);
    previous.set(property, &(-1).to_variant());
    input.parse_input_event(event);
    previous.set(property, &own);
}

pub(crate) async fn inject(op: InjectInput) -> Result<Planned<Injected>> {
    let gestures = prepare(&op.events)?;
    Ok(Planned::new(super::plan(), async move {
        let is_held = clock::is_held();
        let dispatched_event_count = gestures.iter().filter(|gesture| gesture.at_frame() == 0 && !is_held).count();
        let clicked = gestures.iter().filter_map(|gesture| gesture.clicked.clone()).collect();
        schedule(gestures);
        if dispatched_event_count > 0 {
            take_miss();
            frames::next().await;
            take_miss().map_or(Ok(()), Err)?;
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
