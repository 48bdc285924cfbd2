"""Somebody who has a release's files, Godot and Node, and no Rust."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from product import CHECKOUT, VERSION
from target import Target

TOOLS = CHECKOUT / "target/packaging"
TIMEOUT_SECONDS = 180
# The other variables, such as npm's settings and any keys, stay behind.
INHERITED = ["GODOT_BIN", "SYSTEMROOT", "COMSPEC", "PATHEXT", "PROGRAMFILES", "TEMP", "TMP", "TMPDIR"]

SETTINGS = 'config_version=5\n\n[application]\n\nconfig/name="Plain"\n'
SCENE = '[gd_scene format=3]\n\n[node name="Meadow" type="Node2D"]\n'

Command = list[str | Path]


@dataclass(frozen=True)
class Release:
    folder: Path
    target: Target
    registry_schema: Path | None

    def file(self, prefix: str, extension: str) -> Path:
        return self.folder / f"{prefix}-{VERSION}-{self.target.triple}.{extension}"

    def npm_package(self, name: str) -> Path:
        return self.folder / f"{name}-{VERSION}.tgz"


class User:
    def __init__(self, release: Release, folder: Path) -> None:
        self.release = release
        self.folder = folder
        home = self.new_folder("home")
        self.environment = {name: os.environ[name] for name in INHERITED if name in os.environ}
        self.environment |= dict.fromkeys(["HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"], str(home))
        self.environment["DIDI_SESSION_DIR"] = str(folder / "s")
        self.environment["PATH"] = path_without("cargo", "rustc", "didi")
        self.environment["npm_config_update_notifier"] = "false"
        self.environment["npm_config_audit"] = "false"

    def new_folder(self, name: str) -> Path:
        folder = self.folder / name
        folder.mkdir()
        return folder

    def plain_project(self) -> Path:
        """A project that Didi has never seen."""
        project = self.new_folder("my gäme")
        (project / "project.godot").write_text(SETTINGS)
        (project / "meadow.tscn").write_text(SCENE)
        return project

    def unzip(self, archive: Path, folder: Path) -> None:
        self.output_of(["unzip", "-q", archive], folder)

    def resolve(self, command: Command) -> list[str]:
        """Windows would not find `npx.cmd` by the name `npx`."""
        program = shutil.which(str(command[0]), path=self.environment["PATH"]) or command[0]
        return [str(word) for word in [program, *command[1:]]]

    def run(self, command: Command, folder: Path | None = None, input: str = "") -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            self.resolve(command),
            cwd=folder or self.folder,
            env=self.environment,
            input=input,
            capture_output=True,
            encoding="utf-8",
            timeout=TIMEOUT_SECONDS,
        )

    def output_of(self, command: Command, folder: Path | None = None) -> str:
        """Runs a command that has to succeed."""
        run = self.run(command, folder)
        assert run.returncode == 0, f"{command} ended with {run.returncode}:\n{run.stdout}{run.stderr}"
        return run.stdout


def tool(name: str) -> Path:
    """A program of the packages in `package.json`."""
    return TOOLS / "node_modules/.bin" / (f"{name}.cmd" if os.name == "nt" else name)


def path_without(*programs: str) -> str:
    folders = os.environ["PATH"].split(os.pathsep)
    kept = [folder for folder in folders if not any(shutil.which(program, path=folder) for program in programs)]
    return os.pathsep.join(kept)
