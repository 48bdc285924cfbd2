//! Puts the server together, and runs it.

use anyhow::{Context, Result};
use didi_core::Server;
use didi_tools::project::Project;

use crate::{Exit, VERSION, args::Options};

#[cfg(feature = "bridge")]
use didi_tools::session::Sessions;

pub struct App {
    pub server: Server,
    #[cfg(feature = "bridge")]
    sessions: Option<Sessions>,
}

impl App {
    pub fn new(options: &Options, project: Option<Project>) -> Result<Self> {
        let mut builder = Server::builder("didi", VERSION)
            .registered()
            .instructions(didi_tools::GUIDE)
            .profile(options.profile())
            .toolsets(options.toolsets.iter().map(|name| name.trim()).filter(|name| !name.is_empty()))
            .session_descriptor(options.session_descriptor())
            .require_confirmations(options.require_confirm)
            .skip_confirmations(options.skips_confirmations());
        if options.allow_exec {
            builder = builder.tool::<didi_tools::runtime::Execute>();
        }
        if let Some(project) = &project {
            builder = project.install(builder);
        }
        #[cfg(feature = "bridge")]
        let sessions = project.map(|project| Sessions::new(project, crate::BUILD_ID).auto_editor(options.auto_editor));
        #[cfg(feature = "bridge")]
        if let Some(sessions) = &sessions {
            builder = sessions.install(builder);
        }
        Ok(Self {
            server: builder.build()?,
            #[cfg(feature = "bridge")]
            sessions,
        })
    }

    /// Runs `work` until it ends or the process is told to, then ends any editor or game that it started.
    pub fn run<T>(&self, work: impl Future<Output = T>) -> Result<Option<T>> {
        // One thread: a call is a few hops between channels, and more threads would only add wake-ups.
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let outcome = runtime.block_on(async {
            let outcome = tokio::select! {
                biased;
                Ok(()) = told_to_stop() => None,
                outcome = work => Some(outcome),
            };
            #[cfg(feature = "bridge")]
            if let Some(sessions) = &self.sessions {
                sessions.close().await;
            }
            outcome
        });
        // A read of standard input cannot be interrupted.
        runtime.shutdown_background();
        Ok(outcome)
    }
}

pub fn serve(options: &Options) -> Result<Exit> {
    let project = options.named_project()?.context("name the Godot project with --project <DIR>; --help says more")?;
    tracing::info!("serving {}", project.root().display());
    let app = App::new(options, Some(project))?;
    app.run(app.server.serve(transport()?))?.transpose()?;
    Ok(Exit::Success)
}

#[cfg(feature = "stdio")]
fn transport() -> Result<impl didi_core::Transport> {
    Ok(didi_transport::stdio())
}

#[cfg(not(feature = "stdio"))]
fn transport() -> Result<Option<didi_core::Connection>> {
    anyhow::bail!("this build has no transport, so it can only be used through `didi call`")
}

#[cfg(unix)]
async fn told_to_stop() -> std::io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    tokio::select! {
        _ = interrupt.recv() => Ok(()),
        _ = terminate.recv() => Ok(()),
    }
}

#[cfg(not(unix))]
async fn told_to_stop() -> std::io::Result<()> {
    tokio::signal::ctrl_c().await
}
