//! The one way in which tools change files.
//!
//! A tool drafts its change, which reads and decides everything. A dry run shows the draft. A real
//! call drafts again under the project's lock, makes sure that no editor has unsaved work at stake,
//! applies all of it or none, and has the editors take it in.

mod apply;
mod draft;
mod editors;
mod lock;

use didi_core::{Context, Plan, Result};
use serde::Serialize;

pub use self::{
    draft::{Created, Draft},
    editors::{Copies, EditorCopy},
};
use self::{editors::Editors, lock::Lock};
use crate::{editor::Adopt, project::blocking};

pub trait Change: Clone + Send + Sync + 'static {
    /// What the tool learns as it drafts. A preview shows it as the first target's `before`.
    type Outcome: Serialize + Send + 'static;

    fn draft(&self, draft: &mut Draft) -> Result<Self::Outcome>;

    /// Whether the caller gives up the editor's unsaved edits. `None` if the tool has no such argument.
    fn discards_unsaved(&self) -> Option<bool> {
        None
    }
}

pub async fn preview(cx: &Context, change: &impl Change) -> Result<Plan> {
    let (draft, outcome, _) = prepare(cx, change).await?;
    Ok(draft.plan(outcome))
}

pub async fn commit<C: Change>(cx: &Context, change: &C) -> Result<(C::Outcome, Copies)> {
    let _lock = blocking(cx, Lock::take).await?;
    let (mut draft, outcome, editors) = prepare(cx, change).await?;
    draft.editor_follows = editors.any();
    let news = draft.news();
    let applied = async {
        editors.release(cx, &news).await?;
        blocking(cx, move |_| draft.apply()).await
    };
    if let Err(error) = applied.await {
        editors.adopt(cx, &Adopt::default()).await;
        return Err(error);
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
    let editors = Editors::of_project(cx);
    editors.check_saved(cx, &draft.news(), change.discards_unsaved()).await?;
    Ok((draft, outcome, editors))
}
