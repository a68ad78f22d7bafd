"""A tabular learner's steps in one of our environments, in a single compiled loop."""

import functools
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from formicary.agents.training.trainee import MEAN, RETURN, Trainee, note_episode
from formicary.core.checks import Array
from formicary.core.compiled import kernel, signed, specialised
from formicary.core.compiled.randomness import below
from formicary.envs.lanes import Lanes, reset_lane, step_lane
from formicary.envs.problem import NONE


class Practice(NamedTuple):
    learner: Any
    world: Any
    lanes: Lanes
    states: Array  #: live views, with an entry for each member of the team, which may be one
    actions: Array
    rewards: Array
    before: Array  #: work space for the states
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
    learner, world, lanes, states, actions, rewards, before, zone, returns, limit, steps = practice
    for iteration in range(len(history)):
        for _ in range(steps):
            if lanes.ended[0, 0] or lanes.ended[0, 1]:
                start = signed(zone[below(lanes.streams[0], len(zone))]) if len(zone) else NONE
                reset_lane(world, lanes, 0, start, True)
            for member in range(len(states)):
                before[member], actions[member] = states[member], learner.choose(states[member])
            over = step_lane(world, lanes, 0, actions[0], limit)
            for member in range(len(states)):
                learner.learn(
                    before[member], actions[member], rewards[member], states[member], lanes.ended[0, 0]
                )
            returns[RETURN] += lanes.rewards[0]
            if over:
                note_episode(returns)
        history[iteration] = -returns[MEAN]


def _arrays_in(bundle: Any, path: str = "") -> dict[str, Array]:
    if isinstance(bundle, np.ndarray):
        return {path[:-1]: bundle}
    parts = bundle._asdict().items() if hasattr(bundle, "_asdict") else ()
    return {name: array for key, part in parts for name, array in _arrays_in(part, f"{path}{key}.").items()}


class CompiledTrainee(Trainee):
    def prepare(self) -> None:
        super().prepare()
        self._arena = arena = self.env.unwrapped.arena
        arena.lanes.streams[0], arena.lanes.ended[:] = self.stream, True
        self._practice = Practice(
            self.agent._bundle,
            arena.task.world,
            arena.lanes,
            states := arena.by_agent(arena.sights[str(self.problem.discrete_sight)][1]),
            arena.by_agent(arena.controls.actions),
            arena.by_agent(arena.controls.rewards),
            states.copy(),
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
        held = {"observed": self._practice.states, **_arrays_in(self._arena.lanes)}
        # On a fixed problem the world never changes.
        return held if self.problem.zoned else held | _arrays_in(self._arena.task.world, "world.")

    def _episode_state(self) -> dict[str, Any]:
        return self._episode_arrays()

    def _return_to(self, episode: Mapping[str, Any]) -> None:
        self.fill(self._episode_arrays(), episode)
