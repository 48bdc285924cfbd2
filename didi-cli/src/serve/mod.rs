//! Serving MCP, on the transport that the flags choose.

#[cfg(feature = "http")]
mod http;

use anyhow::{Context, Result};
use didi_core::Server;
use didi_tools::project::Project;

use crate::{Exit, app::App, args::Options};

#[derive(clap::Args)]
#[command(next_help_heading = "Serving")]
pub(crate) struct Listen {
    /// Serve the project that the current folder is in, on stdio. Outside a project, offer no tools
    #[cfg(feature = "stdio")]
    #[arg(long, group = "transport")]
    find_project: bool,
    #[cfg(feature = "http")]
    #[command(flatten)]
    http: http::Flags,
    /// Serve on this Unix socket or named pipe
    #[cfg(feature = "socket")]
    #[arg(long, value_name = "PATH", group = "transport")]
    socket: Option<std::path::PathBuf>,
    /// Serve through files in this folder, for where no socket reaches
    #[cfg(feature = "mailbox")]
    #[arg(long, value_name = "DIR", group = "transport")]
    mailbox: Option<std::path::PathBuf>,
}

pub(crate) fn run(options: &Options, listen: &Listen) -> Result<Exit> {
    #[cfg(feature = "stdio")]
    if listen.find_project {
        return match options.named_project()?.or_else(crate::args::surrounding_project) {
            Some(project) => serve_project(options, listen, &project),
            None => serve_nothing(options),
        };
    }
    let project =
        options.project_to_serve()?.context("name the Godot project with --project <DIR>; --help says more")?;
    serve_project(options, listen, &project)
}

fn serve_project(options: &Options, listen: &Listen, project: &Project) -> Result<Exit> {
    tracing::info!("serving {}", project.root().display());
    let app = App::new(options, Some(project.clone()))?;
    app.run(listen.serve(&app.server, project))?.transpose()?;
    Ok(Exit::Success)
}

/// A client that starts the server in every folder would show a refusal to start as a failure.
#[cfg(feature = "stdio")]
fn serve_nothing(options: &Options) -> Result<Exit> {
    tracing::info!("offering no tools, because the current folder is not in a Godot project");
    let app = App::without_tools(options)?;
    app.run(app.server.serve(didi_transport::stdio()))?.transpose()?;
    Ok(Exit::Success)
}

impl Listen {
    #[cfg_attr(not(feature = "http"), expect(unused_variables))]
    async fn serve(&self, server: &Server, project: &Project) -> Result<()> {
        #[cfg(feature = "http")]
        if let Some(http) = self.http.bind(project)? {
            return Ok(server.serve(http).await?);
        }
        #[cfg(feature = "socket")]
        if let Some(path) = &self.socket {
            let socket = didi_transport::LocalSocket::bind(path);
            let socket = socket.with_context(|| format!("cannot listen at {}", path.display()))?;
            tracing::info!("listening at {}", path.display());
            return Ok(server.serve(socket).await?);
        }
        #[cfg(feature = "mailbox")]
        if let Some(folder) = &self.mailbox {
            return Ok(server.serve(crate::mailbox::listen(folder)?).await?);
        }
        cfg_select! {
            feature = "stdio" => { Ok(server.serve(didi_transport::stdio()).await?) }
            _ => { anyhow::bail!("this build cannot serve on standard input and output") }
        }
    }
}
