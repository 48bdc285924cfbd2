//! Turns JSON into a resource's entries. The loader drops an unknown name or a mistyped value
//! without a word, so each is checked against the class reference and the project's scripts.

use std::collections::{HashMap, HashSet};

use didi_core::{Error, Result, closest};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::scripted;
use crate::{
    code::{SymbolKind, is_identifier},
    format::{Document, Edit, Section, Slot, Variant},
    index::Index,
    project::Project,
    script::reference,
    value::{Mismatch, Shape},
};

pub(super) type Coded<T> = Result<T, Mismatch>;
pub type Entries = Vec<(String, Variant<'static>)>;

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct External {
    pub path: String,
    pub(super) r#type: String,
    pub(super) id: String,
    pub(super) uid: Option<String>,
    #[serde(skip)]
    pub(super) is_new: bool,
}

pub struct Embedded {
    pub id: String,
    pub class: String,
    pub entries: Entries,
    pub check: PropertyCheck,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, JsonSchema)]
pub struct PropertyCheck {
    /// Whether the class was known, so that names and types could be checked.
    pub checked: bool,
    api_version: &'static str,
    /// Names that only storage uses, such as tracks/0/type, and any that were allowed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    not_declared_but_written: Vec<String>,
    /// Those whose class gave them another type than their JSON suggests, such as Vector2i.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    written_as_declared_type: Vec<String>,
    allowed_by: Option<&'static str>,
    type_checked_against: &'static str,
}

/// An engine class, and the script on it.
#[derive(Clone)]
pub struct Class {
    pub engine: String,
    pub script: Option<String>,
}

pub struct Builder<'p> {
    pub(super) project: &'p Project,
    pub index: &'p Index,
    /// The file that is being written.
    pub(super) path: &'p str,
    pub allow_unknown: bool,
    /// What an attached engine said of the classes that it was asked about.
    pub engine_knows: HashMap<String, bool>,
    pub files: Vec<External>,
    /// The new ones, each after those that it uses.
    pub embedded: Vec<Embedded>,
    /// The class of each embedded resource that a value may refer to.
    pub(super) declared: HashMap<String, String>,
    pub taken_ids: HashSet<String>,
    pub(super) depth: usize,
}

impl<'p> Builder<'p> {
    pub fn new(project: &'p Project, index: &'p Index, path: &'p str) -> Self {
        let (engine_knows, files, embedded, declared, taken_ids) = Default::default();
        Self {
            project,
            index,
            path,
            allow_unknown: false,
            engine_knows,
            files,
            embedded,
            declared,
            taken_ids,
            depth: 0,
        }
    }

    /// Goes on from an existing file, for a value that starts at `offset`.
    pub fn continuing(mut self, document: &Document<'_>, offset: usize) -> Self {
        for (id, section) in
            document.sections().iter().filter_map(|section| Some((section.id()?.into_owned(), section)))
        {
            let class = section.text("type").unwrap_or_default().to_owned();
            self.taken_ids.insert(id.clone());
            if section.name == "ext_resource" {
                self.files.push(External {
                    path: super::located(section, self.path, self.index),
                    r#type: class,
                    id,
                    uid: None,
                    is_new: false,
                });
            } else if section.header.start < offset {
                self.declared.insert(id, class);
            }
        }
        self
    }

    /// The class that `name` gives, which may be a script's `class_name`.
    pub fn class(&self, name: &str) -> Result<Class> {
        let refuse = |why: &str| Error::invalid("resource_type", format!("`{name:.256}` {why}."));
        let script = (!reference::exists(name)).then(|| self.index.classes().get(name).cloned()).flatten();
        let engine = script.as_ref().map_or(Some(name), |script| self.index.ancestry(script).base);
        let engine = engine.ok_or_else(|| refuse("extends something that is missing or cannot be followed"))?;
        match (reference::exists(engine), self.engine_knows.get(engine)) {
            _ if !is_identifier(engine) => Err(refuse("is not the name of a class")),
            (true, _) if !reference::is_a(engine, "Resource") => Err(refuse("is not a Resource")),
            (true, _) if !reference::is_instantiable(engine) => {
                Err(refuse("is abstract. Use one of the classes that extend it"))
            }
            (true, Some(false)) if !self.allow_unknown => {
                Err(refuse("is newer than the attached engine").with("type_unknown_to_attached_engine", true))
            }
            (false, None | Some(false)) if !self.allow_unknown => {
                let resources =
                    reference::names().filter(|class| reference::is_a(class, "Resource")).map(str::to_owned);
                let error = refuse(
                    "is not a class of the engine or the project. For one from an extension, add allow_unknown_type",
                );
                Err(error.suggesting(name, resources.chain(self.index.classes().keys().cloned())))
            }
            _ => Ok(Class { engine: engine.into(), script }),
        }
    }

    /// The script comes first, since it declares some of the others.
    pub fn entries(&mut self, class: &Class, given: &[(&str, &Value)]) -> Coded<(Entries, PropertyCheck)> {
        let own_script = class.script.as_deref().map(Value::from);
        let script =
            given.iter().find(|(name, _)| *name == "script").map(|(_, script)| *script).or(own_script.as_ref());
        let script = script
            .map(|script| self.script(&class.engine, script).map_err(|mismatch| mismatch.inside("script")))
            .transpose()?;
        let class =
            Class { engine: class.engine.clone(), script: script.as_ref().and_then(|script| self.path_of(script)) };
        let mut entries: Entries = script.map(|script| ("script".into(), script)).into_iter().collect();
        let mut check = self.check_of(&class);
        for &(name, json) in given.iter().filter(|(name, _)| *name != "script") {
            let slot = self.slot(&class, name, &mut check).map_err(|mismatch| mismatch.inside(name))?;
            let value = slot.unwrap_or_default().value(json, self).map_err(|mismatch| mismatch.inside(name))?;
            let is_retyped =
                json.as_object().and_then(Shape::implied_by).is_some_and(|implied| implied != value.type_name());
            check.written_as_declared_type.extend(is_retyped.then(|| name.to_owned()));
            entries.push((name.into(), value));
        }
        Ok((entries, check))
    }

    pub fn check_of(&self, class: &Class) -> PropertyCheck {
        let is_known = reference::exists(&class.engine);
        let is_followed = class.script.as_ref().is_none_or(|script| self.index.ancestry(script).base.is_some());
        let allowed_by =
            if self.engine_knows.get(&class.engine) == Some(&true) { "attached_engine" } else { "allow_unknown_type" };
        let (checked, allowed_by) = (is_known && is_followed, (!is_known).then_some(allowed_by));
        let type_checked_against =
            if self.engine_knows.contains_key(&class.engine) { "attached_engine" } else { "api_reference" };
        PropertyCheck {
            checked,
            api_version: reference::VERSION,
            allowed_by,
            type_checked_against,
            ..PropertyCheck::default()
        }
    }

    /// What a property holds, if that is declared.
    pub fn slot(&self, class: &Class, name: &str, check: &mut PropertyCheck) -> Coded<Option<Slot>> {
        if name == "resource_path" || name.is_empty() || name.contains('\0') {
            return Err(Mismatch::new("cannot be stored in a file"));
        }
        let scripts = class.script.iter().flat_map(|script| self.index.ancestry(script).scripts);
        let symbols: Vec<_> =
            scripts.flat_map(|(_, outline)| &outline.symbols).filter(|symbol| symbol.scope.is_empty()).collect();
        let variables = symbols.iter().filter(|symbol| symbol.kind == SymbolKind::Variable);
        let scripted = variables
            .clone()
            .find(|variable| variable.name == name)
            .map(|variable| scripted::slot(self.index, variable, &symbols));
        if let Some(slot) = scripted.or_else(|| reference::property_slot(&class.engine, name)) {
            return Ok(Some(slot));
        }
        if check.checked && !self.allow_unknown && !reference::may_store(&class.engine, name) {
            let names = variables
                .map(|variable| variable.name.as_str())
                .chain(reference::property_names(&class.engine).map(|name| name as &str));
            let mut mismatch =
                Mismatch::new(format!("is not a property of {}", class.script.as_ref().unwrap_or(&class.engine)));
            mismatch.did_you_mean = closest(name, names).map(str::to_owned);
            return Err(mismatch);
        }
        check.not_declared_but_written.extend(check.checked.then(|| name.to_owned()));
        Ok(None)
    }

    pub fn script(&mut self, engine: &str, json: &Value) -> Coded<Variant<'static>> {
        let script = Slot::named("Script").value(json, self)?;
        match self.path_of(&script).and_then(|path| self.index.ancestry(&path).base) {
            Some(base) if reference::exists(engine) && !reference::is_a(engine, base) => {
                Err(Mismatch::new(format!("extends {base}, which a {engine} is not")))
            }
            _ => Ok(script),
        }
    }

    pub fn path_of(&self, reference: &Variant<'_>) -> Option<String> {
        let Variant::ExtResource(id) = reference else { return None };
        self.files.iter().find(|file| file.id == *id).map(|file| file.path.clone())
    }

    pub fn embed(&mut self, id: Option<&str>, class: &Class, given: &[(&str, &Value)]) -> Coded<Variant<'static>> {
        let (entries, check) = self.entries(class, given)?;
        let id = id.map_or_else(|| self.new_id(|count| format!("{}_{count}", class.engine)), str::to_owned);
        self.declared.insert(id.clone(), class.engine.clone());
        self.embedded.push(Embedded { id: id.clone(), class: class.engine.clone(), entries, check });
        Ok(Variant::SubResource(id.into()))
    }

    /// Adds the sections of the new files above `embedded`, and those of the new embedded resources above `user`.
    pub fn write(&self, edit: &mut Edit<'_, '_>, embedded: Option<&Section<'_>>, user: Option<&Section<'_>>) {
        for External { path, r#type, id, uid, .. } in self.files.iter().filter(|file| file.is_new) {
            let attributes = [("type", Some(r#type)), ("uid", uid.as_ref()), ("path", Some(path)), ("id", Some(id))];
            let attributes: Vec<_> =
                attributes.into_iter().filter_map(|(key, text)| Some((key, text?.as_str().into()))).collect();
            edit.add_section::<&str>(embedded, "ext_resource", &attributes, &[]);
        }
        for Embedded { id, class, entries, .. } in &self.embedded {
            edit.add_section(
                user,
                "sub_resource",
                &[("type", class.as_str().into()), ("id", id.as_str().into())],
                entries,
            );
        }
    }

    pub(super) fn new_id(&mut self, spell: impl Fn(usize) -> String) -> String {
        let id = (self.taken_ids.len() + 1..).map(spell).find(|id| !self.taken_ids.contains(id)).unwrap_or_default();
        self.taken_ids.insert(id.clone());
        id
    }
}
