"""The system and the processor that a program is built for."""

import subprocess
from dataclasses import dataclass

from product import CHECKOUT, Refusal

# Rust's words, and then Node's, which bundles use too.
SYSTEMS = {"-linux-": "linux", "-apple-darwin": "darwin", "-windows-": "win32"}
PROCESSORS = {"x86_64": "x64", "aarch64": "arm64"}

# The processors' numbers in the headers of ELF, Mach-O and PE files.
ELF_MACHINES = {0x3E: "x64", 0xB7: "arm64"}
MACH_O_MACHINES = {0x0100_0007: "x64", 0x0100_000C: "arm64"}
PE_MACHINES = {0x8664: "x64", 0xAA64: "arm64"}


@dataclass(frozen=True)
class Target:
    triple: str
    system: str
    processor: str

    @staticmethod
    def parse(triple: str) -> "Target":
        systems = [system for word, system in SYSTEMS.items() if word in triple]
        processor = PROCESSORS.get(triple.split("-")[0])
        # A program that is linked to musl cannot carry a library for the official Godot.
        if not systems or not processor or "musl" in triple:
            raise Refusal(f"Didi is not packed for `{triple}`. Name a target such as x86_64-pc-windows-msvc.")
        return Target(triple, systems[0], processor)

    @staticmethod
    def host() -> "Target":
        return Target.parse(output_of("rustc", "--print", "host-tuple"))

    @property
    def platform(self) -> str:
        return f"{self.system}-{self.processor}"

    @property
    def program(self) -> str:
        return "didi.exe" if self.system == "win32" else "didi"


def platform_of(program: bytes) -> str | None:
    """Reads a program's header, and answers in the form of `Target.platform`."""

    def number(offset: int, size: int) -> int:
        return int.from_bytes(program[offset : offset + size], "little")

    if program.startswith(b"\x7fELF"):
        return "linux-" + ELF_MACHINES.get(number(18, 2), "unknown")
    if program.startswith(b"\xcf\xfa\xed\xfe"):
        return "darwin-" + MACH_O_MACHINES.get(number(4, 4), "unknown")
    if program.startswith(b"MZ"):
        pe_header = number(0x3C, 4)
        return "win32-" + PE_MACHINES.get(number(pe_header + 4, 2), "unknown")
    return None


def output_of(*command: str) -> str:
    """Runs a Rust tool in the checkout."""
    return subprocess.run(command, cwd=CHECKOUT, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout.strip()
