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
mod names;
pub mod project;
pub mod scene;
pub mod script;
#[cfg(feature = "bridge")]
pub mod session;
pub mod value;

use didi_core::Policy;
pub use names::{NodePath, PropertyPath, ScenePath};

/// The guide that assistants get in the handshake.
pub const GUIDE: &str = include_str!("guide.md");

/// The session kind of the Godot editor.
pub const EDITOR: &str = "editor";
/// The session kind of a running game.
pub const GAME: &str = "game";

const IN_EDITOR: Policy = Policy::live(&[EDITOR]);

fn is_false(flag: &bool) -> bool {
    !flag
}

fn yes() -> bool {
    true
}
