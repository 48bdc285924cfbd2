use serde::Serialize;

use crate::{Mode, Object, Policy, Toolset, registry::ToolEntry};

/// A tool as clients see it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ToolListing<'a> {
    /// The name to call.
    pub name: &'static str,
    /// The name for people.
    pub title: String,
    /// What it does, and when to use it.
    pub description: &'a str,
    /// The JSON Schema of its arguments.
    pub input_schema: &'a Object,
    /// What a call may do.
    pub annotations: Annotations,
    #[serde(skip)]
    pub(crate) entry: &'a ToolEntry,
}

/// MCP's hints about a tool.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Annotations {
    /// It changes nothing.
    pub read_only_hint: bool,
    /// It may replace or remove.
    pub destructive_hint: bool,
    /// Repeating it changes nothing more.
    pub idempotent_hint: bool,
    /// It starts programs or reaches other systems.
    pub open_world_hint: bool,
}

impl<'a> ToolListing<'a> {
    pub(crate) fn new(name: &'static str, entry: &'a ToolEntry) -> Self {
        let mut title = name.replace(['_', '-'], " ");
        title[..1].make_ascii_uppercase();
        let annotations = Annotations {
            read_only_hint: !entry.mutates,
            destructive_hint: entry.destroys,
            idempotent_hint: !entry.mutates || entry.policy.idempotent,
            open_world_hint: entry.policy.open_world,
        };
        Self {
            name,
            title,
            description: &entry.input.description,
            input_schema: entry.input.schema(),
            annotations,
            entry,
        }
    }

    /// The tool that this name is an alias of, if it is one.
    pub fn alias_of(&self) -> Option<&'static str> {
        (self.name != self.entry.name).then_some(self.entry.name)
    }

    /// The set that it belongs to.
    pub fn toolset(&self) -> Option<Toolset> {
        self.entry.policy.toolset
    }

    /// Whether the `core` profile lists it.
    pub fn is_core(&self) -> bool {
        self.entry.policy.core && self.alias_of().is_none()
    }

    /// Where it can run.
    pub fn modes(&self) -> Vec<Mode> {
        modes(&self.entry.policy)
    }

    /// The JSON Schema of the tool's own answer, to which the pipeline adds its fields.
    pub fn output_schema(&self) -> Object {
        (self.entry.output_schema)()
    }
}

pub(crate) fn modes(policy: &Policy) -> Vec<Mode> {
    let live = policy.live.then_some(Mode::Live);
    live.into_iter().chain([policy.without_host]).filter(|mode| *mode != Mode::Unavailable).collect()
}
