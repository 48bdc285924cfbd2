//! Didi's Godot tools.
//!
//! A live tool is an [`Op`](didi_core::Op): the struct here declares it, and `didi-godot` runs it
//! inside the engine. Each is in the module of its domain, and other tools can send the same requests:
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
//! A tool of your own also has the [`project`], its [`index`], the one way to change its [`files`],
//! the parser of Godot's [`format`](mod@format)s, and a [`testkit`]. The [`prelude`] has the usual names.
//!
//! Every tool registers itself. With default features off, the crate holds only the types.
// Whatever a request or an answer holds must have a name outside the crate.
#![warn(unnameable_types)]

// The layers. Each imports only those above it, which `tests/repository/layers.rs` checks.
#[doc(hidden)]
pub mod atomic_file;

pub mod format;

mod requests;

#[cfg(feature = "server")]
pub mod project;

#[cfg(feature = "server")]
mod process;

#[cfg(feature = "server")]
pub mod session;

#[cfg(feature = "server")]
pub mod files;

#[cfg(feature = "server")]
mod history;

#[cfg(feature = "server")]
mod up_to_date;

#[cfg(feature = "server")]
mod tools;

#[cfg(feature = "server")]
mod install;

#[cfg(feature = "server")]
pub mod testkit;

#[cfg(feature = "server")]
pub mod prelude;

#[cfg(feature = "bridge")]
#[doc(hidden)]
pub use self::process::editor::{EditorLaunch, EditorProcess};
#[cfg(feature = "server")]
#[doc(hidden)]
pub use self::process::inherited::keep_open_files_from_children;
#[doc(hidden)]
pub use self::requests::{disk, gdscript_tools, save};
#[cfg(feature = "bridge")]
#[doc(hidden)]
pub use self::tools::runtime::{
    scenario::pictures::examine::{Examination, ExamineScenario, PictureTime},
    trace::chart::{Chart, ChartBody, ChartState, Curve},
};
pub use self::{
    format::{
        expression,
        names::{FilePath, Name, NodePath, PropertyPath, ScenePath},
        value,
    },
    requests::{
        addon, animation, assets, audio, editor, multiplayer,
        policies::{EDITOR, GAME},
        refusals::{already_exists, engine_refused, not_writable},
        runtime, scene, script, shader, space, tiles, vision,
    },
};
#[cfg(feature = "server")]
pub use self::{
    install::HOST_TERMS,
    process::{DESKTOP_VARIABLES, desktop_alias},
    project::index,
    tools::{
        BOILERPLATE, GUIDE, SYNONYMS,
        conventions::with_conventions,
        instructions,
        project::{audit::Audit, finding::Finding},
    },
};
#[cfg(feature = "bridge")]
pub use self::{
    process::Godot,
    tools::{
        control_room::server_log,
        managed::Workspace,
        project::check::{CheckReport, NotChecked},
        runtime::record::public::{
            Difference, LikelyCause, RecordingEnd, RecordingRemote, RecordingReport, RecordingStage, Replayed, Shrunk,
        },
        runtime::scenario::{
            FILE_SUFFIX as SCENARIO_SUFFIX,
            report::{Outcome as ScenarioOutcome, Report as ScenarioReport, StepReport},
        },
    },
};
