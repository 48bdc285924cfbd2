//! Which of several Godots is run, and when none may open the project.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::json;

use crate::support::{Mcp, Project, godot, program, symlink, text};

fn ask_for(project: &Project, features: &str) {
    let settings = format!(
        "config_version=5\n[application]\nconfig/features=PackedStringArray({features})\n\
         [editor_plugins]\nenabled=PackedStringArray(\"res://addons/didi/plugin.cfg\")\n"
    );
    project.write("project.godot", settings);
}

/// A program that only says which Godot it is.
fn stand_in(path: PathBuf, version: &str) -> PathBuf {
    crate::support::stand_in(path, json!({ "version": version }))
}

/// `didi`, for a person who has named no Godot.
fn unnamed(project: &Project, arguments: &[&str]) -> Command {
    let mut command = project.didi_command(arguments);
    command.env_remove("GODOT_BIN").env_remove("GODOT_PATH");
    command.env("PATH", project.outside("bin")).env("DISPLAY", ":unused");
    command.env("HOME", project.outside("home")).env("USERPROFILE", project.outside("home"));
    command
}

#[track_caller]
fn assert_runs(didi: &mut Mcp, expected: &Path) {
    let launched = didi.ok("runtime_launch", json!({ "extra_args": ["--version"] }));
    assert_eq!(launched["engine_executable"], expected.to_str().unwrap());
}

// A download for macOS is an app, with another layout.
#[cfg(not(target_os = "macos"))]
#[test]
fn the_godot_is_the_one_that_the_project_asks_for() {
    let project = Project::empty();
    let download = |name: &str| project.outside(&format!("home/Downloads/{name}"));
    let on_path = stand_in(project.outside("bin/godot"), "4.8.stable");
    let plain = stand_in(download("Godot_v4.5.1-stable_linux.x86_64"), "4.5.1.stable");
    let newer = stand_in(download("Godot_v4.7-stable_linux.x86_64"), "4.7.stable");
    let csharp = download("Godot_v4.5-stable_mono_linux_x86_64/Godot_v4.5-stable_mono_linux.x86_64");
    let csharp = stand_in(csharp, "4.5.stable.mono");
    let mut didi = Mcp::start(unnamed(&project, &[])).initialized();
    for (features, expected) in [
        ("", &on_path),
        (r#""4.8", "Mobile""#, &on_path),
        (r#""4.5""#, &plain),
        (r#""4.5", "C#""#, &csharp),
        (r#""4.6""#, &newer),
    ] {
        ask_for(&project, features);
        assert_runs(&mut didi, expected);
    }
}

#[test]
fn another_godot_converts_no_project_unless_it_is_named_and_an_open_editors_own_is_preferred() {
    let project = Project::empty();
    project.write("a.svg", r#"<svg xmlns="http://www.w3.org/2000/svg" width="4" height="4"/>"#);
    project.write("a.svg.import", "[remap]\nimporter=\"texture\"\npath=\"res://.godot/imported/a.ctex\"\n");
    project.set_up();
    fs::create_dir(project.outside("bin")).unwrap();
    symlink(godot(), program(project.outside("bin/godot"))).unwrap();
    let mut didi = Mcp::start(unnamed(&project, &[])).initialized();
    let window = json!({ "headless": false });

    ask_for(&project, r#""C#""#);
    didi.refused("editor_launch", window.clone(), "engine_mismatch");
    ask_for(&project, r#""4.4""#);
    let before = project.files();
    didi.refused("editor_launch", window, "engine_mismatch");
    let setup = unnamed(&project, &["setup", "--client", "none", "--launch"]).output().unwrap();
    assert!(!setup.status.success() && text(&setup.stdout).contains("would rewrite project.godot"), "{setup:?}");
    for (tool, arguments) in [("editor_launch", json!({})), ("runtime_launch", json!({ "extra_args": ["--quit"] }))] {
        let refusal = didi.refused(tool, arguments, "engine_mismatch");
        assert!(refusal["message"].as_str().unwrap().contains("a.svg.import"), "{refusal}");
    }
    assert_eq!(project.files(), before);
    project.serve(&[]).ok("editor_launch", json!({ "dry_run": true }));

    // What needs the refused import is not broken, and each answer names the real cause.
    project.write(
        "a.tscn",
        "[gd_scene format=3]\n[ext_resource type=\"Texture2D\" path=\"res://a.svg\" id=\"1\"]\n\
         [node name=\"A\" type=\"Sprite2D\"]\ntexture = ExtResource(\"1\")\n",
    );
    let report = didi.ok("project_check", json!({}));
    assert_eq!((&report["problems"], &report["not_checked"][1]["file"]), (&json!([]), &json!("res://a.tscn")));
    let reason = report["not_checked"][1]["reason"].as_str().unwrap();
    assert!(reason.contains("made for Godot 4.4") && reason.contains("GODOT_BIN="), "{report}");
    didi.refused("viewport_capture_frame", json!({ "scene_path": "res://a.tscn" }), "engine_mismatch");
    assert_eq!(didi.ok("didi_control_room", json!({}))["lights"][1]["value"], "Another Godot");
    let mut assistant = Mcp::start(unnamed(&project, &["--assistant"])).initialized();
    let added = assistant.ok("project_add_export_preset", json!({ "name": "Game", "platform": "Linux" }));
    assert_eq!(added["editor_reloaded"], false);

    // With nothing to import again, an editor without a window rewrites nothing.
    fs::remove_file(project.root.join("a.svg.import")).unwrap();
    let settings = project.read("project.godot");
    didi.ok("editor_launch", json!({}));
    stand_in(project.outside("home/Downloads/Godot_v4.9-stable_linux.x86_64"), "4.9.stable");
    assert_eq!(project.read("project.godot"), settings);
    ask_for(&project, r#""4.9""#);
    assert_runs(&mut didi, &dunce::canonicalize(godot()).unwrap());
}
