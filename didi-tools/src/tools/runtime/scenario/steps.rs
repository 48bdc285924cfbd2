//! What a scenario can do and check.

use didi_core::{Op, Result, members};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use crate::{
    format::{
        expression,
        names::{Name, NodePath, PropertyPath},
        value::alike,
    },
    process::Sought,
    requests::runtime::{InputEvent, InputKind, Level, RunFrames, Valued, check_bounds, check_members},
    requests::scene::InstantiateNode,
};

const FEW_EVENTS: usize = 32;
const MAX_EVENTS: usize = 256;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    #[default]
    Wait,
    WaitUntil,
    Press,
    Click,
    Type,
    Input,
    Set,
    Call,
    Add,
    Evaluate,
    Assert,
    AssertOutput,
    Capture,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Step {
    pub kind: Kind,
    pub label: Option<String>,
    /// How many to run. For wait_until the most, 600 unless given.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub frames: Option<u32>,
    /// What press holds for its frames.
    pub action: Option<String>,
    /// It must be true, or fit minimum, maximum or equals.
    pub expression: Option<String>,
    pub context_node: Option<String>,
    pub minimum: Option<f64>,
    pub maximum: Option<f64>,
    pub equals: Option<Value>,
    /// For click, type and assert_output.
    pub text: Option<String>,
    pub level: Option<Level>,
    /// That output must not have come.
    pub absent: Option<bool>,
    pub target_node: Option<NodePath>,
    /// For set, with value.
    pub property_name: Option<PropertyPath>,
    pub value: Option<Value>,
    /// For call, with arguments.
    pub method_name: Option<Name>,
    pub arguments: Option<Vec<Value>>,
    /// For add, as runtime_add_node takes it.
    #[schemars(with = "Option<didi_core::Object>")]
    pub node: Option<InstantiateNode>,
    /// For input and wait_until.
    #[schemars(length(min = 1, max = MAX_EVENTS))]
    #[schemars(extend("x-unlisted" = "items"))]
    pub events: Option<Vec<InputEvent>>,
    /// In a run that is only for the verdict, or only for the pictures.
    #[serde(skip)]
    pub is_skipped: bool,
}

/// Steps that send each event after its frame, and run `frames` in all. The events are in the order of their frames.
pub(crate) fn from_input(events: Vec<(u64, InputEvent)>, frames: u64) -> Vec<Step> {
    // A few events read best with a step for each frame. Many have to share steps.
    let events_per_step = if events.len() <= FEW_EVENTS { 1 } else { MAX_EVENTS };
    let mut groups: Vec<(u64, Vec<InputEvent>)> = Vec::new();
    for of_frame in events.chunk_by(|one, other| one.0 == other.0) {
        let frame = of_frame[0].0;
        if groups.last().is_none_or(|(_, group)| group.len() + of_frame.len() > events_per_step) {
            groups.push((frame, Vec::new()));
        }
        let Some((start, group)) = groups.last_mut() else { continue };
        let at_frame = if frame > *start { Some(to_frames(frame - *start)) } else { None };
        group.extend(of_frame.iter().map(|(_, event)| InputEvent { at_frame, ..event.clone() }));
    }

    let mut steps = Vec::from_iter(Step::wait(groups.first().map_or(frames, |(start, _)| *start)));
    let mut groups = groups.into_iter().peekable();
    while let Some((start, events)) = groups.next() {
        let end = groups.peek().map_or(frames, |(next, _)| *next);
        let length = to_frames(end.saturating_sub(start)).max(1);
        steps.extend(Step::sending(events, length));
    }
    steps
}

pub(super) fn to_frames(count: u64) -> u32 {
    u32::try_from(count).unwrap_or(u32::MAX)
}

impl Step {
    /// The plainest steps that send these events while `frames` run.
    pub(super) fn sending(events: Vec<InputEvent>, frames: u32) -> Vec<Self> {
        if events.is_empty() {
            return Vec::from_iter(Self::wait(frames.into()));
        }
        match Self::press(&events, frames) {
            Some((press, rest)) => [press].into_iter().chain(Self::wait(rest.into())).collect(),
            None => vec![Self { kind: Kind::Input, frames: Some(frames), events: Some(events), ..Self::default() }],
        }
    }

    fn wait(frames: u64) -> Option<Self> {
        (frames > 0).then(|| Self { frames: Some(to_frames(frames)), ..Self::default() })
    }

    /// The step `press` and the frames that it leaves, if the events are one action that is held within `length`.
    fn press(events: &[InputEvent], length: u32) -> Option<(Self, u32)> {
        let [event] = events else { return None };
        if event.r#type != InputKind::Action {
            return None;
        }
        let frames = event.hold_frames;
        let press = Self { kind: Kind::Press, action: event.action_name.clone(), frames, ..Self::default() };
        let is_same = press.input().first().is_some_and(|pressed| members(pressed) == members(event));
        let rest = length.checked_sub(frames.unwrap_or(1))?;
        is_same.then_some((press, rest))
    }

    pub(super) fn still_running() -> Self {
        let label = Some("the game still runs".into());
        Self { kind: Kind::Assert, label, expression: Some("is_inside_tree()".into()), ..Self::default() }
    }

    pub(crate) fn no_errors() -> Self {
        Self { kind: Kind::AssertOutput, level: Some(Level::Error), absent: Some(true), ..Self::default() }
    }

    pub(crate) fn check(&self) -> Result<()> {
        let (needs, takes): (&[&str], _) = match self.kind {
            Kind::Wait => (&[], "frames"),
            Kind::WaitUntil => (&["expression"], "frames context_node minimum maximum events"),
            Kind::Press => (&["action"], "frames"),
            Kind::Click => (&["target_node text"], "frames"),
            Kind::Type => (&["text"], "frames"),
            Kind::Input => (&["events"], "frames"),
            Kind::Set => (&["target_node", "property_name"], "value"),
            Kind::Call => (&["target_node", "method_name"], "arguments"),
            Kind::Add => (&["node"], "label"),
            Kind::Evaluate => (&["expression"], "context_node"),
            Kind::Assert => (&["expression"], "context_node minimum maximum equals"),
            Kind::AssertOutput => (&["text level"], "absent"),
            Kind::Capture => (&[], "label"),
        };
        check_members(self, "kind", needs, &[takes, "label"]).and(check_bounds(self.minimum, self.maximum))?;
        self.expression.as_deref().map(expression::parse).transpose()?;
        self.node.as_ref().map(Op::check).transpose()?;
        InputEvent::check_all(&self.input())
    }

    pub(crate) fn runs_frames(&self) -> bool {
        !matches!(self.kind, Kind::Set | Kind::Add | Kind::Evaluate | Kind::Assert | Kind::AssertOutput | Kind::Capture)
    }

    pub(crate) fn is_assertion(&self) -> bool {
        matches!(self.kind, Kind::Assert | Kind::AssertOutput | Kind::WaitUntil)
    }

    pub(crate) fn input(&self) -> Vec<InputEvent> {
        let text = self.text.clone();
        let target_node = self.target_node.clone();
        let plain = InputEvent::default();
        match self.kind {
            Kind::Press => vec![InputEvent { action_name: self.action.clone(), hold_frames: self.frames, ..plain }],
            Kind::Click => vec![InputEvent { r#type: InputKind::Click, text, target_node, ..plain }],
            Kind::Type => vec![InputEvent { r#type: InputKind::Text, text, ..plain }],
            _ => self.events.clone().unwrap_or_default(),
        }
    }

    /// Unless it says otherwise, a step of input runs until the game has had all of it.
    pub(crate) fn frames_to_run(&self, frame: u64) -> Option<u32> {
        match self.kind {
            Kind::Press | Kind::WaitUntil => self.frames,
            _ => self.frames.or(InputEvent::span_of_all(&self.input(), frame)),
        }
    }

    pub(super) fn most_frames(&self, frame: u64) -> u32 {
        RunFrames { frames: self.frames_to_run(frame), until: self.condition(), ..RunFrames::default() }.limit()
    }

    /// What wait_until waits for.
    pub(crate) fn condition(&self) -> Option<String> {
        let expression = self.expression.as_ref()?;
        let bounds = [(">=", self.minimum), ("<=", self.maximum)];
        let bounds = Vec::from_iter(
            bounds.iter().filter_map(|(sign, limit)| Some(format!("float({expression}) {sign} {:?}", (*limit)?))),
        );
        Some(if bounds.is_empty() { expression.clone() } else { bounds.join(" and ") })
    }

    pub(crate) fn sought(&self) -> Option<Sought> {
        (self.kind == Kind::AssertOutput).then(|| Sought::new(self.text.as_deref().unwrap_or_default(), self.level))
    }

    pub(crate) fn context(&self) -> Option<NodePath> {
        self.context_node.as_deref().filter(|path| !path.is_empty()).map(Into::into)
    }

    /// Why what an assertion read is not good enough.
    pub(crate) fn objection(&self, Valued { value, .. }: &Valued) -> Option<String> {
        let number = value.as_f64().or(value.as_bool().map(f64::from));
        let wanted = match (&self.equals, self.minimum, self.maximum) {
            (None, None, None) if *value != true => "true".into(),
            (Some(equal), ..) if !alike(value, equal) => equal.to_string(),
            (_, Some(least), _) if number.is_none_or(|number| number < least) => format!("at least {least}"),
            (.., Some(most)) if number.is_none_or(|number| number > most) => format!("at most {most}"),
            _ => return None,
        };
        Some(format!(
            "`{}` is {:.500}, and should be {wanted}.",
            self.expression.as_deref().unwrap_or_default(),
            value.to_string()
        ))
    }
}
