//! Godot's editor settings: the person's, and those of an editor that only does a job.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use didi_core::{Error, Result};

use super::Scratch;

/// Every Godot 4 falls back to this name.
const FILE: &str = "editor_settings-4.tres";
/// An import reopens the person's scripts, and would tidy and save them as it ends.
const WITHOUT_TIDYING: &str = r#"[gd_resource type="EditorSettings" format=3]

[resource]
text_editor/behavior/files/convert_indent_on_save = false
text_editor/behavior/files/trim_final_newlines_on_save = false
"#;
/// A file with one of these names beside a Godot makes it self-contained, as Steam's is.
const SELF_CONTAINED_MARKS: [&str; 2] = ["._sc_", "_sc_"];

/// The folder of the person's own settings.
pub(super) fn folder() -> Option<PathBuf> {
    let base = match env::consts::OS {
        "windows" => env::var_os("APPDATA")?.into(),
        "macos" => env::home_dir()?,
        _ => env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".config")))?,
    };
    Some(folder_in(&base))
}

/// The folder of a self-contained Godot's settings. It uses those even when it is [confined](Scratch::confine).
pub(super) fn self_contained_folder(godot: &Path) -> Option<PathBuf> {
    let godot = godot.canonicalize().ok()?;
    let app = godot.ancestors().find(|folder| folder.extension().is_some_and(|extension| extension == "app"));
    let mut folders = [godot.parent(), app.and_then(Path::parent)].into_iter().flatten();
    let marked = folders.find(|folder| SELF_CONTAINED_MARKS.iter().any(|mark| folder.join(mark).exists()))?;
    Some(marked.join("editor_data"))
}

fn folder_in(base: &Path) -> PathBuf {
    base.join(match env::consts::OS {
        "windows" => "Godot",
        "macos" => "Library/Application Support/Godot",
        _ => "godot",
    })
}

impl Scratch {
    /// Has an editor that is [confined](Self::confine) here leave the project's scripts as they are.
    pub(crate) fn forbid_tidying(&self) -> Result<()> {
        let folder = folder_in(&self.path(""));
        fs::create_dir_all(&folder)
            .and_then(|()| fs::write(folder.join(FILE), WITHOUT_TIDYING))
            .map_err(Error::internal)
    }
}
