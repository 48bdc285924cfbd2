//! Runs requests one at a time, each to its end.

use std::{
    cell::Cell,
    io,
    panic::{AssertUnwindSafe, catch_unwind},
    rc::Rc,
    task::{Context, Poll, Waker},
    time::{Duration, Instant},
};

use didi_core::{Error, Object, Result, members};
use didi_tools::{
    disk::BEHIND_DISK,
    editor::Effects,
    runtime::{FRAME_NOTE, Level},
};
use didi_transport::link::{Identity, Listener, Request};

use super::{
    announce::{self, Role},
    halt::HaltWatch,
    status,
};
use crate::{
    base::{
        clock, effects, frames,
        log_tap::{self, LogTap},
        own_log,
        planned::Work,
    },
    editor::{activity, agent_activity, backup, catch_up, clients},
    handlers::{self, game},
    router::{Answer, Router},
};

/// What a frame with no idle time gives to requests that are already waiting.
const BUSY_FRAME_SHARE: Duration = Duration::from_millis(2);

/// The requests. They can be answered from here even while a handler is on the stack.
pub(super) struct RequestQueue {
    /// Before the listener, so that its caller is answered before the link closes.
    pub current: Cell<Option<Request>>,
    pub listener: Listener,
}

pub(super) struct Service {
    work: Option<Work<Answer>>,
    _halt_watch: Option<HaltWatch>,
    queue: Rc<RequestQueue>,
    router: Router,
    role: Role,
    _log: LogTap,
}

impl Service {
    pub(super) fn start(role: Role) -> io::Result<Self> {
        let router = handlers::all(role == Role::Game).map_err(io::Error::other)?;
        let log = LogTap::install().map_err(io::Error::other)?;
        let listener = Listener::start(role.announcement(), &announce::folders()?)?;
        own_log::note(Level::Info, &format!("Listening as session {}.", listener.identity().session_id));
        let queue = Rc::new(RequestQueue { current: Cell::new(None), listener });
        if role == Role::Game {
            game::launch::introduce(&queue.listener.identity().session_id);
        }
        Ok(Self { work: None, _halt_watch: HaltWatch::start(&queue), queue, router, role, _log: log })
    }

    pub(super) fn identity(&self) -> &Identity {
        self.queue.listener.identity()
    }

    /// Whether a handler is waiting for frames.
    pub(super) fn is_working(&self) -> bool {
        self.work.is_some()
    }

    /// Answers requests, and waits for more until `idle_until`.
    pub(super) fn serve(&mut self, idle_until: Option<Instant>) {
        frames::begin();
        log_tap::catch_up();
        let now = Instant::now();
        let wait_until = idle_until.unwrap_or(now);
        let work_until = wait_until.max(now + BUSY_FRAME_SHARE);
        while self.advance() && Instant::now() < work_until {
            let Some(request) = self.queue.listener.next(wait_until) else { return };
            log_tap::begin_call();
            clients::begin(&request);
            if self.role == Role::Editor {
                catch_up::begin_call(request.client());
            }
            status::note_call(&request);
            self.work = Some(self.router.dispatch(request.op(), request.arguments(), request.is_dry_run()));
            self.queue.current.set(Some(request));
        }
    }

    /// Runs the current request as far as it goes in this frame. True when none is left.
    fn advance(&mut self) -> bool {
        // A request that was answered while the game was halted goes no further.
        let Some((mut work, request)) = self.work.take().and_then(|work| Some((work, self.queue.current.take()?)))
        else {
            return true;
        };
        let may_stop = self.role == Role::Game && request.is_abandoned();
        self.queue.current.set(Some(request));
        let poll = AssertUnwindSafe(|| work.as_mut().poll(&mut Context::from_waker(Waker::noop())));
        let polled =
            if self.role == Role::Editor { activity::as_agent(|| catch_unwind(poll)) } else { catch_unwind(poll) };
        let result = match polled {
            Ok(Poll::Ready(result)) => result,
            Ok(Poll::Pending) if may_stop => Err(game::called_off()),
            Ok(Poll::Pending) => {
                self.work = Some(work);
                return false;
            }
            Err(_) => Err(Error::internal("The addon panicked.").with("outcome", "unknown_outcome")),
        };
        self.answer(result);
        true
    }

    fn answer(&self, result: Result<Answer>) {
        let mut notes = log_tap::end_call();
        let effects = effects::take();
        let request = self.queue.current.take();
        if let (Some(request), Some(effects), Role::Editor) = (&request, &effects, self.role) {
            agent_activity::note_call(request.op(), effects, result.is_err());
            if effects.unsaved.is_none() {
                crate::editor::unsaved_edits::review(&effects.files);
            }
        }
        if self.role == Role::Editor {
            backup::before_answer();
        }
        notes.extend(clients::end());
        if clock::is_lockstep() {
            notes.insert(FRAME_NOTE.into(), clock::frame().into());
        }
        let Some(request) = request else { return };
        // The server sends such a request again, and its client sees only the second answer.
        if result.as_ref().is_err_and(|error| error.code() == BEHIND_DISK) {
            return request.reply(result, Object::new());
        }
        if self.role == Role::Editor {
            notes.extend(catch_up::notes(request.client()));
        }
        match &result {
            Err(error) => own_log::note(Level::Warning, &format!("{}: {error}", request.op())),
            Ok(_) if effects.is_some() => own_log::note(Level::Info, request.op()),
            Ok(_) => {}
        }
        // What is done to a game ends with it, and is not for the project's journal.
        let effects = if self.role == Role::Editor { effects } else { None };
        notes.extend(effects.map(|effects| (Effects::NOTE.into(), members(effects).into())));
        request.reply(result, notes);
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        if self.role == Role::Game && self.is_working() {
            self.answer(Err(game::quit_meanwhile()));
        }
    }
}
