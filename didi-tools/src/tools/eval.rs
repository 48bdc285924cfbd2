//! `eval_gdscript`, which is a read unless it may run scripts.

use didi_core::{Context, Error, Host, Object, Op, Policy, Read, Remedy, Result, Status, Tool, register};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    requests::runtime::{Evaluate, EvaluateWithScripts, Evaluated},
    session::Sessions,
};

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
        // Clients let a read through unasked, so its scripts must reach nothing of the person's or another client's.
        if let Some(session) = cx.session().await
            && !Sessions::of(cx)?.is_disposable(&session, cx).await
        {
            let message = "Here run_scripts works only in a game that you launched with a private user://.";
            let remedy = Remedy::call_with("runtime_launch", "lockstep", true, "In that game, it is allowed.");
            return Err(Error::new(Status::CONFLICT, message, remedy).coded("game_not_launched"));
        }
        cx.housekeeping().send(&EvaluateWithScripts(self.0)).await
    }

    fn short_form(output: &Evaluated) -> Option<Object> {
        <Evaluate as Op>::short_form(output)
    }
}

register!(EvalTool);
