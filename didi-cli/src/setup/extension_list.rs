//! Godot's list of the extensions to load. A game reads it, and only the editor's next scan would correct it.

use didi_tools::{
    addon::{EXTENSION_FILE, FOLDER},
    project::Project,
};

use super::{files::TextFile, report::Outcome};

/// Makes the list name the addon's extension where it is now, in place of where it was.
pub(super) fn renew(project: &Project) -> Outcome<()> {
    replace_ours(project, &format!("res://{FOLDER}/{EXTENSION_FILE}\n"))
}

pub(super) fn forget(project: &Project) -> Outcome<()> {
    replace_ours(project, "")
}

fn replace_ours(project: &Project, replacement: &str) -> Outcome<()> {
    let our_folder = format!("res://{FOLDER}/");
    for data_folder in [".godot", "godot"] {
        let list = TextFile::read(project.root().join(data_folder).join("extension_list.cfg"))?;
        if list.text().contains(&our_folder) {
            let others = list.text().lines().filter(|line| !line.starts_with(&our_folder));
            let others: String = others.flat_map(|line| [line, "\n"]).collect();
            list.save(&(others + replacement))?;
        }
    }
    Ok(())
}
