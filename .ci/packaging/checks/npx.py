"""The npm packages through npm itself, and the MCP registry's entry, which starts them."""

import json
import shutil
import signal

from product import NPM_NAME, VERSION, Json

from .client import assert_answers_live, assert_own_program_answers_live, connect
from .launcher import assert_server_ends
from .registry import manifest_of, registry_for
from .user import Command, User, tool


def npx_sets_a_project_up(user: User) -> None:
    project = user.plain_project()
    cache = user.folder / "cache"
    with registry_for(user):
        user.output_of(["npx", "--yes", "--cache", cache, NPM_NAME, "setup", "--client", "claude-code"], project)
    # npm may clear its cache at any time.
    assert "_npx" not in (project / ".mcp.json").read_text("utf-8")
    shutil.rmtree(cache)
    assert_own_program_answers_live(user, project)


def the_packed_files_install_without_a_registry(user: User) -> None:
    release = user.release
    packages = [release.npm_package(NPM_NAME), release.npm_package(f"{NPM_NAME}-{release.target.platform}")]
    prefix = user.new_folder("global")
    user.output_of(["npm", "install", "--global", "--offline", "--prefix", prefix, *packages])
    command = prefix / ("didi.cmd" if release.target.system == "win32" else "bin/didi")
    assert VERSION in user.output_of([command, "--version"])


def the_server_ends_with_npx(user: User) -> None:
    project = user.plain_project()
    with registry_for(user), connect(user, ["npx", "--yes", NPM_NAME, "--project", project]) as client:
        client.process.send_signal(signal.SIGTERM)
        assert_server_ends(client)


def the_registry_entry_is_valid(user: User) -> None:
    schema = user.release.registry_schema
    assert schema and json.loads(schema.read_text("utf-8"))["$id"] == entry_of(user)["$schema"]
    # The schema has keywords of its own, such as `example`.
    options = ["--strict=false", "-c", "ajv-formats"]
    user.output_of([tool("ajv"), "validate", *options, "-s", schema, "-d", user.release.folder / "server.json"])


def the_registry_entry_starts_a_server_that_answers_live(user: User) -> None:
    entry = entry_of(user)
    [package] = entry["packages"]
    assert manifest_of(user.release.npm_package(package["identifier"]))["mcpName"] == entry["name"]

    answers = {"--project": user.plain_project()}
    command: Command = [package["runtimeHint"], "--yes", f"{package['identifier']}@{package['version']}"]
    for argument in package["packageArguments"]:
        if argument["type"] == "named":
            command += [argument["name"], argument.get("default") or answers[argument["name"]]]
        else:
            command.append(argument["value"])
    with registry_for(user):
        assert_answers_live(user, command)


def entry_of(user: User) -> Json:
    file = user.release.folder / "server.json"
    assert file.exists(), "There is no server.json. Give .ci/release a --repository."
    entry: Json = json.loads(file.read_text("utf-8"))
    return entry
