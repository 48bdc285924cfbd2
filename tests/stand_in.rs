//! A program that is not Godot, for the tests of how Didi chooses, waits for and ends programs.
//!
//! The file beside it, with `.json` added to its name, says what it does.

use std::{
    env, fs, io,
    process::{self, Command, ExitCode},
    thread,
    time::Duration,
};

use serde::Deserialize;

const AS_HELPER: &str = "--as-helper";
/// Longer than any test waits. It still ends, in case a test that fails leaves it behind.
const STAY: Duration = Duration::from_secs(400);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Behaviour {
    /// It prints this first. If it has one, that is all that it does for `--version`.
    version: String,
    /// It starts another process, which stays and holds its output, as Gradle's daemon does.
    starts_helper: bool,
    stays: bool,
    exit_code: u8,
}

fn main() -> io::Result<ExitCode> {
    let has_argument = |wanted| env::args().any(|argument| argument == wanted);
    if has_argument(AS_HELPER) {
        thread::sleep(STAY);
        return Ok(ExitCode::SUCCESS);
    }
    let program = env::current_exe()?;
    let behaviour: Behaviour = serde_json::from_slice(&fs::read(program.with_added_extension("json"))?)?;
    println!("{}", behaviour.version);
    if has_argument("--version") && !behaviour.version.is_empty() {
        return Ok(ExitCode::SUCCESS);
    }
    let mut pids = vec![process::id()];
    if behaviour.starts_helper {
        pids.push(Command::new(&program).arg(AS_HELPER).spawn()?.id());
    }
    fs::write(program.with_added_extension("pids"), serde_json::to_vec(&pids)?)?;
    if behaviour.stays {
        thread::sleep(STAY);
    }
    Ok(behaviour.exit_code.into())
}
