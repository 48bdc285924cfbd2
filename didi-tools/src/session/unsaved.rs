//! Tells a client when the editor that held its unsaved edits has gone. Reconnecting in silence
//! would let its next save succeed without them.

use std::{fs, time::Duration};

use didi_core::{Context, Error, Remedy, Result, Status};
use didi_transport::link::Identity;
use tokio::{sync::Mutex, time::sleep};

use super::{Sessions, routes::Route};
use crate::{
    project::paths,
    requests::editor::{EditId, FindInherited, UnsavedEdit},
};

/// A new editor answers once it has started, and has loaded the backups of the one before it.
const RECOVERY_TIME: Duration = Duration::from_secs(60);

/// A client's last edit of each scene, with the editor that it was made in. It may have been saved since.
#[derive(Default)]
struct LastEdits(Mutex<Vec<(Identity, UnsavedEdit)>>);

pub(super) async fn remember(cx: &Context, editor: &Identity, edit: UnsavedEdit) {
    let last_edits = cx.client_state::<LastEdits>();
    let mut last_edits = last_edits.0.lock().await;
    last_edits.retain(|(made_in, earlier)| !(is_same_process(made_in, editor) && earlier.scene == edit.scene));
    last_edits.push((editor.clone(), edit));
}

/// An editor gets a new session, and keeps its edits, when its plugin is turned off and on.
pub(super) fn is_same_process(one: &Identity, other: &Identity) -> bool {
    one.pid == other.pid && one.started_at_ms == other.started_at_ms
}

impl Sessions {
    /// Refuses, once, a change to an editor that has replaced one with unsaved edits of the caller's, and lacks them.
    pub(super) async fn check_edits_survive(&self, route: &Route, cx: &Context) -> Result<()> {
        let editor = route.identity();
        let last_edits = cx.client_state::<LastEdits>();
        let mut last_edits = last_edits.0.lock().await;
        if last_edits.iter().all(|(made_in, _)| is_same_process(made_in, editor)) {
            return Ok(());
        }
        for last_edit in last_edits.iter_mut() {
            if let Some(handed_over) = self.handovers.follow(&last_edit.0, &last_edit.1.scene).await {
                *last_edit = handed_over;
            }
        }
        let running = self.folders.scan().sessions;
        let has_gone = |made_in: &Identity| running.iter().all(|session| !is_same_process(&session.identity, made_in));
        if last_edits.iter().any(|(made_in, edit)| has_gone(made_in) && !self.was_saved(made_in, edit)) {
            cx.allow(2 * RECOVERY_TIME);
            // Without an answer, the client is only warned needlessly.
            let inherited = route.ask(&FindInherited {}, sleep(RECOVERY_TIME)).await.unwrap_or_default();
            for (made_in, edit) in last_edits.iter_mut() {
                if let Some(edits) = inherited.iter().find(|edits| edits.include(edit)) {
                    *made_in = editor.clone();
                    *edit = edits.edit.clone();
                }
            }
        }
        let gone = last_edits.extract_if(.., |(made_in, _)| has_gone(made_in));
        let lost = gone.filter(|(made_in, edit)| !self.was_saved(made_in, edit));
        let scenes: Vec<_> = lost.map(|(_, edit)| edit.scene).collect();
        if scenes.is_empty() {
            return Ok(());
        }
        let message = format!(
            "The editor has ended since you edited {}, and those edits were not saved. This is a new editor, and nothing was changed in it.",
            scenes.join(", ")
        );
        let remedy = Remedy::call("scene_open", "Open each, see what is there, and repeat the edits that are missing.");
        Err(Error::new(Status::CONFLICT, message, remedy)
            .coded("editor_restarted")
            .with("unsaved_scenes", scenes)
            .with("unsaved_copies", self.unsaved_copies()))
    }

    fn was_saved(&self, editor: &Identity, edit: &UnsavedEdit) -> bool {
        // Beyond a mailbox, the editor has another name for this project's folder.
        let root = if editor.mailbox().is_some() { self.project.root() } else { editor.project_path.as_ref() };
        let receipt = fs::read(paths::on_disk(root, &edit.receipt)).unwrap_or_default();
        let saved = serde_json::from_slice::<EditId>(&receipt);
        saved.is_ok_and(|saved| saved.includes(edit.id))
    }
}
