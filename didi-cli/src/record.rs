//! `didi record`.

use std::{pin::pin, rc::Rc};

use anyhow::{Context, Result};
use didi_core::ServerBuilder;
use didi_tools::{RecordingRemote, RecordingReport, RecordingStage};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    Exit,
    app::{App, told_to_stop},
    args::{Options, surrounding_project},
    call::SHELL,
    print, print_json, reply,
};

/// Its fields are the arguments of `runtime_record_scenario`.
#[derive(clap::Args, Serialize)]
#[command(
    after_help = "Exit codes: 0 it repeats and passes, 1 it differs, fails or was refused, 3 no Godot or no desktop."
)]
pub(crate) struct Record {
    /// The scene to play [default: the main scene]
    #[arg(value_name = "SCENE")]
    #[serde(skip_serializing_if = "Option::is_none")]
    scene_path: Option<String>,
    /// The *.scenario.json file, from the project's root [default: a new one in tests]
    #[arg(short = 'o', long = "output", value_name = "FILE")]
    #[serde(skip_serializing_if = "Option::is_none")]
    save_path: Option<String>,
    /// Replace that file
    #[arg(long, requires = "save_path")]
    overwrite: bool,
    /// For the game's random numbers
    #[arg(long, default_value_t = 0, allow_negative_numbers = true)]
    seed: i64,
    /// End the play after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 3600)]
    max_seconds: u64,
    /// Something that must hold at the end. Repeat the flag for more
    #[arg(long = "assert", value_name = "EXPRESSION")]
    assertions: Vec<String>,
    /// Something that must hold on every frame. Repeat the flag for more
    #[arg(long = "invariant", value_name = "EXPRESSION")]
    invariants: Vec<String>,
    /// Do not fail for errors with this text. Repeat the flag for more
    #[arg(long = "allow-error", value_name = "TEXT")]
    allowed_errors: Vec<String>,
    /// How often to check that it repeats
    #[arg(long, value_name = "COUNT", default_value_t = 1)]
    replays: u32,
    /// Print the answer of runtime_record_scenario as JSON
    #[arg(long)]
    #[serde(skip)]
    json: bool,
}

pub(crate) fn run(mut options: Options, record: &Record) -> Result<Exit> {
    let project =
        options.named_project()?.or_else(surrounding_project).context("name the Godot project with --project <DIR>")?;
    let remote = RecordingRemote::default();
    let state = remote.clone();
    options.customise.push(Rc::new(move |server: ServerBuilder| server.state(state.clone())));
    // Only --overwrite needs a confirmation, and the person has just typed that.
    options.yolo = true;
    options.require_confirm = false;

    let app = App::new(&options, Some(project))?;
    let client = app.server.client().known_as(SHELL);
    let call = client.call("runtime_record_scenario", serde_json::to_value(record)?);
    let Some(outcome) = app.run_until(follow(&remote), call)? else { return Ok(Exit::Failed) };
    match reply::of(outcome) {
        Ok(answer) => {
            let payload = Value::from(answer.payload);
            let report = RecordingReport::deserialize(&payload)?;
            if record.json {
                print_json(&payload)?;
            } else {
                print(format_args!("{}\n", report.summary))?;
            }
            Ok(if report.is_ok() { Exit::Success } else { Exit::Failed })
        }
        Err(refusal) => {
            eprintln!("{}", refusal.message);
            Ok(refusal.exit)
        }
    }
}

/// Says what the recording is doing, and has each Ctrl-C end that stage. It returns if one comes before the play.
async fn follow(remote: &RecordingRemote) -> std::io::Result<()> {
    let mut stages = remote.stages();
    loop {
        let mut interrupted = pin!(told_to_stop());
        loop {
            tokio::select! {
                interrupted = &mut interrupted => break interrupted?,
                Ok(()) = stages.changed() => eprintln!("{}", announcement(*stages.borrow())),
            }
        }
        if *stages.borrow() == RecordingStage::Starting {
            return Ok(());
        }
        remote.stop();
    }
}

fn announcement(stage: RecordingStage) -> &'static str {
    match stage {
        RecordingStage::Starting => "Starting the game.",
        RecordingStage::Playing => "Recording. Play, and close the game's window when you are done.",
        RecordingStage::Replaying => "Replaying what you played.",
        RecordingStage::Shrinking => "The scenario fails. Looking for a shorter one.",
    }
}
