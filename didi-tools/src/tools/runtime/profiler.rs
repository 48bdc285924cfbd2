//! `runtime_read_profiler`. The game samples its monitors, and sends its script profile to this server as its debugger.

use std::time::Duration;

use didi_core::{Context, Error, Op, Policy, Read, Remedy, Result, Status, Tool, register};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::time::timeout;

use crate::{
    process::debugger::{AwaitedProfile, ScriptProfile},
    requests::runtime::{Category, Profile, ProfileFunctions, ReadProfiler},
    session::Sessions,
};

/// How long after the game's answer the last of its profile may take to arrive.
const DELIVERY_TIME: Duration = Duration::from_secs(5);

// It has no doc comment, so that the tool takes the request's description and schema.
#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
struct ProfilerTool(ReadProfiler);

#[derive(Serialize, JsonSchema)]
struct ProfilerAnswer {
    #[serde(flatten)]
    scripts: Option<ScriptProfile>,
    #[serde(flatten)]
    monitors: Profile,
}

impl Tool for ProfilerTool {
    const NAME: &'static str = <ReadProfiler as Op>::NAME;
    const POLICY: Policy = <ReadProfiler as Op>::POLICY;
    type Effect = Read;
    type Output = ProfilerAnswer;

    async fn call(self, cx: &Context) -> Result<ProfilerAnswer> {
        if !self.0.categories.contains(&Category::Functions) {
            return Ok(ProfilerAnswer { scripts: None, monitors: cx.send(&self.0).await? });
        }
        if self.0.duration_ms == 0 {
            return Err(Error::invalid("duration_ms", "Functions are timed over frames, so it cannot be 0."));
        }
        check_launched_here(cx).await?;
        let awaited = AwaitedProfile::new()?;
        let monitors = cx.send(&ProfileFunctions { profiler: self.0, token: awaited.token().into() }).await?;
        cx.allow(DELIVERY_TIME * 2);
        match timeout(DELIVERY_TIME, awaited.arrival()).await {
            Ok(Some(scripts)) => Ok(ProfilerAnswer { scripts: Some(scripts), monitors }),
            _ => Err(ProfileFunctions::unavailable("The game's profile did not reach this server.")),
        }
    }
}

async fn check_launched_here(cx: &Context) -> Result<()> {
    let id = cx.named_session().map(Into::into).or(cx.session().await.map(|session| session.id));
    if Sessions::of(cx)?.launched_game(id.as_deref()).await.is_some() {
        return Ok(());
    }
    let remedy = Remedy::call_with("runtime_launch", "lockstep", true, "That game's functions can be timed.");
    Err(Error::new(Status::CONFLICT, "Functions are timed only in a game that this server launched.", remedy)
        .coded("game_not_launched"))
}

register!(ProfilerTool);
