//! Telling that a file has changed, without reading it.

use std::{
    fs::Metadata,
    path::Path,
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};

/// The coarsest clock of a file system. A file that is this young could change again, and keep its times.
const CLOCK_STEP: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub(super) size: u64,
    pub(super) modified: SystemTime,
    /// The time of the last change of any kind. Unlike `modified`, copying, renaming and unpacking do not keep it.
    changed: SystemTime,
}

impl Stamp {
    /// Of the file at `path`, if there is one.
    pub(crate) fn at(path: &Path) -> Option<Self> {
        Some(Self::of(path, &path.metadata().ok()?))
    }

    pub(crate) fn of(path: &Path, metadata: &Metadata) -> Self {
        let modified = metadata.modified().unwrap_or_else(|_| SystemTime::now());
        let changed = change_time(path, metadata).unwrap_or(modified);
        Self { size: metadata.len(), modified, changed }
    }

    /// Whether any further change of the file would show in it.
    pub(crate) fn is_settled(&self, now: SystemTime) -> bool {
        now.duration_since(self.changed).is_ok_and(|age| age > CLOCK_STEP)
    }
}

#[cfg(unix)]
fn change_time(_: &Path, metadata: &Metadata) -> Option<SystemTime> {
    use std::os::unix::fs::MetadataExt;

    let since_epoch = Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?);
    SystemTime::UNIX_EPOCH.checked_add(since_epoch)
}

/// FAT keeps no such time, and answers with zero.
#[cfg(windows)]
#[expect(unsafe_code, reason = "the standard library has no stable way to ask for this time")]
fn change_time(path: &Path, _: &Metadata) -> Option<SystemTime> {
    use std::{
        fs::File,
        os::windows::{fs::OpenOptionsExt, io::AsRawHandle},
    };

    use windows_sys::Win32::Storage::FileSystem::{
        FILE_BASIC_INFO, FILE_READ_ATTRIBUTES, FileBasicInfo, GetFileInformationByHandleEx,
    };

    // Windows counts steps of 100 ns from the year 1601.
    const STEPS_BEFORE_UNIX_EPOCH: u64 = 116_444_736_000_000_000;
    const NANOSECONDS_IN_STEP: u64 = 100;

    // A file that is opened only for its attributes is neither locked nor scanned for viruses.
    let file = File::options().access_mode(FILE_READ_ATTRIBUTES).open(path).ok()?;
    let mut times = FILE_BASIC_INFO::default();
    let size = size_of_val(&times) as u32;
    // SAFETY: The handle is open, and the buffer has the type and the size that `FileBasicInfo` asks for.
    if unsafe { GetFileInformationByHandleEx(file.as_raw_handle(), FileBasicInfo, (&raw mut times).cast(), size) } == 0
    {
        return None;
    }
    let steps = u64::try_from(times.ChangeTime).ok()?.checked_sub(STEPS_BEFORE_UNIX_EPOCH)?;
    SystemTime::UNIX_EPOCH.checked_add(Duration::from_nanos(steps.checked_mul(NANOSECONDS_IN_STEP)?))
}
