//! Evaluates the expressions of `didi_tools::expression`, and runs no script code in doing so.
//!
//! The engine's own `Expression` would call getters, `_get` and `_to_string`. Here it is only ever
//! given values that are not objects.

mod evaluate;
mod execute;
mod json;
mod objects;
mod values;

use std::time::{Duration, Instant};

use didi_core::{Error, Remedy, Result, Status};
use didi_tools::{
    expression::{self, Expr},
    runtime::{Evaluate, Evaluated, Probe, Reading, Valued},
};
use godot::prelude::*;

use self::evaluate::Evaluator;
use crate::{
    base::{engine, scene::Scene},
    router::Router,
};

const SENSOR_PATIENCE: Duration = Duration::from_secs(1);

pub(crate) fn route(router: &mut Router) {
    router.read(evaluate).write(execute::execute);
}

fn unreadable(message: impl Into<String>) -> Error {
    Error::new(Status::UNPROCESSABLE, message, Remedy::field("expression")).coded("expression_failed")
}

fn forbidden(message: impl Into<String>) -> Error {
    Error::invalid("expression", message)
}

/// The node at `path`, or else the root of the edited scene or of the one that a game plays.
fn context(scene: &Scene, path: Option<&str>) -> Result<Gd<Node>> {
    match path.filter(|path| !path.is_empty()) {
        Some(path) => scene.find(path, "context_node"),
        None if scene.is_game => Ok(engine::tree()?.get_current_scene().unwrap_or_else(|| scene.root.clone())),
        None => Ok(scene.root.clone()),
    }
}

/// An expression that can be read again and again. Its node is looked for each time, since scenes change.
pub(crate) struct Sensor {
    name: String,
    source: String,
    tree: Expr,
    context_node: Option<String>,
    evaluator: Evaluator,
}

impl Sensor {
    pub(crate) fn new(source: &str, context_node: Option<&str>) -> Result<Self> {
        let tree = expression::parse(source)?;
        let evaluator = Evaluator::new(Scene::current()?);
        Ok(Self {
            name: source.into(),
            source: source.into(),
            tree,
            context_node: context_node.map(Into::into),
            evaluator,
        })
    }

    pub(crate) fn of(probe: &Probe) -> Result<Self> {
        let name = probe.name.as_deref().unwrap_or(&probe.expression).into();
        Ok(Self { name, ..Self::new(&probe.expression, probe.context_node.as_deref())? })
    }

    /// Lets it run the getters and methods of scripts.
    pub(crate) fn running_scripts(self, _run_scripts: bool) -> Result<Self> {
        Ok(self)
    }

    pub(crate) fn variant(&mut self) -> Result<Variant> {
        self.value(SENSOR_PATIENCE)
    }

    /// A value as an answer gives it.
    pub(crate) fn describe(&self, value: &Variant) -> Result<Valued> {
        json::describe(&self.evaluator.scene, value)
    }

    fn value(&mut self, patience: Duration) -> Result<Variant> {
        let node = context(&self.evaluator.scene, self.context_node.as_deref())?;
        self.evaluator.run(&self.tree, node, patience)
    }

    fn valued(&mut self, patience: Duration) -> Result<Valued> {
        let value = self.value(patience)?;
        let scene = &self.evaluator.scene;
        let compared = &self.evaluator.compared;
        let is_false = value.try_to().is_ok_and(|holds: bool| !holds);
        let shown = if is_false { &compared[..] } else { &[] }.iter();
        let operands = shown.filter_map(|(span, value)| {
            Some((self.source[span.clone()].into(), json::describe(scene, value).ok()?.value))
        });
        Ok(Valued { operands: operands.collect(), ..json::describe(scene, &value)? })
    }

    pub(crate) fn holds(&mut self) -> bool {
        self.value(SENSOR_PATIENCE).is_ok_and(|value| value.booleanize())
    }

    /// The components of a vector, or the one number that it is.
    pub(crate) fn numbers(&mut self) -> Result<Vec<f64>> {
        let value = self.value(SENSOR_PATIENCE)?;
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
    let node = context(&scene, op.context_node.as_deref())?;
    let result =
        Sensor::new(&op.expression, op.context_node.as_deref())?.valued(Duration::from_millis(op.timeout_ms))?;
    Ok(Evaluated {
        context_node: scene.path_of(&node),
        result,
        elapsed_ms: started.elapsed().as_micros() as f64 / 1000.0,
        timeout_ms: op.timeout_ms,
        read_only: true,
        sandbox_profile: "expression_const_v1".into(),
        session_kind: engine::session_kind().into(),
    })
}
