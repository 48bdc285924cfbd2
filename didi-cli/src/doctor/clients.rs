//! Whether a client's entry would start this server on this project. Nothing that a config names is run.

use std::path::PathBuf;

use didi_core::{Profile, ToolListing};
use didi_tools::project::{ChosenGodot, Project};

use crate::{
    app::App,
    args::Options,
    setup::{
        clients::{Client, Config, Entry, Target},
        program,
        report::{Done, Fault, Outcome},
    },
};

/// `None` if it has no entry for the project.
pub(super) fn check(client: &'static Client, project: &Project) -> Option<Outcome> {
    if client.is_bystander_in(project) {
        return None;
    }
    match Config::open(client, project).and_then(|config| Ok(config.entry()?.map(|entry| (config, entry)))) {
        Ok(found) => found.map(|(config, entry)| check_entry(&config, &entry)),
        // It may have nothing to do with this project.
        Err(fault) if client.is_user_wide() => Some(Ok(Done::Doubted(fault))),
        Err(fault) => Some(Err(fault)),
    }
}

/// The Godot that some client passes to its server.
pub(super) fn given_godot(project: &Project) -> Option<PathBuf> {
    Client::ALL.into_iter().find_map(|client| {
        let config = Config::open(client, project).ok()?;
        let Target::At(godot) = config.place.executable(config.entry().ok()??.godot()?) else { return None };
        Some(godot)
    })
}

fn check_entry(config: &Config<'_>, entry: &Entry) -> Outcome {
    let place = config.place;
    let path = config.path().display();
    let fault = |what: String, flags: &str| {
        Fault::new(format!("{path} {what}."), format!("Run `didi setup --client {}{flags}`.", place.client.name()))
    };
    config.why_refused().map_or(Ok(()), Err)?;
    if !entry.starts_didi() {
        return Ok(Done::Checked(format!("{path} reaches Didi in a way of your own, which is not checked.")));
    }
    let command = place.executable(&entry.command);
    if command == Target::Nothing {
        return Err(fault(format!("starts `{}`, which the client will not find", entry.command), ""));
    }
    match entry.project() {
        None => return Err(fault("names no project".into(), "")),
        Some(folder) if !place.may_be_the_project(folder) => {
            return Err(fault(format!("serves {folder}, which is not this project"), ""));
        }
        Some(_) => {}
    }
    let options = entry.options().map_err(|why| config.bad_arguments(&why))?;
    let tools = count_tools(&options).map_err(|why| config.bad_arguments(why.to_string().trim_end_matches('.')))?;

    let switched_off =
        entry.is_switched_off().then(|| Fault::new(format!("{path} has the server switched off."), "Switch it on."));
    let another_didi = matches!(&command, Target::At(other) if !program::is_at(other))
        .then(|| fault(format!("starts another Didi, {}", entry.command), ""));
    let lost_godot = entry.godot().filter(|godot| place.executable(godot) == Target::Nothing).map(|godot| {
        fault(format!("sets GODOT_BIN to {godot}, which is not an executable"), " --config-only --godot <its path>")
    });
    let lost_choice = ChosenGodot::of(place.project).filter(|godot| which::which(godot).is_err()).map(|godot| {
        let detail = format!("{} names {}, which is not an executable.", ChosenGodot::FILE, godot.display());
        Fault::new(detail, "Run `didi setup --config-only --godot <its path>`, or delete that file.")
    });
    let too_many = place.client.tool_limit.filter(|limit| tools > *limit).map(|limit| {
        let detail = format!("{path} lists {tools} tools, and {} may take only {limit}.", place.client.title());
        Fault::new(detail, "Remove --tools and --toolsets from the entry, and run `didi setup`.")
    });
    let personal = place
        .is_needlessly_personal(entry)
        .then(|| fault("has paths of this machine, which will not work for a teammate".into(), ""));
    let withheld = entry
        .lacks_variables(place.client)
        .then(|| fault("does not pass on the variables that Godot needs, such as those of the display".into(), ""));
    let doubt = [switched_off, another_didi, lost_godot, lost_choice, too_many, personal, withheld]
        .into_iter()
        .flatten()
        .next();
    Ok(doubt.map_or_else(|| Done::Checked(format!("{path} starts this server, with {tools} tools.")), Done::Doubted))
}

/// How many a server with these options lists at the start.
fn count_tools(options: &Options) -> anyhow::Result<usize> {
    let is_named = |name| options.toolsets.iter().any(|named| [name, "all"].contains(&named.trim()));
    let is_listed = |tool: &ToolListing| {
        let is_usual = if options.profile() == Profile::Lean { tool.is_lean() } else { tool.toolset().is_none() };
        is_usual || tool.toolset().is_some_and(|toolset| is_named(toolset.name))
    };
    Ok(App::new(options, None)?.server.tools().filter(is_listed).count())
}
