import pickle
from types import SimpleNamespace

import numpy as np
import pytest

import formicary
from formicary import InputError
from formicary.core import registry
from formicary.runners.config import configure
from formicary.runners.run import Run
from formicary.runners.transport import Threads
from formicary.sync.protocols import Progress
from formicary.sync.sharing import Sharing
from tests.support import random_tsp


def lesson_of(strategy):
    """What the first of three colonies learns."""
    rows = [(20, [1, 2, 3, 4]), (10, [8, 1, 1, 2]), (40, [2, 9, 5, 0])]
    colonies = [
        SimpleNamespace(cost=cost, pheromone=np.array(values, float), best=np.array([cost]))
        for cost, values in rows
    ]
    part = registry.make("strategy", strategy)
    own, *heard = map(part.share, colonies)
    return part.merge(own, heard)


@pytest.mark.parametrize(
    ("strategy", "pheromone"),
    [
        ("matrix", [8, 1, 1, 2]),
        ("weighted:0.25", [4, 4.25, 3, 1.75]),
        ("weighted:quality", np.array([2 + 32 + 2, 4 + 4 + 9, 6 + 4 + 5, 8 + 8 + 0]) / 7),
    ],
)
def test_whole_matrices(strategy, pheromone):
    assert lesson_of(strategy).pheromone == pytest.approx(pheromone)


def test_a_pheromone_vector_holds_the_highest_values():
    lesson = lesson_of("vector:0.5")
    assert dict(zip(lesson.slots, lesson.pheromone, strict=True)) == {0: 8, 3: 2, 1: 9, 2: 5}
    assert lesson.only_higher


@pytest.mark.parametrize(
    ("strategy", "taken"),
    [
        ("migrants", [(10, True)]),
        ("migrants:colony", [(10, False)]),
        ("migrants:global,all", [(10, True), (40, True)]),
    ],
)
def test_migrants(strategy, taken):
    assert [(migrant.cost, migrant.adopt) for migrant in lesson_of(strategy).migrants] == taken


def test_after_a_sync_by_areas_all_have_one_tour_and_nothing_new_to_say():
    problem = random_tsp("points", 2000, 0)
    run = Run(problem, configure(problem, {"colonies": 4, "ants": 50}, 1), Threads(1))
    run.advance_to(2)
    strategy, best = run.config.sharing_at(0).strategy, run.progress.costs.min()
    news = strategy.share(run.colonies[0])
    assert len(pickle.dumps(news)) < run.colonies[0].pheromone.nbytes / 10
    run.synchronise()
    for colony in run.colonies.values():
        assert np.array_equal(colony.best, run.colonies[0].best)
        assert colony.cost < best
        assert len(strategy.share(colony).offer.solution.added) == 0
        assert colony.expert_after.sum() > colony.expert_before.sum()


def test_an_experts_pheromone_is_taken_in_its_area():
    problem = random_tsp("points", 200, 0)
    options = {"algorithm": "as", "colonies": 3, "schedule": "every:1"}
    run = Run(problem, configure(problem, options, 1), Threads(1))
    run.advance_to(2)
    strategy = run.config.sharing_at(0).strategy
    news = strategy.share(run.colonies[0]).changes
    assert len(news.slots) == run.colonies[0].slots_in_area()[news.slots].sum() > 0
    run.synchronise()
    for colony in run.colonies.values():
        assert np.array_equal(colony.last_shared[news.slots], news.values)
        assert (colony.pheromone[news.slots] >= news.values).all()


@pytest.mark.parametrize(
    ("topology", "sources"),
    [
        ("full", None),
        ("random:3", None),
        ("ring", [[3], [0], [1], [2]]),
        ("biring", [[1, 3], [0, 2], [1, 3], [0, 2]]),
        ("hypercube", [[1, 2], [0, 3], [0, 3], [1, 2]]),
    ],
)
def test_topologies(topology, sources):
    assert Sharing("aoe", topology, "every:1").sources(4, np.random.default_rng(0)) == sources


def test_a_random_topology_changes():
    sharing, generator = Sharing("aoe", "random:2", "every:1"), np.random.default_rng(0)
    first, second = (sharing.sources(9, generator) for _ in range(2))
    assert first != second
    assert {len(heard) for heard in first + second} == {2}


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [
        ("every:3", ([3, 6], [3, 6])),
        ("once:4", ([4], [4])),
        ("each:2,5", ([2, 4, 6], [5])),
        ("improvement", ([1, 2, 6], [1, 2, 6])),
        ("stagnation:2", ([4], [3, 6])),
        ("plateau:2", ([5, 7], [3, 5, 7])),
        ("ratio:1", ([3], [])),
        ("touch", ([4], [4])),
    ],
)
def test_schedules(schedule, expected):
    sharing, progress, found = Sharing("aoe", "full", schedule), Progress.at_start(2), ([], [])
    costs = [(9, 20), (8, 20), (8, 20), (8, 15), (8, 15), (7, 15), (7, 15)]
    for iteration, row in enumerate(costs, 1):
        growing = SimpleNamespace(
            pheromone=np.array([min(iteration, 3)]), visits=1 * (np.arange(6) < iteration)
        )
        still = SimpleNamespace(pheromone=np.array([1]), visits=np.array([0, 0, 0, 1, 0, 0]))
        progress.advance(np.array([row], float), [sharing.sense(growing), sharing.sense(still)])
        for colony in np.flatnonzero(sharing.due(progress)):
            found[colony].append(iteration)
            progress.synced_at[colony] = iteration
    assert found == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"topology": "hypercube", "colonies": 6}, "power of two, not 6"),
        ({"sync": "gossip"}, "no strategy 'gossip'; choose from"),
        ({"schedule": "every"}, "written every:ITERATIONS"),
        ({"schedule": "every:0"}, "at least 1"),
        ({"algorithm": "q-learning"}, "algorithm for a TSP"),
        ({"beta": 3}, "beta has no meaning for focused"),
        ({"algorithm": "acs", "rho": 2}, "rho must be"),
        ({"ants": [1, 2, 3], "colonies": 2}, "3 values"),
        ({"iteration": 5}, "argument 'iteration'"),
        ({"sync": "aoe", "colonies": 1}, "sync has no meaning for one colony"),
        ({"goals": [(1, 1)]}, "takes no goals"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_is_written(options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        formicary.solve("garden", out="run.h5", **options)
    assert not list(tmp_path.iterdir())
