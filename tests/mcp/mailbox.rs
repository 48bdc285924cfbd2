//! MCP through a folder, with the files that another program, or a dead one, could put there.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
    time::Duration,
};

use didi_core::{Context, Result, Server, Tool, Write};
use didi_transport::{MAX_LINE_BYTES, mailbox::Mailbox};
use futures::future::join_all;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::support::{Mcp, Project, eventually, parse, symlink};

const PATIENCE: Duration = Duration::from_secs(2);
const HELLO: &str = r#"{"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "tests", "version": "0"}}}"#;

/// Count this call, after a wait.
#[derive(Deserialize, JsonSchema)]
struct Count {
    /// How long to hold up the server's only thread.
    block_ms: u64,
}

#[derive(Serialize, JsonSchema)]
struct Counted {
    calls: u32,
}

impl Tool for Count {
    const NAME: &'static str = "count";
    type Effect = Write;
    type Output = Counted;

    async fn call(self, cx: &Context) -> Result<Counted> {
        std::thread::sleep(Duration::from_millis(self.block_ms));
        Ok(Counted { calls: cx.state::<Arc<AtomicU32>>()?.fetch_add(1, Ordering::SeqCst) + 1 })
    }
}

fn count(id: u32, block_ms: u64) -> String {
    let params = json!({ "name": "count", "arguments": { "block_ms": block_ms } });
    json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params }).to_string()
}

fn runtime() -> Runtime {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap()
}

/// Serves on a thread of its own, until the result is dropped.
fn serve(mailbox: &Mailbox, calls: &Arc<AtomicU32>) -> impl Drop + use<> {
    let server = Server::builder("counter", "1").tool::<Count>().state(Arc::clone(calls)).build().unwrap();
    let clients = mailbox.listen().unwrap();
    let (running, stopped) = tokio::sync::oneshot::channel::<()>();
    std::thread::spawn(move || {
        runtime().block_on(async {
            tokio::select! {
                served = server.serve(clients) => served.unwrap(),
                _ = stopped => {}
            }
        });
    });
    running
}

/// A client that has only `docs/sdk/mailbox.md` to go by.
struct ByHand(PathBuf, u64);

impl ByHand {
    fn new(mailbox: &Path, digit: &str) -> Self {
        let mut client = Self(mailbox.join(format!("client-{}", digit.repeat(32))), 0);
        fs::create_dir(&client.0).unwrap();
        client.beat();
        client
    }

    fn beat(&mut self) {
        self.1 += 1;
        fs::write(self.0.join("client.beat"), self.1.to_string()).unwrap();
    }

    fn request(&self, number: u32) -> PathBuf {
        self.0.join(format!("{number}.request"))
    }

    fn reply(&mut self, number: u32) -> String {
        let file = self.0.join(format!("{number}.reply"));
        eventually("a reply", || {
            self.beat();
            fs::read_to_string(&file).ok()
        })
    }
}

#[test]
fn two_servers_never_both_run_a_request() {
    let folder = tempfile::tempdir().unwrap();
    let calls = Arc::default();
    let mailbox = Mailbox::open(&folder).unwrap();
    let _servers = [serve(&mailbox, &calls), serve(&mailbox, &calls)];
    let converse = async |_| {
        let mut client = mailbox.connect().await.unwrap();
        for message in [HELLO.into()].into_iter().chain((1..=20).map(|id| count(id, 0))) {
            client.send(message).await.unwrap();
        }
        for id in 0..=20 {
            let reply: Value = serde_json::from_slice(&client.receive().await.unwrap().unwrap()).unwrap();
            assert!(reply["id"] == id && reply["result"].is_object(), "{reply}");
        }
    };
    runtime().block_on(join_all((0..8).map(converse)));
    assert_eq!(calls.load(Ordering::SeqCst), 8 * 20);
}

#[test]
fn a_bad_file_is_set_aside_and_the_next_is_served() {
    let folder = tempfile::tempdir().unwrap();
    let calls = Arc::default();
    let _server = serve(&Mailbox::open(&folder).unwrap(), &calls);
    let mut client = ByHand::new(folder.path(), "a");
    fs::write(folder.path().join("elsewhere"), count(1, 0) + "\n").unwrap();
    fs::write(client.request(1), HELLO.to_owned() + "\n").unwrap();
    fs::write(client.request(2), count(1, 0)).unwrap();
    symlink(folder.path().join("elsewhere"), client.request(3)).unwrap();
    fs::File::create(client.request(4)).unwrap().set_len(2 * MAX_LINE_BYTES as u64).unwrap();
    fs::write(client.request(5), count(2, 0) + "\n").unwrap();
    fs::write(client.request(6), "end\n").unwrap();

    for (number, reason) in [(2, "newline"), (3, "regular file"), (4, "limit")] {
        let refusal = parse(&client.reply(number));
        assert!(refusal["error"]["message"].as_str().unwrap().contains(reason), "{refusal}");
        assert!(client.request(number).with_added_extension("refused").exists());
    }
    assert_eq!(parse(&client.reply(5))["result"]["structuredContent"]["calls"], 1);
    assert_eq!(client.reply(6), "end\n");
}

#[test]
fn what_a_dead_client_left_is_cleared_away_and_never_run() {
    let folder = tempfile::tempdir().unwrap();
    let calls = Arc::<AtomicU32>::default();
    let dead = ByHand::new(folder.path(), "d");
    let foreign = folder.path().join("client-notes");
    fs::write(dead.request(1), HELLO.to_owned() + "\n").unwrap();
    fs::write(dead.request(2), count(1, 0) + "\n").unwrap();
    fs::create_dir(&foreign).unwrap();
    let _server = serve(&Mailbox::open(&folder).unwrap().patience(PATIENCE), &calls);
    eventually("the clearing", || (!dead.0.exists()).then_some(()));
    assert!(foreign.exists() && calls.load(Ordering::SeqCst) == 0);
}

#[test]
fn a_slow_server_is_waited_for_and_a_dead_one_is_not() {
    let folder = tempfile::tempdir().unwrap();
    let calls = Arc::default();
    let slow = folder.path().join("slow");
    let dead = folder.path().join("dead");
    let [slow_mailbox, dead_mailbox] = [&slow, &dead].map(|folder| Mailbox::open(folder).unwrap().patience(PATIENCE));
    let _server = serve(&Mailbox::open(&slow).unwrap(), &calls);
    let waits = async {
        let mut client = slow_mailbox.connect().await.unwrap();
        client.send(HELLO).await.unwrap();
        client.receive().await.unwrap();
        client.send(count(1, 3500)).await.unwrap();
        assert!(client.receive().await.unwrap().is_some_and(|_| calls.load(Ordering::SeqCst) == 1));
    };
    let gives_up = async {
        let error = dead_mailbox.connect().await.unwrap().receive().await.unwrap_err();
        assert_eq!(error.to_string(), "the server's heartbeat has stopped");
    };
    std::thread::scope(|scope| {
        // All that is left of a server that dies just after its claim.
        scope.spawn(|| {
            let client = eventually("a client", || dead.read_dir().unwrap().flatten().next());
            fs::write(client.path().join("claim"), "").unwrap();
        });
        runtime().block_on(async { tokio::join!(waits, gives_up) });
    });
    assert_eq!(dead.read_dir().unwrap().count(), 0);
}

#[cfg(unix)]
#[test]
fn a_folder_that_anyone_may_write_to_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    crate::support::set_mode(&folder, 0o777);
    assert!(Mailbox::open(&folder).unwrap_err().to_string().contains("chmod o-w"));
}

#[test]
fn the_command_serves_a_mailbox_and_relays_to_it() {
    let project = Project::empty();
    let mailbox = project.outside("mailbox");
    let mut server = Mcp::start(project.didi_command(&["--mailbox", mailbox.to_str().unwrap()]));
    let mut relay = Mcp::start(project.didi_command(&["connect", "--mailbox", mailbox.to_str().unwrap()]));
    let talk = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        relay.send_bytes(format!("{HELLO}\n").as_bytes());
        assert_eq!(relay.receive()["result"]["serverInfo"]["name"], "didi");
        relay.begin("runtime_list_sessions", json!({}));
        relay.finish();
        relay.outcome()
    }));
    server.kill();
    assert_eq!(talk.unwrap().unwrap()["sessions"], json!([]));
    assert_eq!(mailbox.read_dir().unwrap().count(), 0);
}
