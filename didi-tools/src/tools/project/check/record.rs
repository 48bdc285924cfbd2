//! What each file was like when it was last checked.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
    sync::Arc,
};

use didi_core::Result;
use md5::{Digest, Md5};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    atomic_file,
    project::{
        Project, SETTINGS_PATH,
        index::{File, Index, Needs, Stamp, name_hash},
        paths,
    },
    tools::project::finding::Findings,
};

const ADDONS: &str = "res://addons/";
/// A larger file is not read only to learn that it has just been touched.
const MAX_DIGESTED_BYTES: u64 = 1 << 20;

/// A check without a run says nothing of what a run would find, so each has its own record.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Check,
    Run,
}

/// It is a cache in Godot's data folder. Without it, everything is checked.
#[derive(Default, Serialize, Deserialize)]
struct Record {
    /// The versions of Didi and of the engine that checked.
    judge: String,
    files: BTreeMap<String, Entry>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Entry {
    /// `None` if the file was so young that it could have changed again and kept this.
    stamp: Option<Stamp>,
    digest: Option<String>,
    /// A hash of the files that it needed. Those change when a class name or a uid comes, goes or moves.
    needs: u32,
    is_clean: bool,
}

pub(super) struct Changes {
    pub index: Arc<Index>,
    /// The files that are new, different or gone, or that were not clean.
    pub changed: BTreeSet<String>,
    /// Of the files in `addons/`, those that somebody here is working on.
    edited_in_addons: BTreeSet<String>,
    purpose: Purpose,
    before: Record,
    now: Record,
}

impl Purpose {
    fn path(self, project: &Project) -> String {
        let name = match self {
            Self::Check => "didi_checked.json",
            Self::Run => "didi_checked_by_running.json",
        };
        project.data_folder() + name
    }
}

impl Changes {
    /// With `starts_afresh`, every file counts as new. This blocks.
    pub(super) fn since_last(
        project: &Project,
        index: Arc<Index>,
        purpose: Purpose,
        godot: Option<&Path>,
        starts_afresh: bool,
    ) -> Self {
        let stored = if starts_afresh { None } else { fs::read(project.on_disk(&purpose.path(project))).ok() };
        let before: Record = stored.and_then(|stored| serde_json::from_slice(&stored).ok()).unwrap_or_default();
        index.uids();
        let needs = Needs::new(project, &index);
        let files: Vec<_> = index.files().collect();
        let entry = |file: &File| (file.path.clone(), Entry::of(project, file, &needs, before.files.get(&file.path)));
        let now = Record { judge: judge(godot), files: files.into_par_iter().map(entry).collect() };

        let is_changed = |path: &String| match (before.files.get(path), now.files.get(path)) {
            (Some(old), Some(new)) => !old.is_clean || !old.has_same_content(new) || old.needs != new.needs,
            _ => true,
        };
        let mut changed: BTreeSet<_> =
            before.files.keys().chain(now.files.keys()).filter(|path| is_changed(path)).cloned().collect();
        let edited_in_addons = changed.iter().filter(|path| before.is_edit_in_addon(path, &now)).cloned().collect();
        let affects_all = |path: &String| {
            [SETTINGS_PATH, "res://override.cfg"].contains(&path.as_str()) || path.ends_with(".gdextension")
        };
        let has_new_content = |path: &String| match (before.files.get(path), now.files.get(path)) {
            (Some(old), Some(new)) => !old.has_same_content(new),
            _ => true,
        };
        if before.judge != now.judge || changed.iter().any(|path| affects_all(path) && has_new_content(path)) {
            changed.extend(now.files.keys().cloned());
        }
        let subjects: Vec<_> = changed.iter().filter_map(|path| Some(index.file(path)?.subject().into())).collect();
        changed.extend(subjects);
        Self { index, changed, edited_in_addons, purpose, before, now }
    }

    /// Takes what was found in addons that nobody here has edited.
    pub(super) fn take_out_third_party(&self, findings: &mut Findings) -> Findings {
        let is_theirs = |path: &String| path.starts_with(ADDONS) && !self.edited_in_addons.contains(path);
        Findings {
            problems: findings.problems.extract_if(.., |problem| is_theirs(&problem.file)).collect(),
            warnings: findings.warnings.extract_if(.., |warning| is_theirs(&warning.file)).collect(),
            not_checked: findings.not_checked.extract_if(.., |file, _| is_theirs(file)).collect(),
        }
    }

    /// The next check takes up the `unclean` files again, whether they have changed or not. This blocks.
    pub(super) fn record(mut self, project: &Project, unclean: &BTreeSet<String>) -> Result<()> {
        for (path, entry) in &mut self.now.files {
            entry.is_clean = !unclean.contains(path);
        }
        if self.now.judge == self.before.judge && self.now.files == self.before.files {
            return Ok(());
        }
        let content = serde_json::to_vec(&self.now).map_err(didi_core::Error::internal)?;
        // The old record is still true of the files that it is about, so the verdict stands without a new one.
        if let Err(error) = atomic_file::replace(&project.on_disk(&self.purpose.path(project)), &content) {
            tracing::warn!("a check is not recorded: {error}");
        }
        Ok(())
    }
}

impl Record {
    /// Whether a changed file is in an addon that was here before.
    fn is_edit_in_addon(&self, path: &str, now: &Self) -> bool {
        let Some((addon, _)) = path.strip_prefix(ADDONS).and_then(|rest| rest.split_once('/')) else { return false };
        if let (Some(old), Some(new)) = (self.files.get(path), now.files.get(path)) {
            return !old.is_clean || !old.has_same_content(new);
        }
        let folder = paths::as_folder(&[ADDONS, addon].concat());
        self.files.range(folder.clone()..).next().is_some_and(|(other, _)| other.starts_with(&folder))
    }
}

impl Entry {
    fn of(project: &Project, file: &File, needs: &Needs<'_>, old: Option<&Self>) -> Self {
        let stamp = if file.is_settled() { Some(file.stamp()) } else { None };
        let digest = match old {
            Some(old) if stamp.is_some() && old.stamp == stamp => old.digest.clone(),
            _ if stamp.is_some() && file.size() > MAX_DIGESTED_BYTES && old.is_none_or(|old| old.stamp.is_some()) => {
                None
            }
            _ => digest(&project.on_disk(&file.path)),
        };
        let mut needed = needs.of(&file.path);
        needed.sort_unstable();
        Self { stamp, digest, needs: name_hash(&needed.join("\n")), is_clean: true }
    }

    fn has_same_content(&self, other: &Self) -> bool {
        (self.stamp.is_some() && self.stamp == other.stamp) || (self.digest.is_some() && self.digest == other.digest)
    }
}

fn digest(file: &Path) -> Option<String> {
    let mut digest = Md5::new();
    std::io::copy(&mut fs::File::open(file).ok()?, &mut digest).ok()?;
    Some(format!("{:x}", digest.finalize()))
}

fn judge(godot: Option<&Path>) -> String {
    let stamp = godot.and_then(Stamp::at);
    serde_json::to_string(&(env!("CARGO_PKG_VERSION"), godot, stamp)).unwrap_or_default()
}
