"""The report of a run that is still going, served to this machine alone."""

import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import urlsplit

from formicary.core.checks import InputError, PathLike
from formicary.runners.replay import Replay
from formicary.runners.views import report

_MOST_FRAMES = 16
_LOOPBACK = "127.0.0.1"


class _Handler(BaseHTTPRequestHandler):
    server: Watcher

    def do_GET(self) -> None:
        target = urlsplit(self.path)
        # Without this, a web page could reach the server under a name of its own (DNS rebinding).
        if self.headers.get("Host", "").partition(":")[0] not in (_LOOPBACK, "localhost"):
            return self.send_error(HTTPStatus.FORBIDDEN)
        if target.path != "/":
            return self.send_error(HTTPStatus.NOT_FOUND)
        try:
            version, page = self.server.page()
        except InputError as error:
            return self.send_error(HTTPStatus.SERVICE_UNAVAILABLE, explain=str(error))
        unchanged = target.query == f"have={version}"
        self.send_response(HTTPStatus.NO_CONTENT if unchanged else HTTPStatus.OK)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(b"" if unchanged else page.encode())

    def log_message(self, *_: Any) -> None:
        pass


class Watcher(ThreadingHTTPServer):
    """Call `serve_forever`, and open `url`. Each new checkpoint adds a picture."""

    def __init__(self, path: PathLike, port: int) -> None:
        self._replay = Replay(path)
        self._frames: list[dict[str, Any]] = []
        self._page: tuple[str, str] | None = None
        self._drawing = threading.Lock()
        super().__init__((_LOOPBACK, port), _Handler)
        self.url = f"http://{_LOOPBACK}:{self.server_port}/"

    def page(self) -> tuple[str, str]:
        with self._drawing:
            replay = self._replay
            replay.refresh()
            version = str(replay.file.attrs["serial"])
            if self._page is None or self._page[0] != version:
                if not self._frames:
                    self._frames = report.frames(replay)
                elif replay.iterations > self._frames[-1]["iteration"]:
                    kept = self._frames[:: 1 + (len(self._frames) >= _MOST_FRAMES)]
                    self._frames = [*kept, report.frame(replay, replay.iterations)]
                self._page = version, report.render([report.section(replay, self._frames)], version=version)
            return self._page

    def server_close(self) -> None:
        super().server_close()
        self._replay.close()


def watch(path: PathLike, port: int = 0) -> Watcher:
    """A server on the loopback address; port 0 takes any that is free."""
    return Watcher(path, port)
