"""From whatever names a problem to the problem itself, by the family that recognises it."""

import os
from typing import Any, Unpack

from formicary import data
from formicary.core import registry
from formicary.core.checks import InputError
from formicary.core.options import Declared, given, options_of, spelt_out
from formicary.envs.families import LoadOptions
from formicary.envs.formats.files import find, reading
from formicary.envs.problem import Problem


def problem_options() -> dict[str, Declared]:
    """Those of every family that is registered."""
    found = options_of(LoadOptions)
    for _, family in registry.classes("family"):
        found = options_of(family.read) | found
    return found


def _refuse_foreign(family: type[Problem], options: dict[str, Any]) -> None:
    if foreign := [name for name in options if name not in options_of(family.read)]:
        raise InputError(f"this is a {family.__name__}, so it takes no {' or '.join(foreign)}")


def _read(source: Any, kind: str | None, options: dict[str, Any]) -> Problem:
    if kind is None:
        family = max(
            (each for _, each in registry.classes("family")), key=lambda each: each.claim(source, options)
        )
    else:
        family = registry.find("family", kind)
    _refuse_foreign(family, options)
    declared = options_of(family.read)
    plain = {
        name: declared[name].checked(value)
        for name, value in options.items()
        if set(declared[name].kinds) <= {int, float, bool} and not declared[name].listed
    }
    return family.read(source, **options | plain)


@spelt_out
def load(problem: Any = None, **options: Unpack[LoadOptions]) -> Problem:
    """A problem from a path, a name, an array, a data frame, a graph, a list of edges or another problem.

    docs/problems.md has the formats. A family that is registered may take further options.
    """
    shaping = given(options, problem_options()) if options else {}
    kind = shaping.pop("kind", None)
    if isinstance(problem, Problem):
        if kind is not None and not isinstance(problem, registry.find("family", kind)):
            raise InputError(f"{problem.name} is not of the kind {kind}")
        _refuse_foreign(type(problem), shaping)
        return problem.adjusted(**shaping) if shaping else problem
    if problem is None and kind is None:
        problem = data.DEFAULT_PROBLEM
    if isinstance(problem, str) and not os.path.isfile(problem):
        for name, family in registry.classes("family"):
            if kind in (None, name) and (problem == name or family.is_called(problem)):
                return _read(None if problem == name else problem, name, shaping)
    if not isinstance(problem, str | os.PathLike):
        return _read(problem, kind, shaping)
    with reading(find(problem)) as source:
        return _read(source, kind, shaping)
