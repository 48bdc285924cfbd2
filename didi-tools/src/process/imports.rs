//! Which files have changed since their import, for when no editor is open to notice.

use std::{
    collections::{HashMap, HashSet},
    fs::{self, File, Metadata},
    io,
    path::Path,
    sync::Arc,
    time::{SystemTime, UNIX_EPOCH},
};

use md5::{Digest, Md5};
use rayon::prelude::*;

use super::{
    blender::blender,
    scan_cache::{ScanCache, Scanned},
};
use crate::{
    format::{Dialect, Document, Variant},
    project::{
        Project,
        index::{FileKind, Import, Index, Stamp},
        paths,
    },
};

/// In Godot's data folder. Each line is the fingerprint of a file that an import would do nothing for: it has only
/// been touched or, with [`FAILED`] after it, cannot be imported. Without this list, each launch would try those again.
const SETTLED_FILE: &str = "didi_settled_imports";
const FAILED: &str = " failed";
const EXTENSION_LIST: &str = "extension_list.cfg";
/// The pictures that the engine loads as they are.
const LOADED_DIRECTLY: [&str; 2] = ["dds", "ktx"];

/// A file that an import has to take in.
struct Outdated {
    path: String,
    stamp: Option<Stamp>,
    has_sidecar: bool,
    fingerprint: String,
}

enum Finding {
    Current,
    /// It is current, and finding that out again would be slow. This is its fingerprint.
    Settled(String),
    /// An import has been tried on the file as it is now.
    Failed(Outdated),
    Outdated(Outdated),
}

/// The state of a project's imports at one moment.
pub(crate) struct Survey {
    project: Project,
    pub index: Arc<Index>,
    /// Godot's data folder, with the last slash.
    data: String,
    outdated: Vec<Outdated>,
    failed: Vec<Outdated>,
    settled: Vec<String>,
    /// What was imported from files that have since been deleted. A game would go on loading it.
    orphaned_outputs: Vec<String>,
}

impl Survey {
    /// This blocks.
    pub(crate) fn of(project: &Project) -> Self {
        let index = project.index();
        let data = project.data_folder();
        let settled = fs::read_to_string(project.on_disk(&[&data, SETTLED_FILE].concat())).unwrap_or_default();
        let surveyor = Surveyor {
            project,
            index: &index,
            data: &data,
            scanned: ScanCache::of(project).files(),
            settled: settled.lines().collect(),
        };
        let mut findings: Vec<_> =
            importable(project, &index).into_par_iter().map(|path| surveyor.judge(path)).collect();
        findings.extend(surveyor.changed_extensions().iter().map(|path| surveyor.outdated_unless_settled(path)));
        let orphaned_outputs = surveyor.orphaned_outputs();

        let mut survey = Self {
            project: project.clone(),
            index,
            data,
            outdated: Vec::new(),
            failed: Vec::new(),
            settled: Vec::new(),
            orphaned_outputs,
        };
        for finding in findings {
            match finding {
                Finding::Current => {}
                Finding::Settled(fingerprint) => survey.settled.push(fingerprint),
                Finding::Outdated(outdated) => survey.outdated.push(outdated),
                Finding::Failed(failed) => survey.failed.push(failed),
            }
        }
        survey
    }

    pub(crate) fn needs_import(&self) -> bool {
        !self.outdated.is_empty()
    }

    /// An existing `.import` that an import would write again.
    pub(crate) fn first_outdated_sidecar(&self) -> Option<String> {
        let outdated = self.outdated.iter().find(|outdated| outdated.has_sidecar)?;
        Some(sidecar_of(&outdated.path))
    }

    pub(crate) fn outdated(&self) -> impl Iterator<Item = &str> {
        self.outdated.iter().map(|outdated| outdated.path.as_str())
    }

    /// The files that Godot has tried to import as they are now, in vain.
    pub(crate) fn failed(&self) -> impl Iterator<Item = &str> {
        let failed = self.failed.iter().filter(|failed| failed.has_sidecar || FileKind::of(&failed.path).is_asset());
        failed.map(|failed| failed.path.as_str())
    }

    /// Whether anything that a scene could show is not as it is on disk.
    pub(crate) fn has_outdated_assets(&self) -> bool {
        let has_orphans = self.orphaned_outputs.iter().any(|output| self.project.on_disk(output).exists());
        has_orphans || self.outdated().any(|path| !path.ends_with(".gdextension"))
    }

    /// For an import that loads no extensions, and so cannot list them.
    pub(crate) fn leave_out_extensions(&mut self) {
        self.outdated.retain(|outdated| !outdated.path.ends_with(".gdextension"));
    }

    /// Removes what is left of deleted files, and makes sure that the next import passes over nothing that is outdated.
    pub(crate) fn discard_outdated(&self) -> io::Result<()> {
        let records = self.outdated.iter().map(|outdated| checksum_record_of(&self.data, &outdated.path));
        for path in records.chain(self.orphaned_outputs.iter().cloned()) {
            match fs::remove_file(self.project.on_disk(&path)) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
        if self.needs_import() {
            let paths = self.outdated.iter().map(|outdated| outdated.path.as_str()).collect();
            ScanCache::of(&self.project).invalidate(&paths)?;
        }
        Ok(())
    }

    /// The survey after an import that ran to its end. A file that it had to import, and did not, cannot be imported.
    pub(crate) fn after_import(self) -> Self {
        let tried: HashMap<_, _> = self.outdated.iter().map(|outdated| (&outdated.path, outdated.stamp)).collect();
        let mut after = Self::of(&self.project);
        let failed = after.outdated.extract_if(.., |outdated| tried.get(&outdated.path) == Some(&outdated.stamp));
        after.failed.extend(failed);
        after
    }

    /// Spares the next survey the slow part of this one.
    pub(crate) fn remember(&self) -> io::Result<()> {
        let file = self.project.on_disk(&[&self.data, SETTLED_FILE].concat());
        let failed = self.failed.iter().map(|failed| [&failed.fingerprint, FAILED].concat());
        let text = self.settled.iter().cloned().chain(failed).collect::<Vec<_>>().join("\n");
        if fs::read_to_string(&file).unwrap_or_default() == text {
            return Ok(());
        }
        fs::write(file, text)
    }
}

/// The files that Godot, or one of the project's plugins, would import.
fn importable<'i>(project: &Project, index: &'i Index) -> Vec<&'i str> {
    let sidecars = index.read(|file| file.kind == FileKind::Import).into_iter();
    let imported = sidecars.filter(|(_, facts)| facts.import.as_deref().is_some_and(|import| !is_left_alone(import)));
    let mut extensions: HashSet<_> = imported.map(|(sidecar, _)| paths::extension(sidecar.subject())).collect();
    extensions.insert("csv".into());

    // A plugin's importer names its extensions in its script.
    let scripts = index.read(|file| file.kind == FileKind::GdScript).into_iter();
    let importers = scripts.filter(|(_, facts)| facts.outline.extends.as_deref() == Some("EditorImportPlugin"));
    let importers: HashSet<_> = importers.map(|(file, _)| file.path.as_str()).collect();
    if !importers.is_empty() {
        let others = index.files().filter(|file| file.kind == FileKind::Other);
        let unknown: HashSet<_> = others.map(|file| paths::extension(&file.path)).collect();
        let is_claimed = |extension: &str| !index.holding(extension, |file| importers.contains(&*file.path)).is_empty();
        extensions.extend(unknown.into_iter().filter(|extension| is_claimed(extension)));
    }

    let settings = project.settings().ok();
    let enabled = settings.as_ref().and_then(|settings| settings.get("filesystem/import/blender/enabled"));
    let uses_blender = enabled.is_none_or(|enabled| enabled.to_bool());
    let files = index.files().filter(|file| {
        let extension = paths::extension(&file.path);
        if extension == "blend" {
            return uses_blender;
        }
        extensions.contains(&extension) || (file.kind.is_asset() && !LOADED_DIRECTLY.contains(&&*extension))
    });
    files.map(|file| file.path.as_str()).collect()
}

struct Surveyor<'a> {
    project: &'a Project,
    index: &'a Index,
    data: &'a str,
    scanned: HashMap<String, Scanned>,
    settled: HashSet<&'a str>,
}

impl Surveyor<'_> {
    fn judge(&self, path: &str) -> Finding {
        let Some(import) = self.index.import_of(path) else { return self.outdated_unless_settled(path) };
        if is_left_alone(import) {
            return Finding::Current;
        }
        let has_moved = import.source.as_deref().is_some_and(|source| source != path);
        if !import.is_valid || has_moved || !self.has_outputs(import) {
            return self.outdated_unless_settled(path);
        }
        if self.is_untouched(path) == Some(true) {
            return Finding::Current;
        }
        match self.outdated_unless_settled(path) {
            Finding::Outdated(touched) if self.has_same_content(path) == Some(true) => {
                // A file that has only just been written could change again, and keep its fingerprint.
                let is_old = |path: &str| self.stamp(path).is_some_and(|stamp| stamp.is_settled(SystemTime::now()));
                if is_old(path) && is_old(&sidecar_of(path)) {
                    Finding::Settled(touched.fingerprint)
                } else {
                    Finding::Current
                }
            }
            finding => finding,
        }
    }

    fn outdated_unless_settled(&self, path: &str) -> Finding {
        let stamp = self.stamp(path);
        let sidecar_stamp = self.stamp(&sidecar_of(path));
        let has_outputs = self.index.import_of(path).is_some_and(|import| self.has_outputs(import));
        // A model that needs Blender is tried again once there is one.
        let converter = if paths::extension(path) == "blend" { blender() } else { None };
        let state = serde_json::to_vec(&(path, stamp, sidecar_stamp, has_outputs, converter)).unwrap_or_default();
        let fingerprint = format!("{:x}", Md5::digest(state));
        if self.settled.contains(fingerprint.as_str()) {
            return Finding::Settled(fingerprint);
        }
        let has_failed = self.settled.contains([&fingerprint, FAILED].concat().as_str());
        let outdated = Outdated { path: path.into(), stamp, has_sidecar: sidecar_stamp.is_some(), fingerprint };
        if has_failed { Finding::Failed(outdated) } else { Finding::Outdated(outdated) }
    }

    fn has_outputs(&self, import: &Import) -> bool {
        import.outputs.iter().all(|output| self.index.exists(output))
    }

    /// Whether the times show that neither the file nor its `.import` has been written since the import.
    fn is_untouched(&self, path: &str) -> Option<bool> {
        let imported_at = self.imported_at(path)?;
        let source = self.metadata(path)?;
        let sidecar = self.metadata(&sidecar_of(path))?;
        let modified = source.modified().ok()?.duration_since(UNIX_EPOCH).ok()?.as_secs();
        let is_as_scanned = self.scanned.get(path)?.modified == modified;
        Some(is_as_scanned && last_change(&source)? < imported_at && last_change(&sidecar)? <= imported_at)
    }

    /// Whether the file and its import options are what was imported.
    fn has_same_content(&self, path: &str) -> Option<bool> {
        let sidecar = sidecar_of(path);
        let has_same_options = match self.scanned.get(path) {
            Some(scanned) => scanned.sidecar_md5 == checksum(&self.project.on_disk(&sidecar)).ok()?,
            None => self.metadata(&sidecar)?.modified().ok()? <= self.imported_at(path)?,
        };
        let record = self.project.try_read(&checksum_record_of(self.data, path)).ok()?;
        let (record, _) = Document::parse_partly(&record, Dialect::Config);
        let recorded = record.get("", "source_md5").and_then(Variant::as_str)?;
        Some(has_same_options && recorded == checksum(&self.project.on_disk(path)).ok()?)
    }

    /// The extensions that have come or gone. A game loads those that the last scan listed.
    fn changed_extensions(&self) -> Vec<String> {
        let list = self.project.try_read(&[self.data, EXTENSION_LIST].concat()).unwrap_or_default();
        let listed: Vec<_> = list.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        let paths = self.index.files().map(|file| file.path.as_str());
        let added = paths.filter(|path| path.ends_with(".gdextension") && !listed.contains(path));
        let removed = listed.iter().copied().filter(|path| !self.index.exists(path));
        added.chain(removed).map(str::to_owned).collect()
    }

    /// Only of files that an editor has seen here, and only in the cache: the editor would remove the same.
    fn orphaned_outputs(&self) -> Vec<String> {
        let cache = [self.data, "imported/"].concat();
        let deleted = self.scanned.keys().filter(|path| !self.index.exists(path));
        let outputs = deleted.filter_map(|path| self.index.import_of(path)).flat_map(|import| &import.outputs);
        outputs.filter_map(|output| paths::join("", output)).filter(|output| output.starts_with(&cache)).collect()
    }

    fn imported_at(&self, path: &str) -> Option<SystemTime> {
        self.metadata(&checksum_record_of(self.data, path))?.modified().ok()
    }

    fn metadata(&self, path: &str) -> Option<Metadata> {
        self.project.on_disk(path).metadata().ok()
    }

    fn stamp(&self, path: &str) -> Option<Stamp> {
        Stamp::at(&self.project.on_disk(path))
    }
}

fn is_left_alone(import: &Import) -> bool {
    matches!(import.importer.as_deref(), Some("keep" | "skip"))
}

fn sidecar_of(path: &str) -> String {
    format!("{path}.import")
}

/// The file in which the editor keeps the checksum of what it imported. It is written last.
fn checksum_record_of(data_folder: &str, path: &str) -> String {
    format!("{data_folder}imported/{}-{:x}.md5", paths::name_of(path), Md5::digest(path))
}

fn checksum(file: &Path) -> io::Result<String> {
    let mut digest = Md5::new();
    io::copy(&mut File::open(file)?, &mut digest)?;
    Ok(format!("{:x}", digest.finalize()))
}

/// A copy or a move can keep a file's time of modification, but not this one.
#[cfg(unix)]
fn last_change(metadata: &Metadata) -> Option<SystemTime> {
    use std::{os::unix::fs::MetadataExt, time::Duration};

    let seconds = metadata.ctime().try_into().ok()?;
    let nanoseconds = metadata.ctime_nsec().try_into().ok()?;
    UNIX_EPOCH.checked_add(Duration::new(seconds, nanoseconds))
}

#[cfg(not(unix))]
fn last_change(metadata: &Metadata) -> Option<SystemTime> {
    metadata.modified().ok().max(metadata.created().ok())
}
