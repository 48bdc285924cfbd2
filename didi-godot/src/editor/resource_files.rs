//! Resource files that were changed through a scene. They have no tab, and the editor writes them
//! with whichever scene is saved next, so what they held when last saved is kept here.

use std::cell::RefCell;

use didi_core::Result;
use godot::prelude::*;

use super::{Action, Step};

/// Counts the changes of a file that are not assignments, on an object that stands in for it.
const REVISION: &str = "metadata/revision";
use crate::{files, property::Assignment, scene::Scene};

#[derive(Clone)]
struct Edited {
    file: Gd<Resource>,
    /// The file of the scene that it was changed through.
    scene: Option<String>,
    /// The write that would bring back what is on disk.
    saved: Assignment,
}

impl Edited {
    fn is_unsaved(&self) -> bool {
        !self.saved.holds()
    }
}

thread_local! {
    static EDITED: RefCell<Vec<Edited>> = const { RefCell::new(Vec::new()) };
}

/// Call it before `assignments`, which change `file`, are made.
pub fn will_change(file: &Gd<Resource>, scene: &Scene, assignments: &[Assignment]) {
    for saved in assignments.iter().map(Assignment::present) {
        EDITED.with_borrow_mut(|edited| {
            let is_same_place =
                |known: &&mut Edited| known.saved.object == saved.object && known.saved.property == saved.property;
            match edited.iter_mut().find(is_same_place) {
                Some(known) => known.scene = scene.file(),
                None => edited.push(Edited { file: file.clone(), scene: scene.file(), saved }),
            }
        });
    }
}

/// Has `file` count as changed until `action` is undone, and gives its path.
pub fn revise(file: &Gd<Resource>, action: &mut Action) -> String {
    let counts_for_file = |edited: &&Edited| edited.file == *file && edited.saved.property == REVISION;
    let counter =
        EDITED.with_borrow(|edited| edited.iter().find(counts_for_file).map(|edited| edited.saved.object.clone()));
    let object = counter.unwrap_or_else(|| RefCounted::new_gd().upcast());
    // Never one that an undone change had.
    let value = RefCounted::new_gd().instance_id().to_i64().to_variant();
    let revision = Assignment { object, property: REVISION.into(), value };
    will_change(file, &action.scene, std::slice::from_ref(&revision));
    action.change([Step::from(&revision)], [Step::from(&revision.present())]);
    file.get_path().to_string()
}

pub fn unsaved() -> Vec<Gd<Resource>> {
    let mut files: Vec<_> =
        EDITED.with_borrow(Vec::clone).into_iter().filter(Edited::is_unsaved).map(|edited| edited.file).collect();
    files.sort_by_key(Gd::instance_id);
    files.dedup();
    files
}

/// Writes the files that have changes, and names them. The editor would too, but would not say if
/// it could not.
pub(super) fn save() -> Result<Vec<String>> {
    let write = |file: Gd<Resource>| {
        let path = file.get_path().to_string();
        files::save(&file, &path).map(|()| path)
    };
    let written = unsaved().into_iter().map(write).collect::<Result<_>>()?;
    let edited = EDITED.take().into_iter().map(|edited| Edited { saved: edited.saved.present(), ..edited });
    let edited: Vec<_> = edited.collect();
    edited.iter().for_each(|edited| leave_unwritten(&edited.saved.object));
    EDITED.set(edited);
    Ok(written)
}

/// Takes back the unsaved changes that were made through `scene`.
pub fn discard(scene: &Scene) {
    let (discarded, kept): (Vec<_>, _) = EDITED.take().into_iter().partition(|edited| edited.scene == scene.file());
    EDITED.set(kept);
    for edited in discarded.iter().rev() {
        if edited.saved.property == REVISION && edited.is_unsaved() {
            crate::project::reload(&edited.file.get_path().to_string(), &mut []);
        }
        Step::from(&edited.saved).run();
        leave_unwritten(&edited.saved.object);
    }
}

/// Call it once `file` has been read from the disk again.
pub fn reloaded(file: &Gd<Resource>) {
    EDITED.with_borrow_mut(|edited| edited.retain(|edited| edited.file != *file));
    leave_unwritten(&file.clone().upcast());
}

/// Keeps the editor from writing a file that has nothing new. Godot 4.5 offers no way to.
fn leave_unwritten(object: &Gd<Object>) {
    if let Some(mut editor) = super::interface().ok().filter(|editor| editor.has_method("set_object_edited")) {
        editor.call("set_object_edited", vslice![*object, false]);
    }
}

pub(super) fn forget() {
    EDITED.take();
}
