//! The transports and the link that stay on one machine. On Windows, a socket here is a named pipe.

use std::{
    future::pending,
    path::Path,
    thread,
    time::{Duration, Instant},
};

use didi_core::{Connection, HostRequest, Object, Op, Policy, Read, Transport, testkit::transports};
use didi_transport::{
    LocalSocket,
    link::{Announcement, ConnectError, Descriptor, Folders, Link, Listener},
    mailbox::Mailbox,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{json, value::RawValue};
use tempfile::TempDir;

async fn check(transport: impl Transport + 'static, connect: impl AsyncFn() -> Connection) {
    tokio::spawn(async move { transports::server().serve(transport).await });
    transports::check_one_client(connect().await).await;
    transports::check_several_clients(connect).await;
}

#[tokio::test]
async fn memory_passes_the_suite() {
    let (transport, connector) = didi_transport::memory();
    check(transport, async || connector.connect().unwrap()).await;
}

#[tokio::test]
async fn the_socket_passes_the_suite() {
    let folder = tempfile::tempdir().unwrap();
    let name = folder.path().file_name().unwrap();
    let path = if cfg!(windows) { Path::new(r"\\.\pipe") } else { folder.path() }.join(name);
    check(LocalSocket::bind(&path).unwrap(), async || LocalSocket::connect(&path).await.unwrap()).await;
}

#[tokio::test]
async fn the_mailbox_passes_the_suite() {
    let folder = tempfile::tempdir().unwrap();
    let open = || Mailbox::open(folder.path()).unwrap();
    check(open().listen().unwrap(), async || open().connect().await.unwrap().into()).await;
}

fn host(home: &TempDir) -> (Listener, Descriptor) {
    let folders = Folders::only(home.path().join("sessions"));
    let listener = Listener::start(Announcement::new("editor", "/elsewhere"), &folders).unwrap();
    (listener, folders.scan().sessions.remove(0))
}

/// A request to pass along. The link never reads it.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Count {}

impl Op for Count {
    const NAME: &'static str = "count";
    const POLICY: Policy = Policy::live(&["editor"]);
    type Effect = Read;
    type Output = Self;
}

fn request_of(client: &str) -> HostRequest<'_> {
    let mut request = HostRequest::of::<Count>(RawValue::NULL);
    request.client = client;
    request
}

#[tokio::test]
async fn a_host_answers_only_a_client_with_its_token_and_leaves_nothing() {
    let home = tempfile::tempdir().unwrap();
    let (listener, descriptor) = host(&home);
    let mut forged = json!(descriptor);
    forged["token"] = "0".repeat(64).into();
    let refused = Link::connect(&serde_json::from_value(forged).unwrap()).await;
    assert!(matches!(refused, Err(ConnectError::Rejected(_))));

    let link = Link::connect(&descriptor).await.unwrap();
    let deadline = Instant::now() + Duration::from_secs(60);
    let host = thread::spawn(move || listener.next(deadline).unwrap().reply(Ok(7), Object::new()));
    let request = request_of("only");
    assert_eq!(link.call(&request, pending()).await.unwrap().result.unwrap().get(), "7");
    host.join().unwrap();
    assert!(link.call(&request, pending()).await.is_err());
    assert_eq!(home.path().join("sessions").read_dir().unwrap().count(), 0);
}

#[tokio::test]
async fn a_client_with_many_calls_waiting_does_not_hold_up_another() {
    let home = tempfile::tempdir().unwrap();
    let (listener, descriptor) = host(&home);
    for (client, count) in [("busy", 100), ("brief", 1)] {
        let link = &*Box::leak(Box::new(Link::connect(&descriptor).await.unwrap()));
        let request = request_of(client);
        let mut calls = Box::pin(futures::future::join_all((0..count).map(|_| link.call(&request, pending()))));
        assert!(futures::poll!(&mut calls).is_pending());
        // Its withdrawal is confirmed only after all that was sent before it has been queued.
        assert!(!link.call(&request, async {}).await.unwrap_err().may_have_run);
        std::mem::forget(calls);
    }
    let served: Vec<_> = (0..3).map(|_| listener.next(Instant::now()).unwrap().client().to_owned()).collect();
    assert_eq!(served, ["busy", "brief", "busy"]);
}
