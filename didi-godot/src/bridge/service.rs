//! Runs requests one at a time, each to its end.

use std::{
    io,
    panic::{AssertUnwindSafe, catch_unwind},
    task::{Context, Poll, Waker},
    time::{Duration, Instant},
};

use didi_core::{Error, members};
use didi_tools::editor::Footprint;
use didi_transport::link::{Folders, Listener, Request};

use super::{announce::Role, footprint, frames, log_tap::LogTap};
use crate::{
    editor::activity,
    router::{Answer, Router, Work},
};

/// What a frame with no idle time gives to requests that are already waiting.
const BUSY_FRAME_SHARE: Duration = Duration::from_millis(2);

pub struct Service {
    /// Before the listener, so that its caller is answered before the link closes.
    current: Option<(Request, Work<Answer>)>,
    listener: Listener,
    router: Router,
    log: LogTap,
}

impl Service {
    pub fn start(role: Role) -> io::Result<Self> {
        let log = LogTap::install().map_err(io::Error::other)?;
        let listener = Listener::start(role.announcement(), &Folders::from_env())?;
        Ok(Self { current: None, listener, router: crate::routes(), log })
    }

    /// Whether a handler is waiting for frames.
    pub fn is_working(&self) -> bool {
        self.current.is_some()
    }

    /// Answers requests, and waits for more until `idle_until`.
    pub fn serve(&mut self, idle_until: Option<Instant>) {
        frames::begin();
        let now = Instant::now();
        let wait_until = idle_until.unwrap_or(now);
        let work_until = wait_until.max(now + BUSY_FRAME_SHARE);
        while self.advance() && Instant::now() < work_until {
            let Some(request) = self.listener.next(wait_until) else { return };
            self.log.begin();
            let work = self.router.dispatch(request.op(), request.arguments(), request.is_dry_run());
            self.current = Some((request, work));
        }
    }

    /// Runs the current request as far as it goes in this frame. True when none is left.
    fn advance(&mut self) -> bool {
        let Some((request, mut work)) = self.current.take() else { return true };
        let poll = AssertUnwindSafe(|| work.as_mut().poll(&mut Context::from_waker(Waker::noop())));
        let result = match activity::as_agent(|| catch_unwind(poll)) {
            Ok(Poll::Ready(result)) => result,
            Ok(Poll::Pending) => {
                self.current = Some((request, work));
                return false;
            }
            Err(_) => Err(Error::internal("The addon panicked.").with("outcome", "unknown_outcome")),
        };
        let mut notes = self.log.end();
        notes.extend(footprint::take().map(|footprint| (Footprint::NOTE.into(), members(footprint).into())));
        request.reply(result, notes);
        true
    }
}
