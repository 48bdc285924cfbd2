//! Settings, autoloads, input actions, export presets and buses, with and without an editor.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Mcp, Project, repository, text};

const BY_HAND: &str = "; mine\r\nconfig_version=5\r\n\r\n[ application ]\r\nconfig / name = \"Old\" ; keep\r\n";

fn set(name: &str, value: Value) -> Value {
    json!({ "setting": name, "value": value })
}

/// The same calls must do the same in both modes.
fn change_everything(project: &Project, didi: &mut Mcp, mode: &str) {
    let before = project.read("project.godot");
    let answer = didi.ok("project_set_setting", set("application/config/name", json!("A \"new\"\n[name]")));
    assert_eq!((&answer["execution_mode"], &answer["previous_value"]), (&json!(mode), &json!("\"Old\"")));
    assert_eq!(project.read("project.godot"), before.replace("\"Old\"", r#""A \"new\"\n[name]""#));
    assert_eq!(didi.ok("project_set_setting", set("physics/2d/default_gravity", json!(500)))["value"], 500.0);
    didi.ok("project_set_setting", set("rendering/environment/defaults/default_clear_color", json!("#ff0000")));
    didi.ok(
        "project_set_setting",
        json!({ "setting": "game/cell size", "value": { "type": "Vector2i", "x": 1, "y": 2 }, "create": true }),
    );
    assert_eq!(
        didi.ok("project_get_setting", json!({ "setting": "game/cell size" }))["value"],
        json!({ "x": 1, "y": 2 })
    );

    let width = "display/window/size/viewport_width";
    for tool in ["project_get_setting", "project_set_setting"] {
        let mut typo = set("display/window/size/viewport_widht", json!(1));
        typo.as_object_mut().unwrap().retain(|name, _| name == "setting" || tool.contains("_set_"));
        assert_eq!(didi.refused(tool, typo, "not_found")["did_you_mean"], width);
    }
    assert_eq!(didi.refused("project_set_setting", set(width, json!("wide")), "conflict")["expected_type"], "int");
    assert_eq!(
        didi.refused("project_set_setting", set("application/run/main_scene", json!("res://gone.tscn")), "not_found")["resource_exists"],
        false
    );
    let mode_typo = didi.refused(
        "project_set_setting",
        set("display/window/stretch/mode", json!("canvas_item")),
        "invalid_arguments",
    );
    assert_eq!(mode_typo["did_you_mean"], "canvas_items");
    project.write("project.godot", project.read("project.godot") + "[display]\r\nwindow/size/viewport_width=640\r\n");
    assert_eq!(didi.ok("project_set_setting", set(width, json!(640)))["value"], 640);
    assert_eq!(didi.ok("project_set_setting", json!({ "setting": width, "remove": true }))["value"], 1152);
    assert_eq!(
        didi.ok("project_get_setting", json!({ "setting": width, "or_default": true }))["differs_from_default"],
        false
    );

    project.write("state.gd", "extends Node\nvar score := 7\n");
    for name in ["Gone", "State"] {
        let added = didi.ok("project_set_autoload", json!({ "name": name, "path": "state.gd" }));
        assert_eq!(added["registered_in_attached_editor"], mode == "live");
    }
    didi.refused("project_set_autoload", json!({ "name": "State", "path": "state.gd" }), "already_exists");
    didi.refused("project_set_autoload", json!({ "name": "Timer", "path": "state.gd" }), "invalid_arguments");
    didi.ok("project_remove_autoload", json!({ "name": "Gone" }));
    assert_eq!(
        didi.ok("project_list_autoloads", json!({}))["autoloads"],
        json!([{ "name": "State", "path": "res://state.gd", "singleton": true }])
    );

    let events = json!([{ "type": "key", "key": "Space", "shift": true }, { "type": "joypad_motion", "axis": 1, "axis_value": -1 }, { "type": "mouse_button", "button_index": 2 }]);
    didi.ok("project_set_input_action", json!({ "action": "jump high", "events": events, "deadzone": 0.5 }));
    let own = didi.ok("project_list_input_actions", json!({ "include_engine_defaults": false }));
    let jump = &own["actions"][0];
    assert!(own["omitted_engine_default_count"].as_u64().unwrap() > 70 && own["actions"][1].is_null());
    assert_eq!(
        (&jump["events"][0]["physical_keycode"], &jump["events"][0]["shift_pressed"]),
        (&json!(32), &json!(true))
    );
    didi.ok("project_set_input_action", json!({ "action": "copy", "events": jump["events"] }));
    assert_eq!(didi.ok("project_remove_input_action", json!({ "action": "copy" }))["event_count"], 3);
    assert_eq!(
        didi.refused("project_remove_input_action", json!({ "action": "ui_accept" }), "conflict")["engine_default"],
        true
    );
    let two_minds = json!({ "action": "a", "events": [{ "type": "key", "keycode": 65 }, { "type": "key", "keycode": 65, "alt": true, "alt_pressed": false }] });
    assert_eq!(didi.refused("project_set_input_action", two_minds, "invalid_arguments")["index"], 1);

    for name in ["First", "Second"] {
        let added = didi.ok(
            "project_add_export_preset",
            json!({ "name": name, "platform": "Linux", "export_path": "res://out/game" }),
        );
        assert_eq!(
            (&added["editor_reloaded"], &added["export_path_folder_exists"]),
            (&json!(mode == "live"), &json!(false))
        );
    }
    didi.refused("project_add_export_preset", json!({ "name": "First", "platform": "Web" }), "already_exists");
    assert_eq!(didi.ok("audio_list_buses", json!({}))["buses"][0]["name"], "Master");
}

fn check_in_a_game(project: &Project) {
    let script = "extends SceneTree\nfunc _initialize():\n\tprint(var_to_str([root.get_node(\"State\").score, InputMap.action_get_events(\"jump high\")[0].as_text(), \
                  ProjectSettings.get_setting(\"game/cell size\"), ProjectSettings.get_setting(\"physics/2d/default_gravity\")]))\n\tquit()";
    project.write("show.gd", script);
    let printed = project.run_godot(&["--script", "res://show.gd"]);
    assert!(printed.contains("[7, \"Shift+Space") && printed.contains("Vector2i(1, 2), 500.0]"), "{printed}");
}

#[test]
fn with_no_editor_the_file_is_spliced() {
    let project = Project::empty();
    project.write("project.godot", BY_HAND);
    let mut didi = project.serve(&[]);
    change_everything(&project, &mut didi, "offline_fallback");
    check_in_a_game(&project);
    assert_eq!(
        didi.refused("project_get_setting", json!({ "setting": "display/window/size/viewport_width" }), "not_found")["default_value"],
        1152
    );
    project.run_godot(&["--export-pack", "Second", project.outside("game.pck").to_str().unwrap()]);
    assert!(project.outside("game.pck").metadata().unwrap().len() > 0);
}

#[test]
fn an_editor_keeps_every_change_when_it_saves() {
    let project = Project::game();
    let _editor = project.open_editor();
    let mut didi = project.serve(&[]);
    didi.ok("editor_launch", json!({}));
    didi.ok("scene_create", json!({ "scene_path": "res://a.tscn" }));
    didi.add_probe();
    let own_actions =
        didi.ok("project_list_input_actions", json!({ "include_engine_defaults": false }))["actions"].take();
    own_actions
        .as_array()
        .unwrap()
        .iter()
        .for_each(|action| drop(didi.ok("project_remove_input_action", json!({ "action": action["action"] }))));
    project.write("project.godot", BY_HAND);
    change_everything(&project, &mut didi, "live");
    assert!(project.read("project.godot").starts_with("; mine\r\n"));
    didi.refused("project_set_setting", set("game/unheard_of", json!(1)), "not_found");

    assert_eq!(didi.run("export_presets()"), r#"["First", "Second"]"#);
    didi.run("save_settings()");
    assert!(!project.read("project.godot").contains("; mine"));
    check_in_a_game(&project);
}

#[test]
fn a_file_that_godot_would_misread_is_refused_by_line() {
    let project = Project::empty();
    let mut didi = project.serve(&[]);
    for (settings, code, line) in [
        ("config_version=4\n[application]\nconfig/name=\"A\"\n", "unprocessable", 1),
        ("config_version=5\n[application]\n<<<<<<< HEAD\n", "unprocessable", 3),
        ("config_version=5\n[application]\nconfig/icon=\"res:\n", "unprocessable", 3),
        ("config_version=5\n[application]\n# the name\nconfig/name=\"A\"\n", "conflict", 3),
    ] {
        project.write("project.godot", settings);
        assert_eq!(didi.refused("project_set_setting", set("application/config/name", json!("B")), code)["line"], line);
        assert_eq!(project.read("project.godot"), settings);
        assert_eq!(didi.ok("project_audit_assets", json!({}))["project_settings_issue_count"], 1);
    }
}

#[test]
fn presets_that_godot_would_pass_over_are_marked() {
    let project = Project::empty();
    let preset = |section: &str, platform: &str| {
        format!("[{section}]\nname=\"{section}\"\nplatform=\"{platform}\"\nrunnable=1\n")
    };
    let sections = [
        preset(" preset.0 ", "Linux/X11"),
        preset("preset.1", "Windows"),
        preset("preset.02", "Web"),
        preset("preset.3", "Web"),
    ];
    project.write("export_presets.cfg", sections.concat() + "[preset.0.options]\nkey=\"secret\"\n");
    let mut didi = project.serve(&[]);
    let listed = didi.ok("project_list_export_presets", json!({}));
    let reasons = Vec::from_iter(
        listed["presets"].as_array().unwrap().iter().map(|preset| preset["not_detected"]["reason"].as_str()),
    );
    assert_eq!(reasons, [None, Some("misspelled_platform"), Some("section_not_read"), Some("numbering_gap")]);
    assert!(!listed.to_string().contains("secret"));
    assert_eq!(
        didi.refused("project_add_export_preset", json!({ "name": "A", "platform": "Web" }), "conflict")["missing_index"],
        2
    );
    project.write("export_presets.cfg", "\u{feff}".to_owned() + &sections[0]);
    assert_eq!(didi.refused("project_list_export_presets", json!({}), "unprocessable")["reason"], "byte_order_mark");
}

#[test]
fn a_layout_file_gives_the_buses_that_a_game_has() {
    let project = Project::game();
    let layout = "[gd_resource type=\"AudioBusLayout\" format=3]\n[sub_resource type=\"AudioEffectReverb\" id=\"a\"]\n[resource]\n\
                  bus/1/name = &\"Mu\\\"sic\"\nbus/1/mute = 1\nbus/1/volume_db = \"-6\"\nbus/1/send = &\"Master\"\n\
                  bus/1/effect/0/effect = SubResource(\"a\")\nbus/1/effect/0/enabled = true\n";
    project.write("default_bus_layout.tres", layout);
    let mut didi = project.serve(&[]);
    let offline = didi.ok("audio_list_buses", json!({}));
    assert_eq!((&offline["layout_loads"], &offline["buses"][1]["volume_db"]), (&json!(true), &json!(-6.0)));
    let _editor = project.open_editor();
    didi.ok("editor_launch", json!({}));
    let live = didi.ok("audio_list_buses", json!({}));
    assert_eq!((&live["execution_mode"], &live["buses"]), (&json!("live"), &offline["buses"]));
    didi.ok(
        "resource_set_property",
        json!({ "resource_path": "default_bus_layout.tres", "property_name": "bus/1/name", "value": "Song" }),
    );
    assert_eq!(didi.ok("audio_list_buses", json!({}))["buses"][1]["name"], "Song");
}

#[test]
fn a_change_of_buses_keeps_the_layouts_comments() {
    let project = Project::game();
    let layout = "[gd_resource type=\"AudioBusLayout\" format=3]\n\n[resource]\n\
                  ; Songs only.\nbus/1/name = &\"Music\"\nbus/1/volume_db = -6.0 ; below the voices\n";
    project.write("default_bus_layout.tres", layout);
    let _editor = project.open_editor();
    let mut didi = project.serve(&[]);
    didi.ok("editor_launch", json!({}));
    didi.ok("audio_add_bus", json!({ "name": "Voices" }));
    didi.ok("audio_configure_bus", json!({ "bus": "Music", "volume_db": -9 }));
    // The editor has a second in which it may save the layout by itself.
    std::thread::sleep(std::time::Duration::from_secs(2));

    let saved = project.read("default_bus_layout.tres");
    assert!(saved.contains("; Songs only.\nbus/1/name = &\"Music\"\n"), "{saved}");
    assert!(saved.contains("bus/1/volume_db = -9.0 ; below the voices\n"), "{saved}");
    assert!(saved.contains("bus/2/name = &\"Voices\""), "{saved}");
}

#[test]
fn servers_that_write_at_once_lose_nothing() {
    let project = Project::empty();
    let mut servers: Vec<_> = (0..4).map(|_| project.serve(&[])).collect();
    for round in 0..5 {
        for (server, didi) in servers.iter_mut().enumerate() {
            didi.begin(
                "project_set_setting",
                json!({ "setting": format!("game/s{server}_{round}"), "value": 1, "create": true }),
            );
        }
    }
    servers.iter_mut().for_each(|didi| (0..5).for_each(|_| drop(didi.outcome().unwrap())));
    assert_eq!(project.read("project.godot").matches("=1\n").count(), 20);
}

#[test]
fn the_bundled_defaults_are_the_engines() {
    let script = repository().join("tests/fixtures/list_settings.gd");
    let printed = text(
        &Project::empty().godot_command(&["--editor", "--script", script.to_str().unwrap()]).output().unwrap().stdout,
    );
    let printed = printed.replace('\r', "");
    let listed = printed.split("---\n").nth(1).unwrap();
    let bundled = fs::read_to_string(repository().join("didi-tools/src/project/default_settings.cfg")).unwrap();
    // Another release of Godot has others, and so has another system.
    let is_same_release = cfg!(target_os = "linux") && listed.lines().next() == bundled.lines().next();
    let shared = listed.lines().filter(|line| bundled.contains(line)).count();
    assert!(if is_same_release { listed == bundled } else { shared > 900 }, "run {} again", script.display());
}
