use std::{
    any::{Any, TypeId},
    collections::HashMap,
    io,
    sync::{Arc, Mutex},
};

use serde::Serialize;
use tokio::task::JoinSet;

use crate::{
    BuildError, Client, Entry, Error, Host, Journal, Middleware, Prompt, Remedy, Resource, Result, Session, Status,
    Tool, ToolListing, Toolset, Transport, mcp,
    pipeline::{Tokens, jobs::Jobs},
    registry::{Registry, ToolEntry},
};

/// Which tools a server lists and accepts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Profile {
    /// All of them.
    #[default]
    Full,
    /// Those marked with [`Policy::core`](crate::Policy::core), without aliases.
    Core,
}

/// How often live answers describe their session in full.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SessionDescriptor {
    /// Each time, unless the client asks for less.
    #[default]
    Every,
    /// The first time; after that, by id and kind.
    Once,
}

#[derive(Default)]
pub(crate) struct Settings {
    pub name: String,
    pub version: String,
    pub instructions: Option<String>,
    pub project_root: Option<String>,
    pub profile: Profile,
    pub session_descriptor: SessionDescriptor,
    pub skip_confirmations: bool,
    pub confirms_irreversible: bool,
    pub toolsets: Vec<String>,
    pub middleware: Vec<Box<dyn Middleware>>,
    pub journal: Option<Box<dyn Journal>>,
    host: Option<Arc<dyn Host>>,
    state: HashMap<TypeId, Box<dyn Any + Send + Sync>>,
}

/// Collects what a [`Server`] offers and how it behaves.
#[must_use]
pub struct ServerBuilder {
    settings: Settings,
    entries: Vec<Entry>,
}

impl ServerBuilder {
    /// Adds every entry that was submitted through `inventory` or [`register!`](crate::register).
    ///
    /// A crate that the program never names is not linked and submits nothing: add `use that_crate as _;`.
    pub fn registered(mut self) -> Self {
        self.entries.extend(inventory::iter::<Entry>);
        self
    }

    /// Adds a tool.
    pub fn tool<T: Tool>(self) -> Self {
        self.entry(Entry::of::<T>())
    }

    /// Adds a resource.
    pub fn resource<R: Resource>(self) -> Self {
        self.entry(Entry::resource::<R>())
    }

    /// Adds a prompt.
    pub fn prompt<P: Prompt>(self) -> Self {
        self.entry(Entry::prompt::<P>())
    }

    fn entry(mut self, entry: Entry) -> Self {
        self.entries.push(entry);
        self
    }

    /// Shares `value` with tools, which find it by type with [`Context::state`](crate::Context::state).
    pub fn state<T: Send + Sync + 'static>(mut self, value: T) -> Self {
        self.settings.state.insert(TypeId::of::<T>(), Box::new(value));
        self
    }

    /// Sets where [`Op`](crate::Op)s are sent.
    pub fn host(mut self, host: impl Host) -> Self {
        self.settings.host = Some(Arc::new(host));
        self
    }

    /// Wraps every call in `middleware`. The first that is added is the outermost.
    pub fn middleware(mut self, middleware: impl Middleware) -> Self {
        self.settings.middleware.push(Box::new(middleware));
        self
    }

    /// Sets who is told of each mutation.
    pub fn journal(mut self, journal: impl Journal) -> Self {
        self.settings.journal = Some(Box::new(journal));
        self
    }

    /// Sets the guide that clients get in the handshake.
    pub fn instructions(mut self, guide: impl Into<String>) -> Self {
        self.settings.instructions = Some(guide.into());
        self
    }

    /// Names the project that previews are about.
    pub fn project_root(mut self, root: impl Into<String>) -> Self {
        self.settings.project_root = Some(root.into());
        self
    }

    /// Chooses which tools are offered.
    pub fn profile(mut self, profile: Profile) -> Self {
        self.settings.profile = profile;
        self
    }

    /// Chooses how often answers describe their session in full.
    pub fn session_descriptor(mut self, how_often: SessionDescriptor) -> Self {
        self.settings.session_descriptor = how_often;
        self
    }

    /// Runs confirmed tools without confirmation. Validation stays.
    pub fn skip_confirmations(mut self, skip: bool) -> Self {
        self.settings.skip_confirmations = skip;
        self
    }

    /// Asks for confirmation of every mutation whose [`Plan`](crate::Plan) is not undoable.
    pub fn require_confirmations(mut self, require: bool) -> Self {
        self.settings.confirms_irreversible = require;
        self
    }

    /// Lists these toolsets from the start, whatever the profile. [`Server::ALL_TOOLSETS`] stands for all.
    pub fn toolsets(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.settings.toolsets.extend(names.into_iter().map(Into::into));
        self
    }

    /// Checks every declaration and builds the server.
    pub fn build(self) -> Result<Server, BuildError> {
        Ok(Server(Arc::new(Shared {
            registry: Registry::of(&self.entries, &self.settings)?,
            settings: self.settings,
            tokens: Mutex::default(),
            jobs: Mutex::default(),
            mutating: Arc::default(),
        })))
    }
}

/// A set of tools, resources and prompts. Clones share everything. It needs a tokio runtime.
#[derive(Clone)]
pub struct Server(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub registry: Registry,
    pub settings: Settings,
    pub tokens: Mutex<Tokens>,
    pub jobs: Mutex<Jobs>,
    /// Held while a mutation runs, whichever client asked for it.
    pub mutating: Arc<tokio::sync::Mutex<()>>,
}

impl Server {
    /// The name that stands for every toolset.
    pub const ALL_TOOLSETS: &str = "all";

    /// Starts a server that introduces itself by `name` and `version`.
    pub fn builder(name: &str, version: &str) -> ServerBuilder {
        let settings = Settings { name: name.into(), version: version.into(), ..Settings::default() };
        ServerBuilder { settings, entries: Vec::new() }
    }

    /// A caller in this process.
    pub fn client(&self) -> Client {
        Client::new(self.clone())
    }

    /// The sets that its tools are in, in name order.
    pub fn toolsets(&self) -> impl Iterator<Item = Toolset> {
        self.0.registry.toolsets.values().copied()
    }

    /// The tools that can be called, in name order. Those of a toolset may not be listed to a client yet.
    pub fn tools(&self) -> impl Iterator<Item = ToolListing<'_>> {
        let tools = self.0.registry.tools.iter();
        tools.filter(|(name, tool)| self.offers(name, tool)).map(|(name, tool)| ToolListing::new(name, tool))
    }

    /// Speaks MCP to each client of `transport`, until the last has gone and its calls have finished.
    pub async fn serve(&self, mut transport: impl Transport) -> io::Result<()> {
        let mut clients = JoinSet::new();
        while let Some(connection) = transport.accept().await? {
            clients.spawn(mcp::converse(self.clone(), connection));
            while clients.try_join_next().is_some() {}
        }
        clients.join_all().await;
        Ok(())
    }

    pub(crate) fn find(&self, name: &str) -> Result<(&'static str, &Arc<ToolEntry>)> {
        match self.0.registry.tools.get_key_value(name) {
            Some((name, tool)) if self.offers(name, tool) => Ok((name, tool)),
            Some(_) => {
                let message = format!("The tool {name} is not in this server's profile.");
                let error = Error::new(Status::NOT_FOUND, message, Remedy::restart_with("--tools full"));
                Err(error.coded("unknown_tool").with("name", name).with("toolProfile", self.settings().profile))
            }
            None => {
                let error =
                    Error::new(Status::NOT_FOUND, format!("There is no tool named {name:.64}."), Remedy::field("name"));
                Err(error.coded("unknown_tool").suggesting(name, self.tools().map(|tool| tool.name)))
            }
        }
    }

    fn offers(&self, name: &str, tool: &ToolEntry) -> bool {
        self.settings().profile == Profile::Full
            || (tool.policy.core && name == tool.name)
            || tool.policy.toolset.is_some_and(|toolset| self.was_told_to_list(&toolset))
    }

    fn was_told_to_list(&self, toolset: &Toolset) -> bool {
        self.settings().toolsets.iter().any(|name| name == toolset.name || name == Self::ALL_TOOLSETS)
    }

    /// Whether a new client is shown this set.
    pub(crate) fn starts_with(&self, toolset: &Toolset) -> bool {
        toolset.is_listed_by_default || self.was_told_to_list(toolset)
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.0.settings
    }

    pub(crate) fn state<T: 'static>(&self) -> Option<&T> {
        self.settings().state.get(&TypeId::of::<T>())?.downcast_ref()
    }

    pub(crate) fn host(&self) -> Option<&dyn Host> {
        self.settings().host.as_deref()
    }

    pub(crate) async fn session(&self, id: Option<&str>) -> Option<Session> {
        self.host()?.session(id).await
    }
}
