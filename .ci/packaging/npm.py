"""The npm packages, and the entry in the MCP registry that points to them."""

from pathlib import Path

from archives import Executable, Files, Output, inside
from product import CHECKOUT, DESCRIPTION, NPM_NAME, TEMPLATES, VERSION
from product import Json, Refusal, Repository, as_json, metadata, template
from program import Program

SUFFIX = f"-{VERSION}.tgz"


def pack_platform(program: Program, repository: Repository | None, output: Output) -> None:
    target = program.target
    manifest = manifest_of(f"{NPM_NAME}-{target.platform}", repository)
    manifest["description"] = f"The Didi program for {target.platform}. Install {NPM_NAME}, which runs it."
    manifest["os"] = [target.system]
    manifest["cpu"] = [target.processor]
    if target.system == "linux":
        manifest["libc"] = ["glibc"]
    # Yarn would keep the package in a zip, from which no program can run.
    manifest["preferUnplugged"] = True
    write(manifest, program.with_licences(f"bin/{target.program}"), output)


def pack_launcher(repository: Repository | None, output: Output) -> None:
    """It depends on each platform package that is in the output folder, and so on none that is never published."""
    manifest = manifest_of(NPM_NAME, repository)
    manifest["bin"] = {"didi": "launcher.js"}
    manifest["engines"] = {"node": ">=18"}
    manifest["optionalDependencies"] = dict.fromkeys(platform_packages(output.folder), VERSION)
    if repository:
        # The MCP registry takes this as proof that the package and the entry have one owner.
        manifest["mcpName"] = repository.server_name
    readme = (TEMPLATES / "npm-readme.md").read_text("utf-8").format(name=NPM_NAME, description=DESCRIPTION)
    files: Files = {
        "launcher.js": Executable((TEMPLATES / "launcher.js").read_bytes()),
        "README.md": readme.encode(),
        "LICENSE": (CHECKOUT / "LICENSE").read_bytes(),
    }
    write(manifest, files, output)


def write_registry_entry(repository: Repository, output: Output) -> None:
    """The bundles are left out, because an entry cannot say which platform each of them is for."""
    entry = template("server.json")
    entry["name"] = repository.server_name
    entry["description"] = DESCRIPTION
    entry["version"] = VERSION
    entry["repository"] = {"url": repository.url, "source": "github"}
    entry["packages"][0] |= {"identifier": NPM_NAME, "version": VERSION}
    output.write("server.json", as_json(entry))


def platform_packages(folder: Path) -> list[str]:
    names = sorted(path.name.removesuffix(SUFFIX) for path in folder.glob(f"{NPM_NAME}-*{SUFFIX}"))
    if not names:
        raise Refusal(f"{folder} has no platform package of version {VERSION}. Put each platform's files there first.")
    return names


def manifest_of(name: str, repository: Repository | None) -> Json:
    manifest = {"name": name, **metadata(repository)}
    if repository:
        manifest["repository"] = {"type": "git", "url": f"git+{repository.url}.git"}
    return manifest


def write(manifest: Json, files: Files, output: Output) -> None:
    """The file's name and its layout are those of `npm pack`."""
    output.write_tar(manifest["name"] + SUFFIX, inside("package", {"package.json": as_json(manifest), **files}))
