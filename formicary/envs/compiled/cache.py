"""numba's disk cache, made safe for kernels that span files and for ranks that start together."""

import contextlib
import functools
import hashlib
import logging
import re
import threading
import time
from pathlib import Path
from typing import Any

import numba
from filelock import FileLock
from numba.core import caching, event

logger = logging.getLogger("formicary")
_DEFINES_KERNELS = re.compile(rb"^(@\w*(kernel|helper|routine|compiled_methods)|import numba)", re.M)


@functools.cache
def _source_digest() -> str:
    # numba watches only a kernel's own file, and so misses a change to a callee.
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())  # type: ignore[attr-defined]
    for path in sorted(Path(__file__).parents[2].rglob("*.py")):
        source = path.read_bytes()
        if _DEFINES_KERNELS.search(source):
            digest.update(source)
    return digest.hexdigest()[:12]


def _is_built_in(kind: Any) -> bool:
    """Whether a numba type can be unpickled without any module of the user's."""
    owner = getattr(kind, "instance_class", None)
    if owner is not None and not owner.__module__.startswith("formicary."):
        return False
    return all(_is_built_in(member) for member in getattr(kind, "types", ()))


@functools.cache
def _announce_compiling() -> None:
    logger.info("Compiling the kernels; later runs load them from the cache.")


class KernelCache(caching.FunctionCache):
    """Files named by a digest of every kernel source, read and written under a lock."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._cache_file = caching.IndexDataCacheFile(
            self.cache_path, f"{self._impl.filename_base}.{_source_digest()}", _source_digest()
        )

    def _lock(self) -> FileLock:
        return FileLock(Path(self.cache_path, "kernels.lock"))

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with self._lock():
            loaded = super().load_overload(sig, target_context)
        if loaded is None:
            _announce_compiling()
        return loaded

    def save_overload(self, sig: Any, data: Any) -> None:
        if all(_is_built_in(kind) for kind in sig):
            # A full disk costs the next run a compilation, and this run nothing.
            with contextlib.suppress(OSError), self._lock():
                super().save_overload(sig, data)


class _CompilerTime(event.Listener):
    """Adds up the time in which any thread compiles or loads a kernel."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._depth = 0
        self._since = 0.0
        self._lock = threading.Lock()

    def on_start(self, event: Any) -> None:
        with self._lock:
            if self._depth == 0:
                self._since = time.perf_counter()
            self._depth += 1

    def on_end(self, event: Any) -> None:
        with self._lock:
            self._depth -= 1
            if self._depth == 0:
                self.seconds += time.perf_counter() - self._since


_compiler_time = _CompilerTime()
event.register("numba:compiler_lock", _compiler_time)


def working_clock() -> float:
    """Seconds on a clock that stands still while kernels compile."""
    return time.perf_counter() - _compiler_time.seconds
