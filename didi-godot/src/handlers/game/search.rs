//! The runs of a search, many of which share one process.

use std::time::{Duration, Instant};

use didi_core::{Error, Result};
use didi_tools::runtime::{InputEvent, Moment, Peak, PlayRun, PlayedRun, RestartScene, StepEnd};
use godot::{classes::Engine, global, prelude::*};

use super::{input, plan, rules};
use crate::{
    base::{
        clock::{self, Running},
        engine, frames, log_tap,
        planned::Planned,
    },
    handlers::expression::Sensor,
};

/// A score only guides the search, so it need not be read on every frame.
const SCORE_PERIOD: u32 = 8;

/// An expression that may be unreadable at times, as while another scene plays.
struct Gauge {
    sensor: Sensor,
    was_read: bool,
    error: Option<Error>,
}

impl Gauge {
    fn new(source: Option<&str>, run_scripts: bool) -> Result<Option<Self>> {
        let Some(source) = source else { return Ok(None) };
        let sensor = Sensor::new(source, None)?.running_scripts(run_scripts)?;
        Ok(Some(Self { sensor, was_read: false, error: None }))
    }

    fn read<T>(&mut self, how: fn(&mut Sensor) -> Result<T>) -> Option<T> {
        match how(&mut self.sensor) {
            Ok(value) => {
                self.was_read = true;
                Some(value)
            }
            Err(error) => {
                self.error.get_or_insert(error);
                None
            }
        }
    }

    fn why_never_read(self) -> Option<String> {
        if self.was_read { None } else { self.error.map(|error| error.to_string()) }
    }
}

pub(super) async fn play_run(op: PlayRun) -> Result<Planned<PlayedRun>> {
    let goal = Gauge::new(op.goal.as_deref(), op.run_scripts)?;
    let score = Gauge::new(op.score.as_deref(), op.run_scripts)?;
    Ok(Planned::new(plan(), play(op, goal, score)))
}

async fn play(op: PlayRun, mut goal: Option<Gauge>, mut score: Option<Gauge>) -> Result<PlayedRun> {
    let _running = Running::start();
    let mut events = op.events.into_iter().peekable();
    let mut peak: Option<Peak> = None;
    let started = Instant::now();
    let time_limit = Duration::from_millis(op.time_limit_ms);
    let mut frame = 0;
    let end = loop {
        if frame % SCORE_PERIOD == 0
            && let Some(score) = score.as_mut().and_then(|score| score.read(Sensor::number))
            && score.is_finite()
            && peak.is_none_or(|peak| score > peak.score)
        {
            peak = Some(Peak { score, frame });
        }
        if op.stop_on_engine_error && log_tap::error_count() > 0 {
            break StepEnd::EngineError;
        } else if rules::is_broken() {
            break StepEnd::InvariantBroken;
        } else if goal.as_mut().and_then(|goal| goal.read(Sensor::variant)).is_some_and(|value| value.booleanize()) {
            break StepEnd::ConditionMet;
        } else if frame == op.frames {
            break StepEnd::FramesElapsed;
        } else if started.elapsed() >= time_limit {
            break StepEnd::Timeout;
        }
        // Each event is scheduled only when it is due, because every frame looks through all that wait.
        while let Some((_, event)) = events.next_if(|(due, _)| *due <= frame) {
            send(event)?;
        }
        frames::next().await;
        frame += 1;
    };
    Ok(PlayedRun {
        end,
        frames: frame,
        peak,
        goal_error: goal.and_then(Gauge::why_never_read),
        score_error: score.and_then(Gauge::why_never_read),
    })
}

fn send(event: InputEvent) -> Result<()> {
    input::schedule(input::prepare(&[event])?);
    Ok(())
}

pub(super) async fn restart(op: RestartScene) -> Result<Planned<Moment>> {
    let mut tree = engine::tree()?;
    let scene = try_load::<PackedScene>(&op.scene_path).map_err(Error::internal)?;
    Ok(Planned::new(plan(), async move {
        tree.unload_current_scene();
        tree.set_pause(false);
        Engine::singleton().set_time_scale(1.0);
        // Meanwhile the last run's input is released, and the engine forgets the old scene's bodies.
        for _ in 0..op.idle_frames {
            frames::next().await;
        }
        tree.unload_current_scene();

        // The seeds are those that a launch sets, at the same moments.
        global::seed(op.seed);
        let (Some(node), Some(mut root)) = (scene.instantiate(), tree.get_root()) else {
            return Err(Error::internal("The scene could not be started again."));
        };
        add_as_current_scene(&tree, root.upcast_mut(), &node);
        global::seed(op.seed.wrapping_add(1));
        clock::restart();
        Ok(clock::moment())
    }))
}

/// A scene's `_ready` may ask for the current scene, which can only be set once its node is a child of the root.
fn add_as_current_scene(tree: &Gd<SceneTree>, root: &mut Node, node: &Gd<Node>) {
    let mut tree = tree.clone();
    let scene = node.clone();
    let make_current = Callable::from_fn("didi_make_current", move |_| tree.set_current_scene(&scene));
    let mut node = node.clone();
    node.connect("tree_entered", &make_current);
    root.add_child(&node);
    node.disconnect("tree_entered", &make_current);
}
