"""What every package says of Didi: its names, its version, and where its source is."""

import json
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]

CHECKOUT = Path(__file__).resolve().parents[2]
TEMPLATES = Path(__file__).resolve().parent / "templates"

_WORKSPACE = tomllib.loads((CHECKOUT / "Cargo.toml").read_text("utf-8"))["workspace"]["package"]
VERSION: str = _WORKSPACE["version"]
LICENCE: str = _WORKSPACE["license"]
KEYWORDS: list[str] = _WORKSPACE["keywords"]

# On npm, `didi` is somebody else's package.
NPM_NAME = "didi-mcp"
AUTHOR = {"name": "The Didi contributors"}
# The MCP registry takes at most 100 characters.
DESCRIPTION = "Gives AI assistants hands and eyes in Godot: edit scenes, check scripts, look at and play the game."


class Refusal(Exception):
    """Something that the person can put right. The message says how."""


@dataclass(frozen=True)
class Repository:
    """A repository on GitHub."""

    owner: str
    name: str

    @staticmethod
    def parse(text: str) -> "Repository":
        if not re.fullmatch(r"[A-Za-z0-9-]+/[A-Za-z0-9._-]+", text):
            raise Refusal(f"`{text}` is not a repository. Write it as OWNER/NAME.")
        return Repository(*text.split("/"))

    @property
    def url(self) -> str:
        return f"https://github.com/{self.owner}/{self.name}"

    @property
    def server_name(self) -> str:
        """The MCP registry lets a GitHub account publish only under this prefix."""
        return f"io.github.{self.owner}/didi"


def metadata(repository: Repository | None) -> Json:
    """The fields that npm, a bundle and a plugin all spell the same way."""
    fields = {
        "version": VERSION,
        "description": DESCRIPTION,
        "author": AUTHOR,
        "license": LICENCE,
        "keywords": KEYWORDS,
    }
    if repository:
        fields["homepage"] = repository.url
    return fields


def template(name: str) -> Json:
    fields: Json = json.loads((TEMPLATES / name).read_text("utf-8"))
    return fields


def as_json(fields: Json) -> bytes:
    return json.dumps(fields, indent=2).encode() + b"\n"
