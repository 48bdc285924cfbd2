"""What Claude Code makes of a tool list that changes, of long texts, and of the skill."""

import json

from apis import ToolUse
from session import Session, write

ENABLE = ToolUse("mcp__didi__enable_toolset", {"name": "checkpoints"})
IN_THE_SET = ToolUse("mcp__didi__project_list_checkpoints", {})


def configure(session: Session, command: str, *arguments: str) -> None:
    config = {"mcpServers": {"didi": {"command": command, "args": arguments}}}
    write(session.project / ".mcp.json", json.dumps(config))


def an_enabled_tool_is_listed_in_the_next_turn(session: Session) -> None:
    configure(session, "sh", "-c", 'tee ../sent.jsonl | "$0" --project .', str(session.didi))
    turns = session.converse([ENABLE, IN_THE_SET])
    assert IN_THE_SET.name not in turns[0].tools
    assert IN_THE_SET.name in turns[1].tools
    assert json.loads(turns[2].results[-1])["checkpoints"] == [], turns[2].results
    methods = [json.loads(line).get("method") for line in (session.repository / "sent.jsonl").read_text().splitlines()]
    assert "subscriptions/listen" in methods and "initialize" not in methods, methods


def an_enabled_tool_is_found_by_the_clients_search(session: Session) -> None:
    configure(session, str(session.didi), "--project", ".")
    search = ToolUse("ToolSearch", {"query": f"select:{IN_THE_SET.name}"})
    turns = session.converse([search, ENABLE, search, IN_THE_SET], ENABLE_TOOL_SEARCH="true")
    assert IN_THE_SET.name not in turns[1].tools
    assert IN_THE_SET.name in turns[3].tools
    assert json.loads(turns[4].results[-1])["checkpoints"] == [], turns[4].results


def the_skill_loads_and_nothing_that_didi_says_is_cut(session: Session) -> None:
    session.set_up("--skill", "--tools", "full", "--toolsets", "all")
    turns = session.converse([ToolUse("Skill", {"skill": "didi"})])
    shown = json.dumps(turns[0].request, ensure_ascii=False)
    assert "## didi" in shown, "the instructions are missing"
    before, mark, _ = shown.partition("… [truncated]")
    assert not mark, f"Claude Code cuts a text after: {before[-200:]}"
    assert "didi --assistant call project_check" in json.dumps(turns[1].request)


CHECKS = [
    an_enabled_tool_is_listed_in_the_next_turn,
    an_enabled_tool_is_found_by_the_clients_search,
    the_skill_loads_and_nothing_that_didi_says_is_cut,
]
