use std::{
    fs::{self, File, TryLockError},
    time::{Duration, Instant},
};

use didi_core::{Error, Remedy, Result, Status};

use crate::{not_writable, project::Project};

const FOLDER: &str = "res://.didi/locks";
const PATIENCE: Duration = Duration::from_secs(5);
const RETRY_TIME: Duration = Duration::from_millis(10);

/// Keeps other servers from changing the project's files. The system releases it if this one dies.
pub struct Lock {
    _file: File,
}

impl Lock {
    pub fn take(project: &Project) -> Result<Self> {
        let path = project.resolve(&format!("{FOLDER}/files.lock"), "project")?;
        let file = fs::create_dir_all(project.on_disk(FOLDER)).and_then(|()| File::create(project.on_disk(&path)));
        let (file, started) = (file.map_err(|error| not_writable(&path, error))?, Instant::now());
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Self { _file: file }),
                Err(TryLockError::Error(error)) => return Err(not_writable(&path, error)),
                Err(TryLockError::WouldBlock) if started.elapsed() < PATIENCE => std::thread::sleep(RETRY_TIME),
                Err(TryLockError::WouldBlock) => {
                    let message = "Another server is changing this project's files.";
                    return Err(Error::new(Status::CONFLICT, message, Remedy::retry_after(PATIENCE / 5))
                        .coded("project_file_busy"));
                }
            }
        }
    }
}
