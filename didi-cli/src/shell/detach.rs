//! Keeps the server apart from the command that starts it.

use std::process::Command;

/// Keeps this process's open files and its console from the server. Its standard streams are set by the caller.
pub(super) fn prepare(command: &mut Command) {
    didi_tools::keep_open_files_from_children();
    leave_console(command);
}

#[cfg(windows)]
fn leave_console(command: &mut Command) {
    use std::os::windows::process::CommandExt;

    const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
    const CREATE_NO_WINDOW: u32 = 0x0800_0000;
    command.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW);
}

/// The server does this for itself, in [`leave_terminal`].
#[cfg(unix)]
fn leave_console(_: &mut Command) {}

/// Takes the server out of the caller's terminal and process group, whose signals are meant for one command.
pub(super) fn leave_terminal() {
    #[cfg(unix)]
    rustix::process::setsid().ok();
}
