"""A file's bytes and text, and a glance at one that may be too large to read."""

import contextlib
import functools
import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from formicary.envs.basics import InputError, at_most

MAX_FILE_BYTES = 2**30
_HEAD_BYTES = 1 << 20
_BLOCK_BYTES = 1 << 22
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


class Source:
    """A file, which may be gzipped."""

    def __init__(self, path: Path) -> None:
        self.path, self._packed = path, path.suffix.lower() == ".gz"
        plain = Path(path.stem) if self._packed else path
        self.name, self.suffix = plain.stem, plain.suffix.lower()
        at_most("bytes", path.stat().st_size, MAX_FILE_BYTES)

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


@contextlib.contextmanager
def reading(path: Path) -> Iterator[Source]:
    """Any complaint about the file is given its name."""
    try:
        yield Source(path)
    except (InputError, OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {error}") from None
