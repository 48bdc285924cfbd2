//! The clients that the editor's tab offers.

use didi_tools::project::Project;
use serde::Serialize;

use super::{choice, clients::Client};

#[derive(Serialize)]
pub(super) struct Listed {
    name: &'static str,
    title: &'static str,
    /// Whether it has an entry for this project, which an update renews.
    configured: bool,
}

/// Every client. Those that setup would choose come first, and then the others that are installed.
pub(super) fn likeliest_first(project: &Project) -> Vec<Listed> {
    let guessed = choice::guessed(project);
    let configured = choice::configured(project);
    let mut clients = Vec::from(Client::ALL);
    clients.sort_by_cached_key(|client| (!guessed.contains(client), !client.is_installed()));
    clients
        .into_iter()
        .map(|client| Listed { name: client.name(), title: client.title(), configured: configured.contains(&client) })
        .collect()
}
