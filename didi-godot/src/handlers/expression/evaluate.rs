//! Walks an expression's tree.

use std::{
    ops::Range,
    time::{Duration, Instant},
};

use didi_core::{Error, Remedy, Result, Status};
use didi_tools::expression::Operator;
use godot::{classes::Script, prelude::*};

use super::{
    compile::{Call, Index, MemberOf, Operand, Part, Type},
    json::kind_of,
    members::Member,
    objects::Objects,
    round::{Identity, Round},
    unreadable, values,
};
use crate::base::{classes, engine};

/// The operands of comparisons, with their bytes in the source.
type Compared = Vec<(Range<usize>, Variant)>;

/// One read of an expression.
pub(super) struct Evaluator<'a> {
    objects: &'a mut Objects,
    round: &'a mut Round,
    node: Gd<Node>,
    patience: Duration,
    /// When the first call or operation began. Most reads have none, and so never look at the clock.
    started: Option<Instant>,
    compared: Option<Compared>,
}

/// What stands before a dot or a subscript.
enum Base {
    Object(Gd<Object>),
    Value(Variant),
}

fn freed() -> Error {
    unreadable("An object is null, or has been freed.")
}

impl<'a> Evaluator<'a> {
    pub(super) fn new(objects: &'a mut Objects, round: &'a mut Round, node: Gd<Node>, patience: Duration) -> Self {
        Self { objects, round, node, patience, started: None, compared: None }
    }

    pub(super) fn run(&mut self, whole: &mut Part) -> Result<Variant> {
        let value = self.value(whole);
        self.forget_if_scripts_ran();
        value
    }

    /// A script may free a node, or change the scene.
    fn forget_if_scripts_ran(&mut self) {
        if self.objects.runs_scripts {
            *self.round = Round::default();
        }
    }

    fn identity(&mut self, object: &Gd<Object>) -> Identity {
        self.forget_if_scripts_ran();
        self.round.identity(object)
    }

    pub(super) fn run_comparing(mut self, whole: &mut Part) -> Result<(Variant, Compared)> {
        self.compared = Some(Vec::new());
        let value = self.run(whole)?;
        Ok((value, self.compared.unwrap_or_default()))
    }

    fn check_time(&mut self) -> Result<()> {
        match self.started {
            None => self.started = Some(Instant::now()),
            Some(started) if started.elapsed() > self.patience => {
                return Err(Error::new(Status::TIMEOUT, "The expression took too long.", Remedy::field("timeout_ms")));
            }
            Some(_) => {}
        }
        Ok(())
    }

    /// Only a script can free an object in the middle of a read.
    fn check_alive<T: GodotClass>(&self, object: &Gd<T>) -> Result<()> {
        if self.objects.runs_scripts && !object.is_instance_valid() { Err(freed()) } else { Ok(()) }
    }

    fn context(&self) -> Result<&Gd<Node>> {
        self.check_alive(&self.node)?;
        Ok(&self.node)
    }

    fn all(&mut self, parts: &mut [Part]) -> Result<Vec<Variant>> {
        parts.iter_mut().map(|part| self.value(part)).collect()
    }

    fn value(&mut self, part: &mut Part) -> Result<Variant> {
        let value = match part {
            Part::Constant(value) => value.clone(),
            Part::Array(items) => VarArray::from_iter(self.all(items)?).to_variant(),
            Part::Dictionary(entries) => {
                let mut dictionary = VarDictionary::new();
                for [key, value] in entries {
                    dictionary.set(&self.value(key)?, &self.value(value)?);
                }
                dictionary.to_variant()
            }
            Part::Context => self.context()?.to_variant(),
            Part::Tree if self.objects.scene.is_game => engine::tree()?.to_variant(),
            Part::Tree => {
                let message = "`tree` is a running game's. In the editor, scene_get_group_members lists a group.";
                return Err(unreadable(message));
            }
            Part::Name(member) => {
                let node = self.context()?.clone().upcast();
                let identity = self.identity(&node);
                member.read(self.objects, &node, identity)?
            }
            Part::Node(path) => path.find(&self.objects.scene, self.context()?)?.to_variant(),
            Part::Member(member) => self.member(member)?,
            Part::Index(index) => self.index(index)?,
            Part::IsValid(operand) => self.value(operand)?.try_to::<Gd<Object>>().is_ok().to_variant(),
            Part::Function(function, arguments) => function.call(&self.all(arguments)?)?,
            Part::Call(call) => self.call(call)?,
            Part::Unary(operator, operand) => values::unary(*operator, &self.value(operand)?)?,
            Part::Binary(operator, pair) => self.binary(*operator, pair)?,
            Part::Is(operand, wanted) => self.is(operand, wanted)?.to_variant(),
            Part::Choice(parts) => {
                let [then, condition, otherwise] = &mut **parts;
                let chosen = if self.value(condition)?.booleanize() { then } else { otherwise };
                self.value(chosen)?
            }
        };
        Ok(if self.is_editors_own(&value) { Variant::nil() } else { value })
    }

    /// The editor's own nodes are out of reach.
    fn is_editors_own(&self, value: &Variant) -> bool {
        let scene = &self.objects.scene;
        if scene.is_game {
            return false;
        }
        value.try_to::<Gd<SceneTree>>().is_ok() || value.try_to().is_ok_and(|node| !scene.contains(&node))
    }

    fn base(&mut self, part: &mut Part) -> Result<Base> {
        self.forget_if_scripts_ran();
        let scene = &self.objects.scene;
        // Most bases are nodes, which need not go into a variant and out again.
        match part {
            Part::Context => return Ok(Base::Object(self.context()?.clone().upcast())),
            Part::Node(path) if scene.is_game => {
                self.check_alive(&self.node)?;
                return self.round.find(path, scene, &self.node).map(Base::Object);
            }
            _ => {}
        }
        let value = self.value(part)?;
        match value.get_type() {
            VariantType::OBJECT => value.try_to().map(Base::Object).map_err(|_| freed()),
            _ => Ok(Base::Value(value)),
        }
    }

    fn member(&mut self, member: &mut MemberOf) -> Result<Variant> {
        match self.base(&mut member.base)? {
            Base::Object(object) => {
                let identity = self.identity(&object);
                member.of_object.read(self.objects, &object, identity)
            }
            Base::Value(value) => match values::component(&value, member.of_object.name()) {
                Some(component) => Ok(component),
                None => member.of_value.get(&value, &member.key),
            },
        }
    }

    fn index(&mut self, index: &mut Index) -> Result<Variant> {
        let base = self.base(&mut index.base)?;
        let key = self.value(&mut index.key)?;
        let object = match base {
            Base::Object(object) => object,
            Base::Value(value) => return index.of_value.get(&value, &key),
        };
        self.check_alive(&object)?;
        let Some(name) = values::as_text(&key) else {
            return Err(unreadable(format!("An object's members have names, and this key is {}.", kind_of(&key))));
        };
        index.of_object.take_if(|member| member.name() != name);
        let identity = self.identity(&object);
        index.of_object.get_or_insert_with(|| Member::new(&name)).read(self.objects, &object, identity)
    }

    fn call(&mut self, call: &mut Call) -> Result<Variant> {
        let base = self.base(&mut call.base)?;
        let arguments = self.all(&mut call.arguments)?;
        self.check_time()?;
        match base {
            Base::Object(object) => {
                self.check_alive(&object)?;
                let identity = self.identity(&object);
                call.on_object.call(self.objects, &object, identity, &arguments)
            }
            Base::Value(value) => call.on_value.call(&value, &arguments),
        }
    }

    fn binary(&mut self, operator: Operator, [left, right]: &mut [Operand; 2]) -> Result<Variant> {
        let first = self.value(&mut left.part)?;
        if matches!(operator, Operator::And | Operator::Or) {
            let is_decided = first.booleanize() == (operator == Operator::Or);
            let last = if is_decided { first } else { self.value(&mut right.part)? };
            return Ok(last.booleanize().to_variant());
        }
        let second = self.value(&mut right.part)?;
        self.check_time()?;
        let result = values::binary(operator, &first, &second)?;
        if let Some(compared) = &mut self.compared
            && result.get_type() == VariantType::BOOL
        {
            let operands = [(&left.span, first), (&right.span, second)].into_iter();
            compared.extend(operands.filter_map(|(span, value)| Some((span.clone()?, value))));
        }
        Ok(result)
    }

    fn is(&mut self, operand: &mut Part, wanted: &mut Type) -> Result<bool> {
        let value = self.value(operand)?;
        let object = || value.try_to::<Gd<Object>>().into_iter();
        let scripts = || object().flat_map(|object| classes::scripts_of(&object));
        Ok(match wanted {
            Type::BuiltIn(kind) => value.get_type() == *kind,
            Type::EngineClass(class) => object().any(|object| object.is_class(&*class)),
            Type::ScriptClass(class) => scripts().any(|script| script.get_global_name() == *class),
            Type::Script(part) => {
                let wanted = self.value(part)?;
                let not_a_type =
                    |_| unreadable(format!("A type should follow `is`, and this is {}.", kind_of(&wanted)));
                let wanted = wanted.try_to::<Gd<Script>>().map_err(not_a_type)?;
                scripts().any(|script| script == wanted)
            }
        })
    }
}
