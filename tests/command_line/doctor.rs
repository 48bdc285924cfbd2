//! `didi doctor`, the search for Godot, and completions.

use std::{fs, io::Write};

use serde_json::json;

use crate::{
    command_line::setup::{Report, write},
    support::{DIDI, Project, godot, program, stand_in, text},
};

#[track_caller]
fn doctor(project: &Project) -> Report {
    Report::of(&mut project.as_user(DIDI, &["doctor"]))
}

#[test]
fn each_fault_of_the_addon_is_named_until_setup_mends_it() {
    let project = Project::empty();
    let before = project.everything();
    doctor(&project)
        .says("godot", "ok", &["is Godot 4."])
        .says("addon", "fail", &["not installed", "didi setup"])
        .says("plugin", "fail", &["not enabled"])
        .says("editor", "warn", &["No editor", "--launch"])
        .says("clients", "warn", &["--client"]);
    assert_eq!(project.everything(), before);

    project.setup(&["--client", "all,claude-desktop"]);
    let healthy = doctor(&project);
    let clients = healthy.clients();
    assert!(clients.contains(&"claude-desktop") && clients.contains(&"codex"), "{clients:?}");
    assert_eq!(healthy.states(), format!("ok ok ok ok ok warn{}", " ok".repeat(clients.len())));
    project.write("addons/didi/plugin.gd", "");
    doctor(&project).says("addon", "fail", &["plugin.gd is missing or has been changed"]);
    project.write("addons/didi/bin/build-id", "0.0.1+old");
    doctor(&project).says("addon", "fail", &["is build 0.0.1+old"]);
    fs::remove_dir_all(project.root.join("addons/didi/bin")).unwrap();
    doctor(&project).says("addon", "fail", &["fresh clone"]);
    project.setup(&[]);
    assert!(doctor(&project).ok);

    project.write("project.godot", "[application]\nconfig/features=PackedStringArray(\"4.99\")\n");
    doctor(&project).says("godot", "warn", &["saved by Godot 4.99"]);
    project.write("project.godot", "a=\"cut");
    doctor(&project).says("project", "fail", &["line 1"]).says("plugin", "skipped", &[]);
}

#[test]
fn an_editor_that_runs_another_build_is_named() {
    let project = Project::empty();
    project.set_up();
    let build = project.read("addons/didi/bin/build-id");
    project.write("addons/didi/bin/build-id", "0.0.1+old");
    let _editor = project.open_editor();
    project.write("addons/didi/bin/build-id", build);
    doctor(&project).says("addon", "ok", &[]).says("editor", "fail", &["runs build 0.0.1+old", "Close the editor"]);
}

#[test]
fn each_fault_of_a_config_is_named() {
    let project = Project::empty();
    let other = Project::empty();
    // An exact copy would count as this program.
    let another_didi = project.install_didi();
    fs::File::options().append(true).open(&another_didi).unwrap().write_all(b"another build").unwrap();
    project.setup(&["--config-only", "--client", "cursor"]);
    doctor(&project).says("client:cursor", "ok", &["starts this server"]);
    let lean = json!(["-p", "${workspaceFolder}", "--tools", "lean"]);
    for (entry, state, words) in [
        (json!({ "command": DIDI, "args": lean }), "warn", "paths of this machine"),
        (json!({ "command": "/gone/didi", "args": lean }), "fail", "`/gone/didi`, which the client will not find"),
        (json!({ "command": DIDI }), "fail", "names no project"),
        (json!({ "command": DIDI, "args": ["-p", other.root] }), "fail", "not this project"),
        (json!({ "command": DIDI, "args": ["-p", ".", "--yollo"] }), "fail", "--yollo"),
        (json!({ "command": DIDI, "args": ["-p", ".", "--toolsets", "debgu"] }), "fail", "debgu"),
        (json!({ "command": DIDI, "args": ["-p", "."] }), "warn", "may take only 40"),
        (json!({ "command": another_didi, "args": lean }), "warn", "another Didi"),
        (json!({ "command": DIDI, "args": lean, "disabled": true }), "warn", "switched off"),
        (json!({ "command": DIDI, "args": lean, "env": { "GODOT_BIN": "/gone" } }), "warn", "GODOT_BIN to /gone"),
        (json!(7), "fail", "its `didi` entry"),
    ] {
        project.write(".cursor/mcp.json", json!({ "mcpServers": { "didi": entry } }).to_string());
        doctor(&project).says("client:cursor", state, &[words]);
    }

    project.write(".mcp.json", "// Mine\n{}");
    project.setup(&["--config-only", "--client", "claude-code"]).says("client:claude-code", "warn", &["comments"]);
    doctor(&project).says("client:claude-code", "fail", &["comments"]);
}

#[test]
fn a_session_folder_that_cannot_work_is_named() {
    let project = Project::empty();
    let folder = project.outside("sessions");
    write(&folder, "");
    doctor(&project).says("session_folder", "fail", &["DIDI_SESSION_DIR"]);
    fs::remove_file(&folder).unwrap();
    write(&folder.join("torn.json"), "{");
    #[cfg(unix)]
    {
        crate::support::set_mode(&folder, 0o777);
        doctor(&project).says("session_folder", "fail", &["other users"]);
        crate::support::set_mode(&folder, 0o700);
    }
    doctor(&project).says("session_folder", "warn", &["torn.json"]);
}

#[test]
fn a_missing_or_old_godot_is_named() {
    let project = Project::empty();
    let old = program(project.outside("old"));
    let doctor = || Report::of(project.as_user(DIDI, &["doctor"]).env("GODOT_BIN", &old).env("PATH", ""));
    doctor().says("godot", "fail", &["not found", "Install Godot 4.5"]);
    stand_in(project.outside("old"), json!({ "version": "4.4.1.stable" }));
    doctor().says("godot", "fail", &["4.4, which is too old"]);
    let entry = json!({ "command": DIDI, "args": ["-p", "."], "env": { "GODOT_BIN": godot() } });
    project.write(".cursor/mcp.json", json!({ "mcpServers": { "didi": entry } }).to_string());
    doctor().says("godot", "ok", &["The clients are given"]);
}

#[test]
#[cfg(target_os = "linux")]
fn godot_is_found_where_people_keep_it() {
    let project = Project::empty();
    let home = project.outside("home [me]");
    // The real one may be a script that needs its own place and PATH.
    let launcher = project.outside("launcher");
    write(&launcher, "#!/bin/sh\nPATH=$REAL_PATH exec \"$REAL_GODOT\" \"$@\"\n");
    crate::support::set_mode(&launcher, 0o755);
    let put = |path: &std::path::Path| {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        crate::support::symlink(&launcher, path).unwrap();
    };
    let library = project.outside("Other Drive");
    let libraries =
        format!("\"libraryfolders\"\n{{\n\t\"1\"\n\t{{\n\t\t\"path\"\t\t\"{}\"\n\t}}\n}}\n", library.display());
    write(&home.join(".steam/steam/steamapps/libraryfolders.vdf"), libraries);
    put(&home.join("Desktop/Godot_v4.4-stable_linux.x86_64"));
    write(&home.join("Downloads/Godot_v4.9-stable_linux.x86_64.zip"), "");
    // Each is preferred to those before it.
    for (place, state) in [
        (home.join(".local/share/flatpak/exports/bin/org.godotengine.Godot"), "warn"),
        (home.join("Downloads/Godot_v4.7-beta1_linux.x86_64"), "ok"),
        (home.join("Downloads/Godot_v4.5-stable_linux.x86_64"), "ok"),
        (home.join("Downloads/Godot_v4.6-stable_mono_linux_x86_64/Godot_v4.6-stable_mono_linux.x86_64"), "ok"),
        (library.join("steamapps/common/Godot Engine/godot.x11.opt.tools.64"), "ok"),
        (home.join(".local/bin/godot"), "ok"),
        (project.outside("named/Godot_v4.6-stable_linux.x86_64"), "ok"),
    ] {
        put(&place);
        let mut doctor = project.as_user(DIDI, &["doctor"]);
        doctor.env_remove("GODOT_BIN").env("GODOT_PATH", project.outside("named")).env("HOME", &home).env("PATH", "");
        doctor.env("REAL_GODOT", godot()).env("REAL_PATH", std::env::var_os("PATH").unwrap());
        Report::of(&mut doctor).says("godot", state, &[place.to_str().unwrap()]);
    }
}

#[test]
fn bash_completes_commands_and_values() {
    let script = r#"eval "$("$0" completions bash)"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _didi didi "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD-1]}"; echo "${COMPREPLY[@]}""#;
    let project = Project::empty();
    let complete = |line: &str| {
        text(&project.command("bash").args(["-c", script, DIDI]).args(line.split(' ')).output().unwrap().stdout)
    };
    assert_eq!(complete("didi doc"), "doctor\n");
    assert_eq!(complete("didi setup --client cl"), "claude-code claude-desktop cline\n");
}
