//! Whether the running editor has the internals that the addon relies on.

use didi_tools::{editor::Reliance, project::Project, session::Sessions};
use didi_transport::link::Identity;

use super::{PATIENCE, silent_editor};
use crate::{
    args::Options,
    setup::report::{Done, Fault, Outcome},
};

pub(super) async fn check(editor: &Identity, project: &Project, options: &Options) -> Outcome {
    let mut sessions = Sessions::new(project.clone(), &options.addon.build_id());
    if options.link_mailbox {
        sessions = sessions.with_mailbox().map_err(didi_core::Error::internal)?;
    }
    let Ok(reliances) = tokio::time::timeout(PATIENCE, sessions.check_internals(editor)).await else {
        return Ok(silent_editor(editor));
    };
    let reliances = reliances?;
    let describe = |Reliance { part, purpose, .. }: &Reliance| {
        format!("Didi does not recognise the editor's {part}, so it cannot {purpose}.")
    };
    let failures: Vec<_> = reliances.iter().filter(|reliance| !reliance.holds).map(describe).collect();
    if !failures.is_empty() {
        return Err(Fault::new(failures.join(" "), Reliance::FIX));
    }
    Ok(Done::Checked(format!("The {} parts of the editor that Didi relies on are as expected.", reliances.len())))
}
