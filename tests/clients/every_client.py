"""What every client has to do with the config that `didi setup` writes."""

import json
import os
import re
import shlex
import subprocess
from typing import Any

from apis import Json, ToolUse
from session import Session, write

DESKTOP = {"DISPLAY": ":unused", "WAYLAND_DISPLAY": "unused", "XAUTHORITY": "/unused"}


def listed_tools(session: Session) -> dict[str, Json]:
    """The schemas that a server with the client's flags gives out."""
    client = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    requests = [{"id": 1, "method": "initialize", "params": client}, {"id": 2, "method": "tools/list"}]
    lines = "".join(json.dumps({"jsonrpc": "2.0", **request}) + "\n" for request in requests)
    flags = ["--assistant", "--tools", session.client.tools, "--toolsets", "authoring"]
    command = [str(session.didi), "--project", str(session.project), *flags]
    run = subprocess.run(command, input=lines, env=session.environment, capture_output=True, text=True, check=True)
    answer = json.loads(run.stdout.splitlines()[-1])
    return {tool["name"]: tool["inputSchema"] for tool in answer["result"]["tools"]}


def arguments(schema: Any, path: str = "") -> set[str]:
    """The path of each argument at any depth, and of each value that an argument may have."""
    if not isinstance(schema, dict):
        return set()
    found = {f"{path}={value}" for value in schema.get("enum", [])}
    for name, member in schema.get("properties", {}).items():
        found |= {f"{path}.{name}"} | arguments(member, f"{path}.{name}")
    for inner in [schema.get("items"), *schema.get("anyOf", []), *schema.get("oneOf", [])]:
        found |= arguments(inner, path)
    return found


def the_model_gets_every_tool_and_a_call_reaches_godot(session: Session) -> None:
    launcher = session.folder / "godot"
    write(launcher, f'#!/bin/sh\nenv >"$0.log"\nexec {shlex.quote(os.environ["GODOT_BIN"])} "$@"\n')
    launcher.chmod(0o755)
    write(session.project / "main.gd", "extends Node\n")
    session.set_up("--skill")
    session.set_up("--config-only", "--godot", str(launcher))
    if session.client.has_config_in_project:
        session.project = session.project.rename(session.repository / "moved")

    prefix = session.client.prefix
    first, second = session.converse([ToolUse(f"{prefix}project_check", {})], **DESKTOP)

    for name, schema in listed_tools(session).items():
        assert prefix + name in first.tools, f"{name} is not among {list(first.tools)}"
        dropped = arguments(schema) - arguments(first.tools[prefix + name])
        assert not dropped, f"{name} has lost {sorted(dropped)}"
    shown = json.dumps(first.request)
    assert "Godot, through Didi" in shown, "the guide is missing"
    # Codex gives only a skill's file, and Cline only its name.
    assert re.search(r'Check, look at and play|didi/SKILL\.md|Available skills: [^"]*\bdidi\b', shown), "the skill is missing"
    assert re.search(r'"ok\\*": ?true', json.dumps(second.results)), second.results
    seen = launcher.with_suffix(".log").read_text().splitlines()
    assert all(f"{name}={value}" in seen for name, value in DESKTOP.items()), seen


CHECKS = [the_model_gets_every_tool_and_a_call_reaches_godot]
