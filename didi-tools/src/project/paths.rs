//! `res://` paths, and the rule that none leaves the project.

use std::{
    borrow::Cow,
    env,
    path::{Path, PathBuf},
};

use didi_core::{Error, Remedy, Result, Status};

use super::{Project, disk::canonical};
use crate::{format::names::is_device, requests::addon};

pub(crate) const ROOT: &str = "res://";

/// `path` in its plain `res://` form, starting from `folder` if it has no scheme. A path with
/// another scheme, an absolute one and one that climbs out of the project have none.
pub(crate) fn join(folder: &str, path: &str) -> Option<String> {
    let (start, rest) = match path.strip_prefix(ROOT) {
        Some(rest) => ("", rest),
        None if path.starts_with('/') || path.contains(':') => return None,
        None => (folder.strip_prefix(ROOT)?, path),
    };
    let mut steps = Vec::new();
    for step in start.split('/').chain(rest.split('/')) {
        match step {
            "" | "." => {}
            ".." => drop(steps.pop()?),
            _ => steps.push(step),
        }
    }
    Some([ROOT, &steps.join("/")].concat())
}

/// The way from `folder` to `path`.
pub(crate) fn relative(folder: &str, path: &str) -> String {
    let steps = |path| str::split(path, '/').filter(|step| !step.is_empty()).collect::<Vec<_>>();
    let from = steps(folder);
    let to = steps(path);
    let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
    "../".repeat(from.len() - shared) + &to[shared..].join("/")
}

/// The folder that holds `path`, with its last slash.
pub(crate) fn folder_of(path: &str) -> &str {
    &path[..path.rfind('/').map_or(0, |at| at + 1)]
}

pub(crate) fn name_of(path: &str) -> &str {
    &path[folder_of(path).len()..]
}

pub(crate) fn as_folder(path: &str) -> String {
    [path, if path.ends_with('/') { "" } else { "/" }].concat()
}

/// In lower case.
pub(crate) fn extension(path: &str) -> Cow<'_, str> {
    let extension = name_of(path).rsplit_once('.').map_or("", |(_, extension)| extension);
    if extension.contains(char::is_uppercase) { extension.to_lowercase().into() } else { extension.into() }
}

/// What follows `place` in `path`, if `path` is that file or folder or lies in it.
pub(crate) fn within<'p>(path: &'p str, place: &str) -> Option<&'p str> {
    path.strip_prefix(place).filter(|rest| rest.is_empty() || rest.starts_with('/') || place.ends_with('/'))
}

/// The part of a path in code before any placeholder.
pub(crate) fn fixed_start(path: &str) -> &str {
    path.split(['%', '{', '*']).next().unwrap_or(path)
}

pub(crate) fn on_disk(root: &Path, path: &str) -> PathBuf {
    root.join(path.trim_start_matches(ROOT).trim_start_matches('/'))
}

impl Project {
    pub(crate) fn on_disk(&self, path: &str) -> PathBuf {
        on_disk(&self.root, path)
    }

    /// Where `didi setup` puts the program.
    pub fn program_path(&self) -> PathBuf {
        let mut path = self.root.to_path_buf();
        path.extend(addon::PROGRAM.split('/'));
        path.with_extension(env::consts::EXE_EXTENSION)
    }

    /// The `res://` path of the file or folder that the argument `field` names, by path or uid.
    ///
    /// One that is missing or outside the project is refused, with the name that may have been meant.
    pub fn existing(&self, given: &str, field: &str) -> Result<String> {
        let path = String::from(self.resolve(given, field)?);
        if self.on_disk(&path).exists() {
            return Ok(path);
        }
        let index = self.index();
        let files = index.files().filter(|file| !file.kind.is_sidecar()).map(|file| file.path.as_str());
        let namesake = files.clone().find(|other| name_of(other).eq_ignore_ascii_case(name_of(&path)));
        let beside = files.filter(|other| folder_of(other) == folder_of(&path)).map(name_of);
        let misspelt = didi_core::closest(name_of(&path), beside).map(|name| [folder_of(&path), name].concat());
        let error = Error::new(Status::NOT_FOUND, format!("There is no {path}."), Remedy::field(field));
        Err(error.meaning(namesake.map(str::to_owned).or(misspelt)))
    }

    /// As [`existing`](Self::existing), for a path whose text is to be shown. Hidden files hold keys and tokens.
    pub(crate) fn visible(&self, given: &str, field: &str) -> Result<String> {
        let path = self.existing(given, field)?;
        if path.contains("/.") {
            return Err(Error::invalid(field, format!("{path} is hidden, and so no part of the game.")));
        }
        Ok(path)
    }

    /// As [`existing`](Self::existing), for a path that may be new: one that Godot will list and every system can store.
    pub fn writable(&self, given: &str, field: &str) -> Result<String> {
        let path = String::from(self.resolve(given, field)?);
        let is_unusable = |name: &str| {
            let is_hidden = name.starts_with('.') && name != ".gdignore";
            name.is_empty() || is_hidden || name.ends_with([' ', '.']) || name.contains(['*', '?', '"', '<', '>', '|'])
        };
        if path[ROOT.len()..].split('/').any(is_unusable) {
            let rule = r#"is empty, starts with a dot, ends in a dot or a space, or holds one of * ? " < > |"#;
            return Err(Error::invalid(field, format!("Godot cannot use `{given}`: a name in it {rule}.")));
        }
        // Clients start the program in there, and the editor loads the library.
        let local_folder = format!("{ROOT}{}/{}", addon::FOLDER, addon::LOCAL_FOLDER);
        if within(&path.to_lowercase(), &local_folder).is_some() {
            return Err(Error::invalid(field, format!("Only `didi setup` writes to {local_folder}.")));
        }
        // One that is already there can still be changed, or moved to a better name.
        let disk = self.on_disk(&path);
        let mut new_names = disk.ancestors().take_while(|place| !place.exists()).filter_map(Path::file_name);
        if new_names.any(|name| name.to_str().is_some_and(is_device)) {
            return Err(Error::invalid(field, format!("Windows cannot store `{given}`: it has the name of a device.")));
        }
        Ok(path)
    }

    pub(crate) fn res_path(&self, disk: &Path) -> Option<String> {
        let steps = disk.strip_prefix(&self.root).ok()?.iter().map(|step| step.to_str());
        Some([ROOT, &steps.collect::<Option<Vec<_>>>()?.join("/")].concat())
    }

    /// As [`res_path`](Self::res_path), for a path that another program may spell in another case or through a link.
    pub(crate) fn res_path_of_reported(&self, disk: &Path) -> Option<String> {
        self.res_path(disk).or_else(|| self.res_path(&canonical(Some(disk).filter(|disk| disk.is_absolute())?).ok()?))
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn project() -> (tempfile::TempDir, Project) {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("project.godot"), "").unwrap();
        let project = Project::open(folder.path()).unwrap();
        (folder, project)
    }

    #[test]
    fn no_new_file_or_folder_is_named_after_a_device() {
        let (_folder, project) = project();
        for given in ["aux.gd", "res://Con/a.gd"] {
            assert!(project.writable(given, "path").unwrap_err().to_string().contains("device"), "{given}");
        }
        assert_eq!(project.writable("auxiliary.gd", "path").unwrap(), "res://auxiliary.gd");
    }

    #[cfg(unix)]
    #[test]
    fn a_folder_that_is_already_named_after_a_device_can_be_used() {
        let (folder, project) = project();
        fs::create_dir(folder.path().join("aux")).unwrap();
        assert_eq!(project.writable("aux/a.gd", "path").unwrap(), "res://aux/a.gd");
    }

    #[cfg(any(windows, target_os = "macos"))]
    #[test]
    fn a_file_has_one_path_in_any_case() {
        let (_folder, project) = project();
        assert_eq!(*project.resolve("PROJECT.godot", "path").unwrap(), "res://project.godot");
        assert!(project.is_at(project.root().to_str().unwrap().to_uppercase()));
    }
}
