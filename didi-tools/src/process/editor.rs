//! Starts a Godot editor, for the server or for `didi setup`.

use std::{
    fs::{self, File},
    io,
    net::{Ipv4Addr, TcpListener},
    path::{Path, PathBuf},
};

use didi_transport::link::Process;
use tokio::process::{Child, Command};

use super::transcript;
use crate::{
    project::Project,
    requests::addon::{BACKUP_VARIABLE, OWNER_VARIABLE},
};

const LOG_LINES_SHOWN: usize = 12;
#[cfg(windows)]
const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;

/// How to start an editor.
#[derive(Debug)]
pub struct EditorLaunch<'a> {
    /// The executable.
    pub godot: &'a Path,
    /// The project to open.
    pub project: &'a Project,
    /// Whether it has no window.
    pub headless: bool,
    /// Whether it ends with this process. Otherwise it is the person's.
    pub is_owned: bool,
    /// Where its output goes.
    pub log: PathBuf,
}

/// An editor that this process has started. Dropping it leaves it running.
#[derive(Debug)]
pub struct EditorProcess {
    /// Its process.
    pub child: Child,
    /// Where its output goes.
    pub log: PathBuf,
}

impl EditorLaunch<'_> {
    /// The usual log, from the project's root.
    pub const LOG_FILE: &'static str = ".didi/editor.log";

    /// Starts it, and does not wait for it.
    pub fn spawn(self) -> io::Result<EditorProcess> {
        if let Some(folder) = self.log.parent() {
            fs::create_dir_all(folder)?;
        }
        let output = File::create(&self.log)?;
        let mut command = super::command(self.godot);
        command.arg("--editor").arg("--path").arg(self.project.root()).env(BACKUP_VARIABLE, "1");
        if self.headless {
            command.arg("--headless");
        }
        if self.is_owned {
            make_owned(&mut command)?;
        }
        command.stdout(output.try_clone()?).stderr(output);
        // A signal to this process's group must not end the editor before it has kept its unsaved work.
        #[cfg(unix)]
        command.process_group(0);
        #[cfg(windows)]
        command.creation_flags(CREATE_NEW_PROCESS_GROUP);
        Ok(EditorProcess { child: command.spawn()?, log: self.log })
    }
}

fn make_owned(command: &mut Command) -> io::Result<()> {
    // The usual ports stay free for an editor that the person opens.
    let ports = [free_port()?, free_port()?];
    for (flag, port) in ["--lsp-port", "--dap-port"].into_iter().zip(ports) {
        command.args([flag, &port.local_addr()?.port().to_string()]);
    }
    let started_at_ms = Process::current()?.started_at_ms();
    command.env(OWNER_VARIABLE, format!("{}:{started_at_ms}", std::process::id()));
    Ok(())
}

fn free_port() -> io::Result<TcpListener> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, 0))
}

impl EditorProcess {
    /// The last lines that it printed.
    pub fn output_tail(&self) -> Vec<String> {
        let output = self.output();
        let lines: Vec<_> = output.lines().filter(|line| !line.trim().is_empty()).collect();
        let first_shown = lines.len().saturating_sub(LOG_LINES_SHOWN);
        lines[first_shown..].iter().map(|line| format!("{line:.300}")).collect()
    }

    /// The last error that it printed, or an empty text.
    pub fn last_error(&self) -> String {
        transcript::last_error(&self.output())
    }

    fn output(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default()).into_owned()
    }
}
