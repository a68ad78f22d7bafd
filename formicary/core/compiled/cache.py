"""numba's disk cache, made safe for kernels that span files and for ranks that start together."""

import contextlib
import functools
import hashlib
import logging
import pickle
import re
import uuid
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize

from formicary.core.compiled.ahead import wait_for

logger = logging.getLogger("formicary")
_PACKAGE = Path(__file__).parents[2]
_DEFINES_KERNELS = re.compile(rb"^ *@(kernel|helper|routine|compiled_methods|compiled)\b", re.M)


@functools.cache
def source_digest(package: Path = _PACKAGE) -> str:
    # numba watches only a kernel's own file, and so misses a change to a callee.
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())  # type: ignore[attr-defined]
    for path in sorted(package.rglob("*.py")):
        source = path.read_bytes()
        if path.parent.name == "compiled" or _DEFINES_KERNELS.search(source):
            digest.update(source)
    return digest.hexdigest()


def _is_built_in(kind: Any) -> bool:
    """Whether a numba type can be unpickled without any module of the user's."""
    owner = getattr(kind, "instance_class", None)
    if owner is not None and not owner.__module__.startswith("formicary."):
        return False
    return all(_is_built_in(member) for member in getattr(kind, "types", ()))


@functools.cache
def _announce_compiling() -> None:
    logger.info("Compiling the kernels; later runs load them from the cache.")


def is_cold() -> bool:
    """Whether some kernel was not found in the cache."""
    return _announce_compiling.cache_info().currsize > 0


class _KernelFiles:
    """One file for each signature of a kernel. With no index to share, writers need no lock."""

    def __init__(self, stem: Path) -> None:
        self._stem = stem

    def _path(self, key: Any) -> Path:
        return Path(
            f"{self._stem}.{hashlib.sha256(f'{source_digest()} {key}'.encode()).hexdigest()[:16]}.nbc"
        )

    def load(self, key: Any) -> Any:
        with contextlib.suppress(OSError):
            content = self._path(key).read_bytes()
            if hashlib.sha256(content[32:]).digest() == content[:32]:
                saved_key, compiled = pickle.loads(content[32:])
                if saved_key == key:  # the text of a type leaves out its module
                    return compiled
        _announce_compiling()
        return None

    def save(self, key: Any, compiled: Any) -> None:
        content, temporary = serialize.dumps((key, compiled)), Path(f"{self._stem}.{uuid.uuid4().hex}.tmp")
        try:
            temporary.write_bytes(hashlib.sha256(content).digest() + content)
            temporary.replace(self._path(key))
        finally:
            temporary.unlink(missing_ok=True)


class KernelCache(caching.FunctionCache):
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._cache_file = _KernelFiles(Path(self.cache_path, self._impl.filename_base))  # type: ignore[assignment]

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        wait_for(self._py_func)
        if not all(map(_is_built_in, sig)):
            return None
        # numba's own method first imports all that compiling needs, which takes longer than a small run.
        return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        if all(map(_is_built_in, sig)):
            # A full disk costs the next run a compilation, and this run nothing.
            with contextlib.suppress(OSError):
                super().save_overload(sig, data)
