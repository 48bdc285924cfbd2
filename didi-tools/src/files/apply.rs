//! Makes a drafted change: all of it, or none.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use didi_core::{Error, Remedy, Result, Status};

use super::{
    Draft,
    content::{Content, Hash},
    draft::{Rewrite, TRASH, is_in_trash},
    intent::{Declared, Intent, Replacement, STAGED},
};
use crate::{
    atomic_file,
    project::{
        CheckedPath, SETTINGS_PATH,
        permissions::{self, Permissions},
    },
    requests::refusals::not_writable,
};

/// Something that was done, as the way to take it back.
enum Undo<'d> {
    RemoveFolder(PathBuf),
    Restore(&'d str, &'d Rewrite),
    MoveBack(&'d str, &'d str),
}

impl Draft {
    pub(super) fn apply(&self) -> Result<()> {
        let changed: Vec<_> = self.writes.iter().filter(|(_, write)| !write.changes_nothing()).collect();
        let writes = changed.iter().map(|(path, write)| Replacement {
            path: path.to_string(),
            replaces: write.before.as_ref().map(|before| before.sha256().to_string()),
        });
        let intent = Intent::declare(&self.project, writes.collect(), self.moves.clone())?;
        let mut done = Vec::new();
        let Err(error) = self.forward(intent, &changed, &mut done) else {
            self.delete_discards();
            return Ok(());
        };
        let stuck: Vec<_> = done.into_iter().rev().filter_map(|step| self.take_back(step)).collect();
        let unchanged: Vec<_> =
            self.writes.keys().map(|path| path.as_str()).filter(|path| !stuck.contains(path)).collect();
        Err(error.with("committed_files", &stuck).with("unchanged_files", unchanged))
    }

    /// Whatever needs space is done before the first file is replaced.
    fn forward<'d>(
        &'d self,
        mut intent: Declared<'_>,
        changed: &[(&'d CheckedPath, &'d Rewrite)],
        done: &mut Vec<Undo<'d>>,
    ) -> Result<()> {
        let disk = |path: &str| self.project.on_disk(path);
        if self.moves.iter().any(|(_, to)| is_in_trash(to)) {
            // A file there is no longer behind the folders that kept others from it.
            permissions::make_private_folder(&self.project.stored(TRASH)?)
                .map_err(|error| not_writable(TRASH, error))?;
        }
        for path in changed.iter().map(|(path, _)| path.as_str()).chain(self.moves.iter().map(|(_, to)| to.as_str())) {
            self.create_folders_of(&disk(path), done).map_err(|error| not_writable(path, error))?;
        }
        for (at, (path, write)) in changed.iter().enumerate() {
            // An editor that finds the file newer than its own last save asks the person to reload.
            let keep_time = self.editor_follows && path.as_str() == SETTINGS_PATH;
            stage(&intent.staged(at), &disk(path), &write.after, write.permissions, keep_time)
                .map_err(|error| not_writable(path, error))?;
        }
        if let Some(path) = self.changed_meanwhile(changed) {
            let message = format!("Another program changed {path} during this call. Nothing was written.");
            return Err(Error::new(Status::CONFLICT, message, Remedy::retry_after(Default::default()))
                .coded("file_changed_on_disk"));
        }
        intent.commit()?;
        for (at, (path, write)) in changed.iter().enumerate() {
            atomic_file::rename(intent.staged(at), disk(path)).map_err(|error| not_writable(path, error))?;
            done.push(Undo::Restore(path, write));
        }
        for (from, to) in &self.moves {
            atomic_file::rename(disk(from), disk(to)).map_err(|error| not_writable(to, error))?;
            done.push(Undo::MoveBack(from, to));
        }
        Ok(())
    }

    /// A file that no longer holds what the draft would replace or delete.
    fn changed_meanwhile<'d>(&'d self, changed: &[(&'d CheckedPath, &'d Rewrite)]) -> Option<&'d String> {
        for (path, write) in changed {
            let file = self.project.on_disk(path);
            let is_as_read = match &write.before {
                Some(before) => before.is_in(&file),
                None => !file.exists(),
            };
            if !is_as_read {
                return Some(path);
            }
        }
        let hash_of = |path| Hash::of_file(&self.project.on_disk(path)).ok();
        self.discards.iter().find(|file| hash_of(&file.path) != Some(file.sha256)).map(|file| &file.path)
    }

    /// What cannot be deleted stays in the trash, where it does no harm.
    fn delete_discards(&self) {
        let trash = self.project.on_disk(TRASH);
        for file in &self.discards {
            let kept = self.project.on_disk(&self.place_in_trash(&file.path));
            fs::remove_file(&kept).ok();
            for folder in kept.ancestors().skip(1).take_while(|folder| *folder != trash) {
                if fs::remove_dir(folder).is_err() {
                    break;
                }
            }
        }
    }

    /// Returns the path of a file that could not be put back.
    fn take_back<'d>(&self, step: Undo<'d>) -> Option<&'d str> {
        let disk = |path: &str| self.project.on_disk(path);
        let (path, outcome) = match step {
            Undo::RemoveFolder(folder) => return fs::remove_dir(folder).ok().and(None),
            Undo::Restore(path, Rewrite { before: None, .. }) => (path, fs::remove_file(disk(path))),
            Undo::Restore(path, Rewrite { before: Some(content), mode_before, .. }) => {
                let target = disk(path);
                let staged = target.with_file_name(format!("{STAGED}back"));
                let permissions = mode_before.map_or(Permissions::Kept, Permissions::Mode);
                fs::remove_file(&staged).ok();
                (
                    path,
                    stage(&staged, &target, content, permissions, false)
                        .and_then(|()| atomic_file::rename(staged, target)),
                )
            }
            Undo::MoveBack(from, to) => (to, atomic_file::rename(disk(to), disk(from))),
        };
        outcome.is_err().then_some(path)
    }

    fn create_folders_of(&self, file: &Path, done: &mut Vec<Undo<'_>>) -> io::Result<()> {
        let missing: Vec<_> = file.ancestors().skip(1).take_while(|folder| !folder.exists()).collect();
        for folder in missing.into_iter().rev() {
            fs::create_dir(folder)?;
            done.push(Undo::RemoveFolder(folder.into()));
            if let Some(mode) = self.folder_modes.get(folder) {
                permissions::set_folder_mode(folder, *mode)?;
            }
        }
        Ok(())
    }
}

/// Writes `content` to the file `staged`, which is to take the place of `target`.
fn stage(staged: &Path, target: &Path, content: &Content, wanted: Permissions, keep_time: bool) -> io::Result<()> {
    let old = target.metadata().ok();
    let known_mode = match wanted {
        Permissions::Mode(mode) => Some(mode),
        Permissions::Kept | Permissions::Executable => old.as_ref().and_then(permissions::mode_of),
    };
    // Nobody else may open the copy of a private file, even before its permissions are set.
    let mut file =
        if known_mode.is_some() { permissions::create_private_file(staged)? } else { fs::File::create_new(staged)? };
    content.write_to(&mut file)?;
    if let Some(mode) = known_mode.or(permissions::mode_of(&file.metadata()?)) {
        let run_bits = if wanted == Permissions::Executable { (mode & 0o444) >> 2 } else { 0 };
        permissions::set_mode(staged, mode | run_bits)?;
    }
    if keep_time && let Some(old) = old {
        file.set_modified(old.modified()?)?;
    }
    file.sync_all()
}
