//! Contents, each in a file that is named by its SHA-256 and never changes.

use std::{
    collections::{HashMap, HashSet},
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
};

use crate::{
    atomic_file,
    files::{Hash, Stored},
    project::{permissions, read_bytes, store},
};

pub(crate) struct Objects {
    folder: PathBuf,
    /// How many copies were begun, which gives each a name of its own.
    staged: AtomicU64,
    /// The size of each content that was added. Two threads may add the same one at once.
    added: Mutex<HashMap<Hash, u64>>,
}

impl Objects {
    const STAGING: &str = "staging";

    pub(crate) fn new(folder: PathBuf) -> Self {
        Self { folder, staged: AtomicU64::new(0), added: Mutex::default() }
    }

    pub(crate) fn bytes_added(&self) -> u64 {
        self.added.lock().unwrap_or_else(PoisonError::into_inner).values().sum()
    }

    fn file(&self, hash: Hash) -> PathBuf {
        let name = hash.to_string();
        self.folder.join(&name[..2]).join(&name[2..])
    }

    pub(crate) fn stored(&self, sha256: Hash) -> Stored {
        Stored { file: self.file(sha256), sha256 }
    }

    /// A content that is known to be small.
    pub(crate) fn get(&self, hash: Hash) -> io::Result<Vec<u8>> {
        let content = read_bytes(&self.file(hash)).map_err(|error| unreadable(hash, &error))?;
        if Hash::of(&content) == hash { Ok(content) } else { Err(damaged(hash)) }
    }

    /// Fails unless a sound copy of that content is there.
    pub(crate) fn verify(&self, hash: Hash) -> io::Result<()> {
        let found = Hash::of_file(&self.file(hash)).map_err(|error| unreadable(hash, &error))?;
        if found == hash { Ok(()) } else { Err(damaged(hash)) }
    }

    /// Stores `content` unless a sound copy is there. The caller holds the lock.
    pub(crate) fn put(&self, content: &[u8]) -> io::Result<Hash> {
        let hash = Hash::of(content);
        if self.verify(hash).is_ok() {
            return Ok(hash);
        }
        self.add(|copy| copy.write_all(content).map(|()| hash))
    }

    /// The same for what a file holds, which is streamed.
    pub(crate) fn put_file(&self, file: &Path) -> io::Result<Hash> {
        let hash = Hash::of_file(file)?;
        if self.verify(hash).is_ok() {
            return Ok(hash);
        }
        // The file may have changed since, so the copy is named by its own hash.
        self.add(|copy| Hash::of_copy(file, copy))
    }

    fn add(&self, write: impl FnOnce(&mut File) -> io::Result<Hash>) -> io::Result<Hash> {
        let number = self.staged.fetch_add(1, Ordering::Relaxed);
        let staged = self.folder.join(Self::STAGING).join(number.to_string());
        let mut copy = store::in_new_folder(&staged, || permissions::create_private_file(&staged))?;
        let hash = write(&mut copy)?;
        copy.sync_data()?;
        let file = self.file(hash);
        store::in_new_folder(&file, || atomic_file::rename(&staged, &file))?;
        let size = copy.metadata()?.len();
        self.added.lock().unwrap_or_else(PoisonError::into_inner).insert(hash, size);
        Ok(hash)
    }

    /// Clears away what a killed server or a full disk has left. The caller holds the lock.
    pub(crate) fn clear_staging(&self) {
        files_in(&self.folder.join(Self::STAGING)).for_each(|file| drop(fs::remove_file(file)));
    }

    /// Deletes all that are not `needed`, and says how many bytes that frees.
    pub(crate) fn sweep(&self, needed: impl Iterator<Item = Hash>) -> u64 {
        let needed: HashSet<_> = needed.map(|hash| self.file(hash)).collect();
        let unneeded = files_in(&self.folder).filter(|file| !needed.contains(file));
        unneeded
            .filter_map(|file| file.metadata().and_then(|found| fs::remove_file(&file).map(|()| found.len())).ok())
            .sum()
    }
}

fn unreadable(hash: Hash, error: &io::Error) -> io::Error {
    io::Error::other(format!("its stored content {hash} cannot be read ({error})"))
}

fn damaged(hash: Hash) -> io::Error {
    io::Error::other(format!("its stored content {hash} is damaged"))
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = walkdir::WalkDir::new(folder).follow_root_links(false).into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path)
}
