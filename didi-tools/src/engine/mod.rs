//! Godot as a program to run, for what only the engine can judge.

mod caches;
mod check;
mod executable;
mod process;

#[cfg(feature = "bridge")]
pub use self::executable::{command, find, unavailable};
pub use self::{
    caches::{refresh_caches, unimported_assets},
    check::{Place, check},
    executable::locate,
    process::{Run, Scratch, run},
};
