//! Keeping the Godot that the person named, where the project's servers find it and git does not.

use std::path::Path;

use didi_tools::project::{ChosenGodot, Project};

use super::{
    files,
    report::{Done, Outcome},
    state,
};

pub(super) fn keep(project: &Project, godot: &Path) -> Outcome {
    if ChosenGodot::of(project).as_deref() == Some(godot) {
        return Ok(Done::Unchanged(format!("{} names it already.", ChosenGodot::FILE)));
    }
    state::ignore(project)?;
    ChosenGodot::save(project, godot).map_err(|error| files::cannot("write", &ChosenGodot::file(project), &error))?;
    Ok(Done::Changed(format!("Kept its path in {}. Didi uses it unless GODOT_BIN is set.", ChosenGodot::FILE)))
}

pub(super) fn forget(project: &Project) -> Outcome<()> {
    files::remove(&ChosenGodot::file(project))
}
