//! Telling whether files that an engine has read are still as they were.

use std::{
    path::{Path, PathBuf},
    time::SystemTime,
};

use md5::{Digest, Md5};

use super::window::OVERRIDE_FILE;
use crate::{
    process::project_code::DEFAULT_BUS_LAYOUT,
    project::{
        Project, SETTINGS_PATH,
        index::{FileKind, Index, Needs, Stamp},
        read_bytes,
    },
};

/// One file at one moment.
struct Version {
    file: PathBuf,
    /// A missing file has none.
    stamp: Option<Stamp>,
    proof: Proof,
}

/// What shows that a file is unchanged, if its stamp is.
enum Proof {
    Stamp,
    /// The file was so young that it could change again, and keep its stamp.
    Content(Option<[u8; 16]>),
    /// It may have changed while the engine was reading it.
    None,
}

#[derive(Default)]
pub(super) struct Versions(Vec<Version>);

impl Versions {
    /// The files that an engine reads only as it starts: the settings, and the theme, translations and other
    /// resources that those name. Call it before the start. This blocks.
    pub(super) fn of_start(project: &Project, index: &Index) -> Self {
        let settings = [SETTINGS_PATH, OVERRIDE_FILE];
        let references = settings.iter().filter_map(|path| index.file(path)).flat_map(|file| index.references(file));
        let named = references.filter_map(|reference| index.target(reference));
        let is_code = |path: &str| matches!(FileKind::of(path), FileKind::GdScript | FileKind::CSharp);
        // The scenes and scripts among them are the main scene and the autoloads, which are not started.
        let resources = named.filter(|path| !FileKind::of(path).is_scene() && !is_code(path));
        let needed = Needs::new(project, index).in_loading_order(resources.chain([DEFAULT_BUS_LAYOUT]));
        let extension_list = project.data_folder() + "extension_list.cfg";
        let paths = needed.into_iter().filter(|path| !is_code(path));
        let paths = paths.chain(settings).chain([extension_list.as_str()]);
        Self::of(project, index, paths, SystemTime::now(), |file| Proof::Content(digest(file)))
    }

    /// Files that an engine has read at some time since `started`. This blocks.
    pub(super) fn of_loaded(project: &Project, index: &Index, paths: &[String], started: SystemTime) -> Self {
        Self::of(project, index, paths.iter().map(String::as_str), started, |_| Proof::None)
    }

    fn of<'p>(
        project: &Project,
        index: &Index,
        paths: impl Iterator<Item = &'p str>,
        time: SystemTime,
        proof_of_young: impl Fn(&Path) -> Proof,
    ) -> Self {
        let mut versions = Vec::new();
        for path in paths {
            let mut parts = vec![path.to_owned()];
            if let Some(import) = index.import_of(path) {
                parts.push(format!("{path}.import"));
                parts.extend(import.outputs.iter().cloned());
            }
            for file in parts.iter().map(|part| project.on_disk(part)) {
                let stamp = Stamp::at(&file);
                let is_young = stamp.is_some_and(|stamp| !stamp.is_settled(time));
                let proof = if is_young { proof_of_young(&file) } else { Proof::Stamp };
                versions.push(Version { file, stamp, proof });
            }
        }
        Self(versions)
    }

    /// This blocks.
    pub(super) fn are_current(&self) -> bool {
        self.0.iter().all(Version::is_current)
    }
}

impl Version {
    fn is_current(&self) -> bool {
        if Stamp::at(&self.file) != self.stamp {
            return false;
        }
        match self.proof {
            Proof::Stamp => true,
            Proof::Content(content) => digest(&self.file) == content,
            Proof::None => false,
        }
    }
}

fn digest(file: &Path) -> Option<[u8; 16]> {
    read_bytes(file).ok().map(|bytes| Md5::digest(bytes).into())
}
