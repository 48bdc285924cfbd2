//! `eval_gdscript`, which is a read unless it may run scripts.

use didi_core::{Context, Error, Object, Op, Policy, Read, Remedy, Result, Status, Tool, register};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::requests::runtime::{Evaluate, EvaluateWithScripts, Evaluated};

// It has no doc comment, so that the tool takes the request's description and schema.
#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
struct EvalTool(Evaluate);

impl Tool for EvalTool {
    const NAME: &'static str = <Evaluate as Op>::NAME;
    const POLICY: Policy = <Evaluate as Op>::POLICY;
    type Effect = Read;
    type Output = Evaluated;

    async fn call(self, cx: &Context) -> Result<Evaluated> {
        if !self.0.run_scripts {
            return cx.send(&self.0).await;
        }
        if cx.is_read_only() {
            let message = "This server is read-only, and run_scripts runs code that could change the game.";
            return Err(
                Error::new(Status::FORBIDDEN, message, Remedy::restart_with("no --read-only")).coded("read_only")
            );
        }
        // The engine takes this only in a game that Didi launched, so it changes nothing of the person's.
        cx.housekeeping().send(&EvaluateWithScripts(self.0)).await
    }

    fn short_form(output: &Evaluated) -> Option<Object> {
        <Evaluate as Op>::short_form(output)
    }
}

register!(EvalTool);
