//! The JSON configs, with the comments and trailing commas that editors allow in them.

use std::fmt;

use jsonc_parser::{
    CollectOptions, ParseOptions,
    cst::{CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode},
};
use serde_json::Value;

use super::{
    Entry,
    config::{Document, is_bare},
    entry::GODOT_VARIABLE,
};
use crate::setup::files::TextFile;

/// Nothing more than that, since no client would read it.
const JSONC: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

const SCHEMA: &str = "$schema";

/// What a config may have beyond plain JSON.
pub(super) enum Extra {
    Comments,
    TrailingCommas,
    ByteOrderMark,
}

impl Extra {
    pub(super) fn is_in(&self, file: &TextFile) -> bool {
        let without = match self {
            Self::Comments => ParseOptions { allow_comments: false, ..JSONC },
            Self::TrailingCommas => ParseOptions { allow_trailing_commas: false, ..JSONC },
            Self::ByteOrderMark => return file.has_bom(),
        };
        // The parser that keeps comments for editing accepts them whatever its options say.
        jsonc_parser::parse_to_ast(file.text(), &CollectOptions::default(), &without).is_err()
    }
}

impl fmt::Display for Extra {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Comments => "comments",
            Self::TrailingCommas => "trailing commas",
            Self::ByteOrderMark => "a byte order mark",
        })
    }
}

/// How a client lays out its config.
pub(super) struct Shape {
    /// The member that holds the servers.
    pub servers: &'static str,
    /// An entry's `type`.
    pub kind: Option<&'static str>,
    /// Whether `command` is a list of the program and its arguments.
    pub has_arguments_in_command: bool,
    /// The member of an entry that holds its variables.
    pub variables: &'static str,
    /// The `$schema` that the client would add to a new file, which git would then show as a change.
    pub schema: Option<&'static str>,
}

pub(super) struct Json {
    root: CstRootNode,
    top: CstObject,
    shape: &'static Shape,
    timeout: Option<(&'static str, i64)>,
}

impl Json {
    pub(super) fn parse(
        text: &str,
        shape: &'static Shape,
        timeout: Option<(&'static str, i64)>,
    ) -> Result<Self, String> {
        let root = CstRootNode::parse(text, &JSONC).map_err(|error| error.to_string())?;
        let top = root.object_value_or_create().ok_or("it is not a JSON object")?;
        if member(&top, shape.servers).is_some_and(|servers| servers.object_value().is_none()) {
            return Err(format!("`{}` is not an object", shape.servers));
        }
        Ok(Self { root, top, shape, timeout })
    }

    fn servers(&self) -> Option<CstObject> {
        member(&self.top, self.shape.servers)?.object_value()
    }

    fn put_variables(&self, server: &CstObject, entry: &Entry) {
        for (name, value) in &entry.env {
            if let Some(text) = value.as_str() {
                set(&object(server, self.shape.variables), name, text);
            }
        }
        let Some(list) = member(server, self.shape.variables) else { return };
        let Some(variables) = list.object_value() else { return };
        if let Some(godot) = member(&variables, GODOT_VARIABLE)
            && !entry.env.contains_key(GODOT_VARIABLE)
        {
            godot.remove();
            if is_bare(&variables.to_string()) {
                list.remove();
            }
        }
    }
}

impl Document for Json {
    fn server_names(&self) -> Vec<String> {
        self.servers().iter().flat_map(CstObject::properties).filter_map(|server| server.decoded_name()).collect()
    }

    fn server(&self, name: &str) -> Option<Value> {
        let mut server = member(&self.servers()?, name)?.value()?.to_serde_value()?;
        let Some(members) = server.as_object_mut() else { return Some(server) };
        if let Some(variables) = members.remove(self.shape.variables) {
            members.insert("env".into(), variables);
        }
        if self.shape.has_arguments_in_command
            && let Some(Value::Array(words)) = members.get("command").cloned()
            && let [program, arguments @ ..] = &words[..]
        {
            members.insert("command".into(), program.clone());
            members.insert("args".into(), arguments.into());
        }
        Some(server)
    }

    fn put(&mut self, name: &str, entry: &Entry) {
        if let Some(schema) = self.shape.schema
            && self.top.properties().is_empty()
        {
            set(&self.top, SCHEMA, schema);
        }
        let server = object(&object(&self.top, self.shape.servers), name);
        let is_new = server.properties().is_empty();
        if let Some(kind) = self.shape.kind
            && is_new
        {
            set(&server, "type", kind);
        }
        if self.shape.has_arguments_in_command {
            set_list(&server, "command", [&entry.command].into_iter().chain(&entry.args).cloned().collect());
        } else {
            set(&server, "command", &entry.command);
            set_list(&server, "args", entry.args.clone());
        }
        if let Some((key, limit)) = self.timeout
            && is_new
        {
            server.append(key, CstInputValue::Number(limit.to_string()));
        }
        self.put_variables(&server, entry);
    }

    fn remove(&mut self, name: &str) {
        let Some(servers) = self.servers() else { return };
        while let Some(server) = member(&servers, name) {
            server.remove();
        }
        if let Some(list) = member(&self.top, self.shape.servers)
            && is_bare(&servers.to_string())
        {
            list.remove();
        }
        if let Some(schema) = member(&self.top, SCHEMA)
            && self.shape.schema.is_some()
            && self.top.properties().len() == 1
        {
            schema.remove();
        }
    }
}

impl fmt::Display for Json {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.root.fmt(formatter)
    }
}

/// Of two with one name, a client reads the last.
fn member(object: &CstObject, name: &str) -> Option<CstObjectProp> {
    object.properties().into_iter().rfind(|member| member.decoded_name().is_some_and(|found| found == name))
}

fn object(parent: &CstObject, name: &str) -> CstObject {
    member(parent, name).unwrap_or_else(|| parent.append(name, CstInputValue::Object(Vec::new()))).object_value_or_set()
}

fn set(object: &CstObject, name: &str, text: &str) {
    match member(object, name).and_then(|member| member.value()) {
        Some(old) => replace(&old, text),
        None => drop(object.append(name, text.into())),
    }
}

fn set_list(object: &CstObject, name: &str, texts: Vec<String>) {
    let Some(old) = member(object, name) else {
        object.append(name, texts.into());
        return;
    };
    let list = old.array_value_or_set();
    let mut items = list.elements().into_iter();
    for text in texts {
        match items.next() {
            Some(item) => replace(&item, &text),
            None => drop(list.append(text.into())),
        }
    }
}

fn replace(node: &CstNode, text: &str) {
    if let Some(old) = node.as_string_lit().filter(|old| old.decoded_value().ok().as_deref() != Some(text)) {
        old.replace_with(text.into());
    }
}
