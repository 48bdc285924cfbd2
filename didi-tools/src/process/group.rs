//! A program with whatever it starts, none of which outlives the server.

use std::{io, path::PathBuf, process::ExitStatus};

use didi_core::Result;
use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::process::{Child, Command};

use super::executable;

/// It is killed, whole, if it is dropped before it is [released](Self::release).
pub(super) struct ProcessGroup {
    pub leader: Box<dyn ChildWrapper>,
    watchdog: Option<Child>,
    is_released: bool,
    has_grace: bool,
}

impl ProcessGroup {
    pub(super) fn spawn(command: Command) -> Result<Self> {
        Self::start(command, false)
    }

    /// A group that gets a moment to tidy up before it is killed, as a virtual display needs to remove its lock.
    pub(super) fn spawn_with_grace(command: Command) -> Result<Self> {
        Self::start(command, true)
    }

    fn start(command: Command, has_grace: bool) -> Result<Self> {
        let program = PathBuf::from(command.as_std().get_program());
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::KillOnDrop).wrap(process_wrap::tokio::JobObject);
        let leader =
            command.spawn().map_err(|error| executable::failed(&program, &format!("does not start: {error}")))?;
        let watchdog = leader.id().and_then(|group| watchdog(group, has_grace));
        Ok(Self { leader, watchdog, is_released: false, has_grace })
    }

    /// Waits for the program itself. What it has started, such as Gradle's daemon, may go on for hours.
    pub(super) async fn wait_for_leader(&mut self) -> io::Result<ExitStatus> {
        self.leader.inner_mut().wait().await
    }

    /// Leaves what still runs to itself. On Windows, that ends with the job object.
    pub(super) fn release(mut self) {
        self.is_released = true;
    }
}

/// A shell that kills the group when its input ends, as it does when this process is killed.
#[cfg(unix)]
fn watchdog(group: u32, has_grace: bool) -> Option<Child> {
    use std::process::Stdio;

    let mut shell = Command::new("/bin/sh");
    let warning = if has_grace { r#"kill -s TERM -- "-$0" && sleep 1 && "# } else { "" };
    let script = format!(r#"read _; {warning}kill -s KILL -- "-$0""#);
    shell.args(["-c", &script, &group.to_string()]).process_group(0);
    shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    shell.spawn().inspect_err(|error| tracing::warn!("a program would outlive a killed server: {error}")).ok()
}

/// With `KillOnDrop`, a job object kills its processes when its last handle closes, as it does when this process is killed.
#[cfg(not(unix))]
fn watchdog(_: u32, _: bool) -> Option<Child> {
    None
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        // Dropping the watchdog closes its input.
        if self.has_grace && self.watchdog.is_some() && !self.is_released {
            return;
        }
        if !self.is_released {
            self.leader.start_kill().ok();
        }
        self.watchdog.as_mut().map(Child::start_kill);
    }
}
