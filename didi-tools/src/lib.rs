//! Didi's Godot tools, a module per domain.
//!
//! A live tool is an [`Op`](didi_core::Op): the struct here declares it, and `didi-godot` runs it
//! inside the engine. Other tools can send the same requests:
//!
//! ```
//! use didi_core::{Context, Result};
//! use didi_tools::scene::GetSelection;
//!
//! async fn selected_count(cx: &Context) -> Result<usize> {
//!     Ok(cx.send(&GetSelection {}).await?.selected_total)
//! }
//! ```
//!
//! Every tool registers itself. With default features off, the crate holds only the types.

pub mod addon;
pub mod editor;
#[cfg(feature = "format")]
pub mod format;
mod names;
pub mod scene;
pub mod script;
#[cfg(feature = "bridge")]
pub mod session;
pub mod value;

#[cfg(feature = "server")]
pub mod analysis;
#[cfg(feature = "server")]
mod code;
#[cfg(feature = "server")]
mod engine;
#[cfg(feature = "server")]
mod files;
#[cfg(feature = "server")]
mod index;
#[cfg(feature = "server")]
pub mod project;
#[cfg(feature = "server")]
mod prompts;
#[cfg(feature = "server")]
mod refactor;
#[cfg(feature = "server")]
mod resource;
#[cfg(feature = "server")]
mod search;
#[cfg(feature = "server")]
mod settings;

use didi_core::{Mode, Policy};
pub use names::{FilePath, NodePath, PropertyPath, ScenePath};

/// The guide that assistants get in the handshake.
pub const GUIDE: &str = include_str!("guide.md");

/// The session kind of the Godot editor.
pub const EDITOR: &str = "editor";
/// The session kind of a running game.
pub const GAME: &str = "game";

const IN_EDITOR: Policy = Policy::live(&[EDITOR]);
const WITH_OR_WITHOUT_EDITOR: Policy = IN_EDITOR.without_host(Mode::OfflineFallback);

fn is_false(flag: &bool) -> bool {
    !flag
}

fn yes() -> bool {
    true
}

/// The default of a numeric argument.
#[cfg(feature = "server")]
fn number<const N: usize>() -> usize {
    N
}

/// Keeps the first `limit` items, and says whether there were more.
#[cfg(feature = "server")]
fn cut<T>(items: &mut Vec<T>, limit: usize) -> bool {
    items.drain(limit.min(items.len())..).len() > 0
}
