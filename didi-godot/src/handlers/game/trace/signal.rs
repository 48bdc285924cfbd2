//! Listens to a signal of whichever object an expression names at the moment.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use didi_core::{Error, Result};
use didi_tools::runtime::TraceItem;
use godot::prelude::*;
use serde_json::Value;

use super::{
    sample,
    series::{Detail, Listed, Series},
};
use crate::{
    base::{classes, clock, engine, record::text},
    handlers::expression::Sensor,
};

const RELAY_SOURCE: &str = include_str!("relay.gd");

pub(super) struct SignalWatch(Rc<Shared>);

/// The engine's callbacks hold this weakly, so dropping the watch disconnects them.
struct Shared {
    name: StringName,
    owner: RefCell<Sensor>,
    /// The texts that say which object the owner is.
    owner_texts: String,
    /// It only describes arguments. Reading the owner can run a script that emits the signal.
    describer: Sensor,
    emissions: RefCell<Series<Value>>,
    connection: RefCell<Option<Connection>>,
    was_ever_connected: Cell<bool>,
    was_refused: Cell<bool>,
    /// It is made late, because most expressions turn out not to be signals.
    node_added: RefCell<Option<Relay>>,
}

struct Connection {
    owner: InstanceId,
    _relay: Relay,
}

/// A connection that ends when this is dropped.
struct Relay {
    _receiver: Gd<RefCounted>,
}

impl Relay {
    fn connect(
        source: &mut Gd<Object>,
        signal: &StringName,
        watch: &Rc<Shared>,
        listener: fn(&Rc<Shared>, &[Variant]),
    ) -> Result<Self> {
        let watch = Rc::downgrade(watch);
        let listener = Callable::from_fn("trace", move |given| {
            let arguments = given.first().and_then(|arguments| arguments.try_to::<VarArray>().ok());
            if let (Some(watch), Some(arguments)) = (watch.upgrade(), arguments) {
                listener(&watch, &Vec::from_iter(arguments.iter_shared()));
            }
        });
        let mut receiver = classes::from_source(RELAY_SOURCE)?;
        receiver.set("listener", &listener.to_variant());
        source.connect(signal, &receiver.callable("relay"));
        Ok(Self { _receiver: receiver })
    }
}

impl SignalWatch {
    /// Nothing, if the item cannot name a signal.
    pub(super) fn new(item: &TraceItem, run_scripts: bool) -> Result<Option<Self>> {
        let Some((owner, name)) = item.owner_and_member() else { return Ok(None) };
        let context_node = item.context_node.as_deref();
        Ok(Some(Self(Rc::new(Shared {
            name: name.into(),
            owner: RefCell::new(Sensor::new(owner, context_node)?.running_scripts(run_scripts)?),
            owner_texts: format!("{owner} {}", context_node.unwrap_or_default()),
            describer: Sensor::new(owner, context_node)?,
            emissions: RefCell::default(),
            connection: RefCell::default(),
            was_ever_connected: Cell::new(false),
            was_refused: Cell::new(false),
            node_added: RefCell::default(),
        }))))
    }

    /// Listens to the object that is the owner now.
    pub(super) fn connect(&self) -> Result<()> {
        let shared = &self.0;
        if shared.node_added.borrow().is_none() {
            let mut tree = engine::tree()?.upcast();
            let relay = Relay::connect(&mut tree, &"node_added".into(), shared, Shared::on_node_added)?;
            shared.node_added.replace(Some(relay));
        }
        let connected = shared.connect();
        if connected.is_err() {
            shared.connection.take();
        }
        connected
    }

    pub(super) fn was_ever_connected(&self) -> bool {
        self.0.was_ever_connected.get()
    }

    pub(super) fn list(&self, detail: Detail) -> Listed {
        self.0.emissions.borrow().list(detail, Value::clone)
    }
}

impl Shared {
    fn connect(self: &Rc<Self>) -> Result<()> {
        // A getter that adds a node comes back here.
        let Ok(mut sensor) = self.owner.try_borrow_mut() else { return Ok(()) };
        let Ok(mut owner) = sensor.variant()?.try_to::<Gd<Object>>() else {
            return Err(Error::invalid("signal", format!("The owner of `{}` is not an object.", self.name)));
        };
        if self.connection.borrow().as_ref().is_some_and(|connection| connection.owner == owner.instance_id()) {
            return Ok(());
        }
        if !owner.has_signal(&self.name) {
            return Err(self.no_such_signal(&owner));
        }
        let relay = Relay::connect(&mut owner, &self.name, self, Self::on_emission)?;
        self.connection.replace(Some(Connection { owner: owner.instance_id(), _relay: relay }));
        self.was_ever_connected.set(true);
        Ok(())
    }

    fn no_such_signal(&self, owner: &Gd<Object>) -> Error {
        let error = Error::invalid("signal", format!("The {} has no signal `{}`.", owner.get_class(), self.name));
        // Only a trace's first error is reported, and listing the signals on every frame would be slow.
        if self.was_refused.replace(true) {
            return error;
        }
        let signals = owner.get_signal_list();
        error.suggesting(&self.name.to_string(), signals.iter_shared().map(|signal| text(&signal, "name")))
    }

    /// Its arguments are described at once, because the game may change or free them later in the frame.
    fn on_emission(self: &Rc<Self>, arguments: &[Variant]) {
        let (shape, arguments) = sample::of_arguments(&self.describer, arguments);
        // A frame is counted when it ends.
        let frame = clock::frame() + u64::from(!clock::is_held());
        self.emissions.borrow_mut().add_event(frame, shape, arguments);
    }

    /// Connects to a new owner before its `_ready`, and so does not miss what it emits in its first frame.
    fn on_node_added(self: &Rc<Self>, arguments: &[Variant]) {
        let Some(node) = arguments.first().and_then(|node| node.try_to::<Gd<Node>>().ok()) else { return };
        if !node.has_signal(&self.name) {
            return;
        }
        let is_scene = node.get_parent().is_some_and(|parent| parent.get_parent().is_none());
        if is_scene || self.owner_texts.contains(&node.get_name().to_string()) {
            self.connect().ok();
        }
    }
}
