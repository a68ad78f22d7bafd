"""The viewer for a run that is still going, served to this machine alone."""

import contextlib
import json
import threading
import zlib
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from formicary.core.checks import PathLike
from formicary.runners.views import page
from formicary.runners.views.following import Follower

_LOOPBACK = "127.0.0.1"
_PRIVATE_PORTS = range(49152, 65536)


class _Handler(BaseHTTPRequestHandler):
    server: Watcher

    def do_GET(self) -> None:
        target, server = urlsplit(self.path), self.server
        # Without this, a web page could reach the server under a name of its own (DNS rebinding).
        if self.headers.get("Host", "").partition(":")[0] not in (_LOOPBACK, "localhost"):
            return self.send_error(HTTPStatus.FORBIDDEN)
        if target.path == "/":
            return self._send("text/html", server.page)
        if target.path not in ("/status", "/picture"):
            return self.send_error(HTTPStatus.NOT_FOUND)
        asked = dict(parse_qsl(target.query))
        with server.asking:
            try:
                if target.path == "/status":
                    answer = server.follower.status(asked.get("have", ""))
                else:
                    colony = int(asked["colony"]) if "colony" in asked else None
                    answer = server.follower.picture(asked["layer"], int(asked["iteration"]), colony)
            except Exception as error:  # also from a family's own scene; the page must say why
                answer = {"state": "lost", "says": f"Cannot be shown: {error}"}
        return self._send("application/json", json.dumps(answer))

    def _send(self, kind: str, text: str) -> None:
        with contextlib.suppress(ConnectionError):  # the reader has left
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", f"{kind}; charset=utf-8")
            self.send_header("Cache-Control", "no-store")
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *_: Any) -> None:
        pass


class Watcher(ThreadingHTTPServer):
    """Call `serve_forever`, and open `url`."""

    def __init__(self, path: PathLike, port: int) -> None:
        self.follower, self.asking = Follower(path), threading.Lock()
        self.page = page.render(Path(path).name, None)
        super().__init__((_LOOPBACK, port), _Handler)
        self.url = f"http://{_LOOPBACK}:{self.server_port}/"

    def server_close(self) -> None:
        super().server_close()
        with self.asking:
            self.follower.close()


def watch(path: PathLike, port: int | None = None) -> Watcher:
    """A server on the loopback address. Port 0 takes any that is free. By default the port follows from
    the file's name, so that an open page finds its server again after a restart."""
    if port is None:
        with contextlib.suppress(OSError):
            return Watcher(
                path, _PRIVATE_PORTS[zlib.crc32(bytes(Path(path).resolve())) % len(_PRIVATE_PORTS)]
            )
    return Watcher(path, port or 0)
