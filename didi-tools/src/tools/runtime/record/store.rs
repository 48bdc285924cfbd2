//! Keeps a tape in the project until its scenario is saved, so that not even the server's end loses it.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader},
    path::{Path, PathBuf},
    time::Duration,
};

use didi_core::{Context, Error, Result};
use serde::{Deserialize, Serialize};

use super::tape::Tape;
use crate::{
    files::{self, Change, Draft},
    project::{
        blocking,
        store::{Lock, unix_ms},
    },
    requests::refusals::not_writable,
    tools::runtime::scenario::{FILE_SUFFIX, Scenario, saved::SaveScenario},
};

const FOLDER: &str = "res://.didi/recordings";
const TAPE_EXTENSION: &str = "tape";
const LOCK_EXTENSION: &str = "lock";

/// Saves a scenario. If its path is taken, and is not to be overwritten, the name gets a number.
#[derive(Clone)]
pub(super) struct SaveRecording(pub SaveScenario);

impl Change for SaveRecording {
    type Outcome = String;

    fn draft(&self, draft: &mut Draft) -> Result<String> {
        let SaveScenario { scenario, path, overwrite } = &self.0;
        let wanted = draft.project.writable(path, "save_path")?;
        let mut path = wanted.clone();
        let mut number = 1;
        while !overwrite && draft.project.on_disk(&path).exists() {
            number += 1;
            path = format!("{}_{number}{FILE_SUFFIX}", wanted.trim_end_matches(FILE_SUFFIX));
        }
        draft.create(&path, to_text(scenario)?, *overwrite).map(|_| path)
    }
}

/// Indented JSON with each event on one line, since a recording has thousands of them.
fn to_text(scenario: &Scenario) -> Result<String> {
    const EVENT_INDENT: usize = 8;
    let indented = serde_json::to_string_pretty(scenario).map_err(Error::internal)?;
    let mut text = String::new();
    for line in indented.lines() {
        let content = line.trim_start();
        let indent = line.len() - content.len();
        let continues_event = indent > EVENT_INDENT || (indent == EVENT_INDENT && content.starts_with('}'));
        if continues_event {
            text.pop();
            text.push(' ');
        }
        text += if continues_event { content } else { line };
        text.push('\n');
    }
    Ok(text)
}

/// A tape's first line, which the server writes.
#[derive(Serialize, Deserialize)]
struct Label {
    outline: Scenario,
    save_path: String,
}

/// A tape that no other server touches while this lives.
pub(super) struct StoredTape {
    file: PathBuf,
    lock: Lock,
}

impl StoredTape {
    /// `saving` has the scenario without its input.
    pub(super) async fn create(cx: &Context, saving: &SaveScenario) -> Result<Self> {
        let label = Label { outline: saving.scenario.clone(), save_path: saving.path.clone() };
        let label = serde_json::to_string(&label).map_err(Error::internal)? + "\n";
        blocking(cx, move |project| {
            let name = format!("{}-{}.{TAPE_EXTENSION}", unix_ms(), std::process::id());
            let file = project.stored(FOLDER)?.join(name);
            let create = || {
                let stored = Self::claim(file)?.ok_or_else(|| io::Error::other("another recording has its name"))?;
                fs::write(&stored.file, label).map(|()| stored)
            };
            create().map_err(|error: io::Error| not_writable(FOLDER, error))
        })
        .await
    }

    /// Nothing, if it is in use.
    fn claim(file: PathBuf) -> io::Result<Option<Self>> {
        Ok(Lock::try_take(&file.with_extension(LOCK_EXTENSION))?.map(|lock| Self { file, lock }))
    }

    pub(super) fn file(&self) -> &Path {
        &self.file
    }

    pub(super) async fn read(&self, cx: &Context) -> Result<Tape> {
        self.read_with_label(cx).await.map(|(_, tape)| tape)
    }

    async fn read_with_label(&self, cx: &Context) -> Result<(Label, Tape)> {
        let file = self.file.clone();
        blocking(cx, move |_| {
            let mut lines =
                BufReader::new(File::open(file).map_err(Error::internal)?).lines().map_while(io::Result::ok);
            let label = serde_json::from_str(&lines.next().unwrap_or_default()).map_err(Error::internal)?;
            Ok((label, Tape::read(lines)))
        })
        .await
    }

    /// Gives the scenario's path. The tape goes only once that is written.
    pub(super) async fn save(self, cx: &Context, saving: &SaveRecording) -> Result<String> {
        let kept = format!("The input is kept in {FOLDER}. The next recording saves it as a scenario first.");
        let (path, _) = files::commit(cx, saving).await.map_err(|error| error.with("recording", kept))?;
        self.remove();
        Ok(path)
    }

    /// Nothing, if it has no input.
    async fn recover(self, cx: &Context) -> Result<Option<String>> {
        let (Label { outline, save_path }, tape) = self.read_with_label(cx).await?;
        let mut saved_to = None;
        if !tape.events.is_empty() {
            let scenario = tape.to_scenario(&outline, Duration::ZERO);
            let path = format!("{}_recovered{FILE_SUFFIX}", save_path.trim_end_matches(FILE_SUFFIX));
            let saving = SaveRecording(SaveScenario { scenario, path, overwrite: false });
            saved_to = Some(files::commit_aside(cx, &saving).await?.0);
        }
        self.remove();
        Ok(saved_to)
    }

    fn remove(self) {
        fs::remove_file(&self.file).ok();
        drop(self.lock);
        fs::remove_file(self.file.with_extension(LOCK_EXTENSION)).ok();
    }
}

/// Saves the tapes that earlier recordings have left, and gives their scenarios' paths. One that cannot be saved stays.
pub(super) async fn recover(cx: &Context) -> Vec<String> {
    let abandoned = blocking(cx, |project| {
        let files = fs::read_dir(project.stored(FOLDER)?).into_iter().flatten().flatten().map(|entry| entry.path());
        let tapes = files.filter(|file| file.extension().is_some_and(|extension| extension == TAPE_EXTENSION));
        Ok(Vec::from_iter(tapes.filter_map(|file| StoredTape::claim(file).ok().flatten())))
    });
    let mut paths = Vec::new();
    for stored in abandoned.await.unwrap_or_default() {
        match stored.recover(cx).await {
            Ok(path) => paths.extend(path),
            Err(error) => tracing::warn!("an earlier recording in {FOLDER} cannot be saved: {error}"),
        }
    }
    paths
}
