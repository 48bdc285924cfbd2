//! The addon that this binary carries, and its installation.

use std::{
    fs,
    path::Path,
    time::{SystemTime, UNIX_EPOCH},
};

use didi_tools::{
    addon::{BUILD_ID_FILE, FOLDER, PROGRAM},
    format::{Dialect, Document, Variant},
    project::Project,
};

use super::{
    editor::Editors,
    files, loaded, program,
    report::{Done, Fault, Outcome},
};
use crate::{
    VERSION,
    library::{Addon, package_of},
};

const REPLACED_FOLDER: &str = ".didi/replaced-addons";
/// An earlier setup wrote the program's path here.
const SERVER_PATH_FILE: &str = "bin/server-path";
const EXTENSION: &str = "res://addons/didi/didi.gdextension";

static BUILT: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/addon.rs"));

/// The id comes last, so that an interrupted install is not taken for a whole one.
fn files_of(addon: Addon, build_id: &str) -> Vec<(&'static str, &[u8])> {
    let built = BUILT.iter().map(|&(name, content)| match addon.own_library {
        Some(library) if name.starts_with("bin/") => (name, library.bytes),
        _ => (name, content),
    });
    // The library is built for one machine, and the editor has no use for its folder.
    let beside_library: [(_, &[u8]); 3] =
        [("bin/.gitignore", b"*\n"), ("bin/.gdignore", b""), (BUILD_ID_FILE, build_id.as_bytes())];
    built.chain(beside_library).collect()
}

pub(crate) fn install(project: &Project, editors: &Editors, addon: Addon, replace: bool) -> Outcome {
    let folder = project.root().join(FOLDER);
    let build_id = addon.build_id();
    let wanted = files_of(addon, &build_id);
    let outdated = || wanted.iter().filter(|(name, content)| !holds(&folder.join(name), content));
    let mut done = None;
    if outdated().next().is_some() {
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
        done = Some(format!("{FOLDER} is now build {build_id}.{kept}"));
    }
    // No editor has the program loaded, so it can be replaced while one is open.
    if program::install(project)? {
        done.get_or_insert_with(|| format!("{PROGRAM} is now this program."));
    }
    files::remove(&folder.join(SERVER_PATH_FILE))?;
    Ok(done.map_or_else(|| Done::Unchanged(format!("{FOLDER} is build {build_id}.")), Done::Changed))
}

pub(crate) fn check(project: &Project, addon: Addon) -> Outcome {
    let folder = project.root().join(FOLDER);
    let build_id = addon.build_id();
    let wanted = files_of(addon, &build_id);
    let Some((name, _)) = wanted.iter().find(|(name, content)| !holds(&folder.join(name), content)) else {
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
    Err(Fault::new(detail, "Close the editor, and run `didi setup`."))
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
        files::remove(&program::in_project(project))?;
        let others = [BUILD_ID_FILE, SERVER_PATH_FILE, "bin/.gdignore", "bin/.gitignore"];
        for file in BUILT.iter().map(|(name, _)| *name).chain(others).map(|name| folder.join(name)) {
            [&file.with_added_extension("uid"), &file].into_iter().try_for_each(|file| files::remove(file))?;
            files::prune(&file, project.root());
        }
    }
    forget_extension(project)?;
    let rest = if folder.exists() { ", but for files that this build did not write" } else { "" };
    Ok(Done::Changed(format!("Removed {FOLDER}{rest}.")))
}

/// Until the editor next scans the project, each run of the game would report the library as missing.
fn forget_extension(project: &Project) -> Outcome<()> {
    for data_folder in [".godot", "godot"] {
        let list = files::TextFile::read(project.root().join(data_folder).join("extension_list.cfg"))?;
        list.save(&list.text().split_inclusive('\n').filter(|line| line.trim() != EXTENSION).collect::<String>())?;
    }
    Ok(())
}

fn holds_another(what: &str) -> Fault {
    Fault::new(format!("{FOLDER} holds {what}."), "Run `didi setup --replace-addon` to replace it. A copy is kept.")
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
        let is_ours =
            |name: &str| BUILT.iter().any(|(ours, _)| ours.split('/').next() == Some(name.trim_end_matches(".uid")));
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
}
