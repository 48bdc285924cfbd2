//! The variables by which an engine reaches the person's desktop on Linux.
//!
//! Some clients withhold them from a server. The entry of such a client sets an alias for each. It cannot set the
//! variable itself, because a reference that the client leaves empty or unexpanded would then pass for a value.

use std::{env, ffi::OsString};

/// They lead to the display, the sound server and the session's bus.
pub const DESKTOP_VARIABLES: [&str; 5] =
    ["DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"];

/// The variable that a server reads if the desktop's variable `name` is not set.
pub fn desktop_alias(name: &str) -> String {
    format!("DIDI_DESKTOP_{name}")
}

pub(super) fn variable(name: &str) -> Option<OsString> {
    let is_value = |value: &OsString| !value.is_empty() && !value.as_encoded_bytes().starts_with(b"${");
    [name, &desktop_alias(name)].into_iter().filter_map(env::var_os).find(is_value)
}

/// Those that are set, under their own names.
pub(super) fn variables() -> impl Iterator<Item = (&'static str, OsString)> {
    DESKTOP_VARIABLES.into_iter().filter_map(|name| Some((name, variable(name)?)))
}
