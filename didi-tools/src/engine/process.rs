//! Runs a program to its end or its deadline.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Stdio,
    sync::LazyLock,
    time::{Duration, Instant},
};

use didi_core::{Context, Error, Remedy, Result, Status};
use regex::Regex;
use tempfile::TempDir;
use tokio::{
    io::{AsyncRead, AsyncReadExt},
    process::Command,
};

use super::{executable, family::Family};

const MAX_OUTPUT_BYTES: u64 = 1 << 20;

pub struct Run {
    pub exit_code: Option<i32>,
    pub timed_out: bool,
    /// The start of what it printed, and then of its errors.
    pub output: String,
    pub duration: Duration,
}

impl Run {
    /// The lines of its output, without colours.
    pub fn lines(&self) -> impl Iterator<Item = String> {
        static ESCAPE: LazyLock<Regex> = LazyLock::new(|| Regex::new("\x1b\\[[0-9;]*[A-Za-z]").expect("it is valid"));
        self.output
            .lines()
            .map(|line| ESCAPE.replace_all(line, "").trim_end().to_owned())
            .filter(|line| !line.is_empty())
    }

    /// The errors and warnings that an engine logged, each once.
    pub fn complaints(&self) -> Vec<String> {
        let complaints = self
            .lines()
            .filter(|line| ["ERROR:", "SCRIPT ERROR:", "WARNING:"].iter().any(|mark| line.starts_with(mark)));
        complaints.collect::<indexmap::IndexSet<_>>().into_iter().take(32).collect()
    }

    /// The end of its output.
    pub fn last_words(&self) -> String {
        let text = self.lines().collect::<Vec<_>>().join("\n");
        text[text.ceil_char_boundary(text.len().saturating_sub(4096))..].to_owned()
    }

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

/// Tells the client each second that `work` goes on.
pub async fn reporting<T>(cx: &Context, message: &str, work: impl Future<Output = T>) -> T {
    let (mut work, mut seconds) = (std::pin::pin!(work), 0.0);
    loop {
        if let Ok(outcome) = tokio::time::timeout(Duration::from_secs(1), &mut work).await {
            return outcome;
        }
        seconds += 1.0;
        cx.progress(seconds, None, message);
    }
}

/// As [`run`], for a call that reports its progress and can be cancelled. Running out of time is an error.
pub async fn run_for(cx: &Context, message: &str, command: Command, patience: Duration) -> Result<Run> {
    cx.allow(patience + Duration::from_secs(30));
    let run = tokio::select! {
        run = reporting(cx, message, run(command, patience)) => run?,
        () = cx.cancelled() => return Err(cancelled()),
    };
    if run.timed_out {
        let message = format!("It did not finish in {} s, and was ended.", patience.as_secs());
        let error = Error::new(Status::TIMEOUT, message, Remedy::field("timeout_seconds"));
        return Err(error.with("engine_output", run.last_words()));
    }
    Ok(run)
}

pub fn cancelled() -> Error {
    let message = "The call was cancelled, and its programs were ended.";
    Error::new(Status::CANCELLED, message, Remedy::retry_after(Duration::ZERO))
}

/// At the deadline, or if this is dropped, whatever it has started is killed with it.
pub async fn run(mut command: Command, patience: Duration) -> Result<Run> {
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let (started, mut family) = (Instant::now(), Family::spawn(command)?);
    let child = &mut family.leader;
    let (stdout, stderr) = (child.stdout().take(), child.stderr().take());
    let (mut printed, mut errors) = (Vec::new(), Vec::new());
    let ended = async { tokio::join!(child.wait(), drain(stdout, &mut printed), drain(stderr, &mut errors)).0 };
    let status = tokio::time::timeout(patience, ended).await.ok().transpose().map_err(Error::internal)?;
    if status.is_none() {
        Box::into_pin(child.kill()).await.ok();
    }
    family.release();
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

    /// A headless Godot on `project`, [confined](Self::confine).
    pub fn godot(&self, executable: &Path, project: &Path) -> Command {
        let mut command = self.confine(executable::command(executable), project);
        command.arg("--headless");
        command
    }

    /// Has an engine's saved games, logs and settings stay in here, where no server takes it for a session.
    pub fn confine(&self, mut command: Command, project: &Path) -> Command {
        let homes = ["HOME", "APPDATA", "LOCALAPPDATA", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"];
        // With another home, the engine would not find this.
        let authority =
            env::home_dir().map(|home| home.join(".Xauthority")).filter(|_| env::var_os("XAUTHORITY").is_none());
        command.envs(authority.filter(|file| file.exists()).map(|file| ("XAUTHORITY", file)));
        command.envs(homes.map(|variable| (variable, self.0.path()))).env(crate::addon::BYSTANDER_VARIABLE, "1");
        command.env_remove(crate::addon::OWNER_VARIABLE).current_dir(project);
        command
    }
}
