//! What the game is doing, and which of its halts count as stops.
//!
//! Godot knows neither conditions nor stepping out. A task therefore judges each halt, also between
//! calls, and lets the game go on from those that are not wanted.

use std::{
    collections::{BTreeMap, VecDeque},
    path::PathBuf,
    sync::{Arc, Weak},
    time::Duration,
};

use didi_core::{Context, Error, Remedy, Result, Status};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::{
    sync::{Mutex, watch},
    time::{sleep, timeout},
};

use super::adapter::{Adapter, Frame, Launch, NULL};
use crate::{
    services::{Connection, Endpoint, Service},
    session::Sessions,
};

/// The adapter tells nobody of a halt at the keyword `breakpoint`, so a running game is asked this often.
const POLL_TIME: Duration = Duration::from_millis(100);
const STACK_RETRIES: usize = 20;
const MAX_OUTPUT_LINES: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Breakpoint,
    Step,
    Exception,
    Pause,
    /// It had halted before the debugger was attached.
    Halted,
}

#[derive(Clone, Debug)]
pub struct Stop {
    pub reason: Reason,
    pub error: Option<String>,
    /// Empty for a pause between scripts.
    pub stack: Vec<Frame>,
}

#[derive(Clone, Debug, Default)]
pub enum Phase {
    #[default]
    Exited,
    Running,
    /// Halted, and yet to be judged.
    Halted(Reason, Option<String>),
    Stopped(Arc<Stop>),
}

#[derive(Default)]
pub struct State {
    pub phase: Phase,
    /// Rises with each change of phase, which voids whatever was being found out about the last.
    pub turn: u64,
    /// The last turn that the client has been told of.
    pub reported: u64,
    /// While a step is under way, the deepest stack at which it may end.
    goal: Option<usize>,
    /// Whether the game was started from here.
    pub is_ours: bool,
    /// The lines of each file, with their conditions.
    pub breakpoints: BTreeMap<PathBuf, BTreeMap<usize, Option<Condition>>>,
    /// What the game has printed since the last answer.
    pub output: VecDeque<String>,
    pub output_dropped: usize,
}

#[derive(Clone)]
pub struct Condition {
    pub written: String,
    pub translated: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    reason: String,
    text: Option<String>,
    output: String,
}

impl State {
    fn enter(&mut self, phase: Phase) {
        match phase {
            Phase::Exited => (self.goal, self.is_ours) = (None, false),
            Phase::Stopped(_) => self.goal = None,
            _ => {}
        }
        (self.phase, self.turn) = (phase, self.turn + 1);
    }

    fn hear(&mut self, name: &str, event: Event) -> bool {
        match (name, event.reason.as_str()) {
            ("stopped", "exception") => self.enter(Phase::Halted(Reason::Exception, event.text)),
            ("stopped", "paused" | "pause") => self.enter(Phase::Halted(Reason::Pause, None)),
            ("stopped", "step") => self.enter(Phase::Halted(Reason::Step, None)),
            ("stopped", _) => self.enter(Phase::Halted(Reason::Breakpoint, None)),
            ("continued", _) if !matches!(self.phase, Phase::Exited) => self.enter(Phase::Running),
            ("exited" | "terminated", _) => self.enter(Phase::Exited),
            ("output", _) => {
                self.output.push_back(format!("{:.1000}", event.output.trim_end()));
                self.output_dropped += self.output.drain(..self.output.len().saturating_sub(MAX_OUTPUT_LINES)).len();
                return false;
            }
            _ => return false,
        }
        true
    }
}

pub struct Debugger {
    pub adapter: Adapter,
    pub endpoint: Endpoint,
    pub state: watch::Sender<State>,
    /// Held over requests that belong together: the adapter files variables under the last frame that it was asked about.
    pub desk: Mutex<()>,
}

impl AsRef<Connection> for Debugger {
    fn as_ref(&self) -> &Connection {
        &self.adapter.0
    }
}

impl Debugger {
    pub async fn of(cx: &Context) -> Result<Arc<Self>> {
        let connect = async {
            let (endpoint, state) = (Service::Debugger.locate(cx).await?, watch::Sender::<State>::default());
            let hearer = state.clone();
            let on_event = move |name: &str, body: Value| {
                hearer.send_if_modified(|state| state.hear(name, Event::deserialize(body).unwrap_or_default()));
            };
            let adapter = Adapter(Connection::open(Service::Debugger, endpoint.address, on_event).await?);
            let debugger = Arc::new(Self { adapter, endpoint, state, desk: Mutex::default() });
            tokio::spawn(Self::keep_watch(Arc::downgrade(&debugger), debugger.state.subscribe()));
            Ok(debugger)
        };
        Sessions::of(cx)?.debugger.get_or(connect).await
    }

    async fn keep_watch(debugger: Weak<Self>, mut changes: watch::Receiver<State>) {
        loop {
            timeout(POLL_TIME, changes.wait_for(|state| matches!(state.phase, Phase::Halted(..)))).await.ok();
            let Some(debugger) = debugger.upgrade().filter(|debugger| debugger.adapter.0.is_open()) else { return };
            if debugger.look().await.is_err() {
                sleep(POLL_TIME).await;
            }
        }
    }

    /// Enters `phase`, unless the game has moved on since `turn`.
    fn conclude(&self, turn: u64, phase: Phase) -> bool {
        self.state.send_if_modified(|state| (state.turn == turn).then(|| state.enter(phase)).is_some())
    }

    /// Judges a halt, if there is one.
    async fn look(&self) -> Result<()> {
        let _desk = self.desk.lock().await;
        let (phase, turn, goal) = self.read(|state| (state.phase.clone(), state.turn, state.goal));
        let stop = match phase {
            // Just after a step, the adapter still has the old stack.
            Phase::Running if goal.is_none() => match self.adapter.stack().await? {
                stack if stack.is_empty() => return Ok(()),
                stack => Stop { reason: Reason::Breakpoint, error: None, stack },
            },
            Phase::Halted(reason, error) => Stop { reason, error, stack: self.late_stack(turn).await? },
            _ => return Ok(()),
        };
        match self.judge(stop, goal).await {
            Ok(stop) => drop(self.conclude(turn, Phase::Stopped(stop.into()))),
            Err(onward) if self.conclude(turn, Phase::Running) => self.adapter.command(onward).await?,
            Err(_) => {}
        }
        Ok(())
    }

    async fn late_stack(&self, turn: u64) -> Result<Vec<Frame>> {
        let (mut stack, mut retries) = (self.adapter.stack().await?, 0..STACK_RETRIES);
        while stack.is_empty() && self.read(|state| state.turn == turn) && retries.next().is_some() {
            stack = self.adapter.stack().await?;
        }
        Ok(stack)
    }

    /// The stop to report, or else the command with which to go on.
    async fn judge(&self, stop: Stop, goal: Option<usize>) -> Result<Stop, &'static str> {
        let Some(top) = stop.stack.first().filter(|_| matches!(stop.reason, Reason::Breakpoint | Reason::Step)) else {
            return Ok(stop);
        };
        let at_breakpoint = |error| Ok(Stop { reason: Reason::Breakpoint, error, stack: stop.stack.clone() });
        match self.read(|state| state.breakpoints.get(top.file())?.get(&top.line()).cloned()) {
            Some(None) => return at_breakpoint(None),
            Some(Some(Condition { written, translated })) => {
                let value = self.adapter.evaluate(&format!("not ({translated})"), top).await;
                match value.as_ref().map_or(NULL, |value| &value.value) {
                    "true" => {}
                    "false" => return at_breakpoint(None),
                    _ => return at_breakpoint(Some(format!("The condition `{written}` cannot be evaluated here."))),
                }
            }
            // The person's breakpoint, or their step.
            None if goal.is_none() => return Ok(stop),
            None => {}
        }
        match goal {
            Some(depth) if stop.stack.len() <= depth => Ok(Stop { reason: Reason::Step, ..stop }),
            Some(_) => Err("next"),
            None if stop.reason == Reason::Step => Ok(stop),
            None => Err("continue"),
        }
    }

    pub fn read<T>(&self, look: impl FnOnce(&State) -> T) -> T {
        look(&self.state.borrow())
    }

    /// Takes notice of a game that the person has started, of which the adapter says nothing.
    pub async fn catch_up(&self) -> Result<()> {
        let Some(turn) = self.read(|state| matches!(state.phase, Phase::Exited).then_some(state.turn)) else {
            return Ok(());
        };
        if self.adapter.has_game().await? {
            let stack = self.adapter.stack().await?;
            self.conclude(turn, if stack.is_empty() { Phase::Running } else { Phase::Halted(Reason::Halted, None) });
        }
        Ok(())
    }

    /// The phase once the game has stopped or exited, or when `patience` is used up.
    pub async fn settled(&self, patience: Duration) -> Result<Phase> {
        let mut changes = self.state.subscribe();
        let wait = async {
            timeout(patience, changes.wait_for(|state| matches!(state.phase, Phase::Stopped(_) | Phase::Exited)))
                .await
                .ok();
            changes.wait_for(|state| !matches!(state.phase, Phase::Halted(..))).await.map(|state| state.phase.clone())
        };
        tokio::select! {
            phase = wait => phase.map_err(Error::internal),
            () = self.adapter.0.closed() => Err(Service::Debugger.lost()),
        }
    }

    /// The stop that the game is at, or the refusal of a call that needs one.
    pub async fn stop(&self) -> Result<Arc<Stop>> {
        self.catch_up().await?;
        let (message, remedy) = match self.settled(Duration::ZERO).await? {
            Phase::Stopped(stop) => return Ok(stop),
            Phase::Exited => (
                "The editor is not running a game.",
                Remedy::call("debug_launch", "It starts one. Set breakpoints first."),
            ),
            _ => (
                "The game is running.",
                Remedy::call("debug_set_breakpoints", "Set one, then wait for it with debug_continue."),
            ),
        };
        Err(Error::new(Status::CONFLICT, message, remedy).coded("not_stopped"))
    }

    /// Lets a stopped game go on. With a `goal`, that is a step which ends at a stack no deeper.
    pub async fn resume(&self, command: &'static str, goal: Option<usize>) -> Result<()> {
        let _desk = self.desk.lock().await;
        let resumes = self.state.send_if_modified(|state| {
            let is_stopped = matches!(state.phase, Phase::Stopped(_));
            if is_stopped {
                state.enter(Phase::Running);
                state.goal = goal;
            }
            is_stopped
        });
        if resumes { self.adapter.command(command).await } else { Ok(()) }
    }

    pub async fn launch(&self, launch: Launch<'_>) -> Result<()> {
        let _desk = self.desk.lock().await;
        if self.read(|state| !matches!(state.phase, Phase::Exited)) {
            self.adapter.command("terminate").await?;
        }
        self.state.send_modify(|state| {
            state.enter(Phase::Running);
            (state.is_ours, state.output, state.output_dropped) = (true, VecDeque::new(), 0);
        });
        self.adapter.launch(launch).await.inspect_err(|_| self.state.send_modify(|state| state.enter(Phase::Exited)))
    }

    /// Removes the breakpoints that were set from here. Ends the game if told to or, untold, if it
    /// was started from here, and says whether it did. Any other stays as it is.
    pub async fn leave(&self, terminate: Option<bool>) -> Result<bool> {
        let _desk = self.desk.lock().await;
        for file in self.read(|state| Vec::from_iter(state.breakpoints.keys().cloned())) {
            self.adapter.set_breakpoints(&file, Vec::new()).await?;
        }
        let terminates = self.read(|state| terminate.unwrap_or(state.is_ours) && !matches!(state.phase, Phase::Exited));
        if terminates {
            self.adapter.command("terminate").await?;
        }
        Ok(terminates)
    }
}
