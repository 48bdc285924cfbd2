//! What it takes to reverse a change to files, kept in `.didi/undo/<key>`: a line of JSON, and
//! after it the earlier contents, end to end.

use std::{
    collections::BTreeSet,
    fs,
    io::{self, BufRead, BufReader, Read},
    path::PathBuf,
};

use didi_core::{Error, Remedy, Result, Status};
use serde::{Deserialize, Serialize};

use super::{Change, Draft, draft::digest};
use crate::{
    editor::UndoState,
    project::{Project, paths, read_bytes},
};

const FOLDER: &str = "res://.didi/undo";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Manifest {
    version: u32,
    writes: Vec<Written>,
    moves: Vec<(String, String)>,
}

#[derive(Serialize, Deserialize)]
struct Written {
    /// Where the file is after the moves.
    path: String,
    /// Of what the change left there.
    sha256: String,
    /// The length of what it replaced, unless the file was new.
    earlier_bytes: Option<u64>,
}

/// The change that takes back the one with this key.
#[derive(Clone)]
pub struct WayBack(pub String);

impl WayBack {
    /// Keeps what an applied draft has replaced, and returns its key. The change stands even if this fails.
    pub(super) fn keep(draft: &Draft) -> Option<String> {
        let moved = |path: &String| {
            let carried = draft.moves.iter().find_map(|(from, to)| Some([to, paths::within(path, from)?].concat()));
            carried.unwrap_or_else(|| path.clone())
        };
        let writes = draft.writes.iter().map(|(path, write)| Written {
            path: moved(path),
            sha256: digest(&write.after),
            earlier_bytes: write.before.as_ref().map(|content| content.len() as u64),
        });
        let manifest = Manifest { version: VERSION, writes: writes.collect(), moves: draft.moves.clone() };
        let mut kept = serde_json::to_vec(&manifest).ok()?;
        kept.push(b'\n');
        draft.writes.values().flat_map(|write| &write.before).for_each(|content| kept.extend_from_slice(content));
        let key = Self(format!("{:016x}", getrandom::u64().ok()?));
        let file = key.file(&draft.project)?;
        fs::create_dir_all(file.parent()?).and_then(|()| fs::write(file, kept)).ok().map(|()| key.0)
    }

    fn file(&self, project: &Project) -> Option<PathBuf> {
        let key = u64::from_str_radix(&self.0, 16).ok()?;
        project.resolve(&format!("{FOLDER}/{key:016x}"), "").ok().map(|path| project.on_disk(&path))
    }

    fn open(&self, project: &Project) -> Option<(Manifest, impl Read + use<>)> {
        let (mut kept, mut line) = (BufReader::new(fs::File::open(self.file(project)?).ok()?), String::new());
        kept.read_line(&mut line).ok()?;
        serde_json::from_str::<Manifest>(&line).ok().filter(|manifest| manifest.version == VERSION).zip(Some(kept))
    }

    pub fn state(&self, project: &Project) -> UndoState {
        match self.open(project) {
            None => UndoState::Gone,
            Some((manifest, _)) if manifest.changed_since(project).is_some() => UndoState::LaterHistory,
            Some(_) => UndoState::Available,
        }
    }

    pub fn discard(&self, project: &Project) {
        self.file(project).map(fs::remove_file);
    }
}

impl Manifest {
    /// The first path that is no longer as the change left it.
    fn changed_since(&self, project: &Project) -> Option<&String> {
        let disk = |path: &str| project.resolve(path, "").ok().map(|path| project.on_disk(&path));
        let content = |path| disk(path).and_then(|file| read_bytes(&file).ok());
        let rewritten =
            self.writes.iter().find(|write| content(&write.path).is_none_or(|now| digest(&now) != write.sha256));
        let gone = || self.moves.iter().map(|(_, to)| to).find(|to| disk(to).is_none_or(|place| !place.exists()));
        rewritten.map(|write| &write.path).or_else(gone)
    }
}

#[derive(Serialize)]
pub struct Restored {
    pub files_restored: Vec<String>,
}

impl Change for WayBack {
    type Outcome = Restored;

    fn draft(&self, draft: &mut Draft) -> Result<Restored> {
        let gone = || {
            Error::new(Status::GONE, "What those files held is no longer kept.", Remedy::none("Use version control."))
        };
        let (manifest, mut kept) = self.open(&draft.project).ok_or_else(gone)?;
        if let Some(path) = manifest.changed_since(&draft.project) {
            let message = format!("{path} has changed since, and an undo would lose that.");
            let error = Error::new(Status::CONFLICT, message, Remedy::none("Undo the later entries first."));
            return Err(error
                .coded("journal_entry_not_undoable")
                .with("undo", UndoState::LaterHistory)
                .with("path", path));
        }
        for Written { path, earlier_bytes, .. } in &manifest.writes {
            let Some(length) = *earlier_bytes else {
                draft.remove(path)?;
                let uid = format!("{path}.uid");
                let is_editors =
                    draft.project.on_disk(&uid).exists() && manifest.writes.iter().all(|write| write.path != uid);
                is_editors.then(|| draft.remove(&uid)).transpose()?;
                continue;
            };
            let mut content = Vec::new();
            io::copy(&mut kept.by_ref().take(length), &mut content)
                .ok()
                .filter(|read| *read == length)
                .ok_or_else(gone)?;
            draft.write(path, content)?;
        }
        manifest.moves.iter().rev().try_for_each(|(from, to)| draft.rename(to, from))?;
        let earlier_place =
            |path: &String| manifest.moves.iter().find(|(_, to)| to == path).map_or(path, |(from, _)| from).clone();
        let files_restored: BTreeSet<_> = draft.targets.iter().map(earlier_place).collect();
        Ok(Restored { files_restored: files_restored.into_iter().collect() })
    }
}
