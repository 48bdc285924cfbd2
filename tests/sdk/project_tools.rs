//! Tools that a game declares in GDScript.

use std::fs;

use didi_core::HostRequest;
use didi_tools::{disk::CatchUp, gdscript_tools::Query};
use didi_transport::link::{Folders, Link};
use serde_json::{Value, json, value::to_raw_value};

use crate::support::{ABSENT, DIDI, Mcp, Project, assert_holds, parse, repository, symlink, text};

const FLAG: &str = "--project-tools";

/// The blocks of code in one language on the page for users.
fn documented(language: &str) -> Vec<String> {
    let page = fs::read_to_string(repository().join("docs/project-tools.md")).unwrap();
    page.split("```").filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).map(Into::into).collect()
}

fn fixture(name: &str) -> String {
    fs::read_to_string(repository().join("tests/fixtures/project_tools").join(name)).unwrap()
}

/// The example game, with the page's scripts and the fixtures as its tools.
fn toolshed() -> Project {
    let project = Project::game_without_addon();
    project.set_up();
    project.copy("tests/fixtures/project_tools", "didi_tools/");
    for (name, source) in ["level.gd", "cheats.gd"].into_iter().zip(documented("gdscript")) {
        project.write(&format!("didi_tools/{name}"), source);
    }
    project
}

/// Replaces a script at once, so that no listing sees half of it.
fn save(project: &Project, name: &str, source: impl AsRef<[u8]>) {
    project.write("didi_tools/.draft", source);
    fs::rename(project.root.join("didi_tools/.draft"), project.root.join("didi_tools").join(name)).unwrap();
}

#[track_caller]
fn listed(didi: &mut Mcp, name: &str) -> Value {
    let tools = didi.request("tools/list", json!({}))["result"]["tools"].take();
    tools.as_array().unwrap().iter().find(|tool| tool["name"] == name).cloned().unwrap_or_default()
}

#[track_caller]
fn hear_of_change(didi: &mut Mcp) {
    assert_eq!(didi.receive()["method"], "notifications/tools/list_changed");
}

fn line_of(source: &str, code: &str) -> usize {
    source.lines().position(|line| line.contains(code)).unwrap() + 1
}

#[test]
fn signatures_are_listed_with_no_engine_and_only_with_the_flag() {
    let project = toolshed();
    assert_eq!(listed(&mut project.serve(&[]), "plain"), Value::Null);
    let mut reading = project.serve(&[FLAG, "--read-only"]);
    assert!(listed(&mut reading, "plain").is_null() && listed(&mut reading, "rebuild").is_null());

    let mut didi = project.serve(&[FLAG]);
    let plain = listed(&mut didi, "plain");
    let description = "Show the plain values that it gets, as `var_to_str` does. \
                       Runs res://didi_tools/values.gd in the editor or a running game.";
    let properties = json!({
        "text": { "type": "string", "description": "Any text, on two lines." },
        "cell": { "description": "Where.", "properties": { "x": { "type": "integer" } }, "required": ["x", "y"] },
        "area": { "properties": { "size": { "properties": { "y": { "type": "number" } } } } },
        "points": { "type": "array", "items": { "required": ["x", "y"] } },
        "dry_run": ABSENT,
    });
    let required = ["text", "cell", "area", "tint", "points", "anything"];
    let schema = json!({ "properties": properties, "required": required });
    assert_holds(&plain, json!({ "description": description, "inputSchema": schema }));
    assert_holds(
        &listed(&mut didi, "defaults")["inputSchema"]["properties"],
        json!({
            "list": { "items": { "type": "integer" }, "default": [1] },
            "size": { "enum": ["SMALL", "LARGE"], "default": "LARGE" },
            "count": { "type": "integer", "default": 3 },
            "late": { "description": "Default: `Kinds.greeting()`." },
        }),
    );
    assert_holds(&listed(&mut didi, "rebuild"), json!({ "annotations": { "readOnlyHint": false } }));
    assert_eq!(listed(&mut didi, "greeting"), Value::Null);
    assert_eq!(didi.call("sound", json!({})).unwrap_err()["code"], 503);

    save(&project, "values.gd", format!("\u{feff}{}", fixture("values.gd").replace('\n', "\r\n")));
    assert_eq!(listed(&mut didi, "plain"), plain);

    save(&project, "_kinds.gd", fixture("_kinds.gd").replace("WATER", "WATER, AIR"));
    hear_of_change(&mut didi);
    let costs = &listed(&mut didi, "typed")["inputSchema"]["properties"]["costs"];
    assert_eq!(costs["description"], "Keys: FIRE, WATER, AIR.");
}

#[test]
fn each_flaw_is_reported_with_its_place_and_harms_no_other_tool() {
    let project = toolshed();
    let function = |name: &str| format!("## A tool.\nfunc {name}() -> void:\n\tpass\n");
    save(&project, "syntax.gd", function("unparsed") + "\tvar = 1\n");
    save(&project, "named.gd", format!("class_name Named\n{}", function("named")));
    save(&project, "node.gd", format!("extends Node\n{}", function("noded")));
    save(&project, "foreign.gd", function("größe"));
    save(&project, "latin1.gd", b"\n# caf\xe9\n");
    symlink(project.root.join("level.gd"), project.root.join("didi_tools/linked.gd")).unwrap();

    let mut didi = project.serve(&[FLAG]);
    let flawed = fixture("flawed.gd");
    let in_flawed = [
        ("undocumented", "## comment"),
        ("untyped", "`_count: int`"),
        ("open_ended", "`-> void`"),
        ("mistagged", "`@read_only`"),
        ("unsendable", "a Node or a Resource"),
        ("reserved", "head"),
        ("misplaced", "`@tool`"),
    ];
    let in_flawed = in_flawed.map(|(name, fix)| (name, "flawed.gd", line_of(&flawed, &format!("func {name}(")), fix));
    let in_others = [
        ("unparsed", "syntax.gd", 4, "that line"),
        ("named", "named.gd", 1, "class_name"),
        ("noded", "node.gd", 1, "project_tools.gd"),
        ("größe", "foreign.gd", 2, "a-z"),
    ];
    for (name, file, line, fix) in in_flawed.into_iter().chain(in_others) {
        let refusal = didi.refused(name, json!({}), "project_tool_broken");
        assert_holds(&refusal, json!({ "file": format!("res://didi_tools/{file}"), "line": line }));
        assert!(refusal["no_remedy"].as_str().unwrap().contains(fix), "{refusal:#}");
    }
    assert!(listed(&mut didi, "sound").is_object() && listed(&mut didi, "untyped").is_null());
    let description = listed(&mut didi, "project_tools_check")["description"].to_string();
    assert!(description.contains("15 problem(s)") && description.contains("linked.gd:1"), "{description}");

    let log = text(&project.didi(&["tools", FLAG]).stderr);
    for said in ["`scene_open` is taken by one of the server's", "taken by res://didi_tools/edits.gd:", "latin1.gd:2"] {
        assert!(log.contains(said), "{said} is not in {log}");
    }
}

#[test]
fn tools_run_in_the_editor() {
    let project = toolshed();
    fs::remove_file(project.root.join("didi_tools/flawed.gd")).unwrap();
    let mut editor = project.open_editor();
    for complaint in ["Noise", "Invalid assignment of index", "Identifier \"nothing\""] {
        editor.tolerate(complaint);
    }
    let mut didi = project.serve(&[FLAG]);
    listed(&mut didi, "plain");

    pass_values(&mut didi);
    follow_the_page(&project, &mut didi);
    edit_the_scene(&project, &mut didi);
    follow_the_files(&project, &mut didi);
    refuse_other_scripts(&project);
}

fn pass_values(didi: &mut Mcp) {
    let plain = json!({
        "text": "a\"b", "cell": [1, 2], "area": { "position": [0, 1], "size": [2, 3] }, "tint": "red",
        "points": [[1, 2]], "anything": { "type": "Vector2i", "x": 3, "y": 4 },
    });
    let shown =
        r#"[&"a\"b", Vector2i(1, 2), Rect2(0, 1, 2, 3), Color(1, 0, 0, 1), PackedVector2Array(1, 2), Vector2i(3, 4)]"#;
    didi.expect("plain", plain, json!({ "result": shown }));
    let typed = json!({
        "sizes": ["LARGE", "SMALL"], "costs": { "WATER": [1, 2] }, "cells": { "[3, 4]": 5 },
        "mode": "PROCESS_MODE_ALWAYS", "key": "KEY_A", "shape": { "type": "CircleShape2D", "radius": 4 },
    });
    let shown = json!(["[5, 0]", "{ 3: (1.0, 2.0) }", "{ (3, 4): 5 }", 3, 65, { "x": 8.0, "y": 8.0 }]);
    didi.expect("typed", typed, json!({ "result": shown }));
    let shown = r#"[[1], <null>, 5, (1.0, 0.0, 0.0, 1.0), 7, "hello", false]"#;
    didi.expect("defaults", json!({ "count": 7 }), json!({ "result": shown }));
    assert_eq!(didi.refused("defaults", json!({ "last": true }), "invalid_arguments")["field"], "late");

    didi.ok("scene_open", json!({ "scene_path": "res://meadow.tscn" }));
    let entries = json!([["SMALL", "/root/Meadow/Lantern"], ["LARGE", "/root/Meadow/Hedge"]]);
    didi.expect(
        "nodes",
        json!({ "lantern": "Lantern", "others": ["Hedge"] }),
        json!({ "result": { "entries": entries } }),
    );
    let wrong = didi.refused("nodes", json!({ "lantern": "Hedge", "others": [] }), "invalid_arguments");
    assert_eq!(wrong["field"], "lantern");
    didi.refused("glide", json!({ "node": "Hedge", "to": [0, 0] }), "session_kind_rejected");
}

fn follow_the_page(project: &Project, didi: &mut Mcp) {
    let run = |line: &str| {
        let script = format!("didi() {{ \"$0\" \"$@\"; }}; {line}");
        let run = project.command("sh").args(["-c", &script, DIDI]).current_dir(&project.root).output().unwrap();
        assert!(run.status.success(), "{line}: {run:?}");
        text(&run.stdout)
    };
    let printed = Vec::from_iter(documented("sh")[0].lines().map(run));
    assert_holds(&parse(&printed[0]), json!({ "problems": [], "engine_checked": true }));
    assert!(printed[1].contains("How many, at least 3."), "{}", printed[1]);
    assert_eq!(
        didi.get(parse(&printed[2])["result"][0].as_str().unwrap(), "position"),
        json!({ "x": 300.0, "y": 100.0 })
    );
    assert_eq!(parse(&printed[3])["result"], 4);
    run("didi call editor_undo");
    didi.expect("count_nodes", json!({ "type": "Marker2D" }), json!({ "result": 0 }));
}

fn edit_the_scene(project: &Project, didi: &mut Mcp) {
    let state = |didi: &mut Mcp| (didi.ok("count_nodes", json!({}))["result"].take(), didi.get(".", "rotation"));
    let before = state(didi);
    let source = fixture("edits.gd");
    didi.ok("rebuild", json!({ "ending": "refuse", "dry_run": true }));
    let failures = [
        ("refuse", "tool_refused", Some("Not today")),
        ("crash", "script_error", Some("[3] = 1")),
        ("inside", "node_not_owned", Some("get_child(0)")),
        ("mistype", "script_error", Some("\"left\"")),
        ("wait", "timeout", None),
    ];
    for (ending, code, culprit) in failures {
        let refusal = didi.refused("rebuild", json!({ "ending": ending }), code);
        assert_holds(
            &refusal,
            json!({ "line": culprit.map_or(json!(ABSENT), |code| json!(line_of(&source, code))), "edits_rolled_back": true }),
        );
        assert_eq!(state(didi), before, "{ending}");
    }
    didi.refused("sneak", json!({}), "script_error");

    didi.expect("rebuild", json!({ "ending": "well" }), json!({ "undo_redo_registered": true, "scene_saved": false }));
    didi.ok("editor_undo", json!({}));
    assert_eq!(state(didi), before);
    didi.ok("editor_redo", json!({}));
    didi.ok("editor_save_scene", json!({}));
    let saved = project.read("meadow.tscn");
    assert!(
        saved.contains("parent=\"Post\"") && saved.contains("rotation = 0.5") && !saved.contains("Hedge"),
        "{saved}"
    );

    didi.refused("turn", json!({}), "confirmation_required");
    assert_eq!(didi.confirmed("turn", json!({}))["undo_redo_registered"], false);
    assert_eq!(didi.call("scene_close", json!({})).unwrap_err()["data"]["code"], "unsaved_changes");
}

fn follow_the_files(project: &Project, didi: &mut Mcp) {
    let answering = |code: &str| format!("\u{feff}@tool\r\n## Answer.\r\nfunc answer() -> int:\r\n\treturn {code}\r\n");
    save(project, "new.gd", answering("1"));
    hear_of_change(didi);
    didi.expect("answer", json!({}), json!({ "result": 1 }));

    save(project, "new.gd", answering("nothing"));
    let place = json!({ "file": "res://didi_tools/new.gd", "line": 4 });
    assert_holds(&didi.refused("answer", json!({}), "project_tool_broken"), place.clone());
    didi.expect("project_tools_check", json!({}), json!({ "problems": [place] }));
    save(project, "_kinds.gd", fixture("_kinds.gd").replace("hello", "bye"));
    assert!(didi.ok("defaults", json!({}))["result"].as_str().unwrap().contains("bye"));

    save(project, "new.gd", answering("2"));
    didi.expect("answer", json!({}), json!({ "result": 2 }));
    fs::remove_file(project.root.join("didi_tools/new.gd")).unwrap();
    hear_of_change(didi);
    assert_eq!(listed(didi, "answer"), Value::Null);
}

/// No server of ours would ask this, so the requests go straight over the link.
fn refuse_other_scripts(project: &Project) {
    symlink(project.root.join("level.gd"), project.root.join("didi_tools/.linked.gd")).unwrap();
    let editor = Folders::only(project.outside("sessions")).scan().sessions.remove(0);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let link = runtime.block_on(Link::connect(&editor)).unwrap();
    let nothing = to_raw_value(&CatchUp {}).unwrap();
    runtime.block_on(link.call(&HostRequest::of::<CatchUp>(&nothing), std::future::pending())).unwrap().result.unwrap();
    for path in ["res://level.gd", "res://didi_tools/../level.gd", "res://didi_tools/.linked.gd"] {
        let call = json!({
            "script_path": path, "function": "get_class", "arguments": {}, "takes_nodes": false, "timeout_seconds": 1,
            "tool_scripts": [],
        });
        let call = to_raw_value(&call).unwrap();
        let reply = runtime.block_on(link.call(&HostRequest::of::<Query>(&call), std::future::pending())).unwrap();
        assert_eq!(reply.result.unwrap_err().code(), "not_a_tool_script");
    }
}

#[test]
fn tools_run_in_a_game_and_stay_out_of_its_export() {
    let project = toolshed();
    let preset = "[preset.0]\nname=\"Pack\"\nplatform=\"Linux\"\nexport_filter=\"all_resources\"\ninclude_filter=\"\"\n\
                  exclude_filter=\"\"\nrunnable=true\n[preset.0.options]\nbinary_format/architecture=\"x86_64\"\n";
    project.write("export_presets.cfg", preset);
    let pack = project.outside("game.pck");
    project.run_godot(&["--export-pack", "Pack", pack.to_str().unwrap()]);
    let packed = text(&fs::read(pack).unwrap());
    assert!(packed.contains("lantern.gd") && !packed.contains("didi_tools") && !packed.contains("addons/didi"));

    let mut game = project.start(project.godot_command(&["res://meadow.tscn"]));
    game.tolerate("Division by zero");
    let mut didi = project.serve(&[FLAG]);
    let there = json!({ "x": 30.0, "y": 40.0 });
    didi.expect("glide", json!({ "node": "Hedge", "to": there }), json!({ "result": there, "scene_saved": ABSENT }));
    didi.expect("eval_gdscript", json!({ "expression": "$Hedge.position" }), json!({ "value": there }));
    didi.refused("count_nodes", json!({}), "session_kind_rejected");

    let sound = |code: &str| fixture("flawed.gd").replace("return 1", &format!("return {code}"));
    didi.expect("sound", json!({}), json!({ "result": 1 }));
    save(&project, "flawed.gd", sound("6 / get_meta_list().size()"));
    assert_eq!(didi.refused("sound", json!({}), "script_error")["line"], 6);
    save(&project, "flawed.gd", sound("2"));
    didi.expect("sound", json!({}), json!({ "result": 2 }));

    listed(&mut didi, "rebuild");
    save(&project, "edits.gd", fixture("edits.gd").replace("@timeout 1", "@runs_in game"));
    hear_of_change(&mut didi);
    didi.ok("rebuild", json!({ "ending": "well" }));
    let rebuilt = "has_node(\"Post/Sprite2D\") and not has_node(\"Hedge\") and rotation == 0.5";
    didi.expect("eval_gdscript", json!({ "expression": rebuilt }), json!({ "value": true }));
}
