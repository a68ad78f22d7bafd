"""Reading files of format version 1.

They have no ``header``. Their costs hold the toll of an open path's free end, and very long edges
at a capped length; and a path's fixed ends may be out of place.
"""

from typing import Any

import h5py
import numpy as np

from formicary.agents.tsp.links import links_of, path_of
from formicary.core.checks import Array
from formicary.envs.problem import Problem
from formicary.envs.tsp.costs import path_length
from formicary.envs.tsp.problem import TSP
from formicary.runners.run import Checkpoint

VERSION = 1
_CAPPED_FROM = 1e9  #: times a short edge


def read_header(file: h5py.File) -> dict[str, Any]:
    header = {name: np.asarray(file.attrs[name]).item() for name in file.attrs}
    return header | ({"kind": file["problem"].attrs["kind"]} if "problem" in list(file) else {})


def changes_checkpoints(problem: Problem) -> bool:
    if not isinstance(problem, TSP):
        return False
    if problem.open_path and (problem.start, problem.end) != (None, None):
        return True
    matrix = np.zeros(1) if problem.matrix is None else problem.matrix
    longest = matrix.max(where=matrix < np.inf, initial=0)
    return bool(longest > _CAPPED_FROM * matrix.min(where=matrix > 0, initial=np.inf))


def _measured(solution: Array, problem: Any) -> tuple[Array, Array]:
    if not np.array_equal(np.sort(solution[1:]), np.arange(problem.cities + problem.open_path)):
        raise ValueError("a saved tour does not fit its problem")
    solution = problem.solution_near(problem.route(solution))
    return solution, np.asarray(path_length(problem.costs, solution))


def _upgrade_population(state: dict[str, Any], problem: Any) -> None:
    for path in state["founders"]:
        if problem.lacks_fixed_edge(path):
            path[:] = _measured(path, problem)[0]
    for links in (*state["trails"], *state["guests"]):
        if not 0 <= links.min() <= links.max() < len(links):
            raise ValueError("a saved tour does not fit its problem")
        if problem.lacks_fixed_edge(path := path_of(links)):
            links[:] = links_of(_measured(path, problem)[0])
    state["lengths"] = np.array([path_length(problem.costs, path_of(links)) for links in state["trails"]])


def upgraded(checkpoint: Checkpoint, problem: Any) -> Checkpoint:
    if changes_checkpoints(problem):
        for state in checkpoint.colonies:
            state["best"], state["cost"] = _measured(state["best"], problem)
            state.pop("agreed", None)
            if "founders" in state and problem.fixed_paths:
                _upgrade_population(state, problem)
            if "costs" in state:  # an ant system's records: the best since a restart is found anew
                state["costs"][:] = np.inf
                state["costs"][-1] = state["cost"]
        checkpoint.progress.costs = np.array([state["cost"] for state in checkpoint.colonies])
    return checkpoint


def upgraded_best(best: dict[str, Any], problem: Problem) -> dict[str, Any]:
    if changes_checkpoints(problem):
        best["solution"], best["cost"] = _measured(best["solution"], problem)
    return best
