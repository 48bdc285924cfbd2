//! What differs between Linux, macOS and Windows: processes, links and programs.

use std::{
    env::consts::EXE_SUFFIX,
    ffi::OsString,
    fs, io,
    path::{Path, PathBuf},
    process::Command,
};

use didi_transport::link::Process;
use serde_json::Value;
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use super::{eventually, example};

pub const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };

/// A pid, as a test has it from a child or from an answer.
pub trait AsPid {
    fn as_pid(&self) -> u32;
}

impl AsPid for u32 {
    fn as_pid(&self) -> u32 {
        *self
    }
}

impl AsPid for Value {
    fn as_pid(&self) -> u32 {
        self.as_u64().unwrap_or_else(|| panic!("{self} is not a pid")).try_into().unwrap()
    }
}

pub fn is_running(pid: &impl AsPid) -> bool {
    Process::find(pid.as_pid()).unwrap().is_some()
}

#[track_caller]
pub fn wait_for_end(pid: &impl AsPid) {
    eventually("a process to end", || if is_running(pid) { None } else { Some(()) });
}

/// Ends a process with no warning, as a crash would.
#[track_caller]
pub fn kill(pid: &impl AsPid) {
    let wanted = Pid::from_u32(pid.as_pid());
    if let Some(process) = processes(ProcessesToUpdate::Some(&[wanted])).process(wanted) {
        process.kill();
    }
    wait_for_end(pid);
}

#[cfg(unix)]
#[track_caller]
pub fn signal(name: &str, pid: &impl AsPid) {
    assert!(Command::new("kill").args(["-s", name, &pid.as_pid().to_string()]).status().unwrap().success());
}

fn processes(which: ProcessesToUpdate) -> System {
    let mut system = System::new().unwrap();
    let details = ProcessRefreshKind::nothing().without_tasks().with_exe(UpdateKind::Always);
    let details = details.with_cmd(UpdateKind::Always).with_cwd(UpdateKind::Always).with_environ(UpdateKind::Always);
    system.refresh_processes_specifics(which, true, details);
    system
}

/// How a running process was started.
pub struct Started {
    pub pid: u32,
    pub parent: Option<u32>,
    pub program: Option<PathBuf>,
    /// The program, and then its arguments.
    pub words: Vec<OsString>,
    /// Each is `NAME=value`.
    pub environment: Vec<OsString>,
    pub folder: Option<PathBuf>,
}

impl Started {
    pub fn all() -> Vec<Self> {
        let system = processes(ProcessesToUpdate::All);
        let describe = |process: &sysinfo::Process| Self {
            pid: process.pid().as_u32(),
            parent: process.parent().map(Pid::as_u32),
            program: process.exe().map(Into::into),
            words: process.cmd().to_vec(),
            environment: process.environ().to_vec(),
            folder: process.cwd().map(Into::into),
        };
        system.processes().values().map(describe).collect()
    }

    #[track_caller]
    pub fn of(pid: u32) -> Self {
        Self::all().into_iter().find(|process| process.pid == pid).expect("the process has ended")
    }

    pub fn has_word(&self, word: impl AsRef<Path>) -> bool {
        self.words.iter().any(|found| Path::new(found) == word.as_ref())
    }
}

/// The pid of the cargo that runs the tests.
pub fn cargo_pid() -> u32 {
    Started::of(std::process::id()).parent.unwrap_or_default()
}

#[cfg(unix)]
pub fn symlink(target: impl AsRef<Path>, link: impl AsRef<Path>) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// This needs Windows' developer mode, or an administrator.
#[cfg(windows)]
pub fn symlink(target: impl AsRef<Path>, link: impl AsRef<Path>) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};

    if target.as_ref().is_dir() { symlink_dir(target, link) } else { symlink_file(target, link) }
}

#[cfg(unix)]
pub fn mode_of(path: impl AsRef<Path>) -> u32 {
    std::os::unix::fs::PermissionsExt::mode(&fs::metadata(path).unwrap().permissions()) & 0o777
}

#[cfg(unix)]
pub fn set_mode(path: impl AsRef<Path>, mode: u32) {
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode)).unwrap();
}

/// `path`, with the ending that a program needs on this system.
pub fn program(path: impl Into<PathBuf>) -> PathBuf {
    let mut path = path.into().into_os_string();
    path.push(EXE_SUFFIX);
    path.into()
}

/// Copies a program to `path`, and returns the copy's path with its ending.
pub fn copy_program(source: impl AsRef<Path>, path: impl Into<PathBuf>) -> PathBuf {
    let copy = program(path);
    fs::create_dir_all(copy.parent().unwrap()).unwrap();
    if cfg!(unix) {
        // A child that another thread starts would inherit a file that this one has open, and it could not be run.
        assert!(Command::new("cp").arg(source.as_ref()).arg(&copy).status().unwrap().success());
    } else {
        fs::copy(source, &copy).unwrap();
    }
    copy
}

/// Puts `tests/stand_in.rs` at `path`, and returns its path with its ending.
pub fn stand_in(path: impl Into<PathBuf>, behaviour: Value) -> PathBuf {
    let copy = copy_program(example("stand_in"), path);
    fs::write(copy.with_added_extension("json"), behaviour.to_string()).unwrap();
    copy
}

/// The pids of a stand-in and of its helper, once it has started.
#[track_caller]
pub fn pids_of(stand_in: &Path) -> Vec<u32> {
    let file = stand_in.with_added_extension("pids");
    eventually("the stand-in", || serde_json::from_slice(&fs::read(&file).ok()?).ok())
}
