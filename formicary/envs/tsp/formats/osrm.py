"""The reply of OSRM's table service: seconds or metres, with null where there is no road."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from formicary.core.checks import InputError
from formicary.envs.tsp.checks import as_numbers
from formicary.envs.tsp.formats.reading import Reading
from formicary.envs.tsp.problem import TSP

_UNITS = {"durations": "s", "distances": "m"}


def _locations(reply: Mapping[str, Any], side: str) -> Any:
    try:
        return [waypoint["location"][::-1] for waypoint in reply.get(side) or ()]
    except TypeError, KeyError:
        raise InputError(f"each of the {side} needs a location") from None


def problem_in(reply: Mapping[str, Any], reading: Reading) -> TSP:
    if reply.get("code", "Ok") != "Ok":
        raise InputError(
            f"the routing server answered {reply['code']!r}: {reply.get('message', 'no table')!r}"
        )
    ignored = reading.take_ignored()
    if unknown := [name for name in ignored if name not in reply]:
        raise InputError(f"the reply has no {unknown[0]!r} to ignore")
    tables = [name for name in _UNITS if reply.get(name) is not None and name not in ignored]
    if not tables:
        raise InputError("the reply holds neither durations nor distances")
    if len(tables) > 1:
        raise InputError(
            "the reply holds durations and distances; pass --ignore durations or --ignore distances"
        )
    sources, destinations = _locations(reply, "sources"), _locations(reply, "destinations")
    if sources and destinations and sources != destinations:
        raise InputError("the reply's sources are not its destinations; ask for a table of all places")
    matrix = as_numbers(reply[tables[0]], tables[0])
    matrix[np.isnan(matrix)] = np.inf
    return TSP(sources or None, matrix, "great-circle", reading.name, unit=_UNITS[tables[0]])
