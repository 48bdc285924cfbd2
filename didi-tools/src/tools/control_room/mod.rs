//! `didi_control_room`: how the server stands, as an answer and as a page.

mod facts;
mod lights;
mod project;
mod sections;
#[cfg(feature = "bridge")]
pub mod server_log;

use std::time::SystemTime;

use didi_core::{AppPage, Context, Mode, Policy, Read, Result, Tool, register};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use self::{
    facts::Fact,
    lights::Light,
    project::ProjectState,
    sections::{ServerState, SessionState, Surface, ToolState},
    server_log::Record,
};
use crate::{
    format::limit::cut,
    process::{self, ENGINE_MISMATCH},
    project::{Project, blocking},
    requests::fields::number,
    session::Sessions,
    tools::{journal::recent::Recent, managed::Managed},
};

pub(crate) const NAME: &str = "didi_control_room";
const MAX_SESSIONS: usize = 64;

const PAGE: AppPage = AppPage::new(
    "ui://didi/control-room",
    concat!(
        include_str!("page/page.html"),
        "<style>",
        include_str!("page/page.css"),
        "</style><script type=\"module\">",
        include_str!("page/host.js"),
        include_str!("page/room.js"),
        "</script>",
    ),
);

/// Show Didi's status: lights for the bridge, project, safety and unsaved work, each with its reason and fix.
/// Call it when something seems wrong.
///
/// Keywords: health, diagnose, connected, working, dashboard.
#[derive(Deserialize, JsonSchema)]
struct ControlRoom {
    /// How many of the server's newest log records.
    #[serde(default = "number::<usize, 120>")]
    #[schemars(range(max = 500))]
    log_limit: usize,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct Room {
    captured_at: String,
    lights: [Light; 4],
    server: ServerState,
    project: ProjectState,
    surface: Surface,
    facts: Vec<Fact>,
    tools: Vec<ToolState>,
    sessions: Vec<SessionState>,
    /// The id of the session that live tools reach.
    selected_session: Option<String>,
    session_note: Option<&'static str>,
    journal: Recent,
    /// Oldest first.
    log: Vec<Record>,
    log_available: usize,
    log_returned: usize,
    log_truncated: bool,
    log_note: Option<&'static str>,
    truncated: bool,
}

impl Tool for ControlRoom {
    const NAME: &'static str = NAME;
    const POLICY: Policy = Policy::local()
        .without_host(Mode::LocalStatus)
        .sections(&["server", "project", "surface", "facts", "tools", "sessions", "log", "journal"])
        .page(&PAGE)
        .core()
        .recovery();
    type Effect = Read;
    type Output = Room;

    async fn call(self, cx: &Context) -> Result<Room> {
        let (project, journal) = blocking(cx, |project| Ok((ProjectState::of(project), Recent::of(project)))).await?;
        let overview = cx.overview();
        let status = Sessions::of(cx)?.status(cx).await;
        let needs_reconciliation = Managed::of(cx).is_ok_and(Managed::needs_reconciliation);
        let mismatch = process::locate_headless_editor(cx).await.err().filter(|error| error.code() == ENGINE_MISMATCH);
        let session = status.reached().map(|reached| &reached.session);
        let tools: Vec<_> = overview.listed.iter().map(|tool| ToolState::of(tool, session)).collect();
        let mut sessions = SessionState::all(&status, Project::of(cx)?);
        let has_more_sessions = cut(&mut sessions, MAX_SESSIONS);
        let (log, log_available) = server_log::newest(self.log_limit);
        let log_truncated = log.len() < log_available;
        Ok(Room {
            captured_at: humantime::format_rfc3339_millis(SystemTime::now()).to_string(),
            lights: lights::all(&status, &project, mismatch.as_ref(), &overview, needs_reconciliation),
            server: ServerState::of(&overview, &status),
            facts: facts::all(&status, &project, &overview),
            surface: Surface::of(&overview, &tools),
            selected_session: session.map(|session| session.id.clone()),
            session_note: (status.unusable_descriptors > 0)
                .then_some("Some session files cannot be used. runtime_list_sessions says why."),
            truncated: log_truncated || has_more_sessions || journal.truncated,
            log_returned: log.len(),
            log_note: log_truncated.then_some("Raise log_limit for older records."),
            project,
            tools,
            sessions,
            journal,
            log,
            log_available,
            log_truncated,
        })
    }
}
register!(ControlRoom);
