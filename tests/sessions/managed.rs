//! A managed editor, which is crashed on purpose.

use std::{fs, path::Path};

use didi_transport::link::Process;
use serde_json::{Value, json};

use crate::support::{
    ABSENT, Mcp, Project, assert_holds, eventually, godot, kill, parse, repository, symlink, text, write,
};

fn flags(project: &Project, workspace: &Path) -> std::process::Command {
    let mut command = project.didi_command(&["--yolo"]);
    command.arg("--managed-editor").arg(godot()).arg("--recovery-workspace").arg(workspace);
    command
}

fn has_ended(pid: &Value) -> Option<()> {
    Process::find(pid.as_u64().unwrap() as u32).unwrap().is_none().then_some(())
}

#[test]
fn a_crash_loses_nothing_and_repeats_nothing() {
    let project = Project::game();
    let original = project.files();
    let workspace = project.outside("workspace");
    let mut didi = Mcp::start(flags(&project, &workspace)).initialized();
    let start = didi.expect(
        "runtime_recovery_status",
        json!({}),
        json!({ "state": "ready", "editor_running": true, "checkpoints": [{}] }),
    );
    didi.refused("runtime_detach_session", json!({}), "managed_session");
    didi.refused("runtime_recover_editor", json!({}), "conflict");
    didi.ok("scene_open", json!({ "scene_path": "res://tower.tscn" }));
    didi.add_probe();
    let edit = didi.set(".", "process_priority", json!(7));
    let receipt =
        json!({ "requires_reconciliation": false, "operation": { "outcome": "completed_saved_files_checkpointed" } });
    assert_holds(&edit, json!({ "scene_saved": true, "follow_up": ABSENT, "recovery": receipt }));
    let saved = || fs::read_to_string(workspace.join("project/tower.tscn")).unwrap();
    assert!(saved().contains("process_priority = 7"));

    let stall = |didi: &mut Mcp, pid: &Value| {
        fs::remove_file(workspace.join("project/stalled")).ok();
        didi.begin("scene_set_property", write("Probe", "stall_ms", json!(60_000)));
        eventually("the stall", || workspace.join("project/stalled").exists().then_some(()));
        kill(pid);
        didi.outcome().expect_err("the call was cut off");
    };
    stall(&mut didi, &start["pid"]);
    didi.expect(
        "runtime_recovery_status",
        json!({}),
        json!({ "state": "editor_exited", "requires_reconciliation": true, "automatic_restart_used": false }),
    );
    assert_holds(
        &parse(&fs::read_to_string(workspace.join("recovery.json")).unwrap()),
        json!({ "version": 1, "last_operation": { "outcome": "failed_or_unknown" } }),
    );
    assert_eq!(didi.get(".", "process_priority"), 7, "a read restarts the editor, on the same scene");
    let later = write(".", "process_priority", json!(8));
    assert_eq!(didi.refused("scene_set_property", later.clone(), "needs_reconciliation")["outcome"], "not_started");
    let accept = didi.refused("runtime_checkpoint", json!({}), "needs_reconciliation")["retry_with"].take();
    didi.ok("runtime_checkpoint", accept);
    didi.ok("scene_set_property", later);

    let second = didi.ok("runtime_recovery_status", json!({}))["pid"].take();
    stall(&mut didi, &second);
    didi.refused("scene_get_selection", json!({}), "restart_limit_reached");
    didi.expect(
        "runtime_restore_checkpoint",
        json!({ "checkpoint_id": edit["recovery"]["checkpoint_id"] }),
        json!({ "recovery": { "state": "ready", "requires_reconciliation": false } }),
    );
    assert_eq!(didi.get(".", "process_priority"), 7);
    let preserved = fs::read_dir(&workspace)
        .unwrap()
        .flatten()
        .find(|entry| entry.file_name().to_string_lossy().starts_with("preserved-"));
    assert!(fs::read_to_string(preserved.unwrap().path().join("tower.tscn")).unwrap().contains("process_priority = 8"));

    let third = didi.ok("runtime_recovery_status", json!({}))["pid"].take();
    didi.kill();
    eventually("the editor to follow its server", || has_ended(&third));
    assert!(project.files() == original && workspace.join("editor-3.log").exists());
}

#[test]
fn an_editor_that_has_ended_is_replaced_on_request() {
    let project = Project::arena();
    let mut didi = Mcp::start(flags(&project, &project.outside("workspace"))).initialized();
    let first = didi.ok("runtime_recovery_status", json!({}))["pid"].take();
    kill(&first);
    didi.expect("runtime_recovery_status", json!({}), json!({ "editor_running": false }));
    let second = didi.expect("runtime_recover_editor", json!({}), json!({ "state": "ready", "editor_running": true }));
    assert!(second["pid"] != first && has_ended(&second["pid"]).is_none(), "{second:#}");
}

#[test]
fn a_wrong_start_is_refused_and_an_ordinary_server_manages_nothing() {
    let project = Project::game();
    symlink(repository().join("docs"), project.root.join("link")).unwrap();
    for (workspace, cause) in [
        (project.outside(""), "new folder"),
        (project.root.join("in"), "outside"),
        (project.outside("a/b"), "does not exist"),
        (project.outside("new"), "link"),
    ] {
        let refused = flags(&project, &workspace).output().unwrap();
        assert!(refused.status.code() == Some(2) && text(&refused.stderr).contains(cause), "{refused:?}");
    }
    assert!(!project.outside("new").exists());
    assert_eq!(project.didi(&["--recovery-workspace", "x"]).status.code(), Some(2));
    let mut didi = project.serve(&[]);
    didi.refused("runtime_recovery_status", json!({}), "managed_mode_disabled");
    didi.refused("runtime_recover_editor", json!({ "dry_run": true }), "managed_mode_disabled");
}
