use std::{
    any::type_name,
    fmt,
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError},
    time::Duration,
};

use futures::future::BoxFuture;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, value::RawValue};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::{
    Attachment, Effect, Error, FollowUp, HostRequest, Object, Op, Plan, Remedy, Result, Server, Session, Status,
    ask::Dialogue,
    client_state::ClientState,
    pipeline::{Arguments, HeldLocks},
};

/// How much a [logged](Context::log) message matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LogLevel {
    /// Detail for whoever looks for a fault.
    Debug,
    /// The ordinary course of things.
    Info,
    /// Something may be wrong.
    #[serde(alias = "notice")]
    Warning,
    /// Something has failed.
    #[serde(alias = "critical", alias = "alert", alias = "emergency")]
    Error,
}

pub(crate) type LogSink = Arc<dyn Fn(LogLevel, &str) + Send + Sync>;
/// Receives the work done, the total if known, and a message.
pub(crate) type ProgressSink = Arc<dyn Fn(f64, Option<f64>, &str) + Send + Sync>;

/// What the caller brings to one call, besides arguments.
#[derive(Clone, Default)]
pub(crate) struct Caller {
    pub session_id: Option<String>,
    pub cancel: CancellationToken,
    pub progress: Option<ProgressSink>,
    pub log: Option<LogSink>,
    pub dialogue: Arc<Dialogue>,
    pub client: Arc<ClientState>,
}

/// What a call gathers on its way, for the pipeline to add to its answer.
#[derive(Default)]
pub(crate) struct Trail {
    pub session: Option<Session>,
    pub notes: Object,
    pub follow_up: Vec<FollowUp>,
    pub attachments: Vec<Attachment>,
    pub record: Object,
    pub short_form: Option<Object>,
}

impl Trail {
    /// A call may send several requests. A list in a later answer adds to the earlier one, which a host may send once.
    fn add_host_notes(&mut self, notes: Object) {
        for (name, note) in notes {
            match (self.notes.get_mut(&name), note) {
                (Some(Value::Array(earlier)), Value::Array(mut later)) => {
                    later.retain(|item| !earlier.contains(item));
                    earlier.extend(later);
                }
                (_, note) => {
                    self.notes.insert(name, note);
                }
            }
        }
    }
}

/// A tool's view of the server during one call.
#[derive(Clone)]
pub struct Context {
    shared: Arc<Shared>,
    /// False in a read, a plan, a resource and a prompt.
    may_change: bool,
}

impl fmt::Debug for Context {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Context").field("client", &self.client_id()).finish_non_exhaustive()
    }
}

struct Shared {
    server: Server,
    caller: Caller,
    deadline: Mutex<Instant>,
    trail: Mutex<Trail>,
    call_state: ClientState,
    locks: Mutex<HeldLocks>,
    interruptible: OnceLock<CancellationToken>,
    pinned_session: OnceLock<String>,
}

/// Locks data that a panic elsewhere cannot leave half-written.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Context {
    pub(crate) fn new(server: Server, caller: Caller) -> Self {
        let shared = Shared {
            server,
            caller,
            deadline: Mutex::new(Instant::now()),
            trail: Mutex::default(),
            call_state: ClientState::default(),
            locks: Mutex::default(),
            interruptible: OnceLock::new(),
            pinned_session: OnceLock::new(),
        };
        Self { shared: Arc::new(shared), may_change: false }
    }

    pub(crate) fn allowing_changes(&self, may_change: bool) -> Self {
        Self { shared: Arc::clone(&self.shared), may_change }
    }

    /// The same call, for changes that are not its effect, such as bringing a cache up to date or driving a
    /// process that it has started. Even a read may make those, unless the server is read-only.
    #[must_use]
    pub fn housekeeping(&self) -> Self {
        self.allowing_changes(!self.is_read_only())
    }

    /// Refuses `change` in a read or a plan. [`send`](Self::send) checks this of every mutation, and whatever
    /// else makes changes for tools should too.
    pub fn check_may_change(&self, change: &str) -> Result<()> {
        if self.may_change {
            return Ok(());
        }
        let message = format!("A call that only reads or previews has tried to {change}. Nothing was changed.");
        let remedy =
            Remedy::none("The tool needs the effect `Write` or `Destroy`, and must change nothing in its plan.");
        Err(Error::new(Status::FORBIDDEN, message, remedy).coded("undeclared_effect"))
    }

    /// Lets the client's next call overtake this one, if its tool [interrupts](crate::Policy::interrupts).
    /// Call it before a wait that such a tool can end.
    pub fn allow_interruption(&self) {
        if let Some(interruptible) = self.shared.interruptible.get() {
            interruptible.cancel();
        }
    }

    pub(crate) fn begin_turn(&self, interruptible: CancellationToken) {
        self.shared.interruptible.get_or_init(|| interruptible);
    }

    pub(crate) fn held_locks(&self) -> &Mutex<HeldLocks> {
        &self.shared.locks
    }

    /// The value of this type that is kept for this call. Its tool, host, middleware and journals share it.
    pub fn call_state<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        self.shared.call_state.value()
    }

    /// The value of this type that was given to [`ServerBuilder::state`](crate::ServerBuilder::state).
    pub fn state<T: Send + Sync + 'static>(&self) -> Result<&T> {
        self.shared
            .server
            .state()
            .ok_or_else(|| Error::internal(format!("The server was built without a {}.", type_name::<T>())))
    }

    /// Tells the caller from every other client, of any server: the name that it gave, and a random part.
    pub fn client_id(&self) -> &str {
        self.shared.caller.client.id()
    }

    /// The value of this type that is kept for the caller, for as long as it is connected.
    pub fn client_state<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        self.shared.caller.client.value()
    }

    /// Adds the members of `facts` to the answer, or to the error's data.
    pub fn note(&self, facts: impl serde::Serialize) {
        self.trail().notes.extend(crate::members(facts));
    }

    /// Tells the client how far the call has got. `done` must rise each time.
    pub fn progress(&self, done: f64, total: Option<f64>, message: &str) {
        if let Some(report) = &self.shared.caller.progress {
            report(done, total, message);
        }
    }

    /// Sends `message` to a client that has asked for those of this level.
    pub fn log(&self, level: LogLevel, message: &str) {
        if let Some(log) = &self.shared.caller.log {
            log(level, message);
        }
    }

    /// Completes when the client withdraws the call.
    ///
    /// A read is then dropped. A mutation runs on, so that it is never left half done; it can watch
    /// this and stop where that is safe.
    pub async fn cancelled(&self) {
        self.shared.caller.cancel.cancelled().await;
    }

    /// Whether the client has withdrawn the call.
    pub fn is_cancelled(&self) -> bool {
        self.shared.caller.cancel.is_cancelled()
    }

    /// Moves the deadline, if need be, so that at least `time` is left.
    pub fn allow(&self, time: Duration) {
        let mut deadline = lock(&self.shared.deadline);
        *deadline = (*deadline).max(Instant::now() + time);
    }

    /// Adds a step to the answer's `follow_up`.
    pub fn follow_up(&self, step: FollowUp) {
        self.trail().follow_up.push(step);
    }

    /// Adds a picture, a sound or a file to the answer.
    pub fn attach(&self, attachment: Attachment) {
        self.trail().attachments.push(attachment);
    }

    /// Tells the server's [`Journal`](crate::Journal) what this call changed. A member replaces one that was given before.
    pub fn record(&self, change: Object) {
        self.trail().record.extend(change);
    }

    /// Withdraws what [`record`](Self::record) was given, for a call that has taken its change back.
    pub fn forget_record(&self) {
        self.trail().record.clear();
    }

    /// Reads `arguments` as a call of `tool` would be read, for a tool that passes calls on.
    pub fn accept(&self, tool: &str, arguments: Object) -> Result<Object> {
        let (_, tool) = self.shared.server.find(tool)?;
        Arguments::accept_plain(&tool, arguments)
    }

    /// The id of the session that the client named for this call, if it named one.
    pub fn named_session(&self) -> Option<&str> {
        self.shared.caller.session_id.as_deref().or(self.shared.pinned_session.get().map(String::as_str))
    }

    /// Keeps the rest of the call in one session, as if the client had named it.
    pub(crate) fn pin_session(&self, id: String) {
        self.shared.pinned_session.get_or_init(|| id);
    }

    /// The host session that [`send`](Self::send) would reach now.
    pub async fn session(&self) -> Option<Session> {
        self.shared.server.host()?.session(self).await
    }

    /// Runs `op` in the host. A read or a plan cannot send a mutation.
    pub async fn send<O: Op>(&self, op: &O) -> Result<O::Output> {
        self.exchange(op.session_id().or(self.named_session()), op, false).await
    }

    /// Runs `op` in the session with this id, whichever one the client has chosen.
    pub async fn send_to<O: Op>(&self, session_id: &str, op: &O) -> Result<O::Output> {
        self.exchange(Some(session_id), op, false).await
    }

    /// Asks the host what `op` would change.
    pub async fn preview<O: Op>(&self, op: &O) -> Result<Plan> {
        self.exchange(op.session_id().or(self.named_session()), op, true).await
    }

    async fn exchange<O: Op, T: DeserializeOwned>(&self, session_id: Option<&str>, op: &O, dry_run: bool) -> Result<T> {
        let mutates = O::Effect::MUTATES && !dry_run;
        if mutates {
            self.check_may_send(O::NAME)?;
        }
        op.check()?;
        let arguments = serde_json::value::to_raw_value(op).map_err(Error::internal)?;
        let request = HostRequest {
            dry_run,
            mutates,
            session_id,
            extra_time: op.extra_time(),
            client: self.client_id(),
            ..HostRequest::of::<O>(&arguments)
        };
        let answer = self.deliver(request).await?;
        read_answer(O::NAME, &answer)
    }

    fn check_may_send(&self, op: &str) -> Result<()> {
        self.check_may_change(&format!("send {op}"))
    }

    /// The part of an exchange that is the same for every request, and so is compiled once.
    fn deliver<'a>(&'a self, request: HostRequest<'a>) -> BoxFuture<'a, Result<Box<RawValue>>> {
        Box::pin(async move {
            let host = self.shared.server.host().ok_or_else(|| {
                let remedy = Remedy::restart_with("a server that has a live link to a project");
                let message = format!("{} needs a live session, and this server has no way to one.", request.op);
                let code = self.server().settings().host_terms.map_or("no_host", |terms| terms.no_host_code);
                Error::new(Status::NOT_CONNECTED, message, remedy).coded(code).retryable(false)
            })?;
            let exchange = host.send(request, self).await;
            let mut trail = self.trail();
            trail.session = exchange.session;
            trail.add_host_notes(exchange.notes);
            exchange.result
        })
    }

    pub(crate) fn server(&self) -> &Server {
        &self.shared.server
    }

    pub(crate) fn caller(&self) -> &Caller {
        &self.shared.caller
    }

    pub(crate) fn deadline(&self) -> Instant {
        *lock(&self.shared.deadline)
    }

    pub(crate) fn trail(&self) -> MutexGuard<'_, Trail> {
        lock(&self.shared.trail)
    }
}

fn read_answer<T: DeserializeOwned>(op: &str, answer: &RawValue) -> Result<T> {
    // The host bounds its own answers, and a tree of 64 levels nests deeper than the default allows.
    let mut json = serde_json::Deserializer::from_str(answer.get());
    json.disable_recursion_limit();
    T::deserialize(&mut json).map_err(|error| unreadable(op, &error))
}

fn unreadable(op: &str, error: &serde_json::Error) -> Error {
    Error::internal(format!("The host ran {op}, but its answer is unreadable: {error}"))
}
