"""The least of an MCP client."""

import json
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from product import Json

from .user import TIMEOUT_SECONDS, Command, User

HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "release-check", "version": "1"}}
# Only a running editor can answer this call.
LIVE_TOOL = "scene_open"
LIVE_ARGUMENTS = {"scene_path": "res://meadow.tscn"}


class Client:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process = process

    def request(self, method: str, params: Json) -> Json:
        assert self.process.stdin and self.process.stdout
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        print(json.dumps(message), file=self.process.stdin, flush=True)
        for line in self.process.stdout:
            response = json.loads(line)
            if "id" in response:
                assert "result" in response, response
                result: Json = response["result"]
                return result
        raise AssertionError(f"The server ended before it answered {method}.")


@contextmanager
def connect(user: User, command: Command) -> Iterator[Client]:
    with subprocess.Popen(
        user.resolve(command),
        cwd=user.folder,
        env=user.environment | {"DIDI_LOG_LEVEL": "warn"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        encoding="utf-8",
    ) as process:
        deadline = threading.Timer(TIMEOUT_SECONDS, process.kill)
        deadline.daemon = True
        deadline.start()
        client = Client(process)
        client.request("initialize", HELLO)
        yield client
    deadline.cancel()


def assert_answers_live(user: User, command: Command) -> None:
    with connect(user, command) as client:
        names = [tool["name"] for tool in client.request("tools/list", {})["tools"]]
        call: Json = {"name": LIVE_TOOL, "arguments": LIVE_ARGUMENTS}
        if LIVE_TOOL not in names:
            # The lean list reaches it through another tool.
            call = {"name": "tool_invoke", "arguments": call}
        assert call["name"] in names, names
        assert_is_live_answer(client.request("tools/call", call)["content"][0]["text"])
    assert client.process.returncode == 0, client.process.returncode


def assert_own_program_answers_live(user: User, project: Path) -> None:
    """For a project that has been set up, and so has the program in it."""
    program = project / "addons/didi/bin" / user.release.target.program
    assert_answers_live(user, [program, "--project", project, "--assistant"])


def assert_is_live_answer(text: str) -> None:
    assert json.loads(text).get("root_path", "").endswith("Meadow"), text
