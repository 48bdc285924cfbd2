//! Replacing or removing a library that a game has loaded, or a program that is running.
//!
//! Windows lets such a file be renamed, and nothing else.

use std::{fs, path::Path, time::UNIX_EPOCH};

const SET_ASIDE: &str = "replaced-";

/// Does `replace`, and if that fails, does it again with `library` out of the way.
pub(super) fn making_way<E>(library: &Path, replace: impl Fn() -> Result<(), E>) -> Result<(), E> {
    remove_set_aside(library);
    replace().or_else(|failure| {
        let aside = library.with_file_name(name_to_set_aside());
        fs::rename(library, &aside).or(Err(failure))?;
        replace().inspect_err(|_| drop(fs::rename(&aside, library)))
    })
}

/// Deletes the files of `folder`, and moves those that are in use, such as this very program, to `leftovers`.
pub(super) fn move_out(folder: &Path, leftovers: &Path) {
    for file in folder.read_dir().into_iter().flatten().flatten() {
        if fs::remove_file(file.path()).is_err() && fs::create_dir_all(leftovers).is_ok() {
            // The caller reports a file that stays.
            fs::rename(file.path(), leftovers.join(name_to_set_aside())).ok();
        }
    }
}

fn name_to_set_aside() -> String {
    format!("{SET_ASIDE}{}", UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos())
}

/// One that is still loaded stays until the next time.
fn remove_set_aside(library: &Path) {
    let beside = library.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
    for file in beside.filter(|file| file.file_name().to_string_lossy().starts_with(SET_ASIDE)) {
        fs::remove_file(file.path()).ok();
    }
}

#[cfg(test)]
mod tests {
    use std::io::{self, Write};

    use super::*;

    #[test]
    fn a_library_that_cannot_be_written_over_is_set_aside_or_else_left_as_it_was() {
        let folder = tempfile::tempdir().unwrap();
        let library = folder.path().join("didi_godot.dll");
        let state = || (fs::read_to_string(&library).unwrap(), folder.path().read_dir().unwrap().count());
        fs::write(&library, "old").unwrap();

        making_way(&library, || Err(io::Error::other("the disk is full"))).unwrap_err();
        assert_eq!(state(), ("old".into(), 1));
        making_way(&library, || fs::File::create_new(&library)?.write_all(b"new")).unwrap();
        assert_eq!(state(), ("new".into(), 2));
        making_way(&library, || fs::write(&library, "newer")).unwrap();
        assert_eq!(state(), ("newer".into(), 1));
    }
}
