//! A client's config file, and our entry in it.

use std::{
    fmt::Display,
    path::{Path, PathBuf},
};

use didi_tools::project::Project;

use super::{
    Client, Entry, Wanted,
    entry::GODOT_VARIABLE,
    json::{Json, Shape},
    place::{Place, Target},
    toml::Toml,
};
use crate::setup::{
    chosen_godot,
    files::{self, TextFile},
    report::{Done, Fault, Outcome},
};

const NAME: &str = "didi";

pub(super) enum Format {
    Json(Shape),
    Toml,
}

/// A config's text, which can be changed without losing its comments or layout.
pub(super) trait Document: Display {
    fn server_names(&self) -> Vec<String>;
    fn server(&self, name: &str) -> Option<serde_json::Value>;
    /// Adds the entry, or changes what differs from the one that was read. Its lists are never shorter.
    fn put(&mut self, name: &str, entry: &Entry);
    /// Removes the entry, and the list of servers if nothing else is in it.
    fn remove(&mut self, name: &str);
}

pub(crate) struct Config<'a> {
    pub place: Place<'a>,
    file: TextFile,
    document: Box<dyn Document>,
}

fn parse(client: &'static Client, text: &str) -> Result<Box<dyn Document>, String> {
    Ok(match &client.format {
        Format::Json(shape) => Box::new(Json::parse(text, shape, client.timeout)?),
        Format::Toml => Box::new(Toml::parse(text, client.timeout)?),
    })
}

fn unreadable(path: &Path, why: impl Display) -> Fault {
    let detail = format!("{} cannot be understood, and is left as it is: {why}.", path.display());
    Fault::new(detail, "Correct the file or move it away, and run `didi setup`.")
}

impl<'a> Config<'a> {
    pub(crate) fn open(client: &'static Client, project: &'a Project) -> Outcome<Self> {
        Self::at(client, project, client.config_path(project)?)
    }

    pub(crate) fn at(client: &'static Client, project: &'a Project, path: PathBuf) -> Outcome<Self> {
        let file = TextFile::read(path)?;
        let document = parse(client, file.text()).map_err(|why| unreadable(&file.path, why))?;
        Ok(Self { place: Place { client, project }, file, document })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.file.path
    }

    /// The entry that serves the project under any name, or else the one named `didi`.
    fn named_entry(&self) -> Outcome<Option<(String, Entry)>> {
        let read = |name: &str| self.document.server(name).map(Entry::read);
        let entries = self.document.server_names().into_iter().filter_map(|name| Some((read(&name)?.ok()?, name)));
        let serving = entries.filter(|(entry, _)| entry.starts_didi() && self.is_for_the_project(entry));
        if let Some((entry, name)) = serving.max_by_key(|(_, name)| name == NAME) {
            return Ok(Some((name, entry)));
        }
        let entry = read(NAME).transpose();
        let entry = entry.map_err(|why| unreadable(self.path(), format_args!("in its `{NAME}` entry, {why}")))?;
        Ok(entry.map(|entry| (NAME.into(), entry)))
    }

    fn is_for_the_project(&self, entry: &Entry) -> bool {
        entry.project().is_some_and(|folder| self.place.may_be_the_project(folder))
    }

    /// This project's entry. A user-wide config may hold another's.
    pub(crate) fn entry(&self) -> Outcome<Option<Entry>> {
        Ok(self.named_entry()?.map(|(_, entry)| entry).filter(|entry| !self.is_for_another_project(entry)))
    }

    fn is_for_another_project(&self, entry: &Entry) -> bool {
        let is_another =
            |folder| matches!(self.place.project(folder), Target::At(root) if root != self.place.project.root());
        self.place.client.is_user_wide() && entry.project().is_some_and(is_another)
    }

    /// Whether its entry names this very project, so that changing it unasked can surprise nobody.
    pub(crate) fn serves_the_project(&self) -> bool {
        self.entry().ok().flatten().is_some_and(|entry| self.is_for_the_project(&entry))
    }

    /// Whether a config has an entry for the project, or is in the project and may hide one.
    pub(crate) fn may_serve(client: &Client, opened: Outcome<Self>) -> bool {
        if client.is_user_wide() {
            return opened.is_ok_and(|config| config.serves_the_project());
        }
        !matches!(opened.and_then(|config| config.entry()), Ok(None))
    }

    pub(crate) fn write(mut self, wanted: &Wanted<'_>) -> Outcome {
        let client = self.place.client;
        let path = self.path().display().to_string();
        let (name, old) = self.named_entry()?.unzip();
        let name = name.as_deref().unwrap_or(NAME);
        if old.as_ref().is_some_and(|old| !old.starts_didi()) {
            return Ok(Done::Unchanged(format!("{path} reaches Didi in a way of your own, which is left as it is.")));
        }
        let mut new = old.clone().unwrap_or_default().updated(client, wanted)?;
        new.options().map_err(|why| self.bad_arguments(&why))?;
        let adoption = match new.take_personal_godot(self.place) {
            Some(_) if wanted.godot.is_some() => Some(Done::Changed("Your Godot replaces its GODOT_BIN.".into())),
            Some(godot) => Some(chosen_godot::adopt(wanted.project, &godot)?),
            None => None,
        };
        if old.as_ref() == Some(&new) {
            let unchanged = || Done::Unchanged(format!("{path} is up to date."));
            return Ok(self.why_refused().map_or_else(unchanged, Done::Doubted));
        }
        self.document.put(name, &new);
        self.save()?;
        let before = old.as_ref().filter(|old| self.is_for_another_project(old)).and_then(Entry::project);
        let before = before.map(|folder| format!(" It served {folder} until now.")).unwrap_or_default();
        let (of_godot, godot_fix) = match adoption {
            Some(Done::Doubted(Fault { detail, fix })) => (format!(" {detail}"), Some(fix)),
            Some(Done::Changed(detail)) => (format!(" {detail}"), None),
            _ => (String::new(), None),
        };
        if let Some(Fault { detail, fix }) = self.why_refused() {
            let fixes: Vec<_> = [fix].into_iter().chain(godot_fix).collect();
            let detail = format!("Wrote the entry.{before}{of_godot} {detail}");
            return Ok(Done::Doubted(Fault::new(detail, fixes.join(" "))));
        }
        let detail = format!("Wrote {path}.{before}{of_godot} {}", client.next_move);
        Ok(match godot_fix {
            Some(fix) => Done::Doubted(Fault::new(detail, fix)),
            None => Done::Changed(detail),
        })
    }

    /// Says what it did, if there was an entry.
    pub(crate) fn remove(mut self) -> Outcome<Option<String>> {
        let path = self.path().display().to_string();
        let Some((name, _)) = self.named_entry()?.filter(|(_, entry)| !self.is_for_another_project(entry)) else {
            return Ok(None);
        };
        self.document.remove(&name);
        let rest = self.document.to_string();
        if is_bare(&rest) && !self.place.client.is_user_wide() {
            self.file.remove_or_leave(&rest)?;
            files::prune(self.path(), self.place.project.root());
            return Ok(Some(format!("Removed {path}.")));
        }
        self.save().map(|()| Some(format!("Took the entry out of {path}.")))
    }

    /// A config with our entry alone, since another server's may hold a secret.
    pub(crate) fn sample(client: &'static Client, wanted: &Wanted<'_>) -> Outcome<String> {
        let old = Config::open(client, wanted.project).and_then(|config| config.entry()).ok().flatten();
        let mut old = old.filter(Entry::starts_didi).unwrap_or_default();
        // So may a variable of the person's.
        old.env.retain(|name, _| name == GODOT_VARIABLE);
        old.take_personal_godot(Place { client, project: wanted.project });
        let mut document = parse(client, "").map_err(didi_core::Error::internal)?;
        document.put(NAME, &old.updated(client, wanted)?);
        Ok(document.to_string())
    }

    pub(crate) fn bad_arguments(&self, why: &str) -> Fault {
        let detail = format!("Didi would refuse the arguments in {}: {why}.", self.path().display());
        Fault::new(detail, "Correct the entry's `args`, or remove the entry and run `didi setup`.")
    }

    /// Why the client will not read a file that Didi can.
    pub(crate) fn why_refused(&self) -> Option<Fault> {
        let client = self.place.client;
        let what = client.refuses.iter().find(|extra| extra.is_in(&self.file))?;
        let detail = format!("{} has {what}, which {} does not accept.", self.path().display(), client.title());
        Some(Fault::new(detail, "Save it as plain JSON, in UTF-8 without a byte order mark."))
    }

    fn save(&self) -> Outcome<()> {
        self.file.save(&self.file.with_its_line_ends(&self.document.to_string())).map(drop)
    }
}

/// Whether a text holds nothing but an empty object, not even a comment.
pub(super) fn is_bare(text: &str) -> bool {
    text.chars().all(|character| character.is_whitespace() || "{}".contains(character))
}
