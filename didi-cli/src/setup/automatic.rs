//! `--auto-setup`, for a server that came in a bundle or a plugin, whose user has never run `didi setup`.

use std::time::Duration;

use didi_core::{Context, Error, Middleware, Next, Object, Remedy, Result, Status, Wrapped, async_trait};
use didi_tools::project::{Project, blocking};
use serde::Serialize;
use tokio::sync::Mutex;

use super::{
    addon,
    editor::Editors,
    plugin,
    report::{Done, Fault, Outcome},
    state,
};
use crate::{args::Options, library::Addon};

const NOT_INSTALLED: &str = "addon_not_installed";

/// Installs or renews the addon before the first live call or change. Reading files leaves the project as it is.
pub(crate) struct AutoSetup {
    editors: Editors,
    addon: Addon,
    /// The lock is held during a setup, because two clients' first calls may come at once.
    is_set_up: Mutex<bool>,
}

#[derive(Serialize)]
struct Installed {
    addon_installed: &'static str,
}

impl AutoSetup {
    pub(crate) fn new(project: &Project, options: &Options) -> anyhow::Result<Self> {
        Ok(Self { editors: Editors::of(project, options)?, addon: options.addon, is_set_up: Mutex::new(false) })
    }

    async fn set_up_once(&self, cx: &Context) -> Result<()> {
        let mut is_set_up = self.is_set_up.lock().await;
        if *is_set_up {
            return Ok(());
        }
        let editors = self.editors.clone();
        let addon = self.addon;
        let has_changed = blocking(cx, move |project| set_up(project, &editors, addon).map_err(refusal)).await?;
        if has_changed {
            cx.note(Installed {
                addon_installed: "If the person has this project open in Godot, they must reload it.",
            });
        }
        *is_set_up = true;
        Ok(())
    }
}

/// Says whether the addon or the settings have changed.
fn set_up(project: &Project, editors: &Editors, addon: Addon) -> Outcome<bool> {
    super::check_project(project)?;
    let steps = [addon::install(project, editors, addon, false)?, plugin::enable(project, editors)?];
    state::ignore(project)?;
    Ok(steps.iter().any(|step| matches!(step, Done::Changed(_))))
}

fn refusal(Fault { detail, fix }: Fault) -> Error {
    let message = format!("The addon could not be installed. {detail}");
    Error::new(Status::CONFLICT, message, Remedy::none(fix)).coded(NOT_INSTALLED)
}

#[async_trait]
impl Middleware for AutoSetup {
    async fn wrap(&self, call: Wrapped<'_>, cx: &Context, next: Next<'_>) -> Result<Object> {
        // Many of these calls work without the addon, so a failure does not stop them.
        if (call.is_live || call.mutates)
            && let Err(error) = self.set_up_once(cx).await
        {
            tracing::warn!("{error}");
        }
        match next.run().await {
            // The setup failed, or this is a read that starts an editor, or the addon has been removed since.
            Err(error) if error.code() == NOT_INSTALLED => {
                *self.is_set_up.lock().await = false;
                self.set_up_once(cx).await?;
                let message = "The addon was missing, and is now installed. Repeat the call.";
                Err(Error::new(Status::CONFLICT, message, Remedy::retry_after(Duration::ZERO)).coded(NOT_INSTALLED))
            }
            outcome => outcome,
        }
    }
}
