//! Guesses why a replay differs, from what happened to the window and from what the scripts call.

use std::{cmp::Reverse, fmt};

use didi_core::{Context, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{compare::Difference, play::Played, replay::Replay};
use crate::{
    format::code::{Kind, Language, Tokens, find_word},
    project::{Project, blocking, paths},
    requests::runtime::{Disturbance, InputKind},
    tools::runtime::records::reach,
};

const MAX_CAUSES: usize = 3;
const MAX_USES_PER_FILE: usize = 64;
/// A game reacts to a lost focus at once, or else not at all.
const FRAMES_TO_REACT: u64 = 2;

/// Something that can make a replay differ.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct LikelyCause {
    /// The script that does it.
    pub file: Option<String>,
    /// From 1.
    pub line: Option<usize>,
    /// What it is, and what to do instead.
    pub reason: String,
}

impl fmt::Display for LikelyCause {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((file, line)) = self.file.as_ref().zip(self.line) {
            write!(out, "{file}:{line}: ")?;
        }
        out.write_str(&self.reason)
    }
}

/// What a script may do that no replay repeats.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Hazard {
    Clock,
    Generator,
    Randomize,
    Sound,
    Thread,
    Network,
    Pointer,
    Joypads,
    OwnInput,
}

impl Hazard {
    /// A name in C# is that of GDScript without its underscores, in another case.
    fn named(word: &str) -> Option<Self> {
        Some(match word.replace('_', "").to_ascii_lowercase().as_str() {
            "getticksmsec" | "getticksusec" | "getframespersecond" | "getmonitor" | "getlastmousevelocity" => {
                Self::Clock
            }
            name if name.starts_with("get") && name.ends_with("fromsystem") => Self::Clock,
            "randomnumbergenerator" => Self::Generator,
            "randomize" => Self::Randomize,
            "getplaybackposition" => Self::Sound,
            "thread" | "workerthreadpool" | "loadthreadedrequest" => Self::Thread,
            "httprequest" | "httpclient" | "enetmultiplayerpeer" | "websocketpeer" => Self::Network,
            "getmouseposition" | "getglobalmouseposition" | "getlocalmouseposition" => Self::Pointer,
            "getconnectedjoypads" | "getjoyname" => Self::Joypads,
            "parseinputevent" => Self::OwnInput,
            _ => return None,
        })
    }

    fn explanation(self) -> &'static str {
        match self {
            Self::Clock => "depends on real time. Add up `delta` instead.",
            Self::Generator => "seeds itself anew in each run. Set its `seed` to `randi()`.",
            Self::Randomize => "throws the seed away. Remove the call.",
            Self::Sound => "follows a sound, which plays in real time. Use a `Timer`.",
            Self::Thread => "finishes its work in a frame that varies. Wait for it within one frame.",
            Self::Network => "gets its answers in frames that vary.",
            Self::Pointer => {
                "asks the desktop, where the mouse may have moved on since the last event. \
                 Keep the position of the last mouse event in `_input` instead."
            }
            Self::Joypads => "finds no joypad in a replay, which has only its events.",
            Self::OwnInput => {
                "sends an event that is recorded too, so a replay gets it twice. \
                 Send an `InputEventAction`, or use `Viewport.push_input`."
            }
        }
    }
}

/// The likeliest first.
pub(super) async fn find(cx: &Context, played: &Played, replay: &Replay) -> Result<Vec<LikelyCause>> {
    let first = replay.comparison.differences.first().cloned();
    let frame = first.as_ref().map_or(replay.comparison.frames, |first| first.frame);
    let reasons = [sound(&replay.comparison.differences, frame), disturbance(played, first.as_ref(), frame)];
    let mut causes =
        Vec::from_iter(reasons.into_iter().flatten().map(|reason| LikelyCause { file: None, line: None, reason }));

    // The first motion only says where the mouse is.
    let motions =
        played.tape.events.iter().filter(|(at, event)| *at <= frame && event.r#type == InputKind::MouseMotion);
    let ruled_out = if motions.count() > 1 { None } else { Some(Hazard::Pointer) };
    let scene = replay.report.scene_path.clone();
    causes.extend(blocking(cx, move |project| Ok(in_scripts(project, scene, first.as_ref(), ruled_out))).await?);
    causes.truncate(MAX_CAUSES);
    Ok(causes)
}

/// A sound that ended in another frame, at once with the first difference.
fn sound(differences: &[Difference], frame: u64) -> Option<String> {
    let is_sound = |found: &&Difference| found.frame == frame && found.class.starts_with("AudioStreamPlayer");
    let node = &differences.iter().find(is_sound)?.node;
    Some(format!("{node} plays in real time, so its `finished` comes in a frame that varies. Use a `Timer`."))
}

/// The last thing that the desktop did to the game up to `frame`, if it may still have had an effect.
fn disturbance(played: &Played, first: Option<&Difference>, frame: u64) -> Option<String> {
    let reaction = FRAMES_TO_REACT + first.and_then(|first| first.frames_unread).unwrap_or(0);
    let mut earlier = played.tape.disturbances.iter().rev().filter(|(at, _)| *at <= frame);
    earlier.find_map(|(at, disturbance)| match disturbance {
        Disturbance::FocusLost if at + reaction < frame => None,
        Disturbance::FocusLost => {
            Some(format!("The window lost the focus after frame {at}. Record again, and stay in the window."))
        }
        Disturbance::Resized => {
            Some(format!("The window's size changed after frame {at}. Record again, and leave the size as it is."))
        }
        Disturbance::OtherInput(class) => {
            Some(format!("The game got an {class} after frame {at}, which a scenario cannot hold."))
        }
    })
}

/// The lines of the script of the node that differs come first, and of those the ones that name its property.
fn in_scripts(
    project: &Project,
    scene: String,
    first: Option<&Difference>,
    ruled_out: Option<Hazard>,
) -> Vec<LikelyCause> {
    let own_script = first.and_then(|first| first.script.clone());
    let roots = Vec::from_iter([scene].into_iter().chain(own_script.clone()));
    let mut ranked = Vec::new();
    for file in reach(&project.index(), &roots) {
        let language = match &*paths::extension(&file) {
            "gd" if !file.starts_with("res://addons/didi/") => Language::GdScript,
            "cs" => Language::CSharp,
            _ => continue,
        };
        let Ok(source) = project.read(&file) else { continue };
        let uses = hazards(&source, language).into_iter().filter(|found| Some(found.hazard) != ruled_out);
        for Use { hazard, word, line } in uses {
            let text = source.lines().nth(line - 1).unwrap_or_default();
            let names_property = first.is_some_and(|first| find_word(text, &first.property).next().is_some());
            let rank = (own_script.as_ref() == Some(&file), names_property, !file.starts_with("res://addons/"));
            let reason = format!("`{word}` {}", hazard.explanation());
            ranked.push((rank, LikelyCause { file: Some(file.clone()), line: Some(line), reason }));
        }
    }
    ranked.sort_by_key(|(rank, _)| Reverse(*rank));
    ranked.into_iter().map(|(_, cause)| cause).collect()
}

/// A word of a script that is a hazard.
struct Use<'a> {
    hazard: Hazard,
    word: &'a str,
    line: usize,
}

fn hazards(source: &str, language: Language) -> Vec<Use<'_>> {
    let tokens = Tokens::new(source, language);
    let sets_seed = (0..tokens.all.len()).any(|at| {
        tokens.near(at, -1) == "." && tokens.near(at, 0).eq_ignore_ascii_case("seed") && tokens.near(at, 1) == "="
    });
    let mut uses = Vec::new();
    for (at, token) in tokens.all.iter().enumerate().filter(|(_, token)| token.kind == Kind::Word) {
        let Some(hazard) = Hazard::named(token.text) else { continue };
        // A class that only names a type does nothing.
        let is_used = matches!(tokens.near(at, 1), "(" | ".");
        if is_used && !(hazard == Hazard::Generator && sets_seed) && uses.len() < MAX_USES_PER_FILE {
            uses.push(Use { hazard, word: token.text, line: source[..token.start].matches('\n').count() + 1 });
        }
    }
    uses
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(source: &str, language: Language) -> Vec<(usize, Hazard)> {
        hazards(source, language).into_iter().map(|found| (found.line, found.hazard)).collect()
    }

    #[test]
    fn calls_are_hazards_and_comments_types_and_seeded_generators_are_not() {
        let source = "# randomize()\nvar rng: RandomNumberGenerator\nvar a = RandomNumberGenerator.new()\nvar b = Time.get_ticks_msec()\n";
        assert_eq!(found(source, Language::GdScript), [(3, Hazard::Generator), (4, Hazard::Clock)]);
        assert_eq!(found(&format!("{source}func f(): a.seed = 1"), Language::GdScript), [(4, Hazard::Clock)]);
        assert_eq!(found("var t = Time.GetUnixTimeFromSystem();", Language::CSharp), [(1, Hazard::Clock)]);
    }
}
