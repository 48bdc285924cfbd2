//! The `didi` command: an MCP server for Godot, and the same tools from a shell.
//!
//! A program that calls [`main`] is the whole command, with every tool that its crates have registered.
//! [`Cli`] also adds state, middleware, tools that are not registered, and an engine library:
//!
//! ```no_run
//! struct Glossary(Vec<&'static str>);
//!
//! fn main() -> std::process::ExitCode {
//!     didi_cli::Cli::new().server(|server| server.state(Glossary(vec!["Lantern"]))).main()
//! }
//! ```
#![allow(clippy::needless_doctest_main)]

mod app;
mod args;
mod audit;
mod call;
#[cfg(feature = "live")]
mod check;
mod checkpoint;
mod completions;
#[cfg(all(feature = "stdio", feature = "socket", feature = "mailbox"))]
mod connect;
#[cfg(feature = "bridge")]
mod doctor;
mod library;
mod logging;
#[cfg(feature = "mailbox")]
mod mailbox;
mod manifest;
#[cfg(feature = "live")]
mod record;
mod reply;
mod serve;
#[cfg(feature = "bridge")]
mod setup;
#[cfg(feature = "live")]
mod shell;
#[cfg(feature = "live")]
mod test;
mod tools;

use std::{
    io::{self, Write},
    process::ExitCode,
    rc::Rc,
};

use anyhow::Result;
use clap::Parser;
use didi_core::ServerBuilder;

pub use crate::library::Library;
use crate::{
    args::{Args, Command},
    library::Addon,
};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What a program that embeds the command adds to its server.
type Customise = Vec<Rc<dyn Fn(ServerBuilder) -> ServerBuilder>>;

/// How the command ends. Scripts rely on these numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
enum Exit {
    Success = 0,
    /// A call was refused or failed, a setup step or a scenario did, or an audit or a check has findings.
    Failed = 1,
    Usage = 2,
    NoEngine = 3,
    NotConfirmed = 4,
    /// The change may have been made.
    UnknownOutcome = 5,
}

/// Runs the command with this process's arguments, and every registered tool.
pub fn main() -> ExitCode {
    Cli::new().main()
}

/// The command, with what a program adds to it.
#[derive(Default)]
#[must_use]
pub struct Cli {
    customise: Customise,
    addon: Addon,
}

impl Cli {
    /// The command as [`main`] runs it.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds to the server, once it has the registered tools and the flags' settings.
    pub fn server(mut self, customise: impl Fn(ServerBuilder) -> ServerBuilder + 'static) -> Self {
        self.customise.push(Rc::new(customise));
        self
    }

    /// Has `setup` install this engine library in place of Didi's, and the server expect it of each session.
    pub fn library(mut self, library: Library) -> Self {
        self.addon.own_library = Some(library);
        self
    }

    /// Runs it with this process's arguments.
    pub fn main(self) -> ExitCode {
        let outcome = match Args::try_parse() {
            Ok(mut args) => {
                args.options.customise = self.customise;
                args.options.addon = self.addon;
                run(args)
            }
            Err(help) if !help.use_stderr() => print(help.render()).map(|()| Exit::Success),
            Err(error) => Err(anyhow::anyhow!("{}", error.to_string().trim_start_matches("error: ").trim_end())),
        };
        let exit = outcome.unwrap_or_else(|error| {
            eprintln!("Didi startup refused: {error:#}");
            Exit::Usage
        });
        ExitCode::from(exit as u8)
    }
}

fn run(Args { version, dump_tool_manifest, mut options, listen, command }: Args) -> Result<Exit> {
    if version {
        print(format_args!("didi (godot-mcp-native) v{VERSION}\nbuild {}\n", options.addon.build_id()))?;
        return Ok(Exit::Success);
    }
    logging::start(options.log_level(command.is_some()));
    // A command that reads the answers itself needs them whole.
    if dump_tool_manifest || command.as_ref().is_some_and(Command::reads_answers) {
        options.assistant = false;
    }
    match command {
        None if dump_tool_manifest => manifest::dump(&options),
        None => serve::run(&options, &listen),
        #[cfg(all(feature = "stdio", feature = "socket", feature = "mailbox"))]
        Some(Command::Connect(connect)) => connect::run(&connect),
        #[cfg(feature = "live")]
        Some(Command::Check(check)) => check::run(&options, &check),
        Some(Command::Audit(audit)) => audit::run(&options, &audit),
        Some(Command::Call(call)) => call::run(&options, &call),
        #[cfg(feature = "live")]
        Some(Command::Stop) => shell::stop::run(&options),
        #[cfg(feature = "live")]
        Some(Command::ShellServer) => shell::server::run(options),
        Some(Command::Checkpoint(checkpoint)) => checkpoint::run(&options, &checkpoint),
        Some(Command::Completions(completions)) => completions::run(&completions),
        Some(Command::Tools(tools)) => tools::run(&options, &tools),
        #[cfg(feature = "bridge")]
        Some(Command::Setup(setup)) => setup::run(&options, &setup),
        #[cfg(feature = "bridge")]
        Some(Command::Doctor(doctor)) => doctor::run(&options, &doctor),
        #[cfg(feature = "live")]
        Some(Command::Test(test)) => test::run(&options, &test),
        #[cfg(feature = "live")]
        Some(Command::Record(record)) => record::run(options, &record),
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
