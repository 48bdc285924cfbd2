//! Snapshots of a project's saved files, in which each content is stored once.

mod objects;
mod restore;
mod scan;
mod shelf;
mod tools;
mod tree;

#[cfg(feature = "bridge")]
pub use self::shelf::Checkpoint;
pub use self::shelf::Shelf;

/// The folders that no checkpoint holds, at any depth.
pub const EXCLUDED: [&str; 4] = [".git", ".godot", ".didi", ".worktrees"];

/// Whether a checkpoint can hold the file or folder `name` in `folder`, which ends in a slash.
fn is_in_scope(folder: &str, name: &str) -> bool {
    // The addon belongs to the server that is running, not to the moment of the checkpoint.
    let is_addon = name == "didi" && folder == "res://addons/";
    let is_hidden_from_us = name.starts_with('.')
        && (name.starts_with(crate::files::STAGED)
            || EXCLUDED.iter().any(|excluded| excluded.eq_ignore_ascii_case(name)));
    !is_addon && !is_hidden_from_us
}

/// Whether `name` is one step of a path, and no more, on every system.
fn is_plain(name: &str) -> bool {
    !name.is_empty()
        && !name.ends_with(['.', ' '])
        && !name.contains(|character: char| character.is_control() || "/\\:".contains(character))
}
