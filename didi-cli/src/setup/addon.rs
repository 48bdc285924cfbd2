//! The addon that this binary carries, and its installation.

use std::{
    fs,
    path::Path,
    time::{SystemTime, UNIX_EPOCH},
};

use didi_tools::{
    addon::{BUILD_ID_FILE, FOLDER, LOCAL_FOLDER, PROGRAM},
    format::{Dialect, Document, Variant},
    project::Project,
};

use super::{
    editor::Editors,
    extension_list, files, loaded,
    program::{self, IGNORE_ALL, IGNORE_FILE},
    report::{Done, Fault, Outcome},
};
use crate::{
    VERSION,
    library::{Addon, package_of},
};

/// Godot's cache, which git ignores and anyone may delete.
const LEFTOVERS_FOLDER: &str = ".godot";
const REPLACED_FOLDER: &str = ".didi/replaced-addons";
const SET_UP: &str = "Close the editor, and run `didi setup`.";
/// What earlier addons had, and this one lacks. A file that leaves the addon is added here.
const RETIRED: [&str; 4] = ["didi.gdextension", "didi.gdextension.uid", "bin/.gdignore", "bin/server-path"];

/// The scripts, and then the library.
static BUILT: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/addon.rs"));

/// In the order of writing. Git must never see the library, and an open editor must not find the extension before it.
/// The id comes last, so that an interrupted install is not taken for a whole one.
fn files_of(addon: Addon, build_id: &str) -> Vec<(&'static str, &[u8])> {
    let mut files: Vec<(_, &[u8])> = vec![(IGNORE_FILE, IGNORE_ALL)];
    if let Some((&(library_name, stock_library), scripts)) = BUILT.split_last() {
        files.push((library_name, addon.own_library.map_or(stock_library, |library| library.bytes)));
        files.extend(scripts);
    }
    files.push((BUILD_ID_FILE, build_id.as_bytes()));
    files
}

fn first_retired(folder: &Path) -> Option<&'static str> {
    RETIRED.into_iter().find(|name| folder.join(name).exists())
}

pub(crate) fn install(project: &Project, editors: &Editors, addon: Addon, replace: bool) -> Outcome {
    let folder = project.root().join(FOLDER);
    let build_id = addon.build_id();
    let wanted = files_of(addon, &build_id);
    for (name, _) in &wanted {
        files::check_no_link(&folder, name)?;
    }
    let outdated = || wanted.iter().filter(|(name, content)| !holds(&folder.join(name), content));
    let mut done = None;
    if outdated().next().is_some() || first_retired(&folder).is_some() {
        editors.check_closed()?;
        let kept = match foreign(&folder).or_else(|| handlers_of_another(&folder, addon)) {
            Some(what) if replace => format!(" It held {what}, now in {}.", move_aside(project)?),
            Some(what) => return Err(holds_another(&what)),
            None => String::new(),
        };
        for (name, content) in outdated() {
            let file = folder.join(name);
            let replace = || files::replace(&file, content);
            if name.ends_with(".dll") { loaded::making_way(&file, replace) } else { replace() }?;
        }
        for name in RETIRED {
            files::remove(&folder.join(name))?;
        }
        done = Some(format!("{FOLDER} is now build {build_id}.{kept}"));
    }
    // No editor has these loaded, so they can be replaced while one is open.
    extension_list::renew(project)?;
    if program::install(project)? {
        done.get_or_insert_with(|| format!("{PROGRAM} is now this program."));
    }
    Ok(done.map_or_else(|| Done::Unchanged(format!("{FOLDER} is build {build_id}.")), Done::Changed))
}

pub(crate) fn check(project: &Project, addon: Addon) -> Outcome {
    let folder = project.root().join(FOLDER);
    let build_id = addon.build_id();
    let wanted = files_of(addon, &build_id);
    let outdated = wanted.iter().find(|(name, content)| !holds(&folder.join(name), content));
    let Some((name, _)) = outdated else {
        if let Some(name) = first_retired(&folder) {
            return Err(Fault::new(format!("{FOLDER}/{name} is left from an earlier addon."), SET_UP));
        }
        return Ok(Done::Checked(format!("{FOLDER} is build {build_id}.")));
    };
    if let Some(what) = foreign(&folder).or_else(|| handlers_of_another(&folder, addon)) {
        return Err(holds_another(&what));
    }
    let detail = match fs::read_to_string(folder.join(BUILD_ID_FILE)) {
        _ if !folder.exists() => "It is not installed.".into(),
        Err(_) => format!("{FOLDER} has no library, as in a fresh clone."),
        Ok(installed) if installed.trim() != build_id => {
            format!("{FOLDER} is build {:.80}, and this server is {build_id}.", installed.trim())
        }
        Ok(_) => format!("{FOLDER}/{name} is missing or has been changed."),
    };
    Err(Fault::new(detail, SET_UP))
}

pub(crate) fn remove(project: &Project, editors: &Editors) -> Outcome {
    let folder = project.root().join(FOLDER);
    if !folder.exists() {
        return Ok(Done::Unchanged("It is not installed.".into()));
    }
    editors.check_closed()?;
    if folder.is_symlink() {
        // Only the link: other projects may share what it leads to.
        fs::remove_dir_all(&folder).map_err(|error| files::cannot("remove", &folder, &error))?;
    } else if let Some(what) = foreign(&folder)
        && folder.join("plugin.cfg").exists()
    {
        return Err(Fault::new(
            format!("{FOLDER} holds {what}."),
            "Remove it with that program, or delete the folder.",
        ));
    } else {
        for name in BUILT.iter().map(|(name, _)| *name).chain([LOCAL_FOLDER]) {
            if let Some(link) = files::link_on_the_way(&folder, name) {
                files::remove_link(&link)?;
            }
        }
        remove_local_folder(project)?;
        for name in BUILT.iter().map(|(name, _)| *name).chain(RETIRED) {
            let file = folder.join(name);
            files::remove(&file)?;
            files::prune(&file, project.root());
        }
    }
    extension_list::forget(project)?;
    let rest = if folder.exists() { ", but for files that this build did not write" } else { "" };
    Ok(Done::Changed(format!("Removed {FOLDER}{rest}.")))
}

fn remove_local_folder(project: &Project) -> Outcome<()> {
    let local_folder = project.root().join(FOLDER).join(LOCAL_FOLDER);
    if cfg!(windows) {
        loaded::move_out(&local_folder, &project.root().join(LEFTOVERS_FOLDER));
    }
    match fs::remove_dir_all(&local_folder) {
        Err(error) if local_folder.exists() => Err(files::cannot("remove", &local_folder, &error)),
        _ => Ok(()),
    }
}

fn holds_another(what: &str) -> Fault {
    let fix = "Use the program that it belongs to, or run `didi setup --replace-addon` to replace it. A copy is kept.";
    Fault::new(format!("{FOLDER} holds {what}."), fix)
}

/// Gives the folder that the addon is now in.
fn move_aside(project: &Project) -> Outcome<String> {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    let folder = project.root().join(FOLDER);
    let kept = format!("{REPLACED_FOLDER}/{}", now.as_millis());
    let moved = fs::create_dir_all(project.root().join(REPLACED_FOLDER))
        .and_then(|()| fs::rename(&folder, project.root().join(&kept)));
    moved.map(|()| kept).map_err(|error| files::cannot("move", &folder, &error))
}

/// Git may have given the scripts other line ends.
fn holds(path: &Path, content: &[u8]) -> bool {
    fs::read(path).is_ok_and(|found| match (str::from_utf8(&found), str::from_utf8(content)) {
        (Ok(found), Ok(content)) => found.lines().eq(content.lines()),
        _ => found == content,
    })
}

/// What the folder holds, if that is not ours to replace.
fn foreign(folder: &Path) -> Option<String> {
    let Ok(plugin) = fs::read_to_string(folder.join("plugin.cfg")) else {
        let is_built = |name: &str| BUILT.iter().any(|(ours, _)| ours.split('/').next() == Some(name));
        let is_ours = |name: &str| is_built(name) || RETIRED.contains(&name);
        let has_strangers =
            fs::read_dir(folder).ok()?.flatten().any(|entry| !is_ours(&entry.file_name().to_string_lossy()));
        return has_strangers.then(|| "files that are not Didi's".into());
    };
    let (plugin, _) = Document::parse_partly(&plugin, Dialect::Config);
    let setting = |key| plugin.get("plugin", key).and_then(Variant::as_str);
    let numbers = |version: &str| version.split('.').map(|number| number.parse().unwrap_or(0)).collect::<Vec<u32>>();
    let version = setting("version").unwrap_or("unknown");
    if setting("implementation") != Some("rust") {
        return Some(format!("the addon of the C++ Didi, or of another program (version {version})"));
    }
    (numbers(version) > numbers(VERSION)).then(|| format!("the addon of the newer Didi {version}"))
}

/// An install would take another server's handlers away from it.
fn handlers_of_another(folder: &Path, addon: Addon) -> Option<String> {
    let installed = fs::read_to_string(folder.join(BUILD_ID_FILE)).ok()?;
    let package = package_of(&installed)?;
    let is_own = addon.own_library.is_some_and(|library| library.package == package);
    (!is_own).then(|| format!("the library of {package}, which has handlers that this one lacks"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_addon_has_the_version_of_the_program() {
        let (_, plugin) = super::BUILT.iter().find(|(name, _)| *name == "plugin.cfg").unwrap();
        assert!(str::from_utf8(plugin).unwrap().contains(&format!("version=\"{}\"", super::VERSION)));
    }

    /// Godot would otherwise make up a uid in each project, and leave a new file for git to see.
    #[test]
    fn every_script_comes_with_a_uid_of_its_own() {
        let files = std::collections::BTreeMap::from_iter(super::BUILT.iter().copied());
        let mut uids = std::collections::BTreeSet::new();
        for name in files.keys().filter(|name| name.ends_with(".gd") || name.ends_with(".gdextension")) {
            let uid = files.get(format!("{name}.uid").as_str()).unwrap_or_else(|| panic!("{name} has no .uid file"));
            assert!(uid.starts_with(b"uid://") && uids.insert(uid), "{name}");
        }
        assert_eq!(uids.len(), files.keys().filter(|name| name.ends_with(".uid")).count());
    }
}
