"""The plugin, in the real Claude Code, with a mock model on loopback."""

import json
from pathlib import Path

from apis import ToolUse, Turn
from mock_model import MockModel

from product import CHECKOUT, VERSION

from .client import LIVE_ARGUMENTS, LIVE_TOOL, assert_is_live_answer
from .user import User, tool

SERVER = "mcp__plugin_didi_didi"
QUIET = ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY"]


def the_plugin_is_valid(user: User) -> None:
    folder = unpack(user)
    for manifest in ["plugin.json", "marketplace.json"]:
        claude(user, "plugin", "validate", "--strict", folder / ".claude-plugin" / manifest)
    assert (folder / "skills/didi/SKILL.md").read_bytes() == (CHECKOUT / "didi-cli/src/setup/skill.md").read_bytes()


def claude_code_installs_the_plugin_and_gets_a_live_answer(user: User) -> None:
    install(user)
    script = [
        ToolUse(f"{SERVER}__{LIVE_TOOL}", LIVE_ARGUMENTS),
        ToolUse("Skill", {"skill": "didi:didi"}),
        ToolUse("Bash", {"command": "didi --version"}),
    ]
    turns = converse(user, user.plain_project(), script)
    live_answer, _, version = texts_of(turns[-1])
    assert_is_live_answer(live_answer)
    assert "didi --assistant call project_check" in json.dumps(turns[-1].request), "the skill did not load"
    assert VERSION in version, version

    claude(user, "plugin", "marketplace", "remove", "didi")
    plugins = claude(user, "plugin", "list")
    assert "didi@didi" not in plugins, plugins


def the_plugin_does_nothing_outside_a_project(user: User) -> None:
    install(user)
    empty = user.new_folder("empty")
    website = user.new_folder("website")
    (website / "index.html").touch()
    for folder in [empty, website]:
        before = list(folder.iterdir())
        # A model that follows the skill anyway is refused.
        turns = converse(user, folder, [ToolUse("Bash", {"command": "didi --assistant call editor_launch"})])
        assert not [name for name in turns[0].tools if name.startswith(SERVER)], turns[0].tools.keys()
        assert "--project" in texts_of(turns[1])[0], turns[1].results
        assert list(folder.iterdir()) == before, list(folder.iterdir())


def texts_of(turn: Turn) -> list[str]:
    """A tool's result is a text, or a list of blocks that starts with one."""
    return [result if isinstance(result, str) else result[0]["text"] for result in turn.results]


def unpack(user: User) -> Path:
    user.unzip(user.release.file("didi-claude-plugin", "zip"), user.folder)
    return user.folder / "didi-claude-plugin"


def install(user: User) -> None:
    claude(user, "plugin", "marketplace", "add", unpack(user))
    claude(user, "plugin", "install", "didi@didi")


def claude(user: User, *arguments: str | Path, folder: Path | None = None) -> str:
    user.environment |= dict.fromkeys(QUIET, "1")
    return user.output_of([tool("claude"), *arguments], folder)


def converse(user: User, folder: Path, script: list[ToolUse]) -> list[Turn]:
    with MockModel(script) as model:
        user.environment |= dict.fromkeys(["ANTHROPIC_BASE_URL", "HTTP_PROXY", "HTTPS_PROXY"], model.url)
        user.environment |= {"NO_PROXY": "127.0.0.1", "ANTHROPIC_API_KEY": "any", "ENABLE_TOOL_SEARCH": "false"}
        allowed = [SERVER, "Skill", "Bash(didi:*)"]
        options = ["--output-format", "stream-json", "--verbose", "--allowedTools", *allowed]
        output = claude(user, "--print", "Follow your script.", *options, folder=folder)
        model.shutdown()
    start = next(event for event in map(json.loads, output.splitlines()) if event.get("subtype") == "init")
    assert [server["status"] for server in start["mcp_servers"]] == ["connected"], start["mcp_servers"]
    assert not model.other_hosts, model.other_hosts
    assert len(model.turns) == len(script) + 1, len(model.turns)
    return model.turns
