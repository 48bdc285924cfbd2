//! The host's end. Threads read and write the sockets; the host takes requests when it is ready.

mod announce;
mod peer;
mod queue;

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use didi_core::{Error, Object, Result};
use interprocess::local_socket::{self, ListenerOptions, Stream, prelude::*};
use serde::Serialize;
use serde_json::{Value, value::RawValue};

use self::{
    announce::Published,
    queue::{Queue, Queued},
};
use super::{
    Descriptor, Folders, Identity, Reply,
    wire::{locked_by, socket_name},
};

pub use self::announce::Announcement;
const MAX_CLIENTS: usize = 64;

/// Accepts servers and queues their requests. Dropping it withdraws the announcement, tells
/// waiting callers that their requests never started, and ends its threads.
pub struct Listener {
    descriptor: Arc<Descriptor>,
    requests: Arc<Queue>,
    closing: Arc<AtomicBool>,
    acceptor: Option<JoinHandle<()>>,
    published: Option<Published>,
}

impl Listener {
    /// Starts listening, then announces the session in `folders`.
    pub fn start(announcement: Announcement, folders: &Folders) -> io::Result<Self> {
        let descriptor = Arc::new(announcement.describe(folders)?);
        let socket = ListenerOptions::new().name(socket_name(&descriptor.identity.endpoint)?).create_sync()?;
        let requests = Arc::<Queue>::default();
        let closing = Arc::new(AtomicBool::new(false));
        let acceptor = thread::Builder::new().name("didi-accept".into()).spawn({
            let (descriptor, queue, closing) = (Arc::clone(&descriptor), Arc::clone(&requests), Arc::clone(&closing));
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
            let queued = self.requests.pop(deadline)?;
            if !queued.peer.claim(queued.call.id) {
                continue;
            }
            let request = Request { queued, answered: false };
            match self.requests.enter(request.queued.peer.pid, false) {
                Ok(_) => return Some(request),
                Err(holder) => request.reply(Err::<(), _>(locked_by(holder)), Object::new()),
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

fn accept(socket: &local_socket::Listener, descriptor: &Arc<Descriptor>, queue: &Arc<Queue>, closing: &AtomicBool) {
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
        &self.queued.call.op
    }

    /// The id of the client that it is for.
    pub fn client(&self) -> &str {
        &self.queued.call.client
    }

    /// What the host has asked to be reminded of in that client's requests.
    pub fn memo(&self) -> Option<&Value> {
        self.queued.call.memo.as_ref()
    }

    /// The op, as JSON.
    pub fn arguments(&self) -> &RawValue {
        &self.queued.call.arguments
    }

    /// Whether to answer with a plan and change nothing.
    pub fn is_dry_run(&self) -> bool {
        self.queued.call.dry_run
    }

    /// Whether the caller has stopped waiting. Work that can safely end early should.
    pub fn is_abandoned(&self) -> bool {
        self.queued.peer.abandoned.load(Ordering::Relaxed) == self.queued.call.id
    }

    /// Sends the answer. This never blocks: another thread turns it into JSON.
    pub fn reply(mut self, result: Result<impl Serialize + Send + 'static>, notes: Object) {
        self.answered = true;
        self.queued.peer.reply(self.queued.call.id, move || {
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
            self.queued.peer.reply(self.queued.call.id, || Reply { result: Err(error), notes: Object::new() });
        }
    }
}
