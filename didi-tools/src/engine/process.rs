//! Runs a program to its end or its deadline.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Stdio,
    time::{Duration, Instant},
};

use didi_core::{Error, Result};
use process_wrap::tokio::{CommandWrap, KillOnDrop};
use tempfile::TempDir;
use tokio::{
    io::{AsyncRead, AsyncReadExt},
    process::Command,
};

use super::executable;

const MAX_OUTPUT_BYTES: u64 = 1 << 20;

pub struct Run {
    pub exit_code: Option<i32>,
    pub timed_out: bool,
    /// The start of what it printed, and then of its errors.
    pub output: String,
    pub duration: Duration,
}

impl Run {
    /// For a run that ended before it had done its job.
    pub fn why_unfinished(&self) -> String {
        if self.timed_out {
            return format!(
                "The engine gave no verdict in {} s. A static initialiser may never end.",
                self.duration.as_secs()
            );
        }
        let last_words = self.output.lines().rfind(|line| line.contains("ERROR")).unwrap_or_default();
        format!("The engine ended before it gave a verdict. {last_words:.300}")
    }
}

/// At the deadline, whatever it has started is killed with it.
pub async fn run(mut command: Command, patience: Duration) -> Result<Run> {
    let (program, started) = (PathBuf::from(command.as_std().get_program()), Instant::now());
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut command = CommandWrap::from(command);
    #[cfg(unix)]
    command.wrap(process_wrap::tokio::ProcessGroup::leader());
    #[cfg(windows)]
    command.wrap(process_wrap::tokio::JobObject);
    let mut child = command
        .wrap(KillOnDrop)
        .spawn()
        .map_err(|error| executable::failed(&program, &format!("does not start: {error}")))?;
    let (stdout, stderr) = (child.stdout().take(), child.stderr().take());
    let (mut printed, mut errors) = (Vec::new(), Vec::new());
    let ended = async { tokio::join!(child.wait(), drain(stdout, &mut printed), drain(stderr, &mut errors)).0 };
    let status = tokio::time::timeout(patience, ended).await.ok().transpose().map_err(Error::internal)?;
    if status.is_none() {
        Box::into_pin(child.kill()).await.ok();
    }
    let output = String::from_utf8_lossy(&[printed, errors].join(&b'\n')).into_owned();
    Ok(Run {
        exit_code: status.and_then(|status| status.code()),
        timed_out: status.is_none(),
        output,
        duration: started.elapsed(),
    })
}

async fn drain(stream: Option<impl AsyncRead + Unpin>, kept: &mut Vec<u8>) {
    if let Some(mut stream) = stream {
        (&mut stream).take(MAX_OUTPUT_BYTES).read_to_end(kept).await.ok();
        tokio::io::copy(&mut stream, &mut tokio::io::sink()).await.ok();
    }
}

/// A folder for one job, which goes when this does.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Result<Self> {
        tempfile::Builder::new().prefix("didi-").tempdir().map(Self).map_err(Error::internal)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<PathBuf> {
        fs::write(self.path(name), content).map(|()| self.path(name)).map_err(Error::internal)
    }

    /// A headless Godot on `project`. Its saved games, logs and settings stay in here, and no
    /// server takes it for a session.
    pub fn godot(&self, executable: &Path, project: &Path) -> Command {
        let mut command = executable::command(executable);
        let homes = ["HOME", "APPDATA", "LOCALAPPDATA", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"];
        command.envs(homes.map(|variable| (variable, self.0.path()))).env("DIDI_SESSION_DIR", self.path("sessions"));
        command.env_remove(crate::addon::OWNER_VARIABLE).current_dir(project).arg("--headless");
        command
    }
}
