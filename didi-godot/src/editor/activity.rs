//! What has happened in the editor, and who did it.

use std::{
    cell::{Cell, RefCell},
    collections::{HashMap, VecDeque},
};

use didi_core::{Error, Result};
use didi_tools::editor::{Activity, Actor, Event, EventKind, GetActivity};
use godot::{
    classes::{UndoRedo, editor_undo_redo_manager::SpecialHistory},
    prelude::*,
};

use super::{action::manager, backup, clients, hand_edits, ticket::RUN, widgets::top_node};
use crate::base::{
    effects,
    engine::{connect, interface},
    scene::Scene,
};

const CAPACITY: usize = 4096;
const MAX_TARGETS: usize = 16;

#[derive(Default)]
struct Log {
    events: VecDeque<Event>,
    /// How many came before those.
    dropped: usize,
}

/// What no signal announces reliably, as it was last seen.
#[derive(Default, PartialEq)]
struct Sight {
    front: Option<InstanceId>,
    selection: Vec<InstanceId>,
    is_playing: bool,
}

thread_local! {
    static ACTOR: Cell<Actor> = const { Cell::new(Actor::Person) };
    static LOG: RefCell<Log> = RefCell::default();
    static SEEN: RefCell<Option<Sight>> = const { RefCell::new(None) };
    /// The version that each history was last seen at.
    static VERSIONS: RefCell<HashMap<i32, u64>> = RefCell::default();
    static LISTENERS: RefCell<Vec<(Gd<Object>, &'static str, Callable)>> = const { RefCell::new(Vec::new()) };
}

/// Runs a handler, and puts whatever it changes down to an agent.
pub(crate) fn as_agent<T>(work: impl FnOnce() -> T) -> T {
    ACTOR.set(Actor::Agent);
    let result = work();
    if effects::target().is_some() {
        observe(Actor::Agent);
    }
    ACTOR.set(Actor::Person);
    result
}

/// Whether a handler is on the stack.
pub(crate) fn is_agent_acting() -> bool {
    ACTOR.get() == Actor::Agent
}

/// Notes what has changed since the last look.
pub(crate) fn observe(by: Actor) {
    let Ok(editor) = interface() else { return };
    let selection = selected().iter().map(Gd::instance_id).collect();
    let now = Sight {
        front: editor.get_edited_scene_root().map(|root| root.instance_id()),
        selection,
        is_playing: editor.is_playing_scene(),
    };
    let before = SEEN.take();
    if before.as_ref().is_none_or(|before| before.front != now.front) {
        VERSIONS.set(histories().map(|(id, actions)| (id, actions.get_version())).collect());
        super::ghosts::forget();
        clients::note_switch(by == Actor::Agent);
    }
    match before {
        None => listen(),
        Some(before) if before.front != now.front => push(event(by, EventKind::SceneSwitched)),
        Some(before) if before.is_playing != now.is_playing => {
            push(event(by, if now.is_playing { EventKind::GameStarted } else { EventKind::GameStopped }))
        }
        Some(before) if before != now => push(Event { targets: selected_paths(), ..event(by, EventKind::Selection) }),
        Some(_) => {}
    }
    SEEN.set(Some(now));
}

pub(crate) fn files_changed(paths: impl IntoIterator<Item = String>) {
    push(Event {
        targets: paths.into_iter().take(MAX_TARGETS).collect(),
        ..event(Actor::Agent, EventKind::FilesChanged)
    });
}

fn selected() -> Vec<Gd<Node>> {
    let selection = interface().ok().and_then(|editor| editor.get_selection());
    selection.map(|selection| selection.get_selected_nodes().iter_shared().collect()).unwrap_or_default()
}

fn selected_paths() -> Vec<String> {
    let Ok(scene) = Scene::edited() else { return Vec::new() };
    selected().iter().filter(|node| scene.contains(node)).take(MAX_TARGETS).map(|node| scene.path_of(node)).collect()
}

fn event(by: Actor, kind: EventKind) -> Event {
    let scene = Scene::edited().ok().and_then(|scene| scene.file());
    let client = if by == Actor::Agent { clients::current() } else { None };
    Event {
        at_ms: crate::base::engine::unix_ms(),
        by,
        client,
        kind,
        scene,
        action: None,
        file: None,
        targets: Vec::new(),
    }
}

fn push(event: Event) {
    LOG.with_borrow_mut(|log| {
        if log.events.len() == CAPACITY {
            log.events.pop_front();
            log.dropped += 1;
        }
        log.events.push_back(event);
    });
}

fn histories() -> impl Iterator<Item = (i32, Gd<UndoRedo>)> {
    manager().into_iter().flat_map(|manager| {
        let of_scene = Scene::edited().ok().map(|scene| manager.get_object_history_id(&scene.root));
        let ids = of_scene.into_iter().chain([SpecialHistory::GLOBAL_HISTORY.ord()]);
        ids.filter_map(move |id| Some((id, manager.get_history_undo_redo(id)?)))
    })
}

/// The signals do not say which history has moved. Going forward is of the kind `onward`.
fn history_moved(onward: EventKind) {
    // A tool's new edit has said itself what it changes.
    if onward != EventKind::Edit || ACTOR.get() == Actor::Person {
        backup::note_unknown_change();
    }
    for (id, actions) in histories() {
        let version = actions.get_version();
        let before = VERSIONS.with_borrow_mut(|versions| versions.insert(id, version));
        let Some(before) = before.filter(|before| *before != version) else { continue };
        let (kind, at) = if version > before {
            (onward, actions.get_current_action())
        } else {
            (EventKind::Undo, actions.get_current_action() + 1)
        };
        if !(0..actions.get_history_count()).contains(&at) {
            continue;
        }
        if ACTOR.get() == Actor::Person {
            super::edits::set_person_has_edited(true);
            if id == SpecialHistory::GLOBAL_HISTORY.ord() {
                hand_edits::note_step();
            }
        }
        let targets = match (kind, ACTOR.get()) {
            (EventKind::Edit, Actor::Agent) => Vec::from_iter(effects::target()),
            (EventKind::Edit, Actor::Person) => selected_paths(),
            _ => Vec::new(),
        };
        push(Event { action: Some(actions.get_action_name(at).to_string()), targets, ..event(ACTOR.get(), kind) });
    }
}

fn about_file(kind: EventKind, arguments: &[&Variant]) {
    let path = |file: &&Variant| {
        file.try_to::<Gd<Resource>>().map_or_else(|_| file.to_string(), |file| file.get_path().to_string())
    };
    push(Event { file: arguments.first().map(path).filter(|path| !path.is_empty()), ..event(ACTOR.get(), kind) });
}

fn listen() {
    let history = manager().ok().map(Gd::upcast::<Object>);
    let top = top_node().map(Gd::upcast::<Object>);
    type Listener = fn(&[&Variant]);
    let listeners: [(_, _, Listener); 5] = [
        (&history, "history_changed", |_| history_moved(EventKind::Edit)),
        (&history, "version_changed", |_| history_moved(EventKind::Redo)),
        (&top, "scene_saved", |arguments| about_file(EventKind::Saved, arguments)),
        (&top, "resource_saved", |arguments| about_file(EventKind::Saved, arguments)),
        (&top, "scene_closed", |arguments| about_file(EventKind::SceneClosed, arguments)),
    ];
    for (source, signal, listener) in listeners {
        let Some(source) = source.clone().filter(|source| source.has_signal(signal)) else { continue };
        let listener = Callable::from_fn("didi_activity", listener);
        connect(&source, signal, &listener);
        LISTENERS.with_borrow_mut(|listeners| listeners.push((source, signal, listener)));
    }
}

pub(super) fn forget() {
    for (mut source, signal, listener) in LISTENERS.take().into_iter().filter(|(source, ..)| source.is_instance_valid())
    {
        source.disconnect(signal, &listener);
    }
}

pub(crate) async fn get(op: GetActivity) -> Result<Activity> {
    let read = |cursor: &str| {
        let (run, next) = cursor.split_once('-')?;
        Some((u64::from_str_radix(run, 16).ok()?, next.parse::<usize>().ok()?))
    };
    let wrong = || Error::invalid("cursor", "That is not a next_cursor of this tool. Leave it out to start afresh.");
    let cursor = op.cursor.as_deref().map(|cursor| read(cursor).ok_or_else(wrong)).transpose()?;
    LOG.with_borrow(|log| {
        let start = cursor.map_or(0, |(run, next)| if run == *RUN { next } else { 0 });
        let numbered = log.events.iter().zip(log.dropped..).skip(start.saturating_sub(log.dropped));
        let mut wanted: Vec<_> = numbered.filter(|(event, _)| op.by.is_none_or(|by| by == event.by)).collect();
        if cursor.is_none() {
            wanted.drain(..wanted.len().saturating_sub(op.max_events));
        }
        let unlisted = wanted.get(op.max_events).map(|(_, number)| *number);
        Ok(Activity {
            events: wanted.into_iter().take(op.max_events).map(|(event, _)| event.clone()).collect(),
            next_cursor: format!("{:x}-{}", *RUN, unlisted.unwrap_or(log.dropped + log.events.len())),
            truncated: unlisted.is_some(),
            events_lost: cursor.is_some_and(|(run, next)| run != *RUN || next < log.dropped),
        })
    })
}
