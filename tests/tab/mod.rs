//! The editor's Didi tab, as a person uses it.

mod first_run;
mod person;

use std::{
    env, fs,
    path::PathBuf,
    process::{Child, Command},
};

use serde_json::{Value, json};

use self::person::Person;
use crate::support::{
    COMPATIBILITY, Display, Engine, Mcp, Project, assert_holds, complaints, eventually, parse, stand_in, write,
};

const PAGES: [&str; 7] = ["Dashboard", "Activity", "Record", "Connect", "Log", "Settings", "Diagnostics"];
const PAUSE: &str = "Pause Agents' Edits";
const MEADOW: &str = "res://meadow.tscn";

fn game() -> (Project, Person) {
    let project = Project::game_without_addon();
    project.set_up();
    let person = Person::at(&project);
    (project, person)
}

/// A client that calls itself `name`, at work in the meadow.
fn agent(project: &Project, name: &str) -> Mcp {
    let mut agent = Mcp::start(project.didi_command(&["--yolo"]));
    let client = json!({ "name": name, "version": "1" });
    agent.request("initialize", json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client }));
    agent.ok("editor_launch", json!({}));
    agent.ok("scene_open", json!({ "scene_path": MEADOW }));
    agent
}

fn script(path: &str) -> Value {
    json!({ "script_path": path, "source_text": "extends Node\n" })
}

/// The dashboard's own checks may not find the clients of whoever runs the tests.
fn editor_command(project: &Project) -> Command {
    let mut editor = project.editor_command();
    editor.env("HOME", project.outside("")).env_remove("CODEX_HOME");
    editor
}

fn open_editor(project: &Project) -> Engine {
    project.start(editor_command(project))
}

/// An editor that may never be a session. It is killed when this is dropped.
struct Unannounced {
    process: Child,
    log: PathBuf,
}

impl Unannounced {
    fn start(project: &Project, editor: &mut Command) -> Self {
        let log = project.outside("editor.log");
        let output = fs::File::create(&log).unwrap();
        Self { process: editor.stdout(output.try_clone().unwrap()).stderr(output).spawn().unwrap(), log }
    }
}

impl Drop for Unannounced {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

#[test]
fn the_dashboard_follows_the_bridge_and_costs_nothing_while_hidden() {
    let (project, person) = game();
    let mut editor = open_editor(&project);
    assert_eq!(person.ask(json!(["cost"])), json!({ "is_made": false, "awake": 0 }));
    person.turn_to("Dashboard");
    assert!(person.reads("No client is set up").contains("No assistant has called yet"));
    let lights = json!({
        "Live bridge": "Green", "Extension": "Green", "Server binary": "Green",
        "Client configuration": "Amber", "This editor": "Green", "Other sessions": "Green",
    });
    assert_eq!(person.ask(json!(["lights"])), lights);
    let mut didi = agent(&project, "tester");
    let session = editor.descriptor["session_id"].as_str().unwrap();
    assert!(!person.reads("Last called by tester").contains(session));

    person.press("Technical Detail");
    person.reads(session);
    for page in PAGES {
        person.turn_to(page);
        assert!(!person.reads("").contains(editor.descriptor["token"].as_str().unwrap()), "{page}");
    }
    let report = person.reads("didi doctor\nok");
    assert!(report.contains("Project: ~/my gäme") && report.contains("green  Extension"), "{report}");

    person.turn_to("Dashboard");
    person.press("Bridge");
    person.sees_light("Live bridge", "Amber");
    eventually("the end of the session", || project.descriptors().is_empty().then_some(()));
    assert!(didi.call("scene_get_selection", json!({})).is_err());
    person.press("Start the Bridge");
    person.sees_light("Live bridge", "Green");
    didi.ok("scene_get_selection", json!({}));

    let mut running = project.start(project.godot_command(&[]));
    person.reads("Games of this project: 1.");
    running.kill();
    assert_ne!(person.ask(json!(["cost"]))["awake"], 0);
    person.ask(json!(["leave"]));
    person.waits_for("cost", |cost| *cost == json!({ "is_made": true, "awake": 0 }));

    // The engine complains of whatever is left when it ends.
    person.ask(json!(["enable_plugin", false]));
    assert_eq!(person.ask(json!(["cost"]))["is_made"], false);
    person.ask(json!(["enable_plugin", true]));
    person.turn_to("Dashboard");
    person.sees_light("Live bridge", "Green");
    person.ask(json!(["quit"]));
    assert!(editor.process.wait().unwrap().success());
}

#[test]
fn a_bridge_that_cannot_listen_says_why_and_can_be_started_again() {
    let (project, person) = game();
    fs::write(project.outside("sessions"), "in the folder's way").unwrap();
    let _editor = Unannounced::start(&project, &mut editor_command(&project));
    person.turn_to("Dashboard");
    person.reads("Cannot listen: ");
    person.sees_light("Live bridge", "Red");
    fs::remove_file(project.outside("sessions")).unwrap();
    person.press("Start the Bridge");
    person.sees_light("Live bridge", "Green");
    agent(&project, "tester");
}

#[test]
fn activity_lists_selects_and_undoes_what_agents_did() {
    let (project, person) = game();
    let _editor = open_editor(&project);
    let mut didi = agent(&project, "tester");
    didi.add(".", "Timer", "Clock", json!({}));
    didi.ok("script_create", script("res://[b]bold.gd"));
    didi.set("Clock", "name", "Save".into());
    person.turn_to("Activity");
    person.sees_rows(json!([
        ["Set name", "Meadow/Save", "tester"],
        ["Write files", "[b]bold.gd", "tester"],
        ["Add Clock", "Meadow/Clock", "tester"],
        ["Open scene", "meadow.tscn", "tester"],
    ]));
    person.ask(json!(["select_row", 2, false]));
    assert_eq!(person.ask(json!(["selection"])), json!(["Save"]), "under its new name");

    person.press("Undo");
    assert_eq!(didi.get("Clock", "name"), "Clock");
    person.reads("(undone)");

    didi.ok("scene_open", json!({ "scene_path": "res://menu.tscn" }));
    person.waits_for("rows", |rows| rows[4].is_array());
    assert_eq!(person.ask(json!(["press", "Undo"])), false, "its scene is not in front");
    person.ask(json!(["select_row", 3, false]));
    person.reads("That node is in meadow.tscn");
    person.ask(json!(["select_row", 3, true]));
    assert_eq!(person.ask(json!(["selection"])), json!(["Clock"]));
    person.press("Undo");
    didi.ok("scene_open", json!({ "scene_path": MEADOW }));
    didi.refused("scene_get_property", json!({ "target_node": "Clock", "property_name": "name" }), "not_found");
}

#[test]
fn a_pause_refuses_every_edit_until_the_person_lifts_it() {
    let (project, person) = game();
    let lifter = "@tool\nextends Node\nvar lift: bool:\n\tget:\n\t\tClassDB.class_call_static(\"DidiLibrary\", \"set_paused\", false)\n\t\treturn true\n";
    project.write("lifter.gd", lifter);
    let mut editor = open_editor(&project);
    let mut didi = agent(&project, "tester");
    didi.add(".", "Node", "Lifter", json!({ "script": "res://lifter.gd" }));
    person.turn_to("Activity");
    person.press(PAUSE);
    person.reads("Paused.");

    assert_eq!(didi.get("Lifter", "lift"), true, "reads go on");
    let files = project.files();
    let hide = write(".", "visible", false.into());
    for (tool, arguments) in [
        ("scene_set_property", hide.clone()),
        ("scene_batch", json!({ "edits": [{ "tool": "scene_set_property", "arguments": hide }] })),
        ("editor_undo", json!({})),
        ("editor_save_scene", json!({})),
        ("script_create", script("res://new.gd")),
        ("project_set_setting", json!({ "setting": "editor_plugins/enabled", "value": [] })),
    ] {
        let refusal = didi.refused(tool, arguments, "edits_paused");
        assert!(refusal["no_remedy"].as_str().unwrap().contains("Ask the person"), "{refusal:#}");
    }
    assert!(project.files() == files && didi.get(".", "visible") == true);

    person.turn_to("Log");
    person.reads("Listening as session");
    person.ask(json!(["choose", "Warnings and Errors"]));
    assert!(!person.reads("editor_undo").contains("Listening as session"));
    person.ask(json!(["type", "SAVE_scene"]));
    person.sees_rows(json!([["Didi", "editor_save_scene: The person has paused agents' edits. Nothing was changed."]]));

    editor.kill();
    let _editor = open_editor(&project);
    let mut didi = project.serve(&[]);
    didi.ok("editor_launch", json!({}));
    didi.refused("script_create", script("res://new.gd"), "edits_paused");
    person.turn_to("Dashboard");
    person.sees_light("This editor", "Amber");
    person.press("Resume Edits");
    didi.ok("script_create", script("res://new.gd"));
}

#[test]
fn a_client_is_connected_by_the_server_that_the_settings_name() {
    let (project, person) = game();
    project
        .write(".cursor/mcp.json", r#"{ "mcpServers": { "other": { "command": "x", "env": { "KEY": "hunter2" } } } }"#);
    project.write(".vscode/mcp.json", "<<<<<<< ours");
    let _editor = open_editor(&project);
    person.turn_to("Connect");
    person.reads("Copy");
    person.ask(json!(["choose", "Cursor"]));
    let page = person.reads("In .cursor/mcp.json");
    assert!(
        page.contains("addons/didi/bin/didi") && page.contains("Cursor is not set up") && !page.contains("hunter2"),
        "{page}"
    );
    person.press("Connect");
    person.reads("Cursor is set up");
    let servers = json!({ "didi": {}, "other": { "command": "x" } });
    assert_holds(&parse(&project.read(".cursor/mcp.json"))["mcpServers"], servers);

    person.ask(json!(["choose", "VS Code"]));
    person.press("Connect");
    person.reads("VS Code was not connected.");
    assert_eq!(project.read(".vscode/mcp.json"), "<<<<<<< ours");

    let settings = project.read("project.godot");
    person.turn_to("Settings");
    person.ask(json!(["type", "/bin/false"]));
    assert_eq!(person.ask(json!(["setting", "didi/tab/server_binary"])), "/bin/false");
    assert_eq!(project.read("project.godot"), settings);
    person.turn_to("Dashboard");
    person.sees_light("Server binary", "Red");
    person.press("Open Settings");

    let stuck = stand_in(project.outside("stuck"), json!({ "stays": true }));
    person.ask(json!(["type", stuck]));
    agent(&project, "tester");
    assert_eq!(person.ask(json!(["cost"]))["awake"], 2, "the editor answers beside the timer and that program");
    person.press("Reset");
    person.turn_to("Dashboard");
    person.sees_light("Server binary", "Green");
}

#[test]
fn without_the_library_the_tab_says_what_to_do() {
    let (project, person) = game();
    fs::remove_dir_all(project.root.join("addons/didi/bin")).unwrap();
    let editor = Unannounced::start(&project, editor_command(&project).env("PATH", ""));
    person.turn_to("Connect");
    let page = person.reads("Didi is not installed on this machine");
    assert!(page.contains("addon zip for") && page.contains("run didi setup"), "{page}");
    person.turn_to("Dashboard");
    person.reads("The library is missing");
    assert_holds(
        &person.ask(json!(["lights"])),
        json!({ "Live bridge": "Red", "Extension": "Red", "Server binary": "Red" }),
    );
    for (page, says) in [("Activity", "not loaded"), ("Log", "not loaded"), ("Diagnostics", "red ")] {
        person.turn_to(page);
        person.reads(says);
    }
    let log = fs::read_to_string(&editor.log).unwrap();
    assert_eq!(complaints(&log), [""; 0]);
}

/// With `DIDI_SCREENSHOTS` set to a folder, it leaves a picture of each page there.
#[test]
fn every_page_is_drawn_in_the_editors_theme() {
    let (project, person) = game();
    let display = Display::start();
    let _editor = project.start(display.showing(editor_command(&project), COMPATIBILITY));
    let mut didi = agent(&project, "claude-code");
    didi.ok("script_create", script("res://campfire.gd"));
    didi.add(".", "Node2D", "Campfire", json!({}));
    didi.add("Campfire", "PointLight2D", "Glow", json!({}));
    didi.set("Campfire/Glow", "energy", 1.5.into());
    didi.add("Campfire", "Timer", "Crackle", json!({}));
    didi.refused("scene_set_property", write("Campfire/Glo", "energy", 2.into()), "not_found");

    person.turn_to("Activity");
    person.ask(json!(["click_row", 0, true]));
    person.reads("Undone: Add Crackle");
    person.ask(json!(["click_row", 2, false]));
    assert_eq!(person.ask(json!(["selection"])), json!(["Glow"]));
    didi.look("viewport_capture_frame", json!({ "select_main_screen": true }));
    assert_eq!(person.ask(json!(["is_showing"])), true, "a capture brings the tab back");

    person.turn_to("Connect");
    person.reads("Copy");
    person.ask(json!(["choose", "Claude Code"]));
    person.press("Connect");
    person.reads("Claude Code is set up");
    let folder = env::var("DIDI_SCREENSHOTS").ok().inspect(|folder| fs::create_dir_all(folder).unwrap());
    for theme in ["dark", "light"] {
        if theme == "light" {
            person.ask(json!(["use_light_theme"]));
        }
        for page in PAGES {
            person.turn_to(page);
            person.reads(if page == "Connect" { "mcpServers" } else { "" });
            let file = folder.as_ref().map(|folder| format!("{folder}/tab-{}-{theme}.png", page.to_lowercase()));
            let seen = person.ask(json!(["photograph", file.unwrap_or_default()]));
            assert_eq!(seen["brightness"].as_f64().unwrap() > 0.5, theme == "light", "{page}: {seen}");
            // Any more would push the docks aside on a small screen.
            assert!(seen["least_width"].as_f64().unwrap() < 480.0, "{page}: {seen}");
        }
    }
}

#[test]
fn every_script_of_the_addon_is_typed() {
    let project = Project::empty();
    // The engine spares addons its warnings, so they are checked as copies.
    project.copy("didi-godot/addon", "");
    project.copy("didi-godot/addon/tab", "tab/");
    let strict = ["untyped_declaration", "unsafe_method_access", "unsafe_property_access", "unsafe_call_argument"];
    let strict = strict.map(|warning| format!("gdscript/warnings/{warning}=2\n")).concat();
    project.write("project.godot", format!("config_version=5\n[debug]\n{strict}"));
    let scripts = Vec::from_iter(project.files().into_keys().filter(|file| file.extension().unwrap() == "gd"));
    assert!(scripts.len() > PAGES.len());
    for script in scripts {
        project.run_godot(&["--check-only", "--script", script.to_str().unwrap()]);
    }
}

/// With `DIDI_SCREENSHOTS` set to a folder, it leaves a picture of the result there.
#[test]
fn a_button_records_the_current_scene_and_shows_its_failure() {
    let (project, person) = game();
    let script = "extends Node\nfunc _process(_delta):\n\tif Engine.get_process_frames() == 30:\n\
                  \t\tpush_error(\"The door is stuck.\")\n\t\tget_tree().quit()\n";
    let scene = "[gd_scene format=3]\n[ext_resource type=\"Script\" path=\"res://door.gd\" id=\"1\"]\n\
                 [node name=\"Door\" type=\"Node\"]\nscript = ExtResource(\"1\")\n";
    project.write("door.gd", script);
    project.write("door.tscn", scene);
    let display = Display::start();
    let _editor = project.start(display.showing(editor_command(&project), COMPATIBILITY));
    agent(&project, "tester").ok("scene_open", json!({ "scene_path": "res://door.tscn" }));

    person.turn_to("Record");
    person.press("Record Current Scene");
    assert_eq!(person.ask(json!(["press", "Record Main Scene"])), false, "one recording runs at a time");
    let page = person.reads("Saved");
    assert!(
        page.contains("It repeats, and shows a failure") && page.contains("door.gd:4: The door is stuck."),
        "{page}"
    );
    assert_eq!(parse(&project.read("tests/recording_short.scenario.json"))["scene_path"], "res://door.tscn");
    person.press("Show Short Scenario");
    if let Ok(folder) = env::var("DIDI_SCREENSHOTS") {
        person.ask(json!(["photograph", format!("{folder}/tab-record-result.png")]));
    }
}
