//! One file's way through a save: a trial before it, and the same check of what was really written.

use std::{collections::HashSet, fs};

use didi_core::{Error, Result};
use didi_tools::{
    format::{Comparison, Document, Restoration, Subject, stray_name},
    save::SaveFindings,
};
use godot::prelude::*;

use super::{
    check::{NewVersion, Purpose, check, parse},
    holdings::Holdings,
};
use crate::{
    base::{
        files, resources,
        scene::{Scene, branch},
        silently, unreadable,
    },
    editor::{edited_mark, edits, tab_watch},
};

pub(super) struct FileSave {
    path: String,
    /// `None` if there is nothing to hold the new version against.
    earlier: Option<Earlier>,
}

/// The version that the editor's copy was loaded from.
struct Earlier {
    text: String,
    /// What to put back if the check fails. `None` if the save is to another file.
    bytes: Option<Vec<u8>>,
    holdings: Holdings,
    /// Whether it is only what the engine wrote on trial.
    is_from_tab: bool,
}

impl FileSave {
    fn unchecked(path: &str) -> Self {
        Self { path: path.into(), earlier: None }
    }

    pub(super) fn of_scene(scene: &Scene, own: &str, path: &str) -> Result<Self> {
        let text = text_of(own)?;
        let document = parse(&text)?;
        let holdings = Holdings::of_scene(scene, own, &document);
        keep_overrides(scene, &document, &holdings);
        Self::tried(path, own, text.clone(), holdings, &trial_of(scene)?)
    }

    /// For a scene that has no file to be held against. It still gets the values that only the editor remembers.
    pub(super) fn of_tab_alone(scene: &Scene, path: &str) -> Result<Self> {
        let earlier =
            Earlier { text: trial_of(scene)?, bytes: None, holdings: Holdings::of_tab_alone(scene), is_from_tab: true };
        Ok(Self { path: path.into(), earlier: Some(earlier) })
    }

    pub(super) fn of_resource(resource: &Gd<Resource>, overwrite: bool) -> Result<Self> {
        let path = resource.get_path().to_string();
        // The engine has other formats, such as JSON, of which the resource holds the whole text.
        if overwrite || !(path.ends_with(".tres") || path.ends_with(".res")) {
            return Ok(Self::unchecked(&path));
        }
        let text = text_of(&path)?;
        let holdings = Holdings::of_resource(resource, &path, &parse(&text)?);
        let trial = resources::as_text(resource);
        // The trial has cleared the mark, and the save may yet be refused.
        edited_mark::set(resource);
        Self::tried(&path, &path, text, holdings, &trial?)
    }

    fn tried(path: &str, own: &str, text: String, holdings: Holdings, trial: &str) -> Result<Self> {
        let new = NewVersion { document: &parse(trial)?, purpose: Purpose::Trial, can_keep: resources::is_text(path) };
        check(&parse(&text)?, new, &holdings)?;
        let bytes = if path == own { Some(fs::read(files::on_disk(path)).map_err(Error::internal)?) } else { None };
        Ok(Self { path: path.into(), earlier: Some(Earlier { text, bytes, holdings, is_from_tab: false }) })
    }

    /// Call it once the engine has written the file. It gives the file back what the engine has dropped.
    ///
    /// The editor's own save can differ from the trial: it resets animations, tells tool scripts, and takes
    /// up the text of open scripts. If that has lost something, the file is put back as it was.
    pub(super) fn finish(self, findings: &mut SaveFindings) -> Result<()> {
        let Some(Earlier { text, bytes, holdings, is_from_tab }) = self.earlier else { return Ok(()) };
        let is_text = resources::is_text(&self.path);
        let written = text_of(&self.path)?;
        let new = NewVersion { document: &parse(&written)?, purpose: Purpose::Saved, can_keep: is_text };
        let checked = match check(&parse(&text)?, new, &holdings) {
            Ok(checked) => checked,
            Err(refusal) => {
                bytes.map(|bytes| files::replace(&self.path, &bytes)).transpose()?;
                return Err(refusal);
            }
        };
        if let Some(text) = checked.text.filter(|text| *text != written) {
            files::replace(&self.path, text.as_bytes())?;
        }
        findings.kept.extend(checked.kept);
        if !is_from_tab {
            findings.also_changed.extend(checked.also_changed);
            findings.format_changes.extend(checked.format_changes);
        }
        Ok(())
    }
}

/// Saves a resource that is to replace all of its file's values. The engine alone would drop the comments too.
pub(crate) fn save_keeping_comments(resource: &Gd<Resource>, path: &str) -> Result<()> {
    if !resources::is_text(path) || !files::on_disk(path).exists() {
        return files::save(resource, path);
    }
    let earlier = text_of(path)?;
    files::save(resource, path)?;
    let written = text_of(path)?;

    let before = parse(&earlier)?;
    let after = parse(&written)?;
    let comparison = Comparison::new(&before, &after, |node| Some(node.into()));
    match Restoration::new(&comparison).finish() {
        Ok(text) if text != written => files::replace(path, text.as_bytes()),
        _ => Ok(()),
    }
}

/// The text of a tab with its edits, and with all of its file that the engine would leave out.
/// `None` if packing the tab loses nothing of the file.
pub(crate) fn whole_text(scene: &Scene, own: &str) -> Result<Option<String>> {
    let text = text_of(own)?;
    let document = parse(&text)?;
    let holdings = Holdings::of_scene(scene, own, &document);
    keep_overrides(scene, &document, &holdings);
    leave_out_strays(&document, &holdings);
    let trial = trial_of(scene)?;
    let new = NewVersion { document: &parse(&trial)?, purpose: Purpose::Rebuild, can_keep: true };
    let checked = check(&document, new, &holdings)?;
    Ok(if checked.loads_differently { checked.text } else { None })
}

/// The engine puts a node whose parent does not exist below the root. Unless it has been edited there,
/// the file's own section takes its place.
fn leave_out_strays(document: &Document<'_>, holdings: &Holdings) {
    for section in document.sections_named("node") {
        let Some(mut stray) = stray_name(section).and_then(|name| holdings.node_at(&name)) else { continue };
        let is_edited = branch::nodes(&stray).any(|node| edits::has_any(node.instance_id()));
        if !is_edited && !edits::person_has_edited() {
            stray.set_owner(Gd::null_arg());
        }
    }
}

fn trial_of(scene: &Scene) -> Result<String> {
    let mut packed = PackedScene::new_gd();
    if packed.pack(&scene.root) != godot::global::Error::OK {
        let missing = scene.instanced_files().into_iter().find(|file| !files::on_disk(file).exists());
        let cause = missing.map_or("a scene in it does not load".into(), |file| format!("{file} is missing"));
        return Err(files::unloadable(format!(
            "{} cannot be saved, because {cause}. Nothing was written.",
            scene.title()
        )));
    }
    resources::as_text(&packed.upcast())
}

/// A binary file is compared as the text that the engine makes of it.
fn text_of(path: &str) -> Result<String> {
    if resources::is_text(path) {
        unreadable::check_syntax(path)?;
        return resources::source(path).map_err(Error::internal);
    }
    let loaded = silently(|| resources::load_anew(path));
    resources::as_text(&loaded.map_err(|_| files::unloadable(format!("{path} does not load.")))?)
}

fn keep_overrides(scene: &Scene, document: &Document<'_>, holdings: &Holdings) {
    for instance in unmarked_in(scene, document, holdings) {
        scene.root.clone().set_editable_instance(&instance, true);
    }
}

/// A file can change the nodes inside an instance without marking that as editable. The engine loads
/// such changes, but packs them only with the mark. These are the instances that need it.
pub(crate) fn unmarked_instances(scene: &Scene) -> Vec<Gd<Node>> {
    let find = || {
        let own = scene.file().filter(|own| !tab_watch::changed_on_disk(own))?;
        let text = silently(|| text_of(&own)).ok()?;
        let document = parse(&text).ok()?;
        Some(unmarked_in(scene, &document, &Holdings::of_scene(scene, &own, &document)))
    };
    Vec::from_iter(find().unwrap_or_default())
}

fn unmarked_in(scene: &Scene, document: &Document<'_>, holdings: &Holdings) -> HashSet<Gd<Node>> {
    let marked: Vec<_> =
        document.sections_named("editable").filter_map(|section| holdings.node(section.text("path")?)).collect();
    let mut unmarked = HashSet::new();
    for section in document.sections_named("node") {
        let Some(Subject::Node(path)) = Subject::of(section) else { continue };
        let above = std::iter::successors(holdings.node(&path), |node| node.get_parent());
        let owners = above.take_while(|node| *node != scene.root).filter_map(|node| node.get_owner());
        // An instance that the file does mark has lost the mark by an edit.
        unmarked.extend(owners.filter(|instance| *instance != scene.root && !marked.contains(instance)));
    }
    unmarked
}
