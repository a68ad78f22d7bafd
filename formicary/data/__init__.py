"""The project's own instances and maps, and the table of published optima."""

import csv
import functools
from collections.abc import Callable
from pathlib import Path

FOLDER = Path(__file__).parent
DEFAULT_PROBLEM = "meadow"


@functools.cache
def catalogue() -> list[dict[str, str]]:
    """One row for each TSPLIB instance: file, cities, optimum, fingerprint and sha256."""
    with (FOLDER / "optima.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def published_optimum(cities: int, fingerprint: Callable[[], str]) -> float | None:
    same_size = {
        row["fingerprint"]: float(row["optimum"]) for row in catalogue() if int(row["cities"]) == cities
    }
    return same_size.get(fingerprint()) if same_size else None
