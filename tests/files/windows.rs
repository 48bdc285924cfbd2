//! Drives, letter case and files that other programs hold, as Windows has them.

use std::{fs, os::windows::fs::OpenOptionsExt, path::Path, thread, time::Duration};

use serde_json::json;

use crate::support::{DIDI, Mcp, Project, brief};

fn serve_at(project: &Project, root: &str) -> Mcp {
    let mut command = project.command(DIDI);
    command.args(["--yolo", "--project", root]);
    Mcp::start(command).initialized()
}

fn write(path: &str, content: &str) -> serde_json::Value {
    json!({ "edits": [{ "path": path, "content": content }] })
}

#[test]
fn a_project_is_the_same_however_its_path_is_spelled() {
    let project = Project::of(&[("Art/Notes.txt", "kept")]);
    let root = project.root.to_str().unwrap();
    assert_eq!(&root[1..3], r":\");
    let spellings =
        [root.to_ascii_lowercase(), root.to_ascii_uppercase(), root.replace('\\', "/") + "/", format!(r"\\?\{root}")];
    for (count, spelling) in spellings.iter().enumerate() {
        let mut didi = serve_at(&project, spelling);
        didi.expect("project_read_file", json!({ "path": "res://Art/Notes.txt" }), json!({ "text": "kept\n" }));
        didi.expect("runtime_checkpoint", json!({}), json!({ "files": 2 }));
        let listed = didi.ok("project_list_checkpoints", json!({}));
        assert_eq!(listed["checkpoints"].as_array().unwrap().len(), count + 1, "{spelling}");
    }
}

#[test]
fn a_path_in_other_letters_means_the_file_on_disk() {
    let project = Project::of(&[("Art/Notes.txt", "old"), ("user.gd", "const N = \"res://Art/Notes.txt\"\n")]);
    let mut didi = project.serve(&["--yolo"]);
    didi.ok("project_edit_files", write("res://ART/notes.TXT", "new"));
    assert!(project.files().contains_key(Path::new("Art/Notes.txt")), "{:?}", project.files().keys());
    assert_eq!(project.read("Art/Notes.txt"), "new");

    didi.ok("project_move_file", json!({ "from": "res://art/NOTES.txt", "to": "res://art/Moved.txt" }));
    assert_eq!(project.read("user.gd"), "const N = \"res://Art/Moved.txt\"\n");
    let found = didi.ok("project_search_text", json!({ "query": "Moved" }));
    assert_eq!(brief(&found["matches"], &["path"]), ["user.gd"]);
}

#[test]
fn a_file_can_be_renamed_to_other_letters() {
    let project = Project::of(&[("player.txt", "kept"), ("user.gd", "const N = \"res://player.txt\"\n")]);
    project.serve(&["--yolo"]).ok("project_move_file", json!({ "from": "res://player.txt", "to": "res://Player.txt" }));
    assert_eq!(project.files()[Path::new("Player.txt")], b"kept");
    assert_eq!(project.read("user.gd"), "const N = \"res://Player.txt\"\n");
}

#[test]
fn no_spelling_reaches_another_drive_a_device_or_a_protected_folder() {
    let project = Project::of(&[("a.txt", "kept"), (".git/config", "kept")]);
    let outside = project.outside("outside.txt");
    let mut didi = project.serve(&["--yolo"]);
    let before = project.everything();
    for path in [
        outside.to_str().unwrap(),
        r"res://..\outside.txt",
        "res://C:/outside.txt",
        "C:outside.txt",
        "res://a.txt:stream",
        "res://NUL.txt",
        "res://.GIT/config",
        "res://.git./config",
        "res://ADDONS/Didi/BIN/didi.exe",
    ] {
        assert!(didi.call("project_edit_files", write(path, "lost")).is_err(), "{path}");
    }
    let mut after = project.everything();
    after.retain(|path, _| !path.starts_with(project.root.join(".didi")));
    assert!(after == before && !outside.exists(), "{after:#?}");
}

#[test]
fn a_file_that_another_program_holds_is_waited_for_and_else_left_whole() {
    const SHARE_READ: u32 = 1;
    let project = Project::of(&[("a.txt", "old"), ("held.txt", "old")]);
    let mut didi = project.serve(&["--yolo"]);
    let held = fs::File::options().read(true).share_mode(SHARE_READ).open(project.root.join("held.txt")).unwrap();
    let both = json!({ "edits": [{ "path": "a.txt", "content": "new" }, { "path": "held.txt", "content": "new" }] });
    didi.refused("project_edit_files", both.clone(), "project_file_not_writable");
    assert_eq!([project.read("a.txt"), project.read("held.txt")], ["old", "old"]);

    didi.begin("project_edit_files", both);
    // The first file is replaced just before the second is tried.
    crate::support::eventually("the first file", || {
        fs::read(project.root.join("a.txt")).ok().filter(|text| text == b"new")
    });
    thread::sleep(Duration::from_millis(50));
    drop(held);
    didi.outcome().unwrap();
    assert_eq!(project.read("held.txt"), "new");
}
