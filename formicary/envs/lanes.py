"""Episodes side by side, each in its own lane, stepped by the rules that the colonies use.

A *world* is a bundle with compiled methods: ``rules_of(lane)``, ``generate(lane, stream)`` for a
fresh problem, ``draw_start(lane, stream)``, ``price(lane, walk, action)`` for taking any action,
legal or not, and ``look(lane, walk)``, which updates what the agent sees.
"""

from typing import Any, NamedTuple

import numpy as np

from formicary.core.checks import Array
from formicary.core.compiled import helper, kernel
from formicary.envs.problem import NONE, Walk, start_walk


class Lanes(NamedTuple):
    """Each array has a row for each lane."""

    streams: Array
    at: Array
    paths: Array
    allowed: Array
    memory: Array
    actions: Array  #: for a reset, the start that is asked for, or -1
    spent: Array
    steps: Array
    rewards: Array
    ended: Array  #: columns: terminated, truncated
    reward_scale: float
    dense: bool


def new_lanes(count: int, actions: int, path: int, memory: int, reward_scale: float, dense: bool) -> Lanes:
    return Lanes(
        streams=np.zeros((count, 4), np.uint64),
        at=np.zeros((count, 2), np.int64),
        paths=np.zeros((count, path), np.int32),
        allowed=np.zeros((count, actions), np.int8),
        memory=np.zeros((count, memory)),
        actions=np.zeros(count, np.int64),
        spent=np.zeros(count),
        steps=np.zeros(count, np.int64),
        rewards=np.zeros(count),
        ended=np.zeros((count, 2), np.bool_),
        reward_scale=float(reward_scale),
        dense=dense,
    )


@helper
def _walk_of(lanes: Lanes, lane: int) -> Walk:
    return Walk(lanes.at[lane], lanes.paths[lane], lanes.allowed[lane], lanes.memory[lane])


@helper
def reset_lane(world: Any, lanes: Lanes, lane: int, start: int, fresh: bool) -> None:
    stream, walk = lanes.streams[lane], _walk_of(lanes, lane)
    if fresh:
        world.generate(lane, stream)
    start_walk(world.rules_of(lane), walk, world.draw_start(lane, stream) if start == NONE else start)
    world.look(lane, walk)
    lanes.spent[lane] = lanes.rewards[lane] = lanes.steps[lane] = 0
    lanes.ended[lane, 0] = lanes.ended[lane, 1] = False


@kernel
def reset_lanes(world: Any, lanes: Lanes, chosen: Array, fresh: bool) -> None:
    for lane in range(len(chosen)):
        if chosen[lane]:
            reset_lane(world, lanes, lane, lanes.actions[lane], fresh)


@helper
def step_lane(world: Any, lanes: Lanes, lane: int, action: int, limit: int) -> bool:
    """Return whether the episode is over."""
    rules, walk = world.rules_of(lane), _walk_of(lanes, lane)
    cost = world.price(lane, walk, action)
    world.look(lane, walk)
    lanes.spent[lane] += cost
    lanes.steps[lane] += 1
    finished = rules.finished(walk)
    over = finished or lanes.steps[lane] >= limit
    lanes.ended[lane, 0], lanes.ended[lane, 1] = finished, over and not finished
    lanes.rewards[lane] = 0.0 - lanes.reward_scale * (cost if lanes.dense else lanes.spent[lane] * over)
    return over


@kernel
def step_lanes(world: Any, lanes: Lanes, limit: Array, restart: bool) -> int:
    """Return how many lanes ended in this step, or -1, with nothing changed, for a bad action.

    A lane that had ended before starts afresh if `restart` is set, and otherwise waits.
    """
    for lane in range(len(lanes.actions)):
        if not 0 <= lanes.actions[lane] < lanes.allowed.shape[1]:
            return NONE
    endings = 0
    for lane in range(len(lanes.actions)):
        if lanes.ended[lane, 0] or lanes.ended[lane, 1]:
            lanes.rewards[lane] = 0
            if restart:
                reset_lane(world, lanes, lane, NONE, True)
        else:
            endings += step_lane(world, lanes, lane, lanes.actions[lane], limit[0])
    return endings
