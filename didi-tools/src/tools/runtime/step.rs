//! `runtime_step`, whose strip of frames and whose plot the server turns into images.

use didi_core::{Context, Destroy, Op, Plan, Policy, Result, Tool, register};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{
    replay::{self, Replayed},
    trace::Drawing,
};
use crate::{
    project::blocking,
    requests::{
        runtime::{RunFrames, Stepped},
        vision::{Photos, Sight},
    },
    session::Sessions,
    tools::viewport::picture::{self, Scaled},
};

// It has no doc comment, so that the tool takes the request's description and schema.
#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
struct StepTool(RunFrames);

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct StepAnswer {
    #[serde(flatten)]
    stepped: Stepped,
    strip: Option<AttachedStrip>,
    /// What there is to say of the plot.
    plot_message: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct AttachedStrip {
    #[serde(flatten)]
    sight: Sight,
    #[serde(flatten)]
    scaled: Scaled,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    message: String,
}

impl Tool for StepTool {
    const NAME: &'static str = <RunFrames as Op>::NAME;
    const POLICY: Policy = <RunFrames as Op>::POLICY;
    type Effect = Destroy;
    type Output = StepAnswer;

    async fn plan(&self, cx: &Context) -> Result<Plan> {
        cx.preview(&self.0).await
    }

    async fn call(self, cx: &Context) -> Result<StepAnswer> {
        let plot = self.0.plot;
        let items = self.0.trace.clone();
        let mut stepped = if self.0.strip_length().is_some() && is_replayable(cx).await? {
            step_with_replay(cx, self.0).await?
        } else {
            cx.send(&self.0).await?
        };
        let strip = match stepped.photos.take() {
            Some(photos) => Some(attach(cx, photos).await?),
            None => None,
        };
        let plot_message = match plot.zip(stepped.detailed_trace.take()) {
            Some((plot, detailed)) => draw(cx, Drawing::new(plot, &items, detailed)).await?,
            None => None,
        };
        Ok(StepAnswer { stepped, strip, plot_message })
    }
}

/// Only a headless game is recorded.
async fn is_replayable(cx: &Context) -> Result<bool> {
    Ok(Sessions::of(cx)?.headless_recording(cx.named_session()).await.is_some())
}

/// A replay with a window takes the step first and draws it. If that is refused, the game has not moved.
async fn step_with_replay(cx: &Context, step: RunFrames) -> Result<Stepped> {
    let Replayed { answer: drawn, message } = replay::ask(cx, &step).await?;
    let unseen = RunFrames { strip: None, strip_node: None, overlays: Vec::new(), ..step };
    let mut stepped = cx.send(&unseen).await?;
    stepped.photos = drawn.photos;
    if let Some(photos) = &mut stepped.photos {
        photos.shoot.notes.push(message);
    }
    Ok(stepped)
}

async fn draw(cx: &Context, mut drawing: Drawing) -> Result<Option<String>> {
    if let Some(order) = drawing.wanted_photograph() {
        let photos = if is_replayable(cx).await? {
            replay::ask(cx, &order).await.map(|replayed| {
                drawing.note(replayed.message);
                replayed.answer
            })
        } else {
            cx.send(&order).await
        };
        drawing.set_level(photos);
    }
    drawing.attach(cx).await
}

async fn attach(cx: &Context, photos: Photos) -> Result<AttachedStrip> {
    let sight = photos.shoot.sight.clone();
    let message = photos.shoot.notes.join(" ");
    let own = cx.clone();
    let scaled = blocking(cx, move |_| picture::attach_photo(&own, photos)).await?;
    Ok(AttachedStrip { sight, scaled, message })
}

register!(StepTool);
