"""How to install each client, and start it with no account, no telemetry and no updates."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

PROMPT = "Follow your script."
KEY = "the-mock-takes-any-key"
CLAUDE = "claude-sonnet-4-5"


@dataclass
class Start:
    arguments: list[str]
    variables: dict[str, str]
    # The person's own settings, by their paths in the home folder. None of them names an MCP server.
    files: dict[str, str] = field(default_factory=dict)
    # It tries these whatever its settings say. The mock turns it away.
    refused_hosts: list[str] = field(default_factory=list)


@dataclass
class Client:
    # Its name for `didi setup`.
    name: str
    package: str
    version: str
    program: str
    # What it puts before the name of each of Didi's tools.
    prefix: str
    # Takes the address of the mock model, and the repository that the person trusts.
    start: Callable[[str, Path], Start]
    # The value of `--tools` that setup gives it.
    tools: str = "lean"
    has_config_in_project: bool = True
    reads_skills_only_at_git_root: bool = False


def claude_code(model: str, repository: Path) -> Start:
    quiet = ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER"]
    quiet += ["DISABLE_ERROR_REPORTING", "DISABLE_TELEMETRY"]
    variables = {"ANTHROPIC_BASE_URL": model, "ANTHROPIC_API_KEY": KEY, "ENABLE_TOOL_SEARCH": "false"}
    arguments = ["--print", PROMPT, "--allowedTools", "mcp__didi", "Skill"]
    return Start(arguments, variables | dict.fromkeys(quiet, "1"))


def codex(model: str, repository: Path) -> Start:
    settings = f"""
        model = "mock"
        model_provider = "mock"
        check_for_update_on_startup = false
        analytics.enabled = false
        feedback.enabled = false
        features.plugins = false
        model_providers.mock = {{ name = "Mock", base_url = "{model}/v1", wire_api = "responses" }}
        projects.{json.dumps(str(repository))}.trust_level = "trusted"
    """
    approval = 'mcp_servers.didi.default_tools_approval_mode="approve"'
    return Start(["exec", "--config", approval, PROMPT], {}, {".codex/config.toml": settings})


def gemini(model: str, repository: Path) -> Start:
    settings = {
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
    }
    files = {
        ".gemini/settings.json": json.dumps(settings),
        ".gemini/trustedFolders.json": json.dumps({str(repository): "TRUST_FOLDER"}),
    }
    arguments = ["--prompt", PROMPT, "--model", "gemini-2.5-pro", "--yolo"]
    return Start(arguments, {"GOOGLE_GEMINI_BASE_URL": model, "GEMINI_API_KEY": KEY}, files)


def opencode(model: str, repository: Path) -> Start:
    settings = {"provider": {"anthropic": {"options": {"baseURL": f"{model}/v1", "apiKey": KEY}}}}
    quiet = [f"OPENCODE_DISABLE_{what}" for what in ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"]]
    # It would install its package for plugins.
    variables = {"npm_config_offline": "true", **dict.fromkeys(quiet, "1")}
    files = {".config/opencode/opencode.json": json.dumps(settings)}
    return Start(["run", "--model", f"anthropic/{CLAUDE}", PROMPT], variables, files)


def copilot(model: str, repository: Path) -> Start:
    variables = {
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_ALLOW_ALL": "true",
        "COPILOT_PROVIDER_TYPE": "anthropic",
        "COPILOT_PROVIDER_BASE_URL": model,
        "COPILOT_PROVIDER_API_KEY": KEY,
    }
    return Start(["--prompt", PROMPT, "--model", CLAUDE], variables)


def cline(model: str, repository: Path) -> Start:
    provider = {"provider": "anthropic", "apiKey": KEY, "model": CLAUDE, "baseUrl": f"{model}/v1"}
    stored = {"settings": provider, "updatedAt": "2026-01-01T00:00:00.000Z", "tokenSource": "manual"}
    providers = {"version": 1, "lastUsedProvider": "anthropic", "providers": {"anthropic": stored}}
    files = {
        ".cline/data/settings/providers.json": json.dumps(providers),
        ".cline/data/settings/global-settings.json": json.dumps({"telemetryOptOut": True}),
    }
    # A local session leaves no daemon behind.
    variables = {"CLINE_NO_AUTO_UPDATE": "1", "CLINE_TELEMETRY_DISABLED": "1", "CLINE_SESSION_BACKEND_MODE": "local"}
    return Start(["--act", "--auto-approve", "true", PROMPT], variables, files, ["data.cline.bot:443"])


CLIENTS = [
    Client("claude-code", "@anthropic-ai/claude-code", "2.1.358", "claude", "mcp__didi__", claude_code, "full"),
    Client("codex", "@openai/codex", "0.177.4", "codex", "mcp__didi.", codex),
    Client("gemini", "@google/gemini-cli", "0.72.0", "gemini", "mcp_didi_", gemini),
    Client("opencode", "opencode-ai", "1.19.5", "opencode", "didi_", opencode),
    Client("copilot", "@github/copilot", "1.0.102", "copilot", "didi-", copilot),
    Client(
        "cline", "cline", "3.0.76", "cline", "didi__", cline,
        has_config_in_project=False,
        reads_skills_only_at_git_root=True,
    ),
]
