"""Writes archives from memory, so that their run bits do not depend on this machine's file system."""

import hashlib
import io
import stat
import tarfile
import time
import zipfile
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Executable:
    content: bytes


# The keys are paths with forward slashes. In a zip, a path that ends with a slash is a folder.
Files = dict[str, bytes | Executable]


def inside(folder: str, files: Files) -> Files:
    return {f"{folder}/{name}": file for name, file in files.items()}


def read_folder(folder: Path) -> Files:
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def content_of(file: bytes | Executable) -> bytes:
    return file.content if isinstance(file, Executable) else file


def mode_of(file: bytes | Executable) -> int:
    return 0o755 if isinstance(file, Executable) else 0o644


def checksum_line(name: str, content: bytes) -> bytes:
    """A line for `sha256sum --check`."""
    return f"{hashlib.sha256(content).hexdigest()}  {name}\n".encode()


@dataclass(frozen=True)
class Output:
    """The folder of a release. Each file gets a checksum beside it, and its path is printed."""

    folder: Path
    compression: int

    def write(self, name: str, content: bytes) -> None:
        (self.folder / name).write_bytes(content)
        (self.folder / f"{name}.sha256").write_bytes(checksum_line(name, content))
        print(self.folder / name, flush=True)

    def write_zip(self, name: str, files: Files) -> None:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for path, file in files.items():
                entry = zipfile.ZipInfo(path, time.localtime()[:6])
                mode = stat.S_IFDIR | 0o755 if entry.is_dir() else stat.S_IFREG | mode_of(file)
                entry.external_attr = mode << 16
                # Unpackers take the mode only from an entry that says it was made on Unix.
                entry.create_system = 3
                archive.writestr(entry, content_of(file), zipfile.ZIP_DEFLATED, self.compression)
        self.write(name, buffer.getvalue())

    def write_tar(self, name: str, files: Files) -> None:
        buffer = io.BytesIO()
        first_paths: dict[Executable, str] = {}
        with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=self.compression) as archive:
            for path, file in files.items():
                entry = tarfile.TarInfo(path)
                entry.mode = mode_of(file)
                entry.mtime = int(time.time())
                if isinstance(file, Executable) and first_paths.setdefault(file, path) != path:
                    # The second copy of a program takes no room.
                    entry.type = tarfile.LNKTYPE
                    entry.linkname = first_paths[file]
                    archive.addfile(entry)
                else:
                    entry.size = len(content_of(file))
                    archive.addfile(entry, io.BytesIO(content_of(file)))
        self.write(name, buffer.getvalue())
