//! The project's files as they are now. Only those that have changed since the last scan are read.

use std::{fs, io, path::Path, sync::Arc, time::SystemTime};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    is_in_scope, is_plain,
    objects::Objects,
    tree::{Content, Listing, MAX_DEPTH, Tree},
};
use crate::{
    files::Hash,
    project::{index::Stamp, paths, permissions::mode_of},
};

/// How often a file is read before it counts as being written to.
const READINGS: usize = 3;
/// A larger file is most likely a build or a recording, and is skipped.
const MAX_FILE_BYTES: u64 = 256 << 20;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Seen {
    name: String,
    content: Content,
    size: u64,
    /// Nothing for one so young that it could change again and keep its times.
    stamp: Option<Stamp>,
}

/// Each list is in the order of its names.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Folder {
    name: String,
    pub hash: Hash,
    files: Vec<Seen>,
    folders: Vec<Arc<Folder>>,
    skipped: Vec<String>,
    #[serde(default)]
    mode: Option<u32>,
}

pub(super) struct Scan<'a> {
    /// Where new contents go. Without it, they are only hashed.
    pub objects: Option<&'a Objects>,
    pub started: SystemTime,
}

fn at(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

fn content_of(sha256: Hash, metadata: &fs::Metadata) -> Content {
    let mode = mode_of(metadata);
    Content { sha256, executable: mode.is_some_and(|mode| mode & 0o100 != 0), mode }
}

enum Found {
    File(Seen),
    Folder(Arc<Folder>),
    Skipped(String),
}

impl Scan<'_> {
    pub(super) fn project(&self, root: &Path, last: Option<&Arc<Folder>>) -> io::Result<Arc<Folder>> {
        self.folder(root, paths::ROOT, String::new(), last)
    }

    fn keep(&self, content: &[u8]) -> io::Result<Hash> {
        self.objects.map_or_else(|| Ok(Hash::of(content)), |objects| objects.put(content))
    }

    fn folder(&self, disk: &Path, path: &str, name: String, last: Option<&Arc<Folder>>) -> io::Result<Arc<Folder>> {
        let entries = fs::read_dir(disk).and_then(Iterator::collect::<io::Result<Vec<_>>>).map_err(at(disk))?;
        let mut entries: Vec<_> = entries.into_iter().map(|entry| (entry.file_name(), entry)).collect();
        entries.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
        let visit = |(name, entry): (std::ffi::OsString, fs::DirEntry)| match self.entry(
            path,
            name,
            &entry,
            last.map(Arc::as_ref),
        ) {
            // It has gone since the folder was listed.
            Err(error) if error.kind() == io::ErrorKind::NotFound && entry.path().symlink_metadata().is_err() => {
                Ok(None)
            }
            found => found,
        };
        let mut folder = Folder { name, mode: mode_of(&disk.metadata().map_err(at(disk))?), ..Folder::default() };
        for found in entries.into_par_iter().map(visit).collect::<io::Result<Vec<_>>>()?.into_iter().flatten() {
            match found {
                Found::File(file) => folder.files.push(file),
                Found::Folder(inner) if inner.is_empty() => {}
                Found::Folder(inner) => folder.folders.push(inner),
                Found::Skipped(name) => folder.skipped.push(name),
            }
        }
        if let Some(last) = last.filter(|last| {
            last.files == folder.files
                && last.mode == folder.mode
                && last.skipped == folder.skipped
                && last.folders.iter().map(Arc::as_ptr).eq(folder.folders.iter().map(Arc::as_ptr))
        }) {
            return Ok(Arc::clone(last));
        }
        folder.hash = self.keep(&serde_json::to_vec(&folder.tree())?)?;
        Ok(folder.into())
    }

    fn entry(
        &self,
        folder: &str,
        name: std::ffi::OsString,
        entry: &fs::DirEntry,
        last: Option<&Folder>,
    ) -> io::Result<Option<Found>> {
        let (name, kind) = match name.into_string() {
            Ok(name) if !is_in_scope(folder, &name) => return Ok(None),
            Ok(name) if is_plain(&name) => (name, entry.file_type()?),
            other => {
                return Ok(Some(Found::Skipped(other.unwrap_or_else(|name| name.to_string_lossy().into()))));
            }
        };
        if kind.is_dir() && folder.matches('/').count() <= MAX_DEPTH {
            let last = last.and_then(|last| last.folder(&name));
            return self
                .folder(&entry.path(), &format!("{folder}{name}/"), name, last)
                .map(|inner| Some(Found::Folder(inner)));
        }
        if !kind.is_file() {
            return Ok(Some(Found::Skipped(name)));
        }
        let metadata = entry.metadata()?;
        let last = last.and_then(|last| last.file(&name));
        match last.filter(|last| last.stamp == Some(Stamp::of(&entry.path(), &metadata))) {
            Some(last) => {
                let content = content_of(last.content.sha256, &metadata);
                Ok(Some(Found::File(Seen { name, content, size: last.size, stamp: last.stamp })))
            }
            None => self.read(&entry.path(), name, metadata).map(Some),
        }
    }

    fn read(&self, disk: &Path, name: String, mut before: fs::Metadata) -> io::Result<Found> {
        for _ in 0..READINGS {
            if before.len() > MAX_FILE_BYTES {
                return Ok(Found::Skipped(name));
            }
            let stamp = Stamp::of(disk, &before);
            let sha256 = match self.objects {
                Some(objects) => objects.put_file(disk),
                None => Hash::of_file(disk),
            };
            let sha256 = sha256.map_err(at(disk))?;
            let after = disk.symlink_metadata()?;
            if stamp == Stamp::of(disk, &after) {
                let content = content_of(sha256, &after);
                return Ok(Found::File(Seen {
                    name,
                    content,
                    size: after.len(),
                    stamp: stamp.is_settled(self.started).then_some(stamp),
                }));
            }
            before = after;
        }
        Err(at(disk)(io::Error::other("another program keeps writing to it")))
    }
}

impl Folder {
    fn file(&self, name: &str) -> Option<&Seen> {
        self.files.binary_search_by_key(&name, |file| &file.name).ok().map(|at| &self.files[at])
    }

    fn folder(&self, name: &str) -> Option<&Arc<Self>> {
        self.folders.binary_search_by_key(&name, |folder| &folder.name).ok().map(|at| &self.folders[at])
    }

    fn is_empty(&self) -> bool {
        self.files.is_empty() && self.folders.is_empty() && self.skipped.is_empty()
    }

    fn tree(&self) -> Tree {
        Tree {
            files: self.files.iter().map(|file| (file.name.clone(), file.content)).collect(),
            folders: self.folders.iter().map(|folder| (folder.name.clone(), folder.hash)).collect(),
            skipped: self.skipped.clone(),
            mode: self.mode,
        }
    }

    /// Calls `visit` with this folder and each in it, and their paths.
    fn walk(&self, path: &str, visit: &mut impl FnMut(&str, &Self)) {
        visit(path, self);
        self.folders.iter().for_each(|folder| folder.walk(&format!("{path}{}/", folder.name), visit));
    }

    pub(crate) fn listing(&self) -> Listing {
        let mut listing = Listing { skipped: self.summary().skipped, ..Listing::default() };
        self.walk(paths::ROOT, &mut |path, folder| {
            listing.files.extend(folder.files.iter().map(|file| ([path, &file.name].concat(), file.content)))
        });
        listing
    }

    pub(crate) fn summary(&self) -> Summary {
        let mut summary = Summary::default();
        self.walk(paths::ROOT, &mut |path, folder| {
            summary.files += folder.files.len();
            summary.bytes += folder.files.iter().map(|file| file.size).sum::<u64>();
            summary.skipped.extend(folder.skipped.iter().map(|name| [path, name].concat()));
        });
        summary
    }

    /// How many settled files this knows otherwise than `older` does.
    pub(crate) fn news_since(self: &Arc<Self>, older: Option<&Arc<Self>>) -> usize {
        if older.is_some_and(|older| Arc::ptr_eq(self, older)) {
            return 0;
        }
        let was_known = |file: &Seen| older.and_then(|older| older.file(&file.name)) == Some(file);
        let inner = |folder: &Arc<Self>| folder.news_since(older.and_then(|older| older.folder(&folder.name)));
        self.files.iter().filter(|file| file.stamp.is_some() && !was_known(file)).count()
            + self.folders.iter().map(inner).sum::<usize>()
    }
}

#[derive(Default)]
pub(crate) struct Summary {
    pub files: usize,
    pub bytes: u64,
    pub skipped: Vec<String>,
}
