//! Recording a person at play, on a desktop with a real window manager.

use std::{
    ffi::OsString,
    fs,
    io::{BufRead, BufReader},
    path::Path,
    process::{Child, Command, Stdio},
};

use serde_json::{Value, json};

use crate::support::{COMPATIBILITY, Display, Mcp, Project, assert_holds, eventually, parse, text};

const TOOL: &str = "runtime_record_scenario";
const SAVED: &str = "tests/recording.scenario.json";
const SETTINGS: &str = r#"config_version=5
[application]
run/main_scene="res://main.tscn"
[display]
window/size/viewport_width=320
window/size/viewport_height=240
[rendering]
renderer/rendering_method="gl_compatibility"
"#;
const SCENE: &str = r#"[gd_scene format=3]
[ext_resource type="Script" path="res://main.gd" id="1"]
[node name="Main" type="Node2D"]
script = ExtResource("1")
[node name="Walker" type="Node2D" parent="."]
[node name="Button" type="Button" parent="."]
offset_right = 100.0
offset_bottom = 50.0
focus_mode = 0
"#;
/// It shows its frame in the window's title, so that the person can wait for frames.
const GAME: &str = r#"extends Node2D
var clicks := 0
var typed := ""
var luck := 0
var frames := 0
func _ready():
	$Button.pressed.connect(func(): clicks += 1)
func _process(_delta):
	$Walker.position.x += Input.get_axis("ui_left", "ui_right")
	frames += 1
	get_window().title = "Frame %d" % frames
func _input(event):
	if event is InputEventKey and event.pressed and event.unicode:
		typed += char(event.unicode)
		luck = randi()
		on_typed()
"#;

/// `on_typed` is the body of a function, whose first line is line 18 of the script.
fn game(on_typed: &str) -> Project {
    let script = format!("{GAME}func on_typed():\n\t{on_typed}\n");
    let project = Project::of(&[("project.godot", SETTINGS), ("main.tscn", SCENE), ("main.gd", &script)]);
    project.set_up();
    project
}

/// A person at a desktop of their own.
struct Person {
    manager: Child,
    display_name: OsString,
    _display: Display,
}

impl Person {
    fn sits_down(project: &Project) -> Self {
        let display = Display::start();
        let shown = display.showing(Command::new("true"), COMPATIBILITY);
        let name = shown.get_envs().find_map(|(name, value)| value.filter(|_| name == "DISPLAY")).unwrap();
        let started = project.outside("desktop");
        let mut manager = project.command("openbox");
        manager.arg("--startup").arg(format!("touch {}", started.display()));
        let manager = manager.env("DISPLAY", name).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        eventually("the window manager", || started.exists().then_some(()));
        Self { manager, display_name: name.into(), _display: display }
    }

    fn didi(&self, project: &Project, arguments: &[&str]) -> Command {
        let mut command = project.didi_command(arguments);
        command.env("DISPLAY", &self.display_name);
        command
    }

    fn serve(&self, project: &Project) -> Mcp {
        Mcp::start(self.didi(project, &[])).initialized()
    }

    /// Starts `didi record`, and waits until it records.
    fn records(&self, project: &Project, flags: &[&str]) -> Child {
        let mut command = self.didi(project, &[&["record"], flags].concat());
        let mut didi = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut said = String::new();
        BufReader::new(didi.stderr.as_mut().unwrap()).read_line(&mut said).unwrap();
        assert!(said.starts_with("Recording."), "{said}");
        self.waits_for_frames();
        didi
    }

    fn xdotool(&self, words: &str) -> String {
        let mut command = Command::new("xdotool");
        text(&command.args(words.split(' ')).env("DISPLAY", &self.display_name).output().unwrap().stdout)
    }

    /// Waits until the game has the focus, and has run a few more frames.
    fn waits_for_frames(&self) {
        let frame = || {
            let title = self.xdotool("getactivewindow getwindowname");
            title.strip_prefix("Frame ")?.split_whitespace().next()?.parse::<u32>().ok()
        };
        let first = eventually("the game's window", frame);
        eventually("more frames", || frame().filter(|frame| *frame > first + 2));
    }

    /// Each action is a command of xdotool's, in which `%1` is the game's window.
    fn does(&self, actions: &[&str]) {
        for action in actions {
            self.xdotool(&format!("getactivewindow {action}").replace("getactivewindow key", "key"));
            self.waits_for_frames();
        }
    }

    fn closes_the_window(&self) {
        self.xdotool("key alt+F4");
    }
}

impl Drop for Person {
    fn drop(&mut self) {
        self.manager.kill().and_then(|()| self.manager.wait()).ok();
    }
}

fn signal(process: &Child, name: &str) {
    assert!(Command::new("kill").args(["-s", name, &process.id().to_string()]).status().unwrap().success());
}

fn events(project: &Project, path: &str) -> Vec<Value> {
    let scenario = parse(&project.read(path));
    let steps = scenario["steps"].as_array().unwrap().iter();
    steps.filter_map(|step| step["events"].as_array()).flatten().cloned().collect()
}

fn is_empty(folder: &Path) -> bool {
    fs::read_dir(folder).unwrap().next().is_none()
}

const CLICK: [&str; 4] = ["mousemove --window %1 50 25", "mousedown 1", "mousemove --window %1 60 30", "mouseup 1"];

#[test]
fn play_becomes_a_scenario_that_repeats_without_a_window() {
    let project = game("pass");
    project.write(SAVED, "{}");
    let person = Person::sits_down(&project);
    let mut didi = person.serve(&project);
    let assertions =
        ["clicks == 1", "typed == 'aB'", "$Walker.position.x > 0", "not Input.is_action_pressed('ui_right')"];
    didi.begin(TOOL, json!({ "seed": 7, "assertions": assertions, "replays": 2 }));
    person.waits_for_frames();
    person.does(&CLICK);
    person.does(&["keydown a", "keyup a", "key B", "keydown Right"]);
    // The key comes up while another window has the focus.
    let game_window = person.xdotool("getactivewindow");
    let mut other = Command::new("xev").env("DISPLAY", &person.display_name).stdout(Stdio::null()).spawn().unwrap();
    eventually("the other window", || {
        person.xdotool("getactivewindow getwindowname").contains("Event Tester").then_some(())
    });
    person.xdotool("keyup Right");
    other.kill().and_then(|()| other.wait()).unwrap();
    person.xdotool(&format!("windowactivate {}", game_window.trim()));
    person.waits_for_frames();
    person.closes_the_window();

    let answer = didi.outcome().unwrap();
    let replay = json!({ "same_state": true, "same_runs": 2, "verdict": "pass", "frames_compared": answer["frames"] });
    let path = "tests/recording_2.scenario.json";
    assert_holds(
        &answer,
        json!({ "saved_to": format!("res://{path}"), "ended": "closed", "headless": true, "replay": replay }),
    );
    assert_eq!(project.read(SAVED), "{}");
    assert!(events(&project, path).iter().any(|event| event["key"] == "A" && event["hold_frames"].is_u64()));
    assert!(is_empty(&project.root.join(".didi/recordings")));
    assert!(project.didi(&["test", path]).status.success());
}

#[test]
fn a_game_that_reads_the_clock_is_told_where_and_ctrl_c_ends_only_the_play() {
    let project = game("print(Time.get_datetime_string_from_system())\n\tluck = Time.get_ticks_usec()");
    let person = Person::sits_down(&project);
    let didi = person.records(&project, &["--json"]);
    person.does(&["key a"]);
    signal(&didi, "INT");
    let output = didi.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));

    let answer = parse(&text(&output.stdout));
    assert_holds(&answer, json!({ "ended": "stopped", "headless": true, "replay": { "same_state": false } }));
    assert_holds(&answer["replay"]["differences"][0], json!({ "node": "/root/Main", "property": "luck" }));
    assert_holds(&answer["replay"]["likely_causes"][0], json!({ "file": "res://main.gd", "line": 19 }));
    let scenario = parse(&project.read(SAVED));
    let steps = scenario["steps"].as_array().unwrap().iter();
    let before_key = steps.take_while(|step| step["events"][0]["key"] != "A");
    let frames_before_key: u64 = before_key.map(|step| step["frames"].as_u64().unwrap()).sum();
    assert_eq!(answer["replay"]["differences"][0]["frame"], frames_before_key + 1);
}

#[test]
fn an_error_comes_back_as_a_short_scenario() {
    let project = game("if 'b' in typed and typed.ends_with('g'): push_error('the bug')");
    let person = Person::sits_down(&project);
    let mut didi = person.serve(&project);
    didi.begin(TOOL, json!({ "save_path": "res://bug.scenario.json" }));
    person.waits_for_frames();
    person.does(&["key a", "key b", "key c", "key g", "key h"]);
    person.closes_the_window();

    let answer = didi.outcome().unwrap();
    assert_holds(&answer["replay"], json!({ "same_state": true, "verdict": "fail" }));
    assert_holds(&answer["shrunk"], json!({ "saved_to": "res://bug_short.scenario.json", "events": 2 }));
    let short = didi.ok("runtime_run_scenario", parse(&project.read("bug_short.scenario.json")));
    assert!(short["summary"].as_str().unwrap().contains("res://main.gd:18: the bug"), "{short}");
    project.replace("main.gd", "push_error", "print");
    assert!(project.didi(&["test"]).status.success());
}

#[test]
fn the_input_that_crashes_a_game_is_recorded() {
    let project = game("OS.crash('the bug')");
    let person = Person::sits_down(&project);
    let didi = person.records(&project, &["--json"]);
    person.xdotool("keydown x");
    let answer = parse(&text(&didi.wait_with_output().unwrap().stdout));
    assert_holds(&answer, json!({ "ended": "crashed", "replay": { "same_state": true, "verdict": "fail" } }));
    assert_eq!(events(&project, SAVED).last().unwrap()["key"], "X");
}

#[test]
fn a_game_that_needs_a_window_gets_one() {
    let project = game("get_tree().quit()");
    let notifier =
        "\tvar eye := VisibleOnScreenNotifier2D.new()\n\tadd_child(eye)\n\teye.screen_entered.connect($Walker.hide)\n";
    project.replace("main.gd", "func _ready():\n", &format!("func _ready():\n{notifier}"));
    let person = Person::sits_down(&project);
    let didi = person.records(&project, &["--assert", "clicks == 1"]);
    person.does(&CLICK);
    person.xdotool("key q");
    let output = didi.wait_with_output().unwrap();
    let said = text(&output.stdout);
    assert!(
        output.status.success() && said.contains("until the game quit") && said.contains("the same state"),
        "{said}"
    );
    assert_eq!(parse(&project.read(SAVED))["headless"], false);
}

#[test]
fn a_recording_outlives_its_server_and_the_game_does_not() {
    let project = game("pass");
    let person = Person::sits_down(&project);
    let mut killed = person.records(&project, &[]);
    person.does(&["key z"]);
    killed.kill().and_then(|()| killed.wait()).unwrap();
    eventually("the game's end", || person.xdotool("search --name Frame").is_empty().then_some(()));

    let answer = person.serve(&project).ok(TOOL, json!({ "max_seconds": 1 }));
    let path = "tests/recording_recovered.scenario.json";
    assert_holds(&answer, json!({ "ended": "time_limit", "recovered": [format!("res://{path}")] }));
    assert!(events(&project, path).iter().any(|event| event["key"] == "Z"));
    assert!(is_empty(&project.root.join(".didi/recordings")));
}

#[test]
fn an_assistant_can_end_the_play_or_cancel_its_call() {
    let project = game("pass");
    let person = Person::sits_down(&project);
    let mut didi = person.serve(&project);
    didi.begin(TOOL, json!({}));
    person.waits_for_frames();
    didi.begin("runtime_stop", json!({}));
    let answers = [didi.outcome().unwrap(), didi.outcome().unwrap()];
    assert!(answers.iter().any(|answer| answer["ended"] == "killed" && answer["replay"]["same_state"] == true));

    let id = didi.begin(TOOL, json!({ "save_path": "cancelled.scenario.json" }));
    person.waits_for_frames();
    let cancel = json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": id } });
    didi.send_bytes(format!("{cancel}\n").as_bytes());
    eventually("the scenario", || project.root.join("cancelled.scenario.json").exists().then_some(()));
}

#[test]
fn what_would_waste_the_play_is_refused_before_it() {
    let project = game("pass");
    project.write(SAVED, "{}");
    let mut command = project.didi_command(&[]);
    command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
    let mut didi = Mcp::start(command).initialized();
    didi.refused(TOOL, json!({ "save_path": SAVED }), "already_exists");
    for arguments in
        [json!({ "assertions": ["1 +"] }), json!({ "save_path": "a.json" }), json!({ "scene_path": "main.gd" })]
    {
        assert!(!didi.call(TOOL, arguments).unwrap_err().to_string().contains("no_desktop"));
    }
    didi.refused(TOOL, json!({}), "no_desktop");
}
