//! The editor itself: its history, saving, and its life.

#[cfg(feature = "server")]
mod attached;
mod history;
mod life;
mod requests;
mod save;

#[cfg(feature = "server")]
pub(crate) use self::attached::{attached, engine_version, own_session};
pub use self::{history::*, life::*, requests::*, save::*};
