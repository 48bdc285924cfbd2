//! Getting the person's variables to the server, through a client that withholds them.

use std::env;

use didi_tools::{DESKTOP_VARIABLES, desktop_alias};
use didi_transport::link::Folders;

use super::{Client, Entry, entry::GODOT_VARIABLE};

/// Besides the desktop's variables, these decide which programs run, and where they and the sessions keep their files.
const OTHER_VARIABLES: [&str; 10] = [
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_CACHE_HOME",
    Folders::VARIABLE,
    GODOT_VARIABLE,
    "GODOT_PATH",
    "DOTNET_BIN",
    "DOTNET_ROOT",
    "JAVA_HOME",
    "ANDROID_HOME",
];

/// Which of its variables a client gives to a server.
pub(super) enum Passing {
    Everything,
    /// A few, and those that the entry lists in `env_vars`.
    Listed,
    /// Not these, unless the entry refers to them. A reference has this opening, the name, and a closing brace.
    Referenced {
        opening: &'static str,
        names: &'static [&'static str],
    },
    /// A few, and an entry has no way to ask for more. So it gets the values that setup sees.
    Copied,
}

impl Entry {
    /// Whether the client would withhold a variable that the server needs.
    pub(crate) fn lacks_variables(&self, client: &Client) -> bool {
        let lacks_alias = aliases(client).iter().any(|(alias, _)| !self.env.contains_key(alias));
        lacks_alias || !self.unlisted(client).is_empty()
    }

    pub(super) fn add_variables(&mut self, client: &Client) {
        let unlisted = self.unlisted(client);
        self.env_vars.extend(unlisted.into_iter().map(Into::into));
        self.env.extend(aliases(client).into_iter().map(|(alias, value)| (alias, value.into())));
    }

    fn unlisted(&self, client: &Client) -> Vec<&'static str> {
        if !matches!(client.passing, Passing::Listed) {
            return Vec::new();
        }
        // An item is a name, or a table that has one.
        let is_listed = |name: &str| self.env_vars.iter().any(|item| item.get("name").unwrap_or(item) == name);
        DESKTOP_VARIABLES.into_iter().chain(OTHER_VARIABLES).filter(|name| !is_listed(name)).collect()
    }
}

fn aliases(client: &Client) -> Vec<(String, String)> {
    // Only Linux has these variables, but a config in the project has to be the same on every system.
    if client.is_user_wide() && !cfg!(target_os = "linux") {
        return Vec::new();
    }
    match client.passing {
        Passing::Everything | Passing::Listed => Vec::new(),
        Passing::Referenced { opening, names } => {
            names.iter().map(|name| (desktop_alias(name), format!("{opening}{name}}}"))).collect()
        }
        Passing::Copied => {
            DESKTOP_VARIABLES.iter().filter_map(|name| Some((desktop_alias(name), env::var(name).ok()?))).collect()
        }
    }
}
