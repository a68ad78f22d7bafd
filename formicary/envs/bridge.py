"""Deneubourg's double bridge: a short and a long branch between nest and food.

An ant chooses a branch at the nest (point 0) and again at the food (point 1), and marks the branch
at both of its ends as it passes them. The model is that of the lecture notes.
"""

from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded

from formicary.core.checks import Array, InputError, known_names, number, one_of, whole_number
from formicary.core.compiled import helper, kernel
from formicary.core.compiled.randomness import new_stream, uniform
from formicary.envs import palette
from formicary.envs.problem import NONE

SHORT, LONG = 0, 1
NEST, FOOD = 0, 1
ATTRACTION, STEEPNESS = 20.0, 2.0  #: C and m
SHORT_SECONDS = 20.0
SECONDS_BETWEEN_ANTS = 2.0
_TIME, _DESTINATION = 0, 1


class Bridge(NamedTuple):
    seconds: Array  #: to cross each branch
    pheromone: Array  #: by point and branch
    travellers: Array  #: by branch, in order of arrival: time and destination
    arrived: Array  #: by branch
    crossings: Array  #: by branch
    clock: Array  #: the time, and how many ants have left the nest


def new_bridge(ratio: float, ants: int) -> Bridge:
    seconds = SHORT_SECONDS * np.array([1, number("ratio", ratio, 1, 1000)])
    travellers = np.zeros((2, 2 * whole_number("ants", ants, 1, 10_000_000), 2))
    return Bridge(
        seconds, np.zeros((2, 2)), travellers, np.zeros(2, np.int64), np.zeros(2, np.int64), np.zeros(2)
    )


@kernel
def short_probability(short: float, long: float) -> float:
    return 1 / (1 + ((ATTRACTION + long) / (ATTRACTION + short)) ** STEEPNESS)


@helper
def _next_arrival(bridge: Bridge, branch: int) -> float:
    waiting = bridge.arrived[branch] < bridge.crossings[branch]
    return bridge.travellers[branch, bridge.arrived[branch], _TIME] if waiting else np.inf


@kernel
def next_decision(bridge: Bridge) -> int:
    """Let time pass until an ant must choose, and return where; -1 when all are home."""
    while True:
        departure = (
            bridge.clock[1] * SECONDS_BETWEEN_ANTS
            if 2 * bridge.clock[1] < bridge.travellers.shape[1]
            else np.inf
        )
        branch = SHORT if _next_arrival(bridge, SHORT) <= _next_arrival(bridge, LONG) else LONG
        arrival = _next_arrival(bridge, branch)
        if min(departure, arrival) == np.inf:
            return NONE
        bridge.clock[0] = min(departure, arrival)
        if departure < arrival:
            bridge.clock[1] += 1
            return NEST
        point = int(bridge.travellers[branch, bridge.arrived[branch], _DESTINATION])
        bridge.arrived[branch] += 1
        bridge.pheromone[point, branch] += 1
        if point == FOOD:
            return FOOD


@kernel
def cross(bridge: Bridge, point: int, branch: int) -> None:
    bridge.pheromone[point, branch] += 1
    traveller = bridge.travellers[branch, bridge.crossings[branch]]
    traveller[_TIME], traveller[_DESTINATION] = bridge.clock[0] + bridge.seconds[branch], 1 - point
    bridge.crossings[branch] += 1


@kernel
def _forage(bridge: Bridge, stream: Array) -> None:
    for _ in range(bridge.travellers.shape[1]):
        point = next_decision(bridge)
        short = uniform(stream) < short_probability(
            bridge.pheromone[point, SHORT], bridge.pheromone[point, LONG]
        )
        cross(bridge, point, SHORT if short else LONG)


def short_branch_traffic(ratio: float = 2.0, trials: int = 1000, ants: int = 1000, seed: int = 0) -> Array:
    """For each trial, the share of all crossings that took the short branch."""
    shares, stream = (
        np.zeros(whole_number("trials", trials, 1, 10**8)),
        new_stream(whole_number("seed", seed, 0)),
    )
    for trial in range(trials):
        bridge = new_bridge(ratio, ants)
        _forage(bridge, stream)
        shares[trial] = bridge.crossings[SHORT] / bridge.crossings.sum()
    return shares


def _picture(shares: Array, ratio: float) -> Array:
    """The short branch above and the long one below, each as thick as its share of the pheromone."""
    from PIL import Image, ImageDraw

    image = Image.new("RGB", (320, 240), palette.PAPER)
    pen, nest, food = ImageDraw.Draw(image), (40, 80), (280, 80)
    for share, bend in zip(shares, (30, min(80 + 50 * ratio, 220)), strict=True):
        pen.line([nest, (160, bend), food], palette.PHEROMONE_AMBER, 1 + round(20 * share), "curve")
    pen.circle(nest, 14, palette.INK)
    pen.circle(food, 14, palette.GOAL_GREEN)
    return np.array(image)


class DoubleBridgeEnv(gymnasium.Env):
    """The agent chooses for every ant in turn.

    Observation: the point (0 or 1), and the pheromone there on the short and on the long branch.
    Action: 0 for short, 1 for long. Reward: minus the seconds that the crossing takes. The episode
    terminates when every ant has been to the food and back.
    """

    metadata = {"render_modes": ["ansi", "rgb_array"], "render_fps": 30}  # noqa: RUF012
    closed = False

    def __init__(self, ratio: float = 2.0, ants: int = 1000, render_mode: str | None = None) -> None:
        self.render_mode = one_of("render_mode", render_mode, (None, *self.metadata["render_modes"]))
        self._settings = ratio, ants
        self._bridge, self._point = new_bridge(ratio, ants), NONE
        self.observation_space = gymnasium.spaces.Box(0, np.array([1, 2 * ants, 2 * ants], np.float32))
        self.action_space = gymnasium.spaces.Discrete(2)

    def _see(self) -> tuple[Array, dict[str, Any]]:
        self._point = next_decision(self._bridge)
        point = max(self._point, NEST)
        short, long = self._bridge.pheromone[point]
        return np.array([point, short, long], np.float32), {
            "short_probability": short_probability(short, long)
        }

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        known_names(options or (), ("minari_autoseed",))
        super().reset(seed=seed)
        self._bridge = new_bridge(*self._settings)
        return self._see()

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        if self._point == NONE:
            raise ResetNeeded("call reset before step, and again when an episode has ended")
        if not self.action_space.contains(action):
            raise InputError(f"an action must be 0 or 1, not {action!r}")
        cross(self._bridge, self._point, int(action))
        observation, info = self._see()
        return observation, -float(self._bridge.seconds[int(action)]), self._point == NONE, False, info

    def render(self) -> Any:
        marks = self._bridge.pheromone.sum(axis=0)
        if self.render_mode == "ansi":
            return f"{self._bridge.clock[0]:g} s: {marks[SHORT]:g} marks short, {marks[LONG]:g} long"
        return _picture(marks / (marks.sum() or 1), self._settings[0]) if self.render_mode else None

    def close(self) -> None:
        self.closed = True
