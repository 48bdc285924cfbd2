//! What a launched game finds in `user://`, and reading what it has left there.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use didi_core::{Context, Error, Plan, Remedy, Result, Status};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;
use walkdir::WalkDir;

use crate::{
    process::UserDir,
    project::{Project, blocking, disk, paths},
    session::Sessions,
};

pub(crate) const SCHEME: &str = "user://";
const FILES_LISTED: usize = 32;

/// Its private user://. copy copies the person's, and real is theirs.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum UserData {
    #[default]
    Empty,
    Previous,
    Copy,
    Real,
}

/// The `user://` of a client's last launch.
#[derive(Default)]
struct LastLaunch(Mutex<Option<Arc<UserDir>>>);

impl UserData {
    /// Adds the person's saved games to the plan of a launch that can change them, which then needs confirmation.
    pub(crate) fn add_to(self, plan: Plan, project: &Project) -> Result<Plan> {
        if self != Self::Real {
            return Ok(plan.risky_if(false));
        }
        let real = UserDir::real(project)?;
        Ok(plan.and(real.path.display(), "the person's saved games").risky_if(true))
    }

    /// The folder for one game, which becomes that of the client's last launch.
    pub(crate) async fn provide(self, cx: &Context) -> Result<Arc<UserDir>> {
        let mut dirs = self.provide_several(cx, 1).await?;
        dirs.pop().ok_or_else(|| Error::internal("No folder was made for the game."))
    }

    /// A folder for each of several games, all with the same content. The last counts as that of the launch.
    pub(crate) async fn provide_several(self, cx: &Context, count: usize) -> Result<Vec<Arc<UserDir>>> {
        let content = match self {
            Self::Empty | Self::Real => None,
            Self::Previous => last_launch(cx).await?,
            Self::Copy => Some(UserDir::real(Project::of(cx)?)?.path),
        };
        let dirs: Vec<_> = blocking(cx, move |project| {
            let make = || match self {
                Self::Real => UserDir::real(project),
                _ => UserDir::private(project, content.as_deref()),
            };
            (0..count).map(|_| make().map(Arc::new)).collect()
        })
        .await?;
        *cx.client_state::<LastLaunch>().0.lock().await = dirs.last().cloned();
        Ok(dirs)
    }
}

/// A private folder that starts as a copy of `content`, and becomes that of the client's last launch.
pub(crate) async fn provide_copy(cx: &Context, content: PathBuf) -> Result<Arc<UserDir>> {
    let dir = blocking(cx, move |project| UserDir::private(project, Some(&content)).map(Arc::new)).await?;
    *cx.client_state::<LastLaunch>().0.lock().await = Some(Arc::clone(&dir));
    Ok(dir)
}

/// The folder of the client's own last launch, or else that of the project's.
async fn last_launch(cx: &Context) -> Result<Option<PathBuf>> {
    let own = cx.client_state::<LastLaunch>().0.lock().await.clone();
    match own {
        Some(dir) => Ok(Some(dir.path.clone())),
        None => UserDir::newest(Project::of(cx)?),
    }
}

/// The folder of the attached game while that runs, or else that of the last launch.
async fn current(cx: &Context) -> Result<Option<PathBuf>> {
    if let Ok(sessions) = Sessions::of(cx)
        && let Some(game) = sessions.launched_game(cx.named_session()).await
        && !game.has_ended()
        && let Some(dir) = &game.user_dir
    {
        return Ok(Some(dir.path.clone()));
    }
    last_launch(cx).await
}

/// Where the file is that the argument `field` names with a `user://` path.
pub(crate) async fn locate_file(cx: &Context, given: &str, field: &str) -> Result<PathBuf> {
    let inside = given.strip_prefix(SCHEME).and_then(|rest| paths::join(paths::ROOT, rest));
    let Some(inside) = inside else {
        return Err(Error::invalid(field, format!("`{given:.1024}` is not in {SCHEME}.")));
    };
    if inside.contains("/.") {
        return Err(Error::invalid(field, format!("{given:.1024} is hidden.")));
    }
    let Some(folder) = current(cx).await? else {
        let message = format!("No game has been launched here, so there is no private {SCHEME} yet.");
        return Err(Error::new(Status::NOT_FOUND, message, Remedy::field(field)));
    };
    let folder = disk::canonical(&folder).unwrap_or(folder);
    match disk::canonical(paths::on_disk(&folder, &inside)) {
        Ok(file) if !file.starts_with(&folder) => {
            Err(Error::invalid(field, format!("`{given:.1024}` leads out of {SCHEME}.")))
        }
        Ok(file) if file.is_file() => Ok(file),
        _ => {
            let message = format!("The game has no file {given:.1024}.");
            Err(Error::new(Status::NOT_FOUND, message, Remedy::field(field)).with("files", files_in(&folder)))
        }
    }
}

/// The first few, as `user://` paths.
fn files_in(folder: &Path) -> Vec<String> {
    let entries = WalkDir::new(folder).min_depth(1).max_depth(2).sort_by_file_name().into_iter().flatten();
    let files = entries.filter(|entry| entry.file_type().is_file()).take(FILES_LISTED);
    let paths = files.filter_map(|file| Some(file.path().strip_prefix(folder).ok()?.to_str()?.replace('\\', "/")));
    paths.map(|path| [SCHEME, &path].concat()).collect()
}
