//! Whether the project works, after whatever has changed in it.
//!
//! The audit finds what the files alone can tell. A spawned engine then loads each changed file and
//! each that depends on one, and says what became of everything that they store.

mod actions;
mod autoloads;
mod examine;
mod lookups;
#[cfg(feature = "bridge")]
mod playing;
#[cfg(feature = "bridge")]
mod prepare;
#[cfg(feature = "bridge")]
mod record;
#[cfg(feature = "bridge")]
mod report;
#[cfg(feature = "bridge")]
mod scenarios;
mod source;
mod stored;
#[cfg(feature = "bridge")]
mod tool;
mod verdicts;
#[cfg(feature = "bridge")]
mod written;

pub(crate) use self::examine::{Depth, Examination, is_loaded};
#[cfg(feature = "bridge")]
pub use self::report::{CheckReport, NotChecked};
#[cfg(feature = "bridge")]
pub(crate) use self::written::of_written_files;
