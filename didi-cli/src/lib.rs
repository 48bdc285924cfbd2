//! The `didi` command: an MCP server for Godot, and the same tools from a shell.
//!
//! A program that links further tool crates gets the whole command, with their tools added:
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     didi_cli::main()
//! }
//! ```
#![allow(clippy::needless_doctest_main)]

mod app;
mod args;
mod audit;
mod call;
mod checkpoint;
#[cfg(feature = "bridge")]
mod setup;
#[cfg(feature = "bridge")]
mod test;
mod tools;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use anyhow::Result;
use clap::Parser;

use crate::args::{Args, Command};

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Names the addon that this binary carries.
const BUILD_ID: &str = env!("DIDI_BUILD_ID");

/// How the command ends. Scripts rely on these numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Success = 0,
    /// A call was refused or failed, a setup step or a scenario did, or an audit has findings.
    Failed = 1,
    Usage = 2,
    NoEngine = 3,
    NotConfirmed = 4,
    /// The change may have been made.
    UnknownOutcome = 5,
}

/// Runs the command with this process's arguments.
pub fn main() -> ExitCode {
    let outcome = match Args::try_parse() {
        Ok(args) => run(args),
        Err(help) if !help.use_stderr() => print(help.render()).map(|()| Exit::Success),
        Err(error) => Err(anyhow::anyhow!("{}", error.to_string().trim_start_matches("error: ").trim_end())),
    };
    let exit = outcome.unwrap_or_else(|error| {
        eprintln!("Didi startup refused: {error:#}");
        Exit::Usage
    });
    ExitCode::from(exit as u8)
}

fn run(Args { version, options, command }: Args) -> Result<Exit> {
    if version {
        print(format_args!("didi (godot-mcp-native) v{VERSION}\nbuild {BUILD_ID}\n"))?;
        return Ok(Exit::Success);
    }
    let level = options.log_level(command.is_some());
    // A program that embeds the command may have set up its own logging.
    tracing_subscriber::fmt()
        .with_writer(io::stderr)
        .with_target(false)
        .with_max_level(level)
        .log_internal_errors(false)
        .try_init()
        .ok();
    match command {
        None => app::serve(&options),
        Some(Command::Audit(audit)) => audit::run(&options, &audit),
        Some(Command::Call(call)) => call::run(&options, &call),
        Some(Command::Checkpoint(checkpoint)) => checkpoint::run(&options, &checkpoint),
        Some(Command::Tools(tools)) => tools::run(&options, &tools),
        #[cfg(feature = "bridge")]
        Some(Command::Setup(setup)) => setup::run(&options, &setup),
        #[cfg(feature = "bridge")]
        Some(Command::Test(test)) => test::run(&options, &test),
    }
}

/// Writes to standard output, whose reader may have had enough, as `head` does.
fn print(text: impl std::fmt::Display) -> Result<()> {
    match write!(io::stdout(), "{text}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(serde_json::to_string_pretty(value)? + "\n")
}
