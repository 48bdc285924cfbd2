"""Installs and checks the clients that the arguments name, or else all of them."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import claude_code
import every_client
from clients import CLIENTS, Client
from session import Session

DIDI = Path(os.environ["DIDI"]).absolute()
INSTALLS = Path(os.environ["DIDI_CLIENTS_DIR"]).absolute()


def install(client: Client) -> Path:
    folder = INSTALLS / client.name
    manifest = folder / "node_modules" / client.package / "package.json"
    if not manifest.exists() or json.loads(manifest.read_text())["version"] != client.version:
        flags = ["--prefix", str(folder), "--silent", "--no-fund", "--no-audit", "--save-exact"]
        subprocess.run(["npm", "install", *flags, f"{client.package}@{client.version}"], check=True)
    return folder / "node_modules/.bin" / client.program


def checks_for(name: str, is_whole_run: bool) -> list[Callable[[Session], None]]:
    if name != "claude-code":
        return [*every_client.CHECKS]
    # CI names this client, and has no time for the check that starts Godot.
    return [*every_client.CHECKS, *claude_code.CHECKS] if is_whole_run else [*claude_code.CHECKS]


def main(names: list[str]) -> None:
    by_name = {client.name: client for client in CLIENTS}
    if not set(names) <= set(by_name):
        sys.exit(f"Name any of these clients, or none for all: {', '.join(by_name)}.")
    for name in names or by_name:
        client = by_name[name]
        program = install(client)
        for check in checks_for(name, is_whole_run=not names):
            with tempfile.TemporaryDirectory(prefix="didi-test-") as folder:
                check(Session(client, program, DIDI, Path(folder)))
            print(f"{name}: {check.__name__} ... ok", flush=True)


main(sys.argv[1:])
