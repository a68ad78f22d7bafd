import copy
import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode
from scipy import ndimage

import formicary
from benchmarks import oracle
from formicary import InputError
from tests.support import CASES, random_cvrp, random_qap, random_shop, third_party

TSP, GRID = "formicary/TSP-v0", "formicary/Gridworld-v0"
ROUTING = "formicary/CVRP-v0"
SETUPS = [
    (ROUTING, {"customers": 5}),
    (ROUTING, {"problem": random_cvrp("asymmetric", 5, 0, vehicles=3, longest_route=200)}),
    ("formicary/QAP-v0", {"facilities": 5}),
    ("formicary/QAP-v0", {"problem": random_qap("huge", 4, 0)}),
    ("formicary/JobShop-v0", {"jobs": 3, "operations": 2}),
    ("formicary/JobShop-v0", {"problem": random_shop(3, 3, 0), "reward": "final"}),
    (TSP, {"cities": 6}),
    (TSP, {"cities": 9, "layout": "clustered", "reward": "final"}),
    (TSP, {"problem": CASES / "asymmetric.atsp"}),
    (TSP, {"problem": CASES / "latlon.csv"}),
    (GRID, {"max_steps": 15}),
    (GRID, {"layout": "maze", "size": (5, 6), "view": "map"}),
    (GRID, {"layout": "scatter", "size": 6, "view": "local", "move_costs": (1, 2, 3, 4)}),
]


@pytest.mark.parametrize("observation", ["dict", "flat", "rllib", "tianshou"])
@pytest.mark.parametrize(("name", "options"), SETUPS)
def test_check_env(name, options, observation, monkeypatch):
    monkeypatch.setattr("formicary.envs.faces.arena.FRAMES_PER_SECOND", 1000)
    check_env(gymnasium.make(name, observation=observation, **options))


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("observation", ["dict", "flat"])
@pytest.mark.parametrize(("name", "options"), SETUPS)
def test_a_vector_env_matches_single_envs(name, options, observation, mode):
    options = {**options, "observation": observation}
    ours = gymnasium.make_vec(name, 4, autoreset_mode=mode, **options)
    singles = gymnasium.make_vec(name, 4, "sync", {"autoreset_mode": mode}, **options)

    def assert_same_info(a, b):
        for total in b.keys() & {"length", "cost", "makespan"}:
            # A single env has placeholders until its episode terminates, and a batch has masks.
            known = np.isfinite(b[total]) & b[f"_{total}"]
            names = b.keys() & {
                "length",
                "cost",
                "tour",
                "gap",
                "vehicles",
                "assignment",
                "makespan",
                "starts",
            }
            b = {key: value for key, value in b.items() if known.any() or key.lstrip("_") not in names}
            b |= {f"_{name}": known for name in names if known.any()}
        assert a.keys() == b.keys()
        for key in (key for key in a if not key.startswith("_")):
            valid = b[f"_{key}"]
            assert np.array_equal(a[f"_{key}"], valid)
            if key == "final_info":
                assert_same_info(a[key], b[key])
            else:
                assert data_equivalence(list(a[key][valid]), list(b[key][valid]), exact=True)

    assert data_equivalence(ours.reset(seed=3)[0], singles.reset(seed=3)[0], exact=True)
    generator, endings = np.random.default_rng(0), 0
    for _ in range(100):
        masks = ours.action_masks()
        actions = (generator.random(masks.shape) + 0.6 * masks).argmax(axis=1)
        (*a, a_info), (*b, b_info) = ours.step(actions), singles.step(actions)
        assert data_equivalence(a, b, exact=True)
        assert a[0] in ours.observation_space
        assert_same_info(a_info, b_info)
        endings += (ended := a[2] | a[3]).sum()
        if mode == AutoresetMode.DISABLED and ended.any():
            assert data_equivalence(
                *(env.reset(options={"reset_mask": ended})[0] for env in (ours, singles)), exact=True
            )
    assert endings >= 4


@pytest.mark.parametrize(("name", "options"), SETUPS)
def test_the_flat_observation_is_gymnasiums_own_flattening(name, options):
    parts, flat = (gymnasium.make(name, observation=form, **options) for form in ("dict", "flat"))
    expected = gymnasium.spaces.flatten(parts.observation_space, parts.reset(seed=1)[0])
    assert np.array_equal(flat.reset(seed=1)[0], expected)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize(("name", "options"), SETUPS)
def test_a_copy_made_in_mid_episode_goes_on_alike(name, options, duplicate):
    env = gymnasium.make_vec(name, 2, **options)
    env.reset(seed=0)
    actions = [env.action_space.sample() for _ in range(60)]
    env.step(actions[0])
    twin = duplicate(env)
    assert data_equivalence(
        [env.step(each) for each in actions], [twin.step(each) for each in actions], exact=True
    )


def test_the_optimal_tour_has_no_gap_and_its_rewards_add_up():
    env = gymnasium.make(TSP, problem=third_party("berlin52"))
    tour = formicary.load_tour(third_party("berlin52.opt.tour"))
    observation, _ = env.reset(options={"start": tour[0]})
    steps = [env.step(city) for city in np.roll(tour, -1)]
    assert [step[2] for step in steps] == [False] * 51 + [True]
    assert (steps[-1][4]["length"], steps[-1][4]["gap"]) == (7542, 0)
    seen = formicary.TSP(observation["coordinates"])
    assert -sum(step[1] for step in steps) == pytest.approx(oracle.tour_length(seen, tour), rel=1e-3)


def test_a_masked_city_costs_the_penalty_and_leads_nowhere():
    env = gymnasium.make(TSP, cities=3)
    before, _ = env.reset(options={"start": 1})
    for step in range(6):
        observation, reward, terminated, truncated, _ = env.step(1)
        assert data_equivalence(observation, before)
        assert (reward, terminated, truncated) == (-np.sqrt(2), False, step == 5)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)


def test_the_transition_table_tells_what_step_does():
    env = gymnasium.make(GRID, problem=CASES / "pocket.txt", move_costs=(1, 2, 3, 4))
    table = env.transitions()
    for state in np.flatnonzero(env.problem.cells == 0):
        for action in range(4):
            _, info = env.reset(options={"start": divmod(state, 9)})
            observation, reward, terminated, _, _ = env.step(action)
            assert table[state][action] == [(1.0, observation["position"], reward, terminated)]
            assert observation["position"] == state + info["action_mask"][action] * (-9, 1, 9, -1)[action]
            assert reward == -1 - action


@pytest.mark.parametrize("size", [3, (3, 20), (10, 4), 10, 17])
@pytest.mark.parametrize("layout", ["rooms", "maze", "scatter"])
def test_random_maps_are_connected_and_seen_as_they_are(layout, size):
    env, near = (
        gymnasium.make(GRID, layout=layout, size=size, view=view, radius=2) for view in ("map", "local")
    )
    for seed in range(30):
        observation, info = env.reset(seed=seed)
        cells, (row, column) = env.problem.cells, info["position"]
        assert ndimage.label(cells != 1)[1] == (cells == 2).sum() == 1
        assert np.array_equal(observation["map"], [cells == 1, cells == 2])
        window = np.pad(cells, 2, constant_values=1)[row : row + 5, column : column + 5]
        assert np.array_equal(near.reset(seed=seed)[0]["local"], [window == 1, window == 2])


@pytest.mark.parametrize("action", [-1, 20, 2**70, 1.0, "a", None, [1, 2]])
def test_an_action_outside_the_space_is_refused_and_changes_nothing(action):
    single, batch = gymnasium.make(TSP), gymnasium.make_vec(TSP, 2)
    for env, given in (
        (single, action),
        (batch, np.array([3, action], object).tolist() if action != [1, 2] else [1]),
    ):
        env.reset(seed=0)
        masks = env.action_masks()
        with pytest.raises(InputError, match="whole number"):
            env.step(given)
        assert np.array_equal(env.action_masks(), masks)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        (TSP, {"cites": 5}, "cites"),
        (TSP, {"cities": 1}, "cities must be"),
        (TSP, {"cities": 5, "problem": "garden"}, "cannot be given with a fixed problem"),
        (TSP, {"problem": "rooms"}, "needs a TSP"),
        (GRID, {"size": 2}, "size must be"),
        (GRID, {"size": 10**6}, "more than the limit"),
        (GRID, {"size": 4, "goal_count": 9}, "goal_count"),
        (GRID, {"view": "aerial"}, "position, local, map"),
        (GRID, {"move_costs": (1, 1)}, "four numbers"),
    ],
)
def test_a_bad_option_is_named(name, options, message):
    with pytest.raises(InputError, match=message):
        gymnasium.make(name, **options)


@pytest.mark.parametrize(
    ("name", "start"), [(TSP, 20), (TSP, -1), (GRID, (0, 0)), (GRID, (99, 1)), (GRID, 5)]
)
def test_a_start_off_the_problem_is_refused(name, start):
    with pytest.raises(InputError, match="start"):
        gymnasium.make(name).reset(options={"start": start})


@pytest.mark.parametrize(
    ("name", "problem", "mode"),
    [(TSP, "garden", "rgb_array"), (GRID, "rooms", "rgb_array"), (GRID, "rooms", "ansi")],
)
def test_a_colonys_pheromone_shows_in_the_picture(name, problem, mode):
    env, colony = gymnasium.make(name, problem=problem, render_mode=mode), formicary.make_colony(problem)
    env.reset(seed=0)
    plain = env.render()
    colony.iterate(20)
    env.show_pheromone(colony)
    assert not np.array_equal(env.render(), plain)


def test_an_environment_loads_no_heavy_library():
    script = (
        "import sys, formicary, gymnasium; gymnasium.make('formicary/TSP-v0').reset();"
        "print({'mpi4py', 'h5py', 'matplotlib', 'torch'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_a_vector_env_starts_where_it_is_told():
    assert gymnasium.make_vec(TSP, 3).reset(options={"start": 4})[1]["position"].tolist() == [4, 4, 4]


@pytest.mark.parametrize("make", [gymnasium.make, lambda name: gymnasium.make_vec(name, 2)])
def test_copies_of_a_new_env_differ_and_a_generator_of_the_users_own_decides(make):
    new = make(TSP)
    first, second = (copy.deepcopy(new) for _ in range(2))
    assert not data_equivalence(first.reset()[0], second.reset()[0])
    first.np_random, second.np_random = np.random.default_rng(5), np.random.default_rng(5)
    assert data_equivalence(first.reset()[0], second.reset()[0], exact=True)


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_a_misspelt_option_of_reset_is_refused(make):
    with pytest.raises(InputError, match="'strat'"):
        make(TSP).reset(options={"strat": 3})


def test_an_unknown_keyword_is_pythons_usual_error():
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'"):
        gymnasium.make(TSP, frameskip=1)


@pytest.mark.parametrize(("limit", "own", "steps"), [(4, None, 4), (30, None, 30), (9, 5, 5), (5, 9, 5)])
def test_the_final_reward_is_paid_at_gymnasiums_own_time_limit(limit, own, steps):
    options = {"cities": 10, "reward": "final", "max_episode_steps": limit, "max_steps": own}
    for env, action in ((gymnasium.make(TSP, **options), 0), (gymnasium.make_vec(TSP, **options), [0])):
        env.reset(options={"start": 0})
        _, rewards, _, truncated, _ = zip(*(env.step(action) for _ in range(steps)), strict=True)
        assert np.ravel(rewards) == pytest.approx([0] * (steps - 1) + [-steps * np.sqrt(2)])
        assert np.flatnonzero(truncated).tolist() == [steps - 1]


@pytest.mark.parametrize(("name", "options"), SETUPS)
def test_info_has_the_same_form_at_every_step(name, options):
    env = gymnasium.make(name, **options | {"max_steps": 10_000})
    infos, terminated = [env.reset(seed=0)[1]], False
    while not terminated:
        _, _, terminated, _, info = env.step(env.action_space.sample(infos[-1]["action_mask"]))
        infos.append(info)
    assert (
        len({repr({key: (value.shape, value.dtype) for key, value in info.items()}) for info in infos}) == 1
    )


@pytest.mark.parametrize("name", [TSP, "formicary/DoubleBridge-v0"])
def test_an_env_renders_and_knows_that_it_is_closed(name):
    env = gymnasium.make(name, render_mode="rgb_array").unwrapped
    env.reset(seed=0)
    before = env.render()
    env.step(int(env.action_masks().argmax()) if name == TSP else 0)
    assert (env.render() != before).any()
    batch = gymnasium.make_vec(name, 2)
    for each in (env, batch):
        assert not each.closed
        each.close()
        assert each.closed
