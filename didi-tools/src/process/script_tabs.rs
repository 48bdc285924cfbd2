//! The script tabs that an editor reopens as it starts. An import would tidy and save their files as it ends.

use std::{
    fs,
    path::{Path, PathBuf},
};

use didi_core::Result;

use super::editor_settings;
use crate::{
    atomic_file,
    format::{Dialect, Document},
    project::Project,
    requests::refusals::not_writable,
};

/// While this lives, the project's editor layout lists no script tabs.
pub(crate) struct HiddenScriptTabs {
    file: PathBuf,
    layout: String,
}

impl HiddenScriptTabs {
    /// Only a self-contained Godot needs it. Any other is [given settings](super::Scratch::forbid_tidying) that do not
    /// tidy, which leaves the tabs in the layout even if the server is killed.
    pub(crate) fn from_godot(godot: &Path, project: &Project) -> Result<Option<Self>> {
        if editor_settings::self_contained_folder(godot).is_none() {
            return Ok(None);
        }
        let path = project.data_folder() + "editor/editor_layout.cfg";
        let file = project.on_disk(&path);
        let Ok(layout) = fs::read_to_string(&file) else { return Ok(None) };
        let (document, _) = Document::parse_partly(&layout, Dialect::Config);
        let Some(tabs) = document.section("ScriptEditor") else { return Ok(None) };
        let mut edit = document.edit();
        edit.remove_section(tabs);
        atomic_file::replace(&file, edit.finish().as_bytes()).map_err(|error| not_writable(&path, error))?;
        Ok(Some(Self { file, layout }))
    }
}

impl Drop for HiddenScriptTabs {
    fn drop(&mut self) {
        atomic_file::replace(&self.file, self.layout.as_bytes()).ok();
    }
}
