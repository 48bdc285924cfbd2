//! The one way in which tools change files.
//!
//! A tool drafts its change, which reads and decides everything. A dry run shows the draft. A real
//! call drafts again under the project's lock, makes sure that no editor has unsaved work at stake,
//! applies all of it or none, keeps the way back, and has the editors take it in.

mod apply;
mod draft;
mod editors;
mod intent;
mod lock;
mod undo;

use didi_core::{Context, Plan, Result, members};
use serde::Serialize;

use self::editors::Editors;
use crate::{
    editor::{Adopt, Footprint, Reversal},
    project::blocking,
};

pub use self::{
    draft::{Created, Draft},
    editors::{Copies, EditorCopy},
    intent::STAGED,
    lock::take as lock,
    undo::WayBack,
};

pub trait Change: Clone + Send + Sync + 'static {
    /// What the tool learns as it drafts. A preview shows it as the first target's `before`.
    type Outcome: Serialize + Send + 'static;

    /// False where putting the files back would not be enough.
    const CAN_BE_UNDONE: bool = true;

    fn draft(&self, draft: &mut Draft) -> Result<Self::Outcome>;

    /// Whether the caller gives up the editor's unsaved edits. `None` if the tool has no such argument.
    fn discards_unsaved(&self) -> Option<bool> {
        None
    }
}

pub async fn preview<C: Change>(cx: &Context, change: &C) -> Result<Plan> {
    let (draft, outcome, _) = prepare(cx, change).await?;
    Ok(draft.plan(outcome).undoable_if(C::CAN_BE_UNDONE))
}

/// What a change would come to. Nothing is written.
#[cfg(feature = "bridge")]
pub async fn rehearse<C: Change>(cx: &Context, change: &C) -> Result<C::Outcome> {
    prepare(cx, change).await.map(|(_, outcome, _)| outcome)
}

/// Refuses work that reads `path` from the disk while an editor has newer edits of it.
pub async fn check_saved(cx: &Context, path: String) -> Result<()> {
    Editors::of_project(cx)?.check_saved(cx, &Adopt { written: vec![path], ..Adopt::default() }, None).await
}

/// The files that any editor has unsaved edits of.
pub async fn unsaved(cx: &Context) -> Vec<String> {
    let Ok(editors) = Editors::of_project(cx) else { return Vec::new() };
    editors.unsaved(cx).await
}

pub async fn commit<C: Change>(cx: &Context, change: &C) -> Result<(C::Outcome, Copies)> {
    let _lock = blocking(cx, lock).await?;
    let (mut draft, outcome, editors) = prepare(cx, change).await?;
    draft.editor_follows = editors.any();
    let news = draft.news();
    let applied = async {
        editors.release(cx, &news, change.discards_unsaved() == Some(true)).await?;
        blocking(cx, move |_| {
            draft.apply()?;
            let undo = C::CAN_BE_UNDONE.then(|| WayBack::keep(&draft)).flatten().map(Reversal::Files);
            Ok(Footprint { target: draft.targets.first().cloned(), files: draft.targets, undo, ..Footprint::default() })
        })
        .await
    };
    match applied.await {
        Ok(footprint) => cx.record(members(footprint)),
        Err(error) => {
            editors.adopt(cx, &Adopt::default()).await;
            return Err(error);
        }
    }
    Ok((outcome, editors.adopt(cx, &news).await))
}

async fn prepare<C: Change>(cx: &Context, change: &C) -> Result<(Draft, C::Outcome, Editors)> {
    let own = change.clone();
    let (draft, outcome) = blocking(cx, move |project| {
        let mut draft = Draft::new(project.clone());
        own.draft(&mut draft).map(|outcome| (draft, outcome))
    })
    .await?;
    let editors = Editors::of_project(cx)?;
    editors.check_saved(cx, &draft.news(), change.discards_unsaved()).await?;
    Ok((draft, outcome, editors))
}
