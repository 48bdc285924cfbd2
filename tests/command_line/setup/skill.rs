//! The agent skill.

use std::fs;

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::support::{DIDI, MANIFEST, Project, parse, text};

const FOR_CLAUDE_CODE: &str = ".claude/skills/didi/SKILL.md";
const FOR_OTHERS: &str = ".agents/skills/didi/SKILL.md";

fn has_skill(project: &Project) -> [bool; 2] {
    [FOR_CLAUDE_CODE, FOR_OTHERS].map(|place| project.root.join(place).exists())
}

#[test]
fn the_skill_goes_where_each_client_looks_and_uninstall_removes_it() {
    for (client, expected) in [("claude-code", [true, false]), ("codex,cursor", [false, true]), ("none", [true, true])]
    {
        let project = Project::empty();
        project.setup(&["--client", client]);
        assert_eq!(has_skill(&project), [false, false]);
        project.setup(&["--client", client, "--skill"]).says("skill", "done", &["SKILL.md"]);
        assert_eq!(has_skill(&project), expected);
        project.setup(&["--client", client]).says("skill", "unchanged", &[]);
        project.setup(&["--uninstall"]).says("skill", "done", &["Removed"]);
        assert!(!project.root.join(".claude").exists() && !project.root.join(".agents").exists());
    }
}

#[test]
fn an_older_skill_is_renewed_and_the_users_text_is_kept() {
    let project = Project::empty();
    project.setup(&["--client", "none", "--skill"]);
    let current = project.read(FOR_OTHERS);
    assert!(current.starts_with("---\nname: didi\ndescription: "));

    let older = "An older skill.\n";
    let digest: String = Sha256::digest(older)[..8].iter().map(|byte| format!("{byte:02x}")).collect();
    let stamp = current.lines().last().unwrap().split_once("Digest: ").unwrap().0;
    project.write(FOR_OTHERS, format!("{older}\n{stamp}Digest: {digest} -->\n").replace('\n', "\r\n"));
    let edited = current.clone() + "Always run the tests.\n";
    project.write(FOR_CLAUDE_CODE, &edited);
    project.setup(&["--client", "none"]).says("skill", "warn", &[FOR_CLAUDE_CODE, "didi setup --skill"]);
    assert_eq!(project.read(FOR_OTHERS), current.replace('\n', "\r\n"));
    assert_eq!(project.read(FOR_CLAUDE_CODE), edited);

    project.write(FOR_OTHERS, "My own skill of that name.\n");
    project.setup(&["--client", "codex", "--skill"]).says("skill", "warn", &[FOR_OTHERS]);
    project.setup(&["--uninstall"]).says("skill", "warn", &[FOR_CLAUDE_CODE]);
    assert_eq!(project.read(FOR_OTHERS), "My own skill of that name.\n");
    assert_eq!(project.read(FOR_CLAUDE_CODE), edited);
}

#[test]
fn the_skills_commands_check_draw_and_play_the_example_game() {
    let project = Project::game_without_addon();
    project.setup(&["--client", "none", "--skill"]);
    let skill = project.read(FOR_OTHERS);

    let tools = MANIFEST["tools"].as_array().unwrap();
    let is_name = |word: &&str| word.contains('_') && word.chars().all(|c| c.is_ascii_lowercase() || c == '_');
    for name in skill.split('`').filter(is_name) {
        assert!(tools.iter().any(|tool| tool["name"] == name), "there is no tool {name}");
    }

    let run = |line: &str| {
        let script = format!("didi() {{ \"$0\" \"$@\"; }}; {line}");
        let run = project.command("sh").args(["-c", &script, DIDI]).current_dir(&project.root).output().unwrap();
        assert!(run.status.success(), "{line}: {run:?}");
        text(&run.stdout)
    };
    let printed = Vec::from_iter(skill.lines().filter(|line| line.starts_with("didi ")).map(|line| (line, run(line))));
    let answer_of = |tool: &str| parse(&printed.iter().find(|(line, _)| line.contains(tool)).unwrap().1);
    assert_eq!(answer_of("project_check")["ok"], true);
    assert_eq!(answer_of("runtime_step")["frame"], 30);
    assert_eq!(answer_of("eval_gdscript")["value"], json!(3));
    for picture in [".didi/look.png", ".didi/play.png"] {
        assert!(image::load_from_memory(&fs::read(project.root.join(picture)).unwrap()).unwrap().width() >= 640);
    }
    assert!(!project.has_shell_session());
}
