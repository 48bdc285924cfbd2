//! The one path that every tool call takes: accept the arguments, wait for its turn, preview or
//! confirm, run under guard, and dress the result.

mod arguments;
mod confirm;
mod envelope;
mod guard;
mod order;
mod repeats;
mod tokens;

use std::sync::{Arc, Mutex};

use serde_json::Value;

use self::{arguments::Arguments, confirm::Gate, order::Queue, repeats::Repeats};
pub use self::{
    confirm::Confirmation,
    envelope::{Answer, Failure},
};
pub(crate) use self::{
    confirm::{Approval, Question, Verdict},
    envelope::error_data,
    guard::guarded,
    tokens::{TOKEN_LIFETIME, Tokens},
};
use crate::{
    Context, Error, Object, Remedy, Result, Server, Session, SessionDescriptor, Status,
    context::{Caller, lock},
    registry::ToolEntry,
};

/// The most JSON that a read may answer with.
pub(crate) const MAX_RESPONSE_BYTES: usize = 8 << 20;

/// One request to run a tool.
#[derive(Clone, Default)]
pub(crate) struct Call {
    pub arguments: Value,
    pub caller: Caller,
    /// Whether a person can be asked to confirm.
    pub can_ask: bool,
    /// What the person said when they were.
    pub approval: Option<Approval>,
    /// Whether the client asked not to be told a session's descriptor twice.
    pub brief_session: bool,
}

/// How a call that did not fail ends.
pub(crate) enum Outcome<T = Answer> {
    Done(T),
    /// Nothing ran: a person must be asked first.
    Ask(Box<Question>),
}

/// One caller of a [`Server`]. Its calls take effect in the order in which they were started;
/// reads that follow one another run together.
pub struct Client {
    server: Server,
    queue: Mutex<Queue>,
    repeats: Mutex<Repeats>,
    described: Mutex<Option<Session>>,
}

impl Client {
    pub(crate) fn new(server: Server) -> Self {
        Self { server, queue: Mutex::default(), repeats: Mutex::default(), described: Mutex::default() }
    }

    /// Calls the tool `name`, exactly as an MCP client would.
    pub async fn call(&self, name: &str, arguments: Value) -> Result<Answer, Failure> {
        let (name, tool) = self.find(name).map_err(|error| Failure::bare(name, error))?;
        match self.run(name, tool, Call { arguments, ..Call::default() }).await? {
            Outcome::Done(answer) => Ok(answer),
            Outcome::Ask(_) => unreachable!("only a caller that offers to ask is told to"),
        }
    }

    pub(crate) fn find(&self, name: &str) -> Result<(&'static str, &Arc<ToolEntry>)> {
        let server = &self.server;
        match server.0.registry.tools.get_key_value(name) {
            Some((name, tool)) if server.offers(name, tool) => Ok((name, tool)),
            Some(_) => {
                let message = format!("The tool {name} is not in this server's profile.");
                let error = Error::new(Status::NOT_FOUND, message, Remedy::restart_with("--tools full"));
                Err(error.coded("unknown_tool").with("name", name).with("toolProfile", server.settings().profile))
            }
            None => {
                let error =
                    Error::new(Status::NOT_FOUND, format!("There is no tool named {name:.64}."), Remedy::field("name"));
                Err(error.coded("unknown_tool").suggesting(name, server.tools().map(|tool| tool.name)))
            }
        }
    }

    pub(crate) async fn run(
        &self,
        name: &'static str,
        tool: &Arc<ToolEntry>,
        mut call: Call,
    ) -> Result<Outcome, Failure> {
        let cx = Context::new(self.server.clone(), call.caller.clone());
        let fingerprint = repeats::fingerprint(name, &call.arguments);
        let result = match Arguments::accept(tool, call.arguments.take()) {
            Ok(arguments) => self.execute(name, tool, arguments, &call, &cx).await,
            Err(refusal) => Err(refusal),
        };
        let trail = std::mem::take(&mut *cx.trail());
        match lock(&self.repeats).observe(fingerprint, result) {
            Ok(Outcome::Ask(question)) => Ok(Outcome::Ask(question)),
            Ok(Outcome::Done((payload, confirmation))) => {
                let brief =
                    trail.session.as_ref().is_some_and(|session| tool.policy.live && self.is_known(session, &call));
                Ok(Outcome::Done(Answer::new(tool, payload, confirmation, trail, brief)))
            }
            Err(error) => Err(Failure::new(name, tool, error, trail)),
        }
    }

    async fn execute(
        &self,
        name: &'static str,
        tool: &Arc<ToolEntry>,
        arguments: Arguments,
        call: &Call,
        cx: &Context,
    ) -> Result<Outcome<(Object, Option<Confirmation>)>> {
        let mutates = tool.mutates && !arguments.dry_run;
        let turn = lock(&self.queue).join(mutates);
        let turn = turn.await;
        let exclusive = if mutates { Some(Arc::clone(&self.server.0.mutating).lock_owned().await) } else { None };

        let (policy, tool, work_cx) = (tool.policy, Arc::clone(tool), cx.clone());
        let (can_ask, approval) = (call.can_ask, call.approval.clone());
        guarded(cx, &policy, mutates, async move {
            // Held by the work itself, which may outlive a caller that has given up on it.
            let _held = (turn, exclusive);
            let (cx, invocation) = (&work_cx, (tool.decode)(&arguments.own)?);
            let gate = Gate { name, tool: &tool, arguments: &arguments, invocation: &*invocation, cx };
            if arguments.dry_run {
                return Ok(Outcome::Done((gate.dry_run().await?, None)));
            }
            let confirmation = match gate.admit(can_ask, approval).await? {
                Outcome::Done(confirmation) => confirmation,
                Outcome::Ask(question) => return Ok(Outcome::Ask(question)),
            };
            let mut payload = invocation.call(cx).await?;
            arguments.select_sections(&mut payload, policy.sections);
            if !mutates {
                envelope::check_size(&payload)?;
            }
            Ok(Outcome::Done((payload, confirmation)))
        })
        .await
    }

    /// Whether the client both has this session's descriptor and wants it left out.
    fn is_known(&self, session: &Session, call: &Call) -> bool {
        let described =
            lock(&self.described).replace(session.clone()).is_some_and(|last| last.descriptor == session.descriptor);
        let wants_brief = call.brief_session || self.server.settings().session_descriptor == SessionDescriptor::Once;
        wants_brief && (described || call.caller.session_id.is_some())
    }
}
