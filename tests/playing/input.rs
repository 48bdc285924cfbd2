use serde_json::json;

use super::{Arena, hold};
use crate::support::{eventually, with};

#[test]
fn input_comes_on_its_frame_and_is_released() {
    let mut game = Arena::in_lockstep();
    game.send_input(json!([hold("jump", 3), { "type": "key", "key": "Space", "at_frame": 10 }]));
    game.step(20);
    assert_eq!(game.eval("[jumps, jumps_in_process, ticks_held]"), json!([[1, 11], 2, 4]));
    game.send_input(json!([hold("jump", 10), with(&hold("jump", 2), json!({ "at_frame": 3 }))]));
    game.step(20);
    assert_eq!(game.eval("ticks_held"), 14, "the shorter hold does not end the longer");
    let stick = json!({ "type": "joypad_motion", "axis": 0, "axis_value": 1, "device": 0, "hold_frames": 10 });
    game.ok("inject_input_event", json!({ "events": [stick] }));
    game.step(30);
    assert_eq!(game.eval("round($Runner.position.x)"), 30.0);
}

#[test]
fn a_running_game_has_had_its_input_when_the_call_answers() {
    let mut game = Arena::running();
    let sent = game.send_input(json!([{ "type": "action", "action": "jump", "pressed": true }]));
    assert_eq!((&sent["outcome"], game.eval("jumps_in_process")), (&json!("completed"), json!(1)));
    eventually("it to stay pressed", || (game.eval("ticks_held").as_u64() > Some(5)).then_some(()));

    let taps = (0..10).map(|tap| with(&hold("ui_right", 1), json!({ "at_frame": tap * 20 })));
    game.send_input(taps.collect());
    eventually("each tap to move it", || (game.eval("$Runner.position.x").as_f64() > Some(29.9)).then_some(()));
}

#[test]
fn a_click_is_aimed_on_its_frame_and_minds_dialogs() {
    let mut game = Arena::in_lockstep();
    let click =
        |text: &str, at: u32| json!({ "frames": 6, "events": [{ "type": "click", "text": text, "at_frame": at }] });
    game.send_input(click("Go", 2)["events"].take());
    game.set("Menu", "position", json!([10, 10]));
    game.step(6);
    let code = "var dialog = AcceptDialog.new()\nnode.add_child(dialog)\ndialog.confirmed.connect(node._on_clicked)\ndialog.popup_centered()";
    game.confirmed("exec_gdscript", json!({ "code": code }));
    assert_eq!(game.refused("runtime_step", click("Go", 2), "not_clickable")["frames"], 3);
    game.ok("runtime_step", click("OK", 0));
    game.ok("runtime_step", click("Go", 0));
    assert_eq!(game.eval("clicks"), 3);
}

#[test]
fn controls_are_clicked_and_typed_into_under_every_stretch_mode() {
    let mut game = Arena::in_lockstep();
    for (round, mode) in ["DISABLED", "CANVAS_ITEMS", "VIEWPORT"].into_iter().enumerate() {
        let code = format!(
            "tree.root.content_scale_mode = Window.CONTENT_SCALE_MODE_{mode}\ntree.root.size = Vector2i(1000, 400)"
        );
        game.confirmed("exec_gdscript", json!({ "code": code }));
        game.step(2);
        assert_eq!(
            game.send_input(json!([{ "type": "click", "text": "Go" }]))["clicked"],
            json!(["/root/Arena/Menu/Go"])
        );
        game.send_input(json!([{ "type": "click", "target_node": "Menu/Name", "at_frame": 3 }, { "type": "text", "text": "Zoë 1", "at_frame": 5 }]));
        game.step(8);
        assert_eq!(game.eval("[clicks, $Menu/Name.text]"), json!([round + 1, "Zoë 1"]), "{mode}");
        game.set("Menu/Name", "text", "".into());
    }
}

#[test]
fn input_that_would_do_nothing_is_refused_whole() {
    let mut game = Arena::in_lockstep();
    game.step(1);
    let mut refused =
        |event, code| game.refused("runtime_inject_input", json!({ "events": [hold("jump", 1), event] }), code);
    let unknown = refused(hold("jmup", 1), "invalid_arguments");
    assert_eq!(
        (&unknown["undefined_actions"], &unknown["did_you_mean"]),
        (&json!(["jmup"]), &json!("jump")),
        "{unknown}"
    );
    refused(json!({ "type": "key", "key": "Spacebar" }), "invalid_arguments");
    refused(json!({ "type": "key", "action_name": "jump" }), "invalid_arguments");
    refused(json!({ "type": "click", "text": "Locked" }), "not_clickable");
    refused(json!({ "type": "click", "text": "Stop" }), "not_found");
    let cover =
        "var cover = Control.new()\ncover.name = 'Cover'\ncover.size = Vector2(400, 400)\nnode.add_child(cover)";
    game.confirmed("exec_gdscript", json!({ "code": cover }));
    let covered =
        game.refused("runtime_inject_input", json!({ "events": [{ "type": "click", "text": "Go" }] }), "not_clickable");
    assert!(covered["message"].as_str().unwrap().contains("Cover"));
    game.step(3);
    assert_eq!(game.eval("jumps"), json!([]));
}
