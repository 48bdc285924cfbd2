//! Choosing the Godot to run: the one that was named, the open editor's, or the one that the project asks for.

use std::{
    env,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use didi_core::{Context, Error, Remedy, Result, Status};

use super::{
    edition::{Edition, Mismatch, Requirement},
    executable::{executable_at, fix, unavailable},
    imports, installs,
};
use crate::{
    project::{ChosenGodot, Project, off_thread},
    requests::addon::OLDEST_GODOT,
};

/// The code of the refusal to let another Godot convert the project.
pub(crate) const ENGINE_MISMATCH: &str = "engine_mismatch";

static PREFERRED: OnceLock<PathBuf> = OnceLock::new();

/// Has `godot` used from now on, whatever the environment says.
#[cfg(feature = "bridge")]
pub(crate) fn prefer(godot: &Path) {
    PREFERRED.get_or_init(|| godot.into());
}

/// Gives the executable of the editor that has the project open. A server with sessions has one in its state.
pub(crate) struct OpenEditor(pub Box<dyn Fn() -> Option<PathBuf> + Send + Sync>);

/// Gives candidates. It is run only if the searches before it have found no match.
type Search = Box<dyn FnOnce() -> Vec<PathBuf> + Send>;

pub(crate) struct Located {
    pub executable: Result<PathBuf>,
    /// The value of `GODOT_BIN`, if it is set and is not an executable.
    pub rejected: Option<String>,
    /// Whether the person named it, or has the project open in it.
    is_persons_choice: bool,
}

/// The Godot for the call's project.
pub(crate) async fn locate(cx: &Context) -> Located {
    choose(Project::of(cx).ok(), cx.state().ok()).await
}

/// The same, for a run of the editor: an import or an export.
pub(crate) async fn locate_headless_editor(cx: &Context) -> Result<PathBuf> {
    let located = locate(cx).await;
    let godot = located.executable?;
    if !located.is_persons_choice {
        check_opening(&godot, Project::of(cx)?, true).await?;
    }
    Ok(godot)
}

async fn choose(project: Option<&Project>, open_editor: Option<&OpenEditor>) -> Located {
    let mut rejected = None;
    let configured = PREFERRED.get().cloned().or_else(|| env::var_os("GODOT_BIN").map(PathBuf::from));
    if let Some(configured) = configured
        && !configured.as_os_str().is_empty()
    {
        if let Some(named) = executable_at(&configured) {
            return Located { executable: Ok(named), rejected, is_persons_choice: true };
        }
        tracing::warn!("GODOT_BIN is not an executable: {}", configured.display());
        rejected = Some(configured.display().to_string());
    }
    if let Some(chosen) = project.and_then(ChosenGodot::of).and_then(|chosen| executable_at(&chosen)) {
        return Located { executable: Ok(chosen), rejected, is_persons_choice: true };
    }
    if let Some(editors_own) = open_editor.and_then(|OpenEditor(find)| executable_at(&find()?)) {
        return Located { executable: Ok(editors_own), rejected, is_persons_choice: true };
    }
    let fallback = project.and_then(ChosenGodot::fallback_of).and_then(|fallback| executable_at(&fallback));
    let mut searches: Vec<Search> = vec![Box::new(|| Vec::from_iter(fallback)), Box::new(installs::on_search_paths)];
    // Whoever names a Godot does not want a guess in its place.
    if rejected.is_none() {
        searches.push(Box::new(installs::in_usual_places));
    }
    let requirement = project.map(Requirement::of).unwrap_or_default();
    let executable = closest(requirement, searches).await.ok_or_else(|| not_found(rejected.as_deref()));
    Located { executable, rejected, is_persons_choice: false }
}

/// The first Godot that meets the requirement, or else the one that comes closest.
async fn closest(requirement: Requirement, searches: Vec<Search>) -> Option<PathBuf> {
    let mut usable: Vec<(Mismatch, PathBuf)> = Vec::new();
    let mut first_unusable = None;
    for search in searches {
        for godot in search() {
            if requirement == Requirement::default() {
                return Some(godot);
            }
            // A download is not run merely to learn what its name says.
            let edition = match Edition::of_download(&godot) {
                Some(edition) => Ok(edition),
                None => Edition::of(&godot).await,
            };
            match edition {
                Ok(edition) if edition.version >= OLDEST_GODOT => {
                    let mismatch = requirement.mismatch(edition);
                    if mismatch.is_none() {
                        return Some(godot);
                    }
                    usable.push((mismatch, godot));
                }
                _ => first_unusable = first_unusable.or(Some(godot)),
            }
        }
    }
    let best = usable.into_iter().min_by_key(|(mismatch, _)| *mismatch);
    // Running an unusable one gives a refusal that says what is wrong with it.
    best.map(|(_, godot)| godot).or(first_unusable)
}

fn not_found(rejected: Option<&str>) -> Error {
    let tried = match rejected {
        Some(path) => format!("{path} is not an executable, and there is no `godot` on PATH"),
        None => "GODOT_BIN is not set, and there is none on PATH or in the usual places".into(),
    };
    unavailable(format!("Godot was not found: {tried}."), fix())
}

/// Refuses to open the project in an editor that would convert it to another edition.
///
/// An editor with a window saves `project.godot` as it starts. Any editor rewrites the `.import` files of what it imports.
async fn check_opening(godot: &Path, project: &Project, headless: bool) -> Result<()> {
    let requirement = Requirement::of(project);
    if requirement == Requirement::default() {
        return Ok(());
    }
    let edition = Edition::of(godot).await?;
    let mismatch = requirement.mismatch(edition);
    let rewritten = if !headless && !mismatch.is_none() {
        Some("project.godot".to_owned())
    } else if mismatch.is_in_version() {
        let project = project.clone();
        let search = off_thread(move || imports::Survey::of(&project).first_outdated_sidecar());
        search.await?
    } else {
        None
    };
    let Some(rewritten) = rewritten else { return Ok(()) };
    let message = format!(
        "The project is made for {requirement}, which was not found. {} is {edition}, and would rewrite {rewritten}.",
        godot.display()
    );
    let fix = format!(
        "GODOT_BIN=<the executable of {requirement}>. Or, if the person wants the project converted, GODOT_BIN={}",
        godot.display()
    );
    let error = Error::new(Status::CONFLICT, message, Remedy::restart_with(fix));
    Err(error.coded(ENGINE_MISMATCH).with("engine_executable", godot))
}

/// An executable that has shown that it is a recent Godot.
#[cfg(feature = "bridge")]
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Godot {
    /// Its absolute path.
    pub executable: PathBuf,
    /// Its major and minor version.
    pub version: (u32, u32),
    is_persons_choice: bool,
}

#[cfg(feature = "bridge")]
impl Godot {
    /// The one that is named, or else the first that is found. [`Sessions::godot`](crate::session::Sessions::godot)
    /// gives the one for a project.
    pub async fn find() -> Result<Self> {
        Self::checked(choose(None, None).await).await
    }

    pub(crate) async fn for_project(project: &Project, open_editor: &OpenEditor) -> Result<Self> {
        Self::checked(choose(Some(project), Some(open_editor)).await).await
    }

    /// The one at this path, or of this name on `PATH`.
    pub async fn at(path: &Path) -> Result<Self> {
        let executable = executable_at(path).ok_or_else(|| super::executable::failed(path, "is not an executable"));
        Self::checked(Located { executable, rejected: None, is_persons_choice: true }).await
    }

    async fn checked(located: Located) -> Result<Self> {
        let executable = located.executable?;
        let version = Edition::of(&executable).await?.version;
        Ok(Self { executable, version, is_persons_choice: located.is_persons_choice })
    }

    /// Refuses if opening `project` would convert it to another version, or drop its C#, unless the person chose this Godot.
    pub async fn check_opening(&self, project: &Project, headless: bool) -> Result<()> {
        if self.is_persons_choice {
            return Ok(());
        }
        check_opening(&self.executable, project, headless).await
    }
}
