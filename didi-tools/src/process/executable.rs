//! The command that starts a Godot, and the refusals for one that cannot be used.

use std::{
    env,
    path::{Path, PathBuf},
    process::Stdio,
};

use didi_core::{Error, Remedy, Result, Status};
use tokio::process::Command;

use super::{desktop, inherited::keep_open_files_from_children};
use crate::requests::addon::OLDEST_GODOT;

const IN_MACOS_APP: &str = "Contents/MacOS/Godot";

pub(crate) fn unavailable(message: impl Into<String>, fix: impl Into<String>) -> Error {
    Error::new(Status::NOT_CONNECTED, message, Remedy::restart_with(fix)).coded("engine_unavailable").retryable(false)
}

pub(super) fn fix() -> String {
    format!("GODOT_BIN=<the executable of Godot {}.{} or later>", OLDEST_GODOT.0, OLDEST_GODOT.1)
}

pub(super) fn failed(godot: &Path, how: &str) -> Error {
    unavailable(format!("{} {how}.", godot.display()), fix()).with("engine_executable", godot)
}

pub(crate) fn command(godot: &Path) -> Command {
    keep_open_files_from_children();
    let mut command = Command::new(godot);
    // Some clients pass on nothing but PATH, and Godot would then keep its settings in the project.
    command.stdin(Stdio::null()).envs(env::home_dir().map(|home| ("HOME", home)));
    command.envs(desktop::variables());
    command
}

pub(super) fn executable_at(path: &Path) -> Option<PathBuf> {
    let found = which::which(path).or_else(|_| which::which(path.join(IN_MACOS_APP))).ok()?;
    Some(behind_console_wrapper(&found).unwrap_or(found))
}

/// The real program, if `path` is the wrapper that comes with Godot for Windows.
///
/// The wrapper has another pid than the engine, and it waits for whatever the engine leaves running.
fn behind_console_wrapper(path: &Path) -> Option<PathBuf> {
    let name = path.file_name()?.to_str()?;
    let stem = name.strip_suffix("console.exe")?.strip_suffix(['_', '.'])?;
    let real = path.with_file_name(format!("{stem}.exe"));
    if real.is_file() { Some(real) } else { None }
}

pub(crate) fn has_desktop() -> bool {
    let is_set = |name: &&str| desktop::variable(name).is_some();
    !cfg!(target_os = "linux") || ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(is_set)
}

/// Godot with a window. Without a desktop, that is on a virtual display.
pub(crate) fn windowed(godot: &Path) -> Result<Command> {
    with_room_for(godot, [0, 0])
}

/// The same, with a virtual display that holds a window of this size, so that the mouse can reach all of it.
pub(crate) fn with_room_for(godot: &Path, size: [u32; 2]) -> Result<Command> {
    if has_desktop() {
        return Ok(command(godot));
    }
    on_virtual_display(godot, size).ok_or_else(|| {
        unavailable("Godot needs a display to draw, and there is none.", "DISPLAY set, or xvfb-run on PATH")
    })
}

fn on_virtual_display(godot: &Path, [width, height]: [u32; 2]) -> Option<Command> {
    let mut command = command(&which::which("xvfb-run").ok()?);
    let screen = format!("-screen 0 {}x{}x24", width.clamp(1280, 8192), height.clamp(1024, 8192));
    command.args(["--auto-servernum", "--server-args", &screen]).arg(godot).args(["--audio-driver", "Dummy"]);
    command.env(crate::requests::addon::OWN_DISPLAY_VARIABLE, "1");
    Some(command)
}

/// As [`with_room_for`], on a virtual display even if there is a desktop, where there can be such a display.
///
/// A game in lockstep moves the real pointer to where its input says, and a real key would spoil its run. Only a display
/// of its own keeps it and the person apart.
#[cfg(feature = "bridge")]
pub(crate) fn apart_from_desktop(godot: &Path, size: [u32; 2]) -> Result<Command> {
    const ROOM_FOR_ANY_WINDOW: [u32; 2] = [4096, 4096];
    if cfg!(target_os = "linux")
        && has_desktop()
        && let Some(mut command) = on_virtual_display(godot, ROOM_FOR_ANY_WINDOW)
    {
        command.args(["--display-driver", "x11"]);
        return Ok(command);
    }
    with_room_for(godot, size)
}
