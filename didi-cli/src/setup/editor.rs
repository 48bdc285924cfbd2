//! The project's editor: whether it is open, opening it, and its first answer.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use didi_core::{Object, Server};
use didi_tools::{
    EditorLaunch, EditorProcess, Godot,
    editor::{EditorState, GetState},
    project::Project,
    session::Sessions,
};
use didi_transport::link::Identity;
use tokio::time::{sleep, timeout};

use super::report::{Done, Fault, Outcome};
use crate::{VERSION, args::Options};

const POLL_PERIOD: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub(crate) struct Editors {
    project: Project,
    sessions: Sessions,
    build_id: String,
    /// The pid of the editor whose tab runs this command, and which will restart if it has to.
    caller: Option<u32>,
}

impl Editors {
    pub(crate) fn of(project: &Project, options: &Options) -> anyhow::Result<Self> {
        let build_id = options.addon.build_id();
        let sessions = Sessions::new(project.clone(), &build_id);
        let sessions = if options.link_mailbox { sessions.with_mailbox()? } else { sessions };
        Ok(Self { project: project.clone(), sessions, build_id, caller: None })
    }

    pub(crate) fn called_by(self, caller: Option<u32>) -> Self {
        Self { caller, ..self }
    }

    /// The one that has the project open, with any build of the addon.
    pub(crate) fn open(&self) -> Outcome<Option<Identity>> {
        let mut editors = self.sessions.editors()?;
        if editors.len() > 1 {
            let pids: Vec<_> = editors.iter().map(|editor| editor.pid.to_string()).collect();
            let detail = format!("Several editors have the project open (pids {}).", pids.join(", "));
            return Err(Fault::new(detail, "Close all but one."));
        }
        Ok(editors.pop())
    }

    /// The Godot that a server would run on the project.
    pub(crate) async fn godot(&self) -> didi_core::Result<Godot> {
        self.sessions.godot().await
    }

    /// An open editor keeps running the old library, and would write its own settings over ours.
    pub(crate) fn check_closed(&self) -> Outcome<()> {
        let editors = self.sessions.editors()?;
        let Some(editor) = editors.iter().find(|editor| Some(editor.pid) != self.caller) else { return Ok(()) };
        let detail = format!("This cannot be changed while the editor (pid {}) is open.", editor.pid);
        Err(Fault::new(detail, "Close the editor, and run this again. If `didi call` started it, `didi stop` ends it."))
    }

    /// Makes a live call, as a client's server would.
    pub(crate) async fn ask(&self, editor: &Identity) -> Outcome<String> {
        let Identity { pid, build_id, engine_version, .. } = editor;
        if build_id.as_ref() != Some(&self.build_id) {
            let build = build_id.as_deref().unwrap_or("unknown");
            let detail = format!("The editor (pid {pid}) runs build {build} of the addon, not {}.", self.build_id);
            return Err(Fault::new(detail, "Close the editor, run `didi setup`, and open it again."));
        }
        let server = self.sessions.install(Server::builder("didi", VERSION).tool::<GetState>()).build();
        let client = server.map_err(didi_core::Error::internal)?.client();
        let answer = loop {
            match client.call(<GetState as didi_core::Op>::NAME, Object::new().into()).await {
                // An editor that is importing answers nothing until it is done.
                Err(failure) if failure.error().is_retryable() && self.open()?.is_some() => sleep(POLL_PERIOD).await,
                answer => break answer.map_err(|failure| failure.error().clone())?,
            }
        };
        let state: EditorState = serde_json::from_value(answer.payload.into()).map_err(didi_core::Error::internal)?;
        let version = engine_version.as_deref().unwrap_or("of an unknown version");
        let scene = state.scene_file_path.as_deref().unwrap_or("no scene");
        let window = if state.headless { " It has no window: end that process when you are done." } else { "" };
        Ok(format!("Godot {version} (pid {pid}) answers, with {scene} open.{window}"))
    }

    /// Waits for an editor's answer, first starting `godot` if none is open. That one outlives this process.
    pub(crate) async fn reach(&self, godot: Option<&Godot>, headless: bool, patience: Duration) -> Outcome {
        let godot = if self.open()?.is_none() { godot } else { None };
        if let Some(godot) = godot {
            let fix = "Name the Godot to open it with: `didi setup --godot <its path>`.";
            godot.check_opening(&self.project, headless).await.map_err(|mismatch| Fault::new(mismatch, fix))?;
        }
        let mut started = godot.map(|godot| self.start(&godot.executable, headless)).transpose()?;
        let answer = timeout(patience, self.first_answer(started.as_mut())).await.map_err(|_| {
            let detail = format!("No editor has answered in {} s.", patience.as_secs());
            match &started {
                Some(editor) => Fault::new(
                    format!(
                        "{detail} Godot (pid {}) goes on starting: see {}.",
                        editor.child.id().unwrap_or_default(),
                        self.log().display()
                    ),
                    "A first import can take minutes. Run `didi setup --wait --timeout 600`.",
                ),
                None => Fault::new(detail, "Open the project in Godot, or reload it there if it is open."),
            }
        })??;
        Ok(if started.is_some() { Done::Changed(answer) } else { Done::Checked(answer) })
    }

    async fn first_answer(&self, mut started: Option<&mut EditorProcess>) -> Outcome<String> {
        loop {
            if let Some(editor) = self.open()? {
                return self.ask(&editor).await;
            }
            if let Some(editor) = &mut started
                && let Ok(Some(status)) = editor.child.try_wait()
            {
                let last_error = editor.last_error();
                return Err(Fault::new(
                    format!("Godot ended while it was starting ({status}). {last_error}").trim_end(),
                    format!("See {}. Where there is no display, add --headless.", self.log().display()),
                ));
            }
            sleep(POLL_PERIOD).await;
        }
    }

    fn start(&self, godot: &Path, headless: bool) -> Outcome<EditorProcess> {
        let launch = EditorLaunch { godot, project: &self.project, headless, is_owned: false, log: self.log() };
        launch.spawn().map_err(|error| {
            Fault::new(format!("{} does not start: {error}.", godot.display()), "Name another with --godot.")
        })
    }

    fn log(&self) -> PathBuf {
        self.project.root().join(EditorLaunch::LOG_FILE)
    }
}
