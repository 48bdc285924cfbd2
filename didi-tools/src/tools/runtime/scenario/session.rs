//! A session in lockstep, as a scenario.

use didi_core::{Context, Error, Op, Remedy, Result, Status};

use super::{
    Scenario,
    steps::{Kind, Step, to_frames},
};
use crate::{
    format::names::NodePath,
    requests::{
        runtime::{
            Evaluate, EvaluateWithScripts, InjectInput, InputEvent, RunFrames, SetPaused, SpawnNode, WatchInvariants,
        },
        scene::{CallMethod, PropertyWrite, SetProperty},
    },
    session::RecordedRequest,
    tools::runtime::replay,
};

impl Scenario {
    /// All that the client has done in its last game in lockstep.
    pub(super) async fn of_session(cx: &Context) -> Result<Self> {
        let (recording, requests) = replay::session(cx).await?;
        let origin = &recording.origin;
        if origin.has_user_data || !origin.extra_args.is_empty() {
            let message = "A scenario starts without user_data and extra_args, so it would be another game.";
            let remedy = Remedy::call_with("runtime_launch", "lockstep", true, "Play again without those.");
            return Err(Error::new(Status::CONFLICT, message, remedy).coded("no_such_step"));
        }
        let mut writer = StepWriter::default();
        for request in &requests {
            writer.add(request)?;
        }
        Ok(Self {
            headless: origin.headless,
            run_scripts: writer.runs_scripts,
            ..Self::new(origin.scene.as_deref(), origin.seed, writer.steps)
        })
    }
}

#[derive(Default)]
struct StepWriter {
    steps: Vec<Step>,
    /// What was injected and still waits, each with the frame after which it is due.
    injected: Vec<(u64, InputEvent)>,
    runs_scripts: bool,
}

impl StepWriter {
    fn add(&mut self, request: &RecordedRequest) -> Result<()> {
        if request.was_refused && request.frames.is_empty() {
            return Ok(());
        }
        if let Some(step) = request.as_op::<RunFrames>() {
            self.add_frames(request, step);
        } else if let Some(InjectInput { events, .. }) = request.as_op() {
            let due = |event: InputEvent| (request.frames.start + u64::from(event.at_frame.unwrap_or(0)), event);
            self.injected.extend(events.into_iter().map(due));
        } else if let Some(write) = request.as_op::<SetProperty>() {
            self.add_writes(write);
        } else if let Some(CallMethod { target_node, method_name, arguments, .. }) = request.as_op() {
            self.steps.push(Step {
                kind: Kind::Call,
                target_node: Some(target_node),
                method_name: Some(method_name),
                arguments: if arguments.is_empty() { None } else { Some(arguments) },
                ..Step::default()
            });
        } else if let Some(SpawnNode { node }) = request.as_op() {
            self.steps.push(Step { kind: Kind::Add, node: Some(node), ..Step::default() });
        } else if let Some(EvaluateWithScripts(Evaluate { expression, context_node, .. })) = request.as_op() {
            self.add_evaluation(&expression, context_node);
        } else if [WatchInvariants::NAME, SetPaused::NAME].contains(&request.op) {
            self.add_frames(request, RunFrames::default());
        } else {
            return Err(no_step_for(request.op, request.frames.start));
        }
        Ok(())
    }

    fn add_frames(&mut self, request: &RecordedRequest, step: RunFrames) {
        let mut events = Vec::new();
        for (due, event) in self.injected.extract_if(.., |(due, _)| *due < request.frames.end) {
            let delay = to_frames(due.saturating_sub(request.frames.start));
            events.push(InputEvent { at_frame: if delay > 0 { Some(delay) } else { None }, ..event });
        }
        let limit = step.limit();
        events.extend(step.events);
        if !request.met_condition {
            let frames = request.frame_count();
            events.retain(|event| event.at_frame.unwrap_or(0) < frames);
            return self.steps.extend(Step::sending(events, frames));
        }
        // A condition still holds after the game has been tuned, which a count of frames does not.
        self.runs_scripts |= step.run_scripts;
        self.steps.push(Step {
            kind: Kind::WaitUntil,
            expression: step.until,
            context_node: step.context_node.map(|path| path.to_string()),
            frames: Some(limit),
            events: if events.is_empty() { None } else { Some(events) },
            ..Step::default()
        });
    }

    /// The scripts that an expression has run may have changed the game, so the scenario has to run them too.
    fn add_evaluation(&mut self, expression: &str, context_node: Option<NodePath>) {
        self.runs_scripts = true;
        self.steps.push(Step {
            kind: Kind::Evaluate,
            expression: Some(expression.into()),
            context_node: context_node.map(|path| path.to_string()),
            ..Step::default()
        });
    }

    fn add_writes(&mut self, write: SetProperty) {
        let step = |target_node, property_name, value| Step {
            kind: Kind::Set,
            target_node,
            property_name,
            value,
            ..Step::default()
        };
        let Some(writes) = write.writes else {
            return self.steps.push(step(write.target_node, write.property_name, write.value));
        };
        for PropertyWrite { target_node, property_name, value } in writes {
            self.steps.push(step(Some(target_node), Some(property_name), Some(value)));
        }
    }
}

fn no_step_for(what: &str, frame: u64) -> Error {
    let message = format!("{what} at frame {frame} is no step that a scenario has, so the session cannot become one.");
    let remedy = Remedy::call_with("runtime_launch", "rewind_to", frame, "That forgets this call and all later ones.");
    Error::new(Status::CONFLICT, message, remedy).coded("no_such_step")
}
