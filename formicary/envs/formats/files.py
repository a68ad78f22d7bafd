"""Finding a file; its bytes and text; and a glance at one that may be too large to read."""

import contextlib
import functools
import gzip
import io
import json
import os
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
import platformdirs

from formicary import data
from formicary.core import registry
from formicary.core.checks import Array, InputError, PathLike, at_most

MAX_FILE_BYTES = 2**30
_HEAD_BYTES = 1 << 20
_BLOCK_BYTES = 1 << 22
_SUFFIXES = ("", ".tsp", ".atsp", ".csv", ".tsv", ".txt", ".map")
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def decoded(content: bytes) -> str:
    import charset_normalizer

    # Judging by one character leaves the choice to what decodes at all. By its usual statistics the
    # library takes one short UTF-8 file of names in 200 for Windows-1252.
    found = charset_normalizer.from_bytes(
        content, steps=1, chunk_size=1, threshold=100, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    if found is None or "\0" in (text := str(found)):
        raise InputError("this is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def download_folder() -> Path:
    return platformdirs.user_cache_path("formicary") / "tsplib"


def find(name: PathLike) -> Path:
    """A file, a bundled name, a name under ``FORMICARY_DATA``, or one that was downloaded."""
    if os.path.exists(name) and not os.path.isdir(name):
        return Path(name)
    listed = [Path(each) for each in os.environ.get("FORMICARY_DATA", "").split(os.pathsep) if each]
    endings = [ending for _, family in registry.classes("family") for ending in family.file_endings]
    for folder in (data.FOLDER, *listed, download_folder()):
        for suffix in (*_SUFFIXES, *endings):
            for packing in ("", ".gz"):
                if os.path.isfile(path := folder / f"{name}{suffix}{packing}"):
                    return path
    if any(Path(str(name)).stem == Path(row["file"]).stem for row in data.catalogue()):
        raise InputError(f"{name}: no such file; get it with: formicary download {Path(str(name)).stem}")
    raise InputError(f"{name}: no such file, bundled problem or name under FORMICARY_DATA")


class Source:
    """A file, which may be gzipped. It can stand wherever a path can."""

    def __init__(self, path: Path) -> None:
        self.path, self._packed = path, path.suffix.lower() == ".gz"
        plain = Path(path.stem) if self._packed else path
        self.name, self.suffix = plain.stem, plain.suffix.lower()
        at_most("bytes", path.stat().st_size, MAX_FILE_BYTES)

    def __fspath__(self) -> str:
        return str(self.path)

    def open(self) -> IO[Any]:
        return gzip.open(self.path) if self._packed else self.path.open("rb")  # type: ignore[return-value]

    def _blocks(self) -> Iterator[bytes]:
        with self.open() as file:
            while block := file.read(_BLOCK_BYTES):
                yield block

    @functools.cached_property
    def head(self) -> str:
        """The ASCII characters of the first megabyte, which tell what kind of file it is."""
        with self.open() as file:
            content = file.read(_HEAD_BYTES)
        return content.replace(b"\0", b"").decode("ascii", "ignore").replace("\r\n", "\n").replace("\r", "\n")

    @property
    def is_large(self) -> bool:
        return self._packed or self.path.stat().st_size > _HEAD_BYTES

    def has_more_lines(self, limit: int) -> bool:
        """Whether more than so many lines hold anything."""
        lines, ended = 0, True
        for block in self._blocks():
            breaks = np.frombuffer(block, np.uint8) <= ord("\r")
            if b"\t" in block or b"\0" in block:
                breaks = np.frombuffer(block.translate(None, b"\t\0") or b"\n", np.uint8) <= ord("\r")
            lines += int(np.count_nonzero(breaks[:-1] > breaks[1:]) + (ended and not breaks[0]))
            ended = breaks[-1]
            if lines > limit:
                return True
        return False

    def content(self, limit: int | None = None) -> bytes:
        limit = limit or MAX_FILE_BYTES
        if self._packed:  # measured first, so that a bomb is never held
            size = 0
            for block in self._blocks():
                at_most("unpacked bytes", size := size + len(block), limit)
        at_most("bytes", self.path.stat().st_size, limit)
        with self.open() as file:
            return file.read()

    def text(self, limit: int | None = None) -> str:
        return decoded(self.content(limit))

    def json(self) -> Any:
        try:
            return json.loads(self.text())
        except (json.JSONDecodeError, RecursionError) as error:
            raise InputError(f"not valid JSON: {error}") from None

    def array(self) -> Array:
        try:  # mapped, so that its shape is known before it is read
            return np.load(io.BytesIO(self.content())) if self._packed else np.load(self.path, "r")
        except ValueError as error:
            raise InputError(f"this is no array of numbers: {error}") from None


@contextlib.contextmanager
def reading(path: Path) -> Iterator[Source]:
    """Any complaint about the file is given its name."""
    try:
        yield Source(path)
    except (InputError, OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {error}") from None
