//! Calls the methods of objects.

use std::rc::Rc;

use didi_core::{Error, Result};
use didi_tools::expression::allowed::{self, Verdict};
use godot::{classes::Image, prelude::*};

use super::{
    forbidden,
    members::Member,
    nodes::Path,
    objects::{Memo, Objects, run_script, static_owner},
    round::Identity,
    signatures::{self, Signature},
    unreadable,
    values::{as_text, unfit},
};

/// The details by which an error names a method that was refused, or that the object lacks.
const REFUSED: &str = "refused_method";
const UNKNOWN: &str = "unknown_method";

/// One call in an expression.
pub(super) struct Method {
    name: String,
    interned: StringName,
    callee: Memo<Callee>,
}

enum Callee {
    Script,
    /// A method of the engine that only reads.
    Reader(Rc<Signature>),
    /// One that may also ask a script.
    ReaderOfScripts(Rc<Signature>),
    /// `get`, with the member that it last read.
    Get(Option<Member>),
    /// `get_node` and its like, with the path that it last took.
    FindNode(Gd<Node>, Option<Path>),
}

impl Method {
    pub(super) fn new(name: &str) -> Self {
        Self { name: name.into(), interned: name.into(), callee: Memo::new() }
    }

    pub(super) fn call(
        &mut self,
        objects: &mut Objects,
        object: &Gd<Object>,
        identity: Identity,
        arguments: &[Variant],
    ) -> Result<Variant> {
        let name = self.name.as_str();
        let call = || object.clone().try_call(&self.interned, arguments).map_err(|_| unfit(name, arguments));
        let only_text = || match arguments {
            [only] => as_text(only).ok_or_else(|| unfit(name, arguments)),
            _ => Err(unfit(name, arguments)),
        };
        match self.callee.get(identity, || callee(objects, object, name))? {
            Callee::Script => run_script(call)?,
            Callee::Reader(signature) | Callee::ReaderOfScripts(signature) if !signature.takes(arguments) => {
                Err(unfit(name, arguments))
            }
            Callee::Reader(_) => {
                if let Some(answer) = special_case(objects, object, name, arguments) {
                    return answer;
                }
                // The silent call comes first, because only that tells arguments of the wrong types.
                let value = call()?;
                if !arguments.is_empty() {
                    objects.check_arguments(object, &self.interned, arguments)?;
                }
                Ok(value)
            }
            Callee::ReaderOfScripts(_) => run_script(call)?,
            Callee::Get(last) => {
                let wanted = only_text()?;
                last.take_if(|member| member.name() != wanted);
                last.get_or_insert_with(|| Member::new(&wanted)).read(objects, object, identity)
            }
            Callee::FindNode(from, last) => {
                let wanted = only_text()?;
                last.take_if(|path| path.written != wanted);
                let path = last.get_or_insert_with(|| Path::new(&wanted));
                Ok(match name {
                    "get_node" => path.find(&objects.scene, from)?.to_variant(),
                    "has_node" => path.try_find(&objects.scene, from).is_some().to_variant(),
                    _ => path.try_find(&objects.scene, from).to_variant(),
                })
            }
        }
    }
}

/// Whether `error` is about a call that no later frame would allow, unless scripts may run.
pub(super) fn is_hopeless(error: &Error) -> bool {
    match error.details().get(UNKNOWN).and_then(|name| name.as_str()) {
        // An object of another class may take this one's place, as when the scene changes.
        Some(name) => !signatures::any_class_has(name),
        None => error.details().contains_key(REFUSED),
    }
}

fn callee(objects: &mut Objects, object: &Gd<Object>, name: &str) -> Result<Callee> {
    let script = static_owner(object);
    let declared = objects.declared(script.clone());
    let refused = |error: Error| error.with(REFUSED, name);
    let check_may_run = || objects.check_may_run(&format!("Calling `{name}()`")).map_err(refused);
    if declared.methods.contains(name) {
        return check_may_run().map(|()| Callee::Script);
    }
    let class = object.get_class().to_string();
    let Some(signature) = Signature::of(&class, name) else {
        let known = signatures::const_methods(&class);
        let known = known.iter().chain(&declared.methods);
        let error = forbidden(format!("The {class} has no method `{name:.64}()` that reads.")).suggesting(name, known);
        return Err(error.with(UNKNOWN, name));
    };
    match (name, object.clone().try_cast::<Node>()) {
        ("get", _) => return Ok(Callee::Get(None)),
        ("get_node" | "get_node_or_null" | "has_node", Ok(node)) => return Ok(Callee::FindNode(node, None)),
        _ => {}
    }
    let is_made_by_script = script.is_some() && allowed::asks_its_script(&signature.class);
    match signature.verdict {
        Verdict::Reads if !is_made_by_script && !declared.overrides(name) => Ok(Callee::Reader(signature)),
        Verdict::Reads | Verdict::RunsScripts => check_may_run().map(|()| Callee::ReaderOfScripts(signature)),
        Verdict::Refused(reason) => {
            let message = format!("{}.{name}() {reason}. scene_call_method calls a node's methods.", signature.class);
            Err(refused(forbidden(message)))
        }
    }
}

/// Answers for the engine where it would give an editor's path, or a default that looks like a true value.
fn special_case(objects: &Objects, object: &Gd<Object>, name: &str, arguments: &[Variant]) -> Option<Result<Variant>> {
    let as_node = || object.clone().try_cast::<Node>().ok();
    match (name, arguments) {
        ("get_path", []) => {
            let node = as_node().filter(|node| objects.scene.contains(node))?;
            Some(Ok(NodePath::from(&objects.scene.path_of(&node)).to_variant()))
        }
        ("get_child", [index]) => {
            let node = as_node()?;
            let count = node.get_child_count();
            let is_there = index.try_to().is_ok_and(|index| (-count..count).contains(&index));
            if is_there { None } else { Some(Err(unreadable(format!("{} has {count} children.", node.get_name())))) }
        }
        ("get_meta", [key, default @ ..]) => {
            let key = as_text(key).filter(|key| !object.has_meta(key))?;
            Some(default.first().cloned().ok_or_else(|| unreadable(format!("There is no metadata `{key:.64}`."))))
        }
        ("get_pixel", [x, y]) => {
            outside_image(object, Vector2i::new(x.try_to_relaxed().ok()?, y.try_to_relaxed().ok()?))
        }
        ("get_pixelv", [point]) => outside_image(object, point.try_to_relaxed().ok()?),
        _ => None,
    }
}

fn outside_image(object: &Gd<Object>, point: Vector2i) -> Option<Result<Variant>> {
    let size = object.clone().try_cast::<Image>().ok()?.get_size();
    if Rect2i::new(Vector2i::ZERO, size).contains_point(point) {
        return None;
    }
    Some(Err(unreadable(format!("{point} is outside the image, which is {} by {}.", size.x, size.y))))
}
