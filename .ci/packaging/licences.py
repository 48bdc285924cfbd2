"""The licences of the others' work that is in the program."""

import os
import re
from pathlib import Path

from archives import Files
from product import CHECKOUT, Refusal
from target import Target, output_of

LICENCE_FILE = re.compile(r"(.*[-_.]|un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)


def third_party(target: Target) -> Files:
    rust_docs = Path(output_of("rustc", "--print", "sysroot"), "share/doc/rust")
    return {
        "godot.txt": (CHECKOUT / "didi-tools/LICENSE-GODOT").read_bytes(),
        "rust.html": (rust_docs / "COPYRIGHT-library.html").read_bytes(),
        "crates.txt": b"".join(notice(*crate.split("|")) for crate in linked_crates(target)),
    }


def linked_crates(target: Target) -> list[str]:
    """`name version|licence|repository` of each crate of another's that is in the program or the extension."""
    tree = output_of(
        *["cargo", "tree", "--locked", "--target", target.triple],
        *["--package", "didi-cli", "--package", "didi-godot", "--features", "didi-godot/entry-point"],
        *["--edges", "normal,no-proc-macro", "--prefix", "none", "--format", "{p}|{l}|{r}"],
    )
    crates = {line.removesuffix(" (*)") for line in tree.splitlines()}
    return sorted(crate for crate in crates if crate and not crate.startswith("didi-"))


def notice(crate: str, licence: str, repository: str) -> bytes:
    if not licence:
        raise Refusal(f"{crate} names no licence. Replace the crate.")
    source = source_of(crate)
    text = f"==== {crate}\nLicence: {licence}\nSource: {repository}\n\n".encode()
    files = {path.relative_to(source).as_posix(): path for path in source.rglob("*") if LICENCE_FILE.match(path.name)}
    for name, path in sorted(files.items()):
        if path.is_file():
            text += f"---- {name}\n".encode() + path.read_bytes().replace(b"\r", b"").rstrip() + b"\n\n"
    return text


def source_of(crate: str) -> Path:
    cargo_home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    for source in cargo_home.glob("registry/src/*/" + crate.replace(" v", "-")):
        return source
    raise Refusal(f"The source of {crate} is not in cargo's cache. Run `cargo fetch`.")
