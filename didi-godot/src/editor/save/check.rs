//! Accounts for each difference between a file and what the engine writes in its place.
//!
//! | A difference that | is |
//! | --- | --- |
//! | a tool's edit has made | what the save is for |
//! | comes of a script that does not compile, or a class or file that is missing | refused |
//! | is something that the engine has no place for, such as a variable that is not declared | kept |
//! | changes nothing until a base scene or a default does | kept, or left out, as the file has it |
//! | has any other cause | listed |

use std::collections::{HashMap, HashSet};

use didi_core::{Error, Remedy, Result, Status};
use didi_tools::{
    format::{self, Comparison, Dialect, Document, Pair, Restoration, Subject, Unrestorable, Variant as FileValue},
    save::Finding,
};
use godot::{
    classes::{ClassDb, ResourceLoader},
    global::var_to_str,
    prelude::*,
};

use super::{
    fresh_load::{FreshLoad, has_place_for},
    holdings::{Holdings, parent_of},
};
use crate::{
    base::{files, property::Property, record::text, resources, silently},
    editor::{
        catch_up,
        edits::{self, Aspect, Undeclared},
    },
};

const MAX_LOSSES_NAMED: usize = 20;

/// What the engine stores of a control's place, and works out anew from its parent and its content.
const LAYOUT_PROPERTIES: [&str; 6] =
    ["layout_mode", "anchors_preset", "offset_left", "offset_top", "offset_right", "offset_bottom"];
/// The other properties through which an edit changes those.
const PLACING_PROPERTIES: [&str; 7] =
    ["position", "global_position", "size", "anchor_left", "anchor_top", "anchor_right", "anchor_bottom"];

const BY_TOOL_SCRIPT: &str = "A @tool script, or the person, changed it.";
const BY_EDITOR: &str = "The engine, or the person, changed it.";
const UNDECLARED: &str = "No class, script or shader of it declares this.";
const NO_SUCH_NODE: &str = "The instanced or inherited scene no longer has this node.";
const NO_SUCH_SIGNAL: &str = "Its signal, or one of its nodes, does not exist.";
const UNUSED: &str = "Nothing uses it.";

/// A new version that loses nothing.
pub(super) struct Checked {
    /// With all that is kept. `None` if the new version can stay as it is.
    pub text: Option<String>,
    /// Whether that text differs from the new version in more than comments.
    pub loads_differently: bool,
    pub also_changed: Vec<Finding>,
    pub kept: Vec<Finding>,
    pub format_changes: Vec<String>,
}

/// What a new version is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// To see what a save would do.
    Trial,
    /// It has taken the old version's place on disk.
    Saved,
    /// To give a tab new nodes. That is never refused, so whatever can be kept is.
    Rebuild,
}

/// The new version of a file.
pub(super) struct NewVersion<'d, 'a> {
    pub document: &'d Document<'a>,
    pub purpose: Purpose,
    /// False for a binary file, into which nothing can be put back.
    pub can_keep: bool,
}

pub(super) fn check<'a>(before: &Document<'a>, after: NewVersion<'_, 'a>, holdings: &Holdings) -> Result<Checked> {
    let NewVersion { document: after, purpose, can_keep } = after;
    let comparison = Comparison::new(before, after, |path| holdings.new_path(path));
    let mut judge = Judge {
        holdings,
        purpose,
        comparison: &comparison,
        restoration: Restoration::new(&comparison),
        omitted: HashSet::new(),
        unused: comparison.unused_sub_resources(),
        edited_throughout: edited_throughout(holdings),
        fresh_load: FreshLoad::new(holdings, purpose != Purpose::Saved),
        compiles: HashMap::new(),
        stored_names: HashMap::new(),
        also_changed: Vec::new(),
        kept: Vec::new(),
        losses: Vec::new(),
    };
    for (at, pair) in comparison.pairs.iter().enumerate() {
        judge.pair(at, pair);
    }

    let Judge { restoration, omitted, also_changed, mut kept, mut losses, .. } = judge;
    let loads_differently = !restoration.is_empty() || !omitted.is_empty();
    let text = match restoration.finish() {
        Ok(text) if can_keep && omitted.is_empty() => Some(text),
        Ok(text) if can_keep => Some(format::omit(&parse(&text)?, &omitted)),
        Ok(_) | Err(Unrestorable(_)) => {
            losses.append(&mut kept);
            None
        }
    };
    if !losses.is_empty() && purpose != Purpose::Rebuild {
        return Err(refusal(&holdings.file, losses));
    }
    let mut format_changes = if can_keep { comparison.format_changes() } else { Vec::new() };
    if holdings.scene.is_none() {
        format_changes.iter_mut().for_each(|change| *change = format!("{}: {change}", holdings.file));
    }
    Ok(Checked { text, loads_differently, also_changed, kept, format_changes })
}

pub(super) fn parse(text: &str) -> Result<Document<'_>> {
    Document::parse(text, Dialect::Resource)
        .map_err(|error| Error::internal(format!("A save cannot be checked: {error}.")))
}

fn refusal(file: &str, mut losses: Vec<Finding>) -> Error {
    let count = losses.len();
    losses.truncate(MAX_LOSSES_NAMED);
    let first = losses.first().map_or_else(String::new, |loss| {
        let at = if loss.at == "." { "the root node" } else { &loss.at };
        let what =
            if loss.properties.is_empty() { at.into() } else { format!("{} of {at}", loss.properties.join(", ")) };
        format!("{what}. {}", loss.cause)
    });
    let message = format!("Saving {file} would lose {first} The file is as it was, and the edits stay in the editor.");
    let remedy = Remedy::none("Put the cause right, and save again.");
    Error::new(Status::CONFLICT, message, remedy)
        .coded("save_would_lose_data")
        .with("path", file)
        .with("losses", losses)
        .with("loss_count", count)
}

/// The resources of which a tool may have changed anything, such as the sources of an edited tile set.
fn edited_throughout(holdings: &Holdings) -> HashSet<InstanceId> {
    let edited =
        holdings.resources.values().filter(|resource| edits::has(resource.instance_id(), &Aspect::AnyProperty));
    edited.flat_map(resources::with_embedded).map(|part| part.instance_id()).collect()
}

/// Whether `key` is a part of the layout that the engine has worked out for a base scene's control, which nobody has moved.
fn is_laid_out_by_engine(pair: &Pair<'_, '_>, object: &Gd<Object>, key: &str) -> bool {
    let is_inherited = pair.after.is_some_and(|section| section.attribute("type").is_none());
    let was_set = |name: &&str| edits::has_property(object.instance_id(), &(*name).into());
    let was_moved = LAYOUT_PROPERTIES.iter().chain(&PLACING_PROPERTIES).any(was_set) || edits::person_has_edited();
    LAYOUT_PROPERTIES.contains(&key) && object.is_class("Control") && is_inherited && !was_moved
}

enum Verdict {
    Edit,
    Keep(&'static str),
    /// The engine leaves out a value that equals the default or the base scene's. It stays, for when that changes.
    KeepSame,
    /// It would hide the base scene's: an instance's copy of a local-to-scene resource, or the engine's layout.
    Omit,
    List(&'static str),
    Refuse(String),
}

struct Judge<'j, 'd, 'a> {
    holdings: &'j Holdings,
    purpose: Purpose,
    comparison: &'j Comparison<'d, 'a>,
    restoration: Restoration<'j, 'd, 'a>,
    omitted: HashSet<(Subject, String)>,
    unused: HashSet<String>,
    edited_throughout: HashSet<InstanceId>,
    fresh_load: FreshLoad<'j>,
    compiles: HashMap<InstanceId, bool>,
    /// A tile set has thousands of properties, of which hundreds may differ, so each object is asked only once.
    stored_names: HashMap<InstanceId, HashSet<String>>,
    also_changed: Vec<Finding>,
    kept: Vec<Finding>,
    losses: Vec<Finding>,
}

impl<'d, 'a> Judge<'_, 'd, 'a> {
    fn pair(&mut self, at: usize, pair: &Pair<'d, 'a>) {
        let Some(subject) = pair.now.clone().or_else(|| Subject::of(pair.before?)) else { return };
        let object = pair.now.as_ref().and_then(|now| self.holdings.object(now));
        if let Some(verdict) = self.whole(pair, &subject, object.as_ref()) {
            if self.keeps(&verdict) {
                self.restoration.keep_section(at);
            }
            self.note(&subject, None, verdict);
            // The values of something new are all new, and only a broken script can spoil them.
            if let (None, Some(object)) = (pair.before, &object) {
                for key in self.comparison.changed_properties(pair) {
                    if let Some(cause) = self.spoilt_by_script(pair, object, key) {
                        self.note(&subject, Some(key), Verdict::Refuse(cause));
                    }
                }
            }
            return;
        }

        let undeclared = object.as_ref().map(|object| edits::undeclared(object.instance_id())).unwrap_or_default();
        let mut rewritten = Vec::new();
        for (name, held) in undeclared {
            let name = name.to_string();
            match held {
                _ if pair.after.is_some_and(|section| section.entry(&name).is_some()) => continue,
                Undeclared::Value(value) if !resources::is_plain(&value) => continue,
                Undeclared::Value(value) => {
                    self.restoration.add_property(at, &name, &var_to_str(&value).to_string());
                    self.note(&subject, Some(&name), Verdict::Keep(UNDECLARED));
                }
                Undeclared::Default => {}
            }
            rewritten.push(name);
        }
        for key in
            self.comparison.changed_properties(pair).into_iter().filter(|key| !rewritten.iter().any(|name| name == key))
        {
            let verdict = match &object {
                Some(object) => self.property(pair, &subject, object, key),
                None => Verdict::List(BY_EDITOR),
            };
            match verdict {
                Verdict::KeepSame => self.restoration.keep_property_in_place(at, key),
                Verdict::Omit => {
                    self.omitted.insert((subject.clone(), key.into()));
                }
                _ if self.keeps(&verdict) => self.restoration.keep_property(at, key),
                _ => {}
            }
            self.note(&subject, Some(key), verdict);
        }
        for key in self.comparison.changed_attributes(pair) {
            let verdict = self.attribute(&subject, object.as_ref(), key);
            self.note(&subject, Some(key), verdict);
        }
    }

    fn keeps(&self, verdict: &Verdict) -> bool {
        match verdict {
            Verdict::Keep(_) => true,
            Verdict::Refuse(_) => self.purpose == Purpose::Rebuild,
            _ => false,
        }
    }

    /// The verdict on a section that only one version has, unless it is to be judged value by value.
    fn whole(&self, pair: &Pair<'d, 'a>, subject: &Subject, object: Option<&Gd<Object>>) -> Option<Verdict> {
        let section = match (pair.before, pair.after) {
            (Some(section), None) | (None, Some(section)) => section,
            _ => return None,
        };
        let is_added = pair.before.is_none();
        let has_edit = |aspect| object.is_some_and(|object| edits::has(object.instance_id(), &aspect));
        let is_new = object.is_some_and(is_added_by_tool);
        let listed = || Verdict::List(object.map_or(BY_EDITOR, cause_of_change));
        Some(match subject {
            Subject::Node(path) if pair.now.is_none() => self.removed(path),
            // It has gone with one of its nodes, which is accounted for by itself.
            _ if pair.now.is_none() => Verdict::Edit,
            Subject::Node(_) => {
                let is_override =
                    ["type", "instance", "instance_placeholder"].iter().all(|key| section.attribute(key).is_none());
                match object {
                    Some(_) if is_added && is_new => Verdict::Edit,
                    Some(_) if is_override => return None,
                    Some(_) => listed(),
                    None if is_override => Verdict::Keep(NO_SUCH_NODE),
                    None => Verdict::Refuse(self.why_not_loaded(section)),
                }
            }
            Subject::Connection { signal, to, .. } if !is_added => {
                let can_exist =
                    object.is_some_and(|source| source.has_signal(signal)) && self.holdings.node_at(to).is_some();
                match can_exist {
                    false => Verdict::Keep(NO_SUCH_SIGNAL),
                    true if has_edit(Aspect::Connections) => Verdict::Edit,
                    true => listed(),
                }
            }
            Subject::Connection { .. } if is_new || has_edit(Aspect::Connections) => Verdict::Edit,
            Subject::Editable(_) if is_new || has_edit(Aspect::AnyProperty) => Verdict::Edit,
            Subject::SubResource(id) if self.unused.contains(id) => Verdict::Keep(UNUSED),
            // It comes or goes with the value that refers to it.
            Subject::SubResource(_) => Verdict::Edit,
            _ => listed(),
        })
    }

    fn removed(&self, saved_path: &str) -> Verdict {
        let mut above = parent_of(saved_path);
        let parent = loop {
            match self.holdings.node(above) {
                None if above != "." => above = parent_of(above),
                found => break found,
            }
        };
        match parent {
            Some(parent) if edits::has(parent.instance_id(), &Aspect::ChildRemoved) => Verdict::Edit,
            Some(parent) => Verdict::List(cause_of_change(&parent.upcast())),
            None => Verdict::List(BY_EDITOR),
        }
    }

    fn why_not_loaded(&self, section: &didi_tools::format::Section<'_>) -> String {
        let instance = section.attribute("instance").and_then(|instance| self.missing_file(&instance.value));
        instance.unwrap_or_else(|| format!("Its parent {} does not exist.", section.text("parent").unwrap_or_default()))
    }

    fn property(&mut self, pair: &Pair<'d, 'a>, subject: &Subject, object: &Gd<Object>, key: &str) -> Verdict {
        if let Some(cause) = self.spoilt_by_script(pair, object, key) {
            return Verdict::Refuse(cause);
        }
        let old = pair.before.and_then(|section| section.get(key));
        let is_dropped = pair.after.is_none_or(|section| section.entry(key).is_none());
        let id = object.instance_id();
        if is_dropped && !has_place_for(object, key) && self.fresh_load.drops(subject, key) {
            return Verdict::Keep(UNDECLARED);
        }
        if edits::has_property(id, &key.into()) {
            return Verdict::Edit;
        }
        if let Some(cause) = old.and_then(|old| self.missing_file(old).or_else(|| missing_class(object))) {
            return Verdict::Refuse(cause);
        }
        if edits::has(id, &Aspect::AnyProperty) || self.edited_throughout.contains(&id) || is_added_by_tool(object) {
            return Verdict::Edit;
        }
        if is_dropped && self.is_stored(object, key) && self.fresh_load.has_same_value(subject, object, key) {
            return Verdict::KeepSame;
        }
        if old.is_none() && self.purpose == Purpose::Rebuild && is_laid_out_by_engine(pair, object, key) {
            return Verdict::Omit;
        }
        if old.is_none() && holds_local_resource(object, key) {
            if self.fresh_load.has_same_value(subject, object, key) {
                return Verdict::Omit;
            }
            if edits::has(id, &Aspect::LocalResource) {
                return Verdict::Edit;
            }
        }
        Verdict::List(cause_of_change(object))
    }

    fn is_stored(&mut self, object: &Gd<Object>, key: &str) -> bool {
        let list = || Property::all(object).filter(Property::is_stored).map(|stored| stored.name.to_string()).collect();
        self.stored_names.entry(object.instance_id()).or_insert_with(list).contains(key)
    }

    fn attribute(&self, subject: &Subject, object: Option<&Gd<Object>>, key: &str) -> Verdict {
        let Some(object) = object else { return Verdict::List(BY_EDITOR) };
        let aspect = match subject {
            Subject::Connection { .. } => Aspect::Connections,
            _ if key == "groups" => Aspect::Groups,
            _ => Aspect::Added,
        };
        if edits::has(object.instance_id(), &aspect) || is_added_by_tool(object) {
            return Verdict::Edit;
        }
        missing_class(object).map_or(Verdict::List(cause_of_change(object)), Verdict::Refuse)
    }

    /// With a script that does not compile, the engine drops references to nodes, and writes `null` for defaults.
    fn spoilt_by_script(&mut self, pair: &Pair<'d, 'a>, object: &Gd<Object>, key: &str) -> Option<String> {
        let script = object.get_script()?;
        let new = pair.after.and_then(|section| section.get(key));
        let is_spoilt = matches!(new, None | Some(FileValue::Null)) || pair.holds_nodes(key) == [true, false];
        if !is_spoilt || key.contains('/') || key == "script" {
            return None;
        }
        let compiles = *self.compiles.entry(script.instance_id()).or_insert_with(|| catch_up::compiles(&script));
        if compiles {
            return None;
        }
        let of_class = ClassDb::singleton().class_get_property_list(&StringName::from(&object.get_class()));
        if of_class.iter_shared().any(|property| text(&property, "name") == key) {
            return None;
        }
        Some(format!("Its script {} does not compile.", script.get_path()))
    }

    fn missing_file(&self, value: &FileValue<'_>) -> Option<String> {
        self.comparison.files_used_by(value).into_iter().find_map(|file| {
            let path = file.text("uid").and_then(files::path_of_uid).or(file.text("path").map(str::to_owned))?;
            if !path.starts_with("res://") || resources::cached(&path).is_some() {
                return None;
            }
            let loads = silently(|| ResourceLoader::singleton().load(&path)).is_some();
            if loads { None } else { Some(format!("{path} is missing, or does not load.")) }
        })
    }

    fn note(&mut self, subject: &Subject, property: Option<&str>, verdict: Verdict) {
        let (findings, cause) = match verdict {
            Verdict::Edit | Verdict::KeepSame | Verdict::Omit => return,
            Verdict::Keep(cause) => (&mut self.kept, cause.into()),
            Verdict::List(cause) => (&mut self.also_changed, cause.into()),
            Verdict::Refuse(cause) => (&mut self.losses, cause),
        };
        let at = subject.to_string();
        let properties = Vec::from_iter(property.map(str::to_owned));
        match findings.last_mut() {
            Some(last) if last.at == at && last.cause == cause => last.properties.extend(properties),
            _ => {
                let file = if self.holdings.scene.is_some() { None } else { Some(self.holdings.file.clone()) };
                findings.push(Finding { file, at, properties, properties_omitted: None, cause });
            }
        }
    }
}

fn with_nodes_above(object: &Gd<Object>) -> impl Iterator<Item = Gd<Object>> + use<> {
    let parent = |object: &Gd<Object>| Some(object.clone().try_cast::<Node>().ok()?.get_parent()?.upcast());
    // The editor's own nodes stand above the scene's root, which is the only one in the scene without an owner.
    std::iter::successors(Some(object.clone()), parent)
        .take_while(|object| !object.is_class("SubViewport") || object.get("owner").booleanize())
}

fn is_added_by_tool(object: &Gd<Object>) -> bool {
    with_nodes_above(object).any(|node| edits::has(node.instance_id(), &Aspect::Added))
}

fn cause_of_change(object: &Gd<Object>) -> &'static str {
    let has_tool_script = |object: Gd<Object>| object.get_script().is_some_and(|script| script.is_tool());
    if with_nodes_above(object).any(has_tool_script) { BY_TOOL_SCRIPT } else { BY_EDITOR }
}

fn holds_local_resource(object: &Gd<Object>, key: &str) -> bool {
    let value = silently(|| object.get(key));
    object.is_class("Node") && resources::resources_in(value).iter().any(|resource| resource.is_local_to_scene())
}

fn missing_class(object: &Gd<Object>) -> Option<String> {
    if !object.is_class("MissingNode") && !object.is_class("MissingResource") {
        return None;
    }
    Some(format!("Its class {} is missing. Is its extension installed?", object.get("original_class")))
}
