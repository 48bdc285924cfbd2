//! An editor process that this server started.

use std::{
    io,
    path::{MAIN_SEPARATOR, Path, PathBuf},
    time::Duration,
};

use didi_core::{Error, HostRequest, Op, Result};
use didi_transport::link::Process;
use tokio::time::{sleep, timeout};

use super::{Sessions, routes::Route};
use crate::{
    process::editor::{EditorLaunch, EditorProcess},
    project::Project,
    requests::{addon::UNSAVED_FOLDER, editor::Quit},
};

const QUIT_TIME: Duration = Duration::from_secs(15);
const COPIES_LISTED: usize = 32;

pub(crate) struct OwnedEditor {
    pub process: EditorProcess,
    /// Known once it has announced itself.
    pub session_id: Option<String>,
    /// Whether it will end when the person opens another.
    pub gives_way: bool,
}

impl OwnedEditor {
    pub(crate) fn spawn(godot: &Path, project: &Project, headless: bool, log: PathBuf) -> io::Result<Self> {
        let process = EditorLaunch { godot, project, headless, is_owned: true, log }.spawn()?;
        Ok(Self { process, session_id: None, gives_way: false })
    }

    pub(super) fn has_ended(&mut self) -> bool {
        let child = &mut self.process.child;
        // A killed editor has no exit status until its last thread has ended, a moment after it is listed as dead.
        let is_dead = |pid| matches!(Process::find(pid), Ok(None));
        !matches!(child.try_wait(), Ok(None)) || child.id().is_some_and(is_dead)
    }
}

impl Route {
    /// Runs `op` outside any tool call, waiting until `give_up` completes.
    pub(crate) async fn ask<O: Op>(&self, op: &O, give_up: impl Future<Output = ()>) -> Result<O::Output> {
        let arguments = serde_json::value::to_raw_value(op).map_err(Error::internal)?;
        let reply = self.call_until(&HostRequest::of::<O>(&arguments), give_up).await;
        let reply = reply.map_err(|_| Error::internal("The editor did not answer."))?;
        serde_json::from_str(reply.result?.get()).map_err(Error::internal)
    }
}

impl Sessions {
    /// Ends the games and the editor that this server started. The editor first keeps copies of its
    /// unsaved work, which are logged. If it cannot, it is left running.
    pub async fn close(&self) {
        self.kill_games().await;
        timeout(QUIT_TIME, self.debugger.close()).await.ok();
        let Some(mut editor) = self.owned.lock().await.take() else { return };
        let (Ok(None), Some(id)) = (editor.process.child.try_wait(), &editor.session_id) else { return };
        match async { self.route(Some(id)).await?.ask(&Quit {}, sleep(QUIT_TIME)).await }.await {
            Ok(quitting) => {
                for copy in quitting.unsaved_copies {
                    tracing::warn!("the editor ended with unsaved changes; they are kept in {copy}");
                }
                if timeout(QUIT_TIME, editor.process.child.wait()).await.is_err() {
                    editor.process.child.kill().await.ok();
                }
                tracing::info!("the editor that this server started has ended");
            }
            Err(error) => {
                let pid = editor.process.child.id().unwrap_or_default();
                tracing::error!("the editor with pid {pid} is left running, so that no work is lost: {error}");
            }
        }
    }

    /// The newest copies that earlier editors left, from the project root.
    pub(crate) fn unsaved_copies(&self) -> Vec<String> {
        let root = self.project.root();
        let files = walkdir::WalkDir::new(root.join(UNSAVED_FOLDER)).sort_by(|a, b| b.file_name().cmp(a.file_name()));
        let files = files.into_iter().flatten().filter(|entry| entry.file_type().is_file());
        files
            .filter_map(|file| {
                Some(file.path().strip_prefix(root).ok()?.to_string_lossy().replace(MAIN_SEPARATOR, "/"))
            })
            .take(COPIES_LISTED)
            .collect()
    }
}
