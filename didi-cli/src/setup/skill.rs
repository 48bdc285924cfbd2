//! The agent skill, which teaches an assistant to use Didi from the shell.

use std::collections::BTreeSet;

use didi_tools::project::Project;
use sha2::{Digest, Sha256};

use super::{
    clients::Client,
    files::{self, TextFile},
    report::{Done, Fault, Outcome},
};

const SKILL: &str = include_str!("skill.md");
pub(super) const FOR_CLAUDE_CODE: &str = ".claude/skills/didi/SKILL.md";
pub(super) const FOR_OTHERS: &str = ".agents/skills/didi/SKILL.md";
const PLACES: [&str; 2] = [FOR_CLAUDE_CODE, FOR_OTHERS];
/// The last line starts with this, and has a digest of the rest. That tells an older skill from an edited one.
const STAMP: &str = "<!-- `didi setup` renews this file unless you edit it. Digest: ";

/// Where these clients look for the skill. With no such client, the user may mean any assistant.
pub(super) fn places_for(clients: &[&Client]) -> BTreeSet<&'static str> {
    let places: BTreeSet<_> = clients.iter().filter_map(|client| client.skill).collect();
    if places.is_empty() { PLACES.into() } else { places }
}

/// Where an earlier setup has written the skill, whether or not it has been edited since.
pub(super) fn installed(project: &Project) -> BTreeSet<&'static str> {
    let is_stamped = |place: &&str| read(project, place).is_ok_and(|file| file.text().contains(STAMP));
    PLACES.into_iter().filter(is_stamped).collect()
}

pub(super) fn write(project: &Project, places: &BTreeSet<&'static str>) -> Outcome {
    let skill = stamped(SKILL);
    let mut written = Vec::new();
    let mut edited = Vec::new();
    for &place in places {
        let file = read(project, place)?;
        if !file.text().is_empty() && !is_unedited(&file) {
            edited.push(place);
        } else if file.save(&file.with_its_line_ends(&skill))? {
            written.push(place);
        }
    }
    let done = if written.is_empty() { String::new() } else { format!("Wrote {}. ", written.join(" and ")) };
    if !edited.is_empty() {
        let detail = format!("{done}Left your own text in {}.", edited.join(" and "));
        let fix = "To get Didi's current skill, move that file away and run `didi setup --skill`.";
        return Ok(Done::Doubted(Fault::new(detail, fix)));
    }
    if written.is_empty() {
        return Ok(Done::Unchanged("It is up to date.".into()));
    }
    Ok(Done::Changed(done.trim_end().into()))
}

pub(super) fn remove(project: &Project) -> Outcome {
    let mut removed = Vec::new();
    let mut edited = Vec::new();
    for place in installed(project) {
        let file = read(project, place)?;
        if is_unedited(&file) {
            files::remove(&file.path)?;
            files::prune(&file.path, project.root());
            removed.push(place);
        } else {
            edited.push(place);
        }
    }
    if !edited.is_empty() {
        let detail = format!("Left {}, which you have edited.", edited.join(" and "));
        return Ok(Done::Doubted(Fault::new(detail, "Delete it if you no longer need it.")));
    }
    Ok(Done::Changed(format!("Removed {}.", removed.join(" and "))))
}

fn read(project: &Project, place: &str) -> Outcome<TextFile> {
    TextFile::read(project.root().join(place))
}

/// Git may change the line ends, and that is no edit.
fn stamped(skill: &str) -> String {
    let skill = skill.replace("\r\n", "\n");
    let digest = hex::encode(&Sha256::digest(&skill)[..8]);
    format!("{skill}\n{STAMP}{digest} -->\n")
}

fn is_unedited(file: &TextFile) -> bool {
    let text = file.text().replace("\r\n", "\n");
    text.rsplit_once(&format!("\n{STAMP}")).is_some_and(|(skill, _)| stamped(skill) == text)
}
