//! The session that successive `didi call`s share.

use std::{
    fs,
    process::{Command, Output, Stdio},
};

use serde_json::{Value, json};

use crate::support::{AsPid, Project, Started, eventually, is_running, kill, parse, text, wait_for_end};

fn command(project: &Project, tool: &str, arguments: &Value, flags: &[&str]) -> Command {
    let mut command = project.didi_command(&["call", tool, &arguments.to_string()]);
    command.args(flags);
    command
}

/// It reads the command's output to its end, so it would hang if the server held those pipes.
fn call(project: &Project, tool: &str, arguments: Value, flags: &[&str]) -> Output {
    command(project, tool, &arguments, flags).output().unwrap()
}

#[track_caller]
fn answer(run: Output) -> Value {
    assert!(run.status.success(), "{run:?}");
    parse(&text(&run.stdout))
}

#[track_caller]
fn ok(project: &Project, tool: &str, arguments: Value) -> Value {
    answer(call(project, tool, arguments, &[]))
}

fn read_command(project: &Project) -> Command {
    command(project, "project_list_autoloads", &json!({}), &[])
}

fn read(project: &Project) {
    answer(read_command(project).output().unwrap());
}

fn launch_game(project: &Project) -> u32 {
    ok(project, "runtime_launch", json!({ "lockstep": true, "timeout_seconds": 120 }))["pid"].as_pid()
}

fn servers(project: &Project) -> Vec<u32> {
    // A server works in the session folder, and so does its watchdog.
    let is_server = |process: &Started| {
        let name = process.program.as_ref().and_then(|program| program.file_name()).unwrap_or_default();
        name.to_string_lossy().starts_with("didi") && process.folder == Some(project.outside("sessions"))
    };
    Started::all().into_iter().filter(is_server).map(|process| process.pid).collect()
}

/// A server that lost the race for the lock may still be on its way out.
#[track_caller]
fn only_server(project: &Project) -> u32 {
    eventually("exactly one server", || <[u32; 1]>::try_from(servers(project)).ok())[0]
}

#[test]
fn a_game_is_there_for_the_next_call_until_the_session_is_stopped() {
    let project = Project::game();
    let game = launch_game(&project);
    let server = only_server(&project);
    assert_eq!(ok(&project, "runtime_step", json!({ "frames": 3 }))["frame"], 3);
    assert_eq!(answer(call(&project, "runtime_step", json!({ "frames": 4 }), &["--tools", "core"]))["frame"], 7);
    assert_eq!(call(&project, "runtime_step", json!({}), &["--read-only"]).status.code(), Some(1));

    // Other settings cannot take the session over, because the game would be lost.
    let mut elsewhere = read_command(&project);
    let refused = elsewhere.env("DISPLAY", ":4711").output().unwrap();
    assert_eq!(refused.status.code(), Some(2));
    assert!(["DISPLAY", "didi stop", "--alone"].iter().all(|word| text(&refused.stderr).contains(word)), "{refused:?}");
    answer(elsewhere.arg("--alone").output().unwrap());
    assert_eq!(ok(&project, "runtime_step", json!({}))["frame"], 8);

    assert_eq!(text(&project.didi(&["stop"]).stdout), "The shell session has ended.\n");
    assert!(!is_running(&game));
    wait_for_end(&server);
    let again = project.didi(&["stop"]);
    assert_eq!((again.status.code(), text(&again.stdout)), (Some(0), "No shell session is running.\n".into()));
}

#[test]
fn an_idle_session_ends_its_editor_and_keeps_unsaved_work() {
    let project = Project::game();
    answer(call(&project, "scene_open", json!({ "scene_path": "res://meadow.tscn" }), &["--auto-editor"]));
    let editor = project.descriptors()[0]["pid"].as_pid();
    let server = only_server(&project);
    let node = json!({ "node_type": "Timer", "name": "Unsaved" });
    answer(call(&project, "scene_instantiate_node", node, &["--idle", "1"]));
    wait_for_end(&server);
    assert!(!is_running(&editor));

    let next = read_command(&project).output().unwrap();
    let told = text(&next.stderr);
    let copy = told.lines().find_map(|line| line.split_once("they are kept in ")).expect(&told).1;
    assert!(project.read(copy).contains("Unsaved"));
    assert!(!project.read("meadow.tscn").contains("Unsaved"));
}

#[test]
fn a_token_is_good_for_the_next_call_and_flags_apply_to_one_call_only() {
    let project = Project::of(&[("a.txt", "a"), ("b.txt", "b"), ("c.txt", "c")]);
    let delete = |name: &str| json!({ "path": format!("res://{name}") });
    let mut unasked = command(&project, "project_delete_file", &delete("a.txt"), &[]);
    answer(unasked.env("DIDI_YOLO", "1").output().unwrap());
    let refused = call(&project, "project_delete_file", delete("b.txt"), &[]);
    assert_eq!((refused.status.code(), project.read("b.txt")), (Some(4), "b".into()));

    let token = parse(&text(&refused.stdout))["error"]["data"]["confirmation_token"].take();
    ok(&project, "project_delete_file", json!({ "confirmation_token": token }));
    answer(call(&project, "project_delete_file", delete("c.txt"), &["--yes"]));
    assert_eq!(Vec::from_iter(project.files().keys().map(|path| path.to_str().unwrap())), ["project.godot"]);
}

#[test]
fn an_assistant_gets_one_line_and_can_read_on_in_a_long_answer() {
    let source: String = (0..1500).map(|number| format!("var a_variable_with_a_long_name_{number} := 0\n")).collect();
    let project = Project::of(&[("long.gd", &source)]);
    let symbols = json!({ "file_path": "res://long.gd", "max_symbols": 1500 });
    assert!(ok(&project, "script_get_symbols", symbols.clone()).get("more").is_none());

    let run = call(&project, "script_get_symbols", symbols, &["--assistant"]);
    assert!(run.stdout.len() <= 40_000 && text(&run.stdout).lines().count() == 1);
    let more = answer(run)["more"].take();
    let cut = &more["cut"][0];
    let rest = json!({ "answer_id": more["answer_id"], "at": cut["at"], "from": cut["from"] });
    let rest = answer(call(&project, "read_more", rest, &["--assistant"])).to_string();
    assert!(rest.contains(&format!("a_variable_with_a_long_name_{}\"", cut["from"])), "{rest:.500}");

    let refused = call(&project, "script_get_symbols", json!({ "file_path": "res://none.gd" }), &["--assistant"]);
    assert_eq!((refused.status.code(), text(&refused.stderr)), (Some(1), String::new()));
}

#[test]
fn first_calls_at_once_start_one_server() {
    let project = Project::empty();
    let start = |_| read_command(&project).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    for caller in Vec::from_iter((0..8).map(start)) {
        let run = caller.wait_with_output().unwrap();
        assert_eq!((run.status.code(), text(&run.stderr)), (Some(0), String::new()));
    }
    let server = only_server(&project);
    read(&project);
    assert_eq!(servers(&project), [server]);
}

#[test]
fn a_killed_server_is_replaced() {
    let project = Project::empty();
    read(&project);
    let killed = only_server(&project);
    kill(&killed);
    assert!(project.has_shell_session());
    read(&project);
    assert_ne!(only_server(&project), killed);
}

#[test]
fn a_server_with_nothing_to_lose_makes_way_for_other_settings_and_another_build() {
    let project = Project::empty();
    read(&project);
    let first = only_server(&project);
    answer(read_command(&project).env("GODOT_BIN", "other/godot").output().unwrap());
    wait_for_end(&first);
    let variable = format!("GODOT_BIN={}", project.outside("other/godot").display());
    assert!(Started::of(only_server(&project)).environment.contains(&variable.into()));

    let installed = project.install_didi();
    let upgraded_call = || {
        answer(
            project
                .command(&installed)
                .args(["call", "project_list_autoloads", "-p"])
                .arg(&project.root)
                .output()
                .unwrap(),
        )
    };
    upgraded_call();
    let older = only_server(&project);
    // Windows lets a running program be renamed, but not removed.
    fs::rename(&installed, project.outside("older")).unwrap();
    project.install_didi();
    // A copy on Windows keeps the time of its original.
    #[cfg(windows)]
    fs::File::options().write(true).open(&installed).unwrap().set_modified(std::time::SystemTime::now()).unwrap();
    upgraded_call();
    wait_for_end(&older);
    assert_eq!(Started::of(only_server(&project)).program, Some(installed));
}

#[cfg(unix)]
#[test]
fn the_server_ends_when_its_project_or_its_socket_is_deleted() {
    let project = Project::empty();
    read(&project);
    let first = only_server(&project);
    fs::remove_dir_all(&project.root).unwrap();
    project.write("project.godot", "config_version=5\n");
    read(&project);
    wait_for_end(&first);

    let second = only_server(&project);
    fs::remove_file(project.shell_file(".sock").unwrap()).unwrap();
    read(&project);
    wait_for_end(&second);

    let third = only_server(&project);
    fs::remove_dir_all(&project.root).unwrap();
    wait_for_end(&third);
    assert!(!project.root.exists());
}

#[cfg(target_os = "linux")]
#[test]
fn the_server_keeps_none_of_its_callers_pipes_or_signals() {
    let project = Project::empty();
    let mut shell = project.command("sh");
    shell.args(["-c", r#""$0" call project_list_autoloads -p "$1" 7>&1"#, crate::support::DIDI]).arg(&project.root);
    answer(shell.output().unwrap());
    let server = only_server(&project);
    let status = fs::read_to_string(format!("/proc/{server}/stat")).unwrap();
    let session_id = status.rsplit_once(')').unwrap().1.split_whitespace().nth(3).unwrap();
    assert_eq!(session_id, server.to_string());
}

#[cfg(unix)]
#[test]
fn an_interrupted_call_does_not_hold_up_the_next() {
    let project = Project::game();
    let long_run = json!({ "timeout_seconds": 120 });
    let mut caller = command(&project, "runtime_launch", &long_run, &[]).spawn().unwrap();
    let game = eventually("the game", || {
        project.descriptors().iter().find(|session| session["kind"] == "game").map(|game| game["pid"].as_pid())
    });
    let interrupted = std::time::Instant::now();
    crate::support::signal("INT", &caller.id());
    assert_eq!(caller.wait().unwrap().code(), Some(5));
    read(&project);
    wait_for_end(&game);
    assert!(interrupted.elapsed().as_secs() < 60);
}

#[cfg(unix)]
#[test]
fn where_no_server_can_listen_a_call_runs_alone_and_says_so() {
    let project = Project::empty();
    let too_long_for_a_socket = project.outside(&"long".repeat(30));
    let run = read_command(&project).env("DIDI_SESSION_DIR", too_long_for_a_socket).output().unwrap();
    assert!(text(&run.stderr).contains("this call runs alone"), "{run:?}");
    answer(run);
    assert!(!Started::all().iter().any(|process| process.has_word(&project.root)));
}

#[test]
fn a_wrong_flag_is_refused_with_or_without_a_server() {
    let project = Project::empty();
    for _ in 0..2 {
        let run = read_command(&project).args(["--toolsets", "debgu"]).output().unwrap();
        assert_eq!((run.status.code(), text(&run.stdout)), (Some(2), String::new()));
        assert!(text(&run.stderr).starts_with("Didi startup refused: there is no toolset"), "{run:?}");
        read(&project);
    }
}
