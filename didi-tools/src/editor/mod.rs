//! The editor itself: its history, saving, and its life.

mod history;
mod life;
mod save;

pub use self::{history::*, life::*, save::*};
