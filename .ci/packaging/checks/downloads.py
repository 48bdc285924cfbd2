"""The addon zip, and the archive of the program."""

import hashlib
import shutil
import zipfile
from pathlib import Path

from product import VERSION

from .client import assert_own_program_answers_live
from .user import User

PLUGIN_ENABLED = '\n[editor_plugins]\n\nenabled=PackedStringArray("res://addons/didi/plugin.cfg")\n'


def each_file_has_its_checksum(user: User) -> None:
    files = [file for file in user.release.folder.iterdir() if file.suffix != ".sha256"]
    assert files
    for file in files:
        assert verified_names(file.with_name(f"{file.name}.sha256")) == [file.name]


def the_addon_zip_is_laid_out_for_the_asset_library(user: User) -> None:
    with zipfile.ZipFile(user.release.file("didi-addon", "zip")) as archive:
        names = archive.namelist()
        program = archive.getinfo(f"addons/didi/bin/{user.release.target.program}")
        crates = archive.read("addons/didi/bin/licences/crates.txt")
    assert [name for name in names if not name.startswith("addons/didi/")] == [".didi/"]
    assert "addons/didi/plugin.cfg" in names and "addons/didi/bin/licences/LICENSE" in names
    assert not [name for name in names if name.endswith(".gdextension")], "Godot would look for a library"
    assert program.external_attr >> 16 & 0o777 == 0o755
    assert b"==== godot-core v" in crates and b"==== tokio v" in crates


def the_addon_zip_leads_to_a_live_answer(user: User) -> None:
    project = user.plain_project()
    user.unzip(user.release.file("didi-addon", "zip"), project)
    with (project / "project.godot").open("a") as settings:
        settings.write(PLUGIN_ENABLED)
    editor = user.run([user.environment["GODOT_BIN"], "--headless", "--editor", "--quit-after", "30"], project)
    assert editor.returncode == 0 and "ERROR" not in editor.stderr, editor.stderr

    # This is what the tab's button runs.
    program = project / "addons/didi/bin" / user.release.target.program
    user.output_of([program, "setup", "--client", "claude-code"], project)
    assert_own_program_answers_live(user, project)


def the_archive_is_whole_and_leads_to_a_live_answer(user: User) -> None:
    target = user.release.target
    shutil.unpack_archive(user.release.file("didi", "zip" if target.system == "win32" else "tar.gz"), user.folder)
    unpacked = user.folder / f"didi-{VERSION}-{target.triple}"
    names = verified_names(unpacked / "SHA256SUMS")
    assert {"LICENSE", "licences/crates.txt", "docs/installing.md", "addons/didi/plugin.cfg"} <= set(names), names

    project = user.plain_project()
    user.output_of([unpacked / target.program, "setup", "--client", "none"], project)
    shutil.rmtree(unpacked)
    assert_own_program_answers_live(user, project)


def verified_names(checksums: Path) -> list[str]:
    names = []
    for line in checksums.read_text("utf-8").splitlines():
        digest, name = line.split("  ", 1)
        assert hashlib.sha256((checksums.parent / name).read_bytes()).hexdigest() == digest, name
        names.append(name)
    return names
