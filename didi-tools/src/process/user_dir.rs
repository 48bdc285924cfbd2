//! The folder that a game knows as `user://`, and private ones that keep a playtest from the person's saved games.
//!
//! Godot puts that folder below the system's data folder, which it takes from one environment variable. A private one
//! is made by pointing that variable at a home of the game's own, in [`HOMES`].

use std::{
    env, fs, io,
    path::{Path, PathBuf},
};

use didi_core::Result;
use tokio::process::Command;
use walkdir::WalkDir;

use crate::{
    project::{Project, store::Lock},
    requests::{addon::DATA_HOME_VARIABLE, refusals::not_writable},
};

/// Holds a numbered folder for each launch.
const HOMES: &str = "res://.didi/user_data";
const HOMES_LOCK: &str = "res://.didi/locks/user_data";
/// In a home. Its lock is held for as long as a server may need that home.
const IN_USE_LOCK: &str = "in_use.lock";
const HOMES_KEPT: usize = 4;
/// What the renderer keeps in `user://`. Without it, each game with a window would compile its shaders again.
const RENDERER_CACHES: [&str; 2] = ["shader_cache", "vulkan"];

pub(crate) struct UserDir {
    pub path: PathBuf,
    /// The person's own has none.
    home: Option<Home>,
}

struct Home {
    folder: PathBuf,
    _in_use: Lock,
}

impl UserDir {
    /// The person's own, which need not exist.
    pub(crate) fn real(project: &Project) -> Result<Self> {
        Ok(Self { path: real_data_home().join(below_data_home(project)?), home: None })
    }

    /// A new private one, with a copy of what `content` holds. This blocks.
    pub(crate) fn private(project: &Project, content: Option<&Path>) -> Result<Self> {
        let below_home = below_data_home(project)?;
        let homes = project.stored(HOMES)?;
        let lock = project.stored(HOMES_LOCK)?;
        let home = new_home(&homes, &lock, &below_home).map_err(|error| not_writable(HOMES, error))?;
        let path = home.folder.join(below_home);
        if let Some(content) = content
            && let Err(error) = copy(content, &path)
        {
            // Half a copy must not pass for what the last launch left.
            let folder = home.folder.clone();
            drop(home);
            fs::remove_dir_all(folder).ok();
            return Err(not_writable(&format!("The copy of {}", content.display()), error));
        }
        Ok(Self { path, home: Some(home) })
    }

    /// Copies what it holds now to `folder`. This blocks.
    pub(crate) fn copy_to(&self, folder: &Path) -> Result<()> {
        copy(&self.path, folder).map_err(|error| not_writable("A copy of user://", error))
    }

    /// Has a game that is confined to `home` find a copy of `content` in its `user://`. This blocks.
    pub(crate) fn fill_home(project: &Project, home: &Path, content: &Path) -> Result<()> {
        let user_dir = home.join(below_data_home(project)?);
        copy(content, &user_dir).map_err(|error| not_writable("A copy of user://", error))
    }

    /// Where the project's newest private one is, whichever server made it.
    pub(crate) fn newest(project: &Project) -> Result<Option<PathBuf>> {
        let Some((_, home)) = numbered(&project.stored(HOMES)?).pop() else { return Ok(None) };
        Ok(Some(home.join(below_data_home(project)?)))
    }

    /// The value of [`DATA_HOME_VARIABLE`] that gives a game this folder. The person's own needs none.
    pub(crate) fn home(&self) -> Option<&Path> {
        self.home.as_ref().map(|home| home.folder.as_path())
    }

    /// Gives it to the game that `command` starts, whichever home that had been given before.
    pub(crate) fn give_to(&self, command: &mut Command) {
        match self.home().map(Into::into).or_else(|| env::var_os(DATA_HOME_VARIABLE)) {
            Some(home) => command.env(DATA_HOME_VARIABLE, home),
            None => command.env(DATA_HOME_VARIABLE, real_data_home()),
        };
    }
}

/// Also clears away the older homes that nobody uses.
fn new_home(homes: &Path, lock: &Path, below_home: &Path) -> io::Result<Home> {
    let busy = || io::Error::other("another server is holding its lock");
    let _lock = Lock::take(lock)?.ok_or_else(busy)?;
    create_homes_folder(homes)?;
    let earlier = numbered(homes);
    let number = earlier.last().map_or(1, |(last, _)| u64::from(*last) + 1);
    let folder = homes.join(number.to_string());
    let in_use = Lock::try_take(&folder.join(IN_USE_LOCK))?.ok_or_else(busy)?;
    let user_dir = folder.join(below_home);
    fs::create_dir_all(&user_dir)?;

    for (age, (_, old)) in earlier.iter().rev().enumerate() {
        if !matches!(Lock::try_take(&old.join(IN_USE_LOCK)), Ok(Some(_))) {
            continue;
        }
        // A failure here only costs time or space, and the next launch tries again.
        for cache in RENDERER_CACHES {
            fs::rename(old.join(below_home).join(cache), user_dir.join(cache)).ok();
        }
        if age + 1 >= HOMES_KEPT {
            fs::remove_dir_all(old).ok();
        }
    }
    Ok(Home { folder, _in_use: in_use })
}

/// It may come to hold a copy of the person's data, so it is closed to other users and to git.
fn create_homes_folder(homes: &Path) -> io::Result<()> {
    if homes.is_dir() {
        return Ok(());
    }
    fs::create_dir_all(homes)?;
    #[cfg(unix)]
    fs::set_permissions(homes, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    fs::write(homes.join(".gitignore"), "*\n")
}

/// The homes, oldest first.
fn numbered(homes: &Path) -> Vec<(u32, PathBuf)> {
    let entries = fs::read_dir(homes).into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let mut found: Vec<_> =
        folders.filter_map(|folder| Some((folder.file_name().to_str()?.parse().ok()?, folder.path()))).collect();
    found.sort();
    found
}

/// Links are followed, so that nothing in the copy leads back to the original.
fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let is_cache =
        |entry: &walkdir::DirEntry| entry.depth() == 1 && RENDERER_CACHES.iter().any(|name| entry.file_name() == *name);
    let leads_to_copy = |entry: &walkdir::DirEntry| {
        entry.path_is_symlink() && crate::project::disk::canonical(entry.path()).is_ok_and(|real| to.starts_with(real))
    };
    let entries = WalkDir::new(from).follow_links(true).into_iter();
    for entry in entries.filter_entry(|entry| !is_cache(entry) && !leads_to_copy(entry)) {
        let entry = match entry {
            Ok(entry) => entry,
            // The game has never saved anything, or a link is broken or leads in a circle.
            Err(error) if error.io_error().is_none_or(|error| error.kind() == io::ErrorKind::NotFound) => continue,
            Err(error) => return Err(error.into()),
        };
        let target = to.join(entry.path().strip_prefix(from).map_err(io::Error::other)?);
        if entry.file_type().is_dir() {
            fs::create_dir_all(target)?;
        } else if entry.file_type().is_file() {
            fs::copy(entry.path(), target)?;
        }
    }
    Ok(())
}

/// What [`DATA_HOME_VARIABLE`] holds for the person, or what Godot takes in its place.
fn real_data_home() -> PathBuf {
    if let Some(given) = env::var_os(DATA_HOME_VARIABLE).map(PathBuf::from)
        && given.is_absolute()
    {
        return given;
    }
    let home = env::home_dir().unwrap_or_default();
    match env::consts::OS {
        "windows" => home.join("AppData/Roaming"),
        "macos" => home,
        _ => home.join(".local/share"),
    }
}

/// The way from [`DATA_HOME_VARIABLE`] to `user://`, as Godot's `OS::get_user_data_dir` works it out.
fn below_data_home(project: &Project) -> Result<PathBuf> {
    let settings = project.game_settings()?;
    let text = |name| settings.text(name).unwrap_or_default();
    let name = safe_name(&text("application/config/name").replace(['/', '\\'], "-"));
    let is_custom = settings.get("application/config/use_custom_user_dir").is_some_and(|value| value.to_bool());
    let custom = safe_name(&text("application/config/custom_user_dir_name").replace('\\', "/").replace("..", "-"));

    let (data, godot) = match env::consts::OS {
        "windows" => ("", "Godot"),
        "macos" => ("Library/Application Support", "Godot"),
        _ => ("", "godot"),
    };
    let own = if name.is_empty() {
        format!("{godot}/app_userdata/[unnamed project]")
    } else if !is_custom {
        format!("{godot}/app_userdata/{name}")
    } else if custom.is_empty() {
        name
    } else {
        custom
    };
    Ok(Path::new(data).join(own.trim_start_matches('/')))
}

fn safe_name(name: &str) -> String {
    match name.trim() {
        "." => "dot".into(),
        ".." => "twodots".into(),
        name => name.replace([':', '*', '?', '"', '<', '>', '|'], "-").trim_end_matches('.').into(),
    }
}
