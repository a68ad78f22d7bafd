"""Choosing the iterations that a page shows, and gathering what is drawn of each."""

from typing import NamedTuple

import numpy as np

from formicary.core.checks import Array, whole_number
from formicary.runners.replay import Replay

_MOST_MOMENTS = 12
_SLOTS_FOR_A_PAGE = 2_500_000
_RECOMPUTING_SECONDS = 2.0


class Moment(NamedTuple):
    iteration: int
    leader: int
    solution: Array
    pheromone: Array | None  #: and so the expertise, for learners with no table
    before: Array  #: expertise, by colony and slot
    after: Array
    synced: bool


def moment_of(replay: Replay, iteration: int) -> Moment:
    run = replay.rebuild(whole_number("iteration", iteration, 0, replay.iterations))
    leader = min(run.colonies.values(), key=lambda colony: colony.cost)
    solution, due = leader.best.copy(), run.due()
    if not replay.has_table:
        return Moment(iteration, leader.index, solution, None, np.zeros(0), np.zeros(0), bool(due.any()))
    pheromone = leader.pheromone.copy()
    before = np.array([replay.expertise(iteration, colony) for colony in range(replay.colonies)])
    after = before.copy()
    for colony in np.flatnonzero(due).tolist():
        after[colony] = replay.expertise(iteration, colony, synced=True)
    return Moment(iteration, leader.index, solution, pheromone, before, after, bool(due.any()))


def iterations_to_show(replay: Replay) -> list[int]:
    """Spread out, more densely at first; on a sync where one is near; and cheap to reach."""
    if not replay.iterations:
        return []
    history = replay.file.history
    count = int(np.clip(_SLOTS_FOR_A_PAGE // replay.terrain.slots, 2, _MOST_MOMENTS))
    syncs = history.iteration[history.synced.any(axis=1)]
    stored = np.array([0, *replay.checkpoints])
    chosen, spent = [0], 0.0
    for wish in np.geomspace(1, replay.iterations, count)[:-1].round().astype(int):
        near = syncs[(syncs > wish / 1.5) & (syncs < wish * 1.5)]
        wish = near[np.abs(near - wish).argmin()] if len(near) else wish
        origin = max(stored[stored <= wish].max(), chosen[-1])
        cost = np.ptp(np.interp([origin, wish], history.iteration, history.seconds))
        if spent + cost > _RECOMPUTING_SECONDS:
            wish, cost = stored[1:][np.abs(stored[1:] - wish).argmin()], 0.0
        if chosen[-1] < wish < replay.iterations:
            chosen.append(int(wish))
            spent += cost
    return [*chosen[1:], replay.iterations]
