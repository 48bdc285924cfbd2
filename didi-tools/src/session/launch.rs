use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use didi_core::{Context, Error, Remedy, Result, Status, Tool};
use didi_transport::link::Identity;
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::time::sleep;

use super::{Sessions, owned::OwnedEditor, refusals, routes::Route};
use crate::{
    process::{self, editor::EditorLaunch},
    project::Project,
    requests::{
        addon,
        editor::{EditorState, GetState},
        fields::yes,
    },
};

const POLL_PERIOD: Duration = Duration::from_millis(50);
/// Left to the call after its wait, to clear up and report.
const REPORTING_TIME: Duration = Duration::from_secs(10);

/// Start a Godot editor on this project and attach to it, or attach to the one that is open. One
/// that this starts ends with the server, so save first; anything unsaved is copied to .didi/unsaved.
///
/// Keywords: open Godot, boot, headless.
#[derive(Debug, Deserialize, JsonSchema)]
pub(crate) struct LaunchEditor {
    /// False shows the editor's window, which needs a display.
    #[serde(default = "yes")]
    pub headless: bool,
    /// How long to wait for it. A project's first import can take minutes.
    #[serde(default = "default_timeout")]
    #[schemars(range(min = 1, max = 3600))]
    pub timeout_seconds: u64,
}

fn default_timeout() -> u64 {
    180
}

impl Default for LaunchEditor {
    fn default() -> Self {
        Self { headless: true, timeout_seconds: default_timeout() }
    }
}

pub(crate) struct Ready {
    pub route: Arc<Route>,
    pub(crate) launched: bool,
    pub(crate) state: EditorState,
    /// The log of an editor that this server started.
    pub(crate) log: Option<PathBuf>,
}

impl Sessions {
    /// Starts an editor if the server does that by itself, and says whether it does.
    pub(crate) async fn launch_if_allowed(&self, cx: &Context) -> Result<bool> {
        let is_allowed = self.starts_editors(cx);
        if is_allowed {
            self.launch(&LaunchEditor::default(), cx).await?;
        }
        Ok(is_allowed)
    }

    pub(super) fn starts_editors(&self, cx: &Context) -> bool {
        self.auto_editor && !cx.is_read_only()
    }

    pub(crate) async fn launch(&self, request: &LaunchEditor, cx: &Context) -> Result<Ready> {
        let wait = Duration::from_secs(request.timeout_seconds);
        cx.allow(wait + REPORTING_TIME);
        let mut owned = self.owned.lock().await;
        owned.take_if(OwnedEditor::has_ended);
        let launched = self.only_editor()?.is_none() && owned.is_none();
        if launched {
            let godot = self.preflight(request).await?;
            let editor = OwnedEditor::spawn(
                &godot,
                &self.project,
                request.headless,
                self.project.root().join(EditorLaunch::LOG_FILE),
            );
            *owned = Some(editor.map_err(|error| {
                process::unavailable(
                    format!("The editor cannot be started: {error}."),
                    "a project folder that can be written to",
                )
            })?);
        }
        let ready = tokio::select! {
            ready = self.await_editor(owned.as_mut()) => ready,
            () = report_progress(wait, cx) => Err(still_starting(request)),
        };
        let (route, state) = ready.map_err(|error| match owned.as_ref() {
            Some(editor) => error.with("log_path", &editor.process.log).with("log_tail", editor.process.output_tail()),
            None => error,
        })?;
        if let Some(editor) = owned.as_mut().filter(|editor| editor.session_id.as_ref() == Some(&route.session.id))
            && self.auto_editor
            && state.headless
            && !std::mem::replace(&mut editor.gives_way, true)
        {
            tokio::spawn(self.clone().give_way_to_next_editor(route.identity().clone()));
        }
        let ours = owned.as_ref().filter(|editor| editor.session_id.as_ref() == Some(&route.session.id));
        Ok(Ready { log: ours.map(|editor| editor.process.log.clone()), route, launched, state })
    }

    pub(crate) fn only_editor(&self) -> Result<Option<Identity>> {
        let mut editors = self.editors()?;
        if editors.len() > 1 {
            return Err(refusals::several_sessions(editors.len()));
        }
        Ok(editors.pop())
    }

    /// Refuses whatever would keep a new editor from ever answering, and returns its executable.
    pub(crate) async fn preflight(&self, request: &LaunchEditor) -> Result<PathBuf> {
        self.project.check_addon()?;
        if !request.headless && !process::has_desktop() {
            let message = "There is no display for a window: neither DISPLAY nor WAYLAND_DISPLAY is set.";
            return Err(Error::new(Status::CONFLICT, message, Remedy::retry_with("headless", true)).coded("no_display"));
        }
        let godot = self.godot().await?;
        godot.check_opening(&self.project, request.headless).await?;
        Ok(godot.executable)
    }

    pub(crate) async fn await_editor(&self, mut owned: Option<&mut OwnedEditor>) -> Result<(Arc<Route>, EditorState)> {
        loop {
            if let Some(identity) = self.only_editor()? {
                if let Some(editor) = &mut owned {
                    editor.session_id.get_or_insert_with(|| identity.session_id.clone());
                }
                let route = self.attach(&identity.session_id, false).await?;
                match route.ask(&GetState {}, std::future::pending()).await {
                    Err(_) if route.link.is_closed() => {}
                    state => return Ok((route, state?)),
                }
            }
            let Some(editor) = &mut owned else { return Err(refusals::no_session()) };
            if let Ok(Some(status)) = editor.process.child.try_wait() {
                let message = format!("The editor ended while it was starting ({status}).");
                return Err(process::unavailable(message, "whatever log_tail reports put right"));
            }
            sleep(POLL_PERIOD).await;
        }
    }
}

impl Project {
    pub(crate) fn check_addon(&self) -> Result<()> {
        if self.settings()?.enables_plugin(addon::PLUGIN)
            && self.root().join(addon::FOLDER).join(addon::BUILD_ID_FILE).exists()
        {
            return Ok(());
        }
        let fix = format!("Run `didi setup` in {}.", self.root().display());
        let message = format!("This server's addon is not installed and enabled in the project. {fix}");
        Err(Error::new(Status::CONFLICT, message, Remedy::restart_with(fix)).coded("addon_not_installed"))
    }
}

/// Completes when the wait is over or the call is withdrawn.
async fn report_progress(wait: Duration, cx: &Context) {
    let started = Instant::now();
    while started.elapsed() < wait && !cx.is_cancelled() {
        cx.progress(started.elapsed().as_secs_f64(), None, "Waiting for the editor to start and import.");
        sleep(Duration::from_millis(500)).await;
    }
}

fn still_starting(request: &LaunchEditor) -> Error {
    let message = format!("The editor is not ready after {} s. It goes on starting.", request.timeout_seconds);
    Error::new(Status::TIMEOUT, message, Remedy::call(LaunchEditor::NAME, "It waits for the same editor."))
        .coded("bridge_not_ready")
}
