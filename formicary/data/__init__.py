"""The project's own instances and maps, and the table of published optima."""

import csv
import functools
from collections.abc import Callable
from pathlib import Path

FOLDER = Path(__file__).parent
DEFAULT_PROBLEM = "meadow"


@functools.cache
def catalogue(library: str = "tsplib") -> list[dict[str, str]]:
    """One row for each instance: file, cities, optimum (for CVRPLIB, the best known) and fingerprint. Those
    of TSPLIB also have the sha256 of the file."""
    with (FOLDER / "optima" / f"{library}.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def published_optimum(cities: int, fingerprint: Callable[[], str], library: str = "tsplib") -> float | None:
    same_size = {
        row["fingerprint"]: float(row["optimum"])
        for row in catalogue(library)
        if int(row["cities"]) == cities
    }
    return same_size.get(fingerprint()) if same_size else None
