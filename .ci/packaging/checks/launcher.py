"""The npm launcher, unpacked as npm would, and run with Node alone."""

import json
import shutil
import signal
import sys
import threading
from pathlib import Path

from product import NPM_NAME

from .client import Client, connect
from .user import Command, User

ENDING_SECONDS = 10


def the_launcher_passes_on_streams_and_exit_codes(user: User) -> None:
    launcher = install_launcher(user)
    program = install_program(user)
    project = user.plain_project()
    call = ["call", "script_reflect_class", "-", "--alone", "--project", str(project)]
    for input, code in [('{"class_name": "Tïmer"}', 0), ("{}", 1), ("not JSON", 2)]:
        direct = user.run([program, *call], input=input)
        launched = user.run([*launcher, *call], input=input)
        assert direct.returncode == code, direct
        assert (launched.returncode, launched.stdout, launched.stderr) == (code, direct.stdout, direct.stderr), launched


def the_launcher_names_the_fix_for_a_broken_install(user: User) -> None:
    launcher = install_launcher(user)
    assert "--include=optional" in refusal(user, launcher)

    other_processor = user.folder / "riscv.js"
    other_processor.write_text('Object.defineProperty(process, "arch", { value: "riscv64" });')
    message = refusal(user, ["node", "--require", other_processor, *launcher[1:]])
    assert "riscv64" in message and user.release.target.platform in message and "cargo install" in message, message


def the_launcher_names_the_fix_for_a_lost_run_bit(user: User) -> None:
    launcher = install_launcher(user)
    install_program(user).chmod(0o644)
    _, fix = refusal(user, launcher).split("Run: ")
    user.output_of(["sh", "-c", fix])
    user.output_of([*launcher, "--version"])


def signals_pass_through_the_launcher(user: User) -> None:
    assert sys.platform != "win32"
    launcher = install_launcher(user)
    install_program(user)
    server = [*launcher, "--project", user.plain_project()]
    # The server ends in good order at the first two, and dies of the third. The last one hits only the launcher.
    endings = {signal.SIGTERM: 0, signal.SIGINT: 0, signal.SIGHUP: -signal.SIGHUP, signal.SIGKILL: -signal.SIGKILL}
    for sent, code in endings.items():
        with connect(user, server) as client:
            client.process.send_signal(sent)
            assert_server_ends(client)
        assert client.process.returncode == code, (sent, client.process.returncode)


def assert_server_ends(client: Client) -> None:
    """Its input stays open. Its output closes only when every process that has it has ended."""
    assert client.process.stdin and client.process.stdout
    reader = threading.Thread(target=client.process.stdout.read, daemon=True)
    reader.start()
    reader.join(ENDING_SECONDS)
    if reader.is_alive():
        client.process.stdin.close()
        raise AssertionError("The server outlived what started it.")


def refusal(user: User, launcher: Command) -> str:
    run = user.run([*launcher, "--version"])
    assert run.returncode == 2 and not run.stdout and run.stderr.startswith("Didi startup refused: "), run
    return run.stderr


def install_launcher(user: User) -> Command:
    folder = unpack(user, NPM_NAME)
    manifest = json.loads((folder / "package.json").read_text("utf-8"))
    assert "scripts" not in manifest
    return ["node", folder / manifest["bin"]["didi"]]


def install_program(user: User) -> Path:
    target = user.release.target
    return unpack(user, f"{NPM_NAME}-{target.platform}") / "bin" / target.program


def unpack(user: User, name: str) -> Path:
    modules = user.folder / "node_modules"
    shutil.unpack_archive(user.release.npm_package(name), modules)
    return (modules / "package").rename(modules / name)
