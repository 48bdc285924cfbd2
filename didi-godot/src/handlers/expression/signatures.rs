//! The engine's methods, as the running engine declares them.

use std::{cell::RefCell, collections::HashMap, iter::successors, rc::Rc};

use didi_tools::expression::allowed::{EngineMethod, Verdict};
use godot::{
    classes::{ClassDb, class_db::ApiType},
    prelude::*,
    register::info::{MethodFlags, PropertyUsageFlags as Usage},
};

use super::values::is_plain;
use crate::base::record::{field, text};

thread_local! {
    /// By class and name. The engine describes a method only along with all the others of its class.
    static KNOWN: RefCell<HashMap<(String, String), Rc<Signature>>> = RefCell::default();
    static CONST_METHODS: RefCell<HashMap<String, Rc<[String]>>> = RefCell::default();
}

pub(super) struct Signature {
    /// The class that declares it.
    pub class: String,
    pub verdict: Verdict,
    /// For each parameter, the class that it takes, if it takes an object.
    parameters: Vec<Option<String>>,
}

impl Signature {
    pub(super) fn of(class: &str, name: &str) -> Option<Rc<Self>> {
        let key = (class.to_owned(), name.to_owned());
        if let Some(known) = KNOWN.with_borrow(|known| known.get(&key).cloned()) {
            return Some(known);
        }
        let signature = Rc::new(Self::look_up(class, name)?);
        KNOWN.with_borrow_mut(|known| known.insert(key, Rc::clone(&signature)));
        Some(signature)
    }

    fn look_up(class: &str, name: &str) -> Option<Self> {
        let classes = ClassDb::singleton();
        let declares = |class: &String| classes.class_has_method_ex(class, name).no_inheritance(true).done();
        let class = lineage(class).find(declares)?;
        let methods = classes.class_get_method_list_ex(&class).no_inheritance(true).done();
        let record = methods.iter_shared().find(|method| text(method, "name") == name)?;
        let method = EngineMethod {
            lineage: &Vec::from_iter(lineage(&class)),
            name,
            is_const: is_const(&record),
            returns_value: returns_value(&record),
            is_in_core: classes.class_get_api_type(&class) == ApiType::CORE,
        };
        let parameters = record.get_or_nil("args").try_to::<AnyArray>().ok()?;
        let parameters = parameters.iter_shared().map(|parameter| class_taken(&parameter)).collect();
        Some(Self { verdict: method.verdict(), class, parameters })
    }

    /// The engine makes a call even with arguments of the wrong types, and converting an object can run its script.
    pub(super) fn takes(&self, arguments: &[Variant]) -> bool {
        let fits = |(argument, class): (&Variant, &Option<String>)| match class {
            Some(class) => argument.try_to::<Gd<Object>>().is_ok_and(|object| object.is_class(class)),
            None => is_plain(argument),
        };
        arguments.len() <= self.parameters.len() && arguments.iter().zip(&self.parameters).all(fits)
    }
}

/// `class` and its ancestors.
fn lineage(class: &str) -> impl Iterator<Item = String> {
    let parent = |class: &String| Some(ClassDb::singleton().get_parent_class(class).to_string());
    successors(Some(class.to_owned()), parent).take_while(|class| !class.is_empty())
}

fn is_const(method: &VarDictionary) -> bool {
    MethodFlags::from_ord(field::<u32>(method, "flags").into()).is_set(MethodFlags::CONST)
}

fn returns_value(method: &VarDictionary) -> bool {
    let result: VarDictionary = field(method, "return");
    let is_variant = Usage::from_ord(field::<u32>(&result, "usage").into()).is_set(Usage::NIL_IS_VARIANT);
    is_variant || field::<i32>(&result, "type") != VariantType::NIL.ord()
}

fn class_taken(parameter: &Variant) -> Option<String> {
    let parameter = parameter.try_to::<VarDictionary>().ok()?;
    if field::<i32>(&parameter, "type") != VariantType::OBJECT.ord() {
        return None;
    }
    let class = text(&parameter, "class_name");
    Some(if class.is_empty() { "Object".into() } else { class })
}

/// The names of the const methods of `class`, to suggest one.
pub(super) fn const_methods(class: &str) -> Rc<[String]> {
    let list = || {
        let methods = ClassDb::singleton().class_get_method_list(class);
        methods.iter_shared().filter(is_const).map(|method| text(&method, "name")).collect()
    };
    CONST_METHODS.with_borrow_mut(|known| Rc::clone(known.entry(class.into()).or_insert_with(list)))
}

pub(super) fn any_class_has(method: &str) -> bool {
    let classes = ClassDb::singleton();
    let method = StringName::from(method);
    let has_it = |class: &GString| classes.class_has_method(&StringName::from(class), &method);
    classes.get_class_list().as_slice().iter().any(has_it)
}
