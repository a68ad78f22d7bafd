"""What sharing earns for reinforcement learners, and how fast they step."""

import concurrent.futures
import functools
import time

import gymnasium
import numpy as np
from scipy import sparse

import formicary
from benchmarks.measuring import remembered, run_parts, table
from formicary.runners.config import configure
from formicary.runners.run import Run
from formicary.runners.transport import Threads

WITHIN, SEEDS, LEARNERS = 0.03, 10, 8
MOST_STEPS = 2_400_000  # of all learners together
# The last played no part in tuning.
CASES = {
    "Taxi, rainy": ("Taxi-v4", {"is_rainy": True}),
    "rooms": ("formicary/Gridworld-v0", {}),
    "FrozenLake 8x8": ("FrozenLake8x8-v1", {}),
}
RIVALS = ("aoe-recent", "mean-visits", "mean")


class Judge:
    """Exact expected returns within the time limit, by backward induction on the environment's table."""

    def __init__(self, env_id, **options):
        env = gymnasium.make(env_id, **options)
        if env_id.startswith("formicary/"):
            problem, dynamics = env.problem, env.transitions()
            starts = (problem.zones != 0).ravel() if problem.zoned else (problem.cells == 0).ravel()
            self.limit = problem.step_limit
        else:
            dynamics, starts = env.unwrapped.P, env.unwrapped.initial_state_distrib
            self.limit = env.spec.max_episode_steps
        self.starts, self.actions = starts / starts.sum(), env.action_space.n
        self.rewards = np.zeros(len(starts) * self.actions)
        moves = sparse.lil_array((len(self.rewards), len(starts)))
        for state, by_action in dynamics.items():
            for action, outcomes in by_action.items():
                for chance, following, reward, terminated in outcomes:
                    self.rewards[state * self.actions + action] += chance * reward
                    moves[state * self.actions + action, following] += chance * (not terminated)
        self.moves, values = moves.tocsr(), np.zeros(len(starts))
        for _ in range(self.limit):
            values = (self.rewards + self.moves @ values).reshape(-1, self.actions).max(axis=1)
        self.optimum = self.starts @ values

    def expected_return(self, policy):
        rows, values = np.arange(len(policy)) * self.actions + policy, np.zeros(len(policy))
        rewards, moves = self.rewards[rows], self.moves[rows]
        for _ in range(self.limit):
            values = rewards + moves @ values
        return self.starts @ values

    def accepts(self, policy):
        return self.optimum - self.expected_return(policy) <= WITHIN * abs(self.optimum)


@functools.cache
def judge_of(case):
    return Judge(CASES[case][0], **CASES[case][1])


def steps_needed(case, seed, **options):
    """Of each learner, until the policy that a run would return is first accepted. It looks every 3%."""
    env_id, env_options = CASES[case]
    problem = formicary.load(env_id, env_options=env_options)
    run = Run(problem, configure(problem, {"seed": seed, **options}, 1), Threads(1))
    while (steps := run.progress.iteration * problem.steps_per_iteration) * run.count < MOST_STEPS:
        if steps and judge_of(case).accepts(min(run.colonies.values(), key=lambda each: each.cost).best):
            return steps
        run.advance_to(int(1.03 * run.progress.iteration) + 1)
    return np.inf


@remembered
def over_seeds(case, **options):
    with concurrent.futures.ProcessPoolExecutor() as pool:
        return list(pool.map(functools.partial(steps_needed, case, **options), range(101, 101 + SEEDS)))


def sharing():
    def row(case):
        rivals = [over_seeds(case, colonies=LEARNERS, sync=each) for each in RIVALS]
        return case, *(float(np.median(each)) for each in (over_seeds(case), *rivals))

    title = f"Median steps of each learner to within 3% of the optimal return, alone or among {LEARNERS}"
    table(title, ["Environment", "Alone", *RIVALS], map(row, CASES))


def plain_python_rate(steps=100_000):
    """The usual tutorial's Q-learner, on FrozenLake."""
    env, generator = gymnasium.make("FrozenLake-v1"), np.random.default_rng(0)
    values, (state, _), began = np.zeros((16, 4)), env.reset(seed=0), time.perf_counter()
    for _ in range(steps):
        action = int(generator.integers(4) if generator.random() < 0.2 else values[state].argmax())
        following, reward, terminated, truncated, _ = env.step(action)
        ahead = 0 if terminated else 0.99 * values[following].max()
        values[state, action] += 0.1 * (reward + ahead - values[state, action])
        state = env.reset()[0] if terminated or truncated else following
    return steps / (time.perf_counter() - began)


def speed():
    def row(env_id, algorithm, colonies, steps):
        options = {"algorithm": algorithm, "colonies": colonies, "transport": Threads(1)}
        formicary.train(env_id, steps=1000, **options)
        pairs = []
        for _ in range(3):
            began = time.perf_counter()
            formicary.train(env_id, steps=steps, **options)
            pairs.append((colonies * steps / (time.perf_counter() - began), plain_python_rate()))
        ours, theirs = np.median(pairs, axis=0)
        return env_id, algorithm, colonies, steps, ours, theirs, f"{ours / theirs:.3g}"

    grid = "formicary/Gridworld-v0"
    cases = [(grid, each, count, 10**7) for each in ("q-learning", "wolf-phc") for count in (1, LEARNERS)]
    cases += [(grid, "q-learning", LEARNERS, 10**5), ("FrozenLake-v1", "q-learning", 1, 10**5)]
    header = ["Environment", "Learner", "Learners", "Steps each", "Steps/s", "Plain Python", "Ratio"]
    table("Steps a second on one core, set-up and scoring included", header, (row(*each) for each in cases))


def ants():
    """Whether expertise that fades also helps colonies."""
    strategies = ("none", "aoe", "aoe-visits", "aoe-recent", "aoe-areas")

    def row(name, measure, **options):
        def mean(sync):
            runs = [
                formicary.solve(name, algorithm="acs", colonies=4, sync=sync, seed=seed, **options).score[
                    measure
                ]
                for seed in range(30)
            ]
            return f"{np.mean(runs):.3f} ± {np.std(runs, ddof=1) / np.sqrt(len(runs)):.3f}"

        return name, measure, *map(mean, strategies)

    rows = [
        row("rooms", "stretch", ants=4, iterations=50),
        row("eil101", "gap", iterations=500),
        row("pcb442", "gap", iterations=500),
    ]
    table("Four ACS colonies: mean and standard error of 30 seeds", ["Problem", "Measure", *strategies], rows)


if __name__ == "__main__":
    run_parts(sharing, speed, ants)
