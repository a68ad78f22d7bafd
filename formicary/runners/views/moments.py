"""Choosing the iterations that a page or an animation shows."""

from collections.abc import Iterable

import numpy as np

from formicary.runners.replay import Replay

_RECOMPUTING_SECONDS, _SECONDS_FOR_A_MOMENT = 2.0, 0.15
_MOST_FRAMES, _MOST_STEPS_IN_A_FRAME = 400, 4


def iterations_to_show(replay: Replay, count: int) -> list[int]:
    """Spread out, more densely at first; on a sync where one is near; and cheap to reach."""
    history, syncs, stored = replay.file.history, replay.syncs, np.array([0, *replay.checkpoints])
    if not replay.iterations:
        return []
    evenly, densely_at_first = (
        np.linspace(0, replay.iterations, count // 3 + 1)[1:],
        np.geomspace(1, replay.iterations, count - count // 3 + (count > 2)),
    )
    chosen, spent = [0], 0.0
    wishes = np.unique(np.append(evenly, densely_at_first).round().astype(int))[:-1]
    for wish in range(1, replay.iterations) if replay.iterations <= count else wishes:
        near = syncs[(syncs > wish / 1.5) & (syncs < wish * 1.5) & (syncs > chosen[-1])]
        wish = near[np.abs(near - wish).argmin()] if len(near) and replay.iterations > count else wish
        origin = max(stored[stored <= wish].max(), chosen[-1])
        cost = history.seconds_at(wish) - history.seconds_at(origin)
        if spent + cost > min(_RECOMPUTING_SECONDS, count * _SECONDS_FOR_A_MOMENT):
            wish, cost = stored[1:][np.abs(stored[1:] - wish).argmin()], 0.0
        if chosen[-1] < wish < replay.iterations:
            chosen.append(int(wish))
            spent += cost
    return [*chosen[1:], replay.iterations]


def within_reach(replay: Replay, iterations: Iterable[int]) -> list[int]:
    """Those that are soon recomputed from the checkpoint before them."""
    history, stored, wished = (
        replay.file.history,
        np.array([0, *replay.checkpoints]),
        np.unique([*iterations, 0])[1:],
    )
    origins = stored[np.searchsorted(stored, wished, "right") - 1]
    return wished[history.seconds_at(wished) - history.seconds_at(origins) <= _RECOMPUTING_SECONDS].tolist()


def iterations_to_animate(replay: Replay, count: int) -> list[int]:
    """From the start, and so near each other that what moves can be followed."""
    history, count = replay.file.history, min(count, _MOST_FRAMES)
    step = min(_MOST_STEPS_IN_A_FRAME, -(-replay.iterations // max(count, 1)))
    cheap = history.iteration[history.seconds - history.seconds[0] <= _RECOMPUTING_SECONDS].max()
    return list(range(1, min(replay.iterations, int(cheap)), step))[:count]
