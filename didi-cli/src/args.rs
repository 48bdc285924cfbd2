//! The command line.

use std::{env, path::PathBuf};

use anyhow::Result;
use clap::{Parser, Subcommand, ValueEnum};
use didi_core::{Profile, SessionDescriptor, ShowPages};
use didi_tools::project::Project;
use tracing::level_filters::LevelFilter;

const EXAMPLES: &str = r#"Examples:
  didi setup -p my-game --launch       Install the addon, configure your assistant, open Godot
  didi doctor -p my-game               Find what keeps them from working
  didi -p my-game --auto-editor        Serve MCP over stdio
  didi -p my-game --http --tools lean  Serve a short list over HTTP
  didi check -p my-game                Check what has changed
  didi audit -p my-game                Find what is broken or unused
  didi test -p my-game                 Play its scenarios
  didi record -p my-game               Play it yourself, and get a scenario
  didi checkpoint take                 Keep its files as they are now
  didi tools scene_set_property        Describe a tool
  didi call script_reflect_class '{"class_name": "Timer"}'"#;

/// Gives AI assistants hands and eyes in Godot. With no command, serves MCP over stdio.
#[derive(Parser)]
#[command(name = "didi", after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Print the version and build
    #[arg(short, long)]
    pub version: bool,
    /// Print every tool's schemas as JSON. It needs no project
    #[arg(long)]
    pub dump_tool_manifest: bool,
    #[command(flatten)]
    pub options: Options,
    #[command(flatten)]
    pub listen: crate::serve::Listen,
    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Install the addon in a project, and configure the assistants that will use it
    #[cfg(feature = "bridge")]
    Setup(crate::setup::Setup),
    /// Check Godot, the addon, the editor and the clients, and name the fix for each fault
    #[cfg(feature = "bridge")]
    Doctor(crate::doctor::Doctor),
    /// List the tools, or describe one
    Tools(crate::tools::Tools),
    /// Make one tool call and print its answer as JSON
    Call(crate::call::Call),
    /// End the session that `didi call` keeps, with the games and the editor that it started
    #[cfg(feature = "live")]
    Stop,
    /// Serve that session. `didi call` starts this when it is needed
    #[cfg(feature = "live")]
    #[command(name = crate::shell::server::COMMAND, hide = true)]
    ShellServer,
    /// Join standard input and output to a server that is already running
    #[cfg(all(feature = "stdio", feature = "socket", feature = "mailbox"))]
    Connect(crate::connect::Connect),
    /// Check what has changed, and all that depends on it
    #[cfg(feature = "live")]
    Check(crate::check::Check),
    /// Find broken references, dead signals, unused assets and stale imports
    Audit(crate::audit::Audit),
    /// Take, list, compare and restore snapshots of the project's files
    Checkpoint(crate::checkpoint::Checkpoint),
    /// Run the project's scenario files
    #[cfg(feature = "live")]
    Test(crate::test::Test),
    /// Play the game, and keep what you did as a scenario
    #[cfg(feature = "live")]
    Record(crate::record::Record),
    /// Print a script that completes commands and flags in a shell
    Completions(crate::completions::Completions),
}

impl Command {
    pub(crate) fn reads_answers(&self) -> bool {
        match self {
            #[cfg(feature = "live")]
            Self::Check(_) | Self::Test(_) | Self::Record(_) => true,
            #[cfg(feature = "bridge")]
            Self::Doctor(_) => true,
            Self::Audit(_) | Self::Checkpoint(_) | Self::Tools(_) => true,
            _ => false,
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Server options")]
pub(crate) struct Options {
    /// The folder with project.godot [env, except for setup: DIDI_PROJECT_ROOT]
    #[arg(short, long, global = true, value_name = "DIR", help_heading = None)]
    pub project: Option<PathBuf>,
    /// Work as suits an assistant best: short answers, and an editor started when one is needed
    #[arg(long, global = true)]
    pub assistant: bool,
    /// Start a headless editor when a live call finds none
    #[arg(long, global = true)]
    #[cfg(feature = "live")]
    pub auto_editor: bool,
    /// Install or renew the addon before the first live call or change
    #[arg(long, conflicts_with_all = ["read_only", "managed_editor"])]
    #[cfg(feature = "bridge")]
    pub auto_setup: bool,
    /// Keep every other server from the editor
    #[arg(long, global = true)]
    #[cfg(feature = "live")]
    pub exclusive: bool,
    /// Also reach editors and games through the files in .didi/link, as from WSL or a container
    #[arg(long, global = true)]
    #[cfg(feature = "live")]
    pub link_mailbox: bool,
    /// List and allow no tool that changes anything
    #[arg(long, global = true)]
    #[cfg_attr(feature = "live", arg(conflicts_with_all = ["auto_editor"]))]
    pub read_only: bool,
    /// Work on a copy of the project, in this Godot, with a checkpoint around each change
    #[arg(long, value_name = "GODOT", requires = "recovery_workspace", conflicts_with_all = ["auto_editor", "read_only"])]
    #[cfg(feature = "live")]
    pub managed_editor: Option<PathBuf>,
    /// A new folder for that copy and its checkpoints
    #[arg(long, value_name = "DIR", requires = "managed_editor")]
    #[cfg(feature = "live")]
    pub recovery_workspace: Option<PathBuf>,
    /// Offer exec_gdscript, which runs any code in the game or the editor
    #[arg(long, global = true)]
    pub allow_exec: bool,
    /// Offer the game's own GDScript tools, which run its code
    #[arg(long, global = true)]
    #[cfg(feature = "live")]
    pub project_tools: bool,
    /// Run confirmed tools without confirmation [env: DIDI_YOLO=1]
    #[arg(long, global = true)]
    pub yolo: bool,
    /// Also confirm every change that has no undo
    #[arg(long, global = true, conflicts_with = "yolo")]
    pub require_confirm: bool,
    /// List these toolsets from the start: authoring, debug, code_intel, multiplayer, csharp, checkpoints,
    /// recording, running_nodes, or all
    #[arg(long, global = true, value_delimiter = ',', value_name = "NAMES")]
    pub toolsets: Vec<String>,
    /// Which tools to offer [default: full]
    #[arg(long, global = true)]
    tools: Option<ToolSet>,
    /// How often live answers describe their session in full
    #[arg(long, global = true, default_value = "every")]
    session_descriptor: Often,
    /// Which clients are offered the control room's page
    #[arg(long, global = true, default_value = "auto")]
    ui_app: Offer,
    /// What to log on standard error [default: info when serving, or else warn]
    #[arg(long, global = true, ignore_case = true, env = "DIDI_LOG_LEVEL")]
    log_level: Option<LogLevel>,
    /// Accepted and not needed: sessions are found by their descriptors
    #[arg(long, hide = true, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pipe_name: Option<String>,
    #[arg(skip)]
    pub customise: crate::Customise,
    #[arg(skip)]
    pub addon: crate::Addon,
    /// The engines of another server in this process, which this server shares.
    #[arg(skip)]
    #[cfg(feature = "live")]
    pub sessions: Option<didi_tools::session::Sessions>,
}

#[derive(Clone, Copy, ValueEnum)]
enum ToolSet {
    Full,
    Core,
    Lean,
}

#[derive(Clone, Copy, ValueEnum)]
enum Often {
    Every,
    Once,
}

#[derive(Clone, Copy, ValueEnum)]
enum Offer {
    Auto,
    Always,
    Off,
}

#[derive(Clone, Copy, ValueEnum)]
enum LogLevel {
    Debug,
    Info,
    Warn,
    Error,
    None,
}

impl Options {
    /// The project that the flag or the environment names.
    pub(crate) fn named_project(&self) -> Result<Option<Project>> {
        Ok(self.named_folder().map(|folder| Project::open(&folder)).transpose()?)
    }

    /// The same, or an empty folder, if this server can make a project there.
    pub(crate) fn project_to_serve(&self) -> Result<Option<Project>> {
        if self.read_only || cfg!(not(feature = "bridge")) {
            return self.named_project();
        }
        Ok(self.named_folder().map(|folder| Project::open_or_empty(&folder)).transpose()?)
    }

    fn named_folder(&self) -> Option<PathBuf> {
        let from_env = || env::var_os("DIDI_PROJECT_ROOT").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        self.project.clone().or_else(from_env)
    }

    /// The project, where its own tools are asked for. A list of the others needs none.
    pub(crate) fn project_of_tools(&self) -> Result<Option<Project>> {
        #[cfg(feature = "live")]
        if self.project_tools {
            return Ok(self.named_project()?.or_else(surrounding_project));
        }
        Ok(None)
    }

    /// A managed server starts its own editor, on its copy of the project.
    #[cfg(feature = "live")]
    pub(crate) fn starts_editors(&self) -> bool {
        self.auto_editor || (self.assistant && self.managed_editor.is_none())
    }

    pub(crate) fn skips_confirmations(&self) -> bool {
        let is_in_environment =
            env::var("DIDI_YOLO").is_ok_and(|value| ["1", "true", "TRUE"].contains(&value.as_str()));
        self.yolo || (is_in_environment && !self.require_confirm)
    }

    /// The flags that were given and that shape a server, for a client's config or the shell session.
    #[cfg(feature = "live")]
    pub(crate) fn server_flags(&self) -> Vec<(&'static str, Option<String>)> {
        fn name(value: impl ValueEnum) -> Option<String> {
            Some(value.to_possible_value()?.get_name().into())
        }
        let values = [
            ("--tools", self.tools.and_then(name)),
            ("--toolsets", (!self.toolsets.is_empty()).then(|| self.toolsets.join(","))),
            ("--session-descriptor", name(self.session_descriptor).filter(|name| name != "every")),
            ("--ui-app", name(self.ui_app).filter(|name| name != "auto")),
        ];
        let switches = [
            ("--assistant", self.assistant),
            ("--auto-editor", self.auto_editor),
            ("--exclusive", self.exclusive),
            ("--link-mailbox", self.link_mailbox),
            ("--read-only", self.read_only),
            ("--allow-exec", self.allow_exec),
            ("--project-tools", self.project_tools),
            ("--yolo", self.yolo),
            ("--require-confirm", self.require_confirm),
        ];
        let switches = switches.into_iter().filter_map(|(flag, is_on)| is_on.then_some((flag, None)));
        values.into_iter().filter(|(_, value)| value.is_some()).chain(switches).collect()
    }

    pub(crate) fn profile(&self) -> Profile {
        match self.tools.unwrap_or(ToolSet::Full) {
            ToolSet::Full => Profile::Full,
            ToolSet::Core => Profile::Core,
            ToolSet::Lean => Profile::Lean,
        }
    }

    pub(crate) fn session_descriptor(&self) -> SessionDescriptor {
        match self.session_descriptor {
            Often::Every => SessionDescriptor::Every,
            Often::Once => SessionDescriptor::Once,
        }
    }

    pub(crate) fn show_pages(&self) -> ShowPages {
        match self.ui_app {
            Offer::Auto => ShowPages::Auto,
            Offer::Always => ShowPages::Always,
            Offer::Off => ShowPages::Off,
        }
    }

    pub(crate) fn log_level(&self, in_shell: bool) -> LevelFilter {
        match self.log_level.unwrap_or(if in_shell { LogLevel::Warn } else { LogLevel::Info }) {
            LogLevel::Debug => LevelFilter::DEBUG,
            LogLevel::Info => LevelFilter::INFO,
            LogLevel::Warn => LevelFilter::WARN,
            LogLevel::Error => LevelFilter::ERROR,
            LogLevel::None => LevelFilter::OFF,
        }
    }
}

/// The project that the current folder is in.
pub(crate) fn surrounding_project() -> Option<Project> {
    Project::around(&env::current_dir().ok()?)
}
