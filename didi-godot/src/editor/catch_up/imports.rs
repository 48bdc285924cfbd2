//! Importing the assets that are new or have changed.

use std::{fs, time::SystemTime};

use didi_core::Result;
use didi_tools::format::{Dialect, Document};
use godot::{classes::FileAccess, prelude::*};

use super::{
    Outcome,
    notices::{self, Notice},
    pending::{Changed, Changes},
};
use crate::{
    base::{files, frames, resources},
    editor,
};

pub(super) async fn import(changes: &Changes, outcome: &mut Outcome) -> Result<()> {
    let mut list = editor::file_list::file_system()?;
    let assets = changes.iter().filter(|(path, changed)| needs_import(path, *changed));
    let assets: Vec<_> = assets.map(|(path, _)| path).collect();
    if assets.is_empty() {
        return Ok(());
    }
    list.reimport_files(&assets.iter().copied().map(GString::from).collect());
    frames::next().await;
    for path in assets {
        outcome.imported.insert(path.into());
        if editor::file_list::import_is_valid(path) == Some(false) {
            notices::post(Notice::new(path, "It could not be imported. Repair or replace it."));
        }
    }
    Ok(())
}

fn needs_import(path: &str, changed: Changed) -> bool {
    let file = files::on_disk(path);
    // The editor also lists a file with no extension, such as `LICENSE`, although nothing imports one.
    if !file.is_file() || file.extension().is_none() || editor::file_list::import_is_valid(path).is_none() {
        return false;
    }
    let import_file = format!("{path}.import");
    let Ok(text) = resources::source(&import_file) else {
        // The editor knows the extension, and yet has no loader for the file as it is.
        let has_type = editor::file_list::file_system().is_ok_and(|list| !list.get_file_type(path).is_empty());
        return !has_type && !resources::is_text(path) && !path.ends_with(".scn") && !path.ends_with(".res");
    };
    // An import would replace the settings that it cannot read with the defaults.
    let settings = match Document::parse(&text, Dialect::Config) {
        Ok(settings) => settings,
        Err(error) => {
            notices::post(Notice::new(&import_file, format!("The asset is not imported: {error}.")));
            return false;
        }
    };
    let importer = settings.get("remap", "importer").and_then(|importer| importer.as_str());
    if matches!(importer, Some("keep" | "skip")) {
        return false;
    }

    // The editor writes this record last in an import, so newer settings are someone else's.
    let record = record_of(path);
    let products = settings.get("deps", "dest_files").map(|files| files.strings()).unwrap_or_default();
    if modified(&record) < modified(&import_file) || products.iter().any(|product| !files::on_disk(product).exists()) {
        return true;
    }
    let has_same_source =
        || resources::source(&record).is_ok_and(|record| record.contains(&FileAccess::get_md5(path).to_string()));
    changed.has_new_content && !has_same_source()
}

/// The file in which the editor keeps the checksum of an asset as it was last imported.
fn record_of(path: &str) -> String {
    let path = GString::from(path);
    format!("res://{}/imported/{}-{}.md5", files::data_folder(), path.get_file(), path.md5_text())
}

fn modified(path: &str) -> Option<SystemTime> {
    fs::metadata(files::on_disk(path)).ok()?.modified().ok()
}
