//! Starting from an empty folder.

use std::fs;

use serde_json::json;

use crate::support::{DIDI, Project, text};

fn empty_folder() -> Project {
    let project = Project::empty();
    fs::remove_file(project.root.join("project.godot")).unwrap();
    project
}

#[test]
fn setup_makes_a_project_in_a_new_or_empty_folder() {
    let project = empty_folder();
    fs::remove_dir(&project.root).unwrap();
    project.setup(&["--client", "none"]).says("project", "done", &["Created"]).says("plugin", "done", &[]);
    assert!(project.ask_engine("ProjectSettings.get_setting('application/config/name')").contains("my gäme"));
    project.setup(&["--client", "none"]).says("project", "ok", &[]);

    let with_git = empty_folder();
    with_git.write(".gitignore", "mine\n");
    assert!(with_git.setup(&["--client", "none"]).ok);
    assert_eq!(with_git.read(".gitignore"), "mine\n");
}

#[test]
fn a_path_that_is_likely_mistyped_is_refused() {
    let project = empty_folder();
    let refused = |arguments: &[&str], words: &str| {
        let before = project.everything();
        let run = project.as_user(DIDI, arguments).output().unwrap();
        assert!(run.status.code() == Some(2) && text(&run.stderr).contains(words), "{run:?}");
        assert_eq!(project.everything(), before);
    };
    refused(&["setup", "--uninstall"], "has no project.godot");
    refused(&["setup", "--client", "cursor", "--print"], "has no project.godot");
    refused(&["--read-only"], "has no project.godot");
    project.write("notes.txt", "");
    refused(&["setup"], "name an empty or new folder");
    refused(&[], "has no project.godot");

    let run = project.command(DIDI).args(["setup", "-p", "gmaes/new"]).output().unwrap();
    assert!(text(&run.stderr).contains("parent folder") && !project.outside("gmaes").exists(), "{run:?}");
    fs::create_dir(project.outside("home")).unwrap();
    let run = project
        .command(DIDI)
        .envs(["HOME", "USERPROFILE"].map(|name| (name, project.outside("home"))))
        .args(["setup", "-p", "home"])
        .output();
    assert_eq!(run.unwrap().status.code(), Some(2));
}

#[test]
fn a_server_on_an_empty_folder_writes_nothing_until_the_first_change() {
    let project = empty_folder();
    let before = project.everything();
    let mut didi = project.serve(&["--auto-editor"]);
    didi.ok("project_list_export_presets", json!({}));
    didi.ok("editor_launch", json!({ "dry_run": true }));
    for read in ["project_list_autoloads", "project_check", "scene_get_selection"] {
        assert_eq!(didi.refused(read, json!({}), "no_project_yet")["next_call"]["tool"], "editor_launch");
    }
    assert_eq!(project.everything(), before);

    didi.expect("editor_launch", json!({}), json!({ "launched": true }));
    didi.ok("scene_create", json!({ "scene_path": "res://main.tscn", "root_type": "Node2D" }));
    didi.add(".", "Label", "Hello", json!({ "text": "Hi" }));
    didi.ok("editor_save_scene", json!({}));
    assert!(project.read("main.tscn").contains("text = \"Hi\"") && project.read("project.godot").contains("my gäme"));
}

#[test]
fn any_first_change_makes_the_project() {
    let project = empty_folder();
    let mut didi = project.serve(&["--auto-editor"]);
    didi.ok("scene_create", json!({ "scene_path": "res://main.tscn", "root_type": "Node2D" }));
    assert!(project.read("main.tscn").contains("Node2D"));
}

#[test]
fn settings_that_the_assistant_wrote_itself_are_kept() {
    let project = empty_folder();
    let mut didi = project.serve(&[]);
    didi.ok("project_list_export_presets", json!({}));
    project.write("project.godot", "config_version=5\n\n[application]\n\nconfig/name=\"Own\"\n");
    didi.expect("editor_launch", json!({}), json!({ "launched": true }));
    assert!(project.read("project.godot").contains("config/name=\"Own\""));
}
