//! Tests of the real `didi` binary, most of them against a real Godot. `tests/run` provides one.

mod audit;
mod cli;
mod editor_files;
mod example;
mod formats;
mod hierarchy;
mod launch;
mod link;
mod lost_work;
mod nodes;
mod properties;
mod protocol;
mod refactor;
mod reflect;
mod resources;
mod round_trip;
mod scene_files;
mod scenes;
mod scripts;
mod search;
mod sessions;
mod settings;
mod setup;
mod stage;
mod support;
mod values;
