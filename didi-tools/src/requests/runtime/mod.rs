//! A running game: its clock, its input, and what can be read of it.

mod clock;
mod eval;
mod explore;
mod input;
mod inspect;
mod nodes;
mod output;
mod record;
mod records;
mod replay;
mod rules;
mod search;
mod trace;
mod user_data;
mod watch;

use didi_core::{Error, Locks, Policy, Result, members};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::requests::policies::GAME;

pub use self::{
    clock::*, eval::*, explore::*, input::*, inspect::*, nodes::*, output::*, record::*, records::*, replay::*,
    rules::*, search::*, trace::*, user_data::*, watch::*,
};

/// The note in which a game in lockstep says how many frames it has run, with every reply.
#[doc(hidden)]
pub const FRAME_NOTE: &str = "lockstep_frame";

const IN_GAME: Policy = Policy::live(&[GAME]).locks(Locks::Nothing);

/// What every change to a game says of itself.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Irreversible {
    /// How far the change got.
    pub outcome: String,
    /// That it cannot be taken back.
    pub rollback: String,
}

impl Irreversible {
    /// With this `outcome`, such as `completed`.
    pub fn new(outcome: &str) -> Self {
        Self { outcome: outcome.into(), rollback: "not_available".into() }
    }
}

/// Checks a struct that stands for one of several kinds, which its member `tag` names. It `needs`
/// one member of each group, and `takes` others. Names in a group are parted by spaces.
pub(crate) fn check_members(item: impl Serialize, tag: &str, needs: &[&str], takes: &[&str]) -> Result<()> {
    let given = members(item);
    let kind = given.get(tag).cloned().unwrap_or_default();
    if let Some(group) = needs.iter().find(|group| !group.split(' ').any(|name| given.contains_key(name))) {
        let first = group.split(' ').next().unwrap_or_default();
        return Err(Error::invalid(first, format!("The {tag} {kind} needs {}.", group.replace(' ', " or "))));
    }
    let known = || needs.iter().chain(takes).flat_map(|group| group.split(' '));
    match given.keys().find(|name| *name != tag && !known().any(|known| known == *name)) {
        Some(stray) => {
            let message = format!("The {tag} {kind} has no {stray}. It takes {}.", Vec::from_iter(known()).join(", "));
            Err(Error::invalid(stray, message))
        }
        None => Ok(()),
    }
}
