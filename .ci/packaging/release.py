"""Builds a release's files for one platform, and prints their paths."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

import claude
import downloads
import npm
from archives import Output
from product import CHECKOUT, Refusal, Repository
from program import Program, build
from target import Target


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog=".ci/release", description=__doc__)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--binary", type=Path, metavar="FILE", help="pack this `didi`, built from this checkout")
    source.add_argument(
        "--shared",
        action="store_true",
        help="write only the npm launcher and server.json, for the platforms that are already in the folder",
    )
    parser.add_argument("--target", metavar="TRIPLE", help="the target of --binary, if it is not this machine's")
    parser.add_argument("--out", type=Path, default=CHECKOUT / "target/dist", help="default: target/dist")
    parser.add_argument(
        "--repository",
        default=os.environ.get("GITHUB_REPOSITORY"),
        metavar="OWNER/NAME",
        help="the repository on GitHub, which server.json needs (default: $GITHUB_REPOSITORY)",
    )
    parser.add_argument("--compression", type=int, choices=range(10), default=9, metavar="0-9", help="default: 9")
    arguments = parser.parse_args()
    if arguments.target and not arguments.binary:
        parser.error("--target needs --binary: build the program for that target first")
    return arguments


def pack_platform(program: Program, repository: Repository | None, output: Output) -> None:
    downloads.pack_archive(program, output)
    downloads.pack_addon(program, output)
    claude.pack_bundle(program, repository, output)
    claude.pack_plugin(program, repository, output)
    npm.pack_platform(program, repository, output)


def pack_shared(repository: Repository | None, output: Output) -> None:
    npm.pack_launcher(repository, output)
    if repository:
        npm.write_registry_entry(repository, output)
    else:
        print("server.json is left out. To get it, pass --repository OWNER/NAME.", file=sys.stderr)


def main() -> None:
    arguments = parse_arguments()
    repository = Repository.parse(arguments.repository) if arguments.repository else None
    output = Output(arguments.out.resolve(), arguments.compression)
    if not arguments.shared:
        target = Target.parse(arguments.target) if arguments.target else Target.host()
        program = Program.read(arguments.binary or build(target), target)
        output.folder.mkdir(parents=True, exist_ok=True)
        pack_platform(program, repository, output)
    pack_shared(repository, output)


if __name__ == "__main__":
    try:
        main()
    except (Refusal, OSError, subprocess.CalledProcessError) as error:
        print(error, file=sys.stderr)
        sys.exit(2)
