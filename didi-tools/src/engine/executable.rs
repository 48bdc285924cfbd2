//! Finding a Godot of a version that Didi works with.

use std::{
    env,
    ffi::OsStr,
    path::{Path, PathBuf},
    process::Stdio,
    sync::OnceLock,
    time::Duration,
};

use didi_core::{Error, Remedy, Result, Status};
use tokio::process::Command;

use crate::addon::OLDEST_GODOT;

const VERSION_TIME: Duration = Duration::from_secs(20);
const NAMES: [&str; 4] = ["godot", "godot4", "godot-mono", "Godot"];
const MACOS_APP: &str = "/Applications/Godot.app/Contents/MacOS/Godot";

pub fn unavailable(message: impl Into<String>, fix: impl Into<String>) -> Error {
    Error::new(Status::NOT_CONNECTED, message, Remedy::restart_with(fix)).coded("engine_unavailable").retryable(false)
}

/// Where Godot is: at `GODOT_BIN`, or else in `GODOT_PATH` or on `PATH`.
pub struct Located {
    pub executable: Result<PathBuf>,
    /// The value of `GODOT_BIN`, if it is set and is not an executable.
    pub rejected: Option<String>,
}

fn fix() -> String {
    format!("GODOT_BIN=<the executable of Godot {}.{} or later>", OLDEST_GODOT.0, OLDEST_GODOT.1)
}

static PREFERRED: OnceLock<PathBuf> = OnceLock::new();

/// Has `godot` used from now on, whatever the environment says.
#[cfg(feature = "bridge")]
pub fn prefer(godot: &Path) {
    PREFERRED.get_or_init(|| godot.into());
}

pub fn locate() -> Located {
    let configured =
        PREFERRED.get().map(Into::into).or_else(|| env::var_os("GODOT_BIN")).filter(|path| !path.is_empty());
    let named = configured.as_deref().and_then(usable);
    let rejected = configured.filter(|_| named.is_none()).map(|path| path.display().to_string());
    let executable = named.or_else(search).ok_or_else(|| {
        let tried =
            rejected.as_ref().map_or("GODOT_BIN is not set".into(), |path| format!("{path} is not an executable"));
        unavailable(format!("Godot was not found: {tried}, and there is no `godot` on PATH."), fix())
    });
    Located { executable, rejected }
}

/// An executable that has shown that it is a recent Godot.
#[cfg(feature = "bridge")]
pub async fn find() -> Result<PathBuf> {
    let godot = locate().executable?;
    check_version(&godot).await.map(|()| godot)
}

pub async fn check_version(godot: &Path) -> Result<()> {
    let mut command = command(godot);
    command.args(["--headless", "--version"]);
    match super::run(command, VERSION_TIME).await?.output.lines().find_map(version) {
        Some(found) if found >= OLDEST_GODOT => Ok(()),
        Some((major, minor)) => Err(failed(godot, &format!("is Godot {major}.{minor}, which is too old"))),
        None => Err(failed(godot, "does not print a Godot version")),
    }
}

pub(super) fn failed(godot: &Path, how: &str) -> Error {
    unavailable(format!("{} {how}.", godot.display()), fix()).with("engine_executable", godot)
}

pub fn command(godot: &Path) -> Command {
    let mut command = Command::new(godot);
    // Some clients pass on nothing but PATH, and Godot would then keep its settings in the project.
    command.stdin(Stdio::null()).envs(env::home_dir().map(|home| ("HOME", home)));
    command
}

fn usable(configured: &OsStr) -> Option<PathBuf> {
    let found = which::which(configured);
    found.inspect_err(|_| tracing::warn!("GODOT_BIN is not an executable: {}", configured.display())).ok()
}

fn search() -> Option<PathBuf> {
    let in_variable = |variable| NAMES.iter().find_map(|name| which::which_in(name, env::var_os(variable), ".").ok());
    in_variable("GODOT_PATH").or_else(|| in_variable("PATH")).or_else(|| which::which(MACOS_APP).ok())
}

fn version(line: &str) -> Option<(u32, u32)> {
    let mut numbers = line.trim().split('.').map(|number| number.parse().ok());
    Some((numbers.next()??, numbers.next()??))
}

pub fn has_desktop() -> bool {
    let is_set = |name: &&str| env::var_os(name).is_some_and(|value| !value.is_empty());
    !cfg!(target_os = "linux") || ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(is_set)
}

/// Godot with a window. Without a desktop, that is on a virtual display.
pub fn windowed(godot: &Path) -> Result<Command> {
    if has_desktop() {
        return Ok(command(godot));
    }
    let xvfb = which::which("xvfb-run").map_err(|_| {
        unavailable("Godot needs a display to draw, and there is none.", "DISPLAY set, or xvfb-run on PATH")
    })?;
    let mut command = command(&xvfb);
    command.arg("--auto-servernum").arg(godot).args(["--audio-driver", "Dummy"]);
    Ok(command)
}
