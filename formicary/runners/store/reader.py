"""Reading a run, whether it has ended, was killed or is still going."""

import contextlib
import functools
import json
import os
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import h5py

from formicary.core.checks import Array, InputError, PathLike
from formicary.envs.problem import Problem
from formicary.runners.history import History
from formicary.runners.run import Checkpoint
from formicary.runners.store import layout, migration


class OtherRun(InputError):
    """The file was replaced."""


class RunFile:
    """The run as it stood when this was opened. Nothing is read until it is asked for."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self._stack = contextlib.ExitStack()
        weakref.finalize(self, self._stack.close)  # HDF5 crashes if it finds a Python file open at the exit
        self.files: list[h5py.File] = []
        self._headers: list[dict[str, Any]] = []
        self._histories: list[History] = []
        self.checkpoints: dict[int, h5py.Group] = {}
        try:
            with self.guarded():
                while not self._open_all():
                    self.close()
                self._take_in(self.files)
        except BaseException:
            self.close()
            raise

    def _take_in(self, files: list[h5py.File]) -> None:
        self.attrs = self._headers[-1]
        for group in (file["checkpoints"] for file in files if "checkpoints" in list(file)):
            self.checkpoints |= {int(name): group[name] for name in group}

    def catch_up(self) -> bool:
        """Return whether the run has saved more. Unless it was packed, only the new parts are opened."""
        known = len(self.files)
        if self._is_unchanged():
            with self.guarded(), contextlib.suppress(FileNotFoundError):
                while True:
                    self._open(self._part(self._headers[-1]["serial"] + 1))
            self._take_in(self.files[known:])
        else:
            newer = RunFile(self.path)
            if newer.attrs["run"] != self.attrs["run"]:
                newer.close()
                raise OtherRun(f"{self.path} now holds another run")
            self.close()
            self._stack.push(newer._stack.pop_all())
            vars(self).update(vars(newer), _stack=self._stack)
            known = 0
        if known < len(self.files):
            vars(self).pop("history", None)
        return known < len(self.files)

    def _is_unchanged(self) -> bool:
        """Whether the newest file is still under its name. Packing deletes or replaces it."""
        try:
            return os.path.samestat(os.stat(self._newest.name), os.fstat(self._newest.fileno()))
        except FileNotFoundError:
            return False

    @property
    def saved_at(self) -> float:
        return os.fstat(self._newest.fileno()).st_mtime

    def _part(self, serial: int) -> Path:
        return layout.part_path(layout.real_path(self.path), serial)

    @contextlib.contextmanager
    def guarded(self) -> Iterator[None]:
        """Turn whatever a bad file causes into one clear error."""
        try:
            yield
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from None
        except (OSError, KeyError, ValueError, TypeError, RuntimeError, OverflowError) as error:
            raise InputError(f"{self.path}: damaged, or not a run file ({error})") from None

    def _open(self, path: Path) -> None:
        # A Python file object keeps to one inode; opening by name can race with packing.
        self._newest = self._stack.enter_context(path.open("rb"))
        file = self._stack.enter_context(h5py.File(self._newest))
        if not {"format", "version"} <= set(file.attrs):
            raise InputError("this HDF5 file is not a formicary run")
        version = file.attrs["version"]
        if version > layout.VERSION:
            raise InputError(
                f"its format version is {version}, and this release reads up to {layout.VERSION}; "
                "upgrade formicary"
            )
        header = layout.read_header(file) if version > migration.VERSION else migration.read_header(file)
        if header["format"] != layout.FORMAT:
            raise InputError("this HDF5 file is not a formicary run")
        self.files.append(file)
        self._headers.append(header)

    def _open_all(self) -> bool:
        """Return False if packing took a part away in the meantime."""
        path = layout.real_path(self.path)
        parts = layout.list_parts(path)
        self.files, self._headers = [], []
        if path.exists():
            self._open(path)
        serial = self._headers[0]["serial"] if self.files else -1
        for part in parts:
            if int(part.stem) > serial:
                try:
                    self._open(part)
                except FileNotFoundError:
                    return False
                if int(part.stem) != serial + 1:
                    if parts != layout.list_parts(path):
                        return False
                    raise InputError(f"part {serial + 1} is missing from {part.parent}")
                serial += 1
        if not self.files:
            raise InputError("no such run")
        if len({header["run"] for header in self._headers}) > 1:
            raise InputError(f"{layout.parts_folder(path)} belongs to another run; move it away")
        return True

    def everywhere(self, name: str) -> list[Any]:
        """What the files hold under a name, oldest first."""
        return [file[name] for file in self.files if name in list(file)]

    def close(self) -> None:
        self._stack.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def saved(self, name: str) -> Any:
        """One of the attributes that hold JSON."""
        with self.guarded():
            return json.loads(self.attrs[name])

    @property
    def kind(self) -> str:
        return self._headers[0]["kind"]

    @functools.cached_property
    def problem(self) -> Problem:
        with self.guarded():
            return layout.read_problem(self.files[0]["problem"], self.kind)

    @property
    def candidates(self) -> Array | None:
        """None for a problem that has none, and for a run that has not been set up."""
        with self.guarded():
            return next((dataset[()] for dataset in self.everywhere("candidates")), None)

    @functools.cached_property
    def history(self) -> History:
        with self.guarded():
            for file in self.files[len(self._histories) :]:
                self._histories.append(History(**layout.read_values(file["history"])))
            return History.joined(self._histories)

    def is_current(self, iteration: int) -> bool:
        """Whether a checkpoint needs no migration."""
        return self.checkpoints[iteration].file.attrs["version"] > migration.VERSION

    def checkpoint(self, iteration: int) -> Checkpoint:
        problem = None if self.is_current(iteration) else self.problem
        with self.guarded():
            checkpoint = layout.read_checkpoint(self.checkpoints[iteration])
            return migration.upgraded(checkpoint, problem) if problem else checkpoint

    def read(self, iteration: int, colony: int, name: str) -> Array | None:
        if not self.is_current(iteration) and migration.changes_checkpoints(self.problem):
            return self.checkpoint(iteration).colonies[colony].get(name)
        with self.guarded():
            group = self.checkpoints[iteration][f"colonies/{colony}"]
            return (
                group[name][()]
                if name.partition("/")[0] in list(group) and name not in list(group.attrs)
                else dict(group.attrs).get(name)
            )

    @property
    def has_best(self) -> bool:
        with self.guarded():
            return bool(self.everywhere("best"))

    def best(self) -> dict[str, Any]:
        if not self.has_best:
            raise InputError(f"{self.path}: the run has saved no result yet")
        problem = self.problem
        with self.guarded():
            group = self.everywhere("best")[-1]
            best = layout.read_values(group)
            return (
                best
                if group.file.attrs["version"] > migration.VERSION
                else migration.upgraded_best(best, problem)
            )
