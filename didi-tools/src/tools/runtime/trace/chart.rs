//! A trace as rows over one axis of frames, ready to be drawn in any format.

use serde_json::Value;

use crate::requests::runtime::{DetailedTrace, Trace, TracePoint};

/// The members of vectors and colours.
const COMPONENTS: [&str; 8] = ["x", "y", "z", "w", "r", "g", "b", "a"];

/// One row of a graph. A vector has a row for each component, so that each has its own scale.
#[derive(Debug)]
pub struct Chart {
    /// The trace's name, and the component's.
    pub title: String,
    /// What it shows.
    pub body: ChartBody,
    /// The value after the last frame, if it has ever changed.
    pub last_value: Option<String>,
    /// How many changes or emissions it does not show.
    pub left_out: u64,
    /// Why some frames have nothing.
    pub read_error: Option<String>,
}

/// What a row shows.
#[derive(Debug)]
pub enum ChartBody {
    /// A number that changes.
    Curve(Curve),
    /// Any other value.
    States(Vec<ChartState>),
    /// The frames of a signal's emissions, with their arguments.
    Marks(Vec<(u64, String)>),
}

/// A number over time.
#[derive(Debug)]
pub struct Curve {
    /// Frames and values. There is a gap between two lines, in which the value was no number.
    pub lines: Vec<Vec<(u64, f64)>>,
    /// The least value.
    pub least: f64,
    /// The greatest value, which is more than the least.
    pub greatest: f64,
}

/// A stretch of frames with one value.
#[derive(Debug)]
pub struct ChartState {
    /// Its first frame.
    pub from: u64,
    /// The first frame of the next, or the trace's last.
    pub to: u64,
    /// The value.
    pub text: String,
    /// A number that equal values share. There is none while the value cannot be read.
    pub shade: Option<usize>,
}

impl Chart {
    /// The rows of all the traces, in order.
    pub fn all(detailed: &DetailedTrace) -> Vec<Self> {
        detailed.traces.iter().flat_map(|trace| Self::of(trace, detailed.last_frame)).collect()
    }

    fn of(trace: &Trace, last_frame: u64) -> Vec<Self> {
        let chart = |title: String, body, last_value| Self {
            title,
            body,
            last_value,
            left_out: trace.left_out.unwrap_or_default(),
            read_error: trace.read_error.clone(),
        };
        let points = trace.points();
        if trace.emissions.is_some() {
            return vec![chart(trace.name.clone(), marks(points), None)];
        }
        let of_values = |title, points: &[TracePoint]| {
            let last = points.last().filter(|last| points.iter().any(|point| point.1 != last.1));
            chart(title, body(points, last_frame), last.map(|last| text_of(&last.1)))
        };
        let has_changed = points.len() > 1;
        let axes = if has_changed { points.iter().find_map(|point| axes(&point.1)) } else { None };
        let Some(axes) = axes else {
            return vec![of_values(trace.name.clone(), points)];
        };
        let of_axis = |axis: &str| {
            let component = |TracePoint(frame, value): &_| TracePoint(*frame, value.get(axis).unwrap_or(value).clone());
            let points: Vec<_> = points.iter().map(component).collect();
            of_values(format!("{}.{axis}", trace.name), &points)
        };
        axes.into_iter().map(of_axis).collect()
    }

    /// Round frames from `first` to `last` at which to label an axis. There are at most `count` and one.
    pub fn ticks(first: u64, last: u64, count: u64) -> impl Iterator<Item = u64> {
        let least = last.saturating_sub(first).div_ceil(count);
        let mut steps = (0..18).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_u64.pow(power)));
        let step = steps.find(|step| *step >= least).unwrap_or(least);
        (first.next_multiple_of(step)..=last).step_by(step as usize)
    }

    /// A number with few enough digits for a label.
    pub fn label(number: f64) -> String {
        let size = number.abs();
        if size >= 1e9 || (size > 0.0 && size < 1e-3) {
            return format!("{number:.2e}");
        }
        let decimals = if size >= 100.0 { 2 } else { 4 };
        // The sum turns a negative zero into a plain one.
        let text = format!("{:.decimals$}", number + 0.0);
        text.trim_end_matches('0').trim_end_matches('.').into()
    }
}

impl Curve {
    /// Nothing, unless there are two different numbers.
    fn of(points: &[TracePoint], last_frame: u64) -> Option<Self> {
        let held = points.last().map(|TracePoint(_, value)| (last_frame, value.as_f64()));
        let numbers: Vec<_> = points.iter().map(|point| (point.0, point.1.as_f64())).chain(held).collect();
        let values = || numbers.iter().filter_map(|(_, number)| *number);
        let least = values().reduce(f64::min)?;
        let greatest = values().reduce(f64::max)?;
        let lines = numbers
            .split(|(_, number)| number.is_none())
            .filter(|line| !line.is_empty())
            .map(|line| line.iter().filter_map(|(frame, number)| Some((*frame, (*number)?))).collect())
            .collect();
        if greatest > least { Some(Self { lines, least, greatest }) } else { None }
    }

    /// From 0 for the least value to 1 for the greatest.
    pub fn height_of(&self, value: f64) -> f64 {
        (value - self.least) / (self.greatest - self.least)
    }
}

/// The names of its components, if it is a vector or a colour.
fn axes(value: &Value) -> Option<Vec<&str>> {
    let members = value.as_object()?.iter().filter(|(name, _)| *name != "type");
    let axis = |(name, member): (&String, &Value)| {
        COMPONENTS.into_iter().find(|component| component == name && member.is_number())
    };
    let axes: Vec<_> = members.map(axis).collect::<Option<_>>()?;
    if axes.is_empty() { None } else { Some(axes) }
}

fn body(points: &[TracePoint], last_frame: u64) -> ChartBody {
    match Curve::of(points, last_frame) {
        Some(curve) => ChartBody::Curve(curve),
        None => ChartBody::States(states(points, last_frame)),
    }
}

fn states(points: &[TracePoint], last_frame: u64) -> Vec<ChartState> {
    let mut seen = indexmap::IndexSet::new();
    let mut states: Vec<ChartState> = Vec::new();
    for TracePoint(frame, value) in points {
        let text = text_of(value);
        match states.last_mut() {
            Some(last) if last.text == text => continue,
            Some(last) => last.to = *frame,
            None => {}
        }
        let shade = if value == Trace::UNREADABLE { None } else { Some(seen.insert_full(text.clone()).0) };
        states.push(ChartState { from: *frame, to: last_frame, text, shade });
    }
    states
}

fn marks(points: &[TracePoint]) -> ChartBody {
    let mark = |TracePoint(frame, arguments): &TracePoint| {
        let arguments: Vec<_> = arguments.as_array().into_iter().flatten().map(text_of).collect();
        (*frame, arguments.join(", "))
    };
    ChartBody::Marks(points.iter().map(mark).collect())
}

fn text_of(value: &Value) -> String {
    if let Some(axes) = axes(value) {
        let components: Vec<_> = axes.into_iter().map(|axis| text_of(&value[axis])).collect();
        return format!("({})", components.join(", "));
    }
    match value {
        Value::String(text) if !text.is_empty() => text.clone(),
        Value::Number(number) if number.is_f64() => Chart::label(number.as_f64().unwrap_or_default()),
        // A node is known by its name.
        Value::Object(node) if node.contains_key("type") && node.contains_key("name") => text_of(&node["name"]),
        _ => value.to_string(),
    }
}
