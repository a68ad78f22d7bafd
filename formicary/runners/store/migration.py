"""Reading files of format version 1.

They have no ``header``. Their costs hold the toll of an open path's free end, and very long edges
at a capped length; and a path's fixed ends may be out of place.
"""

from typing import Any

import h5py
import numpy as np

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


def upgraded(checkpoint: Checkpoint, problem: Any) -> Checkpoint:
    if changes_checkpoints(problem):
        for state in checkpoint.colonies:
            state["best"], state["cost"] = _measured(state["best"], problem)
            state.pop("agreed", None)
            if (
                "founders" in state and problem.fixed_paths
            ):  # its members too may have their ends out of place
                state["founders"] = np.array(
                    [_measured(each, problem)[0] for each in state["founders"]], np.int32
                )
                state |= {name: state[name][:0] for name in ("trails", "guests", "lengths")}
            if "costs" in state:  # an ant system's records: the best since a restart is found anew
                state["costs"][:] = np.inf
                state["costs"][-1] = state["cost"]
        checkpoint.progress.costs = np.array([state["cost"] for state in checkpoint.colonies])
    return checkpoint


def upgraded_best(best: dict[str, Any], problem: Problem) -> dict[str, Any]:
    if changes_checkpoints(problem):
        best["solution"], best["cost"] = _measured(best["solution"], problem)
    return best
