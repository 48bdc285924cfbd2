//! What the server and the addon agree on, outside the link.

/// The addon's folder, from the project root.
pub const FOLDER: &str = "addons/didi";
/// The subfolder of [`FOLDER`] with all that belongs to one machine. Git ignores it.
pub const LOCAL_FOLDER: &str = "bin";
/// The file that has Godot load the library, from [`FOLDER`]. A clone lacks both, and so reports no missing library.
pub const EXTENSION_FILE: &str = "bin/didi.gdextension";
/// Where setup puts the `didi` program, from the project root. On Windows, `.exe` follows.
pub const PROGRAM: &str = "addons/didi/bin/didi";
/// How the plugin is named in the setting that enables it.
pub const PLUGIN: &str = "res://addons/didi/plugin.cfg";
/// The script in [`FOLDER`] that a project's own tools extend.
pub const TOOLS_BASE: &str = "project_tools.gd";
/// The file beside the library that says which build it is, from [`FOLDER`].
pub const BUILD_ID_FILE: &str = "bin/build-id";
/// Holds `<pid>:<start time>` of the server that started an editor, which ends when that does.
pub const OWNER_VARIABLE: &str = "DIDI_OWNER";
/// Set for every editor that Didi starts, which then backs up its unsaved edits.
pub const BACKUP_VARIABLE: &str = "DIDI_KEEP_BACKUPS";
/// Set for an engine that only does a job of the server's, and so is no session.
pub const BYSTANDER_VARIABLE: &str = "DIDI_BYSTANDER";
/// Set for a game that the server launches. The game prints [`SESSION_MARK`] and its session's id.
pub const LAUNCHED_VARIABLE: &str = "DIDI_LAUNCHED";
/// Starts the line that tells the server which session its game is, whatever programs stand between them.
pub const SESSION_MARK: &str = "\u{1}didi session ";
/// Holds the seed of a game that is to run in lockstep.
pub const LOCKSTEP_VARIABLE: &str = "DIDI_LOCKSTEP";
/// Set for an engine on a virtual display, whose pointer is not the person's.
pub const OWN_DISPLAY_VARIABLE: &str = "DIDI_OWN_DISPLAY";
/// The variable from which Godot takes the system's data folder, below which `user://` is.
pub const DATA_HOME_VARIABLE: &str = if cfg!(windows) {
    "APPDATA"
} else if cfg!(target_os = "macos") {
    "HOME"
} else {
    "XDG_DATA_HOME"
};
/// Where an editor that has to end leaves its unsaved work, from the project root.
pub const UNSAVED_FOLDER: &str = ".didi/unsaved";
/// The folder that carries the link where no socket does, from the project root.
pub const LINK_MAILBOX: &str = ".didi/link";
/// Set to `1` for an engine that is to listen in [`LINK_MAILBOX`], or to `0` for one that is not.
pub const LINK_MAILBOX_VARIABLE: &str = "DIDI_LINK_MAILBOX";
/// The project setting that decides it otherwise.
pub const LINK_MAILBOX_SETTING: &str = "didi/link/mailbox";
/// The oldest Godot that loads the addon.
pub const OLDEST_GODOT: (u32, u32) = (4, 5);

/// Whether an addon with the build id `found` is one that a server with the id `expected` works with.
///
/// An id is `<version>+<digest>`. A server that carries no addon has only the version, and takes any build of that.
pub fn is_expected_build(found: &str, expected: &str) -> bool {
    found == expected || found.split_once('+').is_some_and(|(version, _)| version == expected)
}
