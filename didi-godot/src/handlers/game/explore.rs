use didi_core::{Error, Op, Remedy, Result, Status};
use didi_tools::runtime::{ActionUse, Explore, Explored, InputEvent, Probe, Probed, SetPaused, Stuck};
use godot::{classes::RandomNumberGenerator, prelude::*};

use super::{
    events,
    input::{self, gesture::Gesture},
};
use crate::{
    base::{
        clock::{self, Stopwatch},
        frames, log_tap,
        planned::Planned,
    },
    handlers::{expression::Sensor, inspect::Spread},
};

const MAX_INTERVALS: usize = 16;

struct Tracker {
    probe: Probe,
    sensor: Sensor,
    previous: Option<Vec<f64>>,
    seen: Spread,
    moved: bool,
    read_error: Option<String>,
}

impl Tracker {
    fn new((at, probe): (usize, &Probe)) -> Result<Self> {
        let name = probe.name.clone().or_else(|| Some(format!("probe_{at}").as_str().into()));
        let sensor = Sensor::of(probe)?;
        let probe = Probe { name, ..probe.clone() };
        Ok(Self { probe, sensor, previous: None, seen: Spread::default(), moved: false, read_error: None })
    }

    /// A probe that cannot be read is no evidence of standing still.
    fn stands_still(&mut self, epsilon: f64) -> bool {
        let now = self.sensor.numbers().inspect_err(|error| self.read_error = Some(error.to_string())).ok();
        match now.as_deref() {
            Some([number]) => self.seen.add(*number),
            Some(vector) => self.seen.add(vector.iter().map(|part| part * part).sum::<f64>().sqrt()),
            None => {}
        }
        let pair = std::mem::replace(&mut self.previous, now.clone()).zip(now);
        let is_still =
            pair.map(|(before, now)| before.iter().zip(now).all(|(before, now)| (now - before).abs() <= epsilon));
        self.moved |= is_still == Some(false);
        is_still == Some(true)
    }

    fn report(self) -> Probed {
        let Spread { count: readings, least: minimum, most: maximum, last, .. } = self.seen;
        Probed {
            probe: self.probe,
            readings,
            moved: self.moved,
            minimum,
            maximum,
            last,
            last_read_error: self.read_error,
        }
    }
}

/// It holds one action at a time, and lets go when it is dropped.
struct Hand {
    actions: Vec<ActionUse>,
    holding: Option<usize>,
}

impl Hand {
    fn hold(&mut self, next: Option<usize>) {
        let changes =
            if self.holding == next { Vec::new() } else { vec![(self.holding, false), (next, true)] }.into_iter();
        let events = changes.filter_map(|(at, pressed)| {
            let action_name = Some(self.actions[at?].action.to_string());
            Gesture::of(&InputEvent { action_name, pressed: Some(pressed), ..InputEvent::default() }).ok()
        });
        input::schedule(Vec::from_iter(events));
        self.holding = next;
    }
}

impl Drop for Hand {
    fn drop(&mut self) {
        self.hold(None);
    }
}

pub(super) async fn explore(op: Explore) -> Result<Planned<Explored>> {
    op.actions.iter().try_for_each(|action| events::check_action(action, "actions"))?;
    if clock::is_paused() && !clock::is_lockstep() {
        let remedy = Remedy::call_with(SetPaused::NAME, "paused", false, "A paused game takes no input.");
        let error = Error::new(Status::CONFLICT, "The game is paused.", remedy).coded("paused_game_session");
        return Err(error.with("paused", true).with("input_queued", false));
    }
    let trackers = op.probes.iter().enumerate().map(Tracker::new).collect::<Result<_>>()?;
    Ok(Planned::new(super::plan(), async move { Ok(wander(op, trackers).await) }))
}

async fn wander(op: Explore, mut trackers: Vec<Tracker>) -> Explored {
    // One of its own, so that the game's numbers stay as they were.
    let mut dice = RandomNumberGenerator::new_gd();
    dice.set_seed(op.seed);
    let choices: Vec<_> =
        (0..=op.duration_ms / op.action_hold_ms).map(|_| dice.randi() as usize % op.actions.len()).collect();
    let actions = op.actions.iter().map(|action| ActionUse { action: action.clone(), frames_held: 0 }).collect();
    let mut hand = Hand { actions, holding: None };
    let stopwatch = Stopwatch::start();
    let mut intervals = Vec::<Stuck>::new();
    let mut still_since = 0;
    let mut frames = 0;
    let stopped_reason = loop {
        let now = stopwatch.elapsed_ms();
        let moving =
            trackers.iter_mut().map(|tracker| tracker.stands_still(op.movement_epsilon)).filter(|still| !still);
        if moving.count() > 0 {
            still_since = now;
        } else if let Some(held) = hand.holding
            && now - still_since >= op.stuck_ms.unwrap_or(op.duration_ms.min(3000))
        {
            let shorter = intervals.pop_if(|last| last.started_ms == still_since);
            let action_held = shorter.map_or_else(|| op.actions[held].clone(), |shorter| shorter.action_held);
            intervals.push(Stuck {
                started_ms: still_since,
                ended_ms: now,
                duration_ms: now - still_since,
                action_held,
            });
        }
        if op.stop_on_engine_error && log_tap::error_count() > 0 {
            break "engine_error";
        } else if op.pause_on_stuck && !intervals.is_empty() {
            clock::set_paused(true);
            break "stuck";
        } else if now >= op.duration_ms {
            break "duration_elapsed";
        }
        let choice = choices[(now / op.action_hold_ms) as usize];
        hand.hold(Some(choice));
        frames::next().await;
        hand.actions[choice].frames_held += 1;
        frames += 1;
    };
    hand.hold(None);
    let probes: Vec<_> = trackers.into_iter().map(Tracker::report).collect();
    Explored {
        explored_ms: stopwatch.elapsed_ms(),
        frames,
        stopped_reason: stopped_reason.into(),
        moment: clock::moment(),
        engine_errors: log_tap::error_count(),
        seed: op.seed,
        actions: std::mem::take(&mut hand.actions),
        measured: probes.iter().any(|probe| probe.readings > 0),
        unread_probes: probes
            .iter()
            .filter(|probe| probe.readings == 0)
            .filter_map(|probe| probe.probe.name.clone())
            .collect(),
        probes,
        stuck_intervals_truncated: intervals.len() > MAX_INTERVALS,
        stuck_intervals: intervals.into_iter().take(MAX_INTERVALS).collect(),
        verdict: "none".into(),
    }
}
