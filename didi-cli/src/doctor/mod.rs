//! `didi doctor`.

mod clients;
mod internals;
mod session_folder;

use std::time::Duration;

use anyhow::{Context, Result};
use didi_tools::{addon::LINK_MAILBOX_SETTING, project::Project};
use didi_transport::link::Identity;

use crate::{
    Exit,
    args::{Options, surrounding_project},
    setup::{
        self, addon,
        clients::Client,
        editor::Editors,
        plugin,
        report::{Done, Fault, Outcome, Report},
    },
};

const PATIENCE: Duration = Duration::from_secs(5);
const EXAMPLES: &str = "It changes nothing, and exits with 1 if a check fails. A warning is not a failure.

Examples:
  didi doctor                    Check the project around this folder
  didi doctor -p my-game --json  The same as JSON, with a `fix` for each fault";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Doctor {
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(options: &Options, doctor: &Doctor) -> Result<Exit> {
    let project = options.named_project()?.or_else(surrounding_project);
    let project = project.context("name the Godot project with --project <DIR>")?;
    let editors = Editors::of(&project, options)?;
    let check_live = async {
        let editor = check_editor(&editors).await;
        let is_silent = matches!(editor, Ok(Done::Doubted(_)));
        let internals = match editors.open() {
            // An editor that has refused the first call is asked too, since its internals may be the cause.
            Ok(Some(open)) if !is_silent && open.build_id == Some(options.addon.build_id()) => {
                Some(internals::check(&open, &project, options).await)
            }
            _ => None,
        };
        (editor, internals)
    };
    let (godot, (editor, internals)) =
        setup::block_on(async { tokio::join!(check_godot(&project, &editors), check_live) })?;

    let mut report = Report::new("doctor", &project, options.addon.build_id());
    report.record("project", "Project", setup::check_project(&project));
    let has_settings = report.is_ok();
    report.record("godot", "Godot", godot);
    report.record("addon", "Addon", addon::check(&project, options.addon));
    report.run_if(has_settings, "plugin", "Plugin", || plugin::check(&project));
    report.record("session_folder", "Session folder", session_folder::check());
    report.record("editor", "Editor", editor);
    if let Some(internals) = internals {
        report.record("editor_internals", "Editor internals", internals);
    }
    let checked = Client::ALL.into_iter().filter_map(|client| Some((client, clients::check(client, &project)?)));
    let checked: Vec<_> = checked.collect();
    if checked.is_empty() {
        report.record("clients", "Clients", Ok(Done::Doubted(setup::no_client())));
    }
    for (client, outcome) in checked {
        report.record(&client.step(), client.title(), outcome);
    }
    report.finish(doctor.json)
}

async fn check_godot(project: &Project, editors: &Editors) -> Outcome {
    let fix = "Install Godot 4.5 or later. Put it on PATH, set GODOT_BIN, or run `didi setup --godot <its path>`.";
    let godot = match (editors.godot().await, clients::given_godot(project)) {
        (Ok(godot), _) => godot,
        // Not run, since a config may have come with the project.
        (Err(_), Some(given)) => return Ok(Done::Checked(format!("The clients are given {}.", given.display()))),
        (Err(error), None) => return Err(Fault::new(error, fix)),
    };
    let found = setup::describe(&godot);
    let saved_by = project.settings().ok().and_then(|settings| settings.engine_version());
    if let Some(newer) = saved_by.filter(|version| numbers(version) > Some(godot.version)) {
        let fix = format!("Run `didi setup --godot <the path of Godot {newer}>`.");
        return Ok(Done::Doubted(Fault::new(format!("{found} The project was saved by Godot {newer}."), fix)));
    }
    if let Err(mismatch) = godot.check_opening(project, false).await {
        let fix = "Install the Godot that the project is made for, or name one with `didi setup --godot <its path>`.";
        return Ok(Done::Doubted(Fault::new(mismatch, fix)));
    }
    if godot.executable.iter().any(|part| part == "flatpak" || part == "snap") {
        let fix =
            format!("Use Godot's own download, or set {LINK_MAILBOX_SETTING} and run `didi setup --link-mailbox`.");
        return Ok(Done::Doubted(Fault::new(format!("{found} Its sandbox may hide the editor from Didi."), fix)));
    }
    Ok(Done::Checked(found))
}

fn numbers(version: &str) -> Option<(u32, u32)> {
    let (major, minor) = version.split_once('.')?;
    Some((major.parse().ok()?, minor.parse().ok()?))
}

async fn check_editor(editors: &Editors) -> Outcome {
    let Some(editor) = editors.open()? else {
        let fix = "Open it in Godot, or run `didi setup --launch`. If it is open, reload it there.";
        return Ok(Done::Doubted(Fault::new("No editor with the addon has the project open.", fix)));
    };
    match tokio::time::timeout(PATIENCE, editors.ask(&editor)).await {
        Ok(answer) => answer.map(Done::Checked),
        Err(_) => Ok(silent_editor(&editor)),
    }
}

fn silent_editor(editor: &Identity) -> Done {
    Done::Doubted(Fault::new(
        format!("The editor (pid {}) has not answered in {} s.", editor.pid, PATIENCE.as_secs()),
        "Let it finish an import or a save. If it hangs, start it again.",
    ))
}
