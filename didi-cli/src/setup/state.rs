//! The `.didi` folder, none of which belongs in version control.

use std::fs;

use didi_tools::project::Project;

use super::{
    files::{self, TextFile},
    report::{Done, Outcome},
};

const FOLDER: &str = ".didi";
const IGNORE_FILE: &str = ".didi/.gitignore";
const IGNORE_ALL: &str = "*\n";

/// A file that is there stays, so that a team can choose to share a part. Git reads none that is a link.
pub(super) fn ignore(project: &Project) -> Outcome {
    let file = project.root().join(IGNORE_FILE);
    if file.exists() && !file.is_symlink() {
        return Ok(Done::Unchanged(format!("{IGNORE_FILE} is there.")));
    }
    files::replace(&file, IGNORE_ALL.as_bytes())?;
    Ok(Done::Changed(format!("Git now ignores {FOLDER}.")))
}

/// For a file in the folder that belongs to one machine, whatever else a team shares.
pub(super) fn ignore_always(project: &Project, path: &str) -> Outcome<()> {
    ignore(project)?;
    let file = TextFile::read(project.root().join(IGNORE_FILE))?;
    let rules = file.text();
    let rule = path.trim_start_matches(FOLDER);
    if rules.lines().eq(IGNORE_ALL.lines()) || rules.lines().any(|line| line == rule) {
        return Ok(());
    }
    let line_end = if rules.is_empty() || rules.ends_with('\n') { "" } else { "\n" };
    file.save(&file.with_its_line_ends(&format!("{rules}{line_end}{rule}\n"))).map(drop)
}

/// Whatever it holds stays, since a checkpoint or the trash may be the only copy of someone's work.
pub(super) fn remove_if_unused(project: &Project) -> Outcome {
    let file = project.root().join(IGNORE_FILE);
    match fs::read_dir(project.root().join(FOLDER)).map(Iterator::count) {
        Err(_) => Ok(Done::Unchanged(format!("There is no {FOLDER}."))),
        Ok(1) if file.exists() => {
            files::remove(&file)?;
            files::prune(&file, project.root());
            Ok(Done::Changed(format!("Removed {FOLDER}.")))
        }
        Ok(_) => Ok(Done::Unchanged(format!("{FOLDER} stays, with any checkpoints and trash. You can delete it."))),
    }
}
