//! Taking the project's entries out of every config that a client has, whichever of them it reads today.

use std::path::PathBuf;

use didi_tools::project::Project;

use super::{
    clients::{Client, Config},
    report::{Done, Fault, Outcome},
};

/// The clients that have an entry for the project in a config of their own, or a config in it that may hide one.
pub(super) fn with_entries(project: &Project) -> Vec<&'static Client> {
    let has_entry = |client: &'static Client, file: PathBuf| {
        client.other_owner_of(&file, project).is_none() && Config::may_serve(client, Config::at(client, project, file))
    };
    let has_any = |client: &'static Client| client.configs(project).into_iter().any(|file| has_entry(client, file));
    Client::ALL.into_iter().filter(|client| has_any(client)).collect()
}

/// An entry in another client's config stays. If that client is named too, it has had its turn already.
pub(super) fn remove(client: &'static Client, project: &Project) -> Outcome {
    let mut details = Vec::new();
    let mut fix = None;
    for file in client.configs(project) {
        let config = Config::at(client, project, file.clone());
        match client.other_owner_of(&file, project) {
            None => details.extend(config?.remove()?),
            Some(owner) if config.is_ok_and(|config| config.serves_the_project()) => {
                details.push(format!("The entry in {} stays, because it is {}'s too.", file.display(), owner.title()));
                fix = Some(format!("To remove it for both, run `didi setup --uninstall --client {}`.", owner.name()));
            }
            Some(_) => {}
        }
    }
    Ok(match fix {
        Some(fix) => Done::Doubted(Fault::new(details.join(" "), fix)),
        None if details.is_empty() => Done::Unchanged("It has no entry for this project.".into()),
        None => Done::Changed(details.join(" ")),
    })
}
