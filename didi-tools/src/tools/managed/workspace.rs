//! The folder in which a managed editor works on a copy of the project.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
};

use walkdir::WalkDir;

use crate::{
    history::checkpoint::is_excluded,
    project::{Project, disk, permissions},
    requests::addon,
};

/// A new folder with a copy of a project, for a managed editor. Nothing is ever copied back.
#[derive(Clone, Debug)]
pub struct Workspace {
    pub(super) folder: PathBuf,
    pub(super) godot: PathBuf,
    project: Project,
}

pub(super) fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let program = from.join(addon::PROGRAM).with_extension(env::consts::EXE_EXTENSION);
    let is_left_out =
        |entry: &walkdir::DirEntry| entry.path() == program || entry.file_name().to_str().is_some_and(is_excluded);
    let is_copied = |entry: &walkdir::DirEntry| entry.depth() == 0 || !is_left_out(entry);
    for entry in WalkDir::new(from).into_iter().filter_entry(is_copied) {
        let entry = entry?;
        let target = to.join(entry.path().strip_prefix(from).map_err(io::Error::other)?);
        let copied = match entry.file_type() {
            // The folders in it do not keep their permissions.
            _ if entry.depth() == 0 => permissions::make_private_folder(&target),
            kind if kind.is_dir() => fs::create_dir(target),
            kind if kind.is_file() => fs::copy(entry.path(), target).map(drop),
            _ => Err(io::Error::other("it is a link or a special file")),
        };
        copied.map_err(|error| {
            io::Error::new(error.kind(), format!("{} cannot be copied: {error}", entry.path().display()))
        })?;
    }
    Ok(())
}

impl Workspace {
    /// Copies `original` into `folder`, which must be new and outside it. `godot` is an absolute path.
    pub fn create(original: &Project, godot: &Path, folder: &Path) -> io::Result<Self> {
        let refuse = |why: String| Err(io::Error::new(io::ErrorKind::InvalidInput, why));
        if !godot.is_absolute() || which::which(godot).is_err() {
            return refuse(format!("{} is not the absolute path of an executable", godot.display()));
        }
        original.check_addon().map_err(io::Error::other)?;
        let given = std::path::absolute(folder)?;
        let Some(folder) =
            given.parent().and_then(|parent| Some(disk::canonical(parent).ok()?.join(given.file_name()?)))
        else {
            return refuse(format!("the folder above {} does not exist", given.display()));
        };
        if folder.starts_with(original.root()) || folder.symlink_metadata().is_ok() {
            return refuse(format!("the workspace {} must be a new folder outside the project", folder.display()));
        }
        fs::create_dir(&folder)?;
        copy(original.root(), &folder.join("project")).inspect_err(|_| drop(fs::remove_dir_all(&folder)))?;
        Ok(Self { project: Project::open(&folder.join("project"))?, folder, godot: godot.into() })
    }

    /// The copy.
    pub fn project(&self) -> &Project {
        &self.project
    }
}
