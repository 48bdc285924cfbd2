//! The requests about the editor itself. Most of their work is in the `editor` layer.

use didi_core::Result;
use didi_tools::editor::{EditorState, GetState};

use crate::{
    base::{engine::is_headless, scene::Scene},
    editor::{
        activity, catch_up, data_home, handover, history, internals, open_scenes, pause, rescue, save, ticket,
        unsaved_edits,
    },
    router::Router,
};

pub(crate) fn route(router: &mut Router) {
    router.write(history::undo).write(history::redo).write(save::save).beside_scenes(|router| {
        router.read(data_home::set).write(handover::give_up).write(handover::take_over);
        router.read(state).read(activity::get).read(ticket::states).write(save::prepare_to_run);
        router.without_catch_up(|router| {
            router.read(catch_up::answer).read(pause::answer).write(rescue::quit);
            router.read(internals::check_all).read(unsaved_edits::find_inherited);
        });
    });
}

pub(crate) async fn state(_: GetState) -> Result<EditorState> {
    Ok(EditorState {
        headless: is_headless(),
        scene_file_path: Scene::edited().ok().and_then(|scene| scene.file()),
        active_scene_root: Scene::edited().ok().map(|scene| scene.path_of(&scene.root)),
        open_scenes: open_scenes()?.iter().filter_map(|(scene, _)| scene.file()).collect(),
    })
}
