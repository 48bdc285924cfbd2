//! Running an exported build.

use serde_json::{Value, json};

use crate::support::{ABSENT, Mcp, Project, with};

const SETTINGS: &str = "config_version=5\n[application]\nconfig/name=\"Runner\"\nrun/main_scene=\"res://main.tscn\"\n";
const SCENE: &str = "[gd_scene format=3]\n[ext_resource type=\"Script\" path=\"res://main.gd\" id=\"1\"]\n\
    [node name=\"Main\" type=\"Node\"]\nscript = ExtResource(\"1\")\n";
/// It needs a file that is no resource, saves a file, and fails in its 200th frame.
const SCRIPT: &str = "extends Node\n\nfunc _ready() -> void:\n\
    \tFileAccess.open(\"user://save.txt\", FileAccess.WRITE).store_line(\"saved\")\n\
    \tif not FileAccess.file_exists(\"res://levels.txt\"):\n\t\tpush_error(\"no levels\")\n\n\
    func _process(_delta: float) -> void:\n\tif Engine.get_process_frames() == 200:\n\t\tget_node_or_null(\"Gone\").free()\n";

fn game() -> (Project, Mcp) {
    let files = [("project.godot", SETTINGS), ("main.tscn", SCENE), ("main.gd", SCRIPT), ("levels.txt", "1")];
    let project = Project::of(&files);
    let didi = project.serve(&["--yolo"]);
    (project, didi)
}

fn configure(didi: &mut Mcp, changes: Value) {
    didi.ok("project_add_export_preset", with(&json!({ "name": "Linux", "platform": "Linux" }), changes));
}

fn running(output_path: &str, mode: &str) -> Value {
    json!({ "preset": "Linux", "output_path": output_path, "mode": mode, "overwrite": true, "run": true })
}

#[test]
fn a_pack_is_run_with_only_its_own_files() {
    let (project, mut didi) = game();
    configure(&mut didi, json!({}));
    let export = running("build/game.pck", "pack");
    let lacking = json!({ "started": true, "clean": false, "errors": ["res://main.gd:6: no levels"] });
    didi.expect("project_export", export.clone(), json!({ "run": lacking }));

    configure(&mut didi, json!({ "include_filter": "*.txt" }));
    let clean = json!({ "started": true, "clean": true, "errors": [], "exit_code": 0, "output": ABSENT });
    didi.expect("project_export", running("build/my game.zip", "pack"), json!({ "run": clean }));
    let longer = didi.ok("project_export", with(&export, json!({ "frames": 300 })));
    assert!(longer["run"]["errors"][0].as_str().unwrap().starts_with("res://main.gd:10: "), "{longer:#}");
    assert!(!project.godot_data().join("app_userdata/Runner/save.txt").exists());

    configure(&mut didi, json!({ "exclude_filter": "main.tscn" }));
    let broken = didi.expect("project_export", export, json!({ "run": { "started": false, "clean": false } }));
    assert!(broken["run"]["output"].as_str().unwrap().contains("main.tscn"), "{broken:#}");
}

#[cfg(target_os = "linux")]
#[test]
fn an_executable_is_built_from_a_named_template_and_run() {
    let (project, mut didi) = game();
    configure(&mut didi, json!({ "include_filter": "*.txt" }));
    let template = |mode: &str| format!("{}-template-{mode}", crate::support::godot().display());
    let export = running("build/game.x86_64", "release");
    let refusal = didi.call("project_export", export.clone()).unwrap_err();
    assert!(refusal.to_string().contains(&template("release")), "{refusal:#}");

    let options = json!({
        "custom_template/release": template("release"),
        "custom_template/debug": template("debug"),
        "binary_format/embed_pck": true,
    });
    configure(&mut didi, json!({ "options": options }));
    let exported = didi.ok("project_export", export);
    crate::support::assert_holds(
        &exported,
        json!({ "files": ["res://build/game.x86_64"], "run": { "started": true, "clean": true } }),
    );
    assert!(!project.godot_data().join("app_userdata/Runner/save.txt").exists());

    let longer = didi.ok("project_export", with(&running("debug/game.x86_64", "debug"), json!({ "frames": 300 })));
    assert!(longer["run"]["errors"][0].as_str().unwrap().starts_with("res://main.gd:10: "), "{longer:#}");
}

#[test]
fn a_build_that_hangs_is_ended() {
    let (project, mut didi) = game();
    project.write("main.gd", "extends Node\n\nfunc _ready() -> void:\n\twhile true:\n\t\tOS.delay_msec(50)\n");
    configure(&mut didi, json!({}));
    let export = with(&running("build/game.pck", "pack"), json!({ "timeout_seconds": 30 }));
    didi.expect("project_export", export, json!({ "run": { "started": false, "timed_out": true } }));
}

#[test]
fn a_build_that_cannot_run_here_is_refused_before_it_is_made() {
    let (project, mut didi) = game();
    configure(&mut didi, json!({}));
    didi.refused("project_export", running("build/game.zip", "release"), "cannot_run_here");
    let export = running("build/game", "release");
    didi.refused("project_export", with(&export, json!({ "frames": 0 })), "invalid_arguments");

    configure(&mut didi, json!({ "options": { "binary_format/architecture": "ppc64" } }));
    didi.refused("project_export", export.clone(), "cannot_run_here");
    didi.ok("project_add_export_preset", json!({ "name": "Web", "platform": "Web" }));
    let refusal = didi.refused("project_export", with(&export, json!({ "preset": "Web" })), "cannot_run_here");
    assert_eq!(refusal["retry_with"], json!({ "run": false }));
    assert!(!project.root.join("build").exists());
}
