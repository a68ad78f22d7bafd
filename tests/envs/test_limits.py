"""Oversized input is refused before it is held: here, within 2 GB of address space."""

import gzip
import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest

WRITERS = {
    "a.csv": lambda file: file.writelines([b"x,y\n", b"1,2\n" * 10_000_001]),
    "b.csv.gz": lambda file: file.writelines([gzip.compress(b"7," * 20_000 + b"7\n")] * 20_001),
    "e.csv": lambda file: file.writelines(b"7," * min(row, 900) + b"0\n" for row in range(20_001)),
    "c.tsp": lambda file: file.write(
        b"DIMENSION: 20001\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_SECTION\n1 2\n"
    ),
    "d.json": lambda file: file.write(b'{"durations": [[' + b"1," * 20_001),
}


@pytest.mark.parametrize(
    "source",
    [
        *map(repr, WRITERS),
        "numpy.broadcast_to(1.0, (30_000, 30_000))",
        "numpy.broadcast_to(1.0, (200_000_000, 2))",
        "[[1.0] * 30_000] * 30_000",
        "scipy.sparse.eye_array(30_000)",
    ],
)
def test_oversized_input_is_refused(source):
    if name := next((name for name in WRITERS if name in source), None):
        with Path(name).open("wb") as file:
            WRITERS[name](file)
    done = subprocess.run(
        [sys.executable, "-c", f"import formicary, numpy, scipy; formicary.load({source})"],
        capture_output=True,
        text=True,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9,) * 2),
    )
    assert "InputError" in done.stderr.splitlines()[-1]
    assert "than the limit" in done.stderr.splitlines()[-1]
