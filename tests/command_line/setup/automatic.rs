//! Servers that come in a bundle or a plugin: `--auto-setup` and `--find-project`.

use std::fs;

use serde_json::json;

use crate::support::{DIDI, Mcp, Project};

const FLAGS: [&str; 2] = ["--auto-setup", "--auto-editor"];

#[test]
fn the_first_live_call_installs_the_addon_and_reading_files_does_not() {
    let project = Project::game_without_addon();
    let before = project.everything();
    let mut didi = project.serve(&FLAGS);
    didi.ok("project_list_export_presets", json!({}));
    didi.refused("editor_launch", json!({ "dry_run": true }), "addon_not_installed");
    assert_eq!(project.everything(), before);

    let first = didi.ok("scene_open", json!({ "scene_path": "res://meadow.tscn" }));
    assert!(first["addon_installed"].is_string(), "{first}");
    assert!(didi.ok("scene_get_selection", json!({})).get("addon_installed").is_none());
}

#[test]
fn an_addon_that_is_removed_later_is_put_back() {
    let project = Project::game_without_addon();
    let mut didi = project.serve(&FLAGS);
    didi.ok("blackboard_write", json!({ "path": "note", "value": 1 }));
    fs::remove_dir_all(project.root.join("addons/didi")).unwrap();
    assert_eq!(didi.refused("editor_launch", json!({}), "addon_not_installed")["retry_after_ms"], 0);
    assert!(project.root.join("addons/didi/plugin.cfg").exists());
}

#[test]
fn the_addon_of_another_program_stays_and_stops_only_the_calls_that_need_ours() {
    let project = Project::game_without_addon();
    let foreign = "[plugin]\n\nname=\"Didi\"\nversion=\"2.0\"\n";
    project.write("addons/didi/plugin.cfg", foreign);
    let mut didi = project.serve(&FLAGS);
    didi.ok("blackboard_write", json!({ "path": "note", "value": 1 }));
    let refusal = didi.refused("editor_launch", json!({}), "addon_not_installed");
    assert!(refusal.to_string().contains("--replace-addon"), "{refusal}");
    assert_eq!(project.read("addons/didi/plugin.cfg"), foreign);
}

#[test]
fn find_project_offers_tools_only_inside_a_project() {
    let project = Project::of(&[("levels/notes.txt", "")]);
    let empty = project.outside("empty");
    fs::create_dir(&empty).unwrap();
    for (folder, has_tools) in [(project.root.join("levels"), true), (empty.clone(), false)] {
        let mut command = project.command(DIDI);
        command.args(["--find-project", "--auto-setup", "--toolsets", "authoring"]).current_dir(folder);
        let list = Mcp::start(command).initialized().request("tools/list", json!({}));
        assert_eq!(list["result"]["tools"] != json!([]), has_tools, "{list}");
    }
    assert_eq!(fs::read_dir(empty).unwrap().count(), 0);
}
