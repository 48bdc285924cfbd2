//! The input that a search tries: random at first, and then built on the runs that scored best.

use fastrand::Rng;

use crate::requests::runtime::{InputEvent, Peak};

/// How many of the best runs are built on.
const KEPT_RUNS: usize = 8;
/// The longest holds of a run, in frames. Combinations need quick presses, and getting somewhere needs long ones.
const TEMPOS: [u32; 3] = [6, 24, LONGEST_HOLD];
pub(super) const LONGEST_HOLD: u32 = 90;

/// What one run does.
#[derive(Clone)]
pub(super) struct Attempt {
    pub seed: i64,
    /// Each after its frame, and in that order.
    pub events: Vec<(u32, InputEvent)>,
}

pub(super) struct Inputs {
    choices: Vec<InputEvent>,
    frames: u32,
    dice: Rng,
    next_seed: i64,
    /// The highest score first, and the quicker of two that are equal.
    best: Vec<(Peak, Attempt)>,
}

impl Inputs {
    /// `choices` must not be empty.
    pub(super) fn new(choices: Vec<InputEvent>, frames: u32, seed: i64) -> Self {
        Self { choices, frames, dice: Rng::with_seed(seed.cast_unsigned()), next_seed: seed, best: Vec::new() }
    }

    pub(super) fn best_score(&self) -> Option<f64> {
        self.best.first().map(|(peak, _)| peak.score)
    }

    pub(super) fn next_attempt(&mut self) -> Attempt {
        // One run in four starts anew, so that a dead end cannot hold the whole search.
        if self.best.is_empty() || self.dice.u8(..4) == 0 {
            let mut attempt = Attempt { seed: self.next_seed, events: Vec::new() };
            self.next_seed = self.next_seed.wrapping_add(1);
            self.add_random_input(&mut attempt, 0);
            return attempt;
        }
        // The lesser of two throws favours the better runs.
        let rank = self.dice.usize(..self.best.len()).min(self.dice.usize(..self.best.len()));
        let (peak, mut attempt) = self.best[rank].clone();
        // Going on from an earlier frame can find a quicker way, or avoid a fall that the peak makes certain.
        let from = if self.dice.bool() { peak.frame } else { self.dice.u32(..=peak.frame) };
        attempt.events.retain(|(frame, _)| *frame < from);
        self.add_random_input(&mut attempt, from);
        attempt
    }

    fn add_random_input(&mut self, attempt: &mut Attempt, from: u32) {
        let tempo = TEMPOS[self.dice.usize(..TEMPOS.len())];
        let mut frame = from;
        while frame < self.frames {
            let hold = self.dice.u32(1..=tempo);
            let choice = &self.choices[self.dice.usize(..self.choices.len())];
            attempt.events.push((frame, InputEvent { hold_frames: Some(hold), ..choice.clone() }));
            // The next press comes during this hold about half the time, as when a player jumps while running.
            frame += self.dice.u32(1..=tempo);
        }
    }

    pub(super) fn learn(&mut self, attempt: Attempt, peak: Peak) {
        if self.best.iter().any(|(known, _)| *known == peak) {
            return;
        }
        self.best.push((peak, attempt));
        self.best.sort_by(|(one, _), (other, _)| other.score.total_cmp(&one.score).then(one.frame.cmp(&other.frame)));
        self.best.truncate(KEPT_RUNS);
    }
}
