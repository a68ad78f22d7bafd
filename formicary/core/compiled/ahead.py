"""Compiling kernels on other cores before they are needed. numba compiles on one thread only, so other
processes do it, and leave the kernels in the cache."""

import atexit
import importlib
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numba

#: Kernels that one process compiles in turn, each with arguments like those that it will get.
type Batch = Sequence[tuple[Any, tuple[Any, ...]]]

_compiling: dict[Any, subprocess.Popen[bytes]] = {}


def compile_ahead(batches: Callable[[], Sequence[Batch]], processes: int) -> None:
    """Nothing is begun a second time."""
    for batch in () if _compiling else batches()[:processes]:
        orders = [(each.__module__, each.__name__, tuple(map(numba.typeof, given))) for each, given in batch]
        process = subprocess.Popen(
            [sys.executable, "-c", f"from {__name__} import carry_out; carry_out()"],
            stdin=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # if it fails, the kernel is compiled where it is needed
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )
        assert process.stdin is not None
        with process.stdin:
            pickle.dump(orders, process.stdin)
        atexit.register(process.wait)
        atexit.register(process.kill)
        _compiling.update({each.py_func: process for each, _ in batch})


def wait_for(function: Any) -> None:
    if function in _compiling:
        _compiling[function].wait()


def carry_out() -> None:
    for module, name, signature in pickle.load(sys.stdin.buffer):
        getattr(importlib.import_module(module), name).compile(signature)
