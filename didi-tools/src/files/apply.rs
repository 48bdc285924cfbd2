//! Makes a drafted change: all of it, or none.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use didi_core::{Error, Remedy, Result, Status};

use super::{
    Draft,
    draft::{Rewrite, digest},
    intent::{Declared, Intent, Replacement, STAGED},
};
use crate::{not_writable, project::SETTINGS_PATH};

/// Something that was done, as the way to take it back.
enum Undo<'d> {
    RemoveFolder(PathBuf),
    Restore(&'d str, Option<&'d [u8]>),
    MoveBack(&'d str, &'d str),
}

impl Draft {
    pub(super) fn apply(&self) -> Result<()> {
        let changed: Vec<_> =
            self.writes.iter().filter(|(_, write)| write.before.as_ref() != Some(&write.after)).collect();
        let writes = changed
            .iter()
            .map(|(path, write)| Replacement { path: path.to_string(), replaces: write.before.as_deref().map(digest) });
        let (intent, mut done) = (Intent::declare(&self.project, writes.collect(), self.moves.clone())?, Vec::new());
        let Err(error) = self.forward(intent, &changed, &mut done) else { return Ok(()) };
        let stuck: Vec<_> = done.into_iter().rev().filter_map(|step| self.take_back(step)).collect();
        let unchanged: Vec<_> = self.writes.keys().filter(|path| !stuck.contains(&path.as_str())).collect();
        Err(error.with("committed_files", &stuck).with("unchanged_files", unchanged))
    }

    /// Whatever needs space is done before the first file is replaced.
    fn forward<'d>(
        &'d self,
        mut intent: Declared<'_>,
        changed: &[(&'d String, &'d Rewrite)],
        done: &mut Vec<Undo<'d>>,
    ) -> Result<()> {
        let disk = |path: &str| self.project.on_disk(path);
        for path in changed.iter().map(|(path, _)| *path).chain(self.moves.iter().map(|(_, to)| to)) {
            create_folders_of(&disk(path), done).map_err(|error| not_writable(path, error))?;
        }
        for (at, (path, write)) in changed.iter().enumerate() {
            // An editor that finds the file newer than its own last save asks the person to reload.
            let keep_time = self.editor_follows && *path == SETTINGS_PATH;
            let staged = stage(&intent.staged(at), &disk(path), &write.after, keep_time);
            staged
                .and_then(|file| if write.is_executable { make_executable(&file) } else { Ok(()) })
                .map_err(|error| not_writable(path, error))?;
        }
        if let Some((path, _)) = changed.iter().find(|(path, write)| fs::read(disk(path)).ok() != write.before) {
            let message = format!("Another program changed {path} during this call. Nothing was written.");
            return Err(Error::new(Status::CONFLICT, message, Remedy::retry_after(Default::default()))
                .coded("file_changed_on_disk"));
        }
        intent.commit()?;
        for (at, (path, write)) in changed.iter().enumerate() {
            fs::rename(intent.staged(at), disk(path)).map_err(|error| not_writable(path, error))?;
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
                let (target, staged) = (disk(path), disk(path).with_file_name(format!("{STAGED}back")));
                fs::remove_file(&staged).ok();
                (path, stage(&staged, &target, content, false).and_then(|_| fs::rename(staged, target)))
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

/// Writes `content` to the file `staged`, which is to take the place of `target`.
fn stage(staged: &Path, target: &Path, content: &[u8], keep_time: bool) -> io::Result<fs::File> {
    let mut staged = fs::File::create_new(staged)?;
    staged.write_all(content)?;
    if let Ok(old) = target.metadata() {
        staged.set_permissions(old.permissions())?;
        keep_time.then(|| staged.set_modified(old.modified()?)).transpose()?;
    }
    staged.sync_all().map(|()| staged)
}

#[cfg(unix)]
fn make_executable(file: &fs::File) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    let mode = file.metadata()?.permissions().mode();
    file.set_permissions(fs::Permissions::from_mode(mode | (mode & 0o444) >> 2))
}

#[cfg(not(unix))]
fn make_executable(_: &fs::File) -> io::Result<()> {
    Ok(())
}
