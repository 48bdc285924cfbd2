//! Puts the server together, and runs it.

use std::{cell::Cell, pin::Pin};

use anyhow::Result;
use didi_core::{Server, ServerBuilder};
use didi_tools::project::Project;

use crate::{VERSION, args::Options};

#[cfg(feature = "live")]
use didi_tools::{Workspace, session::Sessions};

pub(crate) struct App {
    pub server: Server,
    #[cfg(feature = "live")]
    sessions: Option<Sessions>,
    /// What has to be done before the first call.
    opening: Cell<Option<Opening>>,
}

type Opening = Pin<Box<dyn Future<Output = didi_core::Result<()>>>>;

impl App {
    pub(crate) fn new(options: &Options, project: Option<Project>) -> Result<Self> {
        Self::extended(options, project, |builder| builder)
    }

    /// A server that costs a model no tokens, for a folder that has nothing to do with Godot.
    #[cfg(feature = "stdio")]
    pub(crate) fn without_tools(options: &Options) -> Result<Self> {
        Self::connect(options, None, Server::builder("didi", VERSION))
    }

    /// Like `new`, for a command that needs a tool which no client is offered.
    pub(crate) fn extended(
        options: &Options,
        project: Option<Project>,
        extend: impl FnOnce(ServerBuilder) -> ServerBuilder,
    ) -> Result<Self> {
        let mut instructions = didi_tools::instructions(options.profile());
        if project.as_ref().is_some_and(Project::is_empty) {
            instructions.insert_str(0, "The folder is empty. Your first change creates project.godot.\n");
        }
        let mut builder = didi_tools::with_conventions(Server::builder("didi", VERSION))
            .registered()
            .instructions(instructions)
            .concise(options.assistant)
            .host_terms(didi_tools::HOST_TERMS)
            .isolate_all_but(&["didi_tools"])
            .profile(options.profile())
            .read_only(options.read_only)
            .toolsets(options.toolsets.iter().map(|name| name.trim()).filter(|name| !name.is_empty()))
            .session_descriptor(options.session_descriptor())
            .show_pages(options.show_pages())
            .require_confirmations(options.require_confirm)
            .skip_confirmations(options.skips_confirmations());
        if options.allow_exec {
            builder = builder.tool::<didi_tools::runtime::Execute>();
        }
        #[cfg(feature = "live")]
        if let Some(project) = &project
            && options.project_tools
        {
            builder = project.install_gdscript_tools(builder);
        }
        #[cfg(feature = "bridge")]
        if let Some(project) = &project
            && project.is_empty()
        {
            builder = builder.middleware(crate::setup::new_project::SetUpOnFirstChange::new(project, options)?);
        }
        #[cfg(feature = "bridge")]
        if let Some(project) = &project
            && options.auto_setup
        {
            builder = builder.middleware(crate::setup::automatic::AutoSetup::new(project, options)?);
        }
        builder = options.customise.iter().fold(extend(builder), |builder, customise| customise(builder));
        // Its cause is reported again by each call that it stands in the way of.
        if let Some(project) = &project
            && !options.read_only
            && let Err(error) = project.recover()
        {
            tracing::warn!("{error}");
        }
        Self::connect(options, project, builder)
    }

    #[cfg(not(feature = "live"))]
    fn connect(_: &Options, project: Option<Project>, builder: ServerBuilder) -> Result<Self> {
        let server = project.iter().fold(builder, |builder, project| project.install(builder)).build()?;
        Ok(Self { server, opening: Cell::default() })
    }

    #[cfg(feature = "live")]
    fn connect(options: &Options, project: Option<Project>, builder: ServerBuilder) -> Result<Self> {
        let Some(project) = project else {
            return Ok(Self { server: builder.build()?, sessions: None, opening: Cell::default() });
        };
        let managed = options.managed_editor.as_ref().zip(options.recovery_workspace.as_ref());
        let workspace = managed.map(|(godot, folder)| Workspace::create(&project, godot, folder)).transpose()?;
        let project = workspace.as_ref().map_or(project, |workspace| workspace.project().clone());
        let sessions = options.sessions.clone();
        let sessions = sessions.unwrap_or_else(|| Sessions::new(project.clone(), &options.addon.build_id()));
        let sessions =
            sessions.auto_editor(options.starts_editors()).auto_attach(options.assistant).exclusive(options.exclusive);
        let sessions = if options.link_mailbox { sessions.with_mailbox()? } else { sessions };
        let builder = sessions.install(project.install(builder));
        let (builder, opening): (_, Option<Opening>) = match workspace {
            Some(workspace) => {
                let (builder, start) = sessions.manage(workspace, builder);
                (builder, Some(Box::pin(start)))
            }
            None if options.exclusive => {
                let sessions = sessions.clone();
                (
                    builder,
                    Some(Box::pin(async move {
                        sessions.connect().await;
                        Ok(())
                    })),
                )
            }
            None => (builder, None),
        };
        Ok(Self { server: builder.build()?, sessions: Some(sessions), opening: opening.into() })
    }

    /// Runs `work` until it ends or the process is told to, then ends any editor or game that it started.
    pub(crate) fn run<T>(&self, work: impl Future<Output = T>) -> Result<Option<T>> {
        self.run_until(told_to_stop(), work)
    }

    /// The same, for a command that decides for itself when it has been told to end.
    pub(crate) fn run_until<T>(
        &self,
        stop: impl Future<Output = std::io::Result<()>>,
        work: impl Future<Output = T>,
    ) -> Result<Option<T>> {
        // One thread: a call is a few hops between channels, and more threads would only add wake-ups.
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let work = async {
            if let Some(opening) = self.opening.take() {
                opening.await?;
            }
            anyhow::Ok(work.await)
        };
        let outcome = runtime.block_on(async {
            let outcome = tokio::select! {
                biased;
                Ok(()) = stop => None,
                outcome = work => Some(outcome),
            };
            #[cfg(feature = "live")]
            if let Some(sessions) = &self.sessions {
                sessions.close().await;
            }
            outcome
        });
        // A read of standard input cannot be interrupted.
        runtime.shutdown_background();
        outcome.transpose()
    }
}

#[cfg(unix)]
pub(crate) async fn told_to_stop() -> std::io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    tokio::select! {
        _ = interrupt.recv() => Ok(()),
        _ = terminate.recv() => Ok(()),
    }
}

#[cfg(not(unix))]
pub(crate) async fn told_to_stop() -> std::io::Result<()> {
    tokio::signal::ctrl_c().await
}
