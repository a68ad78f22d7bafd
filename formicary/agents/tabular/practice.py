"""A tabular learner's steps in one of our environments, in a single compiled loop."""

import functools
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from formicary.agents.training.trainee import MEAN, RETURN, Trainee, note_episode
from formicary.core.checks import Array, InputError
from formicary.core.compiled import kernel, signed, specialised
from formicary.core.compiled.randomness import below
from formicary.envs.lanes import Lanes, reset_lane, step_lane
from formicary.envs.problem import NONE


class Practice(NamedTuple):
    learner: Any
    world: Any
    lanes: Lanes
    states: Array  #: a live view of what the lane observes
    zone: Array
    returns: Array
    limit: int
    steps: int  #: of an iteration


@kernel
def choose(learner: Any, state: int) -> int:
    return learner.choose(state)


@kernel
def learn(learner: Any, step: tuple[int, int, float, int, bool]) -> None:
    learner.learn(step[0], step[1], step[2], step[3], step[4])


@kernel
def practise(practice: Practice, history: Array) -> None:
    learner, world, lanes, states, zone, returns, limit, steps = practice
    for iteration in range(len(history)):
        for _ in range(steps):
            if lanes.ended[0, 0] or lanes.ended[0, 1]:
                start = signed(zone[below(lanes.streams[0], len(zone))]) if len(zone) else NONE
                reset_lane(world, lanes, 0, start, True)
            state = states[0]
            action = learner.choose(state)
            over = step_lane(world, lanes, 0, action, limit)
            learner.learn(state, action, lanes.rewards[0], states[0], lanes.ended[0, 0])
            returns[RETURN] += lanes.rewards[0]
            if over:
                note_episode(returns)
        history[iteration] = -returns[MEAN]


def can_run_compiled(problem: Any) -> bool:
    return problem.task is not None and set(problem.parts_observed) == {"position", "action_mask"}


class CompiledTrainee(Trainee):
    def prepare(self) -> None:
        super().prepare()
        self._arena = arena = self.env.unwrapped.arena
        arena.lanes.streams[0], arena.lanes.ended[:] = self.stream, True
        self._practice = Practice(
            self.agent._bundle,
            arena.task.world,
            arena.lanes,
            arena.sights["position"][1],
            self.zone,
            self.returns,
            int(arena.limit[0]),
            self.problem.steps_per_iteration,
        )

    @functools.cached_property
    def _run(self) -> Any:
        return specialised(practise, self._practice, np.zeros(1))

    def _take_steps(self, history: Array) -> None:
        self._run(self._practice, history)

    def _episode_arrays(self) -> dict[str, Array]:
        """All that the environment may have changed."""
        lanes, world = self._arena.lanes, self._arena.task.world
        held = {"observed": self._practice.states, **lanes._asdict()}
        if not self.problem.zoned:  # it makes a new problem for each episode
            held |= world._asdict()
        return {name: value for name, value in held.items() if isinstance(value, np.ndarray)}

    def _episode_state(self) -> dict[str, Any]:
        return self._episode_arrays()

    def _return_to(self, episode: Mapping[str, Any]) -> None:
        for name, array in self._episode_arrays().items():
            if name not in episode or episode[name].shape != array.shape:
                raise InputError(f"the saved {name} of colony {self.index} does not fit its environment")
            array[...] = episode[name]
