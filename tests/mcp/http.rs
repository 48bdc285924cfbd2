//! Who gets in over HTTP, and what one client can do to the others.

use std::{
    io::{BufRead, BufReader},
    net::SocketAddr,
    process::Stdio,
    time::Duration,
};

use didi_core::testkit::transports;
use didi_transport::{Http, HttpLimits};
use http_body_util::BodyExt;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::support::{Project, TOKEN, parse, send_http, text};

const HELLO: &str = r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}"#;
const PING: &str = r#"{"jsonrpc":"2.0","id":2,"method":"ping"}"#;

fn serve(limits: impl FnOnce(&mut HttpLimits)) -> SocketAddr {
    let http = Http::bind("127.0.0.1:0", TOKEN).unwrap().allow_host("studio.test").limits(limits);
    let address = http.address();
    tokio::spawn(async move { transports::server().serve(http).await });
    address
}

async fn status(to: SocketAddr, method: &str, headers: &[(&str, &str)], body: &str) -> u16 {
    send_http(to, method, headers, body.into()).await.status().as_u16()
}

async fn session(to: SocketAddr, headers: &[(&str, &str)]) -> String {
    send_http(to, "POST", headers, HELLO.into()).await.headers()["mcp-session-id"].to_str().unwrap().into()
}

/// The answer, or else the error's data.
async fn call(to: SocketAddr, headers: &[(&str, &str)], params: Value) -> Value {
    let request = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
    let body = send_http(to, "POST", headers, request.to_string()).await.collect().await.unwrap().to_bytes();
    let answer = parse(parse(&text(&body))["result"]["content"][0]["text"].as_str().unwrap());
    answer.get("error").map_or(&answer, |error| &error["data"]).clone()
}

/// All that comes back before the server hangs up.
async fn raw(to: SocketAddr, request: &str) -> String {
    let mut stream = TcpStream::connect(to).await.unwrap();
    let mut response = Vec::new();
    stream.write_all(request.as_bytes()).await.unwrap();
    stream.read_to_end(&mut response).await.ok();
    text(&response)
}

fn head(rest: &str) -> String {
    format!(
        "POST /mcp HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {TOKEN}\r\ncontent-type: application/json\r\n{rest}"
    )
}

#[tokio::test]
async fn a_request_needs_the_token_and_a_near_host_and_origin() {
    let address = serve(|_| {});
    for (header, value, expected) in [
        ("authorization", "", 401),
        ("authorization", "Bearer 0123456789abcdef-tokem", 401),
        ("authorization", TOKEN, 401),
        ("authorization", &format!("bearer  {TOKEN}"), 200),
        ("host", "rebound.test", 403),
        ("host", "localhost.rebound.test:80", 403),
        ("host", "LOCALHOST:1", 200),
        ("host", "[::1]:1", 200),
        ("host", "studio.test", 200),
        ("origin", "https://elsewhere.test", 403),
        ("origin", "http://192.0.2.1", 403),
        ("origin", "null", 403),
        ("origin", "http://localhost:5173", 200),
        ("origin", "https://studio.test", 200),
        ("content-type", "text/plain", 415),
        ("content-type", "application/json; charset=utf-8", 200),
        ("mcp-protocol-version", "1999-01-01", 400),
    ] {
        assert_eq!(status(address, "POST", &[(header, value)], HELLO).await, expected, "{header}: {value}");
    }
    assert!(Http::bind("127.0.0.1:0", "short").is_err());
}

#[tokio::test]
async fn an_oversized_or_stalled_request_is_refused_and_others_carry_on() {
    let address = serve(|limits| (limits.body_bytes, limits.stall) = (1000, Duration::from_millis(500)));
    let chunk = format!("3e9\r\n{}\r\n", " ".repeat(1001));
    let requests = [
        head("content-length: 1001\r\n\r\n"),
        head(&format!("transfer-encoding: chunked\r\n\r\n{chunk}")),
        head("content-length: 10\r\n\r\n{"),
        head(""),
    ];
    let bad = futures::future::join_all(requests.iter().map(|request| raw(address, request)));
    let (responses, good) = tokio::join!(bad, status(address, "POST", &[], HELLO));
    let statuses: Vec<_> = responses.iter().map(|response| response.get(9..12)).collect();
    assert_eq!((statuses, good), (vec![Some("413"), Some("413"), Some("408"), None], 200));
}

#[tokio::test]
async fn connections_and_clients_are_limited() {
    let address = serve(|limits| limits.connections = 2);
    let held = [TcpStream::connect(address).await.unwrap(), TcpStream::connect(address).await.unwrap()];
    assert!(raw(address, "").await.starts_with("HTTP/1.1 503"));
    drop(held);
    while raw(address, &head("connection: close\r\n\r\n")).await.get(9..12) != Some("400") {}

    let address = serve(|limits| limits.clients = 2);
    let listening = session(address, &[]).await;
    let idle = session(address, &[]).await;
    let _stream = send_http(address, "GET", &[("mcp-session-id", &listening)], String::new()).await;
    let newcomer = session(address, &[]).await;
    assert_eq!(status(address, "POST", &[("mcp-session-id", &idle)], PING).await, 404);
    assert_eq!(status(address, "POST", &[("mcp-session-id", &listening)], PING).await, 200);
    let _stream = send_http(address, "GET", &[("mcp-session-id", &newcomer)], String::new()).await;
    assert_eq!(status(address, "POST", &[], HELLO).await, 503);
    assert_eq!(status(address, "DELETE", &[("mcp-session-id", &newcomer)], "").await, 200);
    assert_eq!(status(address, "POST", &[], HELLO).await, 200);
}

#[tokio::test]
async fn a_stateless_client_has_state_only_under_a_name() {
    let address = serve(|_| {});
    let meta = json!({ "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {} });
    for (name, count) in [("", 1), ("", 1), ("ann", 1), ("bob", 1), ("ann", 2)] {
        let headers = [
            ("mcp-protocol-version", "2026-07-28"),
            ("mcp-method", "tools/call"),
            ("mcp-name", "count"),
            ("didi-client", name),
        ];
        assert_eq!(call(address, &headers, json!({ "name": "count", "_meta": meta })).await["result"], count, "{name}");
    }
}

#[tokio::test]
async fn the_command_keeps_its_token_and_each_client_chooses_its_own_session() {
    let project = Project::game();
    let _editor = project.open_editor();
    let mut server = project.didi_command(&["--http", "0"]).stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(server.stderr.take().unwrap()).lines().map(Result::unwrap);
    let announced = log.find(|line| line.contains("http://")).unwrap();
    let address: SocketAddr = announced.split('/').nth(2).unwrap().parse().unwrap();
    let token = project.read(".didi/http/token");
    assert!(address.ip().is_loopback() && !announced.contains(&token));
    #[cfg(unix)]
    assert_eq!(crate::support::mode_of(project.root.join(".didi/http/token")), 0o600);
    assert_eq!(status(address, "POST", &[], HELLO).await, 401);

    let bearer = ("authorization", &*format!("Bearer {token}"));
    let ann = session(address, &[bearer]).await;
    let bob = session(address, &[bearer]).await;
    let ask =
        async |who: &str, tool: &str| call(address, &[bearer, ("mcp-session-id", who)], json!({ "name": tool })).await;
    assert_eq!(ask(&ann, "runtime_get_session").await["connected"], true);
    assert_eq!(ask(&ann, "runtime_detach_session").await["detached"], true);
    assert_eq!(ask(&bob, "runtime_get_session").await["connected"], true);
    assert_eq!(ask(&ann, "runtime_get_session").await["code"], "not_connected");
    server.kill().and_then(|()| server.wait()).unwrap();
}
