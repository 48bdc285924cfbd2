//! Following values and signals from frame to frame.

use didi_core::{Error, Op, Policy, Read, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::{IN_GAME, Moment};
use crate::format::{expression, names::Name};

/// An expression or a signal to follow. A string stands for an expression.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
// This makes the derived functions inherent, so that the implementations below can add the short form.
#[serde(remote = "Self")]
#[schemars(!remote, extend("type" = ["string", "object"], "additionalProperties" = false))]
pub struct TraceItem {
    /// As eval_gdscript takes it.
    pub expression: Option<String>,
    /// A signal of `context_node`, or one with its owner: $Player.hit.
    pub signal: Option<String>,
    /// Its `node`.
    pub context_node: Option<String>,
    /// What to call it.
    pub name: Option<Name>,
}

impl TraceItem {
    /// The most items in one trace.
    pub const MAX_COUNT: usize = 32;

    /// The item that follows `expression`.
    pub fn of(expression: &str) -> Self {
        Self { expression: Some(expression.into()), ..Self::default() }
    }

    /// Its expression, or else its signal.
    pub fn source(&self) -> &str {
        self.expression.as_deref().or(self.signal.as_deref()).unwrap_or_default()
    }

    /// What the answer calls it.
    pub fn title(&self) -> String {
        match (&self.name, self.context_node.as_deref()) {
            (Some(name), _) => name.to_string(),
            (None, None | Some("")) => self.source().into(),
            (None, Some(node)) => format!("{node}: {}", self.source()),
        }
    }

    /// Its source as an expression for an object and the name of a member, if it has that form.
    pub fn owner_and_member(&self) -> Option<(&str, &str)> {
        let source = self.source().trim();
        let (owner, member) = source.rsplit_once('.').unwrap_or(("node", source));
        let is_name = !member.is_empty() && member.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
        if is_name && expression::parse(owner).is_ok() { Some((owner, member)) } else { None }
    }

    /// Refuses a list that is too long, or that has an item which can never be read.
    pub fn check_all(items: &[Self]) -> Result<()> {
        if items.len() > Self::MAX_COUNT {
            return Err(Error::invalid("trace", format!("A trace can have {} items.", Self::MAX_COUNT)));
        }
        for (index, item) in items.iter().enumerate() {
            item.check().map_err(|error| error.within(&format!("trace[{index}]")))?;
        }
        Ok(())
    }

    fn check(&self) -> Result<()> {
        match (&self.expression, &self.signal) {
            (Some(source), None) => expression::parse(source).map(drop),
            (None, Some(_)) if self.owner_and_member().is_some() => Ok(()),
            (None, Some(_)) => Err(Error::invalid("signal", "Name a signal, such as `hit` or `$Player.hit`.")),
            _ => Err(Error::invalid("expression", "Give either an expression or a signal.")),
        }
    }
}

impl Serialize for TraceItem {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if *self == Self::of(self.source()) {
            return serializer.serialize_str(self.source());
        }
        Self::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for TraceItem {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(expression) => Ok(Self::of(&expression)),
            members => Self::deserialize(members).map_err(D::Error::custom),
        }
    }
}

// It has no doc comment, which would lengthen every listing of its tools.
#[expect(missing_docs, reason = "their names say it, and schemas stay short")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Plot {
    Graph,
    Path,
}

impl Plot {
    /// Refuses a plot of nothing.
    pub fn check(plot: Option<Self>, trace: &[TraceItem]) -> Result<()> {
        if plot.is_some() && trace.is_empty() {
            return Err(Error::invalid("trace", "A plot draws the trace. Give one, such as [\"$Player.position\"]."));
        }
        Ok(())
    }
}

/// What one item of a trace did.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Trace {
    /// Its name, or else its expression or signal.
    pub name: String,
    /// An expression's first value, and each change.
    pub changes: Option<Vec<TracePoint>>,
    /// A signal's emissions, each with its arguments.
    pub emissions: Option<Vec<TracePoint>>,
    /// How many more there were. Those that are listed keep the ends, the extremes and the main turns.
    pub left_out: Option<u64>,
    /// A number's least value, if changes are left out.
    pub least: Option<TracePoint>,
    /// Its greatest.
    pub greatest: Option<TracePoint>,
    /// After how many frames the value could not be read, or the signal was not there.
    pub unreadable_frames: Option<u64>,
    /// Why, the first time.
    pub read_error: Option<String>,
}

impl Trace {
    /// What stands among the changes while an expression cannot be read.
    pub const UNREADABLE: &str = "(unreadable)";

    /// Names the extremes of a number. They are among its changes, but a shortened list does not show which they are.
    pub fn name_extremes(&mut self) {
        let numbers = || self.changes.iter().flatten().filter_map(|point| Some((point.1.as_f64()?, point)));
        let least = numbers().min_by(|one, other| one.0.total_cmp(&other.0));
        let greatest = numbers().min_by(|one, other| other.0.total_cmp(&one.0));
        (self.least, self.greatest) = (least.map(|(_, point)| point.clone()), greatest.map(|(_, point)| point.clone()));
    }

    /// Its changes or its emissions.
    pub fn points(&self) -> &[TracePoint] {
        self.changes.as_deref().or(self.emissions.as_deref()).unwrap_or_default()
    }
}

/// A frame, and the value after it or the arguments of an emission in it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TracePoint(pub u64, pub Value);

/// A trace with enough points to draw it. Straight lines between them follow each value.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[doc(hidden)]
pub struct DetailedTrace {
    pub first_frame: u64,
    pub last_frame: u64,
    /// The last frame in which the game changed to another scene file.
    pub scene_changed_at: Option<u64>,
    pub traces: Vec<Trace>,
}

/// Starts a trace that goes on through every later step.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[doc(hidden)]
pub struct StartTrace {
    pub trace: Vec<TraceItem>,
    pub run_scripts: bool,
}

impl Op for StartTrace {
    const NAME: &'static str = "runtime_start_trace";
    const POLICY: Policy = IN_GAME;
    type Effect = Read;
    type Output = Moment;

    fn check(&self) -> Result<()> {
        TraceItem::check_all(&self.trace)
    }
}

/// Asks what the trace that was started has seen so far.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[doc(hidden)]
pub struct ReadTrace {}

/// What a trace has seen.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[doc(hidden)]
pub struct Traced {
    /// In the order asked.
    pub trace: Vec<Trace>,
}

impl Op for ReadTrace {
    const NAME: &'static str = "runtime_read_trace";
    const POLICY: Policy = IN_GAME;
    type Effect = Read;
    type Output = Traced;
}

/// Asks for the same in detail.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[doc(hidden)]
pub struct ReadDetailedTrace {}

impl Op for ReadDetailedTrace {
    const NAME: &'static str = "runtime_read_detailed_trace";
    const POLICY: Policy = IN_GAME;
    type Effect = Read;
    type Output = DetailedTrace;
}
