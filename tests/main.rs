//! Tests of the real `didi` binary, most of them against a real Godot. `tests/run` provides one.

mod cli;
mod example;
mod hierarchy;
mod launch;
mod link;
mod lost_work;
mod nodes;
mod properties;
mod protocol;
mod reflect;
mod round_trip;
mod scenes;
mod sessions;
mod setup;
mod stage;
mod support;
mod values;
