//! What a shorter scenario has to show, to count as the same.

use super::{
    Scenario,
    report::{Outcome, Report},
};
use crate::requests::runtime::{Fault, Location};

#[derive(Clone, PartialEq)]
pub(super) enum Symptom {
    /// The numbers in its message are left out, since they count things or name instances.
    Error {
        place: Location,
        message: String,
    },
    GameEnded {
        has_crashed: bool,
    },
    BrokenInvariant(String),
    /// The last step failed, or was refused with this code.
    FailedStep {
        code: Option<String>,
    },
    /// The scenario reached its goal.
    Pass,
}

impl Symptom {
    /// Nothing, for a failure that belongs to no frame, such as running out of time.
    pub(super) fn of(scenario: &Scenario, report: &Report) -> Option<Self> {
        if report.verdict == Outcome::Pass {
            return Some(Self::Pass);
        }
        if let Some(error) = report.errors.first()
            && !scenario.allow_errors
        {
            return Some(Self::of_error(error));
        }
        let last = report.steps.last().filter(|last| last.failure.is_some())?;
        Some(match &last.broken_invariant {
            Some(invariant) => Self::BrokenInvariant(invariant.clone()),
            None if last.has_game_ended() => Self::GameEnded { has_crashed: report.crashed },
            None => Self::FailedStep { code: last.error_code.clone() },
        })
    }

    fn of_error(error: &Fault) -> Self {
        let message = error.message.replace(|character: char| character.is_ascii_digit(), "");
        Self::Error { place: error.cause.place().clone(), message }
    }

    /// Whether it is a verdict of the scenario's last step, which every shorter scenario then keeps.
    pub(super) fn is_of_last_step(&self) -> bool {
        matches!(self, Self::FailedStep { .. } | Self::Pass)
    }

    pub(super) fn shows_in(&self, scenario: &Scenario, report: &Report) -> bool {
        if self.is_of_last_step() && report.steps.len() < scenario.steps.len() {
            return false;
        }
        Self::of(scenario, report).is_some_and(|seen| *self == seen)
    }
}
