//! Keeps the server's tools as the folder's scripts declare them.

use std::{collections::BTreeMap, time::SystemTime};

use didi_core::{BuildError, DynamicTools, ToolSource, async_trait};
use tokio::sync::Mutex;

use super::{
    check::{self, Check},
    problem::{Flaw, Problem},
    reader::{self, Function},
    scope::{Consulted, Scope},
    tool,
};
use crate::{
    project::{
        Project,
        index::{Listing, Stamp},
        off_thread, paths,
    },
    requests::gdscript_tools::FOLDER,
};

const MAX_TOOLS: usize = 200;

pub(crate) struct Source {
    project: Project,
    last: Mutex<Option<Survey>>,
}

/// What the folder held at one moment.
#[derive(Clone)]
struct Survey {
    folder: Folder,
    outcomes: Vec<Result<Function, Problem>>,
    /// The files that the outcomes come from. None, if one could change unnoticed.
    stamps: Option<BTreeMap<String, Option<Stamp>>>,
}

#[derive(Clone, PartialEq)]
struct Folder {
    scripts: Vec<String>,
    left_out: Vec<Problem>,
}

impl Source {
    pub(crate) fn new(project: Project) -> Self {
        Self { project, last: Mutex::default() }
    }
}

#[async_trait]
impl ToolSource for Source {
    async fn refresh(&self, tools: &mut DynamicTools<'_>) {
        let mut last = self.last.lock().await;
        let project = self.project.clone();
        let known = last.as_ref().and_then(|last| Some((last.folder.clone(), last.stamps.clone()?)));
        let survey = off_thread(move || {
            let folder = Folder::list(&project);
            let is_current = known.is_some_and(|(listed, stamps)| {
                listed == folder && stamps.iter().all(|(path, then)| stamp(&project, path) == *then)
            });
            (!is_current).then(|| Survey::read(&project, folder))
        });
        let Ok(Some(survey)) = survey.await else { return };
        if last.as_ref().is_none_or(|last| (&last.folder, &last.outcomes) != (&survey.folder, &survey.outcomes)) {
            survey.publish(tools);
        }
        *last = Some(survey);
    }
}

fn stamp(project: &Project, path: &str) -> Option<Stamp> {
    Stamp::at(&project.on_disk(path))
}

impl Folder {
    fn list(project: &Project) -> Self {
        let Listing { files, unlisted } =
            Listing::of(project.root(), FOLDER, &|path, _| path.ends_with(".gd").then_some(path));
        let unreadable = unlisted.unreadable_folders.iter().filter(|folder| project.on_disk(folder).exists());
        let reasons =
            (unlisted.links.iter().map(|path| (path, "Links are not followed.", "Put the file itself here.")))
                .chain(unlisted.undecodable.iter().map(|path| (path, "Its name is not UTF-8.", "Rename it.")))
                .chain(unreadable.map(|path| (path, "It cannot be listed.", "Check its permissions.")));
        let left_out = reasons.map(|(path, message, fix)| Flaw::new(message, fix).at(path, 1, Vec::new())).collect();
        Self { scripts: files, left_out }
    }
}

impl Survey {
    fn read(project: &Project, folder: Folder) -> Self {
        let started = SystemTime::now();
        let scope = Scope::new(project);
        let read = |path: &String| match project.try_read(path) {
            Ok(source) => reader::read(path, &source, &scope),
            Err(fault) => {
                let flaw = Flaw::new(format!("{}.", fault.detail), "Save it as UTF-8 text that can be read.");
                vec![Err(flaw.at(path, fault.line, Vec::new()))]
            }
        };
        let is_helper = |path: &&String| paths::name_of(path).starts_with('_');
        let outcomes = folder.scripts.iter().filter(|path| !is_helper(path)).flat_map(read).collect();

        let Consulted { files, has_unknowns } = scope.into_consulted();
        let stamps = folder.scripts.iter().chain(&files).map(|path| (path.clone(), stamp(project, path)));
        let is_settled =
            |stamps: &BTreeMap<_, Option<Stamp>>| stamps.values().flatten().all(|it| it.is_settled(started));
        let stamps = Some(stamps.collect()).filter(|stamps| !has_unknowns && is_settled(stamps));
        Self { folder, outcomes, stamps }
    }

    fn publish(&self, tools: &mut DynamicTools<'_>) {
        tools.clear();
        let mut offered = Vec::new();
        let mut problems = self.folder.left_out.clone();
        for outcome in self.outcomes.iter().cloned() {
            let added = outcome.and_then(|function| match offer(tools, &function, &offered) {
                Ok(()) => Ok(function),
                Err(flaw) => Err(flaw.at(&function.script_path, function.line, vec![function.name])),
            });
            match added {
                Ok(function) => offered.push(function),
                Err(problem) => problems.push(problem),
            }
        }
        for problem in &problems {
            tracing::warn!("{problem}");
            problem.tools.iter().for_each(|name| tools.withhold(name, problem.refusal()));
        }
        if let Err(error) = (Check { scripts: self.folder.scripts.clone(), offered, problems }).add_to(tools) {
            tracing::warn!("{error}");
        }
    }
}

fn offer(tools: &mut DynamicTools<'_>, function: &Function, offered: &[Function]) -> Result<(), Flaw> {
    let name = &function.name;
    let taken = |by: &str| Flaw::new(format!("The name `{name}` is taken by {by}."), "Rename the function.");
    if let Some(first) = offered.iter().find(|other| other.name == *name) {
        return Err(taken(&format!("{}:{}", first.script_path, first.line)));
    }
    if name == check::NAME {
        return Err(taken("one of the server's tools"));
    }
    if offered.len() == MAX_TOOLS {
        return Err(Flaw::new(format!("A project can have {MAX_TOOLS} tools."), "Remove some, or merge them."));
    }
    tool::add(tools, function).map_err(|error| match error {
        BuildError::Duplicate(_) => taken("one of the server's tools"),
        other => Flaw::new(format!("{other}."), "Change the function's head."),
    })
}
