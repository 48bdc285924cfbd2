//! The project's settings. The editor's next save of them would write back what it read at its start.

use std::{cell::RefCell, collections::BTreeMap};

use didi_tools::format::{Dialect, Document};
use godot::{classes::ProjectSettings, global::str_to_var, prelude::*};

use super::{Outcome, pending::Changes};
use crate::{
    base::{resources, unreadable::set_unreadable},
    editor,
};

pub(super) const PATH: &str = "res://project.godot";

thread_local! {
    /// Each setting as the file had it when it was last read.
    static KNOWN: RefCell<BTreeMap<String, String>> = RefCell::default();
}

fn read() -> Result<BTreeMap<String, String>, String> {
    let text = resources::source(PATH)?;
    let document = Document::parse(&text, Dialect::Config).map_err(|error| format!("{error}."))?;
    if document.sections().iter().all(|section| section.entries.is_empty()) {
        return Err("the file is empty.".into());
    }
    let mut settings = BTreeMap::new();
    for section in document.sections().iter().filter(|section| !section.name.is_empty()) {
        for entry in &section.entries {
            settings.insert(format!("{}/{}", section.name, entry.key), entry.value.to_string());
        }
    }
    Ok(settings)
}

/// Call it as the editor starts, while it holds just what the file does.
pub(super) fn remember() {
    KNOWN.set(read().unwrap_or_default());
}

/// Only the settings that have changed are set, so the person's unsaved changes of others stay.
pub(super) fn take_in(changes: &Changes, outcome: &mut Outcome) {
    if !changes.contains(PATH) {
        return;
    }
    let now = match read() {
        Ok(now) => now,
        Err(reason) => return set_unreadable(PATH, reason),
    };
    let before = KNOWN.replace(now.clone());
    let removed = before.keys().filter(|name| !now.contains_key(*name)).map(|name| (name.clone(), None));
    let set = now.iter().filter(|(name, literal)| before.get(*name) != Some(literal));
    let changed: Vec<_> = removed.chain(set.map(|(name, literal)| (name.clone(), Some(literal.clone())))).collect();
    outcome.note(PATH, adopt(&changed));
}

/// Makes the editor hold each setting as the file has it, or else its default.
pub(crate) fn adopt(changed: &[(String, Option<String>)]) -> Result<(), String> {
    let mut settings = ProjectSettings::singleton();
    let mut outcome = Ok(());
    for (name, literal) in changed {
        let value = literal.as_ref().map_or_else(|| settings.property_get_revert(name), str_to_var);
        if literal.as_ref().is_some_and(|literal| literal != "null") && value.is_nil() {
            outcome =
                Err(format!("The editor cannot read the value of {name}. Restart it before it saves its settings."));
            continue;
        }
        settings.set_setting(name, &value);
    }
    if changed.iter().any(|(name, _)| name.starts_with("autoload/")) {
        let list = editor::autoload_list();
        let mut list = list.ok_or("The editor's scripts will not see the change of autoloads until it restarts.")?;
        list.call("update_autoload", &[]);
    }
    outcome
}
