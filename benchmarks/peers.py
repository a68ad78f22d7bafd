"""Running the other programs. ACOTSP, FACO and LKH give their paths, and RELEASED an export of a394455.

Each returns rows of iteration, seconds and best length, as `measuring.course` does.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from benchmarks.measuring import SEEDS, problem_called, remembered
from formicary.envs.formats.files import find


def available(variable):
    if variable not in os.environ:
        print(f"\n{variable} is not set, so that peer is left out.")
    return variable in os.environ


def acotsp(name, seed, *flags):
    """Also returns the seconds of its search, which leave out its set-up."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "cities.tsp").symlink_to(find(name).resolve())
        program = [os.environ["ACOTSP"], "-i", "cities.tsp", "-r", "1", "--seed", str(seed), *map(str, flags)]
        subprocess.run(program, cwd=folder, check=True, capture_output=True)
        trace, summary = (next(Path(folder).glob(pattern)).read_text() for pattern in ("cmp.*", "best.*"))
    found = re.findall(r"best (\d+)\s+iteration (\d+)\s+tours \d+\s+time ([\d.]+)", trace)
    rows = [[int(iteration), float(seconds), int(length)] for length, iteration, seconds in found]
    return rows, float(re.search(r"Tot.time ([\d.]+)", summary)[1])


@remembered
def acotsp_max_min(name, seed, seconds):
    return acotsp(name, seed, "--mmas", "-l", 3, "-t", seconds)[0]


def _faco(name, seed, iterations):
    with tempfile.TemporaryDirectory() as folder:
        settings = ["--alg=faco_apt", "--mab=exp3", "--threads=1", "--picture=false", f"--seed={seed}"]
        program = [os.environ["FACO"], "-p", find(name).resolve(), f"--iterations={iterations}", *settings]
        subprocess.run(program, cwd=folder, check=True, capture_output=True)
        return json.loads(next(Path(folder).rglob("*.json")).read_text())["executions"][0]


@remembered
def faco_iterations_a_second(name):
    return 300 / _faco(name, 1, 300)["execution time"]


@remembered
def faco(name, seed, seconds, pace):
    """It has no time limit, so it is given iterations enough. Its clock leaves out its set-up."""
    log = {"execution time": 0}
    while log["execution time"] < seconds:
        iterations = int(1.08 * seconds * pace)
        log = _faco(name, seed, iterations)
        pace = iterations / log["execution time"]
    trace = zip(log["best sol cost times"], log["best sol cost values"], strict=True)
    return [[0, *pair] for pair in trace] + [[iterations, log["execution time"], log["final cost"]]]


def faco_courses(name, seconds):
    courses, pace = [], faco_iterations_a_second(name)
    for seed in SEEDS:
        courses.append(faco(name, seed, seconds, pace))
        pace = courses[-1][-1][0] / courses[-1][-1][1]
    return courses


@remembered
def lkh(name, seed, seconds, candidates="DELAUNAY"):
    settings = {
        "PROBLEM_FILE": find(name).resolve(),
        "CANDIDATE_SET_TYPE": candidates if problem_called(name).matrix is None else "ALPHA",
        "INITIAL_TOUR_ALGORITHM": "GREEDY" if candidates == "POPMUSIC" else "WALK",
        "OPTIMUM": int(problem_called(name).optimum),
        **({} if candidates == "ALPHA" else {"INITIAL_PERIOD": 100}),
        "MAX_TRIALS": 10**6,
        "RUNS": 1,
        "SEED": seed,
    }
    with tempfile.NamedTemporaryFile("w", suffix=".par") as file:
        print(*(f"{key} = {value}" for key, value in settings.items()), sep="\n", file=file, flush=True)
        began = time.perf_counter()
        with subprocess.Popen([os.environ["LKH"], file.name], stdout=subprocess.PIPE, text=True) as process:
            deadline = threading.Timer(seconds, process.kill)
            deadline.start()
            found = (re.match(r"\* (\d+): Cost = (\d+)", line) for line in process.stdout)
            rows = [[int(match[1]), time.perf_counter() - began, int(match[2])] for match in found if match]
            deadline.cancel()
    return rows


def own_process(folder, name, options):
    """With the package that lies in a folder."""
    program = [sys.executable, Path(__file__).with_name("one_run.py"), name, json.dumps(options)]
    return json.loads(subprocess.check_output(program, env=os.environ | {"PYTHONPATH": str(folder)}))


@remembered
def released(name, **options):
    return own_process(os.environ["RELEASED"], name, options)


def lkh_once(points):
    """One run with LKH's defaults, on cities in the unit square: the tour, and the seconds of its process."""
    with tempfile.TemporaryDirectory() as folder:
        rows = "".join(f"{city} {x:.3f} {y:.3f}\n" for city, (x, y) in enumerate(1e6 * points, 1))
        head = f"TYPE: TSP\nDIMENSION: {len(points)}\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n"
        Path(folder, "a.tsp").write_text(head + rows)
        Path(folder, "a.par").write_text(
            "PROBLEM_FILE = a.tsp\nTOUR_FILE = a.tour\nRUNS = 1\nTRACE_LEVEL = 0\n"
        )
        began = time.perf_counter()
        subprocess.run([os.environ["LKH"], "a.par"], cwd=folder, check=True, capture_output=True)
        seconds = time.perf_counter() - began
        words = Path(folder, "a.tour").read_text().partition("TOUR_SECTION")[2].split()
    return [int(word) - 1 for word in words[: len(points)]], seconds
