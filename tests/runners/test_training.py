"""Reinforcement learners, built in and from outside."""

import collections
import csv
import dataclasses
import subprocess

import gymnasium
import numpy as np
import own_learner
import pytest

import formicary
from benchmarks.measuring import command
from benchmarks.training import Judge
from formicary import InputError, Replay, train
from formicary.runners.transport import Threads
from tests.support import SCHEDULES, TOPOLOGIES, answer, final_state, flags, saved_iterations, wait_until

GRID, LAKE, PLUGIN = "formicary/Gridworld-v0", "FrozenLake-v1", f"--plugin={own_learner.__file__}"


def test_an_own_learner_gives_one_result_on_threads_on_ranks_and_after_a_kill():
    options = {"algorithm": "expected-sarsa", "colonies": 3, "seed": 5, "steps": 30_000}
    arguments = ["train", "Taxi-v4", PLUGIN, *flags(options), '--env-options={"is_rainy": true}']
    result = train("Taxi-v4", env_options={"is_rainy": True}, out="threads.h5", **options)
    assert answer(*arguments, "--out=ranks.h5", ranks=2)["policy"] == result.policy
    with subprocess.Popen(command(*arguments, "--out=killed.h5", "--checkpoint-every=7")) as process:
        wait_until(lambda: saved_iterations("killed.h5"))
        process.kill()
    assert saved_iterations("killed.h5") < result.iterations
    answer("resume", "killed.h5", PLUGIN, ranks=2)
    assert final_state("threads.h5") == final_state("ranks.h5") == final_state("killed.h5")


@pytest.mark.parametrize(
    ("algorithm", "env_options"),
    [("q-learning", {"layout": "maze", "size": 7, "view": "position"}), ("wolf-phc", {})],
)
def test_compiled_learners_agree_on_ranks_and_across_a_resume(algorithm, env_options):
    options = {"algorithm": algorithm, "colonies": 3, "env_options": env_options}
    train(GRID, steps=3000, out="whole.h5", **options)
    train(GRID, steps=1300, out="parts.h5", **options)
    answer("resume", "parts.h5", "--steps=3000", ranks=2)
    assert final_state("whole.h5") == final_state("parts.h5")


@pytest.mark.parametrize("algorithm", ["q-learning", "wolf-phc"])
def test_the_built_in_learners_find_the_optimal_policy(algorithm):
    assert Judge(GRID).accepts(np.array(train(GRID, algorithm=algorithm, colonies=8, steps=60_000).policy))
    still = {"is_slippery": False}
    assert train(LAKE, env_options=still, algorithm=algorithm, colonies=2, steps=5000).mean_return == 1


def test_fading_expertise_succeeds_where_the_mean_and_independent_learners_have_not_yet():
    def accepted(sync):
        return Judge(GRID).accepts(np.array(train(GRID, colonies=8, steps=20_000, sync=sync).policy))

    assert [accepted(sync) for sync in (None, "mean", "none")] == [True, False, False]


def test_q_learning_and_wolf_phc_follow_their_papers():
    agent = formicary.make_colony(LAKE, "wolf-phc", learning_rate=0.3, discount=0.9, delta=0.05).agent
    q, policy, counts = np.zeros((16, 4)), np.full((16, 4), 0.25), np.zeros(16)
    average, generator = policy.copy(), np.random.default_rng(0)
    for state, action, following in generator.integers(4, size=(400, 3)).tolist():
        reward, ended = generator.normal(), bool(generator.random() < 0.1)
        agent.learn(state, action, reward, following, ended, False)
        q[state, action] += 0.3 * (reward + 0.9 * q[following].max() * (not ended) - q[state, action])
        counts[state] += 1
        average[state] += (policy[state] - average[state]) / counts[state]
        delta = 0.05 if policy[state] @ q[state] > average[state] @ q[state] + 1e-12 else 0.2
        taken = np.minimum(policy[state], delta / 3)
        policy[state] -= taken
        policy[state, q[state].argmax()] += taken.sum()
    assert agent.values == pytest.approx(q)
    assert agent.policy == pytest.approx(policy)


@pytest.mark.parametrize("strategy", ["aoe-recent", "mean-visits", "mean"])
def test_a_sync_follows_its_formula_on_the_visits_since_the_last(strategy):
    train("CliffWalking-v1", colonies=3, sync=strategy, schedule="every:2", steps=700, out="a.h5")
    with Replay("a.h5") as replay:
        values, now, earlier = (
            np.array([replay.state(name, at, colony) for colony in range(3)])
            for name, at in (("pheromone", 6), ("visits", 6), ("visits", 4))
        )
        merged = np.array([replay.pheromone(6, colony, synced=True) for colony in range(3)])
    visits = now - earlier
    lone = (visits > 0).sum(axis=0) == 1
    assert np.ptp(values[:, lone], axis=0).any()
    if strategy == "mean":
        assert np.allclose(merged, values.mean(axis=0))
    elif strategy == "mean-visits":
        seen = visits.any(axis=0)
        assert np.allclose(merged[:, seen], np.average(values[:, seen], 0, visits[:, seen]))
    else:
        expert = visits >= np.maximum(np.median(visits, axis=1, keepdims=True), 1)
        assert np.array_equal(merged[expert], values[expert])
        lone = expert.sum(axis=0) == 1
        assert np.allclose(merged[:, lone], (values * expert).sum(axis=0)[lone])


@pytest.mark.parametrize("strategy", ["aoe-recent", "aoe", "aoe-visits", "mean", "mean-visits"])
def test_every_topology_and_schedule(strategy):
    small = {"env_options": {"problem": formicary.Gridworld(np.pad([[2]], 2))}, "transport": Threads(1)}
    alone = train(GRID, colonies=4, steps=800, sync="none", **small).history["cost"].tolist()
    for schedule in SCHEDULES:
        costs = {}
        for topology in TOPOLOGIES:
            parts = {"sync": strategy, "topology": topology, "schedule": schedule}
            history = train(GRID, colonies=4, steps=800, **parts, **small).history
            assert history["synced"].any(), parts
            costs[topology] = history["cost"].tolist()
        assert costs["master"] == costs["full"] != alone


def test_each_learner_starts_in_its_own_zone():
    zones = [set(formicary.make_colony(GRID, "q-learning", index=each, colonies=8).zone) for each in range(8)]
    assert sum(map(len, zones)) == len(set().union(*zones)) == np.count_nonzero(formicary.load("rooms").zones)


@dataclasses.dataclass
class HillClimbing(formicary.Agent):
    def prepare(self, env):
        self.weights, self.trial = np.zeros(4), self.random.normal(size=4)
        self.latest, self.total = collections.deque([0.0], 5), 0.0

    def act(self, observation, info):
        return int(observation @ (self.weights + self.trial) > 0)

    def learn(self, observation, action, reward, following, terminated, truncated):
        self.total += reward
        if terminated or truncated:
            self.weights += self.trial * (self.total > max(self.latest))
            self.latest.append(self.total)
            self.trial, self.total = 0.3 * self.random.normal(size=4), 0.0


@pytest.mark.parametrize("strategy", [None, "migrants"])
def test_weights_are_averaged_or_migrate(strategy):
    options = {"algorithm": HillClimbing, "colonies": 3, "sync": strategy, "schedule": "every:5"}
    assert train("CartPole-v1", steps=3000, out="a.h5", **options).training_return > 30  # 22 at random
    train("CartPole-v1", steps=1200, out="b.h5", **options)
    formicary.resume("b.h5", steps=3000)
    assert final_state("a.h5") == final_state("b.h5")
    with Replay("a.h5") as replay:
        own = [replay.state("best", 5, colony) for colony in range(3)]
        leader = np.argmin([replay.state("cost", 5, colony) for colony in range(3)])
        expected = own[leader] if strategy else np.mean(own, axis=0)
        assert all(np.allclose(replay.state("best", 5, colony, synced=True), expected) for colony in range(3))
    assert formicary.report("a.h5", "a.html").exists()


def test_learners_pass_the_check_and_enter_reports_and_studies(tmp_path):
    for kind in ("q-learning", "wolf-phc", own_learner.ExpectedSarsa):
        assert "Its state can be saved and restored." in formicary.check(formicary.make_colony(LAKE, kind))
    for number, env_id in enumerate((GRID, LAKE)):
        train(env_id, colonies=2, steps=2000, out=f"{number}.h5")
    assert "mean return" in formicary.report(["0.h5", "1.h5"], "a.html").read_text()
    (tmp_path / "plan.toml").write_text(
        f'problems = ["{GRID}"]\nseeds = 2\n[defaults]\ncolonies = 8\nsteps = 20000\n'
        '[configurations]\nshared = {}\nalone = { sync = "none" }\n'
    )
    formicary.study("plan.toml", "study")
    with open("study/trials.csv") as file:
        returns = {row["configuration"]: float(row["mean_return"]) for row in csv.DictReader(file)}
    assert returns["shared"] > returns["alone"]


def test_the_thesis_preset_keeps_the_thesis_rule():
    assert train(LAKE, colonies=2, steps=100).settings["sync"] == "aoe-recent"
    assert train(LAKE, colonies=2, steps=100, preset="thesis").settings["sync"] == "aoe"


@dataclasses.dataclass
class Hoarding(HillClimbing):
    def prepare(self, env):
        self.notes = object()


@pytest.mark.parametrize(
    ("env", "options", "message"),
    [
        ("Nowhere-v0", {}, "cannot be made"),
        (LAKE, {"env_options": {"slipery": True}}, "slipery"),
        (LAKE, {"env_options": {"desc": object()}}, "JSON"),
        (gymnasium.make(LAKE), {}, "environment's id"),
        ("CartPole-v1", {}, "discrete observations"),
        (LAKE, {"algorithm": "acs"}, "q-learning"),
        (LAKE, {"ants": 3}, "no meaning"),
        ("CartPole-v1", {"algorithm": HillClimbing, "colonies": 2, "sync": "aoe-recent"}, "table"),
        ("CartPole-v1", {"algorithm": Hoarding}, "notes holds a object"),
    ],
)
def test_bad_settings_are_refused(env, options, message):
    with pytest.raises(InputError, match=message):
        train(env, steps=100, **options)
