"""`formicary.check` passes what keeps the contract, and says what is wrong with the rest."""

import dataclasses
import itertools
from typing import NamedTuple

import knapsack
import numpy as np
import own_algorithm
import pipeline
import pytest

import formicary
from formicary.agents.catalogue import suited_to
from formicary.core.registry import built_in


def test_all_built_in_problems_and_algorithms_pass():
    tried = set()
    for problem in map(formicary.load, ("garden", "rooms", "foraging", "FrozenLake-v1")):
        assert problem.terrain().rules is None or "stay within bounds" in repr(formicary.check(problem))
        for name, kind in suited_to(problem).items():
            if built_in(kind):
                assert "same result twice" in repr(formicary.check(name, problem))
                tried.add(name)
    assert tried >= {"focused", "acs", "as", "mmas", "wolf", "q-learning", "wolf-phc", "foragers"}


@pytest.mark.parametrize("thing", [knapsack.random_knapsack(16), pipeline.Pipeline, own_algorithm.RankBased])
def test_the_examples_pass(thing):
    assert "save and resume" in formicary.check(thing)[-1]


def with_rules(**methods):
    class Faulty(NamedTuple):
        changeovers: np.ndarray

    for name, method in (vars(pipeline.Sequencing) | methods).items():
        if name[0] != "_" and callable(method):
            setattr(Faulty, name, method)

    @dataclasses.dataclass(frozen=True)
    class Broken(pipeline.Pipeline):
        def terrain(self, candidates=None, spread=False):
            return dataclasses.replace(super().terrain(), rules=Faulty(self.changeovers))

    return Broken.read(None)


def repeat_a_job(self, walk):
    walk.path[2] = walk.path[1]


def sort_the_jobs(self, walk):
    walk.path.sort()


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ({"slot": lambda self, walk, option: 64}, "slot gives 64, but the heuristic has 64 slots"),
        ({"move": lambda self, walk, action: self.changeovers[8, action]}, "line .* goes out of bounds"),
        ({"finished": lambda self, walk: False}, "not finished after longest_walk"),
        ({"move": lambda self, walk, action: -1.0}, "a walk costs -7"),
        ({"local_search": repeat_a_job}, "no legal and finished walk"),
        ({"local_search": sort_the_jobs}, "makes a walk cost more"),
    ],
)
def test_a_fault_in_the_rules_is_named(methods, message):
    with pytest.raises(formicary.InputError, match=message):
        formicary.check(with_rules(**methods))


def algorithm_with(update):
    return dataclasses.dataclass(frozen=True)(type("Faulty", (formicary.AntAlgorithm,), {"update": update}))


CALLS = itertools.count(1)


@pytest.mark.parametrize(
    ("update", "message"),
    [
        (lambda self, trail, ants: trail.pheromone[10**6], "goes out of bounds"),
        (lambda self, trail, ants: trail.pheromone.fill(-1), "negative or not finite"),
        (lambda self, trail, ants: trail.pheromone.fill(next(CALLS)), "one seed end unlike"),
    ],
)
def test_a_fault_in_an_update_is_named(update, message):
    with pytest.raises(formicary.InputError, match=message):
        formicary.check(algorithm_with(update))


class Forgetful(formicary.Learner):
    def prepare(self):
        self.best, self.unsaved = np.arange(self.problem.cities), 0

    def iterate(self, iterations=1):
        self.unsaved += iterations
        self.cost = 1 / self.unsaved
        return np.full(iterations, self.cost)


@dataclasses.dataclass(frozen=True)
class Forgetting(formicary.Algorithm):
    def learner(self, context):
        return Forgetful(self, context)


def test_state_that_is_not_saved_is_noticed():
    with pytest.raises(formicary.InputError, match="state leaves something out"):
        formicary.check(formicary.make_colony("garden", Forgetting))
