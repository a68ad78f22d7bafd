"""The other routing solvers. Each returns its best length, and has its path in a variable.

AILS is AILS-II's jar, HGS is HGS-CVRP's program, and PYVRP is a Python that has PyVRP. FILO2 has no time
limit, so FILO2 must be a build whose loop and temperature follow the clock, up to SECONDS_TO_RUN.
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


def _output(*program, **others):
    return subprocess.run(
        list(map(str, program)), check=True, capture_output=True, text=True, **others
    ).stdout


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
        limit = os.environ | {"SECONDS_TO_RUN": str(seconds)}
        _output(os.environ["FILO2"], find(name), "--seed", seed, "--outpath", folder, env=limit)
        return float(next(Path(folder).glob("*.out")).read_text().split()[0])


def pyvrp(name, seed, seconds):
    return float(_output(os.environ["PYVRP"], "-c", _PYVRP, find(name), seconds, seed))


PEERS = {"AILS": ails, "PYVRP": pyvrp, "HGS": hgs, "FILO2": filo2}
