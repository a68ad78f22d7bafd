"""Other solvers of the QAP and the job shop. Each returns its best cost, and has its path in a variable.

ROTS and FANT are rots-qap and fant-qap of didoudiaz/QAP-codes. BLS (Benlic and Hao's) and N7 (the tabu search
of carlossegurag/MAEMD-JSSP) are built with a ``main`` that takes a file, a seed, seconds and a cost to stop
at, and prints the best cost last. CPSAT is a Python that has OR-Tools.
"""

import os
import re
import subprocess
import time
from pathlib import Path

import numpy as np
from scipy.optimize import quadratic_assignment

_CP_SAT = """
import sys, numpy
from ortools.sat.python import cp_model
jobs, machines, *numbers = map(int, open(sys.argv[1]).read().split())
shop, model = numpy.reshape(numbers, (jobs, machines, 2)), cp_model.CpModel()
horizon, on = int(shop[..., 1].sum()), [[] for _ in range(machines)]
makespan = model.new_int_var(0, horizon, "")
for job in shop.tolist():
    end = 0
    for machine, duration in job:
        start = model.new_int_var(0, horizon, "")
        model.add(start >= end)
        on[machine].append(model.new_fixed_size_interval_var(start, duration, ""))
        end = start + duration
    model.add(makespan >= end)
for intervals in on:
    model.add_no_overlap(intervals)
model.minimize(makespan)
solver = cp_model.CpSolver()
solver.parameters.random_seed, solver.parameters.max_time_in_seconds = int(sys.argv[2]), float(sys.argv[3])
solver.parameters.num_workers = 8
solver.solve(model)
print(solver.objective_value)
"""


def _output(*program):
    return subprocess.run(list(map(str, program)), capture_output=True, text=True, check=False).stdout


def _with_main(variable, *first):
    return lambda *arguments: float(_output(os.environ[variable], *first, *arguments).split()[-1])


def _until_interrupted(variable):
    def run(path, seed, seconds, target):
        flags = ["-s", seed, "-m", 2 * 10**9, "-r", 2 * 10**9, "-T", target]
        said = _output("timeout", "-s", "INT", seconds, os.environ[variable], *flags, path)
        return float(re.findall(r"cost: +(\d+)", said)[-1])

    return run


def scipy_faq(path, seed, seconds, target):
    """Restarted at random."""
    numbers = np.array(Path(path).read_text().split(), float)
    flows, distances = numbers[1:].reshape(2, int(numbers[0]), -1)
    options, best = {"P0": "randomized", "rng": np.random.default_rng(seed)}, np.inf
    end = time.perf_counter() + seconds
    while time.perf_counter() < end and best > target:
        best = min(best, quadratic_assignment(flows, distances, options=options).fun)
    return float(best)


PEERS = {
    "BLS": _with_main("BLS"),
    "ROTS": _until_interrupted("ROTS"),
    "FANT": _until_interrupted("FANT"),
    "SciPy": scipy_faq,
    "N7": _with_main("N7"),
    "CPSAT": _with_main("CPSAT", "-c", _CP_SAT),
}
