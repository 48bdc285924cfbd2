//! The live tree, and the engine's monitors.

use std::{fmt::Write, time::Duration};

use didi_core::{Error, Object, Op, Policy, Read, Remedy, Status, members, register};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_default::DefaultFromSerde;

use crate::requests::{
    fields::{is_false, number},
    policies::{GAME, IN_ANY_SESSION},
    scene::scene_root,
};

/// List the nodes that exist now in the game's tree, or in the editor's own.
///
/// Keywords: live, spawned, remote tree, while running.
#[derive(Debug, DefaultFromSerde, Serialize, Deserialize, JsonSchema)]
pub struct GetTree {
    /// Where to start.
    #[serde(default = "scene_root")]
    #[schemars(length(min = 1, max = 4096))]
    pub root_path: String,
    /// How many levels below it.
    #[serde(default = "number::<usize, 4>")]
    #[schemars(range(max = 32))]
    pub max_depth: usize,
}

/// A node that exists now.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct LiveNode {
    /// Its name.
    pub name: String,
    /// Its engine class.
    pub r#type: String,
    /// Its path.
    pub path: String,
    /// Its script's file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub script: Option<String>,
    /// How many children it has.
    pub child_count: usize,
    /// Those that are listed.
    #[schemars(with = "Vec<didi_core::Object>")]
    pub children: Vec<LiveNode>,
    /// Whether some are not. Ask again with its path.
    #[serde(default, skip_serializing_if = "is_false")]
    pub children_truncated: bool,
}

/// A branch of the live tree.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct LiveTree {
    /// The path of its top.
    pub root_path: String,
    /// Its top.
    pub scene_tree: LiveNode,
    /// Whether the game is paused.
    pub paused: bool,
    /// How many nodes are listed.
    pub node_count: usize,
    /// The most that can be.
    pub max_nodes: usize,
    /// As asked.
    pub max_depth: usize,
    /// The size at which the listing is cut.
    pub max_response_bytes: usize,
    /// Whether any node is left out.
    pub truncated: bool,
    /// `editor` or `game`.
    pub session_kind: String,
}

/// The same as a line for each node, indented by a space for each level.
#[derive(Serialize)]
struct LiveOutline {
    outline: String,
    paused: bool,
    truncated: bool,
}

impl LiveNode {
    fn write_outline(&self, outline: &mut String, depth: usize) {
        write!(outline, "{:depth$}{} ({})", "", self.name, self.r#type).ok();
        if let Some(script) = &self.script {
            write!(outline, " {script}").ok();
        }
        if self.children_truncated {
            write!(outline, " +{} not listed", self.child_count - self.children.len()).ok();
        }
        outline.push('\n');
        for child in &self.children {
            child.write_outline(outline, depth + 1);
        }
    }
}

impl Op for GetTree {
    const NAME: &'static str = "runtime_get_tree";
    const POLICY: Policy = IN_ANY_SESSION.core();
    type Effect = Read;
    type Output = LiveTree;

    fn short_form(output: &LiveTree) -> Option<Object> {
        let mut outline = String::new();
        output.scene_tree.write_outline(&mut outline, 0);
        outline.pop();
        Some(members(LiveOutline { outline, paused: output.paused, truncated: output.truncated }))
    }
}

/// A group of monitors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "their names say it, and schemas stay short")]
pub enum Category {
    Frame,
    Process,
    Physics,
    Render,
    Memory,
    Functions,
}

/// The constants of `Performance` that can be read, each with its group and unit.
pub const METRICS: [(&str, Category, &str); 14] = [
    ("TIME_FPS", Category::Frame, "fps"),
    ("TIME_PROCESS", Category::Process, "seconds"),
    ("TIME_PHYSICS_PROCESS", Category::Process, "seconds"),
    ("PHYSICS_2D_ACTIVE_OBJECTS", Category::Physics, "count"),
    ("PHYSICS_2D_COLLISION_PAIRS", Category::Physics, "count"),
    ("PHYSICS_3D_ACTIVE_OBJECTS", Category::Physics, "count"),
    ("PHYSICS_3D_COLLISION_PAIRS", Category::Physics, "count"),
    ("RENDER_TOTAL_OBJECTS_IN_FRAME", Category::Render, "count"),
    ("RENDER_TOTAL_PRIMITIVES_IN_FRAME", Category::Render, "count"),
    ("RENDER_TOTAL_DRAW_CALLS_IN_FRAME", Category::Render, "count"),
    ("MEMORY_STATIC", Category::Memory, "bytes"),
    ("OBJECT_COUNT", Category::Memory, "count"),
    ("OBJECT_NODE_COUNT", Category::Memory, "count"),
    ("OBJECT_ORPHAN_NODE_COUNT", Category::Memory, "count"),
];

/// Sample frame rate, process times, physics, rendering and memory for a while. `functions` ranks a launched
/// game's script functions by time.
///
/// Keywords: FPS, slow function, lag, stutter, draw calls, performance.
#[derive(Debug, DefaultFromSerde, Serialize, Deserialize, JsonSchema)]
pub struct ReadProfiler {
    /// Which monitors.
    #[serde(default = "usual_categories")]
    #[schemars(length(min = 1, max = 6))]
    pub categories: Vec<Category>,
    /// How long. 0 takes one sample now.
    #[serde(default = "number::<u64, 1000>")]
    #[schemars(range(max = 60_000))]
    pub duration_ms: u64,
    /// How many samples, evenly spread.
    #[serde(default = "number::<u64, 30>")]
    #[schemars(range(min = 1, max = 10_000))]
    pub sample_count: u64,
}

fn usual_categories() -> Vec<Category> {
    vec![Category::Frame, Category::Process, Category::Physics, Category::Render]
}

/// What one monitor gave. The figures are null without a valid sample.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[expect(missing_docs, reason = "their names say it")]
pub struct Metric {
    pub name: String,
    pub unit: String,
    pub available: bool,
    pub availability_basis: String,
    pub valid_samples: u64,
    pub invalid_samples: u64,
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub mean: Option<f64>,
    pub last: Option<f64>,
}

/// Samples of the engine's monitors.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[expect(missing_docs, reason = "their names say it")]
pub struct Profile {
    pub metrics: Vec<Metric>,
    pub duration_ms: u64,
    pub actual_elapsed_ms: u64,
    pub samples_requested: u64,
    pub samples_collected: u64,
    pub frames_run: u64,
    /// The first and the last of those, as a game counts its frames. In lockstep, the game has moved on by them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frame_range: Option<[u64; 2]>,
    pub session_kind: String,
}

impl Op for ReadProfiler {
    const NAME: &'static str = "runtime_read_profiler";
    const POLICY: Policy = IN_ANY_SESSION;
    type Effect = Read;
    type Output = Profile;

    fn extra_time(&self) -> Duration {
        Duration::from_millis(self.duration_ms)
    }
}
register!(GetTree);

/// Samples monitors while the engine's script profiler reports to the game's debugger.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ProfileFunctions {
    /// Which monitors, and for how long.
    pub profiler: ReadProfiler,
    /// It tells the debugger whose profile this is.
    pub token: String,
}

impl ProfileFunctions {
    /// The debugger's message before a profile. It holds the token.
    pub const START: &str = "didi:profile_start";
    /// The debugger's message before the engine's report of a frame. It holds the frame's number and its seconds.
    pub const FRAME_END: &str = "didi:frame_end";

    /// The refusal for a game that has another debugger, or none.
    pub fn unavailable(problem: &str) -> Error {
        let how = "Launch it without --remote-debug, from a server that may listen on 127.0.0.1.";
        Error::new(Status::CONFLICT, problem, Remedy::call("runtime_launch", how)).coded("profiler_unavailable")
    }
}

impl Op for ProfileFunctions {
    const NAME: &'static str = "runtime_profile_functions";
    const POLICY: Policy = Policy::live(&[GAME]);
    type Effect = Read;
    type Output = Profile;

    fn extra_time(&self) -> Duration {
        self.profiler.extra_time()
    }
}
