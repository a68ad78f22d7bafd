"""The other routing solvers. Each returns its best length, and has its path in a variable.

AILS is AILS-II's jar, HGS is HGS-CVRP's program, and PYVRP is a Python that has PyVRP. FILO2 is its
program, built with -DENABLE_TIMELIMIT=ON.
"""

import os
import re
import subprocess
import tempfile
from pathlib import Path

from formicary.envs.formats.files import find

_PYVRP = """
import sys, pyvrp, pyvrp.stop
problem, stop = pyvrp.read(sys.argv[1], "round"), pyvrp.stop.MaxRuntime(float(sys.argv[2]))
print(pyvrp.solve(problem, stop, int(sys.argv[3])).cost())
"""


def _output(*program):
    return subprocess.run(list(map(str, program)), check=True, capture_output=True, text=True).stdout


def ails(name, seed, seconds):
    """It takes no seed, and draws a new one each time."""
    settings = ["-rounded", "true", "-limit", seconds, "-stoppingCriterion", "Time"]
    said = _output("java", "-jar", os.environ["AILS"], "-file", find(name), *settings)
    return float(re.findall(r"solution quality: ([\d.]+)", said)[-1])


def hgs(name, seed, seconds):
    with tempfile.TemporaryDirectory() as folder:
        _output(os.environ["HGS"], find(name), out := Path(folder, "a.sol"), "-t", seconds, "-seed", seed)
        return float(out.read_text().split()[-1])


def filo2(name, seed, seconds):
    with tempfile.TemporaryDirectory() as folder:
        _output(
            os.environ["FILO2"],
            find(name),
            "--seed",
            seed,
            "--outpath",
            folder,
            "--optimization-seconds",
            seconds,
        )
        return float(next(Path(folder).glob("*.out")).read_text().split()[0])


def pyvrp(name, seed, seconds):
    return float(_output(os.environ["PYVRP"], "-c", _PYVRP, find(name), seconds, seed))


PEERS = {"AILS": ails, "PYVRP": pyvrp, "HGS": hgs, "FILO2": filo2}
