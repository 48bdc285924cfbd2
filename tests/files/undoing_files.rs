//! Taking back a change to files, after other files or an editor have built on it.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Mcp, Project, brief};

const PICTURE: &str = "<svg xmlns='http://www.w3.org/2000/svg' width='3' height='1'/>";

fn undo(answer: &Value) -> Value {
    json!({ "journal_entry": answer["journal_entry"] })
}

fn create_script(didi: &mut Mcp, path: &str, source: &str) -> Value {
    didi.ok("script_create", json!({ "script_path": path, "source_text": source, "overwrite": true }))
}

#[test]
fn what_a_change_created_stays_while_another_file_uses_it() {
    let project = Project::empty();
    project.write("old.gd", "extends Node\n");
    let mut didi = project.serve(&["--yolo"]);
    let created = create_script(&mut didi, "a.gd", "class_name Enemy\nextends Node\n");
    project.write("a.gd.uid", "uid://b1enemy\n");
    for (user, content) in [
        ("b.gd", "const A = preload(\"a.gd\")"),
        ("b.gd", "var a = load(\"uid://b1enemy\")"),
        ("b.gd", "extends Enemy"),
        ("b.quest", "spawn res://a.gd twice"),
    ] {
        project.write(user, content);
        let refusal = didi.refused("editor_undo", undo(&created), "journal_entry_not_undoable");
        assert_eq!(brief(&refusal["references"], &["file"]), [user], "{content}");
        assert_eq!(didi.resource("godot://project/journal")["entries"][0]["undo_state"], "later_history");
        fs::remove_file(project.root.join(user)).unwrap();
    }
    didi.ok("editor_undo", undo(&created));
    assert!(!project.root.join("a.gd").exists() && !project.root.join("a.gd.uid").exists());

    let named = create_script(&mut didi, "old.gd", "class_name Friend\nextends Node\n");
    project.write("b.gd", "var friend: Friend");
    didi.refused("editor_undo", undo(&named), "journal_entry_not_undoable");

    // Undoing an undo removes the file again.
    project.write("c.gd", "");
    let deleted = didi.ok("project_delete_file", json!({ "path": "c.gd" }));
    let recovered = didi.expect("editor_undo", undo(&deleted), json!({ "files_restored": ["res://c.gd"] }));
    project.write("b.gd", "extends \"c.gd\"");
    didi.refused("editor_undo", undo(&recovered), "journal_entry_not_undoable");
}

#[test]
fn references_that_were_written_after_a_move_follow_its_undo() {
    let project = Project::empty();
    project.write("m.gd", "extends Node\nconst VALUE = 7\n");
    project.write("art/face.svg", PICTURE);
    project.write("early.gd", "const M = preload(\"m.gd\")\n");
    let mut didi = project.serve(&[]);
    let moves = [("m.gd", "lib/m.gd"), ("art", "lib/art")]
        .map(|(from, to)| didi.ok("project_move_file", json!({ "from": from, "to": to })));
    project.run_godot(&["--import"]);
    let uid = project.read("lib/m.gd.uid");
    let late = format!(
        "extends SceneTree\nfunc _initialize():\n\tprint(preload(\"m.gd\").VALUE, load(\"{}\").VALUE, \
         load(\"res://early.gd\").M.VALUE, load(\"res://lib/art/face.svg\").get_width())\n\tquit()\n",
        uid.trim()
    );
    project.write("lib/late.gd", late);
    for moved in &moves {
        didi.ok("editor_undo", undo(moved));
        assert!(project.run_godot(&["--script", "res://lib/late.gd"]).contains("7773"));
    }
    assert_eq!(project.read("m.gd.uid"), uid);
    assert_eq!(project.root.join("lib").read_dir().unwrap().count(), 1);
}

#[test]
fn a_picture_is_moved_back_or_removed_after_the_editor_has_imported_it() {
    let project = Project::empty();
    project.write("face.svg", PICTURE);
    project.set_up();
    let _editor = project.open_editor();
    let mut didi = project.serve(&["--yolo"]);
    didi.ok("editor_launch", json!({}));
    let uid = didi.ok("resource_inspect", json!({ "resource_path": "face.svg" }))["uid"].take();
    let moved = didi.ok("project_move_file", json!({ "from": "face.svg", "to": "art/hero.svg" }));
    let created = didi.ok("project_apply_changes", json!({ "changes": [{ "path": "new.svg", "content": PICTURE }] }));
    didi.ok("asset_reimport", json!({ "paths": ["res://new.svg"] }));
    didi.ok("asset_configure_import", json!({ "asset_path": "art/hero.svg", "options": { "svg/scale": 2 } }));

    didi.ok("editor_undo", undo(&moved));
    didi.ok("editor_undo", undo(&created));
    let left: Vec<_> = project.files().into_keys().map(|path| path.display().to_string()).collect();
    assert_eq!(left, ["face.svg", "face.svg.import", "project.godot"]);
    let script =
        format!("extends SceneTree\nfunc _initialize():\n\tprint('width ', load({uid}).get_width())\n\tquit()\n");
    fs::write(project.outside("ask.gd"), script).unwrap();
    assert!(project.run_godot(&["--script", project.outside("ask.gd").to_str().unwrap()]).contains("width 6"));
}

#[test]
fn a_change_whose_undo_record_cannot_be_kept_is_not_made() {
    let project = Project::empty();
    project.write("a.gd", "extends Node\n");
    project.write(".didi/undo", "A file is in the folder's place.");
    let before = project.files();
    let overwrite = json!({ "script_path": "a.gd", "source_text": "extends Node2D\n", "overwrite": true });
    let refusal = project.serve(&["--yolo"]).refused("script_create", overwrite, "project_file_not_writable");
    assert!(refusal["message"].as_str().unwrap().contains("undone") && project.files() == before, "{refusal}");
}

#[cfg(unix)]
#[test]
fn an_editor_that_does_not_answer_is_not_taken_to_have_nothing_unsaved() {
    let project = Project::empty();
    project.write("a.gd", "var speed = 1\n");
    project.set_up();
    let editor = project.open_editor();
    let mut servers = [(); 2].map(|()| project.serve(&["--yolo"]));
    for didi in &mut servers {
        didi.ok("editor_launch", json!({}));
    }
    crate::support::signal("STOP", &editor.process.id());
    let [keeper, renamer] = &mut servers;
    keeper.begin("runtime_checkpoint", json!({}));
    renamer.begin("gd_rename", json!({ "path": "a.gd", "symbol": "speed", "new_name": "pace", "apply": true }));
    assert!(keeper.outcome().unwrap()["unsaved_files_unknown"].is_string());
    let refusal = renamer.outcome().unwrap_err();
    assert!(refusal.to_string().contains("timed_out") && project.read("a.gd").contains("speed"), "{refusal}");
}
