//! Reading and changing the project's files, with and without an editor.

mod assets;
mod audit;
mod checkpoints;
mod editor_files;
mod formats;
mod judged_resources;
mod other_formats;
mod refactor;
mod resources;
mod scripts;
mod settings;
mod stored;
mod uids;
mod undoing_files;
#[cfg(windows)]
mod windows;
