"""CVRPLIB's instances, which are TSPLIB files with a capacity, demands and a depot."""

from typing import Any

import numpy as np

from formicary.core.checks import InputError
from formicary.envs.tsp.formats.tsplib import Document, cities_in

_HEEDED = ("CAPACITY", "DISTANCE", "VEHICLES", "DEMAND_SECTION", "DEPOT_SECTION")
_LIMITS = {"CAPACITY": "capacity", "DISTANCE": "longest_route", "VEHICLES": "vehicles"}


def _number(document: Document, key: str) -> float:
    word = document.word(key)
    try:
        return int(word) if word.isdecimal() else float(word)
    except ValueError:
        raise InputError(f"{key} must be a number, not {word!r}") from None


def parse_instance(text: str, name: str) -> dict[str, Any]:
    """The fields of a `CVRP`, as far as the file gives them."""
    document = Document(text)
    no_service = "SERVICE_TIME" in document.header and not _number(document, "SERVICE_TIME")
    document.refuse_unknown(*_HEEDED, *["SERVICE_TIME"] * no_service)
    if (kind := document.word("TYPE", "CVRP")) not in ("CVRP", "ACVRP", "DCVRP", "VRP"):
        raise InputError(f"TYPE is {kind}, but of routing problems only the CVRP can be solved")
    if "DEMAND_SECTION" not in document.sections:
        raise InputError("a CVRP needs a DEMAND_SECTION")
    stops = cities_in(document, name)
    labels = 1 + np.arange(stops.cities) if stops.node_numbers is None else stops.node_numbers
    rows = document.numbers("DEMAND_SECTION")
    if len(rows) != 2 * stops.cities or not np.array_equal(np.sort(rows[::2]), np.sort(labels)):
        raise InputError(f"DEMAND_SECTION must hold each of the {stops.cities} nodes once, with one demand")
    demands = np.empty(stops.cities)
    demands[labels.argsort()] = rows[1::2][rows[::2].argsort()]
    fields = {field: _number(document, key) for key, field in _LIMITS.items() if key in document.header}
    depots = document.numbers("DEPOT_SECTION") if "DEPOT_SECTION" in document.sections else labels[:1]
    depots = depots[depots != -1]
    if len(depots) != 1 or depots[0] not in labels:
        listed = ", ".join(f"{depot:g}" for depot in depots[:10]) or "nothing"
        raise InputError(f"DEPOT_SECTION must name one node, since one depot is supported, and not {listed}")
    return {"stops": stops, "demands": demands, "depot": int(np.argmax(labels == depots[0])), **fields}
