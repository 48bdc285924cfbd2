//! `didi setup`.

pub(crate) mod addon;
pub(crate) mod automatic;
mod choice;
mod chosen_godot;
mod client_list;
mod client_removal;
pub(crate) mod clients;
pub(crate) mod editor;
mod extension_list;
mod files;
mod guide;
mod loaded;
pub(crate) mod new_project;
pub(crate) mod plugin;
pub(crate) mod program;
pub(crate) mod report;
mod skill;
mod state;

use std::{env, path::PathBuf, time::Duration};

use anyhow::{Context, Result, anyhow, bail};
use clap::ArgGroup;
use didi_tools::{Godot, addon::PROGRAM, project::Project};
use serde::Serialize;

pub(crate) use self::clients::no_client;
use self::{
    choice::Choice,
    clients::{Client, Config, Wanted},
    editor::Editors,
    report::{Done, Fault, Outcome, Report},
};
use crate::{
    Exit,
    args::{Options, surrounding_project},
    print, print_json,
};

const EXAMPLES: &str = "Examples:
  didi setup --launch                    Set up the project here, and open it
  didi setup -p my-game --client cursor  Name the project and the client
  didi setup --client codex --read-only  Put a server option in its config
  didi setup --client vscode --print     Show the config, and change nothing
  didi setup --godot ./godot --headless  Start this Godot with no window
  didi setup --uninstall                 Take it all out again";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, group(ArgGroup::new("engine").multiple(true)))]
pub(crate) struct Setup {
    /// The clients to configure [default: those already configured, or else those that there are signs of]
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    client: Vec<Choice>,
    /// Open the project in Godot, and wait for its answer
    #[arg(long, group = "engine")]
    launch: bool,
    /// The same with this Godot, which Didi then uses for this project
    #[arg(long, value_name = "EXE", group = "engine")]
    godot: Option<PathBuf>,
    /// Start Godot with no window
    #[arg(long, requires = "engine")]
    headless: bool,
    /// Wait until an editor that you open answers
    #[arg(long)]
    wait: bool,
    /// How long to wait for the editor
    #[arg(long, value_name = "SECONDS", default_value_t = 120, value_parser = clap::value_parser!(u64).range(1..=3600))]
    timeout: u64,
    /// Replace an addon that is newer, not this program's, or has another crate's handlers. The old one is moved to .didi/replaced-addons
    #[arg(long)]
    replace_addon: bool,
    /// Leave AGENTS.md and the clients' own instruction files alone
    #[arg(long)]
    no_agent_guide: bool,
    /// Also install a skill that teaches an assistant to use Didi from the shell
    #[arg(long, conflicts_with_all = ["config_only", "print", "uninstall"])]
    skill: bool,
    /// Write only the clients' configs, and the program that they start
    #[arg(long, conflicts_with_all = ["launch", "headless", "wait", "replace_addon"])]
    config_only: bool,
    /// Print one client's config, and change nothing
    #[arg(long, requires = "client", conflicts_with_all = ["launch", "headless", "wait", "replace_addon", "config_only"])]
    print: bool,
    /// Remove the addon, the guide, the skill and the clients' entries. With --client, only their entries
    #[arg(long, conflicts_with_all = ["engine", "wait", "replace_addon", "print"])]
    uninstall: bool,
    /// For the editor's tab: set up under the open editor with this pid, and start no other
    #[arg(long, hide = true, value_name = "PID")]
    for_editor: Option<u32>,
    /// For the editor's tab: print the clients as JSON, and change nothing
    #[arg(long, hide = true)]
    list_clients: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Sample {
    client: &'static str,
    path: PathBuf,
    text: String,
}

pub(crate) fn run(options: &Options, setup: &Setup) -> Result<Exit> {
    if !options.toolsets.is_empty() {
        // A server that is built with them refuses unknown ones, which must not reach a config.
        crate::app::App::new(options, None)?;
    }
    // Never the environment's project: this writes files, so it must be plain where.
    let project = match &options.project {
        Some(folder) if setup.print || setup.uninstall || setup.config_only || setup.list_clients => {
            Project::open(folder)?
        }
        Some(folder) => new_project::open(folder)?,
        None => surrounding_project().context("name the Godot project, or a new folder, with --project <DIR>")?,
    };
    if setup.list_clients {
        print_json(&client_list::likeliest_first(&project))?;
        return Ok(Exit::Success);
    }
    let editors = Editors::of(&project, options)?.called_by(setup.for_editor);
    let run = Run { options, setup, editors, project };
    if setup.print {
        return block_on(run.print_sample())?;
    }
    let mut report = Report::new("setup", &run.project, options.addon.build_id());
    if setup.uninstall {
        run.uninstall(&mut report);
    } else {
        block_on(run.install(&mut report))?;
    }
    report.finish(setup.json)
}

pub(crate) fn block_on<T>(work: impl Future<Output = T>) -> Result<T> {
    Ok(tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(work))
}

pub(crate) fn check_project(project: &Project) -> Outcome {
    project.settings()?;
    Ok(Done::Checked(project.root().display().to_string()))
}

pub(crate) fn describe(Godot { executable, version: (major, minor), .. }: &Godot) -> String {
    format!("{} is Godot {major}.{minor}.", executable.display())
}

struct Run<'a> {
    options: &'a Options,
    setup: &'a Setup,
    project: Project,
    editors: Editors,
}

impl Run<'_> {
    async fn install(&self, report: &mut Report) {
        let Self { options, setup, project, editors } = self;
        if !setup.config_only {
            report.then("project", "Project", || new_project::create_or_check(project));
        }
        let found = self.godot().await;
        let godot = found.as_ref().and_then(|found| found.as_ref().ok().cloned());
        if let Some(found) = found {
            report.then("godot", "Godot", || Ok(Done::Checked(describe(&found?))));
        }
        if !setup.config_only {
            report.then("addon", "Addon", || addon::install(project, editors, options.addon, setup.replace_addon));
            report.then("plugin", "Plugin", || plugin::enable(project, editors));
            report.then("state", "State", || state::ignore(project));
        }
        let wanted = self.wanted(godot.as_ref());
        if let Some(chosen) = wanted.godot {
            report.then("chosen_godot", "Chosen Godot", || chosen_godot::keep(project, chosen));
        } else if setup.for_editor.is_some()
            && let Some(Godot { executable, .. }) = &godot
        {
            report.then("chosen_godot", "Chosen Godot", || chosen_godot::keep_as_fallback(project, executable));
        }

        // One client's broken config keeps nothing else from being set up.
        let is_ready = report.is_ok();
        let clients = if setup.client.is_empty() { choice::guessed(project) } else { choice::named(&setup.client) };
        if clients.is_empty() && setup.client.is_empty() {
            report.then("clients", "Clients", || Ok(Done::Doubted(no_client())));
        }
        for &client in &clients {
            report.run_if(is_ready, &client.step(), client.title(), || self.configure(client, &wanted));
        }
        if setup.config_only {
            return;
        }
        if !setup.no_agent_guide && !clients.is_empty() {
            report.run_if(is_ready, "guide", "Agent guide", || guide::write(project, &clients));
        }
        let mut skills = skill::installed(project);
        if setup.skill {
            skills.extend(skill::places_for(&clients));
        }
        if !skills.is_empty() {
            report.run_if(is_ready, "skill", "Agent skill", || skill::write(project, &skills));
        }
        if setup.for_editor.is_none() && (setup.wait || setup.launch || setup.godot.is_some()) {
            let patience = Duration::from_secs(setup.timeout);
            let reached =
                if is_ready { Some(editors.reach(godot.as_ref(), setup.headless, patience).await) } else { None };
            report.record_if_run("editor", "Editor", reached);
        }
    }

    fn configure(&self, client: &'static Client, wanted: &Wanted<'_>) -> Outcome {
        let config = Config::open(client, &self.project)?;
        // The entry starts the project's program, which otherwise comes with the addon.
        let is_program_new = self.setup.config_only && program::install(&self.project)?;
        Ok(match config.write(wanted)? {
            Done::Unchanged(detail) if is_program_new => Done::Changed(format!("Wrote {PROGRAM}. {detail}")),
            done => done,
        })
    }

    fn uninstall(&self, report: &mut Report) {
        let Self { setup, project, editors, .. } = self;
        let is_whole = setup.client.is_empty() && !setup.config_only;
        if is_whole {
            report.then("plugin", "Plugin", || plugin::disable(project, editors));
            report.then("addon", "Addon", || addon::remove(project, editors));
            report.then("state", "State", || {
                chosen_godot::forget(project)?;
                state::remove_if_unused(project)
            });
        }
        let is_ready = report.is_ok();
        let clients =
            if setup.client.is_empty() { client_removal::with_entries(project) } else { choice::named(&setup.client) };
        for client in clients {
            report.run_if(is_ready, &client.step(), client.title(), || client_removal::remove(client, project));
        }
        if is_whole && !setup.no_agent_guide {
            report.run_if(is_ready, "guide", "Agent guide", || guide::remove(project));
        }
        if is_whole && !skill::installed(project).is_empty() {
            report.run_if(is_ready, "skill", "Agent skill", || skill::remove(project));
        }
    }

    async fn print_sample(&self) -> Result<Exit> {
        let [client] = choice::named(&self.setup.client)[..] else { bail!("--print needs exactly one --client") };
        let refusal = |Fault { detail, fix }| anyhow!("{detail} {fix}");
        let godot = self.godot().await.transpose().map_err(refusal)?;
        let text = Config::sample(client, &self.wanted(godot.as_ref())).map_err(refusal)?;
        let sample = Sample { client: client.name(), path: client.config_path(&self.project).map_err(refusal)?, text };
        if !self.setup.json && !self.project.program_path().exists() {
            eprintln!("The project has no {PROGRAM} yet. `didi setup --client none` puts it there.");
        }
        if self.setup.json { print_json(&sample) } else { print(&sample.text) }?;
        Ok(Exit::Success)
    }

    /// The Godot that the flags ask for, if they ask for one.
    async fn godot(&self) -> Option<Outcome<Godot>> {
        let found = match &self.setup.godot {
            Some(named) => Godot::at(named).await,
            None if self.setup.launch => self.editors.godot().await,
            None => return None,
        };
        Some(found.map_err(|error| Fault::new(error, "Name the executable of Godot 4.5 or later with --godot.")))
    }

    fn wanted<'a>(&'a self, godot: Option<&'a Godot>) -> Wanted<'a> {
        // A client that is started from the desktop does not have the shell's variables.
        let is_named = self.setup.godot.is_some() || env::var_os("GODOT_BIN").is_some();
        // The tab names the editor that it is in, which the person has not chosen for good.
        let is_chosen = is_named && self.setup.for_editor.is_none();
        let godot = if is_chosen { godot.map(|godot| godot.executable.as_path()) } else { None };
        Wanted { project: &self.project, flags: self.options.server_flags(), godot }
    }
}
