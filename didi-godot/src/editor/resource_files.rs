//! Resource files that were changed through a scene. They have no tab, and the editor writes them
//! with whichever scene is saved next, so what they held when last saved is kept here.

use std::{cell::RefCell, collections::HashMap};

use godot::prelude::*;

use super::{Action, Step, backup, catch_up, edited_mark, edits};
use crate::base::{property::Assignment, resources, scene::Scene};

/// Counts the changes of a file that are not assignments, on an object that stands in for it.
const REVISION: &str = "metadata/revision";

#[derive(Clone)]
struct Edited {
    file: Gd<Resource>,
    /// The file of the scene that it was changed through.
    scene: Option<String>,
    /// The write that would bring back what is on disk.
    saved: Assignment,
    /// The undo steps that change it, by their tokens.
    steps: Vec<InstanceId>,
    /// Whether the undo step that is being built changes it.
    is_changing: bool,
}

impl Edited {
    fn is_unsaved(&self) -> bool {
        !self.saved.holds()
    }

    /// Whether the new version of the file has left this value as the old one had it.
    fn is_untouched_in(&self, fresh: &Gd<Resource>) -> bool {
        self.saved.object.instance_id() == self.file.instance_id()
            && resources::is_same_value(&fresh.get(&self.saved.property), &self.saved.value)
    }
}

thread_local! {
    static EDITED: RefCell<Vec<Edited>> = const { RefCell::new(Vec::new()) };
    /// The undo steps whose values another program has changed since, each with the file.
    static OVERTAKEN: RefCell<HashMap<InstanceId, String>> = RefCell::default();
}

/// Call it before `assignments`, which change `file`, are made.
pub(crate) fn will_change(file: &Gd<Resource>, scene: &Scene, assignments: &[Assignment]) {
    backup::note_change(file.instance_id());
    for saved in assignments.iter().map(Assignment::present) {
        EDITED.with_borrow_mut(|edited| {
            let is_same_place =
                |known: &&mut Edited| known.saved.object == saved.object && known.saved.property == saved.property;
            match edited.iter_mut().find(is_same_place) {
                Some(known) => {
                    known.scene = scene.file();
                    known.is_changing = true;
                }
                None => edited.push(Edited {
                    file: file.clone(),
                    scene: scene.file(),
                    saved,
                    steps: Vec::new(),
                    is_changing: true,
                }),
            }
        });
    }
}

/// Has `file` count as changed until `action` is undone, and gives its path.
pub(crate) fn revise(file: &Gd<Resource>, action: &mut Action) -> String {
    let revision = begin_revision(file, &action.scene);
    action.change([Step::from(&revision)], [Step::from(&revision.present())]);
    file.get_path().to_string()
}

/// Has `file` count as changed until it is saved, for a change that is no undo step.
pub(crate) fn note_replaced(file: &Gd<Resource>, scene: &Scene) {
    Step::from(&begin_revision(file, scene)).run();
    edited_mark::set(file);
}

/// The assignment that makes `file` count as changed.
fn begin_revision(file: &Gd<Resource>, scene: &Scene) -> Assignment {
    let counts_for_file = |edited: &&Edited| edited.file == *file && edited.saved.property == REVISION;
    let counter =
        EDITED.with_borrow(|edited| edited.iter().find(counts_for_file).map(|edited| edited.saved.object.clone()));
    let object = counter.unwrap_or_else(|| RefCounted::new_gd().upcast());
    // Never one that an undone change had.
    let value = RefCounted::new_gd().instance_id().to_i64().to_variant();
    let revision = Assignment { object, property: REVISION.into(), value };
    will_change(file, scene, std::slice::from_ref(&revision));
    edits::note(file.instance_id(), edits::Aspect::AnyProperty);
    revision
}

/// Call it as an undo step is recorded.
pub(super) fn note_step(token: InstanceId) {
    EDITED.with_borrow_mut(|edited| {
        for edited in edited.iter_mut().filter(|edited| edited.is_changing) {
            edited.is_changing = false;
            edited.steps.push(token);
        }
    });
}

/// The file in which another program has since changed what this undo step changes.
pub(super) fn overtaken_in(token: InstanceId) -> Option<String> {
    OVERTAKEN.with_borrow(|overtaken| overtaken.get(&token).cloned())
}

fn edits_of(file: &Gd<Resource>) -> Vec<Edited> {
    EDITED.with_borrow(|edited| edited.iter().filter(|edited| edited.file == *file).cloned().collect())
}

/// Takes them out, since reading a property can run a tool script, which must not find them borrowed.
fn take_edits_of(file: &Gd<Resource>) -> Vec<Edited> {
    EDITED.with_borrow_mut(|edited| edited.extract_if(.., |edited| edited.file == *file).collect())
}

/// Whether a tool has ever changed the file.
pub(crate) fn is_tracked(file: &Gd<Resource>) -> bool {
    !edits_of(file).is_empty()
}

pub(crate) fn unsaved() -> Vec<Gd<Resource>> {
    let mut files: Vec<_> =
        EDITED.with_borrow(Vec::clone).into_iter().filter(Edited::is_unsaved).map(|edited| edited.file).collect();
    files.sort_by_key(Gd::instance_id);
    files.dedup();
    files
}

/// Call it once the file on disk holds what `file` does.
pub(crate) fn note_saved(file: &Gd<Resource>) {
    let edits = take_edits_of(file).into_iter().map(|edited| Edited { saved: edited.saved.present(), ..edited });
    let edits: Vec<_> = edits.collect();
    EDITED.with_borrow_mut(|edited| edited.extend(edits));
}

/// Whether the unsaved edits of `file` and the changes in its new version are to different values.
pub(crate) fn can_merge(file: &Gd<Resource>, fresh: &Gd<Resource>) -> bool {
    file.get_class() == fresh.get_class()
        && edits_of(file).iter().filter(|edited| edited.is_unsaved()).all(|edited| edited.is_untouched_in(fresh))
}

/// Makes `file` hold what its new version does and, with `keep_edits`, its unsaved edits on top.
pub(crate) fn reload(file: &Gd<Resource>, fresh: &Gd<Resource>, keep_edits: bool) {
    let (untouched, overtaken): (Vec<_>, Vec<_>) =
        take_edits_of(file).into_iter().partition(|edited| edited.is_untouched_in(fresh));
    let unsaved = untouched.iter().filter(|edited| keep_edits && edited.is_unsaved());
    let unsaved: Vec<_> = unsaved.map(|edited| edited.saved.present()).collect();

    resources::overwrite(file, fresh);
    backup::note_change(file.instance_id());
    EDITED.with_borrow_mut(|edited| edited.extend(untouched));
    note_saved(file);
    unsaved.iter().for_each(|edit| Step::from(edit).run());
    note_overtaken(&overtaken);
}

/// Call it when the file has gone, or is no longer this resource.
pub(crate) fn forget_file(file: &Gd<Resource>) {
    note_overtaken(&take_edits_of(file));
}

fn note_overtaken(edits: &[Edited]) {
    OVERTAKEN.with_borrow_mut(|overtaken| {
        overtaken.retain(|token, _| token.lookup_validity());
        for edited in edits {
            overtaken.extend(edited.steps.iter().map(|token| (*token, edited.file.get_path().to_string())));
        }
    });
}

/// Takes back the unsaved changes that were made through `scene`.
pub(crate) fn discard(scene: &Scene) {
    let (discarded, kept): (Vec<_>, _) = EDITED.take().into_iter().partition(|edited| edited.scene == scene.file());
    EDITED.set(kept);
    for edited in discarded.iter().rev() {
        if edited.saved.property == REVISION && edited.is_unsaved() {
            catch_up::discard_edits(&edited.file);
        }
        Step::from(&edited.saved).run();
        if let Ok(part) = edited.saved.object.clone().try_cast::<Resource>() {
            edited_mark::clear_alone(&part);
        }
    }
}

pub(super) fn forget() {
    EDITED.take();
}
