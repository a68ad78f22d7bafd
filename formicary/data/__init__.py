"""The project's own instances and maps, and the table of published optima."""

import csv
import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

FOLDER = Path(__file__).parent
DEFAULT_PROBLEM = "meadow"


@functools.cache
def catalogue(library: str = "tsplib") -> list[dict[str, str]]:
    """One row for each instance: file, size, optimum (or the best known value) and fingerprint. Those of
    TSPLIB also have the sha256 of the file."""
    with (FOLDER / "optima" / f"{library}.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def fingerprint_of(*arrays: Any) -> str:
    return hashlib.sha256(b"".join(np.asarray(each, "<f8").tobytes() for each in arrays)).hexdigest()[:16]


def published_optimum(size: int, fingerprint: Callable[[], str], library: str = "tsplib") -> float | None:
    rows = [row for row in catalogue(library) if int(row["size"]) == size]
    return {row["fingerprint"]: float(row["optimum"]) for row in rows}.get(fingerprint()) if rows else None
