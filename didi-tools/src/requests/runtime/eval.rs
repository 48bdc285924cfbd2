//! Expressions, and code.

use std::time::Duration;

use didi_core::{Confirm, Destroy, Op, Policy, Read, Result};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_default::DefaultFromSerde;
use serde_json::Value;
use serde_with::skip_serializing_none;

use crate::{
    format::{
        expression,
        names::{Name, NodePath},
    },
    requests::{fields::number, policies::IN_ANY_SESSION},
};

/// Read state with a GDScript expression, in a game or the open scene: `$Player.health`, `score`,
/// `Globals.lives`, `tree.get_node_count_in_group("mobs")`. It sees script variables, nodes and
/// autoloads. It calls the engine's reading methods, and no script code without `run_scripts`.
///
/// Keywords: current value, live variable, health, score, query.
///
/// Example: `{"expression": "$Player.position"}`
#[skip_serializing_none]
#[derive(Debug, DefaultFromSerde, Serialize, Deserialize, JsonSchema)]
pub struct Evaluate {
    /// The expression.
    #[schemars(length(min = 1, max = 4096))]
    pub expression: String,
    /// The node that is `node`, and whose members bare names are. The default is the scene's root.
    pub context_node: Option<NodePath>,
    /// How long it may take.
    #[serde(default = "number::<u64, 1000>")]
    #[schemars(range(min = 1, max = 5000))]
    pub timeout_ms: u64,
    /// Run scripts.
    #[serde(default)]
    pub run_scripts: bool,
}

/// What an expression gave.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Valued {
    /// Its value.
    pub value: Value,
    /// That value's type.
    pub value_type: String,
    /// If it is false, what it compared.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub operands: IndexMap<String, Value>,
}

/// An expression that was evaluated.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Evaluated {
    /// The path of `node`.
    pub context_node: String,
    /// What it gave.
    #[serde(flatten)]
    pub result: Valued,
    /// How long that took.
    pub elapsed_ms: f64,
    /// As asked.
    pub timeout_ms: u64,
    /// False with `run_scripts`.
    pub read_only: bool,
    /// `expression_const_v1`, or `expression_scripts_v1`.
    pub sandbox_profile: String,
    /// `editor` or `game`.
    pub session_kind: String,
}

impl Op for Evaluate {
    const NAME: &'static str = "eval_gdscript";
    const POLICY: Policy = IN_ANY_SESSION.core().lean();
    type Effect = Read;
    type Output = Evaluated;

    fn short_form(output: &Evaluated) -> Option<didi_core::Object> {
        Some(didi_core::members(&output.result))
    }

    fn check(&self) -> Result<()> {
        expression::parse(&self.expression).map(drop)
    }
}

/// An evaluation with `run_scripts`. It is a change, so it is never sent twice, and a replay repeats it.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct EvaluateWithScripts(pub Evaluate);

impl Op for EvaluateWithScripts {
    const NAME: &'static str = "eval_with_scripts";
    const POLICY: Policy = IN_ANY_SESSION;
    type Effect = Destroy;
    type Output = Evaluated;

    fn check(&self) -> Result<()> {
        self.0.check()
    }
}

/// A value to read.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Probe {
    /// As eval_gdscript takes it.
    pub expression: String,
    /// Its `node`.
    pub context_node: Option<String>,
    /// What to call it.
    pub name: Option<Name>,
}

impl Probe {
    pub(super) fn check_all(probes: &[Self]) -> Result<()> {
        let check = |(at, probe): (_, &Self)| {
            expression::parse(&probe.expression).map(drop).map_err(|error| error.within(&format!("probes[{at}]")))
        };
        probes.iter().enumerate().try_for_each(check)
    }
}

/// What a probe gave, or why it gave nothing.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Reading {
    /// Its name, or else its expression.
    pub name: String,
    /// What it gave.
    #[serde(flatten)]
    pub result: Option<Valued>,
    /// Why it gave nothing.
    pub read_error: Option<String>,
}

/// Run any GDScript in the game or the editor, with their full rights. Nothing that it does can be undone.
///
/// Example: `{"code": "return 1 + 1"}`
// It registers itself nowhere: a server has it only by `ServerBuilder::tool`.
#[skip_serializing_none]
#[derive(Debug, DefaultFromSerde, Serialize, Deserialize, JsonSchema)]
pub struct Execute {
    /// The body of a function, which has `node` and `tree`, and may await and return.
    #[schemars(length(min = 1, max = 1_048_576))]
    pub code: String,
    /// Its `node`. The default is the scene's root.
    pub context_node: Option<NodePath>,
    /// How long to wait for code that awaits.
    #[serde(default = "number::<u64, 10>")]
    #[schemars(range(min = 1, max = 120))]
    pub timeout_seconds: u64,
}

impl Op for Execute {
    const NAME: &'static str = "exec_gdscript";
    const POLICY: Policy = IN_ANY_SESSION.core().open_world().confirmed(Confirm::Always);
    type Effect = Destroy;
    type Output = Valued;

    fn extra_time(&self) -> Duration {
        Duration::from_secs(self.timeout_seconds)
    }
}
