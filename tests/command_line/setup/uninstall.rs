use std::fs;

use crate::support::{Project, symlink};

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

#[test]
fn every_config_of_a_client_is_visited_and_anothers_is_left() {
    let project = Project::empty();
    let exist = || [".github/mcp.json", ".mcp.json"].map(|file| project.root.join(file).exists());
    for client in ["copilot", "claude-code"] {
        project.setup(&["--config-only", "--client", client]);
    }
    let own = project.read(".github/mcp.json");
    project.setup(&["--uninstall", "--client", "copilot"]).says("client:copilot", "warn", &["--client claude-code"]);
    assert_eq!(exist(), [false, true]);

    project.write(".github/mcp.json", own);
    assert_eq!(project.setup(&["--uninstall"]).clients(), ["claude-code", "copilot"]);
    assert_eq!(exist(), [false, false]);
}

#[test]
fn a_link_in_the_addon_is_not_written_through_and_only_the_link_is_removed() {
    for (folder, file) in [("bin", ".gitignore"), ("tab", "server.gd")] {
        let project = Project::empty();
        let target = project.outside("target");
        super::write(&target.join(file), "mine");
        let addon = project.root.join("addons").join("didi");
        fs::create_dir_all(&addon).unwrap();
        symlink(&target, addon.join(folder)).unwrap();

        project.setup(&["--client", "none"]).says("addon", "fail", &[folder, "is a link"]);
        assert_eq!(project.setup(&["--config-only", "--client", "cursor"]).ok, folder != "bin");
        assert!(project.setup(&["--uninstall"]).ok && !addon.exists());
        assert_eq!(fs::read_to_string(target.join(file)).unwrap(), "mine");
        assert_eq!(target.read_dir().unwrap().count(), 1);
    }
}
