//! The editor that a tool may ask, when it can also do without one.

use didi_core::{Context, Mode, Policy, Resource, Result, Session, inventory};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{EditorState, GetState};
use crate::{EDITOR, WITH_OR_WITHOUT_EDITOR, project::Project};

/// The call's session, if it runs this project.
pub async fn own_session(cx: &Context) -> Option<Session> {
    let project = Project::of(cx).ok()?;
    cx.session().await.filter(|session| described(session, "project_path").is_some_and(|path| project.is_at(path)))
}

/// That session, if it is an editor.
pub async fn attached(cx: &Context) -> Option<Session> {
    own_session(cx).await.filter(|session| session.kind == EDITOR)
}

pub fn engine_version(session: &Session) -> Option<String> {
    described(session, "engine_version").map(str::to_owned)
}

fn described<'s>(session: &'s Session, key: &str) -> Option<&'s str> {
    session.descriptor.get(key)?.as_str()
}

/// Whether an editor is attached, and which scenes it has open.
#[derive(Deserialize, JsonSchema)]
struct StateResource {}

#[skip_serializing_none]
#[derive(Serialize)]
struct Connection {
    status: &'static str,
    editor_connected: bool,
    execution_mode: Mode,
    is_live_engine: bool,
    #[serde(flatten)]
    state: Option<EditorState>,
}

impl Resource for StateResource {
    const URI: &'static str = "godot://editor/state";
    const NAME: &'static str = "editor_state";
    const POLICY: Policy = WITH_OR_WITHOUT_EDITOR;
    type Output = Connection;

    async fn read(self, cx: &Context) -> Result<Connection> {
        let state = if attached(cx).await.is_some() { Some(cx.send(&GetState {}).await?) } else { None };
        let (status, execution_mode) =
            if state.is_some() { ("online", Mode::Live) } else { ("offline", Mode::OfflineFallback) };
        Ok(Connection {
            status,
            editor_connected: state.is_some(),
            execution_mode,
            is_live_engine: state.is_some(),
            state,
        })
    }
}
inventory::submit!(didi_core::Entry::resource::<StateResource>());
