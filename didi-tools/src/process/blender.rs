//! The Blender with which Godot imports `.blend` files.

use std::{fs, path::PathBuf};

use super::editor_settings;
use crate::format::{Dialect, Document, Variant};

const SETTING: &str = "filesystem/import/blender/blender_path";

/// The one that the person's newest editor settings name, or else the one on `PATH`.
pub(crate) fn blender() -> Option<PathBuf> {
    let configured = configured().filter(|path| path.is_file());
    configured.or_else(|| which::which("blender").ok())
}

fn configured() -> Option<PathBuf> {
    let files = fs::read_dir(editor_settings::folder()?).ok()?.flatten();
    let settings = files.filter(|file| file.file_name().to_string_lossy().starts_with("editor_settings-4"));
    let newest = settings.max_by_key(|file| file.metadata().and_then(|found| found.modified()).ok())?;
    let text = fs::read_to_string(newest.path()).ok()?;
    let (document, _) = Document::parse_partly(&text, Dialect::Resource);
    document.get("resource", SETTING).and_then(Variant::as_str).map(PathBuf::from)
}
