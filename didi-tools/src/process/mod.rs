//! Godot as a program to run, for what only the engine can judge.

mod blender;
mod caches;
mod check;
mod choice;
pub(crate) mod csharp_build;
#[cfg(feature = "bridge")]
pub(crate) mod debugger;
mod desktop;
pub(crate) mod dotnet;
pub(crate) mod drawing;
mod edition;
#[cfg(feature = "bridge")]
pub(crate) mod editor;
mod editor_settings;
mod executable;
#[cfg(feature = "bridge")]
mod game;
mod group;
mod imports;
pub(crate) mod inherited;
mod installs;
mod job;
pub(crate) mod loading;
mod output;
mod project_code;
mod run;
mod scan_cache;
mod scratch;
mod script_tabs;
mod transcript;
#[cfg(feature = "bridge")]
mod user_dir;

#[cfg(feature = "bridge")]
pub use self::choice::Godot;
pub use self::desktop::{DESKTOP_VARIABLES, desktop_alias};
pub(crate) use self::{
    blender::{blender, blender_of},
    caches::{caches_are_current, refresh_caches},
    check::check,
    choice::{ENGINE_MISMATCH, locate, locate_headless_editor},
    edition::runs_csharp,
    executable::{command, unavailable, windowed},
    imports::Survey,
    job::Job,
    project_code::{EditorCode, locate_for_reading, without_built_in_scripts},
    run::{Run, cancelled, reporting, run, run_for, run_for_lines, run_scene},
    scratch::Scratch,
    script_tabs::HiddenScriptTabs,
};
#[cfg(feature = "bridge")]
pub(crate) use self::{
    choice::{OpenEditor, prefer},
    executable::{apart_from_desktop, has_desktop, with_room_for},
    game::Game,
    transcript::{Sought, Transcript},
    user_dir::UserDir,
};
