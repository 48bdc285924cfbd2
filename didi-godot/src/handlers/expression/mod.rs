//! Evaluates the expressions of `didi_tools::expression`. No script code runs, unless the caller chooses that.
//!
//! The engine's own `Expression` would call getters, `_get` and `_to_string`. Here it is only ever
//! given values that are not objects.

mod compile;
mod evaluate;
mod execute;
mod json;
mod members;
mod methods;
mod nodes;
mod objects;
mod round;
mod scripts;
mod signatures;
mod values;

use std::{
    env,
    sync::OnceLock,
    time::{Duration, Instant},
};

use didi_core::{Error, Plan, Remedy, Result, Status};
use didi_tools::{
    addon::LAUNCHED_VARIABLE,
    expression,
    runtime::{Evaluate, EvaluateWithScripts, Evaluated, Probe, Reading, Valued},
};
use godot::prelude::*;

use self::{
    compile::Part,
    evaluate::Evaluator,
    nodes::{Context, context},
    objects::Objects,
};
use crate::{
    base::{clock, engine, planned::Planned, scene::Scene},
    router::Router,
};

pub(crate) use self::{round::Round, scripts::with_named_getter};

const SENSOR_PATIENCE: Duration = Duration::from_secs(1);

static WAS_LAUNCHED: OnceLock<bool> = OnceLock::new();

pub(crate) fn route(router: &mut Router) {
    // The variable is removed before the game's first script runs.
    WAS_LAUNCHED.get_or_init(|| env::var_os(LAUNCHED_VARIABLE).is_some());
    router.read(evaluate).write(evaluate_with_scripts).write(execute::execute);
}

fn was_launched() -> bool {
    WAS_LAUNCHED.get() == Some(&true)
}

fn check_scripts_may_run() -> Result<()> {
    if engine::session_kind() == didi_tools::GAME && was_launched() {
        return Ok(());
    }
    let remedy = Remedy::call_with("runtime_launch", "lockstep", true, "In that game, run_scripts is allowed.");
    Err(Error::new(Status::CONFLICT, "run_scripts works only in a game that Didi launched.", remedy)
        .coded("game_not_launched"))
}

fn unreadable(message: impl Into<String>) -> Error {
    Error::new(Status::UNPROCESSABLE, message, Remedy::field("expression")).coded("expression_failed")
}

fn forbidden(message: impl Into<String>) -> Error {
    Error::invalid("expression", message)
}

/// An expression that can be read again and again, and cheaply. Its node is looked for each time, since scenes change.
pub(crate) struct Sensor {
    name: String,
    source: String,
    whole: Part,
    context: Context,
    objects: Objects,
}

impl Sensor {
    pub(crate) fn new(source: &str, context_node: Option<&str>) -> Result<Self> {
        let whole = Part::of(&expression::parse(source)?);
        let scene = Scene::current()?;
        let context = Context::new(&scene, context_node)?;
        Ok(Self { name: source.into(), source: source.into(), whole, context, objects: Objects::new(scene) })
    }

    pub(crate) fn of(probe: &Probe) -> Result<Self> {
        let name = probe.name.as_deref().unwrap_or(&probe.expression).into();
        Ok(Self { name, ..Self::new(&probe.expression, probe.context_node.as_deref())? })
    }

    /// Lets it run the getters and methods of scripts. If it may not, a call that it could never make is refused now,
    /// before any frame is run for it.
    pub(crate) fn running_scripts(mut self, run_scripts: bool) -> Result<Self> {
        if run_scripts {
            check_scripts_may_run()?;
            self.objects.runs_scripts = true;
            return Ok(self);
        }
        match self.variant() {
            Err(error) if methods::is_hopeless(&error) => Err(error),
            _ => Ok(self),
        }
    }

    pub(crate) fn variant(&mut self) -> Result<Variant> {
        Round::with(|round| self.variant_in(round))
    }

    pub(crate) fn variant_in(&mut self, round: &mut Round) -> Result<Variant> {
        let node = self.context.find_in(round, &self.objects.scene)?;
        Evaluator::new(&mut self.objects, round, node, SENSOR_PATIENCE).run(&mut self.whole)
    }

    /// A value as an answer gives it.
    pub(crate) fn describe(&self, value: &Variant) -> Result<Valued> {
        json::describe(&self.objects.scene, value)
    }

    fn valued(&mut self, patience: Duration) -> Result<Valued> {
        let node = self.context.find(&self.objects.scene)?;
        let (value, compared) = Round::with(|round| {
            Evaluator::new(&mut self.objects, round, node, patience).run_comparing(&mut self.whole)
        })?;
        let mut valued = self.describe(&value)?;
        if valued.value == false {
            for (span, operand) in compared {
                if let Ok(operand) = self.describe(&operand) {
                    valued.operands.insert(self.source[span].into(), operand.value);
                }
            }
        }
        Ok(valued)
    }

    pub(crate) fn holds(&mut self) -> bool {
        self.variant().is_ok_and(|value| value.booleanize())
    }

    /// The components of a vector, or the one number that it is.
    pub(crate) fn numbers(&mut self) -> Result<Vec<f64>> {
        let value = self.variant()?;
        let kind = value.get_type();
        let numbers = match kind {
            VariantType::BOOL | VariantType::INT | VariantType::FLOAT => value.try_to_relaxed().into_iter().collect(),
            VariantType::VECTOR2 | VariantType::VECTOR2I => {
                value.try_to_relaxed().map_or(Vec::new(), |it: Vector2| it.to_array().map(f64::from).into())
            }
            _ => value.try_to_relaxed().map_or(Vec::new(), |it: Vector3| it.to_array().map(f64::from).into()),
        };
        Some(numbers)
            .filter(|numbers| !numbers.is_empty())
            .ok_or_else(|| unreadable(format!("It is {}, not a number.", json::kind_of(&value))))
    }

    pub(crate) fn number(&mut self) -> Result<f64> {
        match self.numbers()?[..] {
            [number] => Ok(number),
            _ => Err(unreadable("It is a vector. Read a component, or its length().")),
        }
    }

    pub(crate) fn reading(mut self) -> Reading {
        let result = self.valued(SENSOR_PATIENCE);
        Reading { name: self.name, read_error: result.as_ref().err().map(Error::to_string), result: result.ok() }
    }
}

async fn evaluate(op: Evaluate) -> Result<Evaluated> {
    // A game is read as it stands.
    let scene = if engine::session_kind() == didi_tools::GAME { Scene::current()? } else { Scene::settled().await? };
    let started = Instant::now();
    let context_node = scene.path_of(&context(&scene, op.context_node.as_deref())?);
    let mut sensor = Sensor::new(&op.expression, op.context_node.as_deref())?;
    if op.run_scripts {
        sensor = sensor.running_scripts(true)?;
    }
    let result = sensor.valued(Duration::from_millis(op.timeout_ms))?;
    Ok(Evaluated {
        context_node,
        result,
        elapsed_ms: started.elapsed().as_micros() as f64 / 1000.0,
        timeout_ms: op.timeout_ms,
        read_only: !op.run_scripts,
        sandbox_profile: if op.run_scripts { "expression_scripts_v1" } else { "expression_const_v1" }.into(),
        session_kind: engine::session_kind().into(),
    })
}

async fn evaluate_with_scripts(EvaluateWithScripts(op): EvaluateWithScripts) -> Result<Planned<Evaluated>> {
    check_scripts_may_run()?;
    Ok(Planned::new(Plan::changing("game", clock::moment()), evaluate(op)))
}
