//! The folder in which one editor keeps its backups.
//!
//! The manifest says which copies count, and is replaced in one step. No copy that it names is ever written to. So
//! whenever the editor is killed, the folder has a whole set of copies that belong together.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Component, Path, PathBuf},
};

use didi_core::Result;
use didi_tools::{atomic_file, editor::EditId, not_writable, scene::SceneMoves};
use godot::prelude::*;
use serde::{Deserialize, Serialize};

use crate::base::{engine, files};

const FOLDER: &str = "res://.didi/backups";
const MANIFEST: &str = "manifest.json";
const NEXT_MANIFEST: &str = "manifest.new";
/// The system releases a lock when its process ends, however that happens.
const LOCK: &str = "lock";
/// It is there from the moment that another editor begins to load the copies.
const ATTEMPT: &str = "attempted";
const VERSION: u32 = 1;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Kind {
    Scene,
    Resource,
    Text,
}

/// The backup of one file.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Entry {
    pub kind: Kind,
    pub path: String,
    /// Each file has two names for its copy, which take turns.
    pub slot: u8,
    /// Of the content that the edits were made to.
    pub digest: Option<u64>,
    pub moves: Option<SceneMoves>,
    pub edits: Vec<EditId>,
}

impl Entry {
    pub(super) fn has_same_copy(&self, other: &Self) -> bool {
        self.path == other.path && self.slot == other.slot
    }

    /// A manifest may have come with the project.
    fn is_inside_project(&self) -> bool {
        let is_plain = |path: &str| Path::new(path).components().all(|step| matches!(step, Component::Normal(_)));
        self.path.strip_prefix("res://").is_some_and(is_plain)
    }
}

#[derive(Serialize, Deserialize)]
struct Manifest<Entries> {
    version: u32,
    files: Entries,
}

pub(super) struct Store {
    /// Its `res://` path.
    folder: String,
    entries: Vec<Entry>,
    lock: File,
}

impl Store {
    pub(super) fn create() -> Result<Self> {
        files::check_contained(FOLDER)?;
        files::create_private_folder(FOLDER)?;
        // A team's own `.didi/.gitignore` may let git see them. The backups are wanted even if this fails.
        File::create_new(files::on_disk(FOLDER).join(".gitignore")).and_then(|mut file| file.write_all(b"*\n")).ok();
        let folder = format!("{FOLDER}/{}-{}", engine::unix_ms(), std::process::id());
        let on_disk = files::on_disk(&folder);
        let lock = fs::create_dir_all(&on_disk).and_then(|()| lock(&on_disk));
        let lock = lock.map_err(|error| not_writable(FOLDER, error))?;
        Ok(Self { folder, entries: Vec::new(), lock })
    }

    /// The folders of all editors, newest first.
    pub(super) fn folders() -> Vec<String> {
        let listed = fs::read_dir(files::on_disk(FOLDER)).into_iter().flatten().flatten();
        let folders = listed.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        let mut folders: Vec<_> = folders.map(|entry| format!("{FOLDER}/{}", entry.file_name().display())).collect();
        folders.sort_by(|one, other| other.cmp(one));
        folders
    }

    /// Takes over the folder of an editor that has ended. `None` if that editor still runs.
    pub(super) fn claim(folder: &str) -> io::Result<Option<Self>> {
        let on_disk = files::on_disk(folder);
        // An editor takes its lock before it writes its first manifest.
        if !on_disk.join(MANIFEST).exists() {
            return Ok(None);
        }
        files::check_contained(folder).map_err(io::Error::other)?;
        let lock = match lock(&on_disk) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => return Ok(None),
            lock => lock?,
        };
        let manifest: Manifest<Vec<Entry>> = serde_json::from_slice(&fs::read(on_disk.join(MANIFEST))?)?;
        if manifest.version > VERSION {
            return Err(io::Error::other("a newer Didi has written it"));
        }
        if !manifest.files.iter().all(Entry::is_inside_project) {
            return Err(io::Error::other("it names a file outside the project"));
        }
        Ok(Some(Self { folder: folder.into(), entries: manifest.files, lock }))
    }

    pub(super) fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// False once someone has deleted the folder, as `git clean` does.
    pub(super) fn exists(&self) -> bool {
        self.file(LOCK).exists()
    }

    /// The `res://` path of an entry's copy. The engine chooses a format by the extension.
    pub(super) fn copy_of(&self, entry: &Entry) -> String {
        let path = GString::from(&entry.path);
        format!("{}/{}-{}.{}", self.folder, path.md5_text(), entry.slot, path.get_extension())
    }

    /// Makes `entries` the ones that count, and removes the other copies.
    pub(super) fn commit(&mut self, entries: Vec<Entry>) -> Result<()> {
        // What the system has been handed outlasts this process, so no edit has to wait for the disk.
        let replace_manifest = || {
            fs::write(self.file(NEXT_MANIFEST), serde_json::to_vec(&Manifest { version: VERSION, files: &entries })?)?;
            atomic_file::rename(self.file(NEXT_MANIFEST), self.file(MANIFEST))
        };
        replace_manifest().map_err(|error| not_writable(FOLDER, error))?;
        for old in std::mem::replace(&mut self.entries, entries) {
            if !self.entries.iter().any(|entry| entry.has_same_copy(&old)) {
                fs::remove_file(files::on_disk(&self.copy_of(&old))).ok();
            }
        }
        Ok(())
    }

    /// Records an attempt to load the copies, and says whether it is the first.
    pub(super) fn begin_first_attempt(&self) -> bool {
        File::create_new(self.file(ATTEMPT)).is_ok()
    }

    pub(super) fn remove(self) {
        // Once the manifest has gone, no other editor takes what is left for backups.
        fs::remove_file(self.file(MANIFEST)).ok();
        // Windows does not remove a folder in which a file is open.
        drop(self.lock);
        fs::remove_dir_all(files::on_disk(&self.folder)).ok();
    }

    fn file(&self, name: &str) -> PathBuf {
        files::on_disk(&self.folder).join(name)
    }
}

fn lock(folder: &Path) -> io::Result<File> {
    let file = File::options().create(true).truncate(false).write(true).open(folder.join(LOCK))?;
    file.try_lock()?;
    Ok(file)
}
