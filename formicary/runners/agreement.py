"""Ranks that join one run must all have asked for it."""

import hashlib
import os
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from formicary.core.checks import InputError
from formicary.envs.formats.files import find
from formicary.envs.loading import load
from formicary.envs.problem import Problem
from formicary.runners.transport import Threads

_UNKNOWN = "unknown on this rank"


def digest_of(value: Any) -> str:
    """Of a problem's or an option's content."""
    if isinstance(value, Problem):
        value = [type(value).__name__, *value.fields().values()]
    if hasattr(value, "tocoo"):
        listed = value.tocoo()
        value = [listed.data, *listed.coords]
    if isinstance(value, Mapping):
        value = list(value.items())
    if isinstance(value, list | tuple):
        return hashlib.sha256(repr([digest_of(each) for each in value]).encode()).hexdigest()
    if isinstance(value, np.ndarray):
        return f"{value.shape} {hashlib.sha256(np.ascontiguousarray(value).data).hexdigest()}"
    return repr(value)


def _file_digest(name: Any) -> str:
    try:
        with find(name).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except InputError, OSError:
        return _UNKNOWN


def insist_on_agreement(transport: Threads, asked: Callable[[], Mapping[str, Any]]) -> None:
    """`asked` says what this rank was given, by name."""
    if transport.size == 1:
        return
    first, *others = transport.together(lambda: {name: digest_of(value) for name, value in asked().items()})
    for rank, own in enumerate(others, 1):
        for name in first | own:
            pair = {given.get(name, digest_of(None)) for given in (first, own)}
            if len(pair) > 1 and digest_of(_UNKNOWN) not in pair:
                raise InputError(
                    f"ranks 0 and {rank} differ in their {name}, but the ranks of comm make one run. "
                    "Give them all the same, or pass comm=MPI.COMM_SELF for a run on each"
                )


def agreed_problem(transport: Threads, problem: Any, shaping: Mapping[str, Any]) -> Problem:
    """Only rank 0 reads files, and only it need have them."""
    sources = {"problem": problem, **shaping}
    files = {
        name: source
        for name, source in sources.items()
        if name in ("problem", "matrix", "heuristic", "pheromone", "initial")
        and isinstance(source, str | os.PathLike)
    }
    insist_on_agreement(transport, lambda: {"problem": sorted(files)})
    if not files:
        loaded = transport.locally(lambda: load(problem, **shaping))
        insist_on_agreement(transport, lambda: {"problem": loaded})
        return loaded
    insist_on_agreement(
        transport,
        lambda: (
            sources
            | {name: os.path.basename(file) for name, file in files.items()}
            | {f"{name}'s file": _file_digest(file) for name, file in files.items()}
        ),
    )
    return transport.from_root(lambda: load(problem, **shaping))
