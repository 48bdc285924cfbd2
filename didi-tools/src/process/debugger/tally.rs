//! Adds up what the engine's profiler says of each frame.

use std::{cmp::Reverse, collections::HashMap, time::Duration};

use schemars::JsonSchema;
use serde::Serialize;

use super::wire::{Message, Value};
use crate::requests::{addon, runtime::ProfileFunctions};

const SIGNATURE: &str = "servers:function_signature";
const FRAME: &str = "servers:profile_frame";
/// The totals, which the engine sends as its profiler stops.
pub(super) const LAST_MESSAGE: &str = "servers:profile_total";

const LISTED_FUNCTIONS: usize = 12;
/// The engine counts some calls of its own methods in the total time only, so the longest totals are listed too.
const LISTED_BY_TOTAL: usize = 3;
const WORST_FRAMES: usize = 3;
const FUNCTIONS_OF_A_FRAME: usize = 2;

/// Where the time of scripts went.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct ScriptProfile {
    /// By their own time, the costliest first.
    functions: Vec<FunctionTime>,
    /// How many more were called.
    functions_omitted: usize,
    mean_frame_ms: f64,
    worst_frames: Vec<WorstFrame>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct FunctionTime {
    function: String,
    file: String,
    line: u32,
    calls: u64,
    self_ms: f64,
    total_ms: f64,
    /// The most time of its own in one frame. A stutter shows here.
    #[serde(skip_serializing_if = "Option::is_none")]
    peak_ms: Option<f64>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct WorstFrame {
    frame: u64,
    frame_ms: f64,
    script_ms: f64,
    functions: Vec<FunctionTime>,
}

/// What the engine calls a function: `res://enemy.gd::12::Enemy.chase`.
struct Signature {
    file: String,
    line: u32,
    function: String,
}

impl Signature {
    /// Nothing, for a script of Didi's own. The path of a script that is built into a scene has `::` in it too.
    fn parse(written: &str) -> Option<Self> {
        let (place, function) = written.rsplit_once("::")?;
        let (file, line) = place.rsplit_once("::")?;
        let is_didis = file.strip_prefix("res://").is_some_and(|path| path.starts_with(&format!("{}/", addon::FOLDER)));
        if is_didis {
            return None;
        }
        Some(Self { file: file.into(), line: line.parse().ok()?, function: function.into() })
    }
}

#[derive(Clone, Copy, Default)]
struct Cost {
    calls: u64,
    own: Duration,
    total: Duration,
    /// Only a sum of frames has it.
    peak: Option<Duration>,
}

impl Cost {
    fn add(&mut self, more: Self) {
        self.calls = self.calls.saturating_add(more.calls);
        self.own = self.own.saturating_add(more.own);
        self.total = self.total.saturating_add(more.total);
    }

    fn less(self, part: Self) -> Self {
        Self {
            calls: self.calls.saturating_sub(part.calls),
            own: self.own.saturating_sub(part.own),
            total: self.total.saturating_sub(part.total),
            peak: None,
        }
    }
}

/// By the number that the engine has given to each signature.
type Costs = HashMap<u32, Cost>;

struct Frame {
    number: u64,
    time: Duration,
    costs: Costs,
}

#[derive(Default)]
pub(super) struct Tally {
    signatures: HashMap<u32, Signature>,
    costs: Costs,
    /// The frame that the game has just ended, whose costs come next.
    ended: Option<Frame>,
    frame_count: u32,
    time: Duration,
    /// The longest first.
    worst: Vec<Frame>,
}

impl Tally {
    /// A message that is not understood is left out.
    pub(super) fn enter(&mut self, message: &Message<'_>) {
        match (message.name, &message.data[..]) {
            (SIGNATURE, [Value::Text(written), Value::Number(id)]) => {
                self.signatures.extend(Signature::parse(written).map(|signature| (*id as u32, signature)));
            }
            (ProfileFunctions::FRAME_END, [Value::Number(number), Value::Number(time)]) => {
                self.ended = Some(Frame { number: *number as u64, time: seconds(*time), costs: Costs::new() });
            }
            (FRAME, data @ [_, Value::Number(time), ..]) => {
                if let Some((frame, costs)) = self.ended.take().zip(self.read_costs(data)) {
                    self.add(Frame { time: seconds(*time), costs, ..frame });
                }
            }
            // The engine reports a frame only after the game's answer has stopped the profiler. So the last frame is
            // what the totals have beyond the others, and its time is the game's own measure.
            (LAST_MESSAGE, data) => {
                if let Some((frame, mut costs)) = self.ended.take().zip(self.read_costs(data)) {
                    for (id, cost) in &mut costs {
                        *cost = cost.less(self.costs.get(id).copied().unwrap_or_default());
                    }
                    self.add(Frame { time: frame.time.max(own_time(&costs)), costs, ..frame });
                }
            }
            _ => {}
        }
    }

    /// The data has six figures of the frame, then the times of each server, and then five numbers for each function.
    fn read_costs(&self, data: &[Value<'_>]) -> Option<Costs> {
        let (server_count, mut rest) = data.get(6..)?.split_first()?;
        for _ in 0..server_count.as_number()? as usize {
            let length = rest.get(1)?.as_number()? as usize;
            rest = rest.get(2..)?.get(length..)?;
        }
        let mut costs = Costs::new();
        for function in rest.get(1..)?.as_chunks::<5>().0 {
            let [id, calls, own, total, _] = function.map(Value::as_number);
            let id = id? as u32;
            if self.signatures.contains_key(&id) {
                costs.entry(id).or_default().add(Cost {
                    calls: calls? as u64,
                    own: seconds(own?),
                    total: seconds(total?),
                    peak: None,
                });
            }
        }
        Some(costs)
    }

    fn add(&mut self, frame: Frame) {
        for (id, cost) in &frame.costs {
            let sum = self.costs.entry(*id).or_default();
            sum.add(*cost);
            sum.peak = sum.peak.max(Some(cost.own));
        }
        self.frame_count += 1;
        self.time = self.time.saturating_add(frame.time);
        let place = self.worst.partition_point(|worse| worse.time >= frame.time);
        self.worst.insert(place, frame);
        self.worst.truncate(WORST_FRAMES);
    }

    pub(super) fn finish(self) -> ScriptProfile {
        let describe_frame = |frame: &Frame| WorstFrame {
            frame: frame.number,
            frame_ms: milliseconds(frame.time),
            script_ms: milliseconds(own_time(&frame.costs)),
            functions: self.costliest(&frame.costs, FUNCTIONS_OF_A_FRAME, 1),
        };
        let functions = self.costliest(&self.costs, LISTED_FUNCTIONS, LISTED_BY_TOTAL);
        let called = self.costs.values().filter(|cost| cost.calls > 0).count();
        ScriptProfile {
            functions_omitted: called - functions.len(),
            functions,
            mean_frame_ms: milliseconds(self.time / self.frame_count.max(1)),
            worst_frames: self.worst.iter().map(describe_frame).collect(),
        }
    }

    /// The `by_own` functions with the most time of their own, and then any others of the `by_total` longest.
    fn costliest(&self, costs: &Costs, by_own: usize, by_total: usize) -> Vec<FunctionTime> {
        let mut called = Vec::from_iter(costs.iter().filter(|(_, cost)| cost.calls > 0));
        called.sort_by_key(|(id, cost)| (Reverse(cost.total), **id));
        let longest = Vec::from_iter(called.iter().take(by_total).map(|(id, _)| *id));
        called.sort_by_key(|(_, cost)| Reverse(cost.own));
        let listed = called.into_iter().enumerate().filter(|(rank, (id, _))| *rank < by_own || longest.contains(id));
        listed.filter_map(|(_, (id, cost))| self.describe(*id, cost)).collect()
    }

    fn describe(&self, id: u32, cost: &Cost) -> Option<FunctionTime> {
        let signature = self.signatures.get(&id)?;
        Some(FunctionTime {
            function: signature.function.clone(),
            file: signature.file.clone(),
            line: signature.line,
            calls: cost.calls,
            self_ms: milliseconds(cost.own),
            total_ms: milliseconds(cost.total),
            peak_ms: cost.peak.map(milliseconds),
        })
    }
}

fn own_time(costs: &Costs) -> Duration {
    costs.values().fold(Duration::ZERO, |sum, cost| sum.saturating_add(cost.own))
}

fn seconds(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or_default()
}

/// The engine measures in microseconds.
fn milliseconds(time: Duration) -> f64 {
    (time.as_secs_f64() * 1e6).round() / 1e3
}
