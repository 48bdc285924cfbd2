//! The last net under a move or a deletion: a plain search for the old path.

use rayon::prelude::*;
use regex::Regex;

use crate::{
    analysis::uses::{Use, UseKind},
    code::is_word_character,
    files::Draft,
    index::{FileKind, Index, ReferenceKind},
    project::paths,
};

/// Files of data, whose paths only the game's own code can tell from other text.
const DATA_EXTENSIONS: [&str; 8] = ["csv", "tsv", "txt", "xml", "yaml", "yml", "toml", "ini"];
const MAX_IN_A_FILE: usize = 20;

/// Where `path` will still be spelt out, with or without its scheme, in the files that `stay`.
pub fn remaining(draft: &Draft, index: &Index, path: &str, stay: impl Fn(&str) -> bool + Sync) -> Vec<Use> {
    let spelt = regex::escape(&path[paths::ROOT.len()..]).replace('/', r"\\?/");
    let ending = if draft.project.on_disk(path).is_dir() { r"\\?/" } else { r"\b{end-half}" };
    let Ok(pattern) = Regex::new(&(spelt + ending)) else { return Vec::new() };
    let is_searched = |path: &str| match FileKind::of(path) {
        FileKind::Import => false,
        kind => kind.is_text() || DATA_EXTENSIONS.contains(&&*paths::extension(path)),
    };
    let files: Vec<_> = index.files().map(|file| &file.path).filter(|file| is_searched(file) && stay(file)).collect();
    let in_file = |file: &String| {
        let text = draft.as_drafted(file);
        let starts_path = |at: &usize| {
            let before = &text[..*at];
            before.ends_with("://")
                || before.ends_with(r":\/\/")
                || !before.ends_with(|last| is_word_character(last) || "/-.$%".contains(last))
        };
        let sites = pattern.find_iter(&text).map(|found| found.start()).filter(starts_path);
        Use::of_sites(file, &text, sites.map(|at| (at, UseKind::File(ReferenceKind::PathLiteral))), MAX_IN_A_FILE)
    };
    files.into_par_iter().flat_map_iter(in_file).collect()
}
