//! Discovery, with files that a crash or another program could leave behind.

use std::{fs, time::Instant};

use didi_core::HostRequest;
use didi_tools::scene::GetSelection;
use didi_transport::link::{Announcement, Folders, Link, Listener};
use serde_json::{Value, json};

use crate::support::Project;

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
    let mut ended = std::process::Command::new("true").spawn().unwrap();
    ended.wait().unwrap();
    plant("a", json!({ "pid": ended.id() }));
    plant("b", json!({ "started_at_ms": 1000 }));
    plant("c", json!({ "schema_version": 2 }));
    plant("d", json!({ "kind": "x".repeat(70_000) }));
    fs::write(folder.join("torn.json"), "{\"schema_version\": 1, \"sess").unwrap();
    std::os::unix::fs::symlink(folder.join("torn.json"), folder.join("linked.json")).unwrap();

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
    assert_eq!(
        (&error["code"], project.outside("sessions").read_dir().unwrap().count()),
        (&json!(503), 0),
        "{error:#}"
    );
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
async fn a_client_with_many_calls_waiting_does_not_hold_up_another() {
    let project = Project::empty();
    let listener =
        Listener::start(Announcement::new("editor", "/elsewhere"), &Folders::only(project.outside("sessions")))
            .unwrap();
    let descriptor = Folders::only(project.outside("sessions")).scan().sessions.remove(0);
    let arguments = serde_json::value::to_raw_value(&json!({})).unwrap();

    for (client, count) in [("busy", 100), ("brief", 1)] {
        let (link, mut request) =
            (Link::connect(&descriptor).await.unwrap(), HostRequest::of::<GetSelection>(&arguments));
        request.client = client;
        let link = &*Box::leak(Box::new(link));
        let mut calls =
            Box::pin(futures::future::join_all((0..count).map(|_| link.call(&request, std::future::pending()))));
        assert!(futures::poll!(&mut calls).is_pending());
        // Its withdrawal is confirmed only after all that was sent before it has been queued.
        assert!(!link.call(&request, async {}).await.unwrap_err().may_have_run);
        std::mem::forget(calls);
    }
    let served: Vec<_> = (0..3).map(|_| listener.next(Instant::now()).unwrap().client().to_owned()).collect();
    assert_eq!(served, ["busy", "brief", "busy"]);
}
