//! Moves a client between its game and the editor, so that it need not attach to either.

use std::sync::Arc;

use didi_core::{Context, Error, HostRequest, Remedy, Result};
use didi_transport::link::Identity;
use serde::Serialize;

use super::{
    LaunchEditor, Sessions, refusals,
    routes::{Choice, Route},
};
use crate::requests::policies::{EDITOR, GAME};

pub(super) struct LastGame {
    identity: Identity,
    /// Whether the client has been told that it has ended.
    is_end_known: bool,
    /// Whether the editor runs it. Whoever debugs such a game goes on using that editor.
    is_under_debugger: bool,
}

impl LastGame {
    pub(super) fn new(identity: Identity) -> Self {
        Self { identity, is_end_known: false, is_under_debugger: false }
    }
}

#[derive(Serialize)]
struct GameEnded {
    game_ended: String,
}

/// What a call might have wanted of a game.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum UseOfGame {
    None,
    Read,
    Change,
}

impl UseOfGame {
    fn of(request: &HostRequest<'_>) -> Self {
        if !request.suits(GAME) {
            Self::None
        } else if request.mutates || request.dry_run {
            Self::Change
        } else {
            Self::Read
        }
    }
}

impl Sessions {
    /// The route that a request which names no session takes, after any editor that it needs has been started.
    pub(super) async fn steer(&self, request: &HostRequest<'_>, cx: &Context) -> Result<Arc<Route>> {
        if request.suits(EDITOR) {
            self.leave_ended_game(UseOfGame::of(request), cx).await?;
        }
        let found = self.route(None).await;
        if found.as_ref().is_ok_and(|route| request.suits(&route.session.kind)) {
            return found;
        }
        if let Ok(route) = &found
            && let Some(other) = self.change_sides(route, request, cx).await?
        {
            return Ok(other);
        }
        if self.starts_editors(cx) && request.suits(EDITOR) && !self.is_turned_away().await {
            return Ok(self.launch(&LaunchEditor::default(), cx).await?.route);
        }
        found.map_err(|error| refusals::suited_to_server(error, cx))
    }

    /// Goes back to the editor if the attached game has ended.
    ///
    /// A client that does not know of that end may mean a change for the game, so such a change is refused, once.
    pub(super) async fn leave_ended_game(&self, use_of_game: UseOfGame, cx: &Context) -> Result<()> {
        let Some(game) = self.chosen().await.filter(|chosen| chosen.kind == GAME) else { return Ok(()) };
        if self.is_connected(&game.session_id).await || self.named(&game.session_id, true).is_ok() {
            return Ok(());
        }
        let is_end_known = self.preference.lock().await.last_game.as_ref().is_some_and(|last| last.is_end_known);
        if use_of_game != UseOfGame::None {
            // With no editor to go to, the refusal about the game is the most helpful answer.
            if !self.starts_editors(cx) && self.editors()?.is_empty() {
                return Ok(());
            }
            if !is_end_known {
                let ending = self.explain_silence(None, refusals::session_ended(&game)).await;
                if use_of_game == UseOfGame::Change {
                    return Err(meant_for_game(ending));
                }
                cx.note(GameEnded { game_ended: format!("{ending} This answer is from the editor.") });
            }
        }
        self.preference.lock().await.choice = Choice::Any;
        Ok(())
    }

    /// The route to the client's game for a request that the editor cannot run, or the other way round.
    ///
    /// The client follows unless it only reads the editor, so that a call which both can run goes where the last
    /// change went.
    async fn change_sides(&self, from: &Route, request: &HostRequest<'_>, cx: &Context) -> Result<Option<Arc<Route>>> {
        let game = {
            let preference = self.preference.lock().await;
            let last_game = preference.last_game.as_ref().filter(|last| self.auto_attach || last.is_under_debugger);
            last_game.map(|last| last.identity.clone())
        };
        let Some(game) = game.filter(|game| self.project.is_at(&game.project_path)) else { return Ok(None) };
        if from.session.kind == EDITOR {
            let Ok(route) = self.route(Some(&game.session_id)).await else { return Ok(None) };
            self.preference.lock().await.choice = Choice::Attached(game);
            return Ok(Some(route));
        }
        let route = match self.only_editor()? {
            Some(editor) => self.route(Some(&editor.session_id)).await?,
            None if self.starts_editors(cx) => self.launch(&LaunchEditor::default(), cx).await?.route,
            None => return Ok(None),
        };
        let choice = if request.mutates { Choice::Found(route.identity().clone()) } else { Choice::Attached(game) };
        self.preference.lock().await.choice = choice;
        Ok(Some(route))
    }

    /// Call it when an answer tells the client that its game has ended.
    pub(super) async fn note_end_reported(&self, game_id: &str) {
        let mut preference = self.preference.lock().await;
        if let Some(last) = preference.last_game.as_mut().filter(|last| last.identity.session_id == game_id) {
            last.is_end_known = true;
        }
    }

    /// The session ids of the project's games.
    pub(crate) fn game_ids(&self) -> Vec<String> {
        let identities = self.of_project().into_iter().flatten().map(|session| session.identity);
        identities.filter(|identity| identity.kind == GAME).map(|game| game.session_id).collect()
    }

    /// Attaches to the game that the editor has just started, which is the one that is not among `earlier`.
    pub(crate) async fn attach_debugged_game(&self, earlier: &[String]) -> Option<String> {
        let mut new_ids = self.game_ids();
        new_ids.retain(|id| !earlier.contains(id));
        let [id] = <[String; 1]>::try_from(new_ids).ok()?;
        self.attach(&id, false).await.ok()?;
        self.preference.lock().await.last_game.as_mut()?.is_under_debugger = true;
        Some(id)
    }
}

fn meant_for_game(ending: Error) -> Error {
    let remedy =
        Remedy::call("runtime_launch", "It starts another game. The same call again changes the editor's scene.");
    ending.remedied(remedy).with("outcome", "not_started")
}
