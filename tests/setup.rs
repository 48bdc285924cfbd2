use std::{fs, process::Command};

use serde_json::Value;

use crate::{
    stage::Stage,
    support::{Project, complaints, godot, parse, text},
};

/// The state of each step, and the detail of the one that failed.
fn setup(project: &Project, flags: &[&str]) -> (String, String) {
    let run = project.didi(&[&["setup", "--json"], flags].concat());
    let report = parse(&text(&run.stdout));
    assert_eq!(run.status.code(), Some(if report["ok"] == true { 0 } else { 1 }));
    let steps = report["steps"].as_array().unwrap();
    let field = |step: &Value, name| step[name].as_str().unwrap().to_owned();
    let failure = steps.iter().find(|step| step["state"] == "fail").map(|step| field(step, "detail"));
    (steps.iter().map(|step| field(step, "state")).collect::<Vec<_>>().join(" "), failure.unwrap_or_default())
}

#[test]
fn setup_changes_only_what_is_missing() {
    let project = Project::empty();
    let settings = "; mine\r\nconfig_version=5\r\n\r\n[editor_plugins]\r\n\r\nenabled=PackedStringArray(\"res://addons/x/plugin.cfg\")\r\n";
    project.write("project.godot", settings);
    assert_eq!(setup(&project, &[]).0, "ok done done");
    assert_eq!(project.read("project.godot"), settings.replace("cfg\")", "cfg\", \"res://addons/didi/plugin.cfg\")"));
    project.write("addons/didi/plugin.gd", project.read("addons/didi/plugin.gd").replace('\n', "\r\n"));
    assert_eq!(setup(&project, &[]).0, "ok unchanged unchanged");
    fs::remove_dir_all(project.root.join("addons/didi/bin")).unwrap();
    assert_eq!(setup(&project, &[]).0, "ok done unchanged");
}

#[test]
fn another_programs_or_a_newer_addon_is_replaced_only_on_request_and_kept() {
    for (plugin, named) in [
        ("[plugin]\nversion=\"2.1\"", "C++ Didi"),
        ("[plugin]\nversion=\"99.0.0\"\nimplementation=\"rust\"", "newer Didi 99.0.0"),
    ] {
        let project = Project::empty();
        project.write("addons/didi/plugin.cfg", plugin);
        let (states, failure) = setup(&project, &[]);
        assert!(
            states == "ok fail skipped" && failure.contains(named) && failure.contains("--replace-addon"),
            "{failure}"
        );
        assert_eq!(setup(&project, &["--replace-addon"]).0, "ok done done");
        let kept = project.root.join(".didi/replaced-addons").read_dir().unwrap().next().unwrap().unwrap().path();
        assert_eq!(fs::read_to_string(kept.join("plugin.cfg")).unwrap(), plugin);
    }
}

#[test]
fn a_project_that_godot_would_not_open_is_left_alone() {
    for (settings, cause) in
        [("config_version=4\n", "Godot 3"), ("a=1\n<<<<<<< HEAD\n", "line 2"), ("a=\"cut", "never closed")]
    {
        let project = Project::empty();
        project.write("project.godot", settings);
        let (states, failure) = setup(&project, &[]);
        assert!(states == "fail skipped skipped" && failure.contains(cause), "{failure}");
        assert_eq!((project.read("project.godot"), project.root.join("addons").exists()), (settings.into(), false));
    }
}

#[test]
fn the_addon_is_not_changed_under_an_open_editor() {
    let stage = Stage::new("Node");
    let project = stage.project();
    assert_eq!(setup(project, &[]).0, "ok unchanged unchanged");
    let build = project.read("addons/didi/bin/build-id");
    project.write("addons/didi/bin/build-id", "older");
    let (_, failure) = setup(project, &[]);
    project.write("addons/didi/bin/build-id", build);
    assert!(failure.contains("Close the editor"), "{failure}");
}

#[test]
fn a_game_is_no_session_while_the_plugin_is_off_and_an_export_holds_nothing_of_ours() {
    let project = Project::game();
    let preset = "[preset.0]\nname=\"Pack\"\nplatform=\"Linux\"\nexport_filter=\"all_resources\"\ninclude_filter=\"\"\nexclude_filter=\"fixtures/*\"\nrunnable=true\n[preset.0.options]\nbinary_format/architecture=\"x86_64\"\n";
    project.write("export_presets.cfg", preset);
    let pack = project.outside("game.pck");
    let log = project.run_godot(&["--export-pack", "Pack", pack.to_str().unwrap()]);
    let stored: Vec<_> = log.lines().filter(|line| line.contains("Storing File")).collect();
    assert!(stored.iter().any(|line| line.contains("lantern.gd")) && !stored.iter().any(|line| line.contains("didi")));
    let holds = |file: &std::path::Path| text(&std::fs::read(file).unwrap()).contains("addons/didi");
    assert!(!holds(&pack) && holds(&project.root.join(".godot/uid_cache.bin")));
    assert!(project.read(".godot/extension_list.cfg").contains("didi.gdextension"));

    let run = |command: &mut Command| {
        let run = command.args(["--headless", "--quit-after", "10"]).output().unwrap();
        assert!(run.status.success() && complaints(&text(&run.stderr)).is_empty(), "{run:?}");
        project.outside("sessions").exists()
    };
    assert!(!run(project.command(godot()).arg("--main-pack").arg(&pack)));
    let enabled = project.read("project.godot");
    project.write("project.godot", enabled.replace("\"res://addons/didi/plugin.cfg\"", ""));
    assert!(!run(&mut project.godot_command(&[])));
    project.write("project.godot", enabled);
    assert!(run(&mut project.godot_command(&[])));
}
