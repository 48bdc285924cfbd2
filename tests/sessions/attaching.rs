//! Finding, choosing and losing engines.

use std::{
    fs,
    io::{Read, Write},
    path::Path,
};

use serde_json::{Value, json};

use crate::support::{Mcp, Project, Stage, eventually, write};

fn announce(project: &Project, descriptor: &Value) {
    fs::create_dir_all(project.outside("sessions")).unwrap();
    let file = project.outside("sessions").join(format!("{}.json", descriptor["session_id"].as_str().unwrap()));
    fs::write(&file, descriptor.to_string()).unwrap();
    #[cfg(unix)]
    crate::support::set_mode(file, 0o600);
}

fn connect(endpoint: &str) -> impl Read + Write + use<> {
    cfg_select! {
        unix => std::os::unix::net::UnixStream::connect(endpoint).unwrap(),
        _ => fs::File::options().read(true).write(true).open(endpoint).unwrap(),
    }
}

/// Keeps the editor's main thread in a setter, and returns once it is there.
fn stall(didi: &mut Mcp, project_root: &Path, milliseconds: u32) {
    let mark = project_root.join("stalled");
    fs::remove_file(&mark).ok();
    didi.begin("scene_set_property", write("Probe", "stall_ms", json!(milliseconds)));
    eventually("the stall", || mark.exists().then_some(()));
}

#[test]
fn without_an_engine_a_live_tool_says_how_to_get_one() {
    let project = Project::empty();
    let mut didi = project.serve(&[]);
    let refusal = didi.refused("scene_get_selection", json!({}), "not_connected");
    assert_eq!(
        (&refusal["status"], &refusal["retryable"], &refusal["blocked_on"]),
        (&json!(503), &json!(true), &json!("no_live_session"))
    );
    assert_eq!(refusal["next_call"]["tool"], "editor_launch");
    didi.refused("scene_get_property", json!({ "target_node": "A" }), "invalid_arguments");
    didi.refused("runtime_attach_session", json!({ "session_id": "0".repeat(32) }), "not_found");
    assert_eq!(didi.ok("runtime_detach_session", json!({}))["detached"], false);
}

#[test]
fn sessions_are_listed_attached_and_detached_without_showing_the_token() {
    let mut stage = Stage::new("Node");
    let descriptor = stage.editor().descriptor.clone();
    let id = &descriptor["session_id"];
    let listed = stage.ok("runtime_list_sessions", json!({}));
    assert_eq!(
        (&listed["sessions"][0]["session_id"], &listed["execution_mode"]),
        (id, &json!("local_session_management"))
    );
    assert_eq!(stage.ok("runtime_list_sessions", json!({ "project_path": "/" }))["sessions"], json!([]));
    let current = stage.ok("runtime_get_session", json!({}));
    assert_eq!((&current["handshake"]["status"], &current["bridge_build_matches"]), (&json!("ok"), &json!(true)));

    let detached = stage.ok("runtime_detach_session", json!({}));
    assert_eq!(&detached["detached_session"]["session_id"], id);
    stage.refused("scene_get_selection", json!({}), "not_connected");
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
        "didi": { "runtime_session_id": id },
    });
    let named = stage.request("tools/call", json!({ "name": "scene_get_selection", "_meta": meta }));
    assert_eq!(&named["result"]["structuredContent"]["session"]["session_id"], id);
    let attached = stage.ok("runtime_attach_session", json!({ "session_id": id }));
    let tools = stage.request("tools/list", json!({}));
    let undo = tools["result"]["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == "editor_undo").unwrap();
    assert_eq!(
        (&undo["_meta"]["didi"]["currentMode"], &undo["_meta"]["didi"]["editorConnected"]),
        (&json!("live"), &json!(true))
    );
    assert!(
        !json!([listed, current, detached, named, attached])
            .to_string()
            .contains(descriptor["token"].as_str().unwrap())
    );

    #[cfg(unix)]
    {
        use crate::support::mode_of;

        assert_eq!(mode_of(Path::new(descriptor["endpoint"].as_str().unwrap()).parent().unwrap()), 0o700);
        assert_eq!(mode_of(stage.project().outside("sessions").join(format!("{}.json", id.as_str().unwrap()))), 0o600);
    }
}

#[test]
fn a_session_is_described_once_if_asked() {
    let stage = Stage::new("Node");
    let mut didi = stage.project().serve(&["--session-descriptor", "once"]);
    assert!(didi.ok("scene_get_selection", json!({}))["session"]["pid"].is_number());
    let brief = json!({ "session_id": stage.editor().descriptor["session_id"], "kind": "editor" });
    assert_eq!(didi.ok("scene_get_selection", json!({}))["session"], brief);
    assert!(didi.ok("runtime_get_session", json!({}))["session"]["pid"].is_number());
}

#[test]
fn another_projects_editor_is_attached_only_on_request() {
    let stage = Stage::new("Node");
    let other = Project::empty();
    announce(&other, &stage.editor().descriptor);
    let mut didi = other.serve(&[]);
    didi.refused("scene_get_selection", json!({}), "not_connected");
    let mut attach = json!({ "session_id": stage.editor().descriptor["session_id"] });
    didi.refused("runtime_attach_session", attach.clone(), "foreign_project_session");
    attach["allow_foreign_project"] = true.into();
    assert_eq!(didi.ok("runtime_attach_session", attach)["project_mismatch"], true);
    assert_eq!(didi.get(".", "name"), "Main");
}

#[test]
fn several_clients_edit_at_once_and_each_gets_its_own_answers() {
    let mut stage = Stage::new("Node");
    let clients: Vec<_> = (0..6).map(|_| stage.project().serve(&[])).collect();
    std::thread::scope(|scope| {
        for (number, mut didi) in clients.into_iter().enumerate() {
            scope.spawn(move || {
                let name = format!("Client{number}");
                didi.add(".", "Node", &name, json!({}));
                for turn in 0..40 {
                    didi.set(&name, "process_priority", json!(number * 100 + turn));
                    assert_eq!(didi.get(&name, "process_priority"), number * 100 + turn);
                }
            });
        }
    });
    stage.saved_as(&[("get_child_count()", "6"), ("get_node('Client5').process_priority", "539")]);
}

#[test]
fn piped_calls_run_in_order_and_finish_after_the_input_ends() {
    let stage = Stage::new("Node");
    let mut didi = stage.project().serve(&[]);
    for priority in 1..=50 {
        didi.begin("scene_set_property", write(".", "process_priority", json!(priority)));
        didi.begin("scene_get_property", json!({ "target_node": ".", "property_name": "process_priority" }));
    }
    didi.begin("editor_save_scene", json!({}));
    didi.end_input();
    let mut responses: Vec<_> = (0..100).map(|_| didi.receive()).collect();
    didi.finish();
    responses.sort_by_key(|response| response["id"].as_u64());
    let values: Vec<_> =
        responses.iter().map(|response| response["result"]["structuredContent"]["value"].as_u64().unwrap()).collect();
    assert_eq!(values, (1..=50).flat_map(|priority| [priority; 2]).collect::<Vec<_>>());
    stage.project().inspect(&stage.scene, &[("process_priority", "50")]);
}

#[test]
fn a_wrong_token_or_a_garbage_frame_ends_only_that_connection() {
    let mut stage = Stage::new("Node");
    let before = stage.save();
    let descriptor = stage.editor().descriptor.clone();
    let frame = |body: &[u8]| [&(body.len() as u32).to_le_bytes(), body].concat();
    let hello = |token: &Value| frame(json!({ "hello": { "token": token } }).to_string().as_bytes());
    let edit = json!({ "call": { "id": 1, "op": "scene_instantiate_node", "dry_run": false, "arguments": { "node_type": "Node" } } });
    let edit = frame(edit.to_string().as_bytes());
    let greeting = hello(&descriptor["token"]);
    for (bytes, reason) in [
        ([hello(&json!("0".repeat(64))), edit.clone()].concat(), "token is wrong"),
        (edit.clone(), "token is wrong"),
        (b"GET / HTTP/1.1\r\n\r\n".to_vec(), "past the limit"),
        ([greeting.clone(), frame(b"\xff{"), edit].concat(), "not a link message"),
        ([greeting, vec![0xff; 4]].concat(), "past the limit"),
    ] {
        let mut socket = connect(descriptor["endpoint"].as_str().unwrap());
        socket.write_all(&bytes).unwrap();
        let mut answer = Vec::new();
        socket.read_to_end(&mut answer).ok();
        assert!(String::from_utf8_lossy(&answer).contains(reason), "{}", String::from_utf8_lossy(&answer));
    }

    let other = Project::empty();
    let mut tampered = descriptor.clone();
    tampered["token"] = "0".repeat(64).into();
    announce(&other, &tampered);
    let attach = json!({ "session_id": descriptor["session_id"], "allow_foreign_project": true });
    other.serve(&[]).refused("runtime_attach_session", attach, "forbidden");
    assert_eq!(stage.save(), before);
}

#[test]
fn a_call_that_a_busy_editor_never_started_is_never_run() {
    let mut stage = Stage::new("Node");
    stage.add_probe();
    let root = stage.project().root.clone();
    let mut timed_out = stage.project().serve(&[]);
    stall(&mut stage, &root, 19_000);
    let waiting =
        timed_out.refused("scene_instantiate_node", json!({ "node_type": "Timer" }), "route_deadline_exceeded");
    assert_eq!(
        (&waiting["outcome"], &waiting["retryable"], &waiting["engine"]),
        (&json!("not_started"), &json!(true), &json!("alive"))
    );

    let started = stage.outcome().unwrap_err()["data"].take();
    assert_eq!((&started["code"], &started["retryable"]), (&json!("unknown_outcome"), &json!(false)));
    // The late reply to the stalled call must not be taken for this one's.
    assert_eq!(stage.ok("scene_get_hierarchy", json!({}))["node_count"], 2);
}

#[test]
fn a_cancelled_call_is_withdrawn_and_not_answered() {
    let mut stage = Stage::new("Node");
    stage.add_probe();
    let root = stage.project().root.clone();
    let mut didi = stage.project().serve(&[]);
    didi.get(".", "name");
    stall(&mut stage, &root, 3000);
    let id = didi.begin("scene_instantiate_node", json!({ "node_type": "Timer" }));
    didi.request("ping", json!({}));
    let cancel = json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": id } });
    didi.send_bytes(format!("{cancel}\n").as_bytes());
    assert_eq!(didi.ok("scene_get_hierarchy", json!({}))["node_count"], 2);
    stage.outcome().unwrap();
}

#[test]
fn a_server_outlives_its_editor_and_finds_the_next() {
    let project = Project::game();
    let mut didi = project.serve(&[]);
    let mut pinned = project.serve(&[]);
    let mut editor = project.open_editor();
    pinned.ok("editor_launch", json!({}));
    didi.ok("scene_open", json!({ "scene_path": "res://meadow.tscn" }));
    didi.add_probe();
    let before = project.read("meadow.tscn");
    stall(&mut didi, &project.root, 60_000);
    editor.kill();
    let lost = didi.outcome().unwrap_err();
    assert_eq!((&lost["code"], &lost["data"]["outcome"]), (&json!(504), &json!("unknown_outcome")));
    assert_eq!(
        (&lost["data"]["transport"]["reason"], &lost["data"]["retryable"]),
        (&json!("peer_closed"), &json!(false))
    );
    didi.refused("scene_get_selection", json!({}), "not_connected");
    pinned.refused("scene_get_selection", json!({}), "live_session_ended");
    assert_eq!((project.read("meadow.tscn"), project.descriptors()), (before, vec![]));

    let editor = project.open_editor();
    project.serve(&[]).ok("editor_launch", json!({}));
    didi.refused("editor_save_scene", json!({}), "editor_restarted");
    for didi in [&mut didi, &mut pinned] {
        assert_eq!(
            didi.ok("scene_open", json!({ "scene_path": "res://meadow.tscn" }))["session"]["pid"],
            editor.process.id()
        );
    }
    didi.refused("scene_remove_node", json!({ "target_node": "Probe" }), "not_found");
}

#[test]
fn a_game_is_a_session_but_not_an_editor() {
    let mut stage = Stage::new("Node");
    let game = stage.project().start(stage.project().godot_command(&[]));
    assert_eq!(game.descriptor["kind"], "game");
    assert_eq!(stage.project().serve(&[]).ok("runtime_get_session", json!({}))["session"]["kind"], "editor");
    stage.ok("runtime_attach_session", json!({ "session_id": game.descriptor["session_id"] }));
    assert_eq!(stage.ok("script_reflect_class", json!({ "class_name": "Level" }))["source"], "attached_engine");
    let refusal = stage.refused("scene_get_selection", json!({}), "session_kind_rejected");
    assert_eq!(
        (&refusal["selected_session_kind"], &refusal["allowed_session_kinds"]),
        (&json!("game"), &json!(["editor"]))
    );
    drop(game);
    // A change that was meant for the game is not made in the editor instead.
    let write = json!({ "target_node": ".", "property_name": "name", "value": "Other" });
    stage.refused("scene_set_property", write, "live_session_ended");
    assert_eq!(stage.ok("scene_get_selection", json!({}))["session_kind"], "editor");
}

#[test]
fn the_cpp_addon_is_named_with_its_fix() {
    let project = Project::empty();
    let descriptor = json!({
        "schema_version": 1, "session_id": "a".repeat(32), "token": "b".repeat(64), "kind": "editor", "protocol_version": "1.3",
        "pid": std::process::id(), "started_at_ms": didi_transport::link::Process::current().unwrap().started_at_ms() + 400,
        "project_path": project.root, "endpoint": project.outside("cpp.sock"),
    });
    announce(&project, &descriptor);
    for tool in ["scene_get_selection", "editor_launch"] {
        let refusal = project.serve(&[]).refused(tool, json!({}), "protocol_version_rejected");
        assert!(refusal["message"].as_str().unwrap().contains("C++ Didi"));
        assert!(refusal["restart_with"].as_str().unwrap().contains("didi setup --replace-addon"));
    }
}

#[test]
fn an_addon_of_another_build_is_named_and_found_whatever_the_environment() {
    let project = Project::game();
    project.write("addons/didi/bin/build-id", "0.0.1+old");
    let mut editor = project.editor_command();
    editor.env_remove("DIDI_SESSION_DIR").env("XDG_RUNTIME_DIR", project.outside(&"long".repeat(30)));
    let mut editor = editor.stdout(std::process::Stdio::null()).spawn().unwrap();
    let mut server = project.didi_command(&[]);
    server.env_clear().env("TMPDIR", project.outside(""));
    let mut didi = Mcp::start(server).initialized();
    let answer = eventually("the editor", || didi.call("scene_open", json!({ "scene_path": "res://menu.tscn" })).ok());
    editor.kill().unwrap();
    editor.wait().unwrap();
    didi.ok("runtime_list_sessions", json!({}));
    let note = answer["bridge_build_note"].as_str().unwrap();
    assert!(
        answer["bridge_build_matches"] == false && note.contains("0.0.1+old") && note.contains("didi setup"),
        "{answer:#}"
    );
}

#[test]
fn calls_share_frames_even_after_a_new_frame_period_or_a_slow_frame() {
    let mut stage = Stage::new("Node");
    stage.add_probe();
    let usual = stage.set("Probe", "sleep_usec", json!(1_000_000))["old_value"].take();
    let frames_used = [0, 3500].map(|stall_ms| {
        stage.set("Probe", "stall_ms", json!(stall_ms));
        let first = stage.get("Probe", "frames").as_u64().unwrap();
        eventually("two more frames", || (stage.get("Probe", "frames").as_u64().unwrap() > first + 1).then_some(()));
        let frames = [(); 10].map(|()| {
            std::thread::sleep(std::time::Duration::from_millis(20));
            stage.get("Probe", "frames").as_u64().unwrap()
        });
        frames[9] - frames[0]
    });
    stage.set("Probe", "sleep_usec", usual);
    assert!(frames_used.iter().all(|frames| *frames < 5), "{frames_used:?}");
}

/// Has the editor sleep through every third frame whatever time is left, as it does between a screen reader's events.
const SLEEPER: &str = "@tool\nextends \"res://fixtures/probe.gd\"\n\nvar sleeps := false\nvar slept_in := 0\n\n\
    func _ready() -> void:\n\tget_tree().physics_frame.connect(_sleep)\n\n\
    func _sleep() -> void:\n\tif sleeps and frames >= slept_in + 3:\n\t\tslept_in = frames\n\t\tOS.delay_usec(sleep_usec)\n";

#[test]
fn no_wait_for_calls_comes_on_top_of_a_sleep_that_the_engine_takes_anyway() {
    let project = Project::game();
    project.write("sleeper.gd", SLEEPER);
    let _editor = project.open_editor();
    let mut didi = project.serve(&[]);
    didi.ok("editor_launch", json!({}));
    didi.ok("scene_open", json!({ "scene_path": "res://meadow.tscn" }));
    didi.add(".", "Node", "Probe", json!({ "script": "res://sleeper.gd" }));
    didi.set("Probe", "sleep_usec", json!(100_000));
    // Calls that are further apart than a busy frame's share can be in one frame only if that waits for them.
    let waits_for_calls = |didi: &mut Mcp| {
        let frames = [(); 8].map(|()| {
            std::thread::sleep(std::time::Duration::from_millis(10));
            didi.get("Probe", "frames")
        });
        frames.windows(2).any(|pair| pair[0] == pair[1])
    };
    eventually("a wait", || waits_for_calls(&mut didi).then_some(()));
    didi.set("Probe", "sleeps", json!(true));
    eventually("the waits to stop", || (!waits_for_calls(&mut didi)).then_some(()));
    didi.set("Probe", "sleeps", json!(false));
    assert!(!waits_for_calls(&mut didi), "the pacer stays out of the way for a while");
}
