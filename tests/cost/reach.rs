//! Under the flags that setup gives each client, every tool that Didi names can be called.

use std::collections::BTreeSet;

use serde_json::json;
use walkdir::WalkDir;

use crate::support::{MANIFEST, Mcp, Project, parse, repository};

const CLIENTS: &str = "claude-code,claude-desktop,cursor,vscode,codex";
const MEANS: [&str; 4] = ["enable_toolset", "tool_search", "tool_read", "tool_invoke"];

/// The flags of each client's entry, from a real setup.
fn flags_of_clients(project: &Project) -> BTreeSet<Vec<String>> {
    assert!(project.as_user(crate::support::DIDI, &["setup", "--client", CLIENTS]).output().unwrap().status.success());
    let desktop = project.claude_desktop_config();
    let configs =
        [".mcp.json", ".cursor/mcp.json", ".vscode/mcp.json", ".codex/config.toml", desktop.to_str().unwrap()];
    let flags_in = |config: &str| {
        let text = project.read(config);
        let list = &text[text.find("args").unwrap()..];
        let list = &list[list.find('[').unwrap()..=list.find(']').unwrap()];
        let arguments: Vec<String> = serde_json::from_value(parse(list)).unwrap();
        assert_eq!(arguments[0], "--project");
        arguments[2..].to_vec()
    };
    configs.into_iter().map(flags_in).collect()
}

fn listed(didi: &mut Mcp) -> BTreeSet<String> {
    let tools = didi.request("tools/list", json!({}))["result"]["tools"].take();
    tools.as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap().into()).collect()
}

/// The words of `text` that start as the name of some tool does, and that no tool has as an argument or in an answer.
fn tools_named_in(text: &str) -> BTreeSet<String> {
    let names = MANIFEST["names"]["all"].as_array().unwrap().iter().map(|name| name.as_str().unwrap());
    let names: Vec<_> = names.chain(MEANS).collect();
    let prefixes: BTreeSet<_> = names.iter().filter_map(|name| name.split_inclusive('_').next()).collect();
    let schemas = MANIFEST["tools"].to_string();
    let words: BTreeSet<_> = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').collect();
    let is_tool = |word: &&str| {
        let is_input_action = word.starts_with("ui_");
        let looks_like_one =
            !is_input_action && prefixes.iter().any(|prefix| word.starts_with(prefix)) && !word.ends_with('_');
        names.contains(word) || (looks_like_one && !schemas.contains(&format!("\"{word}\":")))
    };
    words.into_iter().filter(is_tool).map(Into::into).collect()
}

/// The tools that the source names by a literal in a remedy or a follow-up.
fn tools_in_remedies() -> BTreeSet<String> {
    let mut named = BTreeSet::new();
    let files =
        ["didi-tools/src", "didi-godot/src"].into_iter().flat_map(|folder| WalkDir::new(repository().join(folder)));
    for file in files.flatten().filter(|file| file.path().extension().is_some_and(|extension| extension == "rs")) {
        let source = std::fs::read_to_string(file.path()).unwrap();
        for call in ["Remedy::call(", "Remedy::call_with(", ".by("] {
            let arguments = source.split(call).skip(1).filter_map(|rest| rest.trim_start().strip_prefix('"'));
            named.extend(arguments.map(|rest| rest.split('"').next().unwrap().to_owned()));
        }
    }
    assert!(named.len() > 15, "{named:?}");
    named
}

fn reachable(didi: &mut Mcp, wanted: &BTreeSet<String>) -> BTreeSet<String> {
    let mut tools = listed(didi);
    if tools.contains("enable_toolset") {
        let all = MANIFEST["tools"].as_array().unwrap().iter();
        let enable = all.clone().find(|tool| tool["name"] == "enable_toolset").unwrap();
        for toolset in enable["inputSchema"]["properties"]["name"]["enum"].as_array().unwrap() {
            didi.begin("enable_toolset", json!({ "name": toolset }));
            while didi.receive().get("id").is_none() {}
        }
        tools = listed(didi);
    }
    if tools.contains("tool_invoke") {
        for name in wanted {
            let found = didi.ok("tool_search", json!({ "query": name }));
            tools.extend(found["tools"][0]["name"].as_str().map(Into::into));
        }
    }
    tools
}

#[test]
fn every_tool_that_is_named_can_be_called_in_each_client() {
    let project = Project::empty();
    for flags in flags_of_clients(&project) {
        // Only a server with this flag gives the remedy that names `project_tools_check`.
        let flags: Vec<_> = flags.iter().map(String::as_str).chain(["--project-tools"]).collect();
        assert!(flags.contains(&"--assistant"), "{flags:?}");
        let mut didi = project.serve(&flags);
        let instructions = didi.request("server/discover", json!({}))["result"]["instructions"].take();
        let instructions = instructions.as_str().unwrap();
        assert!(instructions.chars().count() <= 2000, "{} characters", instructions.chars().count());

        let mut named = tools_named_in(instructions);
        named.extend(tools_named_in(&project.read("AGENTS.md")));
        named.extend(tools_in_remedies());
        for topic in didi.ok("get_guide", json!({}))["topics"].as_array().unwrap() {
            let guide = didi.ok("get_guide", json!({ "topic": topic["topic"] }))["guide"].take();
            named.extend(tools_named_in(guide.as_str().unwrap()));
        }
        let older: Vec<_> = listed(&mut didi)
            .into_iter()
            .filter(|name| name == "get_scene_hierarchy" || name == "mutate_scene_tree")
            .collect();
        assert!(older.is_empty(), "{older:?}");
        let reachable = reachable(&mut didi, &named);
        let out_of_reach: Vec<_> = named.difference(&reachable).collect();
        assert!(out_of_reach.is_empty(), "under {flags:?}: {out_of_reach:?}");
    }
}

#[test]
fn setup_upgrades_an_entry_that_it_wrote_before() {
    let project = Project::empty();
    let old = json!(["--project", project.root, "--tools", "full", "--toolsets", "authoring"]);
    let entry = json!({ "command": crate::support::DIDI, "args": old, "timeout": 5 });
    project.write(".mcp.json", json!({ "mcpServers": { "didi": entry } }).to_string());
    assert!(project.didi(&["setup", "--client", "claude-code"]).status.success());
    let mut upgraded = entry;
    upgraded["command"] = "./addons/didi/bin/didi".into();
    upgraded["args"][1] = ".".into();
    upgraded["args"].as_array_mut().unwrap().push("--assistant".into());
    assert_eq!(parse(&project.read(".mcp.json"))["mcpServers"]["didi"], upgraded);
}

#[test]
fn a_search_is_brief_and_says_when_nothing_fits() {
    let project = Project::empty();
    let mut didi = project.serve(&["--assistant", "--tools", "lean"]);
    let found = didi.ok("tool_search", json!({ "query": "set a breakpoint" }));
    assert!(found["tools"][0]["name"] == "debug_set_breakpoints" && found.to_string().len() < 1200, "{found}");
    let both = didi.ok("tool_search", json!({ "query": "tilemap_fill; anim_edit" }));
    assert_eq!(both["tools"].as_array().unwrap().len(), 2);
    for task in
        ["order a pizza for lunch", "send an email to the publisher", "qwertyuiop", "compose orchestral symphony"]
    {
        let nothing = didi.ok("tool_search", json!({ "query": task }));
        assert!(nothing["tools"] == json!([]) && nothing["message"].is_string(), "{task}: {nothing}");
    }
}
