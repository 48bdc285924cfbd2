//! Stdio and HTTP against the shared suite, the flags that choose a transport, and the examples of the SDK.

use std::process::{Command, Stdio};

use didi_core::testkit::transports;
use didi_transport::Http;
use serde_json::json;

use crate::support::{Mcp, Project, TOKEN, connect_http, example, text};

#[tokio::test]
async fn stdio_passes_the_suite() {
    let mut server = tokio::process::Command::new(example("conformance"));
    let mut server = server.arg("stdio").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let connection = didi_transport::lines(server.stdout.take().unwrap(), server.stdin.take().unwrap());
    transports::check_one_client(connection).await;
    assert!(server.wait().await.unwrap().success());
}

#[tokio::test]
async fn http_passes_the_suite() {
    let http = Http::bind("127.0.0.1:0", TOKEN).unwrap();
    let address = http.address();
    tokio::spawn(async move { transports::server().serve(http).await });
    transports::check_one_client(connect_http(address)).await;
    transports::check_several_clients(async || connect_http(address)).await;
}

#[test]
fn a_socket_replaces_only_a_dead_one_and_is_reached_through_connect() {
    let project = Project::empty();
    let socket = project.socket();
    let flags = ["--socket", socket.to_str().unwrap(), "--log-level", "error"];
    // A pipe is no file.
    if cfg!(unix) {
        std::fs::write(&socket, "mine").unwrap();
        assert_eq!(project.didi(&flags).status.code(), Some(2));
        assert_eq!(std::fs::read_to_string(&socket).unwrap(), "mine");
        std::fs::remove_file(&socket).unwrap();
    }

    for _ in 0..2 {
        let mut server = project.didi_command(&flags).spawn().unwrap();
        project.wait_for_socket();
        assert_eq!(project.didi(&flags).status.code(), Some(2));
        let mut didi = Mcp::start(project.didi_command(&["connect", flags[0], flags[1]])).initialized();
        didi.begin("project_list_autoloads", json!({}));
        didi.end_input();
        assert!(didi.outcome().is_ok());
        didi.finish();
        server.kill().and_then(|()| server.wait()).unwrap();
    }
}

#[test]
fn the_examples_of_embedding_and_of_a_custom_transport_run() {
    for (name, expected) in [
        ("embedding", &["running add_points\nscore 5\nrefused: ", r#""structuredContent":{"score":7}"#][..]),
        ("custom_transport", &["passes the suite"]),
    ] {
        let run = Command::new(example(name)).output().unwrap();
        assert!(run.status.success() && expected.iter().all(|part| text(&run.stdout).contains(part)), "{run:?}");
    }
}
