//! Clicking, dragging and touching as a person does.

use std::{thread, time::Duration};

use serde_json::{Value, json};

use crate::support::{Mcp, Project, assert_holds, eventually, with};

/// A game of the `desk` fixture, after its first frame.
struct Game {
    didi: Mcp,
    /// How much of the game's `heard` has been read.
    read: usize,
    project: Project,
}

fn desk() -> Project {
    let project = Project::empty();
    project.copy("tests/fixtures/desk", "");
    project.set_up();
    project
}

fn click(text: &str) -> Value {
    json!({ "type": "click", "text": text })
}

impl Game {
    fn of(project: Project, arguments: Value) -> Self {
        let mut game = Self { didi: project.serve(&[]), read: 0, project };
        game.launch(arguments);
        game
    }

    fn launch(&mut self, arguments: Value) {
        let launch = with(&json!({ "lockstep": true, "timeout_seconds": 120 }), arguments);
        self.didi.expect("runtime_launch", launch, json!({ "success": true }));
        self.didi.step(1);
        self.read = 0;
    }

    fn desk() -> Self {
        Self::of(desk(), json!({}))
    }

    fn field() -> Self {
        Self::of(desk(), json!({ "scene_path": "res://field.tscn" }))
    }

    /// Sends one event in a step that runs as long as the event needs, and gives what the game heard of it.
    #[track_caller]
    fn send(&mut self, event: Value) -> Vec<String> {
        let stepped = self.didi.ok("runtime_step", json!({ "events": [event] }));
        assert!(stepped["engine_diagnostics"].is_null(), "{stepped:#}");
        let heard: Vec<String> = serde_json::from_value(self.didi.eval("heard")).unwrap();
        let news = heard[self.read..].to_vec();
        self.read = heard.len();
        news
    }

    #[track_caller]
    fn click(&mut self, text: &str) -> Vec<String> {
        self.send(click(text))
    }

    #[track_caller]
    fn refusal(&mut self, event: Value, code: &str) -> Value {
        self.didi.refused("runtime_step", json!({ "frames": 20, "events": [event] }), code)
    }

    #[track_caller]
    fn assert_refused(&mut self, event: Value, code: &str, words: &str) {
        let refusal = self.refusal(event, code);
        assert!(refusal["message"].as_str().unwrap().contains(words), "{refusal:#}");
    }

    #[track_caller]
    fn use_menus_and_dialogs(&mut self) {
        assert_eq!(self.click("Open"), ["File:Open"]);
        assert_eq!(self.click("OGV"), ["Videos:OGV"]);
        assert_eq!(self.click("Beenden"), ["File:KEY_QUIT"]);
        assert_eq!(self.click("Edit > Undo"), ["Edit:Undo"]);
        assert_eq!(self.click("Old"), ["Files:Old"], "the menu is filled anew as it opens");
        assert_eq!(self.click("Level 55"), ["level 55"]);
        assert_eq!(self.click("Level 2"), ["level 2"]);
        self.click("More");
        assert_eq!(self.click("Inspect"), ["Context:Inspect"]);

        self.click("Delete");
        self.assert_refused(click("Open"), "not_clickable", "behind /root/Desk/Dialog");
        self.click("Reason");
        self.send(json!({ "type": "text", "text": "dull" }));
        assert_eq!(self.click("Delete"), ["confirmed dull"], "the dialog's button is meant, not the one behind it");
        assert_eq!(self.click("Row 30"), ["Row 30"]);
    }

    #[track_caller]
    fn drag_and_slide(&mut self) {
        let drag = json!({ "type": "drag", "from": { "text": "Sword" }, "to": { "text": "Hand" } });
        assert_eq!(self.send(drag), ["dropped sword"]);
        for value in [777, 0, 1000, 3] {
            self.send(with(&click("Effects"), json!({ "value": value })));
            assert_eq!(self.didi.eval("[$Sound/Music.value, $Sound/Effects.value]"), json!([0.0, f64::from(value)]));
        }
    }
}

#[test]
fn menus_options_and_dialogs_are_clicked_by_their_text() {
    let mut game = Game::desk();
    game.use_menus_and_dialogs();
    game.click("File");
    game.assert_refused(click("Row 30"), "not_clickable", "Escape");
    game.click("Export");
    assert_eq!(game.click("Undo"), ["File:Undo"], "the open menu is meant");
    game.send(json!({ "type": "click", "target_node": "Level", "text": "Level 2" }));
    game.didi.step(60);
    assert_eq!(game.click("buy NOW"), ["card"], "no menu is left open");
    assert_eq!(game.click("Inside"), ["Inside"]);
    // The list opens over its button, and the engine would take a release after 0.4 s for a choice.
    game.didi.ok("runtime_step", json!({ "frames": 1, "events": [click("Level 2")] }));
    thread::sleep(Duration::from_millis(450));
    game.didi.step(1);
    assert_eq!(game.click("Level 9"), ["level 9"]);
    game.assert_refused(click("Print"), "not_clickable", "File > Print cannot be clicked: it is disabled");
}

#[test]
fn a_game_with_a_window_is_driven_alike() {
    let mut game = Game::of(desk(), json!({ "headless": false }));
    game.use_menus_and_dialogs();
    game.drag_and_slide();
    game.project.replace("project.godot", "embed_subwindows=true", "embed_subwindows=false");
    game.launch(json!({ "headless": false }));
    assert_eq!(game.didi.eval("tree.root.gui_embed_subwindows"), false);
    game.use_menus_and_dialogs();
    game.drag_and_slide();
}

#[test]
fn tabs_lists_and_trees_are_scrolled_and_unfolded_on_the_way() {
    let mut game = Game::desk();
    game.assert_refused(click("In Options"), "not_found", "Click `Options` first");
    assert_eq!(game.click("Options"), ["tab 5"]);
    assert_eq!(game.click("In Options"), ["In Options"]);
    assert_eq!(game.click("Karte"), ["tab 1"]);
    game.assert_refused(click("Reset"), "not_found", "Click `Advanced` first");
    game.click("Advanced");
    assert_eq!(game.click("Reset"), ["Reset"]);

    assert_eq!(game.click("Item 499"), ["item 501"]);
    assert_eq!(game.click("Item 250"), ["item 252"]);
    let open = |text| with(&click(text), json!({ "double_click": true }));
    assert_eq!(game.send(open("Zone 27 > Cave > Chest")), ["opened Gold of Zone 27"]);
    assert_eq!(game.send(open("Gold of Zone 3")), ["opened Gold of Zone 3"]);

    game.send(json!({ "type": "scroll", "target_node": "Scroller", "amount": 8 }));
    assert_eq!(game.didi.eval("$Scroller.scroll_vertical"), 120, "eight notches are a page");
    game.send(json!({ "type": "scroll", "target_node": "Scroller", "direction": "up" }));
    assert_eq!(game.didi.eval("$Scroller.scroll_vertical"), 105);
    game.didi.set("Scroller", "vertical_scroll_mode", json!(3));
    game.didi.step(1);
    assert_eq!(game.click("Row 39"), ["Row 39"], "without a scroll bar too");
}

#[test]
fn two_things_with_one_text_are_listed_to_choose_from() {
    let mut game = Game::desk();
    let candidates = ["/root/Desk/Bar > File > Undo", "/root/Desk/Bar > Edit > Undo"];
    assert_eq!(game.refusal(click("Undo"), "conflict")["candidates"], json!(candidates));
    assert_eq!(game.send(with(&click("Undo"), json!({ "nth": 2 }))), ["Edit:Undo"]);
    assert_eq!(game.send(with(&click("Undo"), json!({ "target_node": "Bar/File" }))), ["File:Undo"]);
    game.assert_refused(click("Potion"), "conflict", "nth, from 1 to 2");
    game.assert_refused(with(&click("Potion"), json!({ "nth": 3 })), "conflict", "nth, from 1 to 2");
    assert_eq!(game.send(with(&click("Potion"), json!({ "nth": 2 }))), ["item 1"]);
    assert_eq!(game.refusal(click("File > Opne"), "not_found")["did_you_mean"], "File > Open");
}

#[test]
fn items_are_listed_as_a_click_takes_them() {
    let mut game = Game::desk();
    let list = |game: &mut Game, root: &str| {
        game.didi.ok("ui_list_controls", json!({ "root_path": root, "max_results": 12 }))["controls"].take()
    };
    let bar = list(&mut game, "Bar");
    let start = ["File", "File > Open", "File > Print", "File > Undo", "File > Export", "File > Export > PNG"];
    assert_eq!(bar[0]["items"].as_array().unwrap()[..6], start);
    assert_holds(&bar[0], json!({ "disabled_items": ["File > Print"], "items_omitted": 1 }));
    let tabs =
        json!({ "items": ["Bag", "Karte", "Skills", "Quests", "Friends", "Options"], "selected_items": ["Bag"] });
    assert_holds(&list(&mut game, "Tabs")[0], tabs);
    assert_holds(&list(&mut game, "Level")[0], json!({ "selected_items": ["Level 0"], "items_omitted": 48 }));
    assert_eq!(list(&mut game, "Tree")[0]["items"][3], "Zone 0 > Cave > Chest > Gold of Zone 0");
    assert_eq!(list(&mut game, "Tone/Pitch")[0]["value"], 20.0);
    game.click("More");
    assert_holds(&list(&mut game, "Context")[0], json!({ "class": "PopupMenu", "items": ["Inspect"] }));
    game.click("Inspect");
    game.click("Delete");
    let dialog = list(&mut game, "Dialog");
    assert!(dialog.as_array().unwrap().iter().any(|control| control["text"] == "Delete"), "{dialog:#}");
}

#[test]
fn sliders_take_a_value_and_a_drag_drops() {
    let mut game = Game::desk();
    game.drag_and_slide();
    game.send(json!({ "type": "touch", "text": "Pitch", "value": 440 }));
    assert_eq!(game.didi.eval("$Tone/Pitch.value"), 440.0);
    for value in [37, 37, 4] {
        game.send(with(&click("Zoom"), json!({ "value": value })));
        assert_eq!(game.didi.eval("$Sound/Zoom.value"), f64::from(value), "a scroll bar that serves as a slider");
    }
    game.assert_refused(with(&click("Music"), json!({ "value": 1001 })), "invalid_arguments", "from 0 to 1000");
    game.assert_refused(with(&click("Sword"), json!({ "value": 1 })), "invalid_arguments", "no slider");

    let sword = json!({ "text": "Sword" });
    assert_eq!(
        game.send(json!({ "type": "touch", "from": sword, "to": { "target_node": "Slot" } })),
        ["dropped sword"]
    );
    assert_eq!(game.send(json!({ "type": "drag", "from": sword, "to": { "x": 425, "y": 625 } })), ["dropped sword"]);
    assert!(game.send(json!({ "type": "drag", "from": sword, "relative": { "x": 50, "y": 0 } })).is_empty());
    assert_eq!(game.send(json!({ "type": "touch", "text": "Copy" })), ["Edit:Copy"]);
    let hidden = json!({ "type": "drag", "from": sword, "to": { "text": "Item 400" } });
    game.assert_refused(hidden, "not_clickable", "First scroll /root/Desk/List");
    game.assert_refused(json!({ "type": "drag", "from": sword }), "invalid_arguments", "needs to or relative");
    let twice = with(&click("Sword"), json!({ "position": { "x": 1, "y": 1 } }));
    game.assert_refused(twice, "invalid_arguments", "Give one of");
}

#[test]
fn nodes_and_points_of_both_worlds_are_clicked() {
    let mut game = Game::field();
    let at = |x, y| json!({ "type": "click", "world_position": { "x": x, "y": y } });
    assert_eq!(game.send(json!({ "type": "click", "target_node": "Coin" })), ["coin"]);
    assert_eq!(game.send(json!({ "type": "click", "target_node": "Crate" })), ["crate"]);
    assert_eq!(game.click("Open me"), ["crate"]);
    assert_eq!(game.send(json!({ "type": "touch", "world_position": { "x": 2, "y": 0.3, "z": 0 } })), ["crate"]);
    assert!(game.send(at(950, 1100)).is_empty());
    assert_eq!(game.didi.eval("mouse_in_world.distance_to(Vector2(950, 1100)) < 0.01"), true);

    game.assert_refused(at(0, 0), "not_clickable", "outside the camera's view");
    let behind = json!({ "type": "click", "world_position": { "x": 0, "y": 0, "z": 20 } });
    game.assert_refused(behind, "not_clickable", "behind the camera");
    game.didi.spawn("/root", "Control", "Veil", json!({ "position": [800, 800], "size": [400, 400] }));
    game.assert_refused(json!({ "type": "click", "target_node": "Coin" }), "not_clickable", "behind /root/Field/Veil");
}

#[test]
fn raw_events_arrive_as_they_are_given() {
    // The window is a quarter larger than the game.
    let at = |x: u32| json!({ "x": x * 5, "y": 50 });
    let events = json!([
        { "type": "key", "keycode": 89, "physical_keycode": 90, "unicode": 121, "pressed": true },
        { "type": "mouse_motion", "position": at(10), "relative": { "x": -5, "y": 0 } },
        { "type": "mouse_button", "button_index": 2, "hold_frames": 2 },
        { "type": "mouse_motion", "position": at(20) },
        { "type": "mouse_motion", "position": at(30), "relative": { "x": 0, "y": 0 } },
        { "type": "screen_touch", "index": 1, "position": at(1), "pressed": true, "at_frame": 3 },
        { "type": "screen_drag", "index": 1, "position": at(2), "at_frame": 3 },
        { "type": "screen_touch", "index": 1, "position": at(2), "pressed": false, "at_frame": 4 },
        { "type": "drag", "from": at(10), "to": at(30), "hold_frames": 3, "at_frame": 5 },
    ]);
    let expected = json!([
        "Key true 89 90 121",
        "MouseMotion (40, 40) (-4, 0) 0",
        "MouseButton true (40, 40) 2",
        "MouseMotion (80, 40) (40, 0) 2",
        "MouseMotion (120, 40) (0, 0) 2",
        "MouseButton false (120, 40) 0",
        "ScreenTouch 1 true (4, 40)",
        "ScreenDrag 1 (8, 40) (4, 0)",
        "ScreenTouch 1 false (8, 40)",
        "MouseMotion (40, 40) (0, 0) 0",
        "MouseButton true (40, 40) 1",
        "MouseMotion (80, 40) (40, 0) 1",
        "MouseMotion (120, 40) (40, 0) 1",
        "MouseButton false (120, 40) 0",
    ]);
    let mut game = Game::field();
    for headless in [true, false] {
        if !headless {
            game.launch(json!({ "scene_path": "res://field.tscn", "headless": false }));
        }
        game.didi.ok("runtime_step", json!({ "frames": 12, "events": events }));
        assert_eq!(game.didi.eval("events"), expected, "headless: {headless}");
    }
}

#[test]
fn an_event_repeats_until_its_step_ends_and_replays_by_frames() {
    let events = json!([with(&click("Next"), json!({ "every_frames": 4 }))]);
    let mut game = Game::desk();
    let stepped = game.didi.ok("runtime_step", json!({ "events": events, "until": "lines_read == 7" }));
    assert_holds(&stepped, json!({ "condition_met": true }));
    assert!(stepped["dropped_input_events"].is_null());
    game.didi.step(40);
    assert_eq!(game.didi.eval("lines_read"), 7);

    game.launch(json!({}));
    let replayed = game.didi.ok("runtime_step", json!({ "events": events, "frames": stepped["frames"] }));
    assert_eq!(replayed["released_input_events"], stepped["released_input_events"]);
    assert_eq!(game.didi.eval("lines_read"), 7);
    let misspelt = json!({ "frames": 9, "events": [with(&click("Nxet"), json!({ "every_frames": 4 }))] });
    game.didi.expect("runtime_step", misspelt, json!({ "released_input_events": 0, "dropped_input_events": 1 }));
    game.didi.refused("runtime_inject_input", json!({ "events": events }), "invalid_arguments");
}

#[test]
fn a_scenario_and_a_game_in_real_time_finish_a_menu_click_and_a_drag() {
    let project = desk();
    let mut didi = project.serve(&[]);
    let drag = json!({ "type": "drag", "from": { "text": "Sword" }, "to": { "text": "Hand" } });
    let heard = json!(["dropped sword", "Videos:AVI"]);
    let steps = json!([
        { "kind": "input", "events": [drag] },
        { "kind": "click", "text": "File > Export > Video > AVI" },
        { "kind": "assert", "expression": "heard", "equals": heard },
    ]);
    let scenario = json!({ "name": "desk", "scene_path": "res://desk.tscn", "steps": steps });
    didi.expect("runtime_run_scenario", scenario, json!({ "verdict": "pass" }));

    didi.ok("runtime_launch", json!({ "detach": true, "timeout_seconds": 120 }));
    didi.send_input(json!([drag, with(&click("AVI"), json!({ "at_frame": 30 }))]));
    eventually("both to arrive", || (didi.eval("heard") == heard).then_some(()));
}

#[test]
fn nodes_are_added_to_a_running_game_and_found() {
    let mut game = Game::field();
    let didi = &mut game.didi;
    let imp = json!({ "scene_path": "res://imp.tscn", "properties": { "health": 9, "global_position": [5, 6] } });
    didi.ok("runtime_add_node", with(&imp, json!({ "dry_run": true })));
    didi.expect("runtime_add_node", imp.clone(), json!({ "node_path": "/root/Field/Imp" }));
    let under_coin = with(&imp, json!({ "parent_path": "Coin" }));
    didi.expect("runtime_add_node", under_coin, json!({ "node_path": "/root/Field/Coin/Imp" }));
    didi.spawn("/root", "Node2D", "Boss", json!({ "script": "res://big_imp.gd" }));
    didi.refused("runtime_add_node", with(&imp, json!({ "properties": { "helth": 1 } })), "property_not_found");
    assert_eq!(didi.eval("$Imp.health_when_ready"), 9);

    let enemy =
        |path| json!({ "path": path, "class": "Node2D", "script": "res://imp.gd", "position": { "x": 5.0, "y": 6.0 } });
    let enemies = didi.ok("runtime_find_nodes", json!({ "group": "enemies" }));
    assert_eq!(enemies["nodes"], json!([enemy("/root/Field/Coin/Imp"), enemy("/root/Field/Imp")]));
    for (filter, count) in [
        (json!({ "class": "Imp" }), 3),
        (json!({ "script": "res://imp.gd" }), 3),
        (json!({ "script": "res://big_imp.gd" }), 1),
        (json!({ "class": "CollisionObject3D" }), 1),
        (json!({ "class": "Imp", "root_path": "Coin" }), 1),
    ] {
        didi.expect("runtime_find_nodes", filter, json!({ "count": count }));
    }
    didi.expect("runtime_find_nodes", json!({ "class": "Imp", "max_results": 2 }), json!({ "truncated": true }));
    didi.expect("runtime_find_nodes", json!({ "group": "enemy" }), json!({ "count": 0, "known_groups": ["enemies"] }));
    assert_eq!(
        didi.refused("runtime_find_nodes", json!({ "class": "Impp" }), "invalid_arguments")["did_you_mean"],
        "Imp"
    );
    didi.refused("runtime_find_nodes", json!({ "script": "res://none.gd" }), "invalid_arguments");
    didi.refused("runtime_find_nodes", json!({}), "invalid_arguments");
}
