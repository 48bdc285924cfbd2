//! Operators, functions and methods on what is not an object.

use std::iter::once;

use didi_core::{Error, Result};
use didi_tools::expression::{Operator, allowed};
use godot::{builtin::VariantOperator, classes::Expression, prelude::*};

use super::{forbidden, json::kind_of, unreadable};

const MAX_REPEATED: i64 = 512 * 1024;

pub(super) fn as_text(value: &Variant) -> Option<String> {
    matches!(value.get_type(), VariantType::STRING | VariantType::STRING_NAME | VariantType::NODE_PATH)
        .then(|| value.to_string())
}

/// Whether the engine can turn it into text without asking an object.
pub(super) fn is_plain(value: &Variant) -> bool {
    use VariantType as Kind;
    !matches!(value.get_type(), Kind::OBJECT | Kind::CALLABLE | Kind::SIGNAL | Kind::ARRAY | Kind::DICTIONARY)
}

pub(super) fn unary(operator: Operator, operand: &Variant) -> Result<Variant> {
    let engine_operator = match operator {
        Operator::Not => return Ok((!operand.booleanize()).to_variant()),
        Operator::Subtract => VariantOperator::NEGATE,
        Operator::BitNot => VariantOperator::BIT_NEGATE,
        _ => VariantOperator::POSITIVE,
    };
    let result = operand.evaluate(&Variant::nil(), engine_operator);
    result.ok_or_else(|| unreadable(format!("That sign cannot stand before {}.", kind_of(operand))))
}

pub(super) fn binary(operator: Operator, left: &Variant, right: &Variant) -> Result<Variant> {
    use {Operator::*, VariantOperator as Engine};
    let engine_operator = match operator {
        NotIn => return unary(Not, &binary(In, left, right)?),
        In if right.get_type() == VariantType::OBJECT => return Err(forbidden("`in` would run the object's getters.")),
        Remainder if as_text(left).is_some() => {
            return Err(forbidden("Formatting with % can run _to_string. Use str() and +."));
        }
        Divide | Remainder if overflows(left, right) => {
            return Err(unreadable("The quotient is too large for an integer."));
        }
        In => Engine::IN,
        Equal => Engine::EQUAL,
        NotEqual => Engine::NOT_EQUAL,
        Less => Engine::LESS,
        LessOrEqual => Engine::LESS_EQUAL,
        Greater => Engine::GREATER,
        GreaterOrEqual => Engine::GREATER_EQUAL,
        BitOr => Engine::BIT_OR,
        BitXor => Engine::BIT_XOR,
        BitAnd => Engine::BIT_AND,
        ShiftLeft => Engine::SHIFT_LEFT,
        ShiftRight => Engine::SHIFT_RIGHT,
        Add => Engine::ADD,
        Subtract => Engine::SUBTRACT,
        Multiply => Engine::MULTIPLY,
        Divide => Engine::DIVIDE,
        Remainder => Engine::MODULO,
        Power => Engine::POWER,
        And | Or | Not | BitNot | Is => return Err(Error::internal("That operator is not the engine's to evaluate.")),
    };
    left.evaluate(right, engine_operator).ok_or_else(|| {
        let why = if matches!(operator, Divide | Remainder) { ", or divides by zero" } else { "" };
        unreadable(format!("{operator:?} does not work on {} and {}{why}.", kind_of(left), kind_of(right)))
    })
}

/// The processor traps on these, which ends the engine. A vector is divided by the low half of an integer.
fn overflows(dividend: &Variant, divisor: &Variant) -> bool {
    let parts = |value: &Variant| -> Vec<i64> {
        match value.get_type() {
            VariantType::INT => vec![value.to()],
            VariantType::VECTOR2I => value.to::<Vector2i>().to_array().map(i64::from).into(),
            VariantType::VECTOR3I => value.to::<Vector3i>().to_array().map(i64::from).into(),
            VariantType::VECTOR4I => value.to::<Vector4i>().to_array().map(i64::from).into(),
            _ => Vec::new(),
        }
    };
    match (&parts(dividend)[..], &parts(divisor)[..]) {
        ([], _) => false,
        ([number], divisor) => *number == i64::MIN && divisor == [-1],
        (vector, divisor) => divisor
            .iter()
            .any(|part| i32::try_from(*part).is_err() || (*part == -1 && vector.contains(&i32::MIN.into()))),
    }
}

/// Has the engine do one call or lookup, which it cannot otherwise be asked to do and fail.
struct Form {
    /// Its inputs are `v0`, `v1` and so on. The only other word in it is the name of a function or a method.
    source: String,
    compiled: Option<Gd<Expression>>,
    inputs: VarArray,
}

impl Form {
    fn new(source: String) -> Self {
        Self { source, compiled: None, inputs: VarArray::new() }
    }

    fn run<'a>(&mut self, inputs: impl IntoIterator<Item = &'a Variant>) -> Option<Variant> {
        inputs.into_iter().for_each(|input| self.inputs.push(input));
        let result = self.execute();
        // Holding on to an input could keep one of the game's objects alive.
        self.inputs.clear();
        result
    }

    fn execute(&mut self) -> Option<Variant> {
        let expression = match &mut self.compiled {
            Some(expression) => expression,
            unmade => unmade.insert(compile(&self.source, self.inputs.len())?),
        };
        let result = expression.execute_ex().inputs(&self.inputs).show_error(false).const_calls_only(true).done();
        if expression.has_execute_failed() { None } else { Some(result) }
    }
}

fn compile(source: &str, input_count: usize) -> Option<Gd<Expression>> {
    let mut expression = Expression::new_gd();
    let names = (0..input_count).map(|at| GString::from(&format!("v{at}")));
    let status = expression.parse_ex(source).input_names(&names.collect()).done();
    if status == godot::global::Error::OK { Some(expression) } else { None }
}

fn inputs(numbers: std::ops::Range<usize>) -> String {
    Vec::from_iter(numbers.map(|at| format!("v{at}"))).join(", ")
}

/// One call of a global function or a constructor.
pub(super) struct Function {
    name: String,
    form: Form,
}

impl Function {
    pub(super) fn new(name: &str, argument_count: usize) -> Self {
        Self { name: name.into(), form: Form::new(format!("{name}({})", inputs(0..argument_count))) }
    }

    pub(super) fn call(&mut self, arguments: &[Variant]) -> Result<Variant> {
        let name = &self.name;
        if !arguments.iter().all(is_plain) {
            let message = format!("`{name}()` takes no objects or containers here, since it could run _to_string.");
            return Err(forbidden(message));
        }
        self.form.run(arguments).ok_or_else(|| unfit(name, arguments))
    }
}

/// One call of a method of a string, a container or a maths type. The engine refuses those that are not const.
pub(super) struct ValueMethod {
    name: String,
    interned: StringName,
    form: Form,
    /// The types of the base and the arguments in the last call that worked. With those, no call can fail.
    proven_types: Vec<VariantType>,
}

impl ValueMethod {
    pub(super) fn new(name: &str, argument_count: usize) -> Self {
        let form = Form::new(format!("v0.{name}({})", inputs(1..argument_count + 1)));
        Self { name: name.into(), interned: name.into(), form, proven_types: Vec::new() }
    }

    pub(super) fn call(&mut self, base: &Variant, arguments: &[Variant]) -> Result<Variant> {
        let name = self.name.as_str();
        check_range(base, name, arguments)?;
        let operands = || once(base).chain(arguments);
        if operands().map(Variant::get_type).eq(self.proven_types.iter().copied()) {
            return Ok(base.call(&self.interned, arguments));
        }
        // Clients of the C++ Didi ask a string for its size.
        if let ("size", [], Some(text)) = (name, arguments, as_text(base)) {
            return Ok((text.chars().count() as i64).to_variant());
        }
        check_types(base, name, arguments)?;
        let result = self.form.run(operands()).ok_or_else(|| {
            unreadable(format!(
                "On {}: {} Only a method that reads can be called.",
                kind_of(base),
                unfit(name, arguments)
            ))
        })?;
        self.proven_types = operands().map(Variant::get_type).collect();
        Ok(result)
    }
}

fn check_types(base: &Variant, name: &str, arguments: &[Variant]) -> Result<()> {
    let is_container = matches!(base.get_type(), VariantType::ARRAY | VariantType::DICTIONARY);
    if !(is_plain(base) || is_container) || base.is_nil() {
        return Err(unreadable(format!("`{name:.64}()` cannot be called on {}.", kind_of(base))));
    }
    if let Some(reason) = allowed::against_value_method(name) {
        return Err(forbidden(format!("`{name}()` {reason}.")));
    }
    // A container compares its arguments, but calls a callable. Anything else may turn them into text.
    let is_harmless = |it: &Variant| if is_container { it.get_type() != VariantType::CALLABLE } else { is_plain(it) };
    if arguments.iter().all(is_harmless) { Ok(()) } else { Err(unfit(name, arguments)) }
}

fn check_range(base: &Variant, name: &str, arguments: &[Variant]) -> Result<()> {
    match (name, arguments) {
        ("repeat", [times]) => {
            let most = MAX_REPEATED / as_text(base).map_or(1, |text| text.len().max(1)) as i64;
            if !times.try_to_relaxed().is_ok_and(|times: i64| (0..=most).contains(&times)) {
                return Err(forbidden(format!("`repeat()` makes up to {MAX_REPEATED} bytes.")));
            }
        }
        ("front" | "back", []) if base.get_type() == VariantType::ARRAY && !base.booleanize() => {
            return Err(unreadable(format!("An empty array has no {name}.")));
        }
        _ => {}
    }
    Ok(())
}

/// One `a.b` or `a[b]` whose base is not an object.
pub(super) struct Lookup(Form);

impl Lookup {
    pub(super) fn new() -> Self {
        Self(Form::new("v0[v1]".into()))
    }

    pub(super) fn get(&mut self, base: &Variant, key: &Variant) -> Result<Variant> {
        element(base, key).or_else(|| self.0.run([base, key])).ok_or_else(|| {
            let key = if is_plain(key) { format!("`{:.64}`", key.to_string()) } else { "such key".into() };
            unreadable(format!("There is no {key} in {}.", kind_of(base)))
        })
    }
}

/// The commonest lookups, which need not go through the engine's evaluator.
fn element(base: &Variant, key: &Variant) -> Option<Variant> {
    match (base.get_type(), key.get_type()) {
        (VariantType::ARRAY, VariantType::INT) => base.to::<AnyArray>().get(key.to::<i64>().try_into().ok()?),
        _ => None,
    }
}

/// A vector's component, likewise.
pub(super) fn component(base: &Variant, name: &str) -> Option<Variant> {
    let component = match (base.get_type(), name) {
        (VariantType::VECTOR2, "x") => base.to::<Vector2>().x,
        (VariantType::VECTOR2, "y") => base.to::<Vector2>().y,
        (VariantType::VECTOR3, "x") => base.to::<Vector3>().x,
        (VariantType::VECTOR3, "y") => base.to::<Vector3>().y,
        (VariantType::VECTOR3, "z") => base.to::<Vector3>().z,
        _ => return None,
    };
    Some(component.to_variant())
}

pub(super) fn unfit(name: &str, arguments: &[Variant]) -> Error {
    unreadable(format!("There is no `{name:.64}({})`.", Vec::from_iter(arguments.iter().map(kind_of)).join(", ")))
}
