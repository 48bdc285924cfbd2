//! What each version of each format under `.didi` holds must open for good. A fixture is never changed.

use serde_json::json;
use walkdir::WalkDir;

use crate::support::{Project, assert_holds, repository};

/// Its `didi` folder becomes `.didi`, which version control would leave out.
fn open(fixture: &str) -> Project {
    let project = Project::empty();
    let source = repository().join("tests/fixtures/stored").join(fixture);
    for file in WalkDir::new(&source).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        let path = file.path().strip_prefix(&source).unwrap();
        let dot = if path.starts_with("didi") { "." } else { "" };
        project.write(&format!("{dot}{}", path.display()), std::fs::read(file.path()).unwrap());
    }
    project
}

#[test]
fn version_1_opens_whole() {
    let project = open("1");
    let mut didi = project.serve(&["--yolo"]);
    assert_eq!(project.read("pending.txt"), "completed");

    didi.expect("blackboard_read", json!({ "path": "design" }), json!({ "value": { "speed": 3 } }));
    didi.expect("blackboard_read", json!({ "path": "gone" }), json!({ "reason": "cleared" }));
    let task =
        json!({ "title": "Draw", "status": "completed", "notes": [{ "note": "Half way." }], "artifacts": ["a.png"] });
    didi.expect("blackboard_task_list", json!({}), json!({ "tasks": [task] }));
    assert_holds(
        &didi.resource("godot://project/scenarios"),
        json!({ "count": 1, "scenarios": [{ "name": "starts", "verdict": "pass" }] }),
    );

    let journal = didi.resource("godot://project/journal");
    let entry =
        journal["entries"].as_array().unwrap().iter().find(|entry| entry["tool"] == "project_set_setting").unwrap();
    didi.ok("editor_undo", json!({ "journal_entry": entry["id"] }));
    assert!(!project.read("project.godot").contains("Stored"));

    let listed = didi.expect("project_list_checkpoints", json!({}), json!({ "checkpoints": [{ "label": "First" }] }));
    didi.ok("runtime_restore_checkpoint", json!({ "checkpoint_id": listed["checkpoints"][0]["checkpoint_id"] }));
    assert_eq!(project.read("notes/kept.txt"), "As it was.");
}

#[test]
fn an_undo_record_of_version_2_takes_back_a_restore() {
    let project = open("2");
    assert_eq!(project.read("changed.txt"), "first");
    project.serve(&[]).ok("editor_undo", json!({ "journal_entry": 1 }));
    assert_eq!(["changed.txt", "added.txt"].map(|path| project.read(path)), ["second", "added"]);
}
