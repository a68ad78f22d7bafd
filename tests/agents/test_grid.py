from collections import deque

import numpy as np
import pytest

import formicary
from formicary.envs.grid.maps import parse_map
from tests.support import third_party

STEPS = [(-1, 0), (0, 1), (1, 0), (0, -1)]


def cheapest_ways(grid):
    """Relaxing from the goals outwards, in plain Python."""
    known = dict.fromkeys(map(tuple, np.argwhere(grid.cells == 2)), 0)
    queue, walkable = deque(known), set(map(tuple, np.argwhere(grid.cells == 0)))
    while queue:
        row, column = queue.popleft()
        for (down, across), cost in zip(STEPS, grid.move_costs, strict=True):
            cell = (row - down, column - across)
            if cell in walkable and known[row, column] + cost < known.get(cell, np.inf):
                known[cell] = known[row, column] + cost
                queue.append(cell)
    return known


@pytest.mark.parametrize("algorithm", ["acs", "q-learning"])
@pytest.mark.parametrize("seed", range(6))
def test_the_learned_policy_is_optimal_on_random_maps(seed, algorithm):
    generator = np.random.default_rng(seed)
    cells = (generator.random((12, 15)) < 0.3).astype(int)
    cells.flat[generator.choice(180, 3)] = 2
    grid = formicary.Gridworld(cells, move_costs=generator.integers(1, 5, 4))
    result, known = formicary.solve(grid, algorithm=algorithm, colonies=2, seed=seed), cheapest_ways(grid)
    policy = grid.on_map(result.solution, -1)
    for (row, column), cost in known.items():
        if cost:
            down, across = STEPS[policy[row, column]]
            assert cost == grid.move_costs[policy[row, column]] + known[row + down, column + across]
    assert (result.reach, result.stretch) == (1, 1)
    assert result.mean_optimal_steps == pytest.approx(np.mean([cost for cost in known.values() if cost]))


@pytest.mark.parametrize("colonies", [1, 2, 3, 5])
def test_the_default_run_on_rooms(colonies):
    result = formicary.solve("rooms", colonies=colonies)
    assert result.reach == 1
    assert result.stretch <= 1.01


def test_cells_that_a_zone_cannot_reach_are_learned_too():
    assert formicary.solve(parse_map("1.G....#..G", "a"), colonies=1, sync="none").reach == 1


def test_a_poor_policy_is_scored_as_poor():
    grid = parse_map("G..\n...", "a")
    score = grid.score(np.array([-1, 2, 2, 0, 3, 0], np.int32), 0)  # one detour, and one loop of two cells
    assert (score["reach"], score["stretch"]) == (3 / 5, (3 + 1 + 2) / (1 + 1 + 2))


def test_the_printed_update_on_a_corridor():
    colony = formicary.make_colony(
        parse_map("1.G", "a"), deposit="path", scouts=0, ants=1, q0=1, beta=0, rho=0.5
    )
    colony.iterate()
    assert colony.visits.tolist() == [1, 1, 1]
    assert colony.pheromone == pytest.approx([(0.5 * 0.1 + 0.5 / 2) * 0.5] * 3)


def test_the_deposit_by_distance_and_the_q_update():
    colony = formicary.make_colony(parse_map("1..G", "a"), scouts=0, ants=1)
    colony.iterate()
    assert colony.pheromone == pytest.approx([1 / 4, 1 / 3, 1 / 2, 1])
    learner = formicary.make_colony(parse_map("1G", "a"), "q-learning", rho=0.5, ants=2)
    learner.iterate()
    assert learner.pheromone[:4] == pytest.approx([0, 0.75 * 0.99, 0, 0])


def test_a_real_map():
    result = formicary.solve(third_party("room-64-64-8"), goals=[(1, 1), (60, 60)], colonies=2)
    assert result.reach == 1
    assert result.stretch <= 1.01
