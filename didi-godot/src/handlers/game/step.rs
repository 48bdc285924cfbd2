//! Pausing, running frames and stopping.

use std::time::{Duration, Instant};

use didi_core::{Error, Result};
use didi_tools::runtime::{InputEvent, Paused, RunFrames, SetPaused, StepEnd, Stepped, StopGame, Stopped};

use super::{
    input, plan, rules,
    trace::{StepTrace, Tracer},
};
use crate::{
    base::{
        clock::{self, Running},
        frames, log_tap,
        planned::Planned,
    },
    handlers::{expression::Sensor, vision::StripRecorder},
};

pub(super) async fn set_paused(op: SetPaused) -> Result<Planned<Paused>> {
    Ok(Planned::new(plan(), async move {
        clock::set_paused(op.paused);
        if clock::is_paused() != op.paused {
            return Err(Error::internal("The game set its pause back at once.").coded("pause_state_mismatch"));
        }
        let status = if op.paused { "paused" } else { "running" }.into();
        Ok(Paused { status, moment: clock::moment(), released_input_events: (!op.paused).then(input::waiting) })
    }))
}

pub(super) async fn run_frames(mut op: RunFrames) -> Result<Planned<Stepped>> {
    Running::check()?;
    // Half a click or a drag is of no use.
    if op.frames.is_none() && op.until.is_none() && op.events.iter().any(InputEvent::is_aimed) {
        op.frames = InputEvent::span_of_all(&op.events, clock::frame());
    }
    let condition =
        |expression: &String| Sensor::new(expression, op.context_node.as_deref())?.running_scripts(op.run_scripts);
    let mut until = op.until.as_ref().map(condition).transpose()?;
    let probes = op.probes.iter().map(|probe| Sensor::of(probe)?.running_scripts(op.run_scripts));
    let probes = probes.collect::<Result<Vec<_>>>()?;
    let tracer = Tracer::new(&op.trace, op.run_scripts)?;
    let gestures = input::prepare(&op.events)?;
    let mut strip = StripRecorder::for_step(&op)?;

    Ok(Planned::new(plan(), async move {
        let started = Instant::now();
        let sent = input::sent();
        let mut frames = 0;
        input::take_miss();
        let trace = StepTrace::start(tracer);
        trace.sample();
        let own_input = input::StepInput::schedule(gestures);
        let running = Running::start();
        let stopped_reason = loop {
            let time_drawing = strip.as_ref().map_or(Duration::ZERO, StripRecorder::time_spent);
            if rules::is_broken() {
                break StepEnd::InvariantBroken;
            } else if until.as_mut().is_some_and(Sensor::holds) {
                break StepEnd::ConditionMet;
            } else if op.stop_on_engine_error && log_tap::error_count() > 0 {
                break StepEnd::EngineError;
            } else if frames == op.limit() {
                break StepEnd::FramesElapsed;
            } else if started.elapsed().saturating_sub(time_drawing).as_secs() >= op.timeout_seconds {
                break StepEnd::Timeout;
            }
            frames::next().await;
            frames += 1;
            trace.sample();
            if let Some(miss) = input::take_miss() {
                return Err(miss.with("frame", clock::frame()).with("frames", frames));
            }
            if let Some(strip) = &mut strip {
                strip.after_frame(frames)?;
            }
        };
        drop(running);
        let tracer = trace.finish();
        let dropped = own_input.drop_unreached();
        let is_met = stopped_reason == StepEnd::ConditionMet;
        Ok(Stepped {
            status: "stepped".into(),
            frames,
            stopped_reason,
            condition_met: until.is_some().then_some(is_met),
            condition: if is_met { None } else { until.map(Sensor::reading) },
            probes: probes.into_iter().map(Sensor::reading).collect(),
            trace: tracer.as_ref().map(Tracer::short).unwrap_or_default(),
            moment: clock::moment(),
            released_input_events: input::sent() - sent,
            dropped_input_events: if dropped > 0 { Some(dropped) } else { None },
            photos: strip.map(StripRecorder::finish).transpose()?,
            detailed_trace: if op.plot.is_some() { tracer.as_ref().map(Tracer::detailed) } else { None },
        })
    }))
}

pub(super) async fn stop(op: StopGame) -> Result<Planned<Stopped>> {
    let mut tree = crate::base::engine::tree()?;
    Ok(Planned::new(plan(), async move {
        clock::end();
        tree.quit_ex().exit_code(op.exit_code.into()).done();
        Ok(Stopped::new("stopping", Some(op.exit_code.into())))
    }))
}
