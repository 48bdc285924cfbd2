"""A project that `didi setup` has prepared, and a client's conversation in it."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from apis import ToolUse, Turn
from clients import Client
from mock_model import MockModel


@dataclass
class Session:
    """All of its files are in `folder`, which has a home folder of its own."""

    client: Client
    program: Path
    didi: Path
    folder: Path

    def __post_init__(self) -> None:
        self.home = self.folder / "home"
        self.repository = self.folder / "my repository"
        self.project = self.repository / "game"
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.home),
            "DIDI_SESSION_DIR": str(self.home / "sessions"),
        }
        self.home.mkdir()
        write(self.project / "project.godot", "config_version=5\n")
        git_root = self.project if self.client.reads_skills_only_at_git_root else self.repository
        subprocess.run(["git", "init", "--quiet", git_root], check=True)

    def set_up(self, *flags: str) -> None:
        command = [str(self.didi), "setup", "--project", str(self.project), "--client", self.client.name, *flags]
        run = subprocess.run(command, env=self.environment, capture_output=True, text=True)
        assert run.returncode == 0, run.stdout + run.stderr

    def converse(self, script: list[ToolUse], **variables: str) -> list[Turn]:
        """Starts the client in the project. It has no traffic except to the mock model."""
        with MockModel(script) as model:
            start = self.client.start(model.url, self.repository)
            for path, text in start.files.items():
                write(self.home / path, text)
            proxy = {"HTTP_PROXY": model.url, "HTTPS_PROXY": model.url, "NO_PROXY": "127.0.0.1"}
            environment = self.environment | proxy | {"PWD": str(self.project)} | start.variables | variables
            run = subprocess.run(
                [str(self.program), *start.arguments],
                cwd=self.project,
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=180,
            )
            model.shutdown()
        assert run.returncode == 0, run.stdout + run.stderr
        assert set(model.other_hosts) <= set(start.refused_hosts), model.other_hosts
        assert len(model.turns) == len(script) + 1, run.stdout + run.stderr
        return model.turns


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
