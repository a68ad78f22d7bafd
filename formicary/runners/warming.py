"""Filling the cache of compiled kernels ahead of time, on all cores."""

import concurrent.futures
import multiprocessing
from collections.abc import Iterator, Sequence
from typing import Any

import gymnasium
import numpy as np

from formicary.core import registry
from formicary.core.checks import one_of
from formicary.envs.families import ENVIRONMENTS
from formicary.envs.loading import load
from formicary.runners.many import solve_many
from formicary.runners.solving import solve
from formicary.runners.transport import Threads, available_cores


def _run(family: str, options: dict[str, Any]) -> None:
    solve(family, transport=Threads(1), colonies=2, **options)


def _play(family: str) -> None:
    for env in (gymnasium.make(ENVIRONMENTS[family]), gymnasium.make_vec(ENVIRONMENTS[family], 2)):
        env.reset(seed=0)
        env.step(env.action_space.sample())


def _jobs(family: str, algorithms: Sequence[str]) -> Iterator[tuple[Any, ...]]:
    """The longest first. Each is a function and its arguments."""
    problem = load(family)
    for name in algorithms or [problem.default_algorithm]:
        if registry.first("algorithm", lambda known, kind: known == name and kind.suits(problem)):  # noqa: B023
            # A subproblem goes through every stage of a focused colony.
            sweeping = {"area_size": 500, "iterations": 6} if name == "focused" else {"iterations": 3}
            yield _run, family, {"algorithm": name, **sweeping}
    if not algorithms:
        yield _play, family
        if family == "tsp":
            yield solve_many, np.random.default_rng(0).random((1, 9, 2))


def compile_kernels(families: Sequence[str] = (), algorithms: Sequence[str] = ()) -> None:
    """Those of some families' default algorithms and environments, or else of some algorithms."""
    for name in algorithms:
        registry.find("algorithm", name)
    chosen = [one_of("family", name, ENVIRONMENTS) for name in families or ENVIRONMENTS]
    jobs = [job for family in chosen for job in _jobs(family, algorithms)]
    with concurrent.futures.ProcessPoolExecutor(
        available_cores(), multiprocessing.get_context("spawn")
    ) as pool:
        for done in [pool.submit(*job) for job in jobs]:
            done.result()
