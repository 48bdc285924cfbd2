//! Has an editor test the parts of itself that the addon relies on.

use didi_core::Result;
use didi_transport::link::Identity;

use super::Sessions;
use crate::requests::editor::{CheckInternals, Reliance};

impl Sessions {
    /// Each part of `editor` that the addon relies on, for `didi doctor`. It waits for as long as the editor is busy.
    #[doc(hidden)]
    pub async fn check_internals(&self, editor: &Identity) -> Result<Vec<Reliance>> {
        let route = self.route(Some(&editor.session_id)).await?;
        route.ask(&CheckInternals {}, std::future::pending()).await
    }
}
