//! `didi_control_room`: its answer here, and its page in a real browser.

// Chromium is driven through file descriptors 3 and 4.
#[cfg(unix)]
pub mod browser;
#[cfg(unix)]
mod page;

use serde_json::{Value, json};

use crate::support::{ABSENT, Mcp, Project, assert_holds};

const ROOM: &str = "didi_control_room";
const PAGE: &str = "ui://didi/control-room";
const MIME_TYPE: &str = "text/html;profile=mcp-app";

/// Each light's state and value.
#[track_caller]
fn lights(didi: &mut Mcp) -> [String; 4] {
    let room = didi.ok(ROOM, json!({ "fields": ["server"] }));
    let word = |at: usize, key: &str| room["lights"][at][key].as_str().unwrap();
    [0, 1, 2, 3].map(|at| format!("{} {}", word(at, "state"), word(at, "value")))
}

fn listed(didi: &mut Mcp, list: &str, key: &str, wanted: &str) -> Value {
    let entries = didi.request(&format!("{list}/list"), json!({}))["result"][list].take();
    entries.as_array().unwrap().iter().find(|entry| entry[key] == wanted).cloned().unwrap_or_default()
}

#[test]
fn the_lights_follow_the_project_and_the_flags() {
    let project = Project::game_without_addon();
    let mut didi = project.serve(&[]);
    assert_eq!(lights(&mut didi), ["red No editor", "amber No addon", "green Guarded", "amber Unknown"]);
    project.set_up();
    assert_eq!(lights(&mut didi)[1], "green Ready");
    assert_eq!(lights(&mut project.serve(&["--auto-editor"]))[0], "amber No editor yet");
    assert!(project.descriptors().is_empty());
    for (flags, safety) in [
        (&["--yolo"][..], "amber No confirmations"),
        (&["--allow-exec"], "amber Code can be run"),
        (&["--yolo", "--allow-exec"], "red Unguarded"),
        (&["--yolo", "--read-only"], "green Read-only"),
    ] {
        assert_eq!(lights(&mut project.serve(flags))[2], safety);
    }
    project.write("project.godot", "config_version=5\n");
    assert_eq!(lights(&mut didi)[1], "amber Plugin disabled");
    project.write("addons/didi/bin/build-id", "0.0.1+old");
    assert_eq!(lights(&mut didi)[1], "amber Stale addon");
    project.write("project.godot", "<<<<<<< HEAD\n");
    project.write(".didi/journal.json", "{");
    project.write(".didi/unsaved/1/level.tscn", "");
    assert_eq!(lights(&mut didi)[1..], ["red Unreadable", "green Guarded", "amber Rescued copies"]);
    assert!(didi.ok(ROOM, json!({}))["journal"]["error"].as_str().unwrap().contains("damaged"));
}

#[test]
fn the_room_follows_an_editor_and_a_game() {
    let project = Project::game();
    let editor = project.open_editor();
    let mut didi = project.serve(&[]);
    didi.ok("scene_create", json!({ "scene_path": "res://new.tscn" }));
    assert_eq!(lights(&mut didi), ["green Editor attached", "green Ready", "green Guarded", "green All saved"]);
    didi.add(".", "Node", "Extra", json!({}));

    let room = didi.ok(ROOM, json!({}));
    let id = &editor.descriptor["session_id"];
    assert_holds(
        &room,
        json!({
            "execution_mode": "local_status",
            "lights": [{}, {}, {}, { "label": "Work", "state": "amber", "reason": "res://new.tscn" }],
            "selected_session": id,
            "sessions": [{ "session_id": id, "kind": "editor", "selected": true, "alive": true, "stale": false }],
            "journal": { "entries": [{ "tool": "scene_instantiate_node" }, { "tool": "scene_create" }] },
            "truncated": false,
        }),
    );
    for secret in ["token", "endpoint"] {
        assert!(!room.to_string().contains(editor.descriptor[secret].as_str().unwrap()), "{secret}");
    }
    let tools = didi.request("tools/list", json!({}))["result"]["tools"].take();
    let as_listed = |tool: &Value| json!({ "name": tool["name"], "mode": tool["_meta"]["didi"]["currentMode"] });
    assert_eq!(room["tools"], tools.as_array().unwrap().iter().map(as_listed).collect::<Value>());

    let part = didi.ok(ROOM, json!({ "fields": ["log"], "log_limit": 1 }));
    let attached = format!("attached to the editor with pid {}", editor.descriptor["pid"]);
    assert_holds(&part, json!({ "log": [{ "message": attached }], "tools": ABSENT, "truncated": true }));

    #[cfg(unix)]
    {
        crate::support::signal("STOP", &editor.process.id());
        let hung = lights(&mut didi);
        crate::support::signal("CONT", &editor.process.id());
        assert_eq!([&hung[0], &hung[3]], ["amber Editor busy", "amber Unknown"]);
    }

    didi.ok("runtime_launch", json!({ "lockstep": true }));
    assert_eq!(lights(&mut didi)[0], "green Game attached");
    didi.ok("runtime_stop", json!({}));
    assert_eq!(lights(&mut didi)[0], "amber Game stopped");
}

#[test]
fn the_page_is_offered_as_the_flag_and_the_client_say() {
    let project = Project::empty();
    for (flag, mime_type, is_offered) in [
        ("auto", None, false),
        ("auto", Some("image/png"), false),
        ("auto", Some(MIME_TYPE), true),
        ("always", None, true),
        ("off", Some(MIME_TYPE), false),
    ] {
        let mut didi = Mcp::start(project.didi_command(&["--ui-app", flag]));
        let extensions = mime_type.map(|shown| json!({ "io.modelcontextprotocol/ui": { "mimeTypes": [shown] } }));
        let hello = json!({ "protocolVersion": "2025-11-25", "capabilities": { "extensions": extensions } });
        let declared = didi.request("initialize", hello)["result"]["capabilities"]["extensions"].take();
        assert_eq!(declared["io.modelcontextprotocol/ui"]["mimeTypes"][0] == MIME_TYPE, flag != "off");

        let link = json!(is_offered.then(|| json!({ "resourceUri": PAGE, "visibility": ["model", "app"] })));
        assert_eq!(listed(&mut didi, "tools", "name", ROOM)["_meta"]["ui"], link, "{flag} {mime_type:?}");
        assert_eq!(listed(&mut didi, "resources", "uri", PAGE)["mimeType"] == MIME_TYPE, is_offered);
        let page =
            json!({ "uri": PAGE, "mimeType": MIME_TYPE, "_meta": { "ui": { "prefersBorder": true, "csp": ABSENT } } });
        let expected = match flag {
            "off" => json!({ "error": { "data": { "restart_with": "--ui-app auto" } } }),
            _ => json!({ "result": { "contents": [page] } }),
        };
        assert_holds(&didi.request("resources/read", json!({ "uri": PAGE })), expected);
    }
}
