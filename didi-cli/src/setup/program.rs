//! This program: its place in a project, and how a client's config names it.

use std::{
    env,
    fs::{self, File},
    io::{self, BufRead, BufReader, Read},
    path::{Path, PathBuf},
    process,
};

use didi_tools::{addon::FOLDER, atomic_file, project::Project};

use super::{
    files, loaded,
    report::{Fault, Outcome},
};

/// In the addon's folder.
pub(super) const IGNORE_FILE: &str = "bin/.gitignore";
pub(super) const IGNORE_ALL: &[u8] = b"*\n";
const CHUNK_BYTES: usize = 1 << 16;

/// Puts it into the project, out of git's sight, and says whether it was not there yet.
pub(crate) fn install(project: &Project) -> Outcome<bool> {
    let running = running()?;
    let target = project.program_path();
    let folder = project.root().join(FOLDER);
    files::check_no_link(&folder, IGNORE_FILE)?;
    let ignore_file = folder.join(IGNORE_FILE);
    if !fs::read(&ignore_file).is_ok_and(|rules| rules == IGNORE_ALL) {
        files::replace(&ignore_file, IGNORE_ALL)?;
    }
    if is_at(&target) {
        return Ok(false);
    }
    // It gets its name by a rename, so that no client starts half a program.
    let staged = target.with_file_name(format!("staged-{}", process::id()));
    files::remove(&staged)?;
    let rename = || atomic_file::rename(&staged, &target);
    let placed = link_or_copy(&running, &staged).and_then(|()| loaded::making_way(&target, rename));
    fs::remove_file(&staged).ok();
    placed.map_err(|error| files::cannot("write", &target, &error))?;
    Ok(true)
}

/// Its absolute path. A link on `PATH` is preferred, since a package manager keeps that across upgrades.
pub(crate) fn path() -> Outcome<String> {
    let real = running()?;
    let on_path = real.file_name().and_then(|name| which::which(name).ok());
    as_text(&on_path.filter(|link| link.is_absolute() && is_at(link)).unwrap_or(real))
}

/// Whether `path` is this program, a link to it, or an exact copy that can be run.
pub(crate) fn is_at(path: &Path) -> bool {
    env::current_exe().and_then(|running| are_alike(&running, path)).unwrap_or(false)
}

/// Whether `command` is some Didi by its name, even if it was written on another system.
pub(crate) fn is_named_by(command: &str) -> bool {
    let stem = |path: PathBuf| Some(path.file_stem()?.to_string_lossy().to_lowercase());
    let named = stem(command.replace('\\', "/").into());
    named.as_ref().is_some_and(|name| name.starts_with("didi")) || named == env::current_exe().ok().and_then(stem)
}

pub(crate) fn as_text(path: &Path) -> Outcome<String> {
    path.to_str().map(Into::into).ok_or_else(|| {
        Fault::new(format!("{} is not valid Unicode, so no config can hold it.", path.display()), "Rename it.")
    })
}

fn running() -> Outcome<PathBuf> {
    env::current_exe()
        .map_err(|error| Fault::new(format!("Didi cannot find itself: {error}."), "Run it by its full path."))
}

/// A hard link takes no time and no room, but cannot lead to another drive.
///
/// Windows gets a copy, because a server that ran from a link would keep the original from being upgraded or removed.
fn link_or_copy(source: &Path, target: &Path) -> io::Result<()> {
    let source = fs::canonicalize(source)?;
    if cfg!(unix) && fs::hard_link(&source, target).is_ok() {
        return Ok(());
    }
    fs::copy(&source, target).map(drop)
}

fn are_alike(one: &Path, other: &Path) -> io::Result<bool> {
    let one_metadata = one.metadata()?;
    let other_metadata = other.metadata()?;
    if one_metadata.len() != other_metadata.len() || which::which(other).is_err() {
        return Ok(false);
    }
    Ok(same_file::is_same_file(one, other)? || starts_with(File::open(one)?, File::open(other)?)?)
}

fn starts_with(mut whole: File, start: File) -> io::Result<bool> {
    let mut start = BufReader::with_capacity(CHUNK_BYTES, start);
    let mut buffer = vec![0; CHUNK_BYTES];
    loop {
        let expected = start.fill_buf()?;
        if expected.is_empty() {
            return Ok(true);
        }
        let found = &mut buffer[..expected.len()];
        whole.read_exact(found)?;
        if found != expected {
            return Ok(false);
        }
        start.consume(found.len());
    }
}
