use std::{fs, process::Command};

use crate::support::{Project, complaints, godot, text};

const ADDON_ONLY: &[&str] = &["--client", "none"];

#[test]
fn setup_changes_only_what_is_missing() {
    let project = Project::empty();
    let settings = "; mine\r\nconfig_version=5\r\n\r\n[editor_plugins]\r\n\r\nenabled=PackedStringArray(\"res://addons/x/plugin.cfg\")\r\n";
    project.write("project.godot", settings);
    assert_eq!(project.setup(ADDON_ONLY).states(), "ok done done done");
    assert_eq!(project.read("project.godot"), settings.replace("cfg\")", "cfg\", \"res://addons/didi/plugin.cfg\")"));
    assert!(
        project.command(project.root.join("addons/didi/bin/didi")).arg("--version").output().unwrap().status.success()
    );
    project.write("addons/didi/plugin.gd", project.read("addons/didi/plugin.gd").replace('\n', "\r\n"));
    assert_eq!(project.setup(ADDON_ONLY).states(), "ok unchanged unchanged unchanged");
    fs::remove_dir_all(project.root.join("addons/didi/bin")).unwrap();
    assert_eq!(project.setup(ADDON_ONLY).states(), "ok done unchanged unchanged");
}

#[test]
fn git_sees_neither_the_library_nor_the_state() {
    let project = Project::empty();
    project.setup(ADDON_ONLY);
    assert!(project.didi(&["checkpoint", "take"]).status.success());
    let git = |arguments: &[&str]| {
        text(&project.command("git").current_dir(&project.root).args(arguments).output().unwrap().stdout)
    };
    git(&["init"]);
    let seen = git(&["status", "--porcelain", "--untracked-files=all"]);
    assert!(seen.contains("addons/didi/plugin.cfg") && !seen.contains("/bin/") && !seen.contains(".didi/"), "{seen}");
}

#[test]
fn another_programs_or_a_newer_addon_is_replaced_only_on_request_and_kept() {
    for (plugin, named) in [
        ("[plugin]\nversion=\"2.1\"", "C++ Didi"),
        ("[plugin]\nversion=\"99.0.0\"\nimplementation=\"rust\"", "newer Didi 99.0.0"),
    ] {
        let project = Project::empty();
        project.write("addons/didi/plugin.cfg", plugin);
        project.setup(&[]).says("addon", "fail", &[named, "--replace-addon"]).says("plugin", "skipped", &[]);
        project.setup(&["--uninstall"]).says("addon", "fail", &[named]);
        project.setup(&["--replace-addon"]).says("addon", "done", &[named]).says("plugin", "done", &[]);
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
        let before = project.everything();
        project.setup(&["--client", "all"]).says("project", "fail", &[cause]).says("client:cursor", "skipped", &[]);
        assert_eq!(project.everything(), before);
    }
}

#[cfg(unix)]
#[test]
fn a_read_only_project_is_refused_and_intact() {
    use std::os::unix::{fs::MetadataExt, process::CommandExt};

    use crate::support::set_mode;

    const NOBODY: u32 = 65534;
    let project = Project::empty();
    // A copy, since another user may not be let into the target folder.
    let didi = project.install_didi();
    let before = project.everything();
    set_mode(project.outside(""), 0o755);
    set_mode(&project.root, 0o555);
    for (flags, step) in [(&[][..], "addon"), (&["--config-only"], "client:cursor")] {
        let mut setup = project.as_user(&didi, &["setup", "--client", "cursor"]);
        if project.root.metadata().unwrap().uid() == 0 {
            setup.uid(NOBODY).gid(NOBODY);
        }
        super::Report::of(setup.args(flags)).says(step, "fail", &["Cannot write", "my gäme", "Permission denied"]);
    }
    set_mode(&project.root, 0o755);
    assert_eq!(project.everything(), before);
}

/// As Perforce leaves a file that is not checked out. A rename would get past that.
#[test]
fn read_only_settings_are_not_replaced() {
    let project = Project::empty();
    let settings = project.root.join("project.godot");
    let mut permissions = settings.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(settings, permissions).unwrap();
    project.setup(ADDON_ONLY).says("plugin", "fail", &["project.godot is read-only"]);
    assert_eq!(project.read("project.godot"), "config_version=5\n");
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
