//! The editor that a tool may ask, when it can also do without one.

use didi_core::{Context, Session};

use crate::{project::Project, requests::policies::EDITOR};

/// The call's session, if it runs this project.
pub(crate) async fn own_session(cx: &Context) -> Option<Session> {
    let project = Project::of(cx).ok()?;
    cx.session().await.filter(|session| described(session, "project_path").is_some_and(|path| project.is_at(path)))
}

/// The same for a tool that reads a game or else the editor. Its answer tells the client if the game has ended.
pub(crate) async fn session_to_read(cx: &Context) -> Option<Session> {
    #[cfg(feature = "bridge")]
    if let Ok(sessions) = super::Sessions::of(cx)
        && cx.named_session().is_none()
    {
        sessions.leave_ended_game(super::steering::UseOfGame::Read, cx).await.ok()?;
    }
    own_session(cx).await
}

/// The call's own session, if it is an editor.
pub(crate) async fn attached(cx: &Context) -> Option<Session> {
    own_session(cx).await.filter(|session| session.kind == EDITOR)
}

pub(crate) fn engine_version(session: &Session) -> Option<String> {
    described(session, "engine_version").map(str::to_owned)
}

fn described<'s>(session: &'s Session, key: &str) -> Option<&'s str> {
    session.descriptor.get(key)?.as_str()
}
