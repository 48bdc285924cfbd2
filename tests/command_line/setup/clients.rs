use std::{fs, path::Path, process::Command};

use serde_json::{Value, json};

use super::write;
use crate::support::{DIDI, Mcp, Project, godot, parse, repository, stand_in, text};

const PROGRAM: &str = "./addons/didi/bin/didi";
const IN_THE_PROJECT: [&str; 8] = ["claude-code", "cursor", "vscode", "codex", "gemini", "opencode", "copilot", "zed"];

fn configure(project: &Project, client: &str, flags: &[&str]) -> super::Report {
    project.setup(&[&["--config-only", "--client", client], flags].concat())
}

fn read(file: &Path) -> Value {
    let content = fs::read_to_string(file).unwrap();
    if file.ends_with("config.toml") { toml_edit::de::from_str(&content).unwrap() } else { parse(&content) }
}

/// The command that a client in the project's folder would make of its entry.
fn command(project: &Project, entry: &Value) -> Command {
    let words = match &entry["command"] {
        Value::Array(words) => words.clone(),
        program => [std::slice::from_ref(program), entry["args"].as_array().unwrap()].concat(),
    };
    let root = project.root.to_str().unwrap();
    let mut words = words.iter().map(|word| word.as_str().unwrap().replace("${workspaceFolder}", root));
    let mut command = project.command(project.root.join(words.next().unwrap()));
    command.args(words).current_dir(&project.root);
    command
}

pub fn start(project: &Project, entry: &Value) -> Mcp {
    Mcp::start(command(project, entry)).initialized()
}

#[test]
fn each_clients_entry_starts_a_server_that_fits_it() {
    let project = Project::empty();
    configure(&project, "copilot", &[]);
    assert_eq!(project.setup(&["--client", "all"]).clients(), IN_THE_PROJECT);
    assert!(!project.claude_desktop_config().exists());
    let user_wide = ["--client", "claude-desktop", "--client", "cursor,windsurf,cline"];
    project.setup(&user_wide).says("client:cursor", "unchanged", &[]);

    for (file, servers, most, has_authoring) in [
        (project.root.join(".mcp.json"), "mcpServers", usize::MAX, true),
        (project.root.join(".cursor/mcp.json"), "mcpServers", 40, false),
        // Its own tools count too.
        (project.root.join(".vscode/mcp.json"), "servers", 128 / 2, true),
        (project.root.join(".codex/config.toml"), "mcp_servers", 128, true),
        (project.root.join(".gemini/settings.json"), "mcpServers", 128, true),
        (project.root.join(".opencode/opencode.json"), "mcp", 128, true),
        (project.root.join(".github/mcp.json"), "mcpServers", 128, true),
        (project.root.join(".zed/settings.json"), "context_servers", 128, true),
        (project.claude_desktop_config(), "mcpServers", 128, true),
        (project.outside("home/.codeium/windsurf/mcp_config.json"), "mcpServers", 100, true),
        (project.outside("home/.cline/data/settings/cline_mcp_settings.json"), "mcpServers", 128, true),
    ] {
        let mut didi = start(&project, &read(&file)[servers]["didi"]);
        let tools = didi.request("tools/list", json!({}))["result"]["tools"].take();
        let names: Vec<_> = tools.as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap()).collect();
        assert!(names.len() <= most && (!has_authoring || names.contains(&"anim_edit")), "{file:?}: {names:?}");
    }

    let before = project.everything();
    assert!(project.setup(&[]).steps.iter().all(|step| ["ok", "unchanged"].contains(&step.state.as_str())));
    assert_eq!(project.everything(), before);
    let checkup = doctor(&project);
    assert_eq!(checkup.clients().len(), 10);
    for client in checkup.clients() {
        checkup.says(&format!("client:{client}"), "ok", &["starts this server"]);
    }
}

fn doctor(project: &Project) -> super::Report {
    super::Report::of(&mut project.as_user(DIDI, &["doctor"]))
}

#[test]
fn the_manual_and_the_warning_name_every_client() {
    let project = Project::empty();
    let listed = project.as_user(DIDI, &["setup", "--list-clients"]).output().unwrap();
    let manual = fs::read_to_string(repository().join("docs/clients.md")).unwrap();
    let report = project.setup(&["--config-only"]);
    for client in parse(&text(&listed.stdout)).as_array().unwrap() {
        let name = client["name"].as_str().unwrap();
        assert!(manual.contains(&format!("| `{name}` | {} |", client["title"].as_str().unwrap())), "{name}");
        report.says("clients", "warn", &[name]);
    }
}

#[test]
fn what_git_sees_is_the_same_for_everyone() {
    let shared_files = |project: &Project| {
        let mut files = Vec::new();
        for (path, content) in project.everything() {
            let path = path.strip_prefix(&project.root).unwrap().to_owned();
            if !path.starts_with(".didi") && !path.starts_with("addons/didi/bin") {
                files.push((path, content));
            }
        }
        files
    };
    let mine = Project::empty();
    let theirs = Project::empty();
    configure(&theirs, "all", &["--godot", godot().to_str().unwrap()]).says("chosen_godot", "done", &[]);
    for project in [&mine, &theirs] {
        assert!(project.setup(&["--client", "all", "--skill"]).ok);
    }
    assert_eq!(shared_files(&mine), shared_files(&theirs));
    assert_eq!(theirs.read(".didi/.gitignore"), "*\n");

    fs::remove_dir_all(theirs.root.join("addons/didi/bin")).unwrap();
    doctor(&theirs).says("client:zed", "fail", &[PROGRAM, "didi setup"]);
    configure(&theirs, "zed", &[]).says("client:zed", "done", &["addons/didi/bin/didi", "up to date"]);
    doctor(&theirs).says("client:zed", "ok", &[]);
}

/// The doctor's report where no Godot can be found without help.
fn doctor_without_godot(project: &Project) -> super::Report {
    let mut doctor = project.as_user(DIDI, &["doctor"]);
    super::Report::of(doctor.env("GODOT_BIN", project.outside("no godot")).env_remove("GODOT_PATH"))
}

#[test]
fn an_earlier_entry_is_made_shareable_and_keeps_its_godot() {
    let project = Project::empty();
    let arguments = |folder: Value| json!(["--project", folder, "--read-only", "--assistant", "--tools", "lean"]);
    let variables = json!({ "GODOT_BIN": godot(), "MINE": "1" });
    let old = json!({ "command": DIDI, "args": arguments(json!(project.root)), "env": variables });
    project.write(".mcp.json", json!({ "mcpServers": { "didi": old } }).to_string());
    let mut old_codex = old.clone();
    old_codex["env"] = json!({ "GODOT_BIN": r"C:\Users\ana\Godot.exe" });
    old_codex["env_vars"] = json!(["MINE", { "name": "DISPLAY" }]);
    let old_codex = toml_edit::ser::to_string(&json!({ "mcp_servers": { "didi": old_codex } })).unwrap();
    project.write(".codex/config.toml", old_codex);
    assert!(start(&project, &old).ok("get_guide", json!({}))["topics"].is_array());
    doctor(&project).says("client:claude-code", "warn", &["teammate", "didi setup"]);

    project.setup(&["--config-only"]).says("client:claude-code", "done", &["Moved", ".didi/godot.json"]).says(
        "client:codex",
        "warn",
        &["not on this machine", "didi setup --godot"],
    );
    let new = json!({ "command": PROGRAM, "args": arguments(json!(".")), "env": { "MINE": "1" } });
    assert_eq!(read(&project.root.join(".mcp.json"))["mcpServers"]["didi"], new);
    let codex = read(&project.root.join(".codex/config.toml"))["mcp_servers"]["didi"].take();
    assert_eq!((&codex["command"], &codex["env"]), (&new["command"], &Value::Null));
    let listed = codex["env_vars"].as_array().unwrap();
    assert_eq!(
        listed[..4],
        [json!("MINE"), json!({ "name": "DISPLAY" }), json!("WAYLAND_DISPLAY"), json!("XAUTHORITY")]
    );
    doctor_without_godot(&project)
        .says("godot", "ok", &[godot().to_str().unwrap(), "is Godot 4."])
        .says("client:claude-code", "ok", &[])
        .says("client:codex", "ok", &[]);

    project.setup(&["--uninstall"]);
    assert!(!project.root.join(".didi/godot.json").exists());
}

#[test]
fn a_chosen_godot_counts_only_in_its_own_copy_of_the_project() {
    let project = Project::empty();
    configure(&project, "codex", &["--godot", godot().to_str().unwrap()]);
    let mut record = parse(&project.read(".didi/godot.json"));
    record["executable"] = json!("relative");
    project.write(".didi/godot.json", record.to_string());
    doctor(&project).says("client:codex", "ok", &[]);
    record["executable"] = json!(project.outside("gone"));
    project.write(".didi/godot.json", record.to_string());
    doctor(&project).says("client:codex", "warn", &["gone", "--godot"]);

    let clone = Project::empty();
    configure(&clone, "codex", &[]);
    // An archive can give its folder any time.
    record["folder"]["created"] = json!(clone.root.metadata().unwrap().created().ok());
    clone.write(".didi/godot.json", record.to_string());
    doctor(&clone).says("client:codex", "ok", &[]);
}

#[test]
fn a_godot_that_may_have_come_with_the_repository_is_not_adopted() {
    let mut project = Project::empty();
    let elsewhere = stand_in(project.outside("elsewhere/godot"), json!({}));
    let repository = project.root.clone();
    project.write(".git/HEAD", "");
    project.root.push("game");
    project.write("project.godot", "");
    let planted = stand_in(repository.join("godot"), json!({}));
    let roundabout = elsewhere.with_file_name("..").join("elsewhere").join(elsewhere.file_name().unwrap());
    for godot in [planted, roundabout] {
        let entry = json!({ "command": PROGRAM, "env": { "GODOT_BIN": godot } });
        project.write(".mcp.json", json!({ "mcpServers": { "didi": entry } }).to_string());
        configure(&project, "claude-code", &[]).says("client:claude-code", "warn", &["come with", "setup --godot"]);
        assert!(!project.root.join(".didi/godot.json").exists() && !project.read(".mcp.json").contains("GODOT_BIN"));
    }
}

#[test]
fn the_tabs_godot_is_a_fallback_that_replaces_no_choice() {
    let project = Project::empty();
    project.write("project.godot", "[application]\nconfig/features=PackedStringArray(\"4.98\")\n");
    project.write(".didi/.gitignore", "checkpoints");
    project.write("addons/didi/bin/.gitignore", "");
    let old = stand_in(project.outside("old"), json!({ "version": "4.97.stable.official" }));
    let old = old.to_str().unwrap();
    let checkup = || {
        let mut doctor = project.as_user(DIDI, &["doctor"]);
        doctor.env("GODOT_BIN", project.outside("no godot")).env_remove("GODOT_PATH");
        super::Report::of(doctor.env("PATH", project.outside("programs")))
    };
    let connect = || configure(&project, "claude-desktop", &["--for-editor", "1", "--godot", old]);

    connect().says("chosen_godot", "done", &[]);
    assert!(!fs::read_to_string(project.claude_desktop_config()).unwrap().contains("GODOT_BIN"));
    checkup().says("godot", "warn", &[old]);
    let new = stand_in(project.outside("programs/godot"), json!({ "version": "4.98.stable.official" }));
    checkup().says("godot", "ok", &["4.98"]);

    configure(&project, "none", &["--godot", new.to_str().unwrap()]);
    connect().says("chosen_godot", "unchanged", &["your choice"]);
    assert_eq!(project.read(".didi/.gitignore"), "checkpoints\n/godot.json\n");
    assert_eq!(project.read("addons/didi/bin/.gitignore"), "*\n");
}

#[test]
fn the_tab_renews_only_the_entries_of_this_project() {
    let project = Project::empty();
    configure(&project, "cursor,cline", &[]);
    write(&project.claude_desktop_config(), "{ broken");
    let theirs = json!({ "mcpServers": { "didi": { "command": DIDI, "args": ["-p", project.outside("unplugged")] } } });
    write(&project.outside("home/.codeium/windsurf/mcp_config.json"), theirs.to_string());
    let listed = parse(&text(&project.as_user(DIDI, &["setup", "--list-clients"]).output().unwrap().stdout));
    let configured = listed.as_array().unwrap().iter().filter(|client| client["configured"] == true);
    assert_eq!(configured.map(|client| &client["name"]).collect::<Vec<_>>(), ["cline", "cursor"]);
}

#[test]
fn an_entry_that_withholds_the_display_is_named_and_mended() {
    let project = Project::empty();
    configure(&project, "codex", &[]);
    project.write(".codex/config.toml", project.read(".codex/config.toml").replace("\"XAUTHORITY\", ", ""));
    doctor(&project).says("client:codex", "warn", &["display", "didi setup"]);
    configure(&project, "codex", &[]).says("client:codex", "done", &[]);
    doctor(&project).says("client:codex", "ok", &[]);
}

#[test]
#[cfg(target_os = "linux")]
fn the_engine_gets_the_desktops_variables_from_their_aliases() {
    let project = Project::empty();
    let launcher = project.outside("launcher");
    write(&launcher, "#!/bin/sh\nenv >\"$0.log\"\nexec \"$REAL_GODOT\" \"$@\"\n");
    crate::support::set_mode(&launcher, 0o755);
    let mut setup = project.as_user(DIDI, &["setup", "--config-only", "--client", "claude-desktop"]);
    assert!(super::Report::of(setup.env("DISPLAY", ":unused").env_remove("WAYLAND_DISPLAY")).ok);
    let variables = read(&project.claude_desktop_config())["mcpServers"]["didi"]["env"].take();

    let mut doctor = project.as_user(DIDI, &["doctor"]);
    doctor.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("XAUTHORITY");
    doctor.envs(variables.as_object().unwrap().iter().map(|(name, value)| (name, value.as_str().unwrap())));
    // Cline and Gemini CLI make these of a reference to a variable that is not set.
    doctor.env("DIDI_DESKTOP_WAYLAND_DISPLAY", "${env:WAYLAND_DISPLAY}").env("DIDI_DESKTOP_XAUTHORITY", "");
    super::Report::of(doctor.env("GODOT_BIN", &launcher).env("REAL_GODOT", godot())).says("godot", "ok", &[]);
    let seen = fs::read_to_string(project.outside("launcher.log")).unwrap();
    let value = |name: &str| seen.lines().find_map(|line| line.strip_prefix(name));
    assert_eq!(["DISPLAY=", "WAYLAND_DISPLAY=", "XAUTHORITY="].map(value), [Some(":unused"), None, None]);
}

#[test]
fn the_files_that_a_client_already_reads_are_the_ones_that_are_changed() {
    let project = Project::empty();
    let entry =
        r#""didi": { "type": "local", "command": ["/old/didi", /* why */ "--yolo"], "environment": { "A": "1" } }"#;
    project.write("opencode.jsonc", format!(r#"{{ "mcp": {{ {entry} }} }}"#));
    project.write("CLAUDE.md", "Mine\n");
    project.write(".rules", "Mine\n");
    project.write(".mcp.json", "{}");
    assert!(project.setup(&["--client", "opencode,zed,copilot"]).ok);
    let opencode = project.read("opencode.jsonc");
    assert!(opencode.contains(&format!(r#"["{PROGRAM}", /* why */ "--yolo", "--project", ".""#)), "{opencode}");
    assert!(opencode.contains(r#""environment": { "A": "1" }"#) && project.read(".mcp.json").contains(PROGRAM));
    for file in ["CLAUDE.md", ".rules"] {
        assert!(project.read(file).contains("BEGIN didi"), "{file}");
    }
    for file in [".opencode", "AGENTS.md", ".github"] {
        assert!(!project.root.join(file).exists(), "{file}");
    }
    project.setup(&["--uninstall"]);
    assert_eq!(project.read(".rules"), "Mine\n");

    project.write(".gemini/settings.json", "// Mine\n{ \"a\": 1, }");
    configure(&project, "gemini", &[]).says("client:gemini", "warn", &["trailing commas"]);
}

#[test]
fn with_no_client_named_those_in_sight_are_configured() {
    let project = Project::empty();
    write(&project.claude_desktop_config(), "{}");
    project.setup(&[]).says("clients", "warn", &["--client", "Claude Desktop is installed"]);

    write(&project.outside("home/.codex/config.toml"), "");
    assert_eq!(project.setup(&[]).clients(), ["codex"]);
    project.write(".vscode/settings.json", "{}");
    assert_eq!(project.setup(&[]).clients(), ["codex"]);
    project.setup(&["--uninstall"]);
    assert_eq!(project.setup(&[]).clients(), ["vscode"]);
    assert_eq!(fs::read_to_string(project.claude_desktop_config()).unwrap(), "{}");
    assert_eq!(fs::read_to_string(project.outside("home/.codex/config.toml")).unwrap(), "");
}

#[test]
fn comments_flags_and_other_servers_stay() {
    let json = "\u{feff}// Mine\r\n{\r\n\t\"servers\": {\r\n\t\t\"other\": { \"url\": \"http://localhost//x\" }, /* why */\r\n\t\t\"godot\": {\r\n\t\t\t\"command\": \"COMMAND\", // moved\r\n\t\t\t\"args\": [\"--yolo\", /* risky */ \"-p\", \"${workspaceFolder}\", \"--assistant\", \"--tools=core\",],\r\n\t\t\t\"env\": { \"A\": 1 },\r\n\t\t},\r\n\t},\r\n}";
    let toml = "\u{feff}# Mine\r\nmodel = 'x'\r\n\r\n[mcp_servers.didi] # here\r\ncommand = \"COMMAND\" # moved\r\nargs = [\r\n  '--tools', 'full', # all\r\n  '--assistant', '--project', \"PROJECT\",\r\n]\r\n\r\n[mcp_servers.other]\r\nurl = 'y'\r\n";
    let project = Project::empty();
    for (client, file, content, folder) in
        [("vscode", ".vscode/mcp.json", json, "${workspaceFolder}"), ("codex", ".codex/config.toml", toml, ".")]
    {
        project.write(file, content.replace("COMMAND", "C:/old/didi.exe").replace("PROJECT", "/old"));
        assert_eq!(configure(&project, client, &[]).states(), "done");
        let expected = content.replace("COMMAND", &format!("{folder}/addons/didi/bin/didi")).replace("PROJECT", ".");
        let written = project.read(file);
        let kept: String = written.split_inclusive('\n').filter(|line| !line.starts_with("env_vars")).collect();
        assert_eq!(kept, expected);
        assert_eq!(configure(&project, client, &[]).states(), "unchanged");
    }
    assert!(!project.root.join("addons/didi/plugin.cfg").exists() && !project.root.join("AGENTS.md").exists());
}

#[test]
fn the_servers_flags_go_into_the_entry_and_wrong_ones_do_not() {
    let project = Project::empty();
    let arguments = || parse(&project.read(".cursor/mcp.json"))["mcpServers"]["didi"]["args"].take();
    configure(&project, "cursor", &["--read-only"]);
    configure(&project, "cursor", &["--tools", "core"]);
    let expected = json!(["--project", "${workspaceFolder}", "--read-only", "--assistant", "--tools", "core"]);
    assert_eq!(arguments(), expected);
    configure(&project, "cursor", &["--auto-editor"]).says("client:cursor", "fail", &["--read-only", "--auto-editor"]);
    for wrong in [&["--toolsets", "debgu"][..], &["--headless"], &["--timeout", "0"], &["--client", "vim"]] {
        assert_eq!(project.as_user(DIDI, &["setup"]).args(wrong).output().unwrap().status.code(), Some(2));
    }
    assert_eq!(arguments(), expected);
}

#[test]
fn an_entry_that_the_user_made_work_is_left_alone() {
    let project = Project::empty();
    configure(&project, "claude-code", &[]);
    for entry in [
        json!({ "command": "didi", "args": ["-p", ".", "--tools", "lean", "--assistant"] }),
        json!({ "command": "didi", "args": ["--find-project", "--tools", "lean", "--assistant"] }),
        json!({ "command": "wsl", "args": ["didi", "-p", "/mnt/c/game"] }),
        json!({ "type": "http", "url": "http://127.0.0.1:6070/mcp" }),
    ] {
        project.write(".mcp.json", json!({ "mcpServers": { "didi": entry } }).to_string());
        let mut setup = project.as_user(DIDI, &["setup", "--config-only"]);
        let report = super::Report::of(setup.env("PATH", std::path::absolute(DIDI).unwrap().parent().unwrap()));
        report.says("client:claude-code", "unchanged", &[]);
    }
}

#[test]
fn a_config_that_cannot_be_understood_is_named_and_keeps_no_other_from_being_written() {
    let project = Project::empty();
    for (client, file, content, cause) in [
        ("cursor", ".cursor/mcp.json", &b"{\n\"mcpServers\": {\n<<<<<<< HEAD\n"[..], "line 3"),
        ("cursor", ".cursor/mcp.json", b"{\"a\": 1\n \"b\": 2}", "comma"),
        ("cursor", ".cursor/mcp.json", b"[]", "not a JSON object"),
        ("cursor", ".cursor/mcp.json", b"{\"mcpServers\": []}", "`mcpServers` is not an object"),
        ("cursor", ".cursor/mcp.json", b"{\"mcpServers\": {\"didi\": {\"args\": \"-p .\"}}}", "its `didi` entry"),
        ("cursor", ".cursor/mcp.json", b"\xff\xfe{\0}\0", "UTF-8"),
        ("codex", ".codex/config.toml", b"a = 1\nkey = \"secret\n", "line 2"),
        ("codex", ".codex/config.toml", b"mcp_servers = 3", "not a table"),
        ("codex", ".codex/config.toml", b"[[mcp_servers.didi]]", "its `didi` entry"),
        ("codex", ".codex/config.toml", b"[mcp_servers.didi]\nenv = ['a', 'b']", "its `didi` entry"),
        ("codex", ".codex/config.toml", b"mcp_servers.didi = ['didi']", "its `didi` entry"),
    ] {
        project.write(file, content);
        let report = configure(&project, client, &["--client", "vscode"]);
        report.says(&format!("client:{client}"), "fail", &[&file.replace('/', std::path::MAIN_SEPARATOR_STR), cause]);
        assert!(!format!("{report:?}").contains("secret"));
        assert_eq!(fs::read(project.root.join(file)).unwrap(), content);
        fs::remove_file(project.root.join(".vscode/mcp.json")).unwrap();
    }
}

#[test]
fn a_path_stays_text() {
    let mut project = Project::empty();
    let awkward = if cfg!(windows) { "ゲーム 'игра' #$HOME" } else { "ゲーム \"1\" \\ 'игра' #$HOME" };
    for name in [awkward, "${HOME}"] {
        project.root = project.root.with_file_name(name);
        project.write("project.godot", "");
        assert!(configure(&project, "claude-desktop,cursor", &[]).ok);
        assert_eq!(read(&project.claude_desktop_config())["mcpServers"]["didi"]["args"][1], json!(project.root));
    }
    configure(&project, "windsurf", &[]).says("client:windsurf", "fail", &["for a variable"]);
}

#[test]
fn claude_desktop_serves_the_project_that_was_named_last() {
    let project = Project::empty();
    let other = Project::empty();
    let theirs = json!({ "mcpServers": { "didi": { "command": DIDI, "args": ["-p", other.root] } } }).to_string();
    write(&project.claude_desktop_config(), &theirs);
    assert!(project.setup(&[]).clients().is_empty() && project.setup(&["--uninstall"]).clients().is_empty());
    project.setup(&["--uninstall", "--client", "claude-desktop"]).says("client:claude-desktop", "unchanged", &[]);
    assert_eq!(fs::read_to_string(project.claude_desktop_config()).unwrap(), theirs);
    configure(&project, "claude-desktop", &[]).says("client:claude-desktop", "done", &[other.root.to_str().unwrap()]);
    assert_eq!(project.setup(&[]).clients(), ["claude-desktop"]);
}

#[test]
fn printing_shows_our_entry_alone_and_changes_nothing() {
    let project = Project::empty();
    let ours = json!({ "command": "didi", "args": ["--yolo"], "env": { "KEY": "secret" } });
    project.write(".mcp.json", json!({ "mcpServers": { "other": { "key": "secret" }, "didi": ours } }).to_string());
    let before = project.everything();
    let run = project.as_user(DIDI, &["setup", "--client", "claude-code", "--print", "--json"]).output().unwrap();
    let printed = parse(&text(&run.stdout));
    assert_eq!((&printed["client"], &printed["path"]), (&json!("claude-code"), &json!(project.root.join(".mcp.json"))));
    let arguments = json!(["--yolo", "--project", ".", "--assistant", "--tools", "full", "--toolsets", "authoring"]);
    assert_eq!(
        parse(printed["text"].as_str().unwrap()),
        json!({ "mcpServers": { "didi": { "type": "stdio", "command": PROGRAM, "args": arguments } } })
    );
    assert_eq!(project.everything(), before);
}

#[test]
fn the_guide_is_kept_between_its_markers() {
    let project = Project::empty();
    project.setup(&["--client", "codex", "--no-agent-guide"]);
    assert!(!project.root.join("AGENTS.md").exists());

    project.write("AGENTS.md", "Say BEGIN didi.\r\n<!-- BEGIN didi -->\r\nold\r\n<!-- END didi -->\r\nBelow");
    #[cfg(unix)]
    crate::support::symlink("AGENTS.md", project.root.join("CLAUDE.md")).unwrap();
    project.setup(&["--client", "all"]).says("guide", "done", &[]);
    let guide = project.read("AGENTS.md");
    assert!(guide.starts_with("Say BEGIN didi.\r\n<!-- BEGIN didi") && guide.ends_with("END didi -->\r\nBelow"));
    assert!(!guide.contains("old\r") && !guide.replace("\r\n", "").contains('\n'));
    assert_eq!(project.root.join("CLAUDE.md").is_symlink(), cfg!(unix));
    for tool in guide.split('`').skip(1).step_by(2).filter(|word| word.contains('_')) {
        let is_in = |profile| project.didi(&["tools", tool, "--tools", profile]).status.success();
        assert!(is_in("lean") || is_in("full"), "{tool}");
    }

    fs::remove_file(project.root.join("CLAUDE.md")).unwrap();
    project.write("CLAUDE.md", "@AGENTS.md\n");
    project.setup(&[]).says("guide", "unchanged", &[]);
    project.write("AGENTS.md", "<!-- BEGIN didi -->\nMy own notes\n");
    project.setup(&[]).says("guide", "fail", &["AGENTS.md", "END didi"]);
    assert_eq!(project.read("AGENTS.md"), "<!-- BEGIN didi -->\nMy own notes\n");
}
