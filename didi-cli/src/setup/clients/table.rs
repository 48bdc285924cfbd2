//! All that differs between clients. To support another client, add a row here and a line to `docs/clients.md`.

use super::{
    Client,
    config::Format,
    environment::Passing,
    json::{Extra, Shape},
    location::{Folder, Location},
};
use crate::setup::{guide::Guide, skill};

const WORKSPACE: &str = "${workspaceFolder}";
/// A first import or an export can outlast the minute that many clients give a call.
const CALL_SECONDS: i64 = 600;
const PLAIN_JSON: &[Extra] = &[Extra::Comments, Extra::TrailingCommas, Extra::ByteOrderMark];

const UNTYPED: Shape =
    Shape { servers: "mcpServers", kind: None, has_arguments_in_command: false, variables: "env", schema: None };
const TYPED: Shape = Shape { kind: Some("stdio"), ..UNTYPED };

/// What a row has, unless it says otherwise.
const USUAL: Client = Client {
    name: "",
    title: "",
    config: Location::Project(&[]),
    format: Format::Json(UNTYPED),
    refuses: &[],
    project_folder: ".",
    variable_marks: &["${"],
    passing: Passing::Everything,
    timeout: None,
    // `lean` still reaches every tool, which `core` does not.
    tools: "lean",
    toolsets: Some("authoring"),
    tool_limit: None,
    guide: Guide::Agents,
    skill: Some(skill::FOR_OTHERS),
    signs: &[],
    homes: &[],
    next_move: "",
};

pub(super) const CLIENTS: [&Client; 11] = [
    &Client {
        name: "claude-code",
        title: "Claude Code",
        config: Location::Project(&[".mcp.json"]),
        format: Format::Json(TYPED),
        refuses: &[Extra::Comments, Extra::TrailingCommas],
        // It loads a tool's schema only when it needs it.
        tools: "full",
        guide: Guide::Own("CLAUDE.md"),
        skill: Some(skill::FOR_CLAUDE_CODE),
        signs: &[".mcp.json", ".claude", "CLAUDE.md"],
        homes: &[(Folder::Home, ".claude")],
        next_move: "Start `claude` in the project's folder, and approve the server.",
        ..USUAL
    },
    &Client {
        name: "claude-desktop",
        title: "Claude Desktop",
        config: Location::User(&[
            (Folder::Package("Claude_"), "Claude/claude_desktop_config.json"),
            (Folder::Settings, "Claude/claude_desktop_config.json"),
        ]),
        refuses: PLAIN_JSON,
        variable_marks: &[],
        passing: Passing::Copied,
        guide: Guide::None,
        skill: None,
        homes: &[(Folder::Package("Claude_"), "Claude"), (Folder::Settings, "Claude")],
        next_move: "Quit Claude Desktop and start it again.",
        ..USUAL
    },
    &Client {
        name: "cursor",
        title: "Cursor",
        config: Location::Project(&[".cursor/mcp.json"]),
        format: Format::Json(TYPED),
        project_folder: WORKSPACE,
        toolsets: None,
        tool_limit: Some(40),
        signs: &[".cursor", ".cursorrules"],
        homes: &[(Folder::Home, ".cursor")],
        next_move: "Open the project in Cursor, and switch the server on in its MCP settings.",
        ..USUAL
    },
    &Client {
        name: "vscode",
        title: "VS Code",
        config: Location::Project(&[".vscode/mcp.json"]),
        format: Format::Json(Shape { servers: "servers", ..TYPED }),
        project_folder: WORKSPACE,
        tool_limit: Some(128),
        signs: &[".vscode"],
        homes: &[(Folder::Home, ".vscode")],
        next_move: "Open the project in VS Code, and trust the server.",
        ..USUAL
    },
    &Client {
        name: "codex",
        title: "Codex",
        config: Location::Project(&[".codex/config.toml"]),
        format: Format::Toml,
        variable_marks: &[],
        passing: Passing::Listed,
        timeout: Some(("tool_timeout_sec", CALL_SECONDS)),
        signs: &[".codex"],
        homes: &[(Folder::Home, ".codex")],
        next_move: "Start `codex` in the project's folder, and trust the folder.",
        ..USUAL
    },
    &Client {
        name: "gemini",
        title: "Gemini CLI",
        config: Location::Project(&[".gemini/settings.json"]),
        refuses: &[Extra::TrailingCommas, Extra::ByteOrderMark],
        variable_marks: &["$"],
        // It takes any variable with AUTH in its name for a secret.
        passing: Passing::Referenced { opening: "${", names: &["XAUTHORITY"] },
        guide: Guide::Own("GEMINI.md"),
        signs: &[".gemini", "GEMINI.md"],
        homes: &[(Folder::Home, ".gemini")],
        next_move: "Start `gemini` in the project's folder, and trust the folder.",
        ..USUAL
    },
    &Client {
        name: "opencode",
        title: "opencode",
        config: Location::Project(&[
            ".opencode/opencode.jsonc",
            ".opencode/opencode.json",
            "opencode.jsonc",
            "opencode.json",
            // A new config is hidden, or Godot would export it with the game.
            ".opencode/opencode.json",
        ]),
        format: Format::Json(Shape {
            servers: "mcp",
            kind: Some("local"),
            has_arguments_in_command: true,
            variables: "environment",
            schema: Some("https://opencode.ai/config.json"),
        }),
        variable_marks: &["{env:", "{file:"],
        timeout: Some(("timeout", CALL_SECONDS * 1000)),
        guide: Guide::FirstOf(&["AGENTS.md", "CLAUDE.md"]),
        signs: &["opencode.json", "opencode.jsonc", ".opencode"],
        homes: &[(Folder::Home, ".config/opencode"), (Folder::Config, "opencode")],
        next_move: "Start `opencode` in the project's folder.",
        ..USUAL
    },
    &Client {
        name: "copilot",
        title: "GitHub Copilot CLI",
        // If Claude Code's config is there, it reads no other.
        config: Location::Project(&[".mcp.json", ".github/mcp.json"]),
        format: Format::Json(TYPED),
        refuses: PLAIN_JSON,
        variable_marks: &["$"],
        timeout: Some(("timeout", CALL_SECONDS * 1000)),
        guide: Guide::FirstOf(&["AGENTS.md", "CLAUDE.md"]),
        signs: &[".github/mcp.json"],
        homes: &[(Folder::Home, ".copilot")],
        next_move: "Start `copilot` in the project's folder, and trust the folder.",
        ..USUAL
    },
    &Client {
        name: "zed",
        title: "Zed",
        config: Location::Project(&[".zed/settings.json"]),
        format: Format::Json(Shape { servers: "context_servers", ..UNTYPED }),
        variable_marks: &[],
        timeout: Some(("timeout", CALL_SECONDS)),
        guide: Guide::FirstOf(&[
            ".rules",
            ".cursorrules",
            ".windsurfrules",
            ".clinerules",
            ".github/copilot-instructions.md",
            "AGENT.md",
            "AGENTS.md",
            "CLAUDE.md",
            "GEMINI.md",
        ]),
        signs: &[".zed"],
        homes: &[(Folder::Config, "zed")],
        next_move: "Open the project in Zed, and trust the folder.",
        ..USUAL
    },
    &Client {
        name: "windsurf",
        title: "Windsurf",
        // Its newer versions are named Devin Desktop.
        config: Location::User(&[
            (Folder::Config, "devin/mcp_config.json"),
            (Folder::Home, ".codeium/windsurf/mcp_config.json"),
        ]),
        tool_limit: Some(100),
        homes: &[(Folder::Config, "devin"), (Folder::Home, ".codeium/windsurf")],
        next_move: "Open the project in Windsurf, and refresh its MCP servers.",
        ..USUAL
    },
    &Client {
        name: "cline",
        title: "Cline",
        config: Location::User(&[
            (Folder::Variable("CLINE_DATA_DIR"), "settings/cline_mcp_settings.json"),
            (Folder::Variable("CLINE_DIR"), "data/settings/cline_mcp_settings.json"),
            (Folder::Home, ".cline/data/settings/cline_mcp_settings.json"),
        ]),
        refuses: PLAIN_JSON,
        passing: Passing::Referenced { opening: "${env:", names: &didi_tools::DESKTOP_VARIABLES },
        timeout: Some(("timeout", CALL_SECONDS)),
        homes: &[(Folder::Home, ".cline")],
        next_move: "Start a new task in Cline, or `cline` in the project's folder.",
        ..USUAL
    },
];
