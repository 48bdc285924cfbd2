//! Godot as a program to run, for what only the engine can judge.

mod caches;
mod check;
mod executable;
mod job;
mod process;

#[cfg(feature = "bridge")]
pub use self::executable::find;
pub use self::{
    caches::{refresh_caches, unimported_assets},
    check::{Place, check},
    executable::{command, locate, unavailable},
    job::Job,
    process::{Run, Scratch, reporting, run, run_for},
};
