//! What a project's files are, declare and refer to.
//!
//! Every use lists the project again, so the index is never stale. A file is only read when
//! something is asked about it, and again when it has changed.
//!
//! ```
//! use didi_tools::testkit::Sandbox;
//!
//! let sandbox = Sandbox::new().with("hero.gd", "class_name Hero").with("menu.gd", "var hero = preload('hero.gd')");
//! let index = sandbox.project().index();
//! assert_eq!(index.classes()["Hero"], "res://hero.gd");
//!
//! let users = index.users(|_, target| target == Some("res://hero.gd"));
//! assert_eq!(users[0].0.path, "res://menu.gd");
//! ```

mod binary;
mod encoding;
mod facts;
mod file;
mod needs;
mod owners;
mod plain;
mod references;
mod scene;
mod stamp;
mod uid;
mod uid_edit;
mod walk;

use std::{
    collections::BTreeMap,
    ops::Range,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, OnceLock, PoisonError},
    time::SystemTime,
};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use self::{owners::Owners, plain::Reading};
use super::{BadFile, paths};

pub(crate) use self::{
    binary::Unpacked,
    encoding::Encoding,
    facts::{Facts, Import, name_hash},
    needs::{Graph, Needs},
    scene::{Connection, Receiver, node_path},
    stamp::Stamp,
    uid::{is_uid, new_uid, uid_number, uid_text},
    uid_edit::{DependencyUid, UidEdit},
    walk::{Listing, Unlisted},
};
pub use self::{
    file::{File, FileKind},
    references::{Reference, ReferenceKind},
};
pub use crate::format::code::{Outline, Symbol, SymbolKind};

/// Deeper than any real inheritance.
const MAX_ANCESTORS: usize = 64;
const MAX_GAPS: usize = 20;
/// What is added to a file's path to give the files that may declare its uid, in the order in which they count.
pub(crate) const UID_FILE_ENDINGS: [&str; 3] = ["", ".import", ".uid"];

/// The last index of a project.
#[derive(Default)]
pub(crate) struct Cache(Mutex<Option<Arc<Index>>>);

impl Cache {
    /// The index as the files are now.
    pub(crate) fn refresh(&self, root: &Path) -> Arc<Index> {
        let mut last = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let now = SystemTime::now();
        let Listing { files, unlisted } = Listing::of(root, paths::ROOT, &|path, entry| {
            let stamp = Stamp::of(&entry.path(), &entry.metadata().ok()?);
            let known = last.as_ref().and_then(|index| index.position(&path).map(|at| &index.files[at]));
            Some(
                known
                    .filter(|file| file.is_still(stamp))
                    .cloned()
                    .unwrap_or_else(|| File::new(path, stamp, now).into()),
            )
        });
        let is_unchanged = |index: &&Arc<Index>| {
            index.files.iter().map(Arc::as_ptr).eq(files.iter().map(Arc::as_ptr)) && index.unlisted == unlisted
        };
        if let Some(index) = last.as_ref().filter(is_unchanged) {
            return Arc::clone(index);
        }
        Arc::clone(
            last.insert(
                Index { root: root.into(), files, unlisted, owners: Default::default(), classes: Default::default() }
                    .into(),
            ),
        )
    }
}

/// The files that Godot lists, at one moment. [`Project::index`](crate::project::Project::index) gives it.
///
/// Its paths start with `res://`. Its methods may read files, and so block.
pub struct Index {
    root: PathBuf,
    /// In the order of their paths.
    files: Vec<Arc<File>>,
    pub(crate) unlisted: Unlisted,
    owners: OnceLock<Owners>,
    classes: OnceLock<BTreeMap<String, String>>,
}

/// A script with those that it extends, nearest first, and the engine class below them.
pub(crate) struct Ancestry<'i> {
    pub scripts: Vec<(&'i str, &'i Outline)>,
    /// Unknown when a base is missing, is an inner class or is not GDScript.
    pub base: Option<&'i str>,
}

impl Index {
    /// Every file, in the order of their paths.
    pub fn files(&self) -> impl Iterator<Item = &File> + Clone {
        self.files.iter().map(Arc::as_ref)
    }

    /// The file at `path`, or all those in the folder there.
    pub fn under<'i>(&'i self, path: &'i str) -> impl Iterator<Item = &'i File> {
        self.files().filter(move |file| paths::within(&file.path, path).is_some())
    }

    /// The file at `path`.
    pub fn file(&self, path: &str) -> Option<&File> {
        self.position(path).map(|at| &*self.files[at])
    }

    fn position(&self, path: &str) -> Option<usize> {
        self.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok()
    }

    pub(crate) fn facts<'i>(&'i self, file: &'i File) -> &'i Facts {
        file.facts(&self.root)
    }

    pub(crate) fn facts_at(&self, path: &str) -> Option<&Facts> {
        self.file(path).map(|file| self.facts(file))
    }

    /// The facts of the files that are `wanted`, read in parallel where they are not yet known.
    pub(crate) fn read(&self, mut wanted: impl FnMut(&File) -> bool) -> Vec<(&File, &Facts)> {
        let files: Vec<_> = self.files().filter(|file| wanted(file)).collect();
        files.into_par_iter().map(|file| (file, self.facts(file))).collect()
    }

    pub(crate) fn read_all(&self) -> Vec<(&File, &Facts)> {
        self.read(|file| file.kind.has_facts(&file.path))
    }

    /// What a script declares. For any other file, nothing.
    pub fn outline<'i>(&'i self, file: &'i File) -> &'i Outline {
        &self.facts(file).outline
    }

    /// The places where `file` names another.
    pub fn references<'i>(&'i self, file: &'i File) -> &'i [Reference] {
        &self.facts(file).references
    }

    /// The files that are `wanted` and may hold `word`. A few will not.
    pub fn holding(&self, word: &str, wanted: impl Fn(&File) -> bool + Sync) -> Vec<&File> {
        let files = self.files.par_iter().map(Arc::as_ref);
        let hash = name_hash(word);
        files.filter(|file| wanted(file) && file.words(&self.root).binary_search(&hash).is_ok()).collect()
    }

    /// What the `.import` beside a file says.
    pub(crate) fn import_of(&self, path: &str) -> Option<&Import> {
        self.facts_at(&format!("{path}.import"))?.import.as_deref()
    }

    /// The `uid://` of the file at `path`, wherever Godot keeps it.
    pub fn uid_of(&self, path: &str) -> Option<&str> {
        self.uid_file_of(path)?.declared_uid(&self.root)
    }

    /// The file that declares that uid: the one at `path` itself, or its sidecar.
    pub(crate) fn uid_file_of(&self, path: &str) -> Option<&File> {
        let mut candidates = UID_FILE_ENDINGS.iter().filter_map(|ending| self.file(&[path, ending].concat()));
        candidates.find(|file| file.declared_uid(&self.root).is_some())
    }

    /// The uid that new content for `path` is to have: the present one, unless that is another file's.
    pub(crate) fn uid_for(&self, path: &str) -> Option<String> {
        match self.uid_of(path) {
            Some(uid) if self.uids().get(uid).is_none_or(|owner| owner == path) => Some(uid.into()),
            _ => new_uid(),
        }
    }

    /// The path of each uid. Of files that share one, the original has it.
    pub(crate) fn uids(&self) -> &FxHashMap<String, String> {
        &self.once(&self.owners, || Owners::of(self)).paths
    }

    /// The files that share each uid that is shared, the original first.
    pub(crate) fn twins(&self) -> &BTreeMap<String, Vec<String>> {
        &self.once(&self.owners, || Owners::of(self)).twins
    }

    /// The script of each `class_name`.
    pub fn classes(&self) -> &BTreeMap<String, String> {
        self.once(&self.classes, || {
            let scripts = self.read(|file| file.kind == FileKind::GdScript).into_iter().rev();
            scripts.filter_map(|(file, facts)| Some((facts.outline.class_name.clone()?, file.path.clone()))).collect()
        })
    }

    /// Works outside the cell's lock: a pool thread that waited on it could be holding the work itself.
    fn once<'c, T>(&self, cell: &'c OnceLock<T>, work: impl FnOnce() -> T) -> &'c T {
        cell.get().unwrap_or_else(|| {
            let value = work();
            cell.get_or_init(|| value)
        })
    }

    /// The file that is meant: that of the uid if it is known, or else the one at the path.
    /// Among files that share the uid, the path decides.
    pub(crate) fn resolve<'i>(&'i self, uid: Option<&str>, path: Option<&'i str>) -> Option<&'i str> {
        let Some(uid) = uid else { return path };
        let mut holders = self.twins().get(uid).into_iter().flatten();
        if holders.any(|holder| Some(holder.as_str()) == path) {
            return path;
        }
        self.uids().get(uid).map(String::as_str).or(path)
    }

    /// The path that a reference means.
    pub fn target<'i>(&'i self, reference: &'i Reference) -> Option<&'i str> {
        match self.reading(reference) {
            Some(reading) => Some(&reading.path),
            None => self.resolve(reference.uid.as_deref(), reference.path.as_deref()),
        }
    }

    /// The bytes that spell that path.
    pub(crate) fn span_of(&self, reference: &Reference) -> Range<usize> {
        reference.span.start..self.reading(reference).map_or(reference.span.end, |reading| reading.end)
    }

    /// Of the ways to read a path whose end is not marked, the longest that exists.
    fn reading<'r>(&self, reference: &'r Reference) -> Option<&'r Reading> {
        reference.readings.iter().rfind(|reading| {
            let may_be_folder = reading.may_be_folder && reading.end >= reference.span.end;
            self.file(&reading.path).is_some() || (may_be_folder && self.has_folder(&reading.path))
        })
    }

    fn has_folder(&self, path: &str) -> bool {
        let folder = paths::as_folder(path);
        let first = self.files.partition_point(|file| file.path < folder);
        self.files.get(first).is_some_and(|file| file.path.starts_with(&folder))
    }

    /// The references that are `wanted`, which is also told each one's target.
    pub fn users(&self, wanted: impl Fn(&Reference, Option<&str>) -> bool + Sync) -> Vec<(&File, &Reference)> {
        self.uids();
        let references = self
            .read_all()
            .into_par_iter()
            .flat_map_iter(|(file, facts)| facts.references.iter().map(move |reference| (file, reference)));
        references.filter(|(_, reference)| wanted(reference, self.target(reference))).collect()
    }

    /// The files that could not be read whole.
    pub(crate) fn bad_files(&self) -> Vec<BadFile> {
        self.read_all()
            .into_iter()
            .filter_map(|(file, facts)| Some(BadFile::new(&file.path, facts.fault.as_ref()?)))
            .collect()
    }

    /// A few sentences on what an answer about the whole project has missed.
    pub fn gaps(&self) -> Vec<String> {
        let bad = self.bad_files().into_iter().map(|bad| bad.to_string());
        bad.chain(self.unlisted.remarks()).take(MAX_GAPS).collect()
    }

    /// Whether there is a file or folder at `path`, even one that Godot does not list.
    pub(crate) fn exists(&self, path: &str) -> bool {
        self.file(path).is_some() || paths::on_disk(&self.root, path).exists()
    }

    pub(crate) fn ancestry<'i>(&'i self, script: &str) -> Ancestry<'i> {
        let mut scripts = Vec::new();
        let mut next = self.file(script);
        while let Some(file) = next.filter(|file| file.kind == FileKind::GdScript && scripts.len() < MAX_ANCESTORS) {
            let facts = self.facts(file);
            scripts.push((file.path.as_str(), &facts.outline));
            let base = facts.outline.extends.as_deref().unwrap_or("RefCounted");
            let by_path = facts.references.iter().find(|reference| reference.kind == ReferenceKind::ScriptBase);
            let by_path = if base.ends_with(['"', '\'']) { by_path } else { None };
            let path = match by_path {
                Some(reference) => self.target(reference),
                None if super::reference::exists(base) => {
                    return Ancestry { scripts, base: facts.fault.is_none().then_some(base) };
                }
                None => self.classes().get(base).map(String::as_str),
            };
            next = path.and_then(|path| self.file(path));
        }
        Ancestry { scripts, base: None }
    }

    /// The class that loading a file gives, as far as files can tell.
    pub fn class_of<'i>(&'i self, file: &'i File) -> &'i str {
        let imported = || self.import_of(&file.path)?.class.as_deref();
        let declared = if file.kind.is_resource() { self.facts(file).class.as_deref() } else { imported() };
        declared.unwrap_or(file.kind.usual_class())
    }
}
