//! This server as the debugger of the games that it launches, which is the only way to their script profiler.
//!
//! Godot has that profiler only if a debugger is there from the start. Its local debugger would print every warning and
//! halt at a stack overflow, so a game gets this one, which is told to halt at nothing. It only listens.

mod tally;
mod wire;

use std::{
    collections::HashMap,
    io::{self, BufReader},
    net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream},
    sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError},
    thread,
};

use didi_core::{Error, Result};
use tokio::{process::Command, sync::oneshot};

pub(crate) use self::tally::ScriptProfile;
use self::{tally::Tally, wire::Message};
use crate::requests::runtime::ProfileFunctions;

/// Far more than the games that a server runs at once.
const MAX_CONNECTIONS: usize = 256;

/// Nothing, where a sandbox allows no sockets.
static ADDRESS: LazyLock<Option<SocketAddr>> = LazyLock::new(|| listen().ok());
/// The calls that wait for a profile, by the token that their game will send ahead of it.
static WAITING: LazyLock<Mutex<Waiting>> = LazyLock::new(Mutex::default);

type Waiting = HashMap<String, oneshot::Sender<ScriptProfile>>;

fn waiting() -> MutexGuard<'static, Waiting> {
    WAITING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Makes this server the debugger of the game that `command` starts. Call it before any `--` is added.
pub(crate) fn attach_to(command: &mut Command) {
    if let Some(address) = *ADDRESS {
        command.args(["--remote-debug", &format!("tcp://{address}"), "--skip-breakpoints", "--ignore-error-breaks"]);
    }
}

fn listen() -> io::Result<SocketAddr> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let address = listener.local_addr()?;
    // A game that cannot connect would wait for seconds, and then log an error.
    TcpStream::connect(address)?;
    thread::Builder::new().name("didi-debugger".into()).spawn(move || accept(&listener))?;
    Ok(address)
}

fn accept(listener: &TcpListener) {
    let connections = Arc::new(());
    for stream in listener.incoming().flatten() {
        if Arc::strong_count(&connections) > MAX_CONNECTIONS {
            continue;
        }
        let counted = Arc::clone(&connections);
        let serve = move || {
            follow(stream);
            drop(counted);
        };
        thread::Builder::new().name("didi-debugged".into()).spawn(serve).ok();
    }
}

/// Reads a game's messages until it ends.
fn follow(stream: TcpStream) {
    let mut stream = BufReader::new(stream);
    let mut current: Option<(oneshot::Sender<ScriptProfile>, Tally)> = None;
    while let Ok(packet) = wire::read_packet(&mut stream) {
        let Some(message) = Message::decode(&packet) else { continue };
        if message.name == ProfileFunctions::START {
            let caller = message.data.first().and_then(|token| waiting().remove(token.as_text()?));
            current = caller.map(|caller| (caller, Tally::default()));
        }
        if let Some((_, tally)) = &mut current {
            tally.enter(&message);
        }
        if let Some((caller, tally)) = current.take_if(|_| message.name == tally::LAST_MESSAGE) {
            caller.send(tally.finish()).ok();
        }
    }
}

/// A profile that a game is about to be asked for.
pub(crate) struct AwaitedProfile {
    token: String,
    receiver: oneshot::Receiver<ScriptProfile>,
}

impl AwaitedProfile {
    pub(crate) fn new() -> Result<Self> {
        let token = format!("{:016x}", getrandom::u64().map_err(Error::internal)?);
        let (sender, receiver) = oneshot::channel();
        waiting().insert(token.clone(), sender);
        Ok(Self { token, receiver })
    }

    pub(crate) fn token(&self) -> &str {
        &self.token
    }

    /// Nothing, if the game ends first.
    pub(crate) async fn arrival(mut self) -> Option<ScriptProfile> {
        (&mut self.receiver).await.ok()
    }
}

impl Drop for AwaitedProfile {
    fn drop(&mut self) {
        waiting().remove(&self.token);
    }
}
