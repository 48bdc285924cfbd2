//! Waiting for the programs that Didi starts, and ending them. A stand-in can misbehave in ways that Godot rarely does.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::{Value, json};

use crate::support::{DIDI, Mcp, Project, is_running, kill, pids_of, stand_in, text, wait_for_end, with};

fn engine(project: &Project, behaviour: Value) -> PathBuf {
    stand_in(project.outside("bin/godot"), with(&json!({ "version": "4.6.stable" }), behaviour))
}

fn serve_with(project: &Project, godot: &Path) -> Mcp {
    let mut command = project.didi_command(&[]);
    command.env("GODOT_BIN", godot);
    Mcp::start(command).initialized()
}

fn launch(timeout_seconds: u32) -> Value {
    json!({ "extra_args": ["--quit"], "timeout_seconds": timeout_seconds })
}

#[test]
fn a_daemon_that_a_program_leaves_behind_is_not_waited_for() {
    let project = Project::empty();
    let godot = engine(&project, json!({ "starts_helper": true, "exit_code": 3 }));
    let run = serve_with(&project, &godot).ok("runtime_launch", launch(100));
    pids_of(&godot).iter().for_each(kill);
    assert_eq!(run["exit_code"], 3, "{run:#}");
    assert!(run.to_string().contains("4.6.stable"), "its output is lost: {run:#}");
}

#[test]
fn a_program_that_runs_out_of_time_is_ended_with_what_it_started() {
    let project = Project::empty();
    let godot = engine(&project, json!({ "starts_helper": true, "stays": true }));
    let mut didi = serve_with(&project, &godot);
    didi.expect("runtime_launch", launch(3), json!({ "exit_code": 124 }));
    pids_of(&godot).iter().for_each(wait_for_end);
}

#[test]
fn a_killed_server_takes_its_programs_with_it() {
    let project = Project::empty();
    let godot = engine(&project, json!({ "starts_helper": true, "stays": true }));
    let mut didi = serve_with(&project, &godot);
    didi.begin("runtime_launch", launch(100));
    let pids = pids_of(&godot);
    assert!(pids.iter().all(is_running));
    didi.kill();
    pids.iter().for_each(wait_for_end);
}

/// `didi`, started by a shell that leaves it a second copy of its output.
fn through_shell(project: &Project) -> Command {
    let mut shell = project.command(if cfg!(windows) { "cmd" } else { "sh" });
    if cfg!(windows) {
        shell.args(["/c", "call", DIDI]);
    } else {
        shell.args(["-c", r#""$0" "$@" 7>&1"#, DIDI]);
    }
    shell
}

#[test]
fn an_editor_that_setup_starts_holds_none_of_the_callers_pipes() {
    let project = Project::empty();
    let godot = engine(&project, json!({ "stays": true }));
    let mut setup = through_shell(&project);
    setup.args(["setup", "--client", "none", "--headless", "--timeout", "1", "--godot"]).arg(&godot);
    // This reads until the last copy of each pipe is closed.
    let run = setup.arg("--project").arg(&project.root).output().unwrap();
    assert!(text(&run.stdout).contains("goes on starting"), "{run:?}");
    let editor = pids_of(&godot)[0];
    assert!(is_running(&editor), "the caller had to wait for the editor's end");
    kill(&editor);
}

#[cfg(windows)]
#[test]
fn a_console_wrapper_is_passed_over_for_the_engine_beside_it() {
    let project = Project::empty();
    let [real, wrapper] = ["Godot_v4.6-stable_win64", "Godot_v4.6-stable_win64_console"]
        .map(|name| stand_in(project.outside(name), json!({ "version": "4.6.stable" })));
    serve_with(&project, &wrapper).expect("runtime_launch", launch(100), json!({ "engine_executable": real }));
}
