//! The block in `AGENTS.md`, or in a client's own file, that tells an assistant to use Didi.

use std::{collections::BTreeSet, ops::Range, slice};

use didi_tools::project::Project;

use super::{
    clients::Client,
    files::TextFile,
    report::{Done, Fault, Outcome},
};

const AGENTS: &str = "AGENTS.md";
const BEGIN: &str = "BEGIN didi";
const END: &str = "END didi";

/// Where a client reads a project's instructions.
pub(super) enum Guide {
    None,
    Agents,
    /// A file of its own, which may import `AGENTS.md`.
    Own(&'static str),
    /// The first of these that exists. A new file is made only if none does, because it could hide the person's own.
    FirstOf(&'static [&'static str]),
}

impl Guide {
    fn file(&self, project: &Project) -> Option<&'static str> {
        let name = match self {
            Self::None => return None,
            Self::Agents => AGENTS,
            Self::Own(name) => name,
            Self::FirstOf(names) => names.iter().find(|name| project.root().join(name).is_file()).unwrap_or(&AGENTS),
        };
        Some(if imports_agents(project, name) { AGENTS } else { name })
    }

    fn possible_files(&self) -> &[&'static str] {
        match self {
            Self::None => &[],
            Self::Agents => &[AGENTS],
            Self::Own(name) => slice::from_ref(name),
            Self::FirstOf(names) => names,
        }
    }
}

pub(super) fn write(project: &Project, clients: &[&Client]) -> Outcome {
    let block =
        format!("<!-- {BEGIN}: `didi setup` rewrites this block -->\n{}<!-- {END} -->\n", include_str!("guide.md"));
    let names: BTreeSet<_> = clients.iter().filter_map(|client| client.guide.file(project)).collect();
    let mut changed = Vec::new();
    for name in &names {
        let file = TextFile::read(project.root().join(name))?;
        let mut text = file.text().to_owned();
        let block = file.with_its_line_ends(&block);
        match find_block(&file)? {
            Some(old) => text.replace_range(old, &block),
            None => text += &(file.with_its_line_ends(gap_after(&text)) + &block),
        }
        changed.extend(file.save(&text)?.then_some(*name));
    }
    Ok(match (names.is_empty(), changed.is_empty()) {
        (true, _) => Done::Unchanged("No client that reads one is set up.".into()),
        (_, true) => Done::Unchanged("It is up to date.".into()),
        (_, false) => Done::Changed(format!("Wrote it in {}.", changed.join(" and "))),
    })
}

pub(super) fn remove(project: &Project) -> Outcome {
    let mut changed = Vec::new();
    let mut names: BTreeSet<_> = Client::ALL.into_iter().flat_map(|client| client.guide.possible_files()).collect();
    // `.clinerules` can be a folder.
    names.retain(|name| project.root().join(name).is_file());
    for &name in names {
        let file = TextFile::read(project.root().join(name))?;
        let Some(block) = find_block(&file)? else { continue };
        let above = &file.text()[..block.start];
        let below = &file.text()[block.end..];
        let line_end = file.with_its_line_ends("\n");
        let above = above.strip_suffix(&line_end).filter(|above| above.ends_with('\n')).unwrap_or(above);
        match [above, below].concat() {
            rest if rest.trim().is_empty() => file.remove_or_leave(&rest)?,
            rest => file.save(&rest).map(drop)?,
        }
        changed.push(name);
    }
    Ok(if changed.is_empty() {
        Done::Unchanged("There is none.".into())
    } else {
        Done::Changed(format!("Took it out of {}.", changed.join(" and ")))
    })
}

fn imports_agents(project: &Project, name: &str) -> bool {
    let file = TextFile::read(project.root().join(name));
    file.is_ok_and(|file| file.text().split_whitespace().any(|word| ["@AGENTS.md", "@./AGENTS.md"].contains(&word)))
}

fn gap_after(text: &str) -> &'static str {
    match text.chars().last() {
        None => "",
        Some('\n') => "\n",
        Some(_) => "\n\n",
    }
}

/// From the start of the first marker's line to the end of the second's.
fn find_block(file: &TextFile) -> Outcome<Option<Range<usize>>> {
    let lines_with = |marker: &str| -> Vec<Range<usize>> {
        let mut found = Vec::new();
        let mut start = 0;
        for line in file.text().split_inclusive('\n') {
            let words = line.trim().strip_prefix("<!--").and_then(|comment| comment.trim().strip_prefix(marker));
            if words.is_some_and(|rest| rest.starts_with([' ', ':']) || rest == "-->") {
                found.push(start..start + line.len());
            }
            start += line.len();
        }
        found
    };
    match (&lines_with(BEGIN)[..], &lines_with(END)[..]) {
        ([], []) => Ok(None),
        ([begin], [end]) if begin.start < end.start => Ok(Some(begin.start..end.end)),
        _ => Err(Fault::new(
            format!("{} does not have one `{BEGIN}` and then one `{END}`, so it is left alone.", file.path.display()),
            "Remove the markers and what Didi wrote between them, or add --no-agent-guide.",
        )),
    }
}
