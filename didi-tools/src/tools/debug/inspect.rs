//! Looking into a stopped game.

use didi_core::{Context, Error, Policy, Read, Remedy, Result, Status, Tool, register};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    DEBUG,
    adapter::{self, Item},
    debugger::Debugger,
    report::{Frame, Variable},
    state::Stop,
    translate::translate,
};
use crate::{
    project::Project,
    requests::fields::{number, yes},
};

const MAX_IN_SCOPE: usize = 200;

fn frame_of(stop: &Stop, index: usize) -> Result<&adapter::Frame> {
    stop.stack.get(index).ok_or_else(|| match stop.stack.len() {
        0 => Error::new(
            Status::CONFLICT,
            "The game is paused between scripts.",
            Remedy::call("debug_step", "It runs to a script's next line."),
        ),
        depth => Error::invalid("frame", format!("The stack has {depth} frames, counted from 0.")),
    })
}

/// Read the call stack of the game that is stopped in the editor's debugger.
///
/// Keywords: backtrace, crash.
#[derive(Deserialize, JsonSchema)]
struct GetCallStack {
    /// The most frames to list, innermost first.
    #[serde(default = "number::<usize, 32>")]
    #[schemars(range(min = 1, max = 128))]
    max_frames: usize,
    /// Give each frame's script and line.
    #[serde(default = "yes")]
    include_source_position: bool,
}

/// List the calls that led to the stop, innermost first, with their source lines.
///
/// Keywords: backtrace, who called, how it got here.
#[derive(Deserialize, JsonSchema)]
struct GetStackTrace {
    /// The most frames to list.
    #[serde(default = "number::<usize, 32>")]
    #[schemars(range(min = 1, max = 2048))]
    max_frames: usize,
}

#[derive(Serialize, JsonSchema)]
struct CallStack {
    available: bool,
    frames: Vec<Frame>,
    truncated: bool,
    max_frames: usize,
}

async fn call_stack(cx: &Context, max_frames: usize, finish: impl Fn(Frame, &Project) -> Frame) -> Result<CallStack> {
    let project = Project::of(cx)?;
    let stop = Debugger::of(cx).await?.stop().await?;
    let frames = stop.stack.iter().enumerate().take(max_frames);
    let frames = frames.map(|(index, frame)| finish(Frame::new(project, index, frame), project)).collect();
    Ok(CallStack { available: true, frames, truncated: stop.stack.len() > max_frames, max_frames })
}

impl Tool for GetCallStack {
    const NAME: &'static str = "runtime_get_call_stack";
    const POLICY: Policy = Policy::local();
    type Effect = Read;
    type Output = CallStack;

    async fn call(self, cx: &Context) -> Result<CallStack> {
        call_stack(
            cx,
            self.max_frames,
            |frame, _| if self.include_source_position { frame } else { frame.without_position() },
        )
        .await
    }
}

impl Tool for GetStackTrace {
    const NAME: &'static str = "debug_stack_trace";
    const POLICY: Policy = DEBUG;
    type Effect = Read;
    type Output = CallStack;

    async fn call(self, cx: &Context) -> Result<CallStack> {
        call_stack(cx, self.max_frames, Frame::with_source).await
    }
}

/// Read a frame's locals, the members of its object, and the globals.
///
/// Keywords: local variables, values at a breakpoint, while halted.
#[derive(Deserialize, JsonSchema)]
struct GetScopes {
    /// Its index in the stack. 0 is the innermost.
    #[serde(default)]
    frame: usize,
}

#[derive(Serialize, JsonSchema)]
struct Scopes {
    scopes: Vec<Scope>,
}

#[derive(Serialize, JsonSchema)]
struct Scope {
    name: String,
    variables_reference: i64,
    #[serde(flatten)]
    content: Variables,
}

#[derive(Serialize, JsonSchema)]
struct Variables {
    variables: Vec<Variable>,
    total: usize,
    /// debug_variables with `start` has the rest.
    truncated: bool,
}

impl Variables {
    fn page(all: Vec<Item>, start: usize, limit: usize) -> Self {
        let total = all.len();
        let variables: Vec<_> = all.into_iter().skip(start).take(limit).map(Into::into).collect();
        Self { truncated: start + variables.len() < total, variables, total }
    }
}

impl Tool for GetScopes {
    const NAME: &'static str = "debug_scopes";
    const POLICY: Policy = DEBUG;
    type Effect = Read;
    type Output = Scopes;

    async fn call(self, cx: &Context) -> Result<Scopes> {
        let debugger = Debugger::of(cx).await?;
        let stop = debugger.stop().await?;
        let _exclusive = debugger.exclusive.lock().await;
        let scopes = debugger.scopes(frame_of(&stop, self.frame)?).await?;
        let scope = |adapter::Scope { name, reference, variables }| Scope {
            name,
            variables_reference: reference,
            content: Variables::page(variables, 0, MAX_IN_SCOPE),
        };
        Ok(Scopes { scopes: scopes.into_iter().map(scope).collect() })
    }
}

/// List the parts of a scope, object, container or vector.
///
/// Keywords: expand, drill into, array, dictionary, at a breakpoint.
///
/// Example: `{"variables_reference": 1}`
#[derive(Deserialize, JsonSchema)]
struct GetVariables {
    /// From an answer about this stop.
    #[schemars(range(min = 1))]
    variables_reference: i64,
    /// How many to skip.
    #[serde(default)]
    start: usize,
    /// The most to list.
    #[serde(default = "number::<usize, 200>")]
    #[schemars(range(min = 1, max = 5000))]
    max_results: usize,
}

impl Tool for GetVariables {
    const NAME: &'static str = "debug_variables";
    const POLICY: Policy = DEBUG;
    type Effect = Read;
    type Output = Variables;

    async fn call(self, cx: &Context) -> Result<Variables> {
        let debugger = Debugger::of(cx).await?;
        debugger.stop().await?;
        let _exclusive = debugger.exclusive.lock().await;
        Ok(Variables::page(debugger.parts(self.variables_reference).await?, self.start, self.max_results))
    }
}

/// Evaluate an expression over a frame's locals and its object's members. It calls only the commonest
/// reading methods, and no function of a script, but getters do run.
///
/// Keywords: watch, at a breakpoint, while halted.
///
/// Example: `{"expression": "velocity.x"}`
#[derive(Deserialize, JsonSchema)]
struct Evaluate {
    /// Such as velocity.length() or $Sprite.frame.
    expression: String,
    /// Its index in the stack. 0 is the innermost.
    #[serde(default)]
    frame: usize,
}

impl Tool for Evaluate {
    const NAME: &'static str = "debug_evaluate";
    const POLICY: Policy = DEBUG.runs_project_code();
    type Effect = Read;
    type Output = Variable;

    async fn call(self, cx: &Context) -> Result<Variable> {
        let translated = translate(&self.expression)?;
        let debugger = Debugger::of(cx).await?;
        let stop = debugger.stop().await?;
        let frame = frame_of(&stop, self.frame)?;
        let _exclusive = debugger.exclusive.lock().await;
        let result = debugger.evaluate(&translated, frame).await?;
        Ok(Item { name: self.expression, ..result }.into())
    }
}
register!(GetCallStack, GetStackTrace, GetScopes, GetVariables, Evaluate);
