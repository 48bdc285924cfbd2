//! Getting one request to an engine, and saying honestly what became of it.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError, atomic::Ordering},
    time::{Duration, Instant},
};

use didi_core::{Context, Error, Exchange, Host, HostRequest, Remedy, Result, Session, Status, async_trait, members};
use didi_transport::link::{Folders, Lost, LostReason};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Sessions, effects, games::PrivateGames, recording::Fate, refusals, routes::Route, unsaved};
use crate::requests::runtime::FRAME_NOTE;
use crate::requests::{
    editor::{Effects, WorkingScene},
    policies::{EDITOR, GAME},
};

/// How long an engine has to answer. The link waits 2 s more to learn if the call had started.
const ENGINE_DEADLINE: Duration = Duration::from_secs(15);
/// Covers that, and connecting.
const ATTEMPT_TIME: Duration = Duration::from_secs(22);

#[derive(Serialize)]
struct Repeats {
    repeats: u8,
}

#[derive(Serialize)]
struct LossReport {
    request_started: bool,
    outcome_unknown: bool,
    timed_out: bool,
    reason: LostReason,
    waited_ms: u128,
    repeated: bool,
}

/// The scene that a client works on. It is kept here, so that it outlasts an editor.
#[derive(Default)]
struct Memo(Mutex<Option<Value>>);

impl Memo {
    fn get(&self) -> MutexGuard<'_, Option<Value>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// An attempt that got no reply.
struct Loss {
    route: Arc<Route>,
    lost: Lost,
    waited: Duration,
    /// Whether this was the second attempt.
    repeated: bool,
}

#[async_trait]
impl Host for Sessions {
    async fn session(&self, cx: &Context) -> Option<Session> {
        self.for_caller(cx).route(cx.named_session()).await.ok().map(|route| route.session.clone())
    }

    async fn send(&self, request: HostRequest<'_>, cx: &Context) -> Exchange {
        let sessions = self.for_caller(cx);
        let (mut exchange, was_cut_off) = match sessions.deliver(request, cx).await {
            Ok(exchange) => (exchange, false),
            Err(loss) => {
                let was_cut_off = loss.lost.reason != LostReason::Deadline;
                (loss.report(&request, &self.folders), was_cut_off)
            }
        };
        if let Err(error) = &exchange.result {
            let was_not_found = error.status() == Status::NOT_FOUND && exchange.session.is_none();
            if was_cut_off || was_not_found || error.status() == Status::NOT_CONNECTED {
                exchange.result = Err(sessions.explain_silence(request.session_id, error.clone()).await);
            }
        }
        exchange
    }

    /// A game has its own copy of everything, and runs one request at a time.
    async fn needs_lock(&self, cx: &Context) -> bool {
        self.session(cx).await.is_none_or(|session| session.kind != GAME)
    }

    async fn is_disposable(&self, session: &Session, cx: &Context) -> bool {
        cx.client_state::<PrivateGames>().has(&session.id)
    }
}

impl Sessions {
    async fn deliver(&self, request: HostRequest<'_>, cx: &Context) -> Result<Exchange, Loss> {
        let _editor_stays = if request.suits(EDITOR) { Some(self.handovers.hold_off(cx).await) } else { None };
        let route = match self.route_for(&request, cx).await {
            Ok(route) => route,
            Err(refusal) => return Ok(Exchange::new(None, Err(refusal))),
        };
        let loss = match self.attempt(route, &request, cx).await {
            Err(loss) if loss.lost.allows_repeat(&request) => loss,
            outcome => return outcome,
        };
        let Ok(route) = self.route_for(&request, cx).await else { return Err(loss) };
        let repeat = self.attempt(route, &request, cx).await;
        let mut exchange = repeat.map_err(|loss| Loss { repeated: true, ..loss })?;
        exchange.notes.insert("transport".into(), members(Repeats { repeats: 1 }).into());
        Ok(exchange)
    }

    async fn route_for(&self, request: &HostRequest<'_>, cx: &Context) -> Result<Arc<Route>> {
        match request.session_id {
            Some(id) => self.route(Some(id)).await.map_err(|error| refusals::suited_to_server(error, cx)),
            None => self.steer(request, cx).await,
        }
    }

    async fn attempt(&self, route: Arc<Route>, request: &HostRequest<'_>, cx: &Context) -> Result<Exchange, Loss> {
        let session = Some(route.session.clone());
        if !request.suits(&route.session.kind) {
            let games = self
                .of_project()
                .into_iter()
                .flatten()
                .map(|session| session.identity)
                .filter(|other| other.kind == GAME);
            let refusal = refusals::wrong_kind(route.identity(), request.session_kinds, &Vec::from_iter(games));
            return Ok(Exchange::new(session, Err(refusal)));
        }
        let changes_editor = request.mutates && route.session.kind == EDITOR;
        if changes_editor && let Err(refusal) = self.check_edits_survive(&route, cx).await {
            return Ok(Exchange::new(session, Err(refusal)));
        }
        // Only a request that runs the game for a while has extra time, and only that may be cut short by a stop.
        if route.session.kind == GAME && request.mutates && !request.extra_time.is_zero() {
            cx.allow_interruption();
        }
        cx.allow(ATTEMPT_TIME + request.extra_time);
        let started = Instant::now();
        let memo = cx.client_state::<Memo>();
        let mut request = *request;
        let working_scene = memo.get().clone();
        request.memo = working_scene.as_ref();
        let recording = self.recording(Some(&route.session.id)).await;
        let mut reply = match route.call(&request, ENGINE_DEADLINE + request.extra_time, cx).await {
            Ok(reply) => reply,
            Err(lost) => {
                if let Some(recording) = &recording
                    && lost.may_have_run
                {
                    recording.add(&request, Fate::Lost);
                }
                if lost.may_have_run || lost.reason != LostReason::Deadline {
                    self.forget(&route).await;
                }
                return Err(Loss { route, lost, waited: started.elapsed(), repeated: false });
            }
        };
        let frame = reply.notes.shift_remove(FRAME_NOTE).and_then(|frame| frame.as_u64());
        if let (Some(recording), Some(frame)) = (recording, frame) {
            recording.add(&request, Fate::Answered(reply.result.as_deref().ok(), frame));
        }
        let mut exchange = Exchange::new(session, reply.result);
        exchange.notes = reply.notes;
        if let Some(note) = exchange.notes.shift_remove(Effects::NOTE)
            && let Ok(effects) = Effects::deserialize(note)
        {
            if let Some(edit) = &effects.unsaved {
                unsaved::remember(cx, route.identity(), edit.clone()).await;
            }
            effects::record(cx, effects);
        }
        if let Some(scene) = exchange.notes.shift_remove(WorkingScene::NOTE) {
            *memo.get() = Some(scene);
        }
        let build = self.check_build(route.identity());
        if !build.bridge_build_matches {
            exchange.notes.extend(members(build));
        }
        if !route.used.swap(true, Ordering::Relaxed) {
            let copies = self.unsaved_copies();
            exchange.notes.extend((!copies.is_empty()).then(|| ("unsaved_copies".into(), copies.into())));
        }
        Ok(exchange)
    }
}

impl Loss {
    fn report(self, request: &HostRequest<'_>, folders: &Folders) -> Exchange {
        let Self { route, lost: Lost { may_have_run, reason, .. }, waited, repeated } = self;
        let identity = route.identity();
        let engine = match folders.is_running(identity) {
            Ok(true) => "alive",
            Ok(false) => "gone",
            Err(_) => "unknown",
        };
        let timed_out = reason == LostReason::Deadline;
        let outcome_unknown = may_have_run && request.mutates;
        let later = Remedy::retry_after(Duration::from_secs(1));
        let error = match (outcome_unknown, timed_out) {
            (true, _) => {
                let what = if timed_out { "did not answer in time" } else { "went away" };
                let message = format!(
                    "The {} {what} after it was sent {}. The change may have been made.",
                    identity.kind, request.op
                );
                let remedy = Remedy::call(
                    "runtime_get_session",
                    "Once it answers, read the target before you repeat the change.",
                );
                Error::new(Status::TIMEOUT, message, remedy).coded("unknown_outcome").retryable(false)
            }
            (false, true) => {
                let message = format!(
                    "The {} was too busy to answer {} in time. Nothing was changed.",
                    identity.kind, request.op
                );
                Error::new(Status::TIMEOUT, message, later).coded("route_deadline_exceeded")
            }
            (false, false) if engine != "gone" => Error::new(
                Status::NOT_CONNECTED,
                format!("The connection to the {} was lost. Nothing was changed.", identity.kind),
                later,
            ),
            (false, false) => refusals::session_ended(identity),
        };
        let endless = "A script may be in an endless loop. This ends a launched game all the same.";
        let error = if timed_out && identity.kind == GAME {
            error.remedied(Remedy::call("runtime_stop", endless))
        } else {
            error
        };
        let waited_ms = waited.as_millis();
        let error = error
            .with("outcome", if may_have_run { "unknown_outcome" } else { "not_started" })
            .with("route_quarantine", may_have_run)
            .with("engine", engine)
            .with(
                "transport",
                LossReport { request_started: may_have_run, outcome_unknown, timed_out, reason, waited_ms, repeated },
            );
        Exchange::new(Some(route.session.clone()), Err(error))
    }
}
