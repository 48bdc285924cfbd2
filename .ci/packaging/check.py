"""Tries each file of a release as its user would: outside the checkout, in a new home folder, with no Rust on PATH."""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from checks import bundle, downloads, launcher, npx, plugin
from checks.user import Release, User
from target import Target

Check = Callable[[User], None]

QUICK: list[Check] = [
    downloads.each_file_has_its_checksum,
    downloads.the_addon_zip_is_laid_out_for_the_asset_library,
    bundle.the_bundle_is_valid_and_lists_its_tools,
    plugin.the_plugin_is_valid,
    launcher.the_launcher_passes_on_streams_and_exit_codes,
    launcher.the_launcher_names_the_fix_for_a_broken_install,
]
SLOW: list[Check] = [
    downloads.the_addon_zip_leads_to_a_live_answer,
    downloads.the_archive_is_whole_and_leads_to_a_live_answer,
    bundle.the_bundle_answers_live,
    bundle.the_manifests_have_the_flags_that_setup_writes,
    plugin.claude_code_installs_the_plugin_and_gets_a_live_answer,
    plugin.the_plugin_does_nothing_outside_a_project,
    npx.npx_sets_a_project_up,
    npx.the_packed_files_install_without_a_registry,
    npx.the_registry_entry_starts_a_server_that_answers_live,
]
ON_UNIX: list[Check] = [
    launcher.the_launcher_names_the_fix_for_a_lost_run_bit,
    launcher.signals_pass_through_the_launcher,
    npx.the_server_ends_with_npx,
]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog=".ci/release-check", description=__doc__)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--binary", type=Path, metavar="FILE", help="pack this `didi` in a temporary folder first")
    source.add_argument("--dist", type=Path, metavar="DIR", help="try the files that .ci/release has written there")
    parser.add_argument("--quick", action="store_true", help="only the checks that need no Godot and no npm")
    parser.add_argument("--schema", type=Path, metavar="FILE", help="the MCP registry's schema of server.json")
    parser.add_argument("filter", nargs="?", default="", help="only the checks that have this in their names")
    return parser.parse_args()


def pack(binary: Path, folder: Path) -> None:
    command = [sys.executable, "-B", str(Path(__file__).with_name("release.py")), "--binary", str(binary)]
    command += ["--out", str(folder), "--compression", "0", "--repository", "example/didi"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def choose(arguments: argparse.Namespace) -> list[Check]:
    checks = list(QUICK)
    if arguments.schema:
        checks.append(npx.the_registry_entry_is_valid)
    else:
        print("No --schema: server.json is not validated.")
    if not arguments.quick:
        checks += SLOW if sys.platform == "win32" else SLOW + ON_UNIX
    return [check for check in checks if arguments.filter in check.__name__]


def main() -> None:
    arguments = parse_arguments()
    checks = choose(arguments)
    if not checks:
        sys.exit(f"No check has `{arguments.filter}` in its name.")
    with tempfile.TemporaryDirectory(prefix="didi-dist-") as packed:
        if arguments.binary:
            pack(arguments.binary, Path(packed))
        schema = arguments.schema and arguments.schema.resolve()
        release = Release(Path(arguments.dist or packed).resolve(), Target.host(), schema)
        for check in checks:
            print(check.__name__, "...", end=" ", flush=True)
            started = time.monotonic()
            with tempfile.TemporaryDirectory(prefix="didi-", ignore_cleanup_errors=True) as folder:
                check(User(release, Path(folder).resolve()))
            print(f"ok ({time.monotonic() - started:.1f} s)")


if __name__ == "__main__":
    main()
