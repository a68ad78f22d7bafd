"""The QAP and the job shop: ``python -m benchmarks.tabu [PART...]``. FORMICARY_DATA must reach both."""

from pathlib import Path

import formicary
from benchmarks import oracle, peers
from benchmarks.measuring import gap, mean_gaps, problem_called, remembered, run_parts, share_solved
from benchmarks.tabu_peers import PEERS
from formicary import data
from formicary.envs.formats.files import find

UNTUNED_QAPS = ["wil50", "tai80a", "lipa80a", "lipa90b", "sko100b", "tai100b", "tai150b", "tho150"]
UNTUNED_SHOPS = ["abz8", "yn2", "ta26", "ta42", "ta62", "swv12", "dmu12", "dmu52"]


@remembered
def tabu_run(name, seed, **options):
    """A run's gap, once the oracle has checked its answer."""
    problem = problem_called(name)
    result = formicary.solve(problem, seed=seed, colonies=1, **options)
    if isinstance(problem, formicary.QAP):
        assert oracle.assignment_cost(problem, result.assignment) == result.cost
    else:
        assert oracle.makespan(problem, result.starts) == result.cost
    return [100 * (result.cost - problem.optimum) / (problem.optimum or 1), result.seconds]


@remembered
def tabu_peer(name, seed, peer, seconds):
    return [gap(name, PEERS[peer](find(name), seed, seconds, int(problem_called(name).optimum)))]


def _run(name, seed, options):
    return (tabu_peer if "peer" in options else tabu_run)(name, seed, **options)


def _against(names, seconds, rivals):
    setups = {f"Formicary {seconds} s": {"seconds": seconds}}
    for peer in rivals:
        if peer == "SciPy" or peers.available(peer):
            setups[f"{peer} 60 s"] = {"peer": peer, "seconds": 60}
    mean_gaps(_run, "Mean gap", names, setups)


def qap():
    _against(UNTUNED_QAPS, 10, ["BLS", "ROTS", "FANT", "SciPy"])


def jobshop():
    _against(UNTUNED_SHOPS, 20, ["N7", "CPSAT"])


def small():
    share_solved(_run, [Path(row["file"]).stem for row in data.catalogue("qaplib") if int(row["size"]) <= 30])
    share_solved(_run, ["ft10", *(f"la{number:02}" for number in range(1, 21))])


def population_or_pheromone():
    setups = {f"tabu, alpha {alpha}": {"seconds": 2, "alpha": alpha} for alpha in (0, 1)}
    setups["mmas"] = {"seconds": 2, "algorithm": "mmas", "ants": 5}
    for names in (UNTUNED_QAPS, UNTUNED_SHOPS):
        mean_gaps(_run, "Gap at 2 s", names, setups)


if __name__ == "__main__":
    run_parts(qap, jobshop, small, population_or_pheromone)
