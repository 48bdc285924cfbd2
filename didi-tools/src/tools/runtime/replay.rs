//! Pictures of a headless game, from a second game with a window that replays it.

use std::{collections::HashMap, fs, sync::Arc, time::Duration};

use didi_core::{Context, Error, HostRequest, Op, Remedy, Result, Status};
use didi_transport::link::Folders;
use tokio::time::timeout;

use super::{private_link::PrivateLink, records, start::Start};
use crate::{
    process::{self, Game, Scratch, UserDir},
    project::{Project, blocking},
    requests::runtime::{ListShownNodes, RunFrames, ShownNode, ShownNodes, SkipDrawing},
    session::{RecordedRequest, Recording, Sessions},
};

const TIME_LIMIT: Duration = Duration::from_secs(180);
/// Long enough for most particle effects to fill.
pub(super) const PARTICLE_FRAMES: u64 = 120;
const MAX_NAMED: usize = 5;
/// In a recording's folder.
pub(super) const FIRST_USER_DATA: &str = "first_user_data";

/// What a replay has answered.
pub(crate) struct Replayed<T> {
    pub answer: T,
    /// Says where the answer is from.
    pub message: String,
}

/// Has a replay of the attached game run `op`, once it is seen to show the same. The game itself is only read.
pub(crate) async fn ask<O: Op>(cx: &Context, op: &O) -> Result<Replayed<O::Output>> {
    let Some(recording) = Sessions::of(cx)?.headless_recording(cx.named_session()).await else {
        return Err(refusal("is not in lockstep under this server, so it cannot be replayed"));
    };
    let requests = recording.requests().map_err(refusal)?;
    let shown = cx.send(&ListShownNodes {}).await?;

    let home = Scratch::new()?;
    let folders = Folders::only(home.path("sessions"));
    let game = start(cx, &recording, &home, &folders, false).await?;
    let playing = async {
        let link = catch_up(&game, &folders, &requests, &shown).await?;
        link.ask(op).await
    };
    cx.allow(TIME_LIMIT + Duration::from_secs(30));
    let played = tokio::select! {
        played = process::reporting(cx, "Replaying the game in a window.", timeout(TIME_LIMIT, playing)) => played,
        () = cx.cancelled() => return Err(process::cancelled()),
    };
    game.kill().await;
    let answer = played.unwrap_or_else(|_| Err(refusal("takes too long to replay")))?;

    let mut message = String::from("The game is headless, so this is from a replay.");
    let changed = changed_files(cx, Arc::clone(&recording)).await?;
    if !changed.is_empty() {
        message += &format!(" The replay has newer versions of {}.", changed.join(", "));
    }
    Ok(Replayed { answer, message })
}

/// The client's session in lockstep, which may have ended, and all that was done in it.
pub(super) async fn session(cx: &Context) -> Result<(Arc<Recording>, Vec<RecordedRequest>)> {
    let refusal = |message: String| {
        let remedy = Remedy::call_with("runtime_launch", "lockstep", true, "Then drive it only with runtime_step.");
        Error::new(Status::CONFLICT, message, remedy).coded("no_session_to_replay")
    };
    let Some(recording) = Sessions::of(cx)?.latest_recording(cx).await else {
        return Err(refusal("No game has been launched in lockstep.".into()));
    };
    let requests = recording.requests().map_err(|reason| refusal(format!("The game {reason}.")))?;
    Ok((recording, requests))
}

async fn start(cx: &Context, recording: &Recording, home: &Scratch, folders: &Folders, headless: bool) -> Result<Game> {
    let origin = &recording.origin;
    let start = Start {
        godot: &origin.godot,
        scene: origin.scene.as_deref(),
        headless,
        seed: Some(origin.seed),
        home: Some(home),
    };
    let mut command = start.command(Project::of(cx)?)?;
    command.args(&origin.extra_args).env(Folders::VARIABLE, folders.primary());
    let content = origin.folder.path(FIRST_USER_DATA);
    let data_home = home.path("");
    blocking(cx, move |project| UserDir::fill_home(project, &data_home, &content)).await?;
    Game::start(command, None, Vec::new())
}

/// Gives what the game shows after the requests.
async fn repeat(link: &PrivateLink<'_>, requests: &[RecordedRequest]) -> Result<ShownNodes> {
    for recorded in requests {
        let arguments = recorded.exact_arguments();
        let mut request = HostRequest::of::<RunFrames>(&arguments);
        request.op = recorded.op;
        // The game may have refused it too. The comparison shows whether the two have parted.
        link.send(&request).await.ok();
    }
    link.ask(&ListShownNodes {}).await
}

/// The first few nodes that another game shows otherwise than `shown`, after the same requests.
pub(super) async fn differences(
    cx: &Context,
    recording: &Recording,
    requests: &[RecordedRequest],
    shown: &ShownNodes,
) -> Result<Vec<String>> {
    let home = Scratch::new()?;
    let folders = Folders::only(home.path("sessions"));
    let game = start(cx, recording, &home, &folders, recording.origin.headless).await?;
    cx.allow(TIME_LIMIT + Duration::from_secs(30));
    let replaying = async { repeat(&PrivateLink::join(&game, &folders).await?, requests).await };
    let replayed = timeout(TIME_LIMIT, replaying).await;
    game.kill().await;
    Ok(match replayed {
        Ok(Ok(replayed)) => differing(&shown.nodes, &replayed.nodes).into_iter().map(String::from).collect(),
        _ => vec!["whether they come to that frame".into()],
    })
}

/// Brings the replay to the frame that the game is at.
async fn catch_up<'a>(
    game: &'a Game,
    folders: &Folders,
    requests: &[RecordedRequest],
    shown: &ShownNodes,
) -> Result<PrivateLink<'a>> {
    let replaying = async {
        let link = PrivateLink::join(game, folders).await?;
        link.ask(&SkipDrawing { particles_from: shown.frame.saturating_sub(PARTICLE_FRAMES) }).await?;
        let replayed = repeat(&link, requests).await?;
        Ok::<_, Error>((link, replayed))
    };
    let (link, replayed) =
        replaying.await.map_err(|error| refusal("has a replay that failed").with("failure", error.to_string()))?;
    let differing = differing(&shown.nodes, &replayed.nodes);
    if replayed.frame != shown.frame || !differing.is_empty() {
        let reason = "shows something else when it is replayed. It may use the clock, randomize() or changed files";
        return Err(refusal(reason).with("differing_nodes", differing));
    }
    Ok(link)
}

/// The paths of the first few nodes that have no like in the other game. Generated names differ, so paths do not count.
pub(super) fn differing<'a>(original: &'a [ShownNode], replayed: &'a [ShownNode]) -> Vec<&'a str> {
    let mut surplus: HashMap<u32, i64> = HashMap::new();
    for (nodes, weight) in [(original, 1), (replayed, -1)] {
        for node in nodes {
            *surplus.entry(node.appearance).or_default() += weight;
        }
    }
    let mut paths = Vec::new();
    for node in original.iter().chain(replayed) {
        if surplus[&node.appearance] != 0 && paths.len() < MAX_NAMED && !paths.contains(&node.path.as_str()) {
            paths.push(node.path.as_str());
        }
    }
    paths
}

/// The first few files of the game that have changed since it started.
pub(super) async fn changed_files(cx: &Context, recording: Arc<Recording>) -> Result<Vec<String>> {
    blocking(cx, move |project| {
        let origin = &recording.origin;
        let settings = project.game_settings()?;
        let main_scene = settings.text("application/run/main_scene");
        let scene = origin.scene.clone().or(main_scene).and_then(|scene| project.existing(&scene, "scene_path").ok());
        let is_newer = |path: &String| {
            let modified = fs::metadata(project.on_disk(path)).and_then(|file| file.modified());
            modified.is_ok_and(|time| time > origin.time)
        };
        Ok(records::reach(&project.index(), scene.as_slice()).into_iter().filter(is_newer).take(MAX_NAMED).collect())
    })
    .await
}

fn refusal(reason: &str) -> Error {
    let remedy = Remedy::call_with("runtime_launch", "headless", false, "A game with a window can always be captured.");
    Error::new(Status::CONFLICT, format!("The game draws nothing, since it is headless. It {reason}."), remedy)
        .coded("headless_engine")
}
