//! The editor itself: its history, saving, and its life.

mod activity;
mod files;
mod handover;
mod history;
mod internals;
mod life;
mod save;
mod uids;
mod unsaved;

pub use self::{activity::*, handover::*, history::*, save::*};
// These are between the server and its own addon, and change with the build.
#[doc(hidden)]
pub use self::{files::*, internals::*, life::*, uids::*, unsaved::*};
