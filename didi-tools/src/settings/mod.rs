//! The project's settings, autoloads, input actions, export presets and audio buses.
//!
//! Every change splices the file, with or without an editor: the editor's own save would drop its
//! comments and whatever was edited by hand.

mod autoload;
mod buses;
mod events;
mod get;
mod input;
pub mod preset_file;
mod presets;
mod set;

use didi_core::{Context, FollowUp, Result};
use indexmap::IndexMap;

pub use self::autoload::{autoloads, check_global_name};
use crate::{
    editor::{self, ReadSettings, Setting},
    files::{Copies, EditorCopy},
    format::Variant,
    project::{Settings, blocking},
};

/// What a new project has, as `tests/fixtures/list_settings.gd` prints it.
const ENGINE_DEFAULTS: &str = include_str!("defaults.cfg");
/// Its section of the strings that some settings choose from.
const CHOICES: &str = "_choices/";

/// The settings whose names start with `prefix`: the editor's, or else the file's over the engine's defaults.
async fn read(cx: &Context, prefix: &str) -> Result<Vec<Setting>> {
    let prefix = prefix.to_owned();
    if let Some(editor) = editor::attached(cx).await {
        return cx.send_to(&editor.id, &ReadSettings { prefix }).await;
    }
    blocking(cx, move |project| {
        let mut settings = IndexMap::<String, Setting>::new();
        for (file, are_defaults) in [(Settings::parse(ENGINE_DEFAULTS.into())?, true), (project.settings()?, false)] {
            for (name, entry) in
                file.entries().into_iter().filter(|(name, _)| name.starts_with(&prefix) && !name.starts_with(CHOICES))
            {
                let literal = entry.value.to_string();
                let default_literal = if are_defaults { literal.clone() } else { "null".into() };
                settings
                    .entry(name.clone())
                    .or_insert(Setting { name, literal: String::new(), default_literal })
                    .literal = literal;
            }
        }
        Ok(settings.into_values().collect())
    })
    .await
}

fn choices(setting: &str) -> Vec<String> {
    let listed = Settings::parse(ENGINE_DEFAULTS.into())
        .ok()
        .and_then(|defaults| Some(defaults.get(&[CHOICES, setting].concat())?.as_str()?.to_owned()));
    listed.iter().flat_map(|listed| listed.split(',')).map(Into::into).collect()
}

fn value_of(literal: &str) -> Variant<'_> {
    Variant::parse(literal).unwrap_or(Variant::Null)
}

/// Why no editor has taken a change in, which is also noted as work that is left. Nothing, if one has.
fn note_editor(cx: &Context, copies: Copies) -> Option<String> {
    let EditorCopy { editor_copy_reloaded, editor_copy_error } = copies.into();
    let unseen = "An editor that has the project open without the Didi addon will write its own settings over these.";
    let limitation = (editor_copy_reloaded != Some(true)).then(|| editor_copy_error.unwrap_or_else(|| unseen.into()));
    limitation.inspect(|reason| cx.follow_up(FollowUp::new("restart", reason)))
}
