//! Makes a drafted change: all of it, or none.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use didi_core::{Error, Remedy, Result, Status};
use tempfile::TempPath;

use super::Draft;
use crate::{not_writable, project::SETTINGS_PATH};

/// Something that was done, as the way to take it back.
enum Undo<'d> {
    RemoveFolder(PathBuf),
    Restore(&'d str, Option<&'d [u8]>),
    MoveBack(&'d str, &'d str),
}

impl Draft {
    pub(super) fn apply(&self) -> Result<()> {
        let mut done = Vec::new();
        let Err(error) = self.forward(&mut done) else { return Ok(()) };
        let stuck: Vec<_> = done.into_iter().rev().filter_map(|step| self.take_back(step)).collect();
        let unchanged: Vec<_> = self.writes.keys().filter(|path| !stuck.contains(&path.as_str())).collect();
        Err(error.with("committed_files", &stuck).with("unchanged_files", unchanged))
    }

    /// Whatever needs space is done before the first file is replaced.
    fn forward<'d>(&'d self, done: &mut Vec<Undo<'d>>) -> Result<()> {
        let disk = |path: &str| self.project.on_disk(path);
        let changed: Vec<_> =
            self.writes.iter().filter(|(_, write)| write.before.as_ref() != Some(&write.after)).collect();
        for path in changed.iter().map(|(path, _)| *path).chain(self.moves.iter().map(|(_, to)| to)) {
            create_folders_of(&disk(path), done).map_err(|error| not_writable(path, error))?;
        }
        let mut staged = Vec::new();
        for (path, write) in &changed {
            // An editor that finds the file newer than its own last save asks the person to reload.
            let keep_time = self.editor_follows && *path == SETTINGS_PATH;
            staged.push(stage(&disk(path), &write.after, keep_time).map_err(|error| not_writable(path, error))?);
        }
        if let Some((path, _)) = changed.iter().find(|(path, write)| fs::read(disk(path)).ok() != write.before) {
            let message = format!("Another program changed {path} during this call. Nothing was written.");
            return Err(Error::new(Status::CONFLICT, message, Remedy::retry_after(Default::default()))
                .coded("file_changed_on_disk"));
        }
        for ((path, write), staged) in changed.into_iter().zip(staged) {
            staged.persist(disk(path)).map_err(|error| not_writable(path, error))?;
            done.push(Undo::Restore(path, write.before.as_deref()));
        }
        for (from, to) in &self.moves {
            fs::rename(disk(from), disk(to)).map_err(|error| not_writable(to, error))?;
            done.push(Undo::MoveBack(from, to));
        }
        Ok(())
    }

    /// Returns the path of a file that could not be put back.
    fn take_back<'d>(&self, step: Undo<'d>) -> Option<&'d str> {
        let disk = |path: &str| self.project.on_disk(path);
        let (path, outcome) = match step {
            Undo::RemoveFolder(folder) => return fs::remove_dir(folder).ok().and(None),
            Undo::Restore(path, None) => (path, fs::remove_file(disk(path))),
            Undo::Restore(path, Some(content)) => {
                (path, stage(&disk(path), content, false).and_then(|staged| Ok(staged.persist(disk(path))?)))
            }
            Undo::MoveBack(from, to) => (to, fs::rename(disk(to), disk(from))),
        };
        outcome.is_err().then_some(path)
    }
}

fn create_folders_of(file: &Path, done: &mut Vec<Undo<'_>>) -> io::Result<()> {
    let missing: Vec<_> = file.ancestors().skip(1).take_while(|folder| !folder.exists()).collect();
    for folder in missing.into_iter().rev() {
        fs::create_dir(folder)?;
        done.push(Undo::RemoveFolder(folder.into()));
    }
    Ok(())
}

/// Writes `content` to a hidden file beside `target`. It is closed, since a change may have thousands.
pub fn stage(target: &Path, content: &[u8], keep_time: bool) -> io::Result<TempPath> {
    let folder = target.parent().unwrap_or(target);
    let mut staged = tempfile::Builder::new().prefix(".didi-").make_in(folder, |path| fs::File::create_new(path))?;
    staged.write_all(content)?;
    if let Ok(old) = target.metadata() {
        staged.as_file().set_permissions(old.permissions())?;
        keep_time.then(|| staged.as_file().set_modified(old.modified()?)).transpose()?;
    }
    staged.as_file().sync_all()?;
    Ok(staged.into_temp_path())
}
