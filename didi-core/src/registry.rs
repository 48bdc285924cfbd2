use std::{
    collections::{BTreeMap, btree_map},
    sync::Arc,
};

use futures::future::BoxFuture;

use crate::{
    Confirm, Context, Effect, Mode, Object, Policy, Prompt, Resource, Result, Tool,
    prompt::render_text,
    resource::read_text,
    schema::{self, Input},
    tool::{Invocation, decode},
};

/// A tool, resource or prompt, ready to be added to a server.
///
/// Submit one with `inventory::submit!`, or with [`register!`](crate::register) for a tool.
#[derive(Clone, Copy)]
pub struct Entry(fn(&mut Registry) -> Result<(), BuildError>);

inventory::collect!(Entry);

impl Entry {
    /// The entry for a tool.
    pub const fn of<T: Tool>() -> Self {
        Self(|registry| registry.add_tool(ToolEntry::of::<T>()))
    }

    /// The entry for a resource.
    pub const fn resource<R: Resource>() -> Self {
        Self(|registry| {
            let entry = ResourceEntry {
                name: R::NAME,
                mime_type: R::MIME_TYPE,
                policy: R::POLICY,
                input: Input::of::<R>(),
                read: |variables, cx| Box::pin(read_text::<R>(variables, cx)),
            };
            claim(&mut registry.resources, R::URI, entry)
        })
    }

    /// The entry for a prompt.
    pub const fn prompt<P: Prompt>() -> Self {
        Self(|registry| {
            let entry = PromptEntry {
                input: Input::of::<P>(),
                render: |arguments, cx| Box::pin(render_text::<P>(arguments, cx)),
            };
            claim(&mut registry.prompts, P::NAME, entry)
        })
    }
}

/// Why a server could not be built.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    /// Two entries have one name.
    #[error("`{0}` is registered twice")]
    Duplicate(&'static str),
    /// Some clients would reject the whole server over this name.
    #[error("`{0}` is not a portable tool name: use 1 to 64 letters, digits, `_` and `-`")]
    UnportableName(&'static str),
    /// The tool's declaration cannot be listed.
    #[error("the tool `{tool}` {fault}")]
    Malformed {
        /// The tool's name.
        tool: &'static str,
        /// What is wrong with it.
        fault: &'static str,
    },
}

type TextSource = fn(Object, Context) -> BoxFuture<'static, Result<String>>;

pub(crate) struct ResourceEntry {
    pub name: &'static str,
    pub mime_type: &'static str,
    pub policy: Policy,
    pub input: Input,
    pub read: TextSource,
}

pub(crate) struct PromptEntry {
    pub input: Input,
    pub render: TextSource,
}

pub(crate) struct ToolEntry {
    pub name: &'static str,
    pub policy: Policy,
    pub mutates: bool,
    pub destroys: bool,
    pub input: Input,
    pub output_schema: fn() -> Object,
    pub decode: fn(&Object) -> Result<Box<dyn Invocation>>,
}

impl ToolEntry {
    fn of<T: Tool>() -> Self {
        Self {
            name: T::NAME,
            policy: T::POLICY,
            mutates: T::Effect::MUTATES,
            destroys: T::Effect::DESTROYS,
            input: Input::of::<T>(),
            output_schema: schema::output::<T::Output>,
            decode: |arguments| Ok(Box::new(decode::<T>(arguments)?)),
        }
    }

    fn fault(&self) -> Option<&'static str> {
        if !self.mutates && self.policy.confirm != Confirm::Never {
            return Some("only reads, so it cannot ask for confirmation");
        }
        if !self.policy.live && self.policy.without_host == Mode::Unavailable {
            return Some("has no mode to run in");
        }
        if self.policy.job
            && self.input.arguments().any(|(name, ..)| [schema::REQUEST_ID, schema::CANCEL].contains(&name))
        {
            return Some("is a job, so `request_id` and `cancel` belong to the pipeline");
        }
        self.input.fault()
    }
}

/// Everything a server offers, in name order.
#[derive(Default)]
pub(crate) struct Registry {
    /// Aliases share their tool's entry.
    pub tools: BTreeMap<&'static str, Arc<ToolEntry>>,
    pub resources: BTreeMap<&'static str, ResourceEntry>,
    pub prompts: BTreeMap<&'static str, PromptEntry>,
}

impl Registry {
    pub fn of(entries: &[Entry]) -> Result<Self, BuildError> {
        let mut registry = Self::default();
        entries.iter().try_for_each(|entry| entry.0(&mut registry))?;
        Ok(registry)
    }

    fn add_tool(&mut self, mut tool: ToolEntry) -> Result<(), BuildError> {
        if let Some(fault) = tool.fault() {
            return Err(BuildError::Malformed { tool: tool.name, fault });
        }
        tool.input.add_controls(tool.mutates, &tool.policy);
        let tool = Arc::new(tool);
        for &name in [tool.name].iter().chain(tool.policy.aliases) {
            let is_portable = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
            if !(1..=64).contains(&name.len()) || !name.bytes().all(is_portable) {
                return Err(BuildError::UnportableName(name));
            }
            claim(&mut self.tools, name, Arc::clone(&tool))?;
        }
        Ok(())
    }
}

fn claim<T>(names: &mut BTreeMap<&'static str, T>, name: &'static str, entry: T) -> Result<(), BuildError> {
    let btree_map::Entry::Vacant(place) = names.entry(name) else { return Err(BuildError::Duplicate(name)) };
    place.insert(entry);
    Ok(())
}
