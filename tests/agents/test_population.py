import pickle
from collections import Counter

import numpy as np
import pytest

import formicary
from benchmarks import oracle
from formicary.agents.tsp import migration
from formicary.agents.tsp.links import links_of, path_of
from formicary.runners.config import configure
from formicary.runners.run import Run
from formicary.runners.transport import Threads
from tests.support import random_tsp

KINDS = ["points", "lattice", "symmetric", "asymmetric"]


def edges(path, symmetric):
    return {tuple(sorted(pair)) if symmetric else pair for pair in zip(path[:-1], path[1:], strict=True)}


def run_of(problem, **options):
    return Run(problem, configure(problem, options, 1), Threads(1))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("cities", [4, 5, 9, 70])
def test_crossing_random_tours_keeps_them_tours_and_the_pheromone_their_count(kind, cities):
    problem, generator = random_tsp(kind, cities, 0), np.random.default_rng(0)
    colony = formicary.make_colony(problem, "focused")
    population, symmetric = colony.population, problem.costs.symmetric
    orders = [generator.permutation(cities).astype(np.int32) for _ in range(6)]
    population.go_back_to([np.append(order, order[0]) for order in orders])
    population.open(None)
    lengths = first = [oracle.tour_length(problem, order) for order in orders]
    for _ in range(8):
        population.cross(12, generator)
        paths = [path_of(links).tolist() for links in population.members]
        before, lengths = lengths, [oracle.tour_length(problem, path[:-1]) for path in paths]
        assert population.lengths == pytest.approx(lengths)
        assert (np.array(lengths) <= np.array(before) + 1e-9).all()
        used = Counter(edge for path in paths for edge in edges(path, symmetric))
        slots = [(a, b) for a, row in enumerate(colony.terrain.rules.candidates.tolist()) for b in row]
        assert colony.pheromone.tolist() == [used[min(edges(slot, symmetric))] for slot in slots]
    assert sum(lengths) < sum(first)


def test_crossing_ends_far_below_the_best_initial_member():
    problem = random_tsp("points", 1500, 0)
    colony = formicary.make_colony(problem, "focused", local_search="3opt")
    while colony.phase != "crossing":
        colony.iterate()
    colony.population.go_back_to(colony.population.initial)
    colony.population.open(None)
    shortest = colony.population.lengths.min()
    for seed in range(10):
        colony.population.cross(300, np.random.default_rng(seed))
    assert oracle.tour_length(problem, colony.population.shortest(1)[0][:-1]) < 0.985 * shortest


@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.parametrize("known", [True, False])
def test_a_migrant_arrives_whole_and_only_its_differences_travel(symmetric, known):
    agreed = np.append(np.arange(500), 0).astype(np.int32)
    swapped = agreed.copy()
    swapped[10:30] = np.roll(swapped[10:30], 7)
    paths = [swapped, swapped[::-1].copy()]
    packed = migration.pack(
        np.array([links_of(path) for path in paths]), agreed if known else None, symmetric
    )
    arrived = migration.unpack(pickle.loads(pickle.dumps(packed)), agreed if known else None, 500)
    for path, links in zip(paths, arrived, strict=True):
        assert edges(path_of(links).tolist(), symmetric) == edges(path.tolist(), symmetric)
    assert [len(tour.cities) for tour in packed] == ([6, 6 if symmetric else 500] if known else [500, 500])


@pytest.mark.parametrize(
    "options", [{}, {"ants": [400, 60]}, {"colonies": 4, "topology": "ring"}, {"colonies": 5}]
)
def test_colonies_keep_in_step_and_one_of_them_brings_in_the_best_tour(options):
    run, carriers = run_of(random_tsp("points", 600, 0), **{"colonies": 2, "ants": 100, **options}), set()
    for iteration in range(1, 150):
        run.advance_to(iteration)
        colonies = run.colonies.values()
        assert np.ptp([colony.round for colony in colonies]) <= 1
        carriers |= {
            each.index for each in colonies if len(each.population.members) > len(each.population.initial)
        }
    assert run.colonies[1].round > 3
    assert carriers == {0}


@pytest.mark.parametrize("kind", ["points", "asymmetric"])
def test_a_run_restored_in_any_phase_goes_on_alike(kind):
    problem, options = random_tsp(kind, 300, 0), {"colonies": 3, "ants": 40}
    unbroken, restored, phases = run_of(problem, **options), run_of(problem, **options), set()
    for iteration in range(1, 40):
        unbroken.advance_to(iteration)
        phases.add(unbroken.colonies[1].phase)
        restored.advance_to(iteration)
        assert pickle.dumps(restored.snapshot().colonies) == pickle.dumps(unbroken.snapshot().colonies)
        checkpoint, restored = restored.snapshot(), Run(problem, unbroken.config, Threads(1), fresh=False)
        restored.restore(checkpoint)
    assert phases == {"building", "crossing", "kicking"}


@pytest.mark.parametrize(("room", "most_members"), [(11, 11), (5, 1)])
def test_a_population_stays_within_its_memory(room, most_members, monkeypatch):
    monkeypatch.setattr("formicary.agents.tsp.rounds._MOST_MEMBER_CITIES", 200 * room)
    colony, sizes = formicary.make_colony(random_tsp("points", 200, 0), "focused", ants=200), []
    for _ in range(60):
        colony.iterate()
        sizes.append(len(colony.population.initial))
    assert max(sizes) == most_members
    assert (0 in sizes) == (most_members > 1)


@pytest.mark.parametrize("damage", [lambda trails: trails + 1, np.zeros_like, lambda trails: trails[1:]])
def test_a_damaged_population_is_refused(damage):
    colony = formicary.make_colony("garden", "focused", ants=1000)
    colony.iterate(2)
    state = colony.state()
    with pytest.raises(formicary.InputError):
        colony.restore({**state, "trails": damage(state["trails"])})
