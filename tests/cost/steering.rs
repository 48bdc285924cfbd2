//! Calls go to the game or the editor without being told to.

use serde_json::{Value, json};

use super::{LABEL_SCENE, project_with};
use crate::support::{Mcp, edit, eventually, kill, write};

fn play(didi: &mut Mcp) -> Value {
    let launched =
        didi.ok("runtime_launch", json!({ "path": "res://a.tscn", "lockstep": true, "timeout_seconds": 120 }));
    didi.set("L", "text", json!("in the game"));
    launched
}

#[test]
fn calls_go_to_the_editor_after_the_game_has_ended() {
    let project = project_with(&[("a.tscn", LABEL_SCENE)]);
    let mut didi = project.serve(&["--auto-editor"]);
    didi.ok("scene_open", json!({ "scene_path": "res://a.tscn" }));
    play(&mut didi);
    didi.ok("runtime_stop", json!({}));
    assert_eq!(didi.set("L", "text", json!("edited"))["session_kind"], "editor");

    // A change that may have been meant for a game which has died must not land in the scene.
    for is_write_first in [true, false] {
        let game = play(&mut didi);
        kill(&game["pid"]);
        let is_listed = |didi: &mut Mcp| didi.ok("runtime_list_sessions", json!({})).to_string().contains("\"game\"");
        eventually("the end of the game", || if is_listed(&mut didi) { None } else { Some(()) });
        if is_write_first {
            didi.call("scene_set_property", write("L", "text", json!("for the game"))).unwrap_err();
        }
        let read = didi.ok("scene_get_property", json!({ "target_node": "L", "property_name": "text" }));
        assert_eq!((&read["value"], read["game_ended"].is_string()), (&json!("edited"), !is_write_first), "{read}");
    }

    // A tool that can also do without an editor finds it too.
    play(&mut didi);
    didi.ok("runtime_stop", json!({}));
    assert_eq!(didi.look("viewport_capture_frame", json!({})).0["source"], "spawned_engine");
}

#[test]
fn an_assistant_moves_between_its_game_and_the_editor() {
    let project = project_with(&[("a.tscn", LABEL_SCENE)]);
    let mut didi = project.serve(&["--assistant"]);
    play(&mut didi);
    let edits = json!([edit("scene_set_property", write("L", "text", json!("edited")))]);
    didi.ok("scene_batch", json!({ "scene_path": "res://a.tscn", "edits": edits }));
    assert_eq!(didi.get("L", "text"), "edited");

    didi.ok("runtime_step", json!({}));
    didi.expect("scene_get_hierarchy", json!({}), json!({ "scene": "res://a.tscn" }));
    let read = didi.ok("scene_get_property", json!({ "target_node": "L", "property_name": "text" }));
    assert_eq!(read, json!({ "value": "in the game", "session_kind": "game" }));
}

#[test]
fn calls_go_to_the_game_that_the_debugger_has_launched() {
    let project = project_with(&[("a.tscn", LABEL_SCENE)]);
    let mut didi = project.serve(&["--auto-editor"]);
    didi.ok("scene_open", json!({ "scene_path": "res://a.tscn" }));
    didi.ok("debug_launch", json!({ "scene": "res://a.tscn", "timeout_seconds": 1 }));
    let read = json!({ "target_node": "L", "property_name": "text" });
    didi.expect("scene_get_property", read.clone(), json!({ "session_kind": "game" }));
    didi.expect("scene_get_hierarchy", json!({}), json!({ "session_kind": "editor" }));
    didi.ok("debug_disconnect", json!({ "terminate": true }));
    eventually("the editor's answer", || {
        didi.call("scene_get_property", read.clone()).ok().filter(|answer| answer["session_kind"] == "editor")
    });
}
