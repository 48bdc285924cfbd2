use std::{
    collections::BTreeMap,
    env,
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
};

use serde_json::Value;
use tempfile::TempDir;
use walkdir::{DirEntry, WalkDir};

pub const DIDI: &str = env!("CARGO_BIN_EXE_didi");

/// The variables that say where programs keep their settings, data and caches.
const SETTINGS_VARIABLES: &[&str] = cfg_select! {
    windows => &["APPDATA", "LOCALAPPDATA"],
    target_os = "macos" => &["HOME"],
    _ => &["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"],
};

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// A built example, by its name in `examples/`.
pub fn example(name: &str) -> PathBuf {
    super::program(Path::new(DIDI).with_file_name("examples").join(name))
}

/// A project, with a session folder and editor settings that nothing else uses.
pub struct Project {
    home: TempDir,
    pub root: PathBuf,
}

impl Project {
    pub fn empty() -> Self {
        let home = tempfile::Builder::new().prefix("didi-test-").tempdir().unwrap();
        let project = Self { root: dunce::canonicalize(home.path()).unwrap().join("my gäme"), home };
        project.write("project.godot", "config_version=5\n");
        project
    }

    /// A project of these files, without the addon.
    pub fn of(files: &[(&str, &str)]) -> Self {
        let project = Self::empty();
        files.iter().for_each(|(path, text)| project.write(path, text));
        project
    }

    /// Edits a file as a text editor would.
    #[track_caller]
    pub fn replace(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "{path} has no {old:?}: {text}");
        self.write(path, text.replacen(old, new, 1));
    }

    pub fn game_without_addon() -> Self {
        let project = Self::empty();
        project.copy("examples/game", "");
        project
    }

    /// The example game and the fixtures, with the addon installed.
    pub fn game() -> Self {
        let project = Self::game_without_addon();
        project.copy("tests/fixtures", "fixtures/");
        project.set_up();
        project
    }

    /// The same, with a scene that has something for every editor tool to work on.
    pub fn workshop() -> Self {
        let project = Self::game();
        project.copy("tests/fixtures/workshop", "workshop/");
        project
    }

    /// A game that records what happens to it, and can be told to misbehave.
    pub fn arena() -> Self {
        let project = Self::empty();
        project.copy("tests/fixtures/arena", "");
        project.set_up();
        project
    }

    pub fn set_up(&self) {
        let setup = self.didi(&["setup", "--client", "none"]);
        assert!(setup.status.success(), "{setup:?}");
    }

    pub fn copy(&self, source: &str, folder: &str) {
        for file in fs::read_dir(repository().join(source)).unwrap().flatten().filter(|file| file.path().is_file()) {
            self.write(&format!("{folder}{}", file.file_name().display()), fs::read(file.path()).unwrap());
        }
    }

    /// What each of the user's files holds.
    pub fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let is_users =
            |entry: &DirEntry| !entry.file_name().to_string_lossy().starts_with('.') && entry.file_name() != "addons";
        let files = WalkDir::new(&self.root).into_iter().filter_entry(is_users).flatten().map(DirEntry::into_path);
        files.filter_map(|path| Some((path.strip_prefix(&self.root).ok()?.into(), fs::read(&path).ok()?))).collect()
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path.trim_start_matches("res://"))).unwrap()
    }

    /// What the only editor that has left copies kept of a file.
    pub fn unsaved_copy(&self, file: &str) -> String {
        let copies = fs::read_dir(self.root.join(".didi/unsaved")).unwrap().next().unwrap().unwrap().path();
        fs::read_to_string(copies.join(file)).unwrap()
    }

    /// A path beside the project, in no project.
    pub fn outside(&self, name: &str) -> PathBuf {
        // Its parts are joined with the system's separator, as Didi prints them.
        self.root.with_file_name("").join(name).components().collect()
    }

    /// A value for `--socket` that no other test uses.
    pub fn socket(&self) -> PathBuf {
        if cfg!(windows) {
            return Path::new(r"\\.\pipe").join(self.home.path().file_name().unwrap());
        }
        self.outside("didi.sock")
    }

    #[track_caller]
    pub fn wait_for_socket(&self) {
        let connects =
            || self.command(DIDI).args(["connect", "--socket"]).arg(self.socket()).output().unwrap().status.success();
        super::eventually("the socket", || connects().then_some(()));
    }

    /// Where Godot keeps the editor's settings.
    pub fn godot_settings(&self) -> PathBuf {
        self.godot_folder("XDG_CONFIG_HOME/godot")
    }

    /// Where Godot keeps each game's `user://`, and the export templates.
    pub fn godot_data(&self) -> PathBuf {
        self.godot_folder("XDG_DATA_HOME/godot")
    }

    fn godot_folder(&self, on_linux: &str) -> PathBuf {
        self.outside(match env::consts::OS {
            "windows" => "APPDATA/Godot",
            "macos" => "HOME/Library/Application Support/Godot",
            _ => on_linux,
        })
    }

    /// The descriptors of the sessions that have announced themselves, tokens included.
    pub fn descriptors(&self) -> Vec<Value> {
        let files = fs::read_dir(self.outside("sessions")).into_iter().flatten().flatten().map(|file| file.path());
        let files = files.filter(|file| file.extension().is_some_and(|extension| extension == "json"));
        files.filter_map(|file| serde_json::from_slice(&fs::read(file).ok()?).ok()).collect()
    }

    /// A file with this ending of the server that `didi call` has started, if there is one.
    pub fn shell_file(&self, ending: &str) -> Option<PathBuf> {
        let mut files = fs::read_dir(self.outside("sessions")).ok()?.flatten();
        let is_wanted = |name: &str| name.starts_with("shell-") && name.ends_with(ending);
        files.find(|file| is_wanted(&file.file_name().to_string_lossy())).map(|file| file.path())
    }

    /// On Windows the server has a named pipe, which is no file.
    pub fn has_shell_session(&self) -> bool {
        self.shell_file(if cfg!(windows) { ".lock" } else { ".sock" }).is_some()
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        for (name, _) in env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("DIDI_")) {
            command.env_remove(name);
        }
        for name in SETTINGS_VARIABLES {
            command.env(name, self.outside(name));
        }
        command.env("DIDI_SESSION_DIR", self.outside("sessions")).current_dir(self.home.path()).stdin(Stdio::null());
        command
    }

    pub fn didi_command(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(DIDI);
        command.args(arguments).arg("--project").arg(&self.root);
        command
    }

    pub fn didi(&self, arguments: &[&str]) -> Output {
        self.didi_command(arguments).output().unwrap()
    }
}

/// A `didi call` leaves a server behind, which must not outlive its test.
impl Drop for Project {
    fn drop(&mut self) {
        if self.has_shell_session() {
            self.didi_command(&["stop"]).output().ok();
        }
    }
}

pub fn text(printed: &[u8]) -> String {
    String::from_utf8_lossy(printed).into_owned()
}
