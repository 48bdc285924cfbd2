//! One connected server: a thread that reads its frames, and one that writes the answers.

use std::{
    collections::HashSet,
    io::{self, BufReader, Read, Write},
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering},
        mpsc,
    },
    thread::{self, JoinHandle},
    time::Duration,
};

use constant_time_eq::constant_time_eq;
use didi_core::{Error, Object, Remedy, Status};
use interprocess::local_socket::{Stream, prelude::*};

use super::queue::{Queue, Queued};
use crate::link::{
    Descriptor, Reply, lock,
    wire::{Call, HANDSHAKE_TIME, MAX_FRAME_BYTES, ToClient, ToHost, check_length, frame},
};

/// All that a stranger may send before the token is checked.
const MAX_HELLO_BYTES: usize = 1024;
const MAX_QUEUED: usize = 2048;
/// A client that reads nothing for this long is dropped.
const STALL_TIME: Duration = Duration::from_secs(5);

pub(super) struct Peer {
    pub pid: u32,
    /// Calls that have neither started nor been withdrawn. Whoever removes an id decides which.
    queued: Mutex<HashSet<u64>>,
    /// The last call that was withdrawn too late. Ids start at 1.
    pub abandoned: AtomicU64,
    /// `None` ends the writer.
    outbox: mpsc::Sender<Option<Unsent>>,
}

/// Made by the writer, so that a large answer costs the host's own thread nothing.
type Unsent = Box<dyn FnOnce() -> ToClient + Send>;

impl Peer {
    pub fn claim(&self, id: u64) -> bool {
        lock(&self.queued).remove(&id)
    }

    pub fn reply(&self, id: u64, reply: impl FnOnce() -> Reply + Send + 'static) {
        self.outbox.send(Some(Box::new(move || ToClient::Reply { id, reply: reply() }))).ok();
    }

    fn post(&self, message: ToClient) {
        self.outbox.send(Some(Box::new(|| message))).ok();
    }

    fn enqueue(&self, id: u64) -> bool {
        let mut queued = lock(&self.queued);
        queued.len() < MAX_QUEUED && queued.insert(id)
    }
}

pub(super) struct Served {
    stream: Arc<Stream>,
    thread: JoinHandle<()>,
}

impl Served {
    pub fn has_left(&self) -> bool {
        self.thread.is_finished()
    }

    pub fn hang_up(self) {
        if shut_down(&self.stream, std::net::Shutdown::Read) {
            self.thread.join().ok();
        }
    }
}

pub(super) fn serve(stream: Stream, descriptor: &Arc<Descriptor>, queue: &Arc<Queue>) -> io::Result<Served> {
    let stream = Arc::new(stream);
    let thread = thread::Builder::new().name("didi-read".into()).spawn({
        let (stream, descriptor, queue) = (Arc::clone(&stream), Arc::clone(descriptor), Arc::clone(queue));
        move || {
            if let Err(error) = admit(&stream, &descriptor, &queue) {
                reject(&stream, &error.to_string());
            }
            shut_down(&stream, std::net::Shutdown::Both);
        }
    })?;
    Ok(Served { stream, thread })
}

pub(super) fn reject(stream: &Stream, reason: &str) {
    send(stream, &ToClient::Rejected { reason: reason.into() }).ok();
}

fn admit(mut stream: &Stream, descriptor: &Descriptor, queue: &Queue) -> io::Result<()> {
    // Named pipes have no timeouts.
    stream.set_send_timeout(Some(STALL_TIME)).ok();
    stream.set_recv_timeout(Some(HANDSHAKE_TIME)).ok();
    match receive(&mut stream, MAX_HELLO_BYTES)? {
        ToHost::Hello { token, pid, exclusive } if constant_time_eq(token.as_bytes(), descriptor.token.as_bytes()) => {
            let _held = match queue.enter(pid, exclusive) {
                Ok(held) => held,
                Err(holder) => return send(stream, &ToClient::Locked { holder }),
            };
            stream.set_recv_timeout(None).ok();
            send(stream, &ToClient::Welcome(descriptor.identity.clone()))?;
            converse(stream, pid, queue)
        }
        _ => Err(io::Error::other("the token is wrong or missing")),
    }
}

fn converse(stream: &Stream, pid: u32, queue: &Queue) -> io::Result<()> {
    let (outbox, unsent) = mpsc::channel();
    let peer = Arc::new(Peer { pid, queued: Mutex::default(), abandoned: AtomicU64::new(0), outbox });
    thread::scope(|scope| {
        thread::Builder::new().name("didi-write".into()).spawn_scoped(scope, move || write_replies(stream, &unsent))?;
        let ended = read_calls(stream, &peer, queue);
        lock(&peer.queued).drain().for_each(|id| peer.post(ToClient::Withdrawn { id }));
        peer.outbox.send(None).ok();
        ended
    })
}

fn read_calls(stream: &Stream, peer: &Arc<Peer>, queue: &Queue) -> io::Result<()> {
    let mut input = BufReader::new(stream);
    loop {
        match receive(&mut input, MAX_FRAME_BYTES) {
            Ok(ToHost::Call(call)) if peer.enqueue(call.id) => queue.push(Queued { peer: Arc::clone(peer), call }),
            Ok(ToHost::Call(Call { id, .. })) => {
                let message = format!("The host already has {MAX_QUEUED} calls from this server waiting.");
                let error = Error::new(Status::RATE_LIMITED, message, Remedy::retry_after(Duration::from_secs(1)));
                peer.reply(id, || Reply { result: Err(error), notes: Object::new() });
            }
            Ok(ToHost::Withdraw { id }) if peer.claim(id) => peer.post(ToClient::Withdrawn { id }),
            Ok(ToHost::Withdraw { id }) => peer.abandoned.store(id, Ordering::Relaxed),
            Ok(ToHost::Hello { .. }) => {}
            Err(error) if error.kind() == io::ErrorKind::InvalidData => return Err(error),
            Err(_) => return Ok(()),
        }
    }
}

fn write_replies(stream: &Stream, unsent: &mpsc::Receiver<Option<Unsent>>) {
    while let Ok(Some(message)) = unsent.recv() {
        if send(stream, &message()).is_err() {
            shut_down(stream, std::net::Shutdown::Both);
            return;
        }
    }
}

fn send(mut stream: &Stream, message: &ToClient) -> io::Result<()> {
    stream.write_all(&frame(message)?)
}

fn receive(input: &mut impl Read, limit: usize) -> io::Result<ToHost> {
    let mut length = [0; size_of::<u32>()];
    input.read_exact(&mut length)?;
    let length = u32::from_le_bytes(length) as usize;
    check_length(length, limit)?;
    let mut body = vec![0; length];
    input.read_exact(&mut body)?;
    serde_json::from_slice(&body)
        .map_err(|_| io::Error::new(io::ErrorKind::InvalidData, "a frame is not a link message"))
}

/// Wakes a thread that is blocked on `stream`, and says whether the platform can.
#[cfg(unix)]
fn shut_down(Stream::UdSocket(socket): &Stream, side: std::net::Shutdown) -> bool {
    // It fails only on a socket that is already closed, where nothing is blocked.
    socket.inner().shutdown(side).ok();
    true
}

#[cfg(not(unix))]
fn shut_down(_: &Stream, _: std::net::Shutdown) -> bool {
    false
}
