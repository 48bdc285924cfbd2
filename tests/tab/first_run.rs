//! From the addon zip to a live answer, with no terminal.

use std::{env::consts::EXE_EXTENSION, fs, path::PathBuf};

use serde_json::json;

use super::{Unannounced, editor_command, open_editor, person::Person};
use crate::support::{DIDI, Mcp, Project, complaints, eventually, text};

fn program(project: &Project) -> PathBuf {
    project.root.join("addons/didi/bin/didi").with_extension(EXE_EXTENSION)
}

fn unpack_scripts(project: &Project) {
    project.copy("didi-godot/addon", "addons/didi/");
    project.copy("didi-godot/addon/tab", "addons/didi/tab/");
    fs::create_dir_all(project.root.join("addons/didi/bin")).unwrap();
}

/// As the worst of tools would: with no run bit, and no hidden file.
fn unpack(project: &Project) {
    unpack_scripts(project);
    let mut unpacked = fs::File::create_new(program(project)).unwrap();
    std::io::copy(&mut fs::File::open(DIDI).unwrap(), &mut unpacked).unwrap();
}

#[test]
fn one_button_connects_an_editor_that_stays_open() {
    let project = Project::game_without_addon();
    let person = Person::at(&project);
    project.write(".cursor/rules/game.mdc", "");
    let editor = Unannounced::start(&project, editor_command(&project).env("PATH", ""));
    person.ask(json!(["describe_root", "res://menu.tscn", "Mine"]));

    unpack(&project);
    person.ask(json!(["enable_plugin", true]));
    assert_eq!(person.ask(json!(["is_showing"])), true);
    assert_eq!(project.read("addons/didi/bin/.gitignore"), "*\n");
    assert!(person.reads("press Connect").contains("Cursor"));
    person.press("Connect");
    assert!(person.reads("Cursor is set up").contains("Open the project in Cursor"));
    assert!(project.read(".cursor/mcp.json").contains("addons/didi/bin/didi"));

    let mut server = project.command(program(&project));
    server.arg("--project").arg(&project.root);
    let mut didi = Mcp::start(server).initialized();
    didi.ok("editor_launch", json!({}));
    assert_eq!(didi.get(".", "editor_description"), "Mine");
    didi.refused("scene_close", json!({}), "unsaved_changes");
    assert!(project.read(".godot/extension_list.cfg").contains("didi.gdextension"), "its games load the library too");
    person.turn_to("Dashboard");
    person.reads("Ready for an assistant");
    assert_eq!(complaints(&text(&fs::read(&editor.log).unwrap())), [""; 0]);
}

#[test]
fn a_zip_for_another_platform_is_named_and_never_run() {
    let project = Project::empty();
    let person = Person::at(&project);
    unpack_scripts(&project);
    let editor = Unannounced::start(&project, editor_command(&project).env("PATH", ""));
    person.ask(json!(["enable_plugin", true]));
    let header = |parts: &[(usize, &[u8])]| {
        let mut header = vec![0; 256];
        for (offset, bytes) in parts {
            header[*offset..][..bytes.len()].copy_from_slice(bytes);
        }
        header
    };
    let programs = [
        ("windows", "didi.exe", header(&[(0, b"MZ"), (0x3C, b"\x80"), (0x80, b"PE\0\0\x64\x86")]), "Windows (x86_64)"),
        ("macos", "didi", header(&[(0, b"\xCF\xFA\xED\xFE\x0C\0\0\x01")]), "macOS (arm64)"),
        ("linux aarch64", "didi", header(&[(0, b"\x7FELF"), (0x12, b"\xB7")]), "Linux (arm64)"),
    ];
    let here = format!("{} {}", std::env::consts::OS, std::env::consts::ARCH);
    for (_, name, content, platform) in programs.iter().filter(|(system, ..)| !here.starts_with(system)) {
        let path = format!("addons/didi/bin/{name}");
        project.write(&path, content);
        person.press("Look Again");
        assert!(person.reads(&format!("is for {platform}.")).contains("Unpack Didi's addon zip for"));
        assert_eq!(person.ask(json!(["press", "Connect"])), false);
        fs::remove_file(project.root.join(path)).unwrap();
    }
    assert_eq!(complaints(&text(&fs::read(&editor.log).unwrap())), [""; 0]);
}

#[test]
fn a_newer_program_updates_the_addon_and_the_editor_saves_before_it_restarts() {
    let project = Project::game_without_addon();
    project.set_up();
    let person = Person::at(&project);
    let build = project.read("addons/didi/bin/build-id");
    project.write("addons/didi/bin/build-id", "0.0.1+older");
    let mut editor = open_editor(&project);
    // An editor with no window says so when it saves a scene's thumbnail.
    editor.tolerate("Parameter \"t\" is null");
    person.ask(json!(["describe_root", "res://menu.tscn", "Mine"]));
    person.turn_to("Dashboard");
    person.reads("whose addon is not the one installed here");

    person.press("Update, Save and Restart");
    let status = eventually("the editor's end", || editor.process.try_wait().unwrap());
    assert!(status.success());
    assert_eq!(project.read("addons/didi/bin/build-id"), build);
    assert!(project.read("menu.tscn").contains("editor_description = \"Mine\""));
}

#[test]
fn an_open_tab_survives_newer_scripts() {
    let project = Project::empty();
    project.set_up();
    let person = Person::at(&project);
    let _editor = open_editor(&project);
    person.turn_to("Dashboard");
    person.sees_light("Server binary", "Green");

    let script = "addons/didi/tab/dashboard.gd";
    project.replace(script, "var _grid :=", "var _news := PackedStringArray([\"Renewed\"])\nvar _grid :=");
    project.replace(script, "\"Something needs a look\"", "_news[0]");
    person.ask(json!(["reload_script", format!("res://{script}")]));
    person.reads("Renewed");
}
