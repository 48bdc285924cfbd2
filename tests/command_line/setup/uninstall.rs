use crate::support::Project;

#[test]
fn uninstalling_gives_back_the_project_as_it_was() {
    let project = Project::game_without_addon();
    project.write("CLAUDE.md", "\u{feff}# Rules\r\n");
    project.write(".vscode/mcp.json", "{\n  // Mine\n  \"servers\": {\n    \"other\": {}, // why\n  },\n}\n");
    project
        .write(".codex/config.toml", "# Mine\r\nmodel = 'x'\r\n\r\n[mcp_servers.other]\r\nurl = 'y'\r\n\r\n[tui]\r\n");
    let before = project.everything();
    assert!(project.setup(&["--client", "all"]).ok);
    assert_eq!(project.setup(&["--uninstall"]).states(), ["done"; 11].join(" "));
    assert_eq!(project.everything(), before);
    assert_eq!(project.setup(&["--uninstall"]).states(), ["unchanged"; 4].join(" "));
}

#[test]
fn what_the_user_made_stays() {
    let project = Project::empty();
    project.setup(&["--client", "cursor,codex"]);
    project.write(".codex/config.toml", format!("# Notes\n{}", project.read(".codex/config.toml")));
    assert_eq!(project.setup(&["--uninstall", "--client", "codex"]).states(), "done");
    assert_eq!(project.read(".codex/config.toml"), "# Notes\n");
    assert!(project.root.join(".cursor/mcp.json").exists() && project.root.join("addons/didi/plugin.cfg").exists());

    project.write("addons/didi/notes.txt", "mine");
    assert!(project.didi(&["checkpoint", "take"]).status.success());
    project.setup(&["--uninstall"]).says("addon", "done", &["but for"]).says("state", "unchanged", &["checkpoints"]);
    assert_eq!(project.read("addons/didi/notes.txt"), "mine");
    assert!(project.root.join(".didi/checkpoints").exists() && !project.root.join("addons/didi/bin").exists());
}

#[test]
fn a_project_that_was_opened_runs_cleanly_afterwards() {
    let project = Project::game_without_addon();
    project.set_up();
    project.run_godot(&["--import"]);
    assert!(project.setup(&["--uninstall"]).ok && !project.root.join("addons").exists());
    project.run_godot(&["--quit-after", "5"]);
}

#[test]
fn the_program_in_the_project_can_remove_itself() {
    let project = Project::empty();
    project.set_up();
    let own = crate::support::program(project.root.join("addons/didi/bin/didi"));
    let removal = project.as_user(own, &["setup", "--uninstall"]).output().unwrap();
    assert!(removal.status.success() && !project.root.join("addons").exists(), "{removal:?}");
}
