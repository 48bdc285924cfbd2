"""The two downloads that a person unpacks: the addon zip, and the archive of the program."""

from archives import Files, Output, checksum_line, content_of, inside, read_folder
from product import CHECKOUT
from program import ADDON, Program


def pack_addon(program: Program, output: Output) -> None:
    files = addon_files(program)
    # Godot's asset library strips a zip's only top folder. A second one prevents that, and git sees no empty folder.
    files[".didi/"] = b""
    output.write_zip(f"didi-addon-{program.release_name}.zip", files)


def pack_archive(program: Program, output: Output) -> None:
    files = program.with_licences(program.target.program)
    for page in ["README.md", "CHANGELOG.md", "CONTRIBUTING.md"]:
        files[page] = (CHECKOUT / page).read_bytes()
    files |= inside("docs", read_folder(CHECKOUT / "docs"))
    files |= addon_files(program)
    files["SHA256SUMS"] = b"".join(checksum_line(name, content_of(files[name])) for name in sorted(files))

    name = f"didi-{program.release_name}"
    if program.target.system == "win32":
        output.write_zip(f"{name}.zip", inside(name, files))
    else:
        output.write_tar(f"{name}.tar.gz", inside(name, files))


def addon_files(program: Program) -> Files:
    """The library is left out. The program writes it, so a zip for another platform gives Godot nothing to load."""
    scripts = {name: file for name, file in read_folder(ADDON).items() if not name.startswith("bin/")}
    licences: Files = {".gdignore": b"", "LICENSE": program.own_licence, **program.other_licences}
    ignored_by_git: Files = {".gitignore": b"*\n", program.target.program: program.file, **inside("licences", licences)}
    return inside("addons/didi", scripts | inside("bin", ignored_by_git))
