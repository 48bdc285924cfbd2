//! Compares the state log of a recording with that of its replay.

use std::{
    collections::HashMap,
    fmt,
    fs::File,
    io::{self, BufRead, BufReader},
    path::Path,
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::requests::runtime::{LoggedNode, StateChanges};

const MAX_DIFFERENCES: usize = 5;
/// Stands for a property, if a node is in only one of the games.
const EXISTS: &str = "exists";

/// The first frame after which a property had another value in the replay.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Difference {
    /// 0 is before the first frame.
    pub frame: u64,
    /// It may have begun this many frames earlier, if the game is too large to read in each frame.
    pub frames_unread: Option<u64>,
    /// The node's path.
    pub node: String,
    /// The node's class.
    pub class: String,
    /// The node's script.
    pub script: Option<String>,
    /// `exists`, if only one game had the node.
    pub property: String,
    /// Its value as the person played.
    pub recorded: String,
    /// Its value in the replay.
    pub replayed: String,
}

impl Difference {
    pub(super) fn is_of_same_property(&self, other: &Self) -> bool {
        self.node == other.node && self.property == other.property
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { frame, node, property, recorded, replayed, .. } = self;
        match self.frames_unread {
            Some(unread) => write!(out, "between frames {} and {frame}: ", frame.saturating_sub(unread))?,
            None => write!(out, "at frame {frame}: ")?,
        }
        match (property.as_str(), recorded.as_str()) {
            (EXISTS, "true") => write!(out, "{node} was in the recorded game, and not in the replay"),
            (EXISTS, _) => write!(out, "{node} was in the replay, and not in the recorded game"),
            _ => {
                write!(out, "`{property}` of {node} was {recorded} in the recorded game, and {replayed} in the replay")
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Comparison {
    /// The last frame that both logs have, unless the comparison ended at a difference.
    pub frames: u64,
    /// Whether the recording's log goes on after the replay's.
    pub is_replay_shorter: bool,
    /// The earliest first.
    pub differences: Vec<Difference>,
}

/// This blocks.
pub(super) fn compare_files(recorded: &Path, replayed: &Path) -> Comparison {
    compare(read(recorded), read(replayed))
}

/// A log ends at the first line that is not whole. A game that never got ready has none.
fn read(file: &Path) -> impl Iterator<Item = StateChanges> {
    let lines = File::open(file).into_iter().flat_map(|file| BufReader::new(file).lines());
    lines.map_while(io::Result::ok).map_while(|line| serde_json::from_str(&line).ok())
}

fn compare(
    recorded: impl Iterator<Item = StateChanges>,
    mut replayed: impl Iterator<Item = StateChanges>,
) -> Comparison {
    let mut comparison = Comparison::default();
    let mut nodes = Nodes::default();
    for (frame, recorded) in (0..).zip(recorded) {
        let Some(replayed) = replayed.next() else {
            comparison.is_replay_shorter = true;
            break;
        };
        comparison.frames = frame;
        let differences = &mut comparison.differences;
        let are_aligned = nodes.advance(frame, &recorded, &replayed, differences);
        // Once two large games differ, so do the turns of their nodes.
        let take_turns = recorded.frames_per_round.or(replayed.frames_per_round).is_some();
        if !are_aligned || differences.len() >= MAX_DIFFERENCES || (take_turns && !differences.is_empty()) {
            break;
        }
    }
    comparison.differences.truncate(MAX_DIFFERENCES);
    comparison
}

/// A node that both games have.
struct Node {
    logged: LoggedNode,
    /// Each property's value in the recording and in the replay.
    values: HashMap<String, [String; 2]>,
}

#[derive(Default)]
struct Nodes(HashMap<u64, Node>);

impl Nodes {
    /// Adds a frame's new differences. False if the games now have other nodes, whose numbers then mean nothing.
    fn advance(
        &mut self,
        frame: u64,
        recorded: &StateChanges,
        replayed: &StateChanges,
        differences: &mut Vec<Difference>,
    ) -> bool {
        let difference = |node: &LoggedNode, property: &str, [in_recording, in_replay]: [String; 2]| Difference {
            frame,
            frames_unread: recorded.frames_per_round,
            node: node.path.clone(),
            class: node.class.clone(),
            script: Some(node.script.clone()).filter(|script| !script.is_empty()),
            property: property.into(),
            recorded: in_recording,
            replayed: in_replay,
        };
        if let Some((node, was_recorded)) = self.unmatched(recorded, replayed) {
            differences.push(difference(node, EXISTS, [was_recorded, !was_recorded].map(|exists| exists.to_string())));
            return false;
        }
        for logged in &recorded.added {
            self.0.insert(logged.number, Node { logged: logged.clone(), values: HashMap::new() });
        }
        for number in &recorded.removed {
            self.0.remove(number);
        }
        for (side, changes) in [recorded, replayed].into_iter().enumerate() {
            for (number, property, value) in &changes.values {
                if let Some(node) = self.0.get_mut(number) {
                    node.values.entry(property.clone()).or_default()[side].clone_from(value);
                }
            }
        }
        for (number, property, _) in recorded.values.iter().chain(&replayed.values) {
            if differences.len() < MAX_DIFFERENCES
                && let Some(node) = self.0.get(number)
                && let Some(values @ [in_recording, in_replay]) = node.values.get(property)
                && in_recording != in_replay
            {
                let found = difference(&node.logged, property, values.clone());
                if !differences.iter().any(|known| known.is_of_same_property(&found)) {
                    differences.push(found);
                }
            }
        }
        true
    }

    /// A node that only one game has after this frame, and whether that is the recorded game.
    fn unmatched<'a>(
        &'a self,
        recorded: &'a StateChanges,
        replayed: &'a StateChanges,
    ) -> Option<(&'a LoggedNode, bool)> {
        let is_alike =
            |(one, other): &(&LoggedNode, &LoggedNode)| one.class == other.class && one.script == other.script;
        let alike = recorded.added.iter().zip(&replayed.added).take_while(is_alike).count();
        match (recorded.added.get(alike), replayed.added.get(alike)) {
            (Some(node), _) => return Some((node, true)),
            (None, Some(node)) => return Some((node, false)),
            (None, None) if recorded.removed == replayed.removed => return None,
            (None, None) => {}
        }
        let removed_only_from = |one: &StateChanges, other: &StateChanges| {
            let number = one.removed.iter().find(|number| !other.removed.contains(number))?;
            Some(&self.0.get(number)?.logged)
        };
        match removed_only_from(recorded, replayed) {
            Some(node) => Some((node, false)),
            None => Some((removed_only_from(replayed, recorded)?, true)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: &str =
        r#"{"added": [{"number": 0, "path": "/A", "class": "Node", "script": ""}], "values": [[0, "x", "0"]]}"#;

    fn compared(recorded: &[&str], replayed: &[&str]) -> Comparison {
        let log = |lines: &[&str]| {
            Vec::from_iter([START].iter().chain(lines).map(|line| serde_json::from_str(line).unwrap()))
        };
        compare(log(recorded).into_iter(), log(replayed).into_iter())
    }

    #[test]
    fn a_value_that_changes_in_only_one_game_differs_once() {
        let differences =
            compared(&["{}", "{}", "{}"], &["{}", r#"{"values": [[0, "x", "1"]]}"#, r#"{"values": [[0, "x", "2"]]}"#])
                .differences;
        let expected = ["at frame 2: `x` of /A was 0 in the recorded game, and 1 in the replay"];
        assert_eq!(Vec::from_iter(differences.iter().map(Difference::to_string)), expected);
    }

    #[test]
    fn a_node_that_takes_turns_differs_within_its_round() {
        let differences = compared(&["{}", r#"{"removed": [0], "frames_per_round": 2}"#], &["{}", "{}"]).differences;
        assert_eq!(
            differences[0].to_string(),
            "between frames 0 and 2: /A was in the replay, and not in the recorded game"
        );
    }

    #[test]
    fn a_replay_that_ends_early_is_compared_as_far_as_it_goes() {
        let comparison = compared(&["{}", "{}"], &["{}"]);
        assert!(comparison.is_replay_shorter && comparison.differences.is_empty() && comparison.frames == 1);
    }
}
