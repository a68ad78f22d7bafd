"""Writing a run. No file is ever changed: parts are added, and later packed into a new whole."""

import contextlib
import io
import json
import os
import uuid
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

import filelock
import h5py

from formicary.core.checks import Array, InputError, PathLike
from formicary.envs.problem import Problem
from formicary.runners.config import Config
from formicary.runners.history import History
from formicary.runners.run import Checkpoint
from formicary.runners.store import layout
from formicary.runners.store.locking import LOCK, take_lock
from formicary.runners.store.reader import RunFile

MAX_CHECKPOINTS = 32
MAX_CHECKPOINT_BYTES = 256 * 2**20


def checkpoints_to_keep(iterations: list[int], size: int, cut_short: Collection[int] = ()) -> list[int]:
    """The last, and as many others as fit. The one that leaves the smallest hole goes first, and last
    go those that were `cut_short`, which cannot be recomputed."""
    kept = sorted(iterations)
    while len(kept) > max(1, min(MAX_CHECKPOINTS, MAX_CHECKPOINT_BYTES // size)):
        holes = [
            (each in cut_short, after - before)
            for before, each, after in zip([0, *kept], kept, kept[1:], strict=False)
        ]
        del kept[holes.index(min(holes))]
    return kept


def publish(path: Path, content: Any, temporary: Path) -> None:
    """Make a file appear whole or not at all, and stay through a power cut."""
    try:
        with temporary.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
    with contextlib.suppress(OSError):  # Windows, and some file systems, cannot sync a folder
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def is_taken(path: Path) -> bool:
    return os.path.lexists(path) or bool(layout.list_parts(path))


class Writer:
    """The one writer of a run, which holds its lock."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self._file = layout.real_path(self.path)
        self._folder = layout.parts_folder(self._file)
        self._header: dict[str, Any] = {}
        self._unpacked_parts = 0
        self._has_candidates = False
        self._new_candidates: Array | None = None
        self._folder.mkdir(parents=True, exist_ok=True)
        self._lock = take_lock(self.path, self._folder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # A flock is held until its file is gone, lest another writer lock that. No other lock can be.
        if not isinstance(self._lock, filelock.UnixFileLock):
            self._lock.release()
        if not layout.list_parts(self._file):
            with contextlib.suppress(OSError):
                for name in ("writing", LOCK):
                    (self._folder / name).unlink(missing_ok=True)
                self._folder.rmdir()
        self._lock.release()

    @property
    def begun(self) -> bool:
        return bool(self._header)

    def insist_on_new(self) -> None:
        if is_taken(self._file):
            raise InputError(f"{self.path} exists already, and is never overwritten; choose another --out")

    def begin(
        self,
        problem: Problem,
        config: Config,
        candidates: Array | None = None,
        history: History | None = None,
        checkpoints: Mapping[int, Checkpoint] | None = None,
        parent: Mapping[str, Any] | None = None,
    ) -> None:
        self.insist_on_new()
        header = {
            "format": layout.FORMAT,
            "run": uuid.uuid4().hex,
            "serial": -1,
            "kind": type(problem).__name__,
        }
        self._header = header | {"parent": json.dumps(parent), "stopped": "unfinished"}
        self.configure(config)
        if candidates is not None:
            self.keep_candidates(candidates)
        with self._next_file(self._next_part()) as file:
            layout.write_problem(file.create_group("problem"), problem)
            layout.write_values(
                file.create_group("history"), (history or History.empty(len(config.colonies)))._asdict()
            )
            for checkpoint in (checkpoints or {}).values():
                layout.write_checkpoint(file, checkpoint)

    def carry_on(self, saved: RunFile, config: Config) -> None:
        self._header = saved.attrs | {"kind": saved.kind}
        self.configure(config)
        self._unpacked_parts, self._has_candidates = len(saved.files), bool(saved.everywhere("candidates"))

    def configure(self, config: Config) -> None:
        settings = {"config": config.to_json(), "settings": json.dumps(config.options())}
        self._header |= {"version": layout.VERSION, **settings}

    def keep_candidates(self, candidates: Array) -> None:
        """They go into the next file, unless the run has its candidates already."""
        if not self._has_candidates:
            self._new_candidates, self._has_candidates = candidates, True

    def _next_part(self) -> Path:
        return layout.part_path(self._file, self._header["serial"] + 1)

    @contextlib.contextmanager
    def _next_file(self, path: Path) -> Iterator[h5py.File]:
        # Built in memory, because h5py can crash the process when it meets a full disk.
        image = io.BytesIO()
        header = self._header | {"serial": self._header["serial"] + 1}
        with h5py.File(image, "w", libver=("v110", "v110")) as file:
            layout.write_header(file, header)
            if self._new_candidates is not None:
                layout.write_values(file, {"candidates": self._new_candidates})
            yield file
        try:
            publish(path, image.getbuffer(), self._folder / "writing")
        except OSError as error:
            advice = "; earlier checkpoints are safe, and formicary resume goes on from them"
            raise OSError(
                f"could not save {self.path}: {error.strerror}{advice * is_taken(self._file)}"
            ) from None
        self._header, self._new_candidates = header, None
        self._unpacked_parts += 1

    def save(
        self, history: History, checkpoint: Checkpoint | None, best: Mapping[str, Any], stopped: str | None
    ) -> None:
        """Add the new history and a checkpoint. The end of a run, or too many parts, packs them."""
        self._header["stopped"] = stopped or "unfinished"
        size = checkpoint.size if checkpoint else 0
        crowded = (
            self._unpacked_parts >= MAX_CHECKPOINTS or self._unpacked_parts * size > 2 * MAX_CHECKPOINT_BYTES
        )
        packing = bool(stopped) or crowded
        with self._next_file(self._file if packing else self._next_part()) as file:
            if packing:
                with RunFile(self._file) as saved:
                    history = History.joined([saved.history, history])
                    _copy_past(saved, file, checkpoint.progress.iteration if checkpoint else 0, size)
            layout.write_values(file.create_group("history"), history._asdict())
            if checkpoint:
                layout.write_checkpoint(file, checkpoint)
            layout.write_values(file.create_group("best"), best)
        if packing:
            for part in layout.list_parts(self._file):
                part.unlink()
            self._unpacked_parts = 0


def _copy_past(saved: RunFile, file: h5py.File, latest: int, size: int) -> None:
    """All that a packed file keeps from before the `latest` checkpoint, which has `size` bytes."""
    with saved.guarded():
        layout.copy_problem(saved.files[0]["problem"], file.create_group("problem"), saved.kind)
        for candidates in saved.everywhere("candidates"):
            file.copy(candidates, "candidates")
        cut_short = [each for each, group in saved.checkpoints.items() if group.attrs.get("cut_short")]
    for iteration in checkpoints_to_keep([*{*saved.checkpoints, latest}], max(size, 1), cut_short)[:-1]:
        if saved.is_current(iteration):
            with saved.guarded():
                file.copy(saved.checkpoints[iteration], layout.checkpoint_name(iteration))
        else:
            layout.write_checkpoint(file, saved.checkpoint(iteration))
