//! Writes down what changes in each frame.
//!
//! A frame has a budget, so that a large game is not slowed and a long log stays small. The nodes of a game that
//! exceeds it take turns. Whose turn it is depends only on the state so far, so a true replay writes the same log.

use std::{
    cell::RefCell,
    collections::{HashMap, HashSet, VecDeque},
    rc::Rc,
};

use didi_core::Result;
use didi_tools::runtime::{LoggedNode, Moment, RecordState, StateChanges};
use godot::{classes::ClassDb, prelude::*};

use super::{
    Connection, Lines,
    properties::{self, StateProperty},
};
use crate::{
    base::{clock, engine, planned::Planned, scene::branch},
    handlers::game,
};

const READS_PER_FRAME: usize = 1000;
/// While the log has had all the values that it may.
const FEWER_READS_PER_FRAME: usize = 32;
/// A log may have this many values, and some more for each frame.
const VALUES_AT_FIRST: i64 = 1_000_000;
const VALUES_PER_FRAME: i64 = 8;

struct Watched {
    node: Gd<Node>,
    id: InstanceId,
    number: u64,
    properties: Rc<[StateProperty]>,
    /// Empty until its first turn.
    values: Vec<Variant>,
}

struct StateLog {
    lines: Lines,
    /// The next to be read is in front.
    turns: VecDeque<Watched>,
    watched: HashSet<InstanceId>,
    nodes_seen: u64,
    reads_per_round: usize,
    values_left: i64,
    /// By class and script.
    properties: HashMap<(String, Option<InstanceId>), Rc<[StateProperty]>>,
    _connection: Connection,
}

thread_local! {
    static LOG: RefCell<Option<StateLog>> = const { RefCell::new(None) };
    /// The nodes that have entered the tree since the last line.
    static ENTERED: RefCell<Vec<InstanceId>> = const { RefCell::new(Vec::new()) };
}

pub(super) async fn start(op: RecordState) -> Result<Planned<Moment>> {
    let tree: Gd<Object> = engine::tree()?.upcast();
    let root: Gd<Node> = tree.get("root").to();
    Ok(Planned::new(game::plan(), async move {
        ENTERED.set(branch::nodes(&root).map(|node| node.instance_id()).collect());
        LOG.set(Some(StateLog {
            lines: Lines::append_to(&op.file)?,
            turns: VecDeque::new(),
            watched: HashSet::new(),
            nodes_seen: 0,
            reads_per_round: 0,
            values_left: VALUES_AT_FIRST,
            properties: HashMap::new(),
            _connection: Connection::new(tree, "node_added", on_node_added),
        }));
        after_frame();
        Ok(clock::moment())
    }))
}

pub(super) fn forget() {
    LOG.take();
    ENTERED.take();
}

fn on_node_added(arguments: &[&Variant]) {
    if let Some(node) = arguments.first().and_then(|node| node.try_to::<Gd<Node>>().ok()) {
        ENTERED.with_borrow_mut(|entered| entered.push(node.instance_id()));
    }
}

pub(super) fn after_frame() {
    let written = LOG.with_borrow_mut(|log| log.as_mut().map(StateLog::write_changes));
    // The server then says that it could compare only so many frames.
    if matches!(written, Some(Err(_))) {
        forget();
    }
}

/// Didi's own nodes are not, and whether a tooltip shows depends on the desktop.
fn is_part_of_game(node: &Gd<Node>) -> bool {
    let is_in_tooltip = node.get_window().is_some_and(|window| window.get_theme_type_variation() == "TooltipPanel");
    !is_in_tooltip && !node.get_class().begins_with("Didi")
}

impl StateLog {
    fn write_changes(&mut self) -> std::io::Result<()> {
        let mut changes = StateChanges::default();
        for node in ENTERED.take().into_iter().filter_map(|id| Gd::<Node>::try_from_instance_id(id).ok()) {
            if node.is_inside_tree() && is_part_of_game(&node) && self.watched.insert(node.instance_id()) {
                changes.added.push(self.watch(node));
            }
        }
        let budget = if self.values_left > 0 { READS_PER_FRAME } else { FEWER_READS_PER_FRAME };
        if self.reads_per_round > budget {
            changes.frames_per_round = Some(self.reads_per_round.div_ceil(budget) as u64);
        }
        self.read_nodes(budget, &mut changes);
        self.values_left += VALUES_PER_FRAME - changes.values.len() as i64;
        self.lines.write(&changes)
    }

    fn watch(&mut self, node: Gd<Node>) -> LoggedNode {
        let script = node.get_script();
        let logged = LoggedNode {
            number: self.nodes_seen,
            path: node.get_path().to_string(),
            class: node.get_class().to_string(),
            script: script.as_ref().map(|script| script.get_path().to_string()).unwrap_or_default(),
        };
        let kind = (logged.class.clone(), script.as_ref().map(Gd::instance_id));
        let properties = Rc::clone(self.properties.entry(kind).or_insert_with(|| StateProperty::all_of(&node).into()));
        let watched = Watched { id: node.instance_id(), node, number: logged.number, properties, values: Vec::new() };
        self.nodes_seen += 1;
        self.reads_per_round += watched.reads();
        self.turns.push_back(watched);
        logged
    }

    fn read_nodes(&mut self, budget: usize, changes: &mut StateChanges) {
        let classes = ClassDb::singleton();
        let mut reads = 0;
        let mut unread = self.turns.len();
        while reads < budget
            && unread > 0
            && let Some(mut watched) = self.turns.pop_front()
        {
            unread -= 1;
            reads += watched.reads();
            if watched.node.is_instance_valid() && watched.node.is_inside_tree() {
                watched.read(&classes, changes);
                self.turns.push_back(watched);
            } else {
                self.watched.remove(&watched.id);
                self.reads_per_round -= watched.reads();
                changes.removed.push(watched.number);
            }
        }
    }
}

impl Watched {
    /// One is to see that it is still there.
    fn reads(&self) -> usize {
        self.properties.len() + 1
    }

    fn read(&mut self, classes: &Gd<ClassDb>, changes: &mut StateChanges) {
        for (at, property) in self.properties.iter().enumerate() {
            let value = property.read(&self.node, classes);
            if self.values.get(at) == Some(&value) {
                continue;
            }
            changes.values.push((self.number, property.name.to_string(), properties::to_text(&value)));
            match self.values.get_mut(at) {
                Some(last) => *last = value,
                None => self.values.push(value),
            }
        }
    }
}
