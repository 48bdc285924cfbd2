//! `export_presets.cfg`.

use std::collections::{BTreeMap, BTreeSet};

use didi_core::{Context, Error, Plan, Policy, Read, Remedy, Result, Status, Tool, Write, closest, register};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::note_editor;
use crate::{
    WITH_OR_WITHOUT_EDITOR,
    editor::EXPORT_PRESETS,
    files::{self, Change, Draft, EditorCopy},
    format::{BYTE_ORDER_MARK, Cause, Dialect, Document, Lines, Variant},
    project::{blocking, paths},
};

const PLATFORMS: [&str; 7] = ["Windows Desktop", "Linux", "macOS", "Android", "iOS", "Web", "visionOS"];
/// What Linux was called before Godot 4.3. It still loads.
const OLD_LINUX: &str = "Linux/X11";

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct Preset {
    index: usize,
    name: String,
    platform: String,
    runnable: bool,
    export_filter: String,
    export_path: String,
    /// Whether Godot will offer it.
    detected: bool,
    not_detected: Option<NotDetected>,
}

#[skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
struct NotDetected {
    reason: &'static str,
    detail: String,
    missing_index: Option<usize>,
    section: Option<String>,
    did_you_mean: Option<&'static str>,
}

/// Parses the file, or refuses one in which Godot would find no preset at all.
fn open(text: &str) -> Result<(Document<'_>, Vec<Preset>)> {
    let (document, fault) = Document::parse_partly(text, Dialect::Config);
    let numbered = document
        .sections()
        .iter()
        .filter_map(|section| Some((section.name.strip_prefix("preset.")?.parse::<usize>().ok()?, section.name)));
    let numbered: BTreeSet<_> = numbered.collect();
    let refuse = |reason: &str, line: usize, why: &str| {
        Error::new(
            Status::UNPROCESSABLE,
            format!("{EXPORT_PRESETS}, line {line}: {why}."),
            Remedy::none("Repair that file first."),
        )
        .with("reason", reason)
        .with("line", line)
        .with("declared_preset_sections", numbered.len())
    };
    if text.starts_with(BYTE_ORDER_MARK) {
        return Err(refuse(
            "byte_order_mark",
            1,
            "it starts with a byte order mark, so Godot does not see its first section",
        ));
    }
    if let Some(fault) = fault {
        return Err(refuse(
            if fault.cause == Cause::Truncated { "truncated_value" } else { "unloadable_value" },
            fault.line,
            &fault.detail,
        ));
    }
    if let Some(stray) = document.sections()[0].entries.first() {
        let reason = if document.sections().len() == 1 { "no_section_header" } else { "key_before_section" };
        return Err(refuse(reason, Lines::new(text).number(stray.key_span.start), "this stands above any section"));
    }
    let is_read = |(index, section): &(usize, &str)| *section == format!("preset.{index}");
    let gap = numbered
        .iter()
        .filter(|preset| is_read(preset))
        .zip(0..)
        .take_while(|((index, _), wanted)| index == wanted)
        .count();
    let mut presets = Vec::<Preset>::new();
    for &(index, section) in &numbered {
        let text_of = |key| document.get(section, key).and_then(Variant::as_str).unwrap_or_default().to_owned();
        let (name, platform) = (text_of("name"), text_of("platform"));
        let line = || Lines::new(text).number(document.section(section).map_or(0, |section| section.header.start));
        if name.is_empty() || platform.is_empty() {
            return Err(refuse("incomplete_preset", line(), "this preset lacks a name or a platform"));
        }
        if presets.iter().any(|earlier| earlier.name == name) {
            return Err(refuse("duplicate_preset_name", line(), &format!("a second preset is named `{name}`")));
        }
        let not_detected =
            why_not_detected(section, &platform, is_read(&(index, section)), (index > gap).then_some(gap));
        let is_chosen = document.get("runnable_presets", &platform).and_then(Variant::as_str) == Some(&name);
        let runnable = is_chosen || document.get(section, "runnable").is_some_and(Variant::to_bool);
        let (export_filter, export_path) = (text_of("export_filter"), text_of("export_path"));
        presets.push(Preset {
            index,
            name,
            platform,
            runnable,
            export_filter,
            export_path,
            detected: not_detected.is_none(),
            not_detected,
        });
    }
    // Only a platform's last runnable preset is.
    let last: BTreeMap<_, _> =
        presets.iter().filter(|preset| preset.runnable).map(|preset| (preset.platform.clone(), preset.index)).collect();
    presets.iter_mut().for_each(|preset| preset.runnable &= last.get(&preset.platform) == Some(&preset.index));
    Ok((document, presets))
}

fn why_not_detected(section: &str, platform: &str, is_read: bool, missing_index: Option<usize>) -> Option<NotDetected> {
    let because = |reason, detail| NotDetected { reason, detail, ..NotDetected::default() };
    if !is_read {
        return Some(NotDetected {
            section: Some(section.into()),
            ..because("section_not_read", format!("Godot does not look for [{section}]."))
        });
    }
    if let Some(missing) = missing_index {
        return Some(NotDetected {
            missing_index,
            ..because("numbering_gap", format!("Godot stops at [preset.{missing}], which is missing."))
        });
    }
    let did_you_mean = closest(platform, PLATFORMS);
    let reason = if did_you_mean.is_some() { "misspelled_platform" } else { "platform_not_shipped" };
    let is_known = PLATFORMS.contains(&platform) || platform == OLD_LINUX;
    (!is_known).then(|| NotDetected {
        did_you_mean,
        ..because(reason, format!("Godot has no platform `{platform}`, unless a plugin adds it."))
    })
}

/// List the export presets, and whether Godot will find each. Their options, which may hold
/// secrets, are left out.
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
            let (preset_count, detected_count) =
                (presets.len(), presets.iter().filter(|preset| preset.detected).count());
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

/// Add an export preset with Godot's default options.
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
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct Appended {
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
    status: &'static str,
    #[serde(flatten)]
    appended: Appended,
    editor_reloaded: bool,
    editor_reload_error: Option<String>,
}

impl AddPreset {
    fn check_room(&self, document: &Document<'_>, presets: &[Preset]) -> Result<()> {
        let conflict = |message: String, remedy| Error::new(Status::CONFLICT, message, remedy);
        if let Some(existing) = presets.iter().find(|preset| preset.name == self.name) {
            let error = conflict(format!("There is already a preset named `{}`.", self.name), Remedy::field("name"));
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
    type Outcome = Appended;

    fn draft(&self, draft: &mut Draft) -> Result<Appended> {
        let name = &self.name;
        if name.trim() != name || name.starts_with('-') || name.contains("%20") || name.contains(char::is_control) {
            return Err(Error::invalid(
                "name",
                "Godot's command line could not name this preset: it starts with -, holds %20 or a control character, or has a blank at an end.",
            ));
        }
        let project = draft.project.clone();
        let target =
            (!self.export_path.is_empty()).then(|| project.resolve(&self.export_path, "export_path")).transpose()?;
        if self.export_path.ends_with('/') || target.as_ref().is_some_and(|target| project.on_disk(target).is_dir()) {
            return Err(Error::invalid("export_path", "export_path names a folder, and must name a file."));
        }
        let text = project.on_disk(EXPORT_PRESETS).exists().then(|| draft.read(EXPORT_PRESETS)).transpose()?;
        let (document, presets) = open(text.as_deref().unwrap_or_default())?;
        self.check_room(&document, &presets)?;

        let (section, mut edit) = (format!("preset.{}", next_index(&document)), document.edit());
        let entries = [
            ("name", name.as_str().into()),
            ("platform", self.platform.as_str().into()),
            ("runnable", Variant::Bool(false)),
            ("export_filter", "all_resources".into()),
            ("include_filter", "".into()),
            ("exclude_filter", "".into()),
            ("export_path", target.as_deref().map_or("", |target| &target[paths::ROOT.len()..]).into()),
        ];
        edit.add_section(None, &section, &[], &entries);
        edit.add_section(None, &format!("{section}.options"), &[], &[("custom_template/debug", "".into())]);
        let appended = edit.finish();
        let preset = open(&appended)?.1.into_iter().find(|preset| preset.name == *name);
        draft.write(EXPORT_PRESETS, appended)?;
        Ok(Appended {
            preset: preset.ok_or_else(|| Error::internal("The new preset did not read back."))?,
            written_to: EXPORT_PRESETS,
            file_created: text.is_none(),
            section_written: section,
            preset_count: presets.len() + 1,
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
        let (appended, copies) = files::commit(cx, &self).await?;
        let editor_reload_error = EditorCopy::from(copies.clone()).editor_copy_error;
        Ok(Added { status: "added", appended, editor_reloaded: note_editor(cx, copies), editor_reload_error })
    }
}
register!(ListPresets, AddPreset);
