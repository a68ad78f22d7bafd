"""The environments beside their peers. JUMANJI and POGEMA give the Python that has each installed."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from benchmarks import peers
from benchmarks.measuring import remembered, table

MATCHES = [
    ("single grid", "FrozenLake", None),
    ("single TSP", "FrozenLake", None),
    ("batch TSP", "Jumanji TSP", "JUMANJI"),
    ("batch TSP", "Jumanji TSP in scan", "JUMANJI"),
    ("batch TSP", "Jumanji TSP in a bare scan", "JUMANJI"),
    ("batch CVRP", "Jumanji CVRP", "JUMANJI"),
    ("batch CVRP", "Jumanji CVRP in scan", "JUMANJI"),
    ("batch job shop", "Jumanji job shop", "JUMANJI"),  # finished schedules, not steps
    ("batch maze", "Jumanji maze", "JUMANJI"),
    ("batch maze", "Jumanji maze without resets", "JUMANJI"),
    ("batch maze", "Jumanji maze in scan", "JUMANJI"),
    ("batch maze", "Jumanji maze in a bare scan", "JUMANJI"),
    ("64 agents", "POGEMA", "POGEMA"),
]


@remembered
def steps_side_by_side(ours, theirs, variable):
    def rate(python, case):
        script = Path(__file__).with_name("stepping.py")
        return json.loads(
            subprocess.run([python, script, case], check=True, capture_output=True).stdout.splitlines()[-1]
        )

    peer = os.environ[variable] if variable else sys.executable
    return np.median([(rate(sys.executable, ours), rate(peer, theirs)) for _ in range(3)], axis=0).tolist()


def rows():
    for ours, theirs, variable in MATCHES:
        if variable is None or peers.available(variable):
            fast, slow = steps_side_by_side(ours, theirs, variable)
            yield ours, fast, theirs, slow, f"{fast / slow:.2f}"


if __name__ == "__main__":
    table("Steps a second on one core", ["Formicary", "Steps/s", "Peer", "Steps/s", "Ratio"], rows())
