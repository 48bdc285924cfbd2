//! Finding a Godot that can load the addon.

use std::{
    env,
    ffi::OsStr,
    path::{Path, PathBuf},
    process::Stdio,
};

use didi_core::{Error, Remedy, Result, Status};
use tokio::process::Command;

use crate::addon::OLDEST_GODOT;

const NAMES: [&str; 4] = ["godot", "godot4", "godot-mono", "Godot"];
const MACOS_APP: &str = "/Applications/Godot.app/Contents/MacOS/Godot";

pub(super) fn unavailable(message: impl Into<String>, fix: impl Into<String>) -> Error {
    Error::new(Status::NOT_CONNECTED, message, Remedy::restart_with(fix)).coded("engine_unavailable").retryable(false)
}

/// The executable that `GODOT_BIN` names, or else one in `GODOT_PATH` or on `PATH`.
pub(super) async fn find() -> Result<PathBuf> {
    let (major, minor) = OLDEST_GODOT;
    let fix = format!("GODOT_BIN=<the executable of Godot {major}.{minor} or later>");
    let configured = env::var_os("GODOT_BIN").filter(|path| !path.is_empty());
    let godot = configured.as_deref().and_then(usable).or_else(search).ok_or_else(|| {
        let tried =
            configured.map_or("GODOT_BIN is not set".into(), |path| format!("{} is not an executable", path.display()));
        unavailable(format!("Godot was not found: {tried}, and there is no `godot` on PATH."), &fix)
    })?;
    let printed = command(&godot).args(["--headless", "--version"]).kill_on_drop(true).output().await;
    let printed =
        printed.map_err(|error| unavailable(format!("{} does not start: {error}.", godot.display()), &fix))?;
    match String::from_utf8_lossy(&printed.stdout).lines().find_map(version) {
        Some(found) if found >= OLDEST_GODOT => Ok(godot),
        Some((major, minor)) => {
            Err(unavailable(format!("{} is Godot {major}.{minor}, which is too old.", godot.display()), fix))
        }
        None => Err(unavailable(format!("{} does not print a Godot version.", godot.display()), fix)),
    }
}

pub(super) fn command(godot: &Path) -> Command {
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
