//! The host's end. Threads read and write the sockets; the host takes requests when it is ready.

mod announce;
mod peer;

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use didi_core::{Error, Object, Result};
use interprocess::local_socket::{self, ListenerOptions, Stream, prelude::*};
use serde::Serialize;
use serde_json::value::RawValue;

use self::{announce::Published, peer::Peer};
use super::{Descriptor, Folders, Identity, Reply, wire::socket_name};

pub use self::announce::Announcement;
const MAX_CLIENTS: usize = 64;

/// Accepts servers and queues their requests. Dropping it withdraws the announcement, tells
/// waiting callers that their requests never started, and ends its threads.
pub struct Listener {
    descriptor: Arc<Descriptor>,
    requests: mpsc::Receiver<Queued>,
    closing: Arc<AtomicBool>,
    acceptor: Option<JoinHandle<()>>,
    published: Option<Published>,
}

struct Queued {
    peer: Arc<Peer>,
    id: u64,
    op: String,
    dry_run: bool,
    arguments: Box<RawValue>,
}

impl Listener {
    /// Starts listening, then announces the session in `folders`.
    pub fn start(announcement: Announcement, folders: &Folders) -> io::Result<Self> {
        let descriptor = Arc::new(announcement.describe(folders)?);
        let socket = ListenerOptions::new().name(socket_name(&descriptor.identity.endpoint)?).create_sync()?;
        let (queue, requests) = mpsc::channel();
        let closing = Arc::new(AtomicBool::new(false));
        let acceptor = thread::Builder::new().name("didi-accept".into()).spawn({
            let (descriptor, closing) = (Arc::clone(&descriptor), Arc::clone(&closing));
            move || accept(&socket, &descriptor, &queue, &closing)
        })?;
        let mut listener = Self { descriptor, requests, closing, acceptor: Some(acceptor), published: None };
        listener.published = Some(Published::write(&listener.descriptor, folders)?);
        Ok(listener)
    }

    /// The session, as announced.
    pub fn identity(&self) -> &Identity {
        &self.descriptor.identity
    }

    /// The next request, waiting for one until `deadline`. Taking it starts it: it can no longer
    /// be withdrawn.
    pub fn next(&self, deadline: Instant) -> Option<Request> {
        loop {
            let queued = self.requests.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok()?;
            if queued.peer.claim(queued.id) {
                return Some(Request { queued, answered: false });
            }
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.published = None;
        self.closing.store(true, Ordering::SeqCst);
        // A blocked `accept` is woken only by a connection.
        if socket_name(&self.descriptor.identity.endpoint).and_then(Stream::connect).is_ok() {
            self.acceptor.take().map(JoinHandle::join);
        }
    }
}

fn accept(
    socket: &local_socket::Listener,
    descriptor: &Arc<Descriptor>,
    queue: &mpsc::Sender<Queued>,
    closing: &AtomicBool,
) {
    let mut clients: Vec<peer::Served> = Vec::new();
    for stream in socket.incoming() {
        if closing.load(Ordering::SeqCst) {
            break;
        }
        clients.retain(|client| !client.has_left());
        match stream {
            Ok(stream) if clients.len() < MAX_CLIENTS => clients.extend(peer::serve(stream, descriptor, queue).ok()),
            Ok(stream) => peer::reject(&stream, &format!("it already serves {MAX_CLIENTS} clients")),
            // Most likely out of file descriptors, which spinning will not cure.
            Err(_) => thread::sleep(Duration::from_millis(100)),
        }
    }
    clients.into_iter().for_each(peer::Served::hang_up);
}

/// A call that has started. If it is dropped unanswered, the caller is told so.
pub struct Request {
    queued: Queued,
    answered: bool,
}

impl Request {
    /// The op's name.
    pub fn op(&self) -> &str {
        &self.queued.op
    }

    /// The op, as JSON.
    pub fn arguments(&self) -> &RawValue {
        &self.queued.arguments
    }

    /// Whether to answer with a plan and change nothing.
    pub fn is_dry_run(&self) -> bool {
        self.queued.dry_run
    }

    /// Whether the caller has stopped waiting. Work that can safely end early should.
    pub fn is_abandoned(&self) -> bool {
        self.queued.peer.abandoned.load(Ordering::Relaxed) == self.queued.id
    }

    /// Sends the answer. This never blocks: another thread turns it into JSON.
    pub fn reply(mut self, result: Result<impl Serialize + Send + 'static>, notes: Object) {
        self.answered = true;
        self.queued.peer.reply(self.queued.id, move || {
            let result = result.and_then(|answer| serde_json::value::to_raw_value(&answer).map_err(Error::internal));
            Reply { result, notes }
        });
    }
}

impl Drop for Request {
    fn drop(&mut self) {
        if !self.answered {
            let error =
                Error::internal("The host stopped in the middle of the call.").with("outcome", "unknown_outcome");
            self.queued.peer.reply(self.queued.id, || Reply { result: Err(error), notes: Object::new() });
        }
    }
}
