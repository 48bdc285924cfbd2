//! The tools that do more than send a request, in a folder for each prefix of their names.
//!
//! A tool that only sends a request is declared with that request, in `requests`.

pub(crate) mod asset;
pub(crate) mod blackboard;
pub(crate) mod checkpoint;
#[cfg(feature = "bridge")]
pub(crate) mod control_room;
pub(crate) mod conventions;
pub(crate) mod csharp;
#[cfg(feature = "bridge")]
pub(crate) mod debug;
pub(crate) mod editor;
#[cfg(feature = "bridge")]
mod eval;
#[cfg(feature = "bridge")]
pub(crate) mod gd;
#[cfg(feature = "bridge")]
pub(crate) mod gdscript_tools;
pub(crate) mod gridmap;
pub(crate) mod guides;
pub(crate) mod journal;
#[cfg(feature = "bridge")]
pub(crate) mod managed;
pub(crate) mod multiplayer;
pub(crate) mod project;
pub(crate) mod prompts;
pub(crate) mod resource;
#[cfg(feature = "bridge")]
pub(crate) mod runtime;
pub(crate) mod scene;
pub(crate) mod script;
pub(crate) mod ui;
pub(crate) mod viewport;

use didi_core::Profile;

/// The part of the handshake's instructions that holds for every tool list.
pub const GUIDE: &str = include_str!("guide.md");

/// The handshake's instructions, with the way to further tools that `profile` has.
///
/// They stay under 2,000 characters, because some versions of Claude Code cut them there.
pub fn instructions(profile: Profile) -> String {
    let further_tools = match profile {
        Profile::Lean => {
            "Other tools (tiles, animation, export, debugger): find them with tool_search, run them with tool_invoke."
        }
        Profile::Full => {
            "enable_toolset adds tools for tiles, animation, the debugger and more. get_guide has examples."
        }
        _ => return GUIDE.into(),
    };
    format!("{GUIDE}{further_tools}")
}

/// Words that `tool_search` takes for each other, a group a line.
pub const SYNONYMS: &str = include_str!("synonyms.txt");

/// The members that many answers repeat word for word.
pub const BOILERPLATE: [&str; 2] = ["undo_redo_registered", "limitation"];
