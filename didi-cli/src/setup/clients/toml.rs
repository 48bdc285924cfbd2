//! Codex's `config.toml`.

use std::fmt;

use serde::{Deserialize, de::IntoDeserializer};
use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, TableLike, Value, value};

use super::{Entry, config::Document, entry::GODOT_VARIABLE};

const SERVERS: &str = "mcp_servers";

pub(super) struct Toml {
    document: DocumentMut,
    timeout: Option<(&'static str, i64)>,
}

impl Toml {
    pub(super) fn parse(text: &str, timeout: Option<(&'static str, i64)>) -> Result<Self, String> {
        let document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| {
            // Its own rendering quotes the line, which may hold a secret.
            let line =
                error.span().map_or(0, |span| text.bytes().take(span.start).filter(|byte| *byte == b'\n').count());
            format!("{} on line {}", error.message(), line + 1)
        })?;
        if document.get(SERVERS).is_some_and(|servers| !servers.is_table_like()) {
            return Err(format!("`{SERVERS}` is not a table"));
        }
        Ok(Self { document, timeout })
    }

    fn servers(&self) -> Option<&dyn TableLike> {
        self.document.get(SERVERS)?.as_table_like()
    }
}

impl Document for Toml {
    fn server_names(&self) -> Vec<String> {
        self.servers().into_iter().flat_map(TableLike::iter).map(|(name, _)| name.into()).collect()
    }

    fn server(&self, name: &str) -> Option<serde_json::Value> {
        Deserialize::deserialize(self.servers()?.get(name)?.clone().into_value().ok()?.into_deserializer()).ok()
    }

    fn put(&mut self, name: &str, entry: &Entry) {
        let mut without_header = Table::new();
        without_header.set_implicit(true);
        let servers = self.document.entry(SERVERS).or_insert(without_header.into());
        let is_new = servers.get(name).is_none();
        if is_new {
            servers[name] = if servers.is_table() { Table::new().into() } else { value(InlineTable::new()) };
        }
        let server = &mut servers[name];
        set(&mut server["command"], &entry.command);
        if let Some(args) = server["args"].or_insert(value(Array::new())).as_array_mut() {
            for (at, new) in entry.args.iter().enumerate() {
                match args.get_mut(at) {
                    Some(old) => replace(old, new),
                    None => args.push(new),
                }
            }
        }
        if let Some((key, limit)) = self.timeout
            && is_new
        {
            server[key] = value(limit);
        }
        put_variables(server, entry);
    }

    fn remove(&mut self, name: &str) {
        let removed = self.document.get_mut(SERVERS).and_then(|servers| servers.as_table_like_mut()?.remove(name));
        // The comments above a table belong to it here, but may be about the whole file.
        let above = removed.as_ref().and_then(|server| server.as_table()?.decor().prefix()?.as_str());
        if let Some(comments) = above.filter(|above| above.contains('#')) {
            let trailing = [comments, self.document.trailing().as_str().unwrap_or_default()].concat();
            self.document.set_trailing(trailing);
        }
    }
}

impl fmt::Display for Toml {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.document.fmt(formatter)
    }
}

fn set(item: &mut Item, text: &str) {
    match item.as_value_mut() {
        Some(old) => replace(old, text),
        None => *item = value(text),
    }
}

fn put_variables(server: &mut Item, entry: &Entry) {
    if !entry.env_vars.is_empty()
        && let Some(listed) = server["env_vars"].or_insert(value(Array::new())).as_array_mut()
    {
        let added = entry.env_vars.iter().skip(listed.len());
        listed.extend(added.filter_map(serde_json::Value::as_str));
    }
    for (name, value) in &entry.env {
        if let Some(text) = value.as_str() {
            set(&mut server["env"][name], text);
        }
    }
    let Some(server) = server.as_table_like_mut() else { return };
    let Some(variables) = server.get_mut("env").and_then(Item::as_table_like_mut) else { return };
    if !entry.env.contains_key(GODOT_VARIABLE) && variables.remove(GODOT_VARIABLE).is_some() && variables.is_empty() {
        server.remove("env");
    }
}

/// Keeps the comments around it.
fn replace(old: &mut Value, text: &str) {
    if old.as_str() != Some(text) {
        let decor = old.decor().clone();
        *old = text.into();
        *old.decor_mut() = decor;
    }
}
