//! Contents, each in a file that is named by its SHA-256 and never changes.

use std::{
    fmt,
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    sync::atomic::{AtomicU64, Ordering},
};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{project::read_bytes, store};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Hash(#[serde(with = "hex")] [u8; 32]);

impl Hash {
    pub fn of(content: &[u8]) -> Self {
        Self(Sha256::digest(content).into())
    }
}

impl fmt::Display for Hash {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&hex::encode(self.0))
    }
}

pub struct Objects {
    folder: PathBuf,
    added: AtomicU64,
    pub bytes_added: AtomicU64,
}

impl Objects {
    const STAGING: &str = "staging";

    pub fn new(folder: PathBuf) -> Self {
        Self { folder, added: AtomicU64::new(0), bytes_added: AtomicU64::new(0) }
    }

    fn file(&self, hash: Hash) -> PathBuf {
        let name = hash.to_string();
        self.folder.join(&name[..2]).join(&name[2..])
    }

    pub fn get(&self, hash: Hash) -> io::Result<Vec<u8>> {
        let content = read_bytes(&self.file(hash))
            .map_err(|error| io::Error::other(format!("its stored content {hash} cannot be read ({error})")))?;
        (Hash::of(&content) == hash)
            .then_some(content)
            .ok_or_else(|| io::Error::other(format!("its stored content {hash} is damaged")))
    }

    /// Stores `content` unless a sound copy is there. The caller holds the lock.
    pub fn put(&self, content: &[u8]) -> io::Result<Hash> {
        let hash = Hash::of(content);
        let file = self.file(hash);
        if read_bytes(&file).is_ok_and(|stored| stored == content) {
            return Ok(hash);
        }
        let staged = self.folder.join(Self::STAGING).join(self.added.fetch_add(1, Ordering::Relaxed).to_string());
        let mut copy = store::in_new_folder(&staged, || File::create_new(&staged))?;
        copy.write_all(content).and_then(|()| copy.sync_data())?;
        store::in_new_folder(&file, || fs::rename(&staged, &file))?;
        self.bytes_added.fetch_add(content.len() as u64, Ordering::Relaxed);
        Ok(hash)
    }

    /// Clears away what a killed server or a full disk has left. The caller holds the lock.
    pub fn clear_staging(&self) {
        files_in(&self.folder.join(Self::STAGING)).for_each(|file| drop(fs::remove_file(file)));
    }

    /// Deletes all that are not `needed`, and says how many bytes that frees.
    pub fn sweep(&self, needed: impl Iterator<Item = Hash>) -> u64 {
        let needed: std::collections::HashSet<_> = needed.map(|hash| self.file(hash)).collect();
        let unneeded = files_in(&self.folder).filter(|file| !needed.contains(file));
        unneeded
            .filter_map(|file| file.metadata().and_then(|found| fs::remove_file(&file).map(|()| found.len())).ok())
            .sum()
    }
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = walkdir::WalkDir::new(folder).follow_root_links(false).into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path)
}
