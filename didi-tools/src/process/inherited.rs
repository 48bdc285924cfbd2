//! Keeps the files that this process was started with from the programs that it starts.
//!
//! A caller such as `$(didi setup --launch)` reads until every copy of its pipe is closed. An editor that had a copy
//! would keep that caller waiting for as long as the editor is open.

use std::sync::Once;

/// From now on, a child gets only the standard streams that its command gives it.
pub fn keep_open_files_from_children() {
    // A second pass could catch the handles that another thread has just prepared for its child.
    static DONE: Once = Once::new();
    DONE.call_once(stop_inheritance);
}

#[cfg(unix)]
fn stop_inheritance() {
    const AFTER_STANDARD_STREAMS: i32 = 3;
    close_fds::set_fds_cloexec_threadsafe(AFTER_STANDARD_STREAMS, &[]);
}

/// The standard handles are not enough, because a launcher such as `cmd` also leaves its own copies of them here.
#[cfg(windows)]
#[expect(unsafe_code, reason = "the standard library passes every inheritable handle on to a child")]
fn stop_inheritance() {
    use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};

    // Windows has no public list of a process's handles. They are multiples of four, given out from the lowest up.
    const STEP: usize = 4;
    const MAX_HANDLES: usize = 4096;

    for number in 1..=MAX_HANDLES {
        let handle = std::ptr::without_provenance_mut(number * STEP);
        // SAFETY: The call reads no memory through the handle, and it only fails if the handle is not open.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
}
