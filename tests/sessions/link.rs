//! Discovery, with files that a crash or another program could leave behind, and the link through a mailbox.

use std::{
    fs,
    future::pending,
    process::{Command, Stdio},
    time::Instant,
};

use didi_core::{HostRequest, Object};
use didi_tools::scene::GetSelection;
use didi_transport::link::{Announcement, ConnectError, Folders, Link, Listener};
use serde_json::{Value, json};

use crate::support::{DIDI, Mcp, PATIENCE, Project, assert_holds, eventually, symlink, write};

#[test]
fn only_a_descriptor_that_is_proven_stale_is_removed() {
    let project = Project::empty();
    let folder = project.outside("sessions");
    let listener = Listener::start(Announcement::new("game", "/elsewhere"), &Folders::only(&folder)).unwrap();
    let plant = |letter: &str, changes: Value| {
        let mut descriptor = project
            .descriptors()
            .into_iter()
            .find(|found| found["session_id"] == listener.identity().session_id)
            .unwrap();
        descriptor["session_id"] = letter.repeat(32).into();
        descriptor.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        fs::write(folder.join(format!("{}.json", letter.repeat(32))), descriptor.to_string()).unwrap();
    };
    let mut ended = Command::new(DIDI).arg("--version").stdout(Stdio::null()).spawn().unwrap();
    ended.wait().unwrap();
    plant("a", json!({ "pid": ended.id() }));
    plant("b", json!({ "started_at_ms": 1000 }));
    plant("c", json!({ "schema_version": 2 }));
    plant("d", json!({ "kind": "x".repeat(70_000) }));
    fs::write(folder.join("torn.json"), "{\"schema_version\": 1, \"sess").unwrap();
    symlink(folder.join("torn.json"), folder.join("linked.json")).unwrap();

    let listed = project.serve(&[]).ok("runtime_list_sessions", json!({}));
    assert_eq!(listed["sessions"], json!([listener.identity()]));
    let problems = listed["diagnostics"].as_array().unwrap();
    assert_eq!(problems.len(), 5, "{problems:#?}");
    assert!(problems.iter().all(|problem| fs::symlink_metadata(problem["path"].as_str().unwrap()).is_ok()));
    assert!(!folder.join(format!("{}.json", "a".repeat(32))).exists());
}

#[test]
fn a_listener_that_closes_leaves_nothing_and_tells_its_callers() {
    let project = Project::empty();
    let folders = Folders::only(project.outside("sessions"));
    let listener = Listener::start(Announcement::new("editor", project.root.to_str().unwrap()), &folders).unwrap();
    let mut didi = project.serve(&[]);
    didi.ok("runtime_get_session", json!({}));
    didi.begin("editor_undo", json!({}));
    didi.request("ping", json!({}));
    drop(listener);
    let error = didi.outcome().unwrap_err();
    // A pipe cannot refuse a call that is on its way while it closes, so the caller cannot always know.
    let was_on_its_way = cfg!(windows) && error["data"]["code"] == "unknown_outcome";
    assert!(error["code"] == 503 || was_on_its_way, "{error:#}");
    assert_eq!(project.outside("sessions").read_dir().unwrap().count(), 0);
}

#[test]
fn two_editors_are_never_guessed_between() {
    let project = Project::empty();
    let folders = Folders::only(project.outside("sessions"));
    let editors = [(); 2]
        .map(|()| Listener::start(Announcement::new("editor", project.root.to_str().unwrap()), &folders).unwrap());
    let mut didi = project.serve(&["--auto-editor"]);
    assert_eq!(didi.refused("editor_undo", json!({}), "not_connected")["next_call"]["tool"], "runtime_list_sessions");
    let [chosen, _other] = editors;
    didi.ok("runtime_attach_session", json!({ "session_id": chosen.identity().session_id }));
    drop(chosen);
    didi.refused("runtime_get_session", json!({}), "live_session_ended");
}

#[tokio::test]
async fn a_mailbox_checks_the_token_withdraws_calls_and_leaves_nothing() {
    let project = Project::empty();
    // The host knows the project by another path, and has its socket where the server does not look.
    let alias = project.outside("alias");
    symlink(&project.root, &alias).unwrap();
    let folders = |side, root: &std::path::Path| Folders::only(project.outside(side)).with_mailbox(root.join("box"));
    let listener =
        Listener::start(Announcement::new("cad", alias.to_str().unwrap()), &folders("host", &alias).unwrap()).unwrap();
    let descriptor = folders("server", &project.root).unwrap().scan().sessions.remove(0);
    assert_eq!(descriptor.identity.project_path, project.root.to_str().unwrap());

    let mut forged = json!(descriptor);
    forged["token"] = "0".repeat(64).into();
    let refused = Link::connect(&serde_json::from_value(forged).unwrap()).await;
    assert!(matches!(refused, Err(ConnectError::Rejected(_))));

    let link = Link::connect(&descriptor).await.unwrap();
    let arguments = serde_json::value::to_raw_value(&0).unwrap();
    let request = HostRequest::of::<GetSelection>(&arguments);
    assert!(!link.call(&request, async {}).await.unwrap_err().may_have_run);
    assert!(listener.next(Instant::now()).is_none());

    // Its last reply outlasts it.
    let host =
        std::thread::spawn(move || listener.next(Instant::now() + PATIENCE).unwrap().reply(Ok(7), Object::new()));
    let (answered, unstarted) = tokio::join!(link.call(&request, pending()), link.call(&request, pending()));
    assert_eq!(answered.unwrap().result.unwrap().get(), "7");
    assert!(!unstarted.unwrap_err().may_have_run);
    host.join().unwrap();
    assert_eq!(project.root.join("box").read_dir().unwrap().count(), 0);
}

/// A server that sees neither the editor's socket nor, where namespaces are allowed, its pid or its paths.
fn serve_apart(project: &Project, flags: &[&str]) -> Mcp {
    const NAMESPACES: [&str; 2] = ["-Urpfm", "--mount-proc"];
    let mut command = project.didi_command(&[]);
    if Command::new("unshare").args(NAMESPACES).arg("true").output().is_ok_and(|tried| tried.status.success()) {
        let script =
            r#"mkdir -p "$2" && mount --bind "$1" "$2" && mount -t tmpfs none "$1" && shift && exec "$0" -p "$@""#;
        command = project.command("unshare");
        command.args(NAMESPACES).args(["sh", "-c", script, DIDI]).arg(&project.root).arg(project.outside("mounted"));
    }
    command.arg("--link-mailbox").args(flags).env("DIDI_SESSION_DIR", project.outside("apart"));
    Mcp::start(command).initialized()
}

#[test]
fn an_editor_is_driven_through_its_mailbox_until_it_is_killed() {
    let project = Project::game();
    project.write("project.godot", project.read("project.godot") + "\n[didi]\n\nlink/mailbox=true\n");
    let mut editor = project.open_editor();
    let mut holder = serve_apart(&project, &["--exclusive"]);
    let endpoint = holder.ok("editor_launch", json!({}))["session"]["endpoint"].take();
    assert!(endpoint.as_str().unwrap().starts_with("mailbox:"), "{endpoint}");
    // In namespaces, all servers have the pid 1.
    let mut didi = serve_apart(&project, &[]);
    let mut other = serve_apart(&project, &[]);
    didi.refused("runtime_get_session", json!({}), "locked");
    holder.finish();
    eventually("the end of the lock", || didi.call("runtime_get_session", json!({})).ok());

    didi.ok("scene_create", json!({ "scene_path": "res://far.tscn", "root_type": "Node" }));
    didi.add(".", "Timer", "Fuse", json!({ "wait_time": 2.5 }));
    didi.refused("project_move_file", json!({ "from": "res://far.tscn", "to": "res://near.tscn" }), "unsaved_changes");
    didi.ok("editor_save_scene", json!({}));
    assert!(project.read("far.tscn").contains("wait_time = 2.5"));

    didi.add_probe();
    other.get("Fuse", "wait_time");
    didi.begin("scene_set_property", write("Probe", "run", "OS.kill(OS.get_process_id())".into()));
    editor.process.wait().unwrap();
    // This request's file is still there, which proves that it never ran.
    let refusal = other.refused("scene_instantiate_node", json!({ "node_type": "Timer" }), "live_session_ended");
    assert_holds(&refusal, json!({ "outcome": "not_started", "engine": "gone" }));
    assert_holds(&didi.outcome().unwrap_err()["data"], json!({ "code": "unknown_outcome", "engine": "gone" }));
    assert_eq!(didi.ok("runtime_list_sessions", json!({}))["sessions"], json!([]));
    eventually("the clearing", || project.root.join(".didi/link").read_dir().unwrap().next().is_none().then_some(()));
}
