"""An npm registry on loopback, which has the packages of one folder."""

import json
import tarfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from product import Json, as_json

from .user import User


class Registry(ThreadingHTTPServer):
    def __init__(self, folder: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages: dict[str, bytes] = {}
        for tarball in folder.glob("*.tgz"):
            self.publish(tarball)

    def publish(self, tarball: Path) -> None:
        manifest = manifest_of(tarball) | {"dist": {"tarball": f"{self.url}/{tarball.name}"}}
        version = manifest["version"]
        listing = {"name": manifest["name"], "dist-tags": {"latest": version}, "versions": {version: manifest}}
        self.pages["/" + manifest["name"]] = as_json(listing)
        self.pages["/" + tarball.name] = tarball.read_bytes()


class Handler(BaseHTTPRequestHandler):
    server: Registry

    def do_GET(self) -> None:
        page = self.server.pages.get(self.path)
        if page is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(page)))
        self.end_headers()
        self.wfile.write(page)

    def log_message(self, format: str, *args: Any) -> None:
        """Keeps the requests out of the check's output."""


@contextmanager
def registry_for(user: User) -> Iterator[None]:
    """The user's npm takes its packages from the release."""
    with Registry(user.release.folder) as registry:
        threading.Thread(target=registry.serve_forever, daemon=True).start()
        user.environment["npm_config_registry"] = registry.url
        yield
        registry.shutdown()


def manifest_of(tarball: Path) -> Json:
    with tarfile.open(tarball) as archive:
        file = archive.extractfile("package/package.json")
        assert file
        manifest: Json = json.load(file)
        return manifest
