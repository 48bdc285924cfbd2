//! Keeping the Godot that the person named, where the project's servers find it and git does not.

use std::path::{Component, Path, Prefix};

use didi_tools::project::{ChosenGodot, Project};

use super::{
    files,
    report::{Done, Fault, Outcome},
    state,
};

pub(super) fn keep(project: &Project, godot: &Path) -> Outcome {
    state::ignore_always(project, ChosenGodot::FILE)?;
    if ChosenGodot::of(project).as_deref() == Some(godot) {
        return Ok(Done::Unchanged(format!("{} names it already.", ChosenGodot::FILE)));
    }
    ChosenGodot::save(project, godot).map_err(|error| files::cannot("write", &ChosenGodot::file(project), &error))?;
    Ok(Done::Changed(format!("Kept its path in {}. Didi uses it unless GODOT_BIN is set.", ChosenGodot::FILE)))
}

/// For the editor in which the person pressed Connect. That is no choice of a Godot, and so it replaces none.
pub(super) fn keep_as_fallback(project: &Project, godot: &Path) -> Outcome {
    state::ignore_always(project, ChosenGodot::FILE)?;
    if let Some(chosen) = ChosenGodot::of(project) {
        return Ok(Done::Unchanged(format!("{} names your choice, {}.", ChosenGodot::FILE, chosen.display())));
    }
    if ChosenGodot::fallback_of(project).as_deref() == Some(godot) {
        return Ok(Done::Unchanged(format!("{} names it already.", ChosenGodot::FILE)));
    }
    let saved = ChosenGodot::save_fallback(project, godot);
    saved.map_err(|error| files::cannot("write", &ChosenGodot::file(project), &error))?;
    Ok(Done::Changed(format!("Kept its path in {}, for when no editor is open.", ChosenGodot::FILE)))
}

/// Keeps the `GODOT_BIN` that has been taken out of a config, or says why it does not.
pub(super) fn adopt(project: &Project, written: &Path) -> Outcome {
    let dropped = |why: &str| {
        let detail = format!("Dropped its GODOT_BIN, {}, because {why}.", written.display());
        Ok(Done::Doubted(Fault::new(detail, "If you want that Godot, run `didi setup --godot <path>`.")))
    };
    let godot = match which::which(written) {
        Ok(godot) if written.is_absolute() => godot,
        _ => return dropped("it is not on this machine"),
    };
    if !is_plain(written) || !is_outside_the_checkout(project, &godot) {
        return dropped("it may have come with the project");
    }
    if ChosenGodot::of(project).is_some_and(|chosen| chosen != godot) {
        return dropped(&format!("{} names another", ChosenGodot::FILE));
    }
    keep(project, &godot)?;
    Ok(Done::Changed(format!("Moved its GODOT_BIN, {}, to {}.", written.display(), ChosenGodot::FILE)))
}

/// False for the paths by which a stranger can reach their own files without knowing where the project is.
fn is_plain(path: &Path) -> bool {
    let is_plain_step = |step: Component<'_>| match step {
        Component::Prefix(prefix) => matches!(prefix.kind(), Prefix::Disk(_)),
        step => step != Component::ParentDir,
    };
    path.components().all(is_plain_step) && !path.starts_with("/proc") && !path.starts_with("/dev")
}

fn is_outside_the_checkout(project: &Project, file: &Path) -> bool {
    let outermost_repository = project.root().ancestors().filter(|folder| folder.join(".git").exists()).last();
    let checkout = outermost_repository.unwrap_or(project.root());
    // Both are resolved in the same way, since Windows has two spellings of a path.
    matches!((file.canonicalize(), checkout.canonicalize()), (Ok(file), Ok(checkout)) if !file.starts_with(&checkout))
}

pub(super) fn forget(project: &Project) -> Outcome<()> {
    files::remove(&ChosenGodot::file(project))
}
