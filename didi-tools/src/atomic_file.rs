//! The one way to give a file new content, so that a reader or a crash finds either all of it or the old content.
//!
//! A change to several files of the project is staged as a whole instead, by `files`.

use std::{
    fs,
    io::{self, Write},
    path::Path,
    thread,
    time::Duration,
};

use atomic_write_file::{AtomicWriteFile, OpenOptions};

/// The pauses between tries at a file that another program has open. They add up to about two seconds.
const PAUSES_MS: [u64; 9] = [2, 5, 10, 25, 50, 100, 250, 500, 1000];

/// Replaces or creates a file, and makes its folder if need be. A file that exists keeps its permissions.
pub fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    once_it_is_free(|| write(&AtomicWriteFile::options(), path, content)?.commit())
}

/// The same, for a file that quotes the project's files, and that only its owner may therefore read.
pub fn replace_private(path: &Path, content: &[u8]) -> io::Result<()> {
    let options = &mut AtomicWriteFile::options();
    #[cfg(unix)]
    {
        use std::os::unix::fs::OpenOptionsExt as _;

        use atomic_write_file::unix::OpenOptionsExt as _;
        options.preserve_mode(false).mode(0o600);
    }
    once_it_is_free(|| write(options, path, content)?.commit())
}

/// The same, for a file that exists and must keep its time of change.
pub fn replace_keeping_time(path: &Path, content: &[u8]) -> io::Result<()> {
    let modified = path.metadata()?.modified()?;
    once_it_is_free(|| {
        let replacement = write(&AtomicWriteFile::options(), path, content)?;
        replacement.set_modified(modified)?;
        replacement.commit()
    })
}

/// Moves a file or a folder, in place of any file at `to`.
pub fn rename(from: impl AsRef<Path>, to: impl AsRef<Path>) -> io::Result<()> {
    once_it_is_free(|| fs::rename(&from, &to))
}

/// Windows does not move or replace a file that is open. Godot, virus scanners and other servers open files for a moment.
fn once_it_is_free(attempt: impl Fn() -> io::Result<()>) -> io::Result<()> {
    for pause in PAUSES_MS {
        match attempt() {
            Err(error) if may_be_open_elsewhere(&error) => thread::sleep(Duration::from_millis(pause)),
            outcome => return outcome,
        }
    }
    attempt()
}

fn may_be_open_elsewhere(error: &io::Error) -> bool {
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;
    cfg!(windows) && matches!(error.raw_os_error(), Some(ACCESS_DENIED | SHARING_VIOLATION))
}

fn write(options: &OpenOptions, path: &Path, content: &[u8]) -> io::Result<AtomicWriteFile> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let mut replacement = options.open(path)?;
    replacement.write_all(content)?;
    Ok(replacement)
}
