//! Searching, and asking what refers to something.

use std::{
    fs::{self, File},
    time::Duration,
};

use serde_json::json;

use crate::support::{Project, brief};

#[test]
fn text_is_found_by_line_and_character() {
    let project = Project::empty();
    project.write("a b/é.GD", "\u{feff}var Été = hit\r\nhits(hit)\r\n");
    project.write("b.tscn", "x".repeat(5000) + " hit " + &"y".repeat(5000));
    project.write("bad.gd", b"hit\xff");
    project.write("build/c.gd", "hit");
    project.write("notes.md", "hit");
    let didi = project.tools();
    let all = didi.ok("project_search_text", json!({ "query": "hit" }));
    assert_eq!(brief(&all["diagnostics"], &["reason"]), ["binary_or_invalid_utf8"]);
    assert_eq!((&all["unsearchable_extensions"], &all["skipped_folders"]), (&json!([".md"]), &json!(["res://build"])));
    assert_eq!(all["matches"][0]["preview"], "var Été = hit");
    let long = all["matches"][3]["preview"].as_str().unwrap();
    assert!(long.len() == 1024 && long.contains(" hit "));
    for (arguments, expected) in [
        (json!({ "query": "hit" }), &["a b/é.GD:1:11", "a b/é.GD:2:1", "a b/é.GD:2:6", "b.tscn:1:5002"][..]),
        (json!({ "query": "hit", "whole_word": true, "extensions": [".gd"] }), &["a b/é.GD:1:11", "a b/é.GD:2:6"]),
        (json!({ "query": "éTÉ", "case_sensitive": false }), &["a b/é.GD:1:5"]),
        (json!({ "query": r"^var|h.t\)$", "regex": true }), &["a b/é.GD:1:1", "a b/é.GD:2:6"]),
        (json!({ "query": "hit", "search_path": "res://build" }), &["build/c.gd:1:1"]),
        (json!({ "query": "hit", "extensions": ["md"] }), &["notes.md:1:1"]),
    ] {
        assert_eq!(brief(&didi.ok("project_search_text", arguments)["matches"], &["path", "line", "column"]), expected);
    }
    assert_eq!(didi.ok("project_search_text", json!({ "query": "hit", "max_results": 3 }))["truncated"], true);
    didi.refused("project_search_text", json!({ "query": "(", "regex": true }), "invalid_arguments");
}

#[test]
fn an_edit_from_outside_is_seen_at_once() {
    let project = Project::empty();
    project.write("a.gd", "func old_one(): pass");
    project.write("B.cs", "class B { void OldTwo() {} }");
    // Only then does the index trust what it has read.
    std::thread::sleep(Duration::from_millis(2200));
    let didi = project.tools();
    let find = |query| {
        brief(
            &didi.ok("project_search_symbols", json!({ "query": query, "case_sensitive": false }))["matches"],
            &["path", "name"],
        )
    };
    assert_eq!(find("old"), ["B.cs:OldTwo", "a.gd:old_one"]);
    let modified = project.root.join("a.gd").metadata().unwrap().modified().unwrap();
    for name in ["new_one", "now_one"] {
        project.write("a.gd", format!("func {name}(): pass"));
        File::options().write(true).open(project.root.join("a.gd")).unwrap().set_modified(modified).unwrap();
        assert_eq!(find("n"), [format!("a.gd:{name}")]);
    }
    fs::rename(project.root.join("B.cs"), project.root.join("C.cs")).unwrap();
    assert_eq!(find("old"), ["C.cs:OldTwo"]);
}

/// A scene that connects, animates and refers to things, and the script behind it.
fn wired_project() -> Project {
    let project = Project::empty();
    project.write(
        "project.godot",
        "config_version=5\n[application]\nrun/main_scene=\"uid://b\"\n[autoload]\nhealth=\"*res://main.gd\"\n",
    );
    project.write("main.gd", "extends Node\nvar health\nfunc hurt():\n\t$UI/Bar.value = health % 2 # $UI/Bar\n\tget_node(\"UI/Bar\")\n\t$UI/Bars.free()\n\treturn %Bar\n");
    let scene = r#"[gd_scene format=3 uid="uid://b"]
[ext_resource type="Script" path="res://main.gd" id="1"]
[sub_resource type="Animation" id="a"]
tracks/0/type = "value"
tracks/0/path = NodePath(".:health")
tracks/1/type = "position_3d"
tracks/1/path = NodePath("UI/Bar:health")
[node name="Main" type="Node"]
script = ExtResource("1")
health = 3
[node name="UI" type="Node" parent="."]
[node name="Bar" type="ProgressBar" parent="UI"]
[connection signal = "changed" from="UI/Bar" to="." method="hurt"]
"#;
    project.write("main.tscn", scene);
    project
}

#[test]
fn impacts_are_found_for_files_names_and_nodes() {
    let project = wired_project();
    let didi = project.tools();
    for (target, expected) in [
        ("res://main.gd", &["main.tscn:2:script_attachment", "project.godot:5:autoload"][..]),
        ("res://main.tscn", &["project.godot:3:project_setting"]),
        ("uid://b", &["project.godot:3:project_setting"]),
        ("hurt", &["main.gd:3:code_reference", "main.tscn:13:scene_connection"]),
        ("%Bar", &["main.gd:7:code_reference"]),
        (
            "$UI/Bar",
            &[
                "main.gd:4:code_reference",
                "main.gd:5:code_reference",
                "main.tscn:7:animation_track",
                "main.tscn:13:scene_connection",
            ],
        ),
    ] {
        assert_eq!(
            brief(
                &didi.ok("project_analyze_impact", json!({ "target": target }))["impacts"],
                &["file", "line", "kind"]
            ),
            expected,
            "{target}"
        );
    }
    let health = didi.ok("project_analyze_impact", json!({ "target": "health", "max_impacts": 2 }));
    assert_eq!(
        (brief(&health["declared_in"], &["file", "line"]), &health["truncated"]),
        (vec!["main.gd:2".into()], &json!(true))
    );
    didi.refused("project_analyze_impact", json!({ "target": "a.b()" }), "invalid_arguments");
}

#[test]
fn a_file_is_read_in_parts_however_it_was_saved() {
    let project = Project::empty();
    project.write("clean.gd", "one\ntwo é\nthree\n");
    project.write("windows.gd", "\u{feff}one\r\ntwo é\r\nthree");
    project.write("mesh.tscn", "é".repeat(9000));
    project.write("empty.gd", "");
    project.write("icon.png", b"\x89PNG");
    project.write(".env", "KEY=1");
    let didi = project.tools();
    for path in ["clean.gd", "windows.gd"] {
        let start = didi.ok("project_read_file", json!({ "path": path, "max_lines": 2 }));
        assert_eq!(
            brief(&json!([start]), &["text", "total_lines", "next_line", "truncated"]),
            ["one\ntwo é\n:3:3:true"]
        );
        let rest = didi.ok("project_read_file", json!({ "path": path, "first_line": 3 }));
        assert_eq!(brief(&json!([rest]), &["text", "next_line", "truncated"]), ["three\n:null:false"]);
    }
    assert_eq!(didi.ok("project_read_file", json!({ "path": "mesh.tscn" }))["cut_lines"], json!([1]));
    assert_eq!(didi.ok("project_read_file", json!({ "path": "empty.gd" }))["text"], "");
    didi.refused("project_read_file", json!({ "path": "clean.gd", "first_line": 4 }), "invalid_arguments");
    didi.refused("project_read_file", json!({ "path": ".env" }), "invalid_arguments");
    didi.refused("project_search_text", json!({ "query": "KEY", "search_path": ".env" }), "invalid_arguments");
    let picture = didi.refused("project_read_file", json!({ "path": "icon.png" }), "binary_or_invalid_utf8");
    assert!(picture.to_string().contains("invalid_encoding"), "{picture}");
}

// Windows and macOS store names as Unicode.
#[cfg(target_os = "linux")]
#[test]
fn a_file_whose_name_is_not_text_is_reported() {
    use std::{ffi::OsStr, os::unix::ffi::OsStrExt};

    let project = Project::empty();
    fs::write(project.root.join(OsStr::from_bytes(b"\xff.gd")), "hit").unwrap();
    let found = project.tools().ok("project_search_text", json!({ "query": "hit" }));
    assert_eq!(brief(&found["diagnostics"], &["reason"]), ["undecodable_name"]);
}
