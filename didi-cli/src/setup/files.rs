//! Reading and replacing the user's files.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use didi_tools::atomic_file;

use super::report::{Fault, Outcome};

const BOM: &str = "\u{feff}";

/// A text file that keeps its byte order mark. One that does not exist is empty.
pub(super) struct TextFile {
    pub path: PathBuf,
    content: String,
}

impl TextFile {
    pub(super) fn read(path: PathBuf) -> Outcome<Self> {
        let cannot = |why: &str, fix| Err(Fault::new(format!("{} {why}.", path.display()), fix));
        match fs::read_to_string(&path) {
            Ok(content) => Ok(Self { path, content }),
            Err(error) => match error.kind() {
                io::ErrorKind::NotFound => Ok(Self { path, content: String::new() }),
                io::ErrorKind::InvalidData => cannot("is not UTF-8", "Save it as UTF-8."),
                _ => cannot(&format!("cannot be read: {error}"), "Make it a file that you may read."),
            },
        }
    }

    pub(super) fn text(&self) -> &str {
        self.content.trim_start_matches(BOM)
    }

    pub(super) fn has_bom(&self) -> bool {
        self.content.starts_with(BOM)
    }

    /// `text`, with the line ends that this file has.
    pub(super) fn with_its_line_ends(&self, text: &str) -> String {
        let text = text.replace("\r\n", "\n");
        if self.content.contains("\r\n") { text.replace('\n', "\r\n") } else { text }
    }

    /// Says whether that changed it.
    pub(super) fn save(&self, text: &str) -> Outcome<bool> {
        if text == self.text() {
            return Ok(false);
        }
        let bom = if self.has_bom() { BOM } else { "" };
        replace_users(&self.path, [bom, text].concat().as_bytes()).map(|()| true)
    }

    /// Removes a file that held only what is ours. Behind a link, `rest` stays so that the link does not break.
    pub(super) fn remove_or_leave(&self, rest: &str) -> Outcome<()> {
        if self.path.is_symlink() { self.save(rest).map(drop) } else { remove(&self.path) }
    }
}

/// Replaces a file as an editor would: through a link, and not if it is marked read-only.
pub(super) fn replace_users(path: &Path, content: &[u8]) -> Outcome<()> {
    if fs::metadata(path).is_ok_and(|file| file.permissions().readonly()) {
        let fix = "Make it writable, or check it out of version control.";
        return Err(Fault::new(format!("{} is read-only.", path.display()), fix));
    }
    replace(&dunce::canonicalize(path).unwrap_or_else(|_| path.into()), content)
}

/// By rename, so that a failure leaves the old file and a running game keeps the library it loaded.
pub(super) fn replace(path: &Path, content: &[u8]) -> Outcome<()> {
    atomic_file::replace(path, content).map_err(|error| cannot("write", path, &error))
}

pub(super) fn remove(path: &Path) -> Outcome<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(cannot("remove", path, &error)),
        _ => Ok(()),
    }
}

/// The outermost link on the way from `folder` to its file `name`, which may be that file.
pub(super) fn link_on_the_way(folder: &Path, name: &str) -> Option<PathBuf> {
    let mut path = folder.to_owned();
    for step in name.split('/') {
        path.push(step);
        if path.is_symlink() {
            return Some(path);
        }
    }
    None
}

/// Git can carry a link, which would have us write outside the project.
pub(super) fn check_no_link(folder: &Path, name: &str) -> Outcome<()> {
    let Some(link) = link_on_the_way(folder, name) else { return Ok(()) };
    let detail = format!("{} is a link, which Didi does not write through.", link.display());
    Err(Fault::new(detail, "Delete the link, and run `didi setup`."))
}

/// What it leads to stays.
pub(super) fn remove_link(link: &Path) -> Outcome<()> {
    // To Windows, a link to a folder is a folder.
    fs::remove_file(link).or_else(|_| fs::remove_dir(link)).map_err(|error| cannot("remove", link, &error))
}

/// Removes the folders around `file` that are empty, short of `root`.
pub(super) fn prune(file: &Path, root: &Path) {
    for folder in file.ancestors().skip(1).take_while(|folder| *folder != root && folder.starts_with(root)) {
        fs::remove_dir(folder).ok();
    }
}

pub(super) fn cannot(act: &str, path: &Path, error: &io::Error) -> Fault {
    let fix = "Check that you may write to its folder, that the disk has room, and that no program holds the file.";
    Fault::new(format!("Cannot {act} {}: {error}.", path.display()), fix)
}
