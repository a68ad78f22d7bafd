import copy
import functools
import pickle
from pathlib import Path

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, seed_test
from pettingzoo.test.state_test import test_parallel_env as check_state
from scipy import stats

import formicary
from formicary import InputError
from formicary.core.compiled import kernel
from formicary.envs.foraging.forager import MIND, Traits, decide
from formicary.envs.foraging.reading import TASKS
from formicary.envs.foraging.senses import Observation
from formicary.envs.foraging.world import World

ID = "formicary/Foraging-v0"
NORTH, EAST, SOUTH, WEST, WAIT, TAKE, DROP = range(7)
HOME, FOOD = 7, 14
STEPS = np.array([(-1, 0), (0, 1), (1, 0), (0, -1), *[(0, 0)] * 3])


def drawn(text, **options):
    Path("map.txt").write_text(text.replace(" ", "\n"))
    return formicary.load("map.txt", kind="foraging", **options)


def started(text, seed=0, ants=1, **options):
    env = gymnasium.make(ID, problem=drawn(text), ants=ants, learners="all", **options)
    env.reset(seed=seed)
    return env


def world_of(env):
    return World(*(array[0] for array in env.arena.task.world.stacked))


def snapshot(env):
    return copy.deepcopy(env.problem.snapshot(world_of(env)))


@pytest.mark.parametrize("task", TASKS)
def test_the_libraries_checkers_pass(task):
    check_env(gymnasium.make(ID, task=task, render_mode="rgb_array"))
    make = functools.partial(pettingzoo.make, task=task)
    parallel_api_test(make("parallel", ID), num_cycles=60)
    parallel_seed_test(lambda: make("parallel", ID, max_steps=60))  # it plays whole episodes
    check_state(make("parallel", ID))
    api_test(make("aec", ID), num_cycles=3)
    seed_test(lambda: make("aec", ID), num_cycles=3)


@pytest.mark.parametrize(
    "options", [{"observation": "flat"}, {"view": "senses"}, {"learners": 2, "observation": "rllib"}]
)
def test_every_form_of_observation_fits_its_space(options):
    check_env(gymnasium.make(ID, task="heavy", **options))
    batch = gymnasium.make_vec(ID, 3, task="heavy", **options)
    assert batch.reset()[0] in batch.observation_space
    assert batch.step(batch.action_space.sample())[0] in batch.observation_space


def windows(by_cell, outside, moment):
    return sliding_window_view(np.pad(by_cell, 2, constant_values=outside), (5, 5))[
        tuple(moment.ants[:, :2].T)
    ]


def surroundings(moment):
    """For two colonies of five: walls, both nests, nestmates and strangers."""
    second = (np.arange(10) >= 5)[:, None, None]
    nests, crowds = [windows(moment.cells == kind, 0, moment) for kind in (2, 3)], []
    for members in np.split(moment.ants, 2):
        np.add.at(crowd := np.zeros(moment.cells.shape, int), tuple(members[:, :2].T), 1)
        crowds.append(windows(crowd, 0, moment))
    mates = np.where(second, *crowds[::-1]) - np.pad([[1]], 2)
    channels = [
        np.where(second, *nests[::-1]),
        np.where(second, *nests),
        mates,
        np.where(second, *crowds).clip(0, 4),
    ]
    return np.stack([windows(moment.cells == 1, 1, moment), *channels], axis=3)


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.booleans(), st.booleans(), st.sampled_from(["team", "own"]))
def test_food_is_conserved_and_no_load_moves_with_too_few_ants(seed, collisions, regrow, reward):
    cells = np.array([[2, 0, 0, 0, 3], [0, 0, 0, 0, 0], [0, 0, 0, 0, 0], [0, 1, 0, 0, 0]])
    loads = np.array([[1, 1, 1, 1, 1], [1, 2, 2, 2, 3], [2, 0, 1, 1, 2], [0, 3, 1, 1, 1]])
    problem = formicary.Foraging(cells, loads, ants=5, collisions=collisions, regrow=regrow)
    env, generator = (
        gymnasium.make(ID, problem=problem, learners="all", reward=reward),
        np.random.default_rng(seed),
    )
    env.reset(seed=seed)
    regrown = pulled = 0
    for step in range(300):
        before = snapshot(env)
        moves = np.where(
            generator.random(10) < 0.6, generator.integers(4), generator.choice([*range(7), *[TAKE] * 5], 10)
        )
        observation, _, terminated, *_ = env.step(moves + 7 * generator.integers(3, size=10))
        after, covered = snapshot(env), (cells != 0).astype(int)
        gone, rewards = (after.loads[:, 0] < 0) & (before.loads[:, 0] >= 0), env.arena.controls.rewards[0]
        regrown += ((before.loads[:, 0] < 0) & (after.loads[:, 0] >= 0)).sum()
        assert (after.loads[:, 0] >= 0).sum() + after.delivered.sum() == len(loads) + regrown
        assert rewards.sum() <= loads[gone, 4].sum() * (5 if reward == "team" else 1) + 1e-9
        assert reward == "own" or rewards.sum() == 5 * loads[gone, 4].sum()
        for number, (old, new, (*_, height, width, weight)) in enumerate(
            zip(before.loads, after.loads, loads, strict=True)
        ):
            covered[new[0] : new[0] + height, new[1] : new[1] + width] += new[0] >= 0
            if old[0] >= 0 and (old != new).any():
                pulls, pulled = STEPS[moves[before.ants[:, 2] == number]], pulled + 1
                ways = STEPS[:4] if gone[number] else [new - old]
                assert max((pulls == way).all(axis=1).sum() for way in ways) >= weight
        assert covered.max() == 1
        if step % 10 == 0:
            assert np.array_equal(observation["local"][..., [0, 1, 2, 6, 7]], surroundings(after))
            assert np.array_equal(
                observation["local"][..., 3:5].sum(axis=3), windows(covered - (cells != 0), 0, after)
            )
        assert np.abs(after.ants - before.ants)[:, :2].sum(axis=1).max() <= 1
        assert (cells[tuple(after.ants[:, :2].T)] != 1).all()
        assert terminated == (not regrow and after.delivered.sum() == len(loads))
        if terminated:
            break
    assert pulled
    assert regrow or not regrown


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_batch_equals_single_worlds(mode):
    options = {"layout": "rooms", "size": 12, "ants": 4, "nests": 2, "patch_loads": 3, "collisions": True}
    options |= {"learners": 5, "max_steps": 40}
    batch = gymnasium.make_vec(ID, 3, autoreset_mode=mode, **options)
    singles = gymnasium.vector.SyncVectorEnv([lambda: gymnasium.make(ID, **options)] * 3, autoreset_mode=mode)
    assert data_equivalence(batch.reset(seed=4)[0], singles.reset(seed=4)[0])
    for actions in np.random.default_rng(0).integers(21, size=(100, 3, 5)):
        ours, theirs = batch.step(actions), singles.step(actions)
        assert data_equivalence((ours[0], *ours[2:4]), (theirs[0], *theirs[2:4]))
        assert np.array_equal(ours[1][:, 0], theirs[1])
        assert np.array_equal(batch.state(), singles.call("state"))


def test_a_load_needs_a_net_pull_of_its_weight_and_pays_the_team_or_its_holders():
    for reward, paid in (("team", [2, 2, 2, 2]), ("own", [2 / 3, 2 / 3, 2 / 3, 0])):
        env = started("N2.", ants=4, reward=reward)
        for moves in ([EAST] * 4, [TAKE] * 3 + [WAIT], [WEST, WAIT, WAIT, WEST], [WEST, WEST, EAST, WAIT]):
            observation = env.step(moves)[0]
            assert snapshot(env).loads.tolist() == [[0, 1]]
        assert observation["body"][0].tolist() == pytest.approx([1, 0, 0, -1 / 3, 0, -1])
        _, total, _, _, info = env.step([WEST, WEST, WAIT, WAIT])
        assert (total, info["delivered"].tolist()) == (2, [1] * 4)
        assert env.arena.controls.rewards[0] == pytest.approx(paid)


def test_a_large_load_jams_beside_a_door():
    env = started("N.#1+ ...++ .....")
    for move in (SOUTH, EAST, EAST, EAST, TAKE, WEST):
        env.step([move])
    assert snapshot(env).loads.tolist() == [[0, 3]]
    for move in (SOUTH, WEST):
        env.step([move])
    assert snapshot(env).loads.tolist() == [[1, 2]]


def test_no_ant_and_no_load_is_favoured():
    ants, loads = started("N..1", ants=4, collisions=True), started("A1.1B")
    first, ahead = np.zeros(4), np.zeros(2)
    for seed in range(600):
        ants.reset(seed=seed)
        first += (moved := ants.step([EAST] * 4)[4]["position"][:, 1])
        assert moved.sum() == 1
        loads.reset(seed=seed)
        for moves in ([EAST, WEST], [TAKE, TAKE], [EAST, WEST]):
            loads.step(moves)
        ahead += snapshot(loads).loads[:, 1] == 2
    assert min(stats.chisquare(first).pvalue, stats.chisquare(ahead).pvalue) > 0.001


@pytest.mark.parametrize("trails", ["shared", "private", "none"])
def test_pheromone_is_laid_by_choice_evaporates_and_spreads_but_not_through_walls(trails):
    env = started("N#. ... ..1", ants=2, evaporation=0.01, spread=3, trails=trails)
    assert not env.step([WAIT, WAIT])[0]["trails"].any()
    env.step([WAIT + HOME, WAIT])
    seen = env.step([WAIT, WAIT])[0]["trails"].transpose(0, 3, 1, 2)[..., 2:, 2:]
    laid = np.array([[0.98, 0, 0], [0.73, 0.48, 0], [0.48, 0, 0]]) * (trails != "none")
    assert seen[0, 0] == pytest.approx(laid)
    assert seen[1, 0] == pytest.approx(laid * (trails == "shared"))
    assert not seen[:, 1].any()


def test_an_ant_sees_its_surroundings_and_tells_nestmates_from_strangers():
    env = started("A.B #1.", ants=2)
    local = env.step([EAST, WAIT, WEST, WEST])[0]["local"][0, 1:4, 1:4].transpose(2, 0, 1)
    assert local[0].tolist() == [[1, 1, 1], [0, 0, 0], [1, 0, 0]]
    marked = [np.argwhere(plane).tolist() for plane in local[1:]]
    assert marked == [[[1, 0]], [[1, 2]], [[2, 1]], [], [], [[1, 0]], [[1, 1]]]
    assert local[7, 1, 1] == 2


@kernel
def decide_all(minds, local, trails, body, stream, actions):
    for number in range(len(minds)):
        seen = Observation(local[number], trails[number], body[number])
        actions[number] = decide(minds[number], seen, Traits(1.0, True), stream)


def test_foragers_need_nothing_but_a_learners_observation():
    env, simulated = (
        gymnasium.make(ID, task="heavy", learners="all"),
        formicary.make_colony("foraging", "foragers", task="heavy"),
    )
    observation, _ = env.reset(seed=0)
    world, minds, actions = world_of(env), np.zeros(8, MIND), np.zeros(8, int)
    for own, theirs in zip(simulated.world, world, strict=True):
        own[...] = theirs
    simulated._worlds.minds[0] = minds
    for _ in range(200):
        decide_all(
            minds,
            observation["local"].view("<i8")[..., 0],
            observation["trails"],
            observation["body"],
            world.stream,
            actions,
        )
        observation = env.step(actions)[0]
    simulated.iterate(200)
    assert world.delivered[0] > 3
    assert all(map(np.array_equal, simulated.world, world, strict=True))


def test_a_copy_goes_on_alike_and_a_lone_learner_lives_among_foragers():
    env = gymnasium.make(ID, task="heavy")
    env.reset(seed=1)
    for _ in range(50):
        env.step(WAIT)
    twin = pickle.loads(pickle.dumps(env))
    steps = [[each.step(WAIT) for _ in range(150)] for each in (env, twin)]
    assert data_equivalence(*steps)
    assert sum(step[1] for step in steps[0]) > 0


@pytest.mark.parametrize("layout", ["open", "rooms", "maze", "scatter"])
def test_random_worlds_have_their_nests_and_all_their_food(layout):
    env = gymnasium.make_vec(ID, 200, layout=layout, size=(9, 12), nests=2, ants=1, patches=2, patch_loads=5)
    env.reset(seed=0)
    planes = env.state()[:, : 4 * 108].reshape(200, 4, 108)
    assert planes[:, 1:3].any(axis=2).all()
    assert (planes[:, 3].sum(axis=1) == 10).all()
    assert planes.sum(axis=1).max() == 1
    assert len(np.unique(planes[:, 3], axis=0)) > 190


def test_maps_are_read_as_people_save_them():
    clean = drawn("N.#4+ ...++ 1....")
    assert clean.loads.tolist() == [[0, 3, 2, 2, 4], [2, 0, 1, 1, 1]]
    Path("b.txt").write_bytes("my garden\r\n\r\n n.#4+ \r\n...++\r\n1....\r\n\r\n".encode("utf-16"))
    assert data_equivalence(formicary.load("b.txt").loads, clean.loads)
    assert drawn("nnn. ...1").cells.shape == (2, 4)
    assert gymnasium.make(ID, size=20, weight=60, ants=60).problem.ants == 60
    rooms = formicary.load("rooms", kind="foraging", patches=2)
    assert np.array_equal(rooms.cells, formicary.load("rooms").cells)
    assert formicary.solve(rooms, colonies=1).delivered > 20


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("..1 .#.", {}, "no nest"),
        ("A.1 ..C", {}, "no nest for colony 1"),
        ("N.5", {"ants": 4}, "needs 5 ants, but a colony has only 4"),
        ("N.#2+ ...++", {}, "0,3, of 2 x 2 cells, cannot pass"),
        ("N#1", {}, "cannot pass"),
        ("N2+ .+.", {}, "no rectangle"),
        ("N1. ..+", {}, "belongs to no load"),
        ("N1. .x.", {}, "line 2, column 2"),
        ("N.. ...", {}, "room for 2 loads"),
        ("N.1", {"weight": 2}, "weight applies only to a map that shows no food"),
        ("N.1", {"layout": "maze"}, "makes its own map"),
        ("N.1", {"task": "door"}, "a task or a map"),
        ("N.1", {"learners": 51}, "learners must be"),
        ("N.1", {"evaporation": 2}, "evaporation must be"),
    ],
)
def test_impossible_settings_are_refused(text, options, message):
    Path("map.txt").write_text(text.replace(" ", "\n"))
    with pytest.raises(InputError, match=message):
        gymnasium.make(ID, problem="map.txt", **options)


def test_a_bad_action_changes_nothing():
    batch = gymnasium.make_vec(ID, 2, task="pair")
    batch.reset(seed=0)
    before = batch.state()
    for actions, message in (([[0, 1], [21, 1]], "from 0 to 20, not 21"), ([0, 1], "2 x 2 whole numbers")):
        with pytest.raises(InputError, match=message):
            batch.step(actions)
    assert np.array_equal(batch.state(), before)
