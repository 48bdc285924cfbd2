//! `project_list_export_presets` and `project_add_export_preset`.

use didi_core::{Context, Error, Object, Plan, Policy, Read, Remedy, Result, Status, Tool, Write, register};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{
    note_editor,
    preset_file::{PLATFORMS, Preset, open},
    preset_options,
};
use crate::{
    files::{self, Change, Draft, EditorCopy},
    format::{Document, Variant},
    project::{blocking, paths},
    requests::{editor::EXPORT_PRESETS, policies::WITH_OR_WITHOUT_EDITOR},
};

/// List the export presets, and whether Godot will find each. Their options, which may hold
/// secrets, are left out.
///
/// Keywords: platforms, targets.
#[derive(Deserialize, JsonSchema)]
struct ListPresets {}

#[derive(Serialize, JsonSchema)]
struct Presets {
    presets: Vec<Preset>,
    preset_count: usize,
    detected_count: usize,
    presets_file_exists: bool,
    sensitive_options_omitted: bool,
}

impl Tool for ListPresets {
    const NAME: &'static str = "project_list_export_presets";
    type Effect = Read;
    type Output = Presets;

    async fn call(self, cx: &Context) -> Result<Presets> {
        blocking(cx, |project| {
            let text = project.on_disk(EXPORT_PRESETS).exists().then(|| project.read(EXPORT_PRESETS)).transpose()?;
            let (_, presets) = open(text.as_deref().unwrap_or_default())?;
            let preset_count = presets.len();
            let detected_count = presets.iter().filter(|preset| preset.detected).count();
            Ok(Presets {
                presets,
                preset_count,
                detected_count,
                presets_file_exists: text.is_some(),
                sensitive_options_omitted: true,
            })
        })
        .await
    }
}

/// Add an export preset, or set options and filters of the one with this name.
///
/// Keywords: platform, target, Windows, Web, Android, template, embed.
///
/// Example: `{"name": "Linux", "platform": "Linux", "options": {"binary_format/embed_pck": true}}`
#[derive(Clone, Deserialize, JsonSchema)]
struct AddPreset {
    /// Its name.
    #[schemars(length(min = 1, max = 256))]
    name: String,
    /// What it exports for.
    #[schemars(extend("enum" = PLATFORMS))]
    platform: String,
    /// The file that an export writes, inside the project.
    #[serde(default)]
    #[schemars(length(max = 1024))]
    export_path: String,
    /// By their names in export_presets.cfg.
    #[serde(default)]
    options: Object,
    /// Other files to export, as in `*.json, data/*`.
    include_filter: Option<String>,
    /// Files to leave out.
    exclude_filter: Option<String>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct Written {
    /// `added` or `updated`.
    status: &'static str,
    preset: Preset,
    written_to: &'static str,
    file_created: bool,
    section_written: String,
    preset_count: usize,
    /// Godot does not create it.
    export_path_folder_exists: Option<bool>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct Added {
    #[serde(flatten)]
    written: Written,
    editor_reloaded: bool,
    editor_reload_error: Option<String>,
    limitation: Option<String>,
    next_step: &'static str,
}

impl AddPreset {
    fn has_changes(&self) -> bool {
        !self.options.is_empty() || self.include_filter.is_some() || self.exclude_filter.is_some()
    }

    fn own(&self, presets: Vec<Preset>) -> Result<Preset> {
        let own = presets.into_iter().find(|preset| preset.name == self.name);
        own.ok_or_else(|| Error::internal("The preset did not read back."))
    }

    /// The file's text with a new preset, which has the least that Godot loads without an error.
    fn append(&self, document: &Document<'_>, presets: &[Preset]) -> Result<String> {
        self.check_room(document, presets)?;
        let section = format!("preset.{}", next_index(document));
        let entries = [
            ("name", self.name.as_str().into()),
            ("platform", self.platform.as_str().into()),
            ("runnable", Variant::Bool(false)),
            ("export_filter", "all_resources".into()),
            ("include_filter", "".into()),
            ("exclude_filter", "".into()),
            ("export_path", "".into()),
        ];
        let mut edit = document.edit();
        edit.add_section(None, &section, &[], &entries);
        edit.add_section(None, &format!("{section}.options"), &[], &[("custom_template/debug", "".into())]);
        Ok(edit.finish())
    }

    /// `text`, which has the preset, with the values that the call gives. The preset's other values stay.
    fn configure(&self, text: &str, export_path: Option<&str>) -> Result<String> {
        let (document, presets) = open(text)?;
        let preset = self.own(presets)?;
        if preset.current_platform() != self.platform {
            let message = format!("The preset `{}` is for {}, not {}.", self.name, preset.platform, self.platform);
            return Err(Error::new(Status::CONFLICT, message, Remedy::field("name")).coded("already_exists"));
        }
        let Some(section) = document.section(&preset.section()) else {
            let message = format!("Godot does not read the section of `{}`.", self.name);
            let remedy = Remedy::none("Number the presets from 0 without a gap.");
            return Err(Error::new(Status::CONFLICT, message, remedy).with("existing", preset));
        };
        let present = document.section(&preset.options_section());
        let options = preset_options::checked(&self.platform, present, &self.options)?;

        let mut edit = document.edit();
        let texts = [
            ("include_filter", self.include_filter.as_deref()),
            ("exclude_filter", self.exclude_filter.as_deref()),
            ("export_path", export_path),
        ];
        for (key, value) in texts {
            if let Some(value) = value {
                edit.set(section, key, &value.into());
            }
        }
        match present {
            Some(present) => options.iter().for_each(|(name, value)| edit.set(present, name, value)),
            None if options.is_empty() => {}
            None => edit.add_section(None, &preset.options_section(), &[], &options),
        }
        Ok(edit.finish())
    }

    fn check_room(&self, document: &Document<'_>, presets: &[Preset]) -> Result<()> {
        let conflict = |message: String, remedy| Error::new(Status::CONFLICT, message, remedy);
        if let Some(existing) = presets.iter().find(|preset| preset.name == self.name) {
            let message = format!("There is already a preset named `{}`. To change it, give options.", self.name);
            let error = conflict(message, Remedy::field("name"));
            return Err(error.coded("already_exists").with("existing", existing));
        }
        let mut stranded = presets
            .iter()
            .filter_map(|preset| Some((preset.not_detected.as_ref()?.missing_index?, &preset.name)))
            .peekable();
        if let Some(&(missing, _)) = stranded.peek() {
            let message = format!("[preset.{missing}] is missing, so Godot reads none after it.");
            let error = conflict(message, Remedy::none("Number the presets from 0 without a gap."))
                .with("reason", "numbering_gap");
            return Err(error
                .with("missing_index", missing)
                .with("stranded_presets", stranded.map(|(_, name)| name).collect::<Vec<_>>()));
        }
        let options = format!("preset.{}.options", next_index(document));
        if document.section(&options).is_some() {
            let error = conflict(
                format!("[{options}] is left over, and the new preset would get its options."),
                Remedy::none("Remove that section."),
            );
            return Err(error.with("reason", "orphan_options_section"));
        }
        Ok(())
    }
}

fn next_index(document: &Document<'_>) -> usize {
    (0..).take_while(|index| document.section(&format!("preset.{index}")).is_some()).count()
}

impl Change for AddPreset {
    type Outcome = Written;

    fn draft(&self, draft: &mut Draft) -> Result<Written> {
        let name = &self.name;
        if name.trim() != name || name.starts_with('-') || name.contains("%20") || name.contains(char::is_control) {
            return Err(Error::invalid(
                "name",
                "Godot's command line could not name this preset: it starts with -, holds %20 or a control character, or has a blank at an end.",
            ));
        }
        let project = draft.project.clone();
        let target = match self.export_path.as_str() {
            "" => None,
            given => Some(String::from(project.resolve(given, "export_path")?)),
        };
        if self.export_path.ends_with('/') || target.as_ref().is_some_and(|target| project.on_disk(target).is_dir()) {
            return Err(Error::invalid("export_path", "export_path names a folder, and must name a file."));
        }
        let export_path = target.as_deref().map(|target| &target[paths::ROOT.len()..]);
        let before = project.on_disk(EXPORT_PRESETS).exists().then(|| draft.read(EXPORT_PRESETS)).transpose()?;
        let (document, presets) = open(before.as_deref().unwrap_or_default())?;
        let is_update = self.has_changes() && presets.iter().any(|preset| preset.name == *name);
        let with_preset = if is_update { document.text().to_owned() } else { self.append(&document, &presets)? };
        let after = self.configure(&with_preset, export_path)?;

        let (_, presets) = open(&after)?;
        let preset_count = presets.len();
        let preset = self.own(presets)?;
        draft.write(EXPORT_PRESETS, after)?;
        Ok(Written {
            status: if is_update { "updated" } else { "added" },
            section_written: preset.section(),
            preset,
            written_to: EXPORT_PRESETS,
            file_created: before.is_none(),
            preset_count,
            export_path_folder_exists: target.map(|target| project.on_disk(paths::folder_of(&target)).is_dir()),
        })
    }
}

impl Tool for AddPreset {
    const NAME: &'static str = "project_add_export_preset";
    const POLICY: Policy = WITH_OR_WITHOUT_EDITOR;
    type Effect = Write;
    type Output = Added;

    async fn plan(&self, cx: &Context) -> Result<Plan> {
        files::preview(cx, self).await
    }

    async fn call(self, cx: &Context) -> Result<Added> {
        let (written, copies) = files::commit(cx, &self).await?;
        let EditorCopy { editor_copy_reloaded, editor_copy_error: editor_reload_error } = copies.clone().into();
        let editor_reloaded = editor_copy_reloaded == Some(true);
        let limitation = note_editor(cx, copies);
        let next_step = "project_export builds it.";
        Ok(Added { written, editor_reloaded, editor_reload_error, limitation, next_step })
    }
}
register!(ListPresets, AddPreset);
