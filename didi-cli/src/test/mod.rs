//! `didi test`.

mod case;
mod html;
mod junit;
mod runner;
mod shrink;

use std::{
    fs,
    num::NonZeroUsize,
    path::{Path, PathBuf},
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use didi_tools::{SCENARIO_SUFFIX, project::Project};
use futures::{StreamExt, stream};

use self::runner::Runner;
use crate::{
    Exit,
    app::App,
    args::{Options, surrounding_project},
    print,
};

#[derive(clap::Args)]
#[command(after_help = "Exit codes: 0 all passed, 1 some did not, 2 none could be run.")]
pub(crate) struct Test {
    /// Only the *.scenario.json files whose paths hold one of these
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
    /// How many to run at once [default: the number of cores]
    #[arg(short, long)]
    jobs: Option<NonZeroUsize>,
    /// Write a JUnit report here
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write a page here that explains each failure
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Save a short scenario that fails in the same way beside each one that fails
    #[arg(long)]
    shrink: bool,
    /// Where the screenshots of failures go [default: .didi/screenshots]
    #[arg(long, value_name = "DIR")]
    screenshots: Option<PathBuf>,
}

pub(crate) fn run(options: &Options, test: &Test) -> Result<Exit> {
    let project =
        options.named_project()?.or_else(surrounding_project).context("name the Godot project with --project <DIR>")?;
    let wanted = Vec::from_iter(test.filters.iter().map(|filter| as_in_project(&project, filter)));
    let mut paths =
        Vec::from_iter(project.scenario_files().iter().map(|path| path.trim_start_matches("res://").to_owned()));
    paths.retain(|path| wanted.is_empty() || wanted.iter().any(|filter| path.contains(filter)));
    ensure!(!paths.is_empty(), "no such *{SCENARIO_SUFFIX} file is in {}", project.root().display());

    let screenshots = test.screenshots.clone().unwrap_or_else(|| project.root().join(".didi/screenshots"));
    let runner = Runner { options, test, project: &project, screenshots };
    let started = Instant::now();
    let jobs = test.jobs.or(std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    let cases =
        stream::iter(&paths).map(|path| runner.run(path)).buffer_unordered(jobs).enumerate().map(|(done, case)| {
            print(format_args!("[{}/{}] {case}", done + 1, paths.len())).ok();
            case
        });
    let Some(mut cases) = App::new(options, None)?.run(cases.collect::<Vec<_>>())? else { return Ok(Exit::Usage) };
    cases.sort_by(|one, other| one.path.cmp(&other.path));
    if let Some(file) = &test.junit {
        write(file, junit::report(&cases)?.as_bytes())?;
    }
    if let Some(file) = &test.html {
        write(file, html::report(&project, &cases, started.elapsed()).as_bytes())?;
        print(format_args!("Report: {}\n", file.display()))?;
    }
    let failed = cases.iter().filter(|case| case.failure.is_some()).count();
    print(format_args!(
        "\n{} passed, {failed} failed in {:.1} s\n",
        cases.len() - failed,
        started.elapsed().as_secs_f64()
    ))?;
    Ok(if failed == 0 { Exit::Success } else { Exit::Failed })
}

/// A filter may be a path as the shell completes it.
fn as_in_project(project: &Project, filter: &str) -> String {
    let inside = dunce::canonicalize(filter)
        .ok()
        .and_then(|path| Some(path.strip_prefix(project.root()).ok()?.to_string_lossy().into_owned()));
    inside.as_deref().unwrap_or(filter).trim_start_matches("res://").replace('\\', "/")
}

fn write(file: &Path, content: &[u8]) -> Result<()> {
    file.parent()
        .map(fs::create_dir_all)
        .transpose()
        .and_then(|_| fs::write(file, content))
        .with_context(|| format!("cannot write {}", file.display()))
}
