"""The viewer for a run that is still going, served to this machine alone."""

import contextlib
import json
import threading
import time
import zlib
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from formicary.core.checks import InputError, PathLike
from formicary.runners.replay import Replay
from formicary.runners.store.locking import is_being_written
from formicary.runners.store.reader import OtherRun
from formicary.runners.views import layers, moments, page
from formicary.runners.views.layers import OF_SYNCS, Moment
from formicary.runners.views.packing import Packer

_LOOPBACK = "127.0.0.1"
_PRIVATE_PORTS = range(49152, 65536)
_EARLY_MOMENTS = 24


class Follower:
    """It tells the page of whichever run is under a name now, and draws only what is asked for."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self._replay = None if is_being_written(self.path) else Replay(path)
        self._moment: Moment | None = None
        self._early: list[int] | None = None

    def close(self) -> None:
        if self._replay:
            self._replay.close()
        self._replay = self._moment = self._early = None

    def _current(self) -> Replay:
        try:
            if self._replay:
                self._replay.refresh()
        except OtherRun:
            self.close()
        self._replay = self._replay or Replay(self.path)
        return self._replay

    def status(self, have: str = "") -> dict[str, Any]:
        """With the run's description, unless the page has this version of it."""
        alive = is_being_written(self.path)  # asked first, or a run that ends meanwhile would look dead
        try:
            replay = self._current()
        except InputError as error:
            return (
                {"state": "going", "says": "Going: it is setting up."}
                if alive
                else {"state": "lost", "says": f"Lost: {error}"}
            )
        stopped, advice = replay.file.attrs["stopped"], f"Go on with: formicary resume {self.path}"
        if alive:
            state, says = (
                "going",
                f"Going: last saved {max(0, time.time() - replay.file.saved_at):.0f} s ago.",
            )
        elif stopped == "unfinished":
            state, says = "dead", f"Dead: it stopped without saving its end. {advice}"
        else:
            state, says = (
                "ended",
                f"Ended: interrupted. {advice}"
                if stopped == "interrupted"
                else f"Ended: stopped by {stopped}.",
            )
        status = {
            "state": state,
            "says": says,
            "version": f"{replay.file.attrs['run']}-{replay.file.attrs['serial']}",
        }
        if status["version"] == have:
            return status
        packer = Packer()
        return status | {
            "run": page.describe(replay, packer) | {"moments": self._moments(replay)},
            "store": packer.store,
        }

    def _moments(self, replay: Replay) -> dict[str, list[int]]:
        """By layer: the checkpoints, the syncs just before them, and iterations that are cheap to reach."""
        if not replay.checkpoints:
            return {"solution": [0] * replay.file.has_best}
        if self._early is None:
            repeatable = all(each.repeatable for each in replay.config.colonies)
            self._early = moments.iterations_to_show(replay, _EARLY_MOMENTS) if repeatable else []
        shown = sorted({*self._early, *replay.checkpoints})
        syncs = set(replay.syncs.tolist())
        latest = replay.syncs[-1:].tolist() if self._early else []
        synced = sorted({*latest, *(each for each in shown if each in syncs)})
        return {
            layer: synced if layer in OF_SYNCS else sorted({*shown, *synced[:-1]})
            for layer in layers.layers_of(replay)
        }

    def picture(self, layer: str, iteration: str, colony: str = "") -> dict[str, Any]:
        replay, packer = self._replay or self._current(), Packer()
        if not replay.checkpoints:
            picture = layers.answer(replay.result)
        else:
            if (
                not self._moment
                or self._moment.iteration != int(iteration)
                or layer not in self._moment.layers
            ):
                self._moment = Moment(replay, int(iteration))
            picture = self._moment.picture(layer, int(colony) if colony else None)
        return {"picture": packer.picture(picture), "store": packer.store}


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
                    answer = server.follower.picture(
                        asked.get("layer", ""), asked.get("iteration", ""), asked.get("colony", "")
                    )
            except ValueError as error:
                answer = {"state": "lost", "says": str(error)}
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
