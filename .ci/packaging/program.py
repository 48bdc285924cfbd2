"""The built program, which each package for a platform carries."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import licences
from archives import Executable, Files, inside
from product import CHECKOUT, VERSION, Refusal
from target import Target, platform_of

ADDON = CHECKOUT / "didi-godot/addon"


@dataclass(frozen=True)
class Program:
    target: Target
    file: Executable
    own_licence: bytes
    other_licences: Files

    @staticmethod
    def read(path: Path, target: Target) -> "Program":
        content = path.read_bytes()
        platform = platform_of(content)
        if platform is None:
            raise Refusal(f"{path} is not a program. Give --binary a built `didi`.")
        if platform != target.platform:
            raise Refusal(f"{path} is for {platform}, not for {target.triple}. Name its target with --target.")
        # A program for another system cannot be asked for its version, but it has this file inside.
        if (ADDON / "plugin.cfg").read_bytes() not in content:
            raise Refusal(f"{path} does not carry the addon of Didi {VERSION}. Build it from this checkout.")
        return Program(target, Executable(content), (CHECKOUT / "LICENSE").read_bytes(), licences.third_party(target))

    @property
    def release_name(self) -> str:
        return f"{VERSION}-{self.target.triple}"

    def with_licences(self, path: str) -> Files:
        """The program at this path, and the licences at the top."""
        return {path: self.file, "LICENSE": self.own_licence, **inside("licences", self.other_licences)}


def build(target: Target) -> Path:
    environment = dict(os.environ)
    # This makes the program faster and smaller, and takes too long for those who build it themselves.
    environment["CARGO_PROFILE_RELEASE_OPT_LEVEL"] = "3"
    environment["CARGO_PROFILE_RELEASE_LTO"] = "true"
    environment["CARGO_PROFILE_RELEASE_CODEGEN_UNITS"] = "1"
    # Windows does not come with Visual C++'s runtime.
    if target.triple.endswith("-msvc"):
        environment["RUSTFLAGS"] = environment.get("RUSTFLAGS", "") + " -C target-feature=+crt-static"
    command = ["cargo", "build", "--release", "--locked", "--package", "didi-cli"]
    subprocess.run(command, cwd=CHECKOUT, env=environment, check=True)
    return CHECKOUT / environment.get("CARGO_TARGET_DIR", "target") / "release" / target.program
