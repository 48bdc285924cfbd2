//! Lists the files that Godot sees.

use std::{
    fs::{self, DirEntry},
    path::Path,
};

use rayon::prelude::*;

use crate::{
    project::{PROJECT_FILE, paths},
    requests::addon,
};

/// Each level takes stack, and no real project has a tenth as many.
const MAX_DEPTH: usize = 128;

/// What could not be listed.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Unlisted {
    /// Paths that are not UTF-8, with U+FFFD for their bad bytes.
    pub undecodable: Vec<String>,
    pub unreadable_folders: Vec<String>,
    pub links: Vec<String>,
}

impl Unlisted {
    pub(crate) fn remarks(&self) -> impl Iterator<Item = String> {
        let lists = [
            (&self.links, "is a link, and is not followed"),
            (&self.unreadable_folders, "cannot be listed"),
            (&self.undecodable, "has a name that is not UTF-8"),
        ];
        lists.into_iter().flat_map(|(paths, why)| paths.iter().map(move |path| format!("{path} {why}.")))
    }
}

pub(crate) struct Listing<T> {
    /// In the order of their paths.
    pub files: Vec<T>,
    pub unlisted: Unlisted,
}

impl<T: Send> Listing<T> {
    /// Keeps what `describe` makes of each file in `folder` and below. It leaves out links, most of Didi's
    /// own addon, and as Godot does, hidden names, other projects, and folders with a `.gdignore`.
    pub(crate) fn of(root: &Path, folder: &str, describe: &(impl Fn(String, &DirEntry) -> Option<T> + Sync)) -> Self {
        Self::below(root, paths::as_folder(folder), 0, describe)
    }

    fn below(
        root: &Path,
        folder: String,
        depth: usize,
        describe: &(impl Fn(String, &DirEntry) -> Option<T> + Sync),
    ) -> Self {
        let mut listing = Self::empty();
        let entries = if depth > MAX_DEPTH { None } else { fs::read_dir(paths::on_disk(root, &folder)).ok() };
        let Some(entries) = entries else {
            listing.unlisted.unreadable_folders.push(folder);
            return listing;
        };
        let is_addon = paths::within(&folder[paths::ROOT.len()..], addon::FOLDER).is_some();
        let mut found = Vec::new();
        for (kind, entry) in entries.flatten().filter_map(|entry| Some((entry.file_type().ok()?, entry))) {
            match entry.file_name().to_str() {
                Some(".gdignore" | PROJECT_FILE) if depth > 0 => return Self::empty(),
                Some(name) if name.starts_with('.') || (is_addon && !concerns_the_game(name)) => {}
                Some(name) if kind.is_symlink() => listing.unlisted.links.push([&folder, name].concat()),
                Some(name) if kind.is_dir() => found.push(([&folder, name, "/"].concat(), None)),
                Some(name) if kind.is_file() => found.push(([&folder, name].concat(), Some(entry))),
                Some(_) => {}
                None => listing.unlisted.undecodable.push(format!("{folder}{}", entry.file_name().display())),
            }
        }
        // With its slash, a folder sorts where its files do.
        found.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
        let visit = |mut part: Self, (path, file): (String, Option<DirEntry>)| match file {
            Some(entry) => {
                part.files.extend(describe(path, &entry));
                part
            }
            None => part.then(Self::below(root, path, depth + 1, describe)),
        };
        listing.then(found.into_par_iter().fold(Self::empty, visit).reduce(Self::empty, Self::then))
    }

    fn empty() -> Self {
        Self { files: Vec::new(), unlisted: Unlisted::default() }
    }

    fn then(mut self, next: Self) -> Self {
        self.files.extend(next.files);
        self.unlisted.undecodable.extend(next.unlisted.undecodable);
        self.unlisted.unreadable_folders.extend(next.unlisted.unreadable_folders);
        self.unlisted.links.extend(next.unlisted.links);
        self
    }
}

/// Of the addon's files, a game loads the extension, and the project's tools extend a script.
fn concerns_the_game(name: &str) -> bool {
    name == addon::TOOLS_BASE || name == addon::LOCAL_FOLDER || name.ends_with(".gdextension")
}
