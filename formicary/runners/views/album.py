"""The pictures that a report carries: as many moments and colonies as fit into its size."""

import contextlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from formicary.core.compiled.clock import working_clock
from formicary.runners.recomputing import NotRepeatable
from formicary.runners.replay import Replay
from formicary.runners.views import layers, moments
from formicary.runners.views.layers import Moment
from formicary.runners.views.packing import Packer

MOST_COLONIES, _MOST_MOMENTS, _MOST_PICTURES = 32, 24, 900
_MOST_SECONDS = 8  #: a run of many ranks is recomputed more slowly than its history tells


class Album:
    """The last moment comes first. Its bytes tell how many more there is room for."""

    def __init__(self, replay: Replay, packer: Packer, room: int, runs: int) -> None:
        """`room` is in bytes. Of several `runs`, each has its share of the pictures."""
        self.pictures: dict[str, dict[int, dict[str, Any]]] = {}  #: by layer, iteration and colony
        self.colonies: list[int] = []
        self._replay, self._packer, self._full = replay, packer, packer.size + room
        self._most = _MOST_PICTURES // runs
        if replay.checkpoints:
            last = Moment(replay, replay.iterations)
            self._add_earlier(last, self._add_last(last, room))
            with contextlib.suppress(NotRepeatable):
                if last.moving:
                    self._animate(last)
        elif replay.file.has_best:
            self.pictures["solution"] = {0: {"": packer.picture(layers.answer(replay.result))}}

    @property
    def _room(self) -> int:
        return self._full - self._packer.size

    def _add(
        self, moment: Moment, shown: Sequence[str], colonies: Sequence[int | None], anyway: bool = False
    ) -> bool:
        """Return whether there was room."""
        packer, keys = self._packer, {colony: "" if colony is None else str(colony) for colony in colonies}
        earlier = packer.mark()
        drawn = {(layer, colony): moment.picture(layer, colony) for layer in shown for colony in colonies}
        distinct = {id(picture): picture for picture in drawn.values()}
        packed = {key: packer.picture(picture) for key, picture in distinct.items()}
        if self._room < 0 and not anyway:
            packer.forget_since(earlier)
            return False
        for (layer, colony), picture in drawn.items():
            self.pictures.setdefault(layer, {}).setdefault(moment.iteration, {})[keys[colony]] = packed[
                id(picture)
            ]
        return True

    def _add_last(self, last: Moment, room: int) -> int:
        """With the best colonies, until half of the room is taken. Return the bytes."""
        self._add(last, last.layers, [None], anyway=True)
        ranking = self._replay.file.history.ranking()
        for colony in ranking[: MOST_COLONIES * (len(ranking) > 1)]:
            if (len(self.colonies) > 1 and self._room < room / 2) or not self._add(
                last, last.layers, [colony]
            ):
                break
            self.colonies = sorted([*self.colonies, colony])
        return room - self._room

    def _add_earlier(self, last: Moment, size: int) -> None:
        """Once a whole moment no longer fits, the leader's pictures may still, or its solution."""
        replay, latest = self._replay, working_clock() + _MOST_SECONDS
        fitting = min(
            3 + self._room // size, self._most // len(layers.layers_of(replay)) // (1 + len(self.colonies))
        )
        count, choices = int(np.clip(fitting, 2, _MOST_MOMENTS)), [None, *self.colonies]

        def add(iterations: Sequence[int]) -> None:
            for iteration in iterations:
                if working_clock() > latest and iteration not in replay.checkpoints:
                    continue
                if iteration < last.iteration and self._room > size / 10:
                    moment = Moment(replay, iteration)
                    parts = (
                        (moment.layers, choices),
                        (moment.layers, choices[:1]),
                        (["solution"], choices[:1]),
                    )
                    if not any(self._add(moment, *part) for part in parts):
                        break

        try:
            add(moments.iterations_to_show(replay, count))
        except NotRepeatable:
            add(replay.checkpoints[:: -(-len(replay.checkpoints) // count)])

    def _animate(self, last: Moment) -> None:
        """The solution alone, of the colony that leads in the end."""
        for iteration in moments.iterations_to_animate(self._replay, self._most):
            if not self._add(
                Moment(self._replay, iteration), ["solution"], [last.leader if self.colonies else None]
            ):
                break
