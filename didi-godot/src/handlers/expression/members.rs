//! Reads the variables, constants and properties of objects, and the names that a whole game shares.

use didi_core::{Error, Result};
use didi_tools::expression::allowed;
use godot::{
    classes::{ClassDb, Engine, ProjectSettings, ResourceLoader, Script},
    prelude::*,
};

use super::{
    forbidden,
    nodes::Path,
    objects::{Memo, Objects, run_script, static_owner},
    round::Identity,
    scripts::{self, Declared},
    unreadable,
};
use crate::base::{property, record::text, singletons};

/// One use of a name in an expression.
pub(super) struct Member {
    name: Name,
    access: Memo<Access>,
}

struct Name {
    text: String,
    interned: StringName,
    /// It follows no dot, so it may also be an autoload, a singleton or a class.
    is_bare: bool,
}

/// How to get a name's value.
enum Access {
    Constant(Variant),
    /// A variable that has no getter.
    Variable,
    /// A variable whose getter, if it had one, would not be known.
    RawVariable,
    StaticVariable(Gd<Script>),
    Property,
    /// Such as `parameters/playback`, which no class declares.
    DynamicProperty,
    /// Through a getter or `_get`.
    Scripted,
    Autoload(Path),
    /// The file of a `class_name`.
    Class(GString),
}

impl Member {
    pub(super) fn new(name: &str) -> Self {
        Self { name: Name { text: name.into(), interned: name.into(), is_bare: false }, access: Memo::new() }
    }

    pub(super) fn bare(name: &str) -> Self {
        let mut member = Self::new(name);
        member.name.is_bare = true;
        member
    }

    pub(super) fn name(&self) -> &str {
        &self.name.text
    }

    pub(super) fn read(&mut self, objects: &mut Objects, object: &Gd<Object>, identity: Identity) -> Result<Variant> {
        let name = &self.name;
        let access = self.access.get(identity, || name.access(objects, object))?;
        match access {
            Access::Constant(value) => Ok(value.clone()),
            Access::Variable => Ok(object.get(&name.interned)),
            Access::RawVariable => Ok(objects.raw_variables(object)?.get_or_nil(name.text.as_str())),
            Access::StaticVariable(script) => Ok(script.get(&name.interned)),
            Access::Property if property::needs_tree(object, &name.text) => {
                Err(unreadable(format!("A node outside the tree has no {}.", name.text)))
            }
            Access::Property => Ok(singletons::class_db().class_get_property(object, &name.interned)),
            Access::DynamicProperty => match object.get(&name.interned) {
                value if value.is_nil() => Err(name.unknown(objects, object)),
                value => Ok(value),
            },
            Access::Scripted => run_script(|| object.get(&name.interned)),
            Access::Autoload(path) => Ok(path.find(&objects.scene, &objects.scene.root)?.to_variant()),
            Access::Class(file) => {
                let script = name.class(objects, file)?.to_variant();
                *access = Access::Constant(script.clone());
                Ok(script)
            }
        }
    }
}

impl Name {
    fn access(&self, objects: &mut Objects, object: &Gd<Object>) -> Result<Access> {
        let name = self.text.as_str();
        let script = static_owner(object);
        let declared = objects.declared(script.clone());
        let is_script = object.is_class("Script");
        if let Some(script) = script {
            if declared.variables.contains_key(name) && !is_script {
                return self.variable(objects, object, &script, &declared);
            }
            if declared.static_variables.contains(name) {
                return self.static_variable(objects, script, &declared);
            }
        }
        if let Some(constant) = declared.constants.get(name) {
            return Ok(Access::Constant(constant.clone()));
        }
        let class = StringName::from(&object.get_class());
        let getter = ClassDb::singleton().class_get_property_getter(&class, name).to_string();
        if !getter.is_empty() {
            // The engine reaches some getters by name, and others ask a virtual method.
            let is_overridden = declared.overrides(&getter) || declared.methods.contains(&format!("_get_{name}"));
            return if is_overridden { self.scripted(objects) } else { Ok(Access::Property) };
        }
        if let Some(constant) = class_constant(&class, name) {
            return Ok(Access::Constant(constant));
        }
        if self.is_bare
            && let Some(global) = self.global(objects)?
        {
            return Ok(global);
        }
        let has_catch_all = declared.methods.contains("_get") && !is_script;
        match (has_catch_all, name.contains('/')) {
            (true, true) => self.scripted(objects),
            (true, false) if objects.runs_scripts => Ok(Access::Scripted),
            (false, true) if !is_script => Ok(Access::DynamicProperty),
            _ => Err(self.unknown(objects, object)),
        }
    }

    fn scripted(&self, objects: &Objects) -> Result<Access> {
        objects.check_may_run(&format!("Reading `{:.64}`", self.text))?;
        Ok(Access::Scripted)
    }

    fn variable(
        &self,
        objects: &mut Objects,
        object: &Gd<Object>,
        script: &Gd<Script>,
        declared: &Declared,
    ) -> Result<Access> {
        let name = self.text.as_str();
        if !objects.scene.is_game && !script.is_tool() {
            let unset = || unreadable(format!("`{name}` is not exported, so it has a value only in a running game."));
            return if declared.variables[name] { Ok(Access::Variable) } else { Err(unset()) };
        }
        if declared.has_getter(name) || !script.is_class("GDScript") {
            return self.scripted(objects);
        }
        if !declared.may_name_getters() {
            return Ok(Access::Variable);
        }
        // A script without a file of its own cannot be read raw.
        let is_embedded = script.is_built_in() && script.has_source_code();
        if is_embedded || objects.runs_scripts {
            return self.scripted(objects);
        }
        // An inner class's source is that of its file.
        let stored = objects.raw_variables(object)?;
        let source = try_load::<Script>(&text(&stored, "@path")).map(|file| file.get_source_code().to_string());
        let is_plain = source.is_ok_and(|source| scripts::with_named_getter(&source).all(|other| other != name));
        if is_plain && stored.contains_key(name) { Ok(Access::RawVariable) } else { self.scripted(objects) }
    }

    fn static_variable(&self, objects: &Objects, script: Gd<Script>, declared: &Declared) -> Result<Access> {
        let name = self.text.as_str();
        if !objects.scene.is_game && !script.is_tool() {
            return Err(unreadable(format!("`{name}` is static, so it has a value only in a running game.")));
        }
        if declared.has_getter(name) || declared.lacks_source {
            return self.scripted(objects);
        }
        Ok(Access::StaticVariable(script))
    }

    fn global(&self, objects: &Objects) -> Result<Option<Access>> {
        let name = self.text.as_str();
        if ProjectSettings::singleton().has_setting(&format!("autoload/{name}")) {
            if !objects.scene.is_game {
                return Err(unreadable(format!("The autoload {name} is only there in a running game.")));
            }
            return Ok(Some(Access::Autoload(Path::new(name))));
        }
        let engine = Engine::singleton();
        if !engine.has_singleton(name) {
            return Ok(scripts::file_of_class(name).map(Access::Class));
        }
        if !allowed::lists(allowed::SINGLETONS, name) {
            return Err(forbidden(format!("An expression cannot use {name}. It can use {}.", allowed::SINGLETONS)));
        }
        if !objects.scene.is_game {
            return Err(unreadable(format!("In the editor, {name} is the editor's own. Read it in a running game.")));
        }
        Ok(Some(Access::Constant(engine.get_singleton(name).to_variant())))
    }

    fn class(&self, objects: &Objects, file: &GString) -> Result<Gd<Script>> {
        if let Some(loaded) = ResourceLoader::singleton().get_cached_ref(file) {
            return loaded.try_cast().map_err(|_| unreadable(format!("{file} is not a script.")));
        }
        objects.check_may_run(&format!("Nothing has loaded {} yet, and loading it", self.text))?;
        run_script(|| try_load(file))?.map_err(|_| unreadable(format!("{file} does not load.")))
    }

    fn unknown(&self, objects: &mut Objects, object: &Gd<Object>) -> Error {
        let declared = objects.declared(static_owner(object));
        let class = object.get_class();
        let mut message = format!("The {class} has no property or variable `{:.64}`.", self.text);
        if declared.methods.contains("_get") {
            message += " If its _get gives that, allow it with run_scripts.";
        }
        let properties = ClassDb::singleton().class_get_property_list(&StringName::from(&class));
        let of_class = properties.iter_shared().map(|property| text(&property, "name"));
        let of_script = declared.variables.keys().chain(&declared.static_variables).chain(declared.constants.keys());
        unreadable(message).suggesting(&self.text, of_script.cloned().chain(of_class))
    }
}

/// The value of such as `Control.PRESET_CENTER`.
pub(super) fn class_constant(class: &StringName, name: &str) -> Option<Variant> {
    let classes = ClassDb::singleton();
    if !classes.class_has_integer_constant(class, name) {
        return None;
    }
    Some(classes.class_get_integer_constant(class, name).to_variant())
}
