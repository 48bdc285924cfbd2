//! The Blender with which Godot imports `.blend` files.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::editor_settings;
use crate::format::{Dialect, Document, Variant};

const SETTING: &str = "filesystem/import/blender/blender_path";

/// The one that the person's newest editor settings name, or else the one on `PATH`.
pub(crate) fn blender() -> Option<PathBuf> {
    let configured = editor_settings::folder().and_then(configured_in);
    configured.or_else(|| which::which("blender").ok())
}

/// The one for an import by `godot`, which may have settings of its own.
pub(crate) fn blender_of(godot: &Path) -> Option<PathBuf> {
    editor_settings::self_contained_folder(godot).and_then(configured_in).or_else(blender)
}

fn configured_in(folder: PathBuf) -> Option<PathBuf> {
    let files = fs::read_dir(folder).ok()?.flatten();
    let settings = files.filter(|file| file.file_name().to_string_lossy().starts_with("editor_settings-4"));
    let newest = settings.max_by_key(|file| file.metadata().and_then(|found| found.modified()).ok())?;
    let text = fs::read_to_string(newest.path()).ok()?;
    let (document, _) = Document::parse_partly(&text, Dialect::Resource);
    let path = document.get("resource", SETTING).and_then(Variant::as_str).map(PathBuf::from);
    path.filter(|path| path.is_file())
}
