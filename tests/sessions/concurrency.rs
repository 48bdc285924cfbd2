//! What one call holds up, and what it does not.

use std::{
    fs,
    sync::atomic::{AtomicBool, Ordering},
    thread,
};

use serde_json::json;

use crate::support::{Mcp, Project, assert_holds, eventually, godot};

const SCENE: &str = r#"[gd_scene format=3]
[ext_resource type="Script" path="res://main.gd" id="1"]
[node name="Main" type="Node2D"]
script = ExtResource("1")
"#;
const SETTINGS: &str = "config_version=5\n[application]\nrun/main_scene=\"res://main.tscn\"\n";
const PRESET: &str = "[preset.0]\nname=\"L\"\nplatform=\"Linux\"\nexport_filter=\"all_resources\"\n\
                      include_filter=\"\"\nexclude_filter=\"\"\nexport_path=\"\"\n[preset.0.options]\n";
/// Holds up an export until the file `GO` exists.
const WAITING_PLUGIN: &str = "@tool
extends EditorPlugin
class Waiting extends EditorExportPlugin:
	func _get_name(): return 'waiting'
	func _export_begin(_features, _debug, _path, _flags):
		while not FileAccess.file_exists('GO'): OS.delay_msec(20)
func _enter_tree(): add_export_plugin(Waiting.new())
";

struct KilledOnDrop(std::process::Child);

impl Drop for KilledOnDrop {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

fn game() -> Project {
    let script = "extends Node2D\nfunc _ready():\n\tDirAccess.make_dir_absolute('res://began')\n";
    let project = Project::of(&[("project.godot", SETTINGS), ("main.tscn", SCENE), ("main.gd", script)]);
    project.set_up();
    project
}

fn game_with_waiting_export() -> Project {
    let project = game();
    let plugin = "[plugin]\nname=\"w\"\ndescription=\"\"\nauthor=\"\"\nversion=\"1\"\nscript=\"w.gd\"\n";
    project.write("addons/w/plugin.cfg", plugin);
    project.write("addons/w/w.gd", WAITING_PLUGIN.replace("GO", project.outside("go").to_str().unwrap()));
    project.write("export_presets.cfg", PRESET);
    project.replace("project.godot", "PackedStringArray(", "PackedStringArray(\"res://addons/w/plugin.cfg\", ");
    project
}

fn start_export(didi: &mut Mcp) {
    let export =
        json!({ "preset": "L", "output_path": "res://build/game.pck", "mode": "pack", "request_id": "export-1" });
    assert_eq!(didi.call("project_export", export).unwrap()["status"], "working");
}

fn finish_export(project: &Project, didi: &mut Mcp) {
    fs::write(project.outside("go"), "").unwrap();
    let ended = eventually("the export", || {
        let answer = didi.call("project_export", json!({ "request_id": "export-1" })).unwrap();
        (answer["status"] != "working").then_some(answer)
    });
    assert_eq!(ended["success"], true, "{ended}");
}

#[test]
fn a_running_game_holds_up_neither_another_client_nor_its_own_stop() {
    let project = game();
    let socket = project.socket();
    let flags = ["--socket", socket.to_str().unwrap()];
    let _server = KilledOnDrop(project.didi_command(&flags).spawn().unwrap());
    project.wait_for_socket();
    let [mut ann, mut bo] =
        [(); 2].map(|()| Mcp::start(project.didi_command(&["connect", flags[0], flags[1]])).initialized());

    ann.begin("runtime_launch", json!({ "timeout_seconds": 3600 }));
    eventually("the game", || project.root.join("began").exists().then_some(()));
    bo.ok("blackboard_write", json!({ "path": "note", "value": 1 }));
    bo.ok("project_set_setting", json!({ "setting": "application/config/name", "value": "Busy" }));

    ann.begin("runtime_stop", json!({}));
    let answers = [ann.outcome().unwrap(), ann.outcome().unwrap()];
    assert!(answers.iter().any(|answer| answer["status"] == "killed"), "{answers:?}");
    assert!(answers.iter().any(|answer| answer["success"] == false), "{answers:?}");
}

#[test]
fn a_stop_ends_a_step_that_would_take_an_hour() {
    let project = game();
    let mut didi = project.serve(&[]);
    project.write("main.gd", "extends Node2D\nfunc _process(_delta):\n\tOS.delay_msec(4)\n");
    didi.ok("runtime_launch", json!({ "lockstep": true, "timeout_seconds": 120 }));
    let endless = json!({ "frames": 1_000_000, "timeout_seconds": 3600 });
    didi.begin("runtime_step", endless);
    didi.begin("runtime_stop", json!({}));
    let mut outcomes = [didi.outcome(), didi.outcome()];
    outcomes.sort_by_key(Result::is_ok);
    let [step, stop] = outcomes;
    assert_eq!(stop.unwrap()["status"], "killed");
    assert_eq!(step.unwrap_err()["data"]["tool"], "runtime_step");
}

#[test]
fn an_export_keeps_the_files_as_they_are_until_it_ends() {
    let project = game_with_waiting_export();
    let mut didi = project.serve(&["--yolo"]);
    start_export(&mut didi);
    didi.ok("blackboard_write", json!({ "path": "note", "value": 1 }));
    let relocation = json!({ "from": "res://main.gd", "to": "res://src/main.gd" });
    assert_holds(&didi.refused("project_move_file", relocation.clone(), "busy"), json!({ "outcome": "not_started" }));
    finish_export(&project, &mut didi);
    didi.ok("project_move_file", relocation);
}

#[test]
fn a_managed_editors_running_job_needs_no_reconciliation() {
    let project = game_with_waiting_export();
    let mut command = project.didi_command(&["--yolo"]);
    command.arg("--managed-editor").arg(godot()).arg("--recovery-workspace").arg(project.outside("workspace"));
    let mut didi = Mcp::start(command).initialized();
    didi.ok("scene_open", json!({ "scene_path": "res://main.tscn" }));
    start_export(&mut didi);
    didi.expect("runtime_recovery_status", json!({}), json!({ "requires_reconciliation": false }));
    finish_export(&project, &mut didi);
    didi.expect("scene_instantiate_node", json!({ "node_type": "Node" }), json!({ "scene_saved": true }));
}

#[test]
fn a_verification_outlasts_files_that_move_meanwhile() {
    let project = Project::empty();
    for number in 0..500 {
        project.write(&format!("note_{number}.txt"), "x");
    }
    let mut didi = project.serve(&[]);
    let is_done = AtomicBool::new(false);
    let outcomes = thread::scope(|scope| {
        scope.spawn(|| {
            let mut names = ["note_0.txt", "moved.txt"].map(|name| project.root.join(name));
            while !is_done.load(Ordering::Relaxed) {
                fs::rename(&names[0], &names[1]).unwrap();
                names.reverse();
                thread::sleep(std::time::Duration::from_millis(20));
            }
        });
        let proposal = json!({ "changes": [{ "path": "res://v.gd", "content": "extends Node\n" }] });
        let outcomes = [(); 10].map(|()| didi.call("project_verify_changes", proposal.clone()));
        is_done.store(true, Ordering::Relaxed);
        outcomes
    });
    for outcome in outcomes {
        match outcome {
            Ok(report) => assert_eq!(report["all_ok"], true, "{report}"),
            Err(refusal) => assert_eq!(refusal["data"]["code"], "project_file_busy", "{refusal}"),
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn too_many_values_are_refused_before_they_take_memory() {
    let project = Project::empty();
    let mut didi = project.serve(&[]);
    didi.refused("blackboard_write", json!({ "path": "a", "value": vec![0; 4_000_000] }), "too_many_values");
    let status = fs::read_to_string(format!("/proc/{}/status", didi.server.id())).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    let peak_kb: u64 = peak.trim().trim_end_matches(" kB").parse().unwrap();
    assert!(peak_kb < 120_000, "{peak_kb} kB");
}
