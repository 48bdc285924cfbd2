//! What the reading of members and the calling of methods share.

use std::{collections::HashMap, rc::Rc};

use didi_core::{Error, Remedy, Result};
use godot::{
    classes::{Engine, Script},
    prelude::*,
};

use super::{forbidden, round::Identity, scripts::Declared, unreadable};
use crate::base::{classes, log_tap, scene::Scene, singletons};

/// It gives the variables as they are stored, whatever getters they have.
const RAW_READER: &str = "@tool\nfunc read(object: Object) -> Dictionary:\n\treturn inst_to_dict(object)\n";
/// The function's name marks what the engine logs during the call, for `Cause::is_about_expression`.
const CALLER: &str = "@tool\nfunc call_for_didi_expression(object: Object, method: StringName, arguments: Array) -> void:\n\
    \tobject.callv(method, arguments)\n";

/// The objects that an expression can reach, and what it may do with them.
pub(super) struct Objects {
    pub scene: Scene,
    pub runs_scripts: bool,
    declared: HashMap<Option<InstanceId>, Rc<Declared>>,
    raw_reader: Option<Gd<RefCounted>>,
    caller: Option<Gd<RefCounted>>,
}

impl Objects {
    pub(super) fn new(scene: Scene) -> Self {
        Self { scene, runs_scripts: false, declared: HashMap::new(), raw_reader: None, caller: None }
    }

    pub(super) fn declared(&mut self, script: Option<Gd<Script>>) -> Rc<Declared> {
        let known = self.declared.entry(script.as_ref().map(Gd::instance_id));
        Rc::clone(known.or_insert_with(|| Rc::new(script.map(Declared::of).unwrap_or_default())))
    }

    pub(super) fn raw_variables(&mut self, object: &Gd<Object>) -> Result<VarDictionary> {
        let reader = match &mut self.raw_reader {
            Some(reader) => reader,
            unmade => unmade.insert(classes::from_source(RAW_READER)?),
        };
        Ok(reader.call("read", vslice![*object]).try_to().unwrap_or_default())
    }

    /// Fails if the engine objects to these arguments of a getter, for which it would answer with a default.
    ///
    /// The engine only logs its objection, and tells no logger unless it may also print. So the line does reach the
    /// engine's own output, with a mark by which Didi leaves it out of the game's log and errors.
    pub(super) fn check_arguments(
        &mut self,
        object: &Gd<Object>,
        method: &StringName,
        arguments: &[Variant],
    ) -> Result<()> {
        let caller = match &mut self.caller {
            Some(caller) => caller,
            unmade => unmade.insert(classes::from_source(CALLER)?),
        };
        let mut engine = singletons::engine();
        engine.set_print_error_messages(true);
        caller.call("call_for_didi_expression", vslice![*object, *method, VarArray::from(arguments)]);
        engine.set_print_error_messages(false);
        match log_tap::take_objection() {
            Some(objection) => Err(unreadable(format!("{}.{method}() failed: {objection:.300}", object.get_class()))),
            None => Ok(()),
        }
    }

    /// Refuses `action`, which would run a script's code, unless the caller has chosen that.
    pub(super) fn check_may_run(&self, action: &str) -> Result<()> {
        if self.runs_scripts {
            return Ok(());
        }
        let problem = format!("{action} would run a script's code.");
        if self.scene.is_game && super::was_launched() {
            let error = forbidden(format!("{problem} Allow that with run_scripts."));
            return Err(error.remedied(Remedy::retry_with("run_scripts", true)));
        }
        Err(forbidden(format!(
            "{problem} scene_get_property and scene_call_method do that, as does run_scripts in a game that Didi launched."
        )))
    }
}

/// Runs a script's code during a read, which is otherwise silent. Its errors are the game's own, so they are logged,
/// and one that stops it fails the read.
pub(super) fn run_script<T>(run: impl FnOnce() -> T) -> Result<T> {
    let errors_before = log_tap::error_count();
    let mut engine = Engine::singleton();
    engine.set_print_error_messages(true);
    let result = run();
    engine.set_print_error_messages(false);
    if log_tap::error_count() > errors_before {
        log_tap::check_scripts()?;
    }
    Ok(result)
}

/// The script whose static members `object` has: the object itself if it is a script, or else its script.
pub(super) fn static_owner(object: &Gd<Object>) -> Option<Gd<Script>> {
    object.clone().try_cast().ok().or_else(|| object.get_script())
}

/// What a name meant for the last object that it was used on. That holds until the object or its script is another.
pub(super) struct Memo<T>(Option<(Identity, Result<T, Error>)>);

impl<T> Memo<T> {
    pub(super) fn new() -> Self {
        Self(None)
    }

    pub(super) fn get(&mut self, identity: Identity, look_up: impl FnOnce() -> Result<T>) -> Result<&mut T> {
        self.0.take_if(|(known, _)| *known != identity);
        let (_, meaning) = self.0.get_or_insert_with(|| (identity, look_up()));
        meaning.as_mut().map_err(|error| error.clone())
    }
}
