//! Turns JSON into a resource's entries. The loader drops an unknown name or a mistyped value
//! without a word, so each is checked against the class reference and the project's scripts.

use std::collections::{HashMap, HashSet};

use didi_core::{Error, Remedy, Result, Status, closest};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::scripted;
use crate::{
    code::{SymbolKind, is_identifier},
    format::{Document, Edit, Resources, Section, Slot, Variant},
    index::{FileKind, Index, ReferenceKind},
    project::Project,
    script::reference,
    value::Mismatch,
};

type Coded<T> = Result<T, Mismatch>;
pub type Entries = Vec<(String, Variant<'static>)>;

const MAX_DEPTH: usize = 24;

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct External {
    pub path: String,
    r#type: String,
    id: String,
    uid: Option<String>,
    #[serde(skip)]
    is_new: bool,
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
    pub allowed_by: Option<&'static str>,
}

/// An engine class, and the script on it.
#[derive(Clone)]
pub struct Class {
    pub engine: String,
    pub script: Option<String>,
}

pub struct Builder<'p> {
    project: &'p Project,
    pub index: &'p Index,
    /// The file that is being written.
    path: &'p str,
    pub allow_unknown: bool,
    /// What an attached engine said of the classes that it was asked about.
    pub engine_knows: HashMap<String, bool>,
    pub files: Vec<External>,
    /// The new ones, each after those that it uses.
    pub embedded: Vec<Embedded>,
    /// The class of each embedded resource that a value may refer to.
    declared: HashMap<String, String>,
    pub taken_ids: HashSet<String>,
    depth: usize,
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
            entries.push((
                name.into(),
                slot.unwrap_or_default().value(json, self).map_err(|mismatch| mismatch.inside(name))?,
            ));
        }
        Ok((entries, check))
    }

    pub fn check_of(&self, class: &Class) -> PropertyCheck {
        let is_known = reference::exists(&class.engine);
        let is_followed = class.script.as_ref().is_none_or(|script| self.index.ancestry(script).base.is_some());
        let allowed_by =
            if self.engine_knows.get(&class.engine) == Some(&true) { "attached_engine" } else { "allow_unknown_type" };
        let (checked, allowed_by) = (is_known && is_followed, (!is_known).then_some(allowed_by));
        PropertyCheck { checked, api_version: reference::VERSION, not_declared_but_written: Vec::new(), allowed_by }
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
        // The reference leaves out the names that only storage uses.
        let is_for_storage =
            name.starts_with('_') || name.contains('/') || (class.engine == "TileSet" && name.starts_with("pattern_"));
        if check.checked && !self.allow_unknown && !is_for_storage {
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

    fn new_id(&mut self, spell: impl Fn(usize) -> String) -> String {
        let id = (self.taken_ids.len() + 1..).map(spell).find(|id| !self.taken_ids.contains(id)).unwrap_or_default();
        self.taken_ids.insert(id.clone());
        id
    }

    fn file(&mut self, given: &str, classes: &str) -> Coded<Variant<'static>> {
        let path = self.project.existing(given, "value")?;
        if path == self.path || !self.project.on_disk(&path).is_file() {
            return Err(Error::new(
                Status::CONFLICT,
                format!("{path} is a folder, or this file itself."),
                Remedy::field("value"),
            )
            .into());
        }
        let kind = FileKind::of(&path);
        let class = self.index.file(&path).map_or(kind.usual_class(), |file| self.index.class_of(file));
        if kind.label() == "File" && self.index.import_of(&path).is_none() && !self.allow_unknown {
            return Err(Mismatch::new(format!("names {path}, which Godot does not load as a resource")));
        }
        let references = self.index.facts_at(&path).into_iter().flat_map(|facts| &facts.references);
        let scripts: Vec<_> = references.filter_map(|reference| self.index.target(reference)).collect();
        self.admit(class, Some(&scripts), classes)?;
        if self.is_needed_by(&path) {
            return Err(Mismatch::new(format!(
                "names {path}, which needs this file in turn. Godot could load neither"
            )));
        }
        let id = match self.files.iter().find(|file| file.path == path) {
            Some(known) => known.id.clone(),
            None => {
                let general =
                    ["Script", "Texture2D", "AudioStream"].into_iter().find(|general| reference::is_a(class, general));
                let (id, uid) =
                    (self.new_id(|count| format!("{count}_didi")), self.index.uid_of(&path).map(Into::into));
                let r#type = if kind == FileKind::CSharp { "Script" } else { general.unwrap_or(class) }.into();
                self.files.push(External { path, r#type, id: id.clone(), uid, is_new: true });
                id
            }
        };
        Ok(Variant::ExtResource(id.into()))
    }

    /// Whether loading `path` would load the file that is being written.
    fn is_needed_by(&self, path: &str) -> bool {
        let (mut pending, mut seen) = (vec![path], HashSet::new());
        while let Some(next) = pending.pop() {
            let references = self.index.facts_at(next).into_iter().flat_map(|facts| &facts.references);
            let loaded = references.filter(|reference| reference.kind == ReferenceKind::ExtResource);
            pending.extend(
                loaded.filter_map(|reference| self.index.target(reference)).filter(|target| seen.insert(*target)),
            );
        }
        seen.contains(self.path)
    }

    /// Refuses a resource where it is certainly none of `classes`. Its script is among `scripts`, if those are known.
    fn admit(&self, class: &str, scripts: Option<&[&str]>, classes: &str) -> Coded<()> {
        let (barred, allowed): (Vec<_>, Vec<_>) =
            classes.split(',').filter(|name| !name.is_empty()).partition(|name| name.starts_with('-'));
        // An asset that has not been imported is only known by its family.
        let is_family = !reference::is_instantiable(class) || class == "Texture2D";
        let may_be = |wanted: &&str| match self.index.classes().get(*wanted) {
            Some(wanted) => scripts.is_none_or(|scripts| {
                scripts
                    .iter()
                    .flat_map(|script| self.index.ancestry(script).scripts)
                    .any(|(script, _)| script == wanted)
            }),
            None => reference::is_a(class, wanted) || (is_family && reference::is_a(wanted, class)),
        };
        let fits = (allowed.is_empty() || allowed.iter().any(may_be))
            && !barred.iter().any(|name| reference::is_a(class, &name[1..]));
        if fits || !reference::exists(class) {
            Ok(())
        } else {
            Err(Mismatch::new(format!("takes a {classes}, not a {class}")))
        }
    }
}

impl Resources for Builder<'_> {
    fn reference(&mut self, json: &Value, classes: &str) -> Coded<Variant<'static>> {
        let text = |member| json.get(member).and_then(Value::as_str);
        match (json, text("type").or(text("resource_type"))) {
            (Value::String(path), _) => self.file(path, classes),
            (_, Some("ExtResource")) => self.file(text("path").unwrap_or_default(), classes),
            (_, Some("SubResource")) => {
                let id = text("id").unwrap_or_default();
                let class = self.declared.get(id).ok_or_else(|| {
                    Mismatch::new(format!("names `{id:.64}`, which no earlier sub-resource has as its id"))
                })?;
                self.admit(class, None, classes).map(|()| Variant::SubResource(id.to_owned().into()))
            }
            (Value::Object(members), Some(name)) if self.depth < MAX_DEPTH => {
                let class = self.class(name)?;
                let (tag, nested) =
                    (if text("type").is_some() { "type" } else { "resource_type" }, json["properties"].as_object());
                let beside =
                    members.iter().filter(|(name, _)| *name != tag && (nested.is_none() || *name != "properties"));
                let given: Vec<_> =
                    beside.chain(nested.into_iter().flatten()).map(|(name, value)| (name.as_str(), value)).collect();
                let scripts = Vec::from_iter(class.script.as_deref());
                self.admit(
                    &class.engine,
                    given.iter().all(|(name, _)| *name != "script").then_some(&scripts),
                    classes,
                )?;
                self.depth += 1;
                let embedded = self.embed(None, &class, &given);
                self.depth -= 1;
                embedded
            }
            (_, Some(_)) => Err(Mismatch::new(format!("nests more than {MAX_DEPTH} resources deep"))),
            _ => Err(Mismatch::expected("a res:// path, {\"type\": class, …properties} or null", json)),
        }
    }

    fn color(&self, name: &str) -> Option<Variant<'static>> {
        reference::color(name)
    }
}
