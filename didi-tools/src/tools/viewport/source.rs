//! Where a capture comes from: a windowed session, or else an engine that is started for it.

use didi_core::{Context, Error, Remedy, Result, Status};
use image::RgbaImage;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::size::{self, AskedSize};
use crate::{
    files,
    format::names::FilePath,
    process::drawing::{self, Drawn, Scene},
    project::{Project, blocking},
    requests::{
        editor::GetState,
        policies::EDITOR,
        scene::PackText,
        vision::{Photograph, Photos, Resolution, ScreenSwitch, Shoot, Sight, Strip, View},
    },
    session,
};

const NAMES_OF_3D: [&str; 3] = ["editor_3d", "active_editor_view_3d", "3d"];
const NAMES_OF_2D: [&str; 4] = ["editor_2d", "active_editor_view_2d", "2d", "canvas_item"];
const ACTIVE_VIEW: &str = "active_editor_view";
const SPAWNED: &str = "spawned_engine";

/// What to look at.
#[derive(Clone, Deserialize, JsonSchema)]
pub(crate) struct Subject {
    /// In the editor: editor_2d, editor_3d, or whichever is in use.
    #[serde(default = "active_view")]
    camera_identifier: String,
    /// If that view is hidden, show it for a moment.
    #[serde(default)]
    select_main_screen: bool,
    /// Instead draw this saved scene as a game would, without its scripts, in an engine of its own.
    scene_path: Option<FilePath>,
    /// Of the picture, up to 2048.
    #[serde(default)]
    #[schemars(extend("default" = size::THUMBNAIL, "x-concise-default" = {}))]
    resolution: AskedSize,
    /// Draw only this branch.
    node_isolation_path: Option<String>,
    /// What is behind it.
    #[serde(default)]
    isolation_background: Background,
}

fn active_view() -> String {
    ACTIVE_VIEW.into()
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Background {
    #[default]
    Original,
    Transparent,
}

/// Where frames came from.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub(crate) struct Origin {
    /// False for an engine that was started for it, in which no script ran.
    is_live_frame: bool,
    /// `editor_viewport`, `game_viewport`, `replayed_game` or `spawned_engine`.
    source: &'static str,
    camera_identifier: Option<View>,
    /// Of the frame, before any scaling.
    resolution: Resolution,
    #[serde(flatten)]
    sight: Sight,
    #[serde(flatten)]
    switch: Option<ScreenSwitch>,
    message: Option<String>,
    /// What a spawned engine logged while it loaded and drew the scene.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    engine_diagnostics: Vec<String>,
}

pub(crate) struct Taken {
    pub origin: Origin,
    pub shoot: Shoot,
    pub frames: Vec<RgbaImage>,
}

impl Subject {
    /// Takes what it does not say from `earlier`.
    pub(super) fn or(self, earlier: &Self) -> Self {
        let earlier = earlier.clone();
        let has_view = self.camera_identifier != ACTIVE_VIEW;
        let has_background = self.isolation_background != Background::Original;
        Self {
            camera_identifier: if has_view { self.camera_identifier } else { earlier.camera_identifier },
            select_main_screen: self.select_main_screen || earlier.select_main_screen,
            scene_path: self.scene_path.or(earlier.scene_path),
            resolution: if self.resolution.is_given() { self.resolution } else { earlier.resolution },
            node_isolation_path: self.node_isolation_path.or(earlier.node_isolation_path),
            isolation_background: if has_background { self.isolation_background } else { earlier.isolation_background },
        }
    }

    /// `wanted` gives the passes and the framing. The rest of the order is this subject's.
    pub(crate) async fn take(&self, cx: &Context, wanted: Photograph) -> Result<Taken> {
        let mut notes = Vec::new();
        let order = Photograph {
            view: self.view()?,
            select_main_screen: self.select_main_screen,
            isolate: self.node_isolation_path.clone().filter(|path| !path.is_empty()),
            transparent: self.isolation_background == Background::Transparent,
            size: self.resolution.within_limits(&mut notes),
            is_for_reading: cx.is_concise(),
            ..wanted
        };
        match self.sitter(cx, &order).await? {
            Some((scene, message)) => {
                notes.insert(0, message);
                draw(cx, scene, with_default_size(cx, order), notes).await
            }
            None => photograph_session(cx, order, notes).await,
        }
    }

    fn view(&self) -> Result<Option<View>> {
        match self.camera_identifier.as_str() {
            ACTIVE_VIEW => Ok(None),
            name if NAMES_OF_3D.contains(&name) => Ok(Some(View::Space)),
            name if NAMES_OF_2D.contains(&name) => Ok(Some(View::Canvas)),
            name => {
                let message = format!(
                    "`{name:.64}` is not a view of the editor. To see through a scene's camera, give scene_path."
                );
                Err(Error::invalid("camera_identifier", message)
                    .suggesting(name, NAMES_OF_3D.iter().chain(&NAMES_OF_2D)))
            }
        }
    }

    /// The scene to draw in a spawned engine, and what to say of that. Nothing, if the session can draw.
    async fn sitter(&self, cx: &Context, order: &Photograph) -> Result<Option<(Scene, String)>> {
        if let Some(given) = &self.scene_path {
            let path = Project::of(cx)?.existing(given, "scene_path")?;
            let unsaved = files::unsaved(cx).await;
            let stale = if unsaved.is_empty() {
                String::new()
            } else {
                format!(" It lacks the unsaved edits in {}.", unsaved.join(", "))
            };
            let message = format!("Drawn from the file {path}, without its scripts.{stale}");
            crate::up_to_date::import_for_drawing(cx, path.clone()).await?;
            return Ok(Some((Scene::File(path), message)));
        }
        let Some(session) = session::session_to_read(cx).await else {
            let message = "No editor or game is attached, so name a scene to draw, or start one with editor_launch.";
            return Err(Error::new(Status::NOT_CONNECTED, message, Remedy::field("scene_path")));
        };
        let is_strip = order.framing.strip.is_some();
        let reason = match (session.kind == EDITOR, is_strip) {
            (false, false) => return Ok(None),
            (false, true) => return Err(strip_of_game()),
            (true, true) => "A strip must not move the editor's nodes",
            (true, false) if cx.send(&GetState {}).await?.headless => "The editor has no window",
            (true, false) => return Ok(None),
        };
        let packed = cx.send(&PackText { target_node: ".".into(), destination: None }).await?;
        let message = format!(
            "{reason}, so its open scene was drawn as a game would show it, without scripts. \
             Other files are as they were last saved."
        );
        Ok(Some((Scene::Text(packed.text), message)))
    }
}

fn strip_of_game() -> Error {
    let message =
        "A capture does not move a game. Step it with a strip, or give scene_path to play a file's animation.";
    let remedy = Remedy::call_with("runtime_step", "strip", Strip::USUAL_COUNT, "It shows the frames that it runs.");
    Error::new(Status::CONFLICT, message, remedy)
}

/// A client of the C++ Didi expects a thumbnail. It cannot ask for a framing, an overlay or a strip.
fn with_default_size(cx: &Context, order: Photograph) -> Photograph {
    let framing = &order.framing;
    let is_plain = !framing.needs_own_view() && framing.overlays.is_empty() && framing.strip.is_none();
    if is_plain && !cx.is_concise() {
        return Photograph { size: order.size.or(Some(size::THUMBNAIL)), ..order };
    }
    order
}

/// Has the attached editor or game draw `order`.
async fn photograph_session(cx: &Context, order: Photograph, notes: Vec<String>) -> Result<Taken> {
    let photos = match cx.send(&order).await {
        #[cfg(feature = "bridge")]
        Err(error) if error.code() == "headless_engine" => {
            let replayed = crate::tools::runtime::replay::ask(cx, &order).await?;
            return Taken::new(replayed.answer, "replayed_game", [notes, vec![replayed.message]].concat());
        }
        photos => photos?,
    };
    let source = if photos.view.is_some() { "editor_viewport" } else { "game_viewport" };
    Taken::new(photos, source, notes)
}

/// Has the separate engine draw `scene`. The answer's message starts with `notes`.
pub(crate) async fn draw(cx: &Context, scene: Scene, order: Photograph, notes: Vec<String>) -> Result<Taken> {
    // The window's shape decides where controls are, so it follows the picture only if it is the picture.
    let is_whole_window = !order.framing.needs_own_view() && order.framing.strip.is_none();
    let window = match order.size {
        Some(size) if is_whole_window => size,
        _ => blocking(cx, size::readable_window).await?,
    };
    let Drawn { report, frames, diagnostics } =
        drawing::photograph(cx, scene, [window.width, window.height], order).await?;
    let mut taken = Taken::new(Photos { shoot: report, frames, view: None, switch: None }, SPAWNED, notes)?;
    taken.origin.engine_diagnostics = diagnostics;
    Ok(taken)
}

impl Taken {
    fn new(photos: Photos, source: &'static str, mut notes: Vec<String>) -> Result<Self> {
        let Photos { shoot, frames, view, switch } = photos;
        let frames = frames.into_iter().map(|pixels| RgbaImage::from_raw(shoot.width, shoot.height, pixels.0));
        let frames =
            frames.collect::<Option<_>>().ok_or_else(|| Error::internal("A frame is not of its stated size."))?;
        notes.extend_from_slice(&shoot.notes);
        let origin = Origin {
            is_live_frame: source != SPAWNED,
            source,
            camera_identifier: view,
            resolution: Resolution { width: shoot.width, height: shoot.height },
            sight: shoot.sight.clone(),
            switch,
            message: if notes.is_empty() { None } else { Some(notes.join(" ")) },
            engine_diagnostics: Vec::new(),
        };
        Ok(Self { origin, shoot, frames })
    }
}
