use didi_core::{Context, Destroy, Error, Object, Plan, Policy, Read, Remedy, Result, Status, Tool, members, register};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::{events::Event, note_editor, read, value_of};
use crate::{
    files::{self, Change, Draft},
    format::{Variant, value::float_to_json},
    project::{Project, Settings, blocking, default_settings::ENGINE_DEFAULTS},
    requests::{fields::yes, policies::WITH_OR_WITHOUT_EDITOR},
};

const PREFIX: &str = "input/";

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct Action {
    action: String,
    deadzone: Value,
    events: Vec<Event>,
    event_count: usize,
    /// Absent when project.godot cannot be read.
    defined_by_project: Option<bool>,
}

impl Action {
    fn new(action: &str, value: &Variant<'_>, defined_by_project: Option<bool>) -> Self {
        let events: Vec<_> = if let Some(Variant::Array(_, events)) = value.get("events") {
            events.iter().map(Event::of).collect()
        } else {
            Vec::new()
        };
        let deadzone = float_to_json(value.get("deadzone").map_or(default_deadzone(), Variant::to_float));
        Self { action: action.into(), deadzone, event_count: events.len(), events, defined_by_project }
    }
}

fn default_deadzone() -> f64 {
    0.2
}

fn no_such_action(action: &str, settings: impl Iterator<Item = String>) -> Error {
    let names = settings.filter_map(|name| name.strip_prefix(PREFIX).map(str::to_owned));
    Error::new(Status::NOT_FOUND, format!("There is no input action `{action:.256}`."), Remedy::field("action"))
        .suggesting(action, names)
}

fn is_built_in(setting: &str) -> bool {
    Settings::parse(ENGINE_DEFAULTS.into()).is_ok_and(|defaults| defaults.get(setting).is_some())
}

/// List the input actions, each with its keys and buttons.
///
/// Keywords: input map, bindings, controls, bound.
#[derive(Deserialize, JsonSchema)]
struct ListActions {
    /// Only this one.
    #[schemars(length(min = 1))]
    action: Option<String>,
    /// Include the built-in ui_* actions that the project has not changed. There are many.
    #[serde(default = "yes")]
    #[schemars(extend("x-concise-default" = false))]
    include_engine_defaults: bool,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct Actions {
    /// By name.
    actions: Vec<Action>,
    omitted_engine_default_count: Option<usize>,
    /// Why the file could not tell which are the project's.
    defined_by_project_unavailable: Option<String>,
}

impl Tool for ListActions {
    const NAME: &'static str = "project_list_input_actions";
    const POLICY: Policy = WITH_OR_WITHOUT_EDITOR.core();
    type Effect = Read;
    type Output = Actions;

    async fn call(self, cx: &Context) -> Result<Actions> {
        let settings = read(cx, PREFIX).await?;
        let file = blocking(cx, Project::settings).await;
        let own = match file.as_ref().map(Settings::entries) {
            Err(error) if !self.include_engine_defaults => return Err(error.clone()),
            entries => entries.map(|entries| entries.into_iter().map(|(name, _)| name).collect::<Vec<_>>()),
        };
        let wanted = settings
            .iter()
            .filter(|setting| self.action.as_ref().is_none_or(|action| setting.name[PREFIX.len()..] == *action));
        let mut actions: Vec<_> = wanted
            .map(|setting| {
                Action::new(
                    &setting.name[PREFIX.len()..],
                    &value_of(&setting.literal),
                    own.as_ref().ok().map(|own| own.contains(&setting.name)),
                )
            })
            .collect();
        let asks_for_one = self.action.is_some();
        if let Some(action) = self.action
            && actions.is_empty()
        {
            return Err(no_such_action(&action, settings.into_iter().map(|setting| setting.name)));
        }
        actions.sort_by(|a, b| a.action.cmp(&b.action));
        let omitted_engine_default_count = (!self.include_engine_defaults && !asks_for_one)
            .then(|| actions.extract_if(.., |action| action.defined_by_project == Some(false)).count());
        Ok(Actions {
            actions,
            omitted_engine_default_count,
            defined_by_project_unavailable: own.err().map(Error::to_string),
        })
    }
}

/// Add an input action with its keys and buttons.
///
/// Keywords: bind, rebind, map, hotkey, WASD, gamepad, controls.
///
/// Example: `{"action": "jump", "events": [{"type": "key", "key": "Space"}]}`
#[derive(Clone, Deserialize, JsonSchema)]
struct SetAction {
    /// Its name.
    #[schemars(length(min = 1, max = 256))]
    action: String,
    /// What triggers it.
    #[serde(default)]
    #[schemars(length(max = 64))]
    events: Vec<Event>,
    /// How far an axis must move.
    #[serde(default = "default_deadzone")]
    #[schemars(range(min = 0, max = 1))]
    deadzone: f64,
    /// Replace one of that name, built in or not.
    #[serde(default)]
    replace: bool,
}

/// Remove one of the project's input actions. A built-in one gets its default events back.
///
/// Keywords: unbind, input map.
///
/// Example: `{"action": "jump"}`
#[derive(Clone, Deserialize, JsonSchema)]
struct RemoveAction {
    /// Its name.
    #[schemars(length(min = 1, max = 256))]
    action: String,
}

#[derive(Serialize, JsonSchema)]
struct Changed {
    /// The one that was set or removed.
    #[serde(flatten)]
    action: Action,
    takes_effect: &'static str,
    runtime_reloaded: bool,
}

/// The events are as they were given.
#[derive(Serialize)]
struct ShortChanged {
    event_count: usize,
}

impl Change for SetAction {
    type Outcome = Action;

    fn draft(&self, draft: &mut Draft) -> Result<Action> {
        let name = &self.action;
        if name.trim() != name || name.contains(|letter: char| letter.is_control() || "/:=\\\"".contains(letter)) {
            return Err(Error::invalid(
                "action",
                r#"An action's name cannot hold / : = \ or ", or start or end with a blank."#,
            ));
        }
        let events = self.events.iter().enumerate().map(|(at, event)| {
            event.to_object().map_err(|error| error.within(&format!("events[{at}]")).with("index", at))
        });
        let members = [
            ["deadzone".into(), Variant::Float(self.deadzone)],
            ["events".into(), Variant::Array(None, events.collect::<Result<_>>()?)],
        ];
        let settings = draft.settings()?;
        let setting = [PREFIX, name].concat();
        let value = Variant::Dictionary(None, members.into());
        if !self.replace && (settings.get(&setting).is_some() || is_built_in(&setting)) {
            let message = format!("There is already an input action `{name}`.");
            return Err(
                Error::new(Status::CONFLICT, message, Remedy::retry_with("replace", true)).coded("already_exists")
            );
        }
        draft.set_setting(&settings, &setting, Some(&value))?;
        Ok(Action::new(name, &value, Some(true)))
    }
}

impl Change for RemoveAction {
    type Outcome = Action;

    fn draft(&self, draft: &mut Draft) -> Result<Action> {
        let settings = draft.settings()?;
        let setting = [PREFIX, &self.action].concat();
        let Some(value) = settings.get(&setting) else {
            if !is_built_in(&setting) {
                return Err(no_such_action(&self.action, settings.entries().into_iter().map(|(name, _)| name)));
            }
            let remedy =
                Remedy::call_with("project_set_input_action", "action", &*self.action, "Replace it with no events.");
            let message = format!("`{}` is built in, so it cannot be removed.", self.action);
            return Err(Error::new(Status::CONFLICT, message, remedy).with("engine_default", true));
        };
        draft.set_setting(&settings, &setting, None)?;
        Ok(Action::new(&self.action, &value, None))
    }
}

async fn change(cx: &Context, change: &impl Change<Outcome = Action>) -> Result<Changed> {
    let (action, copies) = files::commit(cx, change).await?;
    note_editor(cx, copies);
    Ok(Changed { action, takes_effect: "The next time that the game starts.", runtime_reloaded: false })
}

impl Tool for SetAction {
    const NAME: &'static str = "project_set_input_action";
    const POLICY: Policy = WITH_OR_WITHOUT_EDITOR.core().idempotent().lean();
    type Effect = Destroy;
    type Output = Changed;

    async fn plan(&self, cx: &Context) -> Result<Plan> {
        files::preview(cx, self).await
    }

    async fn call(self, cx: &Context) -> Result<Changed> {
        change(cx, &self).await
    }

    fn short_form(changed: &Changed) -> Option<Object> {
        Some(members(ShortChanged { event_count: changed.action.event_count }))
    }
}

impl Tool for RemoveAction {
    const NAME: &'static str = "project_remove_input_action";
    const POLICY: Policy = WITH_OR_WITHOUT_EDITOR.idempotent();
    type Effect = Destroy;
    type Output = Changed;

    async fn plan(&self, cx: &Context) -> Result<Plan> {
        files::preview(cx, self).await
    }

    async fn call(self, cx: &Context) -> Result<Changed> {
        change(cx, &self).await
    }
}
register!(ListActions, SetAction, RemoveAction);
