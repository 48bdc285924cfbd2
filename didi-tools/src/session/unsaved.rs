//! Tells a client when the editor that held its unsaved edits has gone. Reconnecting in silence
//! would let its next save succeed without them.

use didi_core::{Error, Remedy, Result, Status};
use didi_transport::link::Identity;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::Sessions;

/// What the answers of mutations say about saving.
#[derive(Deserialize)]
struct Saving {
    #[serde(alias = "saved")]
    scene_saved: bool,
}

impl Sessions {
    pub(super) async fn note_saving(&self, editor: &Identity, answer: &RawValue) {
        if let Ok(Saving { scene_saved }) = serde_json::from_str(answer.get()) {
            *self.unsaved_in.lock().await = (!scene_saved).then(|| editor.clone());
        }
    }

    /// Refuses, once, a change to an editor that has replaced one with unsaved edits.
    pub(super) async fn check_edits_survive(&self, editor: &Identity) -> Result<()> {
        let has_gone = |earlier: &mut Identity| {
            earlier.pid != editor.pid
                && self.editors().is_ok_and(|open| open.iter().all(|open| open.pid != earlier.pid))
        };
        let Some(earlier) = self.unsaved_in.lock().await.take_if(has_gone) else { return Ok(()) };
        let message = format!(
            "The editor with pid {} has ended since your last edit, which you had not saved. This is a new editor, and nothing was changed in it.",
            earlier.pid
        );
        let remedy = Remedy::call("scene_get_hierarchy", "See what is there, and repeat the edits that are missing.");
        Err(Error::new(Status::CONFLICT, message, remedy)
            .coded("editor_restarted")
            .with("unsaved_copies", self.unsaved_copies()))
    }
}
