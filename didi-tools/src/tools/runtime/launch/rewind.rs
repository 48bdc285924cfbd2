//! Going back to an earlier frame, in a new game that replays the session up to it.

use std::{sync::Arc, time::Duration};

use didi_core::{Context, Error, Host, HostRequest, Op, Result};

use super::{Launch, answer::Launched};
use crate::{
    requests::runtime::{GetMoment, ListShownNodes, RunFrames, ShownNodes, WatchInvariants},
    session::{RecordedRequest, Recording, Sessions},
    tools::runtime::{
        replay::{self, FIRST_USER_DATA},
        user_data::{self, UserData},
    },
};

/// For each request of the replay.
const TIME_LIMIT: Duration = Duration::from_secs(600);

pub(super) struct Rewind {
    /// Starts the game as the session was started.
    pub launch: Launch,
    recording: Arc<Recording>,
    requests: Vec<RecordedRequest>,
}

impl Rewind {
    /// Nothing, if the launch is an ordinary one.
    pub(super) async fn of(asked: &Launch, cx: &Context) -> Result<Option<Self>> {
        let Some(frame) = asked.rewind_to else { return Ok(None) };
        let sets_origin = asked.scene_path.is_some() || asked.seed.is_some() || !asked.extra_args.is_empty();
        if sets_origin || asked.detach || asked.user_data != UserData::Empty {
            return Err(Error::invalid("rewind_to", "The game starts as it did before, so give rewind_to alone."));
        }
        let (recording, requests) = replay::session(cx).await?;
        let origin = &recording.origin;
        let launch = Launch {
            scene_path: origin.scene.clone(),
            lockstep: true,
            seed: Some(origin.seed),
            headless: origin.headless && asked.headless,
            extra_args: origin.extra_args.clone(),
            user_data: if origin.has_user_data { UserData::Copy } else { UserData::Empty },
            ..asked.clone()
        };
        Ok(Some(Self { launch, requests: up_to(requests, frame)?, recording }))
    }

    /// The old game and its session last until the new game has come to the frame.
    pub(super) async fn run(self, cx: &Context) -> Result<Launched> {
        let sessions = Sessions::of(cx)?;
        let old_id = &self.recording.session_id;
        let old_game = sessions.launched_game(Some(old_id)).await;
        let first_user_data = self.recording.origin.folder.path(FIRST_USER_DATA);
        let mut launched = self.launch.launch(cx, user_data::provide_copy(cx, first_user_data)).await?;
        let Some(attached) = &mut launched.attached else { return Ok(launched) };
        let id = &attached.game_session.session_id;

        let shown = match self.replay_in(cx, id).await {
            Ok(shown) => shown,
            Err(error) => {
                if let Some(new_game) = sessions.launched_game(Some(id)).await {
                    new_game.kill().await;
                }
                sessions.record_game(Arc::clone(&self.recording), cx).await;
                // The old game may have ended long ago.
                sessions.attach(old_id, false).await.ok();
                return Err(error.with("replay", "It went another way than the session, which is as it was."));
            }
        };
        if let Some(old_game) = old_game {
            old_game.kill().await;
        }
        attached.moment = cx.send_to(id, &GetMoment::default()).await?;

        launched.summary = format!("A new game has replayed the session, and is paused at frame {}.", shown.frame);
        let differing = replay::differences(cx, &self.recording, &self.requests, &shown).await?;
        if !differing.is_empty() {
            launched.success = false;
            launched.summary += &format!(
                " That is not the earlier state, because the game does not repeat: two replays differ in {}.",
                differing.join(", ")
            );
        }
        let changed = replay::changed_files(cx, self.recording).await?;
        if !changed.is_empty() {
            launched.summary += &format!(" It has newer versions of {}.", changed.join(", "));
        }
        Ok(launched)
    }

    /// Gives what the game with `id` then shows.
    async fn replay_in(&self, cx: &Context, id: &str) -> Result<ShownNodes> {
        for recorded in &self.requests {
            let arguments = recorded.exact_arguments();
            let mut request = HostRequest::of::<RunFrames>(&arguments);
            request.op = recorded.op;
            request.session_id = Some(id);
            request.extra_time = TIME_LIMIT;
            request.client = cx.client_id();
            let result = Sessions::of(cx)?.send(request, cx).await.result;
            if !recorded.was_refused {
                result?;
            }
        }
        cx.send_to(id, &ListShownNodes {}).await
    }
}

/// The requests that bring a game to `frame`. What was done to it at that frame is left out.
fn up_to(mut requests: Vec<RecordedRequest>, frame: u64) -> Result<Vec<RecordedRequest>> {
    let last_frame = requests.last().map_or(0, |last| last.frames.end);
    if frame > last_frame {
        return Err(Error::invalid("rewind_to", format!("The session has only run {last_frame} frames.")));
    }
    requests.retain(|request| request.frames.start < frame);
    let Some(last) = requests.pop_if(|last| last.frames.end > frame) else { return Ok(requests) };
    let frames = last.frames.start..frame;
    match last.op {
        RunFrames::NAME => requests.push(RecordedRequest { frames, ..last }),
        WatchInvariants::NAME => requests.extend(RecordedRequest::wait(frames)),
        op => {
            let message = format!(
                "{op} ran the frames from {} to {} in one piece. Go to one of those two.",
                last.frames.start, last.frames.end
            );
            return Err(Error::invalid("rewind_to", message));
        }
    }
    Ok(requests)
}
