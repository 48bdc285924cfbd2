"""The MCP bundle. Claude Desktop itself is not run: the format's own library unpacks it and fills in the command."""

import json
from pathlib import Path

from product import Json, template

from .client import assert_answers_live, connect
from .user import TOOLS, Command, User, tool

PRINT_COMMAND = """
import { getMcpConfigForManifest } from "@anthropic-ai/mcpb";
console.log(JSON.stringify(await getMcpConfigForManifest(JSON.parse(process.argv[1]))));
"""


def the_bundle_is_valid_and_lists_its_tools(user: User) -> None:
    folder = unpack(user)
    user.output_of([tool("mcpb"), "validate", folder / "manifest.json"])
    config = command_of(user, folder, {"project": str(user.plain_project())})
    assert config["env"] == {"GODOT_BIN": ""}, "a Godot that was not chosen must count as none"
    with connect(user, [config["command"], *config["args"]]) as client:
        assert client.request("tools/list", {})["tools"]


def the_bundle_answers_live(user: User) -> None:
    folder = unpack(user)
    project = user.plain_project()
    config = command_of(user, folder, {"project": str(project), "godot": user.environment.pop("GODOT_BIN")})
    user.environment |= config["env"]
    assert_answers_live(user, [config["command"], *config["args"]])


def the_manifests_have_the_flags_that_setup_writes(user: User) -> None:
    program = unpack(user) / "server" / user.release.target.program
    project = user.plain_project()
    packed = {
        "claude-desktop": template("bundle.json")["server"]["mcp_config"]["args"],
        "claude-code": template("plugin.json")["mcpServers"]["didi"]["args"],
    }
    for client, flags in packed.items():
        config = user.output_of([program, "setup", "--client", client, "--print"], project)
        written = json.loads(config)["mcpServers"]["didi"]["args"]
        for flag in ["--tools", "--toolsets"]:
            assert flags[flags.index(flag) + 1] == written[written.index(flag) + 1], (flags, written)


def unpack(user: User) -> Path:
    folder = user.folder / "Claude Extensions"
    user.output_of([tool("mcpb"), "unpack", user.release.file("didi", "mcpb"), folder])
    return folder


def command_of(user: User, folder: Path, answers: Json) -> Json:
    """How a client starts the server, after the user has given these answers to the bundle's questions."""
    manifest = json.loads((folder / "manifest.json").read_text("utf-8"))
    options = {"manifest": manifest, "extensionPath": str(folder), "userConfig": answers, "pathSeparator": "/"}
    command: Command = ["node", "--input-type=module", "--eval", PRINT_COMMAND, json.dumps(options)]
    config: Json = json.loads(user.output_of(command, TOOLS))
    return config
