"""What a page is told of a run that may still be going."""

import time
from pathlib import Path
from typing import Any

import numpy as np

from formicary.core.checks import InputError, PathLike
from formicary.runners.recomputing import NotRepeatable
from formicary.runners.replay import Replay
from formicary.runners.store.locking import is_being_written
from formicary.runners.store.reader import OtherRun
from formicary.runners.views import layers, moments, page
from formicary.runners.views.layers import OF_SYNCS, Moment
from formicary.runners.views.packing import Packer

_EARLY_MOMENTS = 24


class Follower:
    """It tells the page of whichever run is under a name now, and draws only what is asked for."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self._replay = None if is_being_written(self.path) else Replay(path)
        self._moment: Moment | None = None
        self._early: list[int] = []
        self._repeatable = True

    def close(self) -> None:
        if self._replay:
            self._replay.close()
        self._replay, self._moment, self._early, self._repeatable = None, None, [], True

    def _current(self) -> Replay:
        try:
            if self._replay:
                self._replay.refresh()
        except OtherRun:
            self.close()
        self._replay = self._replay or Replay(self.path)
        return self._replay

    def status(self, have: str = "") -> dict[str, Any]:
        """With the run's description, unless the page has this version of it."""
        alive = is_being_written(self.path)  # asked first, or a run that ends meanwhile would look dead
        try:
            replay = self._current()
        except InputError as error:
            return _saying("going", "it is setting up.") if alive else _saying("lost", str(error))
        attributes, saved = replay.file.attrs, time.strftime("%X", time.localtime(replay.file.saved_at))
        stopped, advice = attributes["stopped"], f"Go on with: formicary resume {self.path}"
        if alive:
            status = _saying("going", f"last saved at {saved}.")
        elif stopped == "unfinished":
            status = _saying("dead", f"it stopped without saving its end. {advice}")
        else:
            status = _saying(
                "ended", f"{stopped}. {advice}" if stopped == "interrupted" else f"stopped by {stopped}."
            )
        status["version"] = f"{attributes['run']} {attributes['serial']} {self._repeatable}"
        if status["version"] == have:
            return status
        packer, offered = Packer(compressed=False), self._moments(replay)
        described = page.describe(replay, packer)
        shown = [(layer, title) for layer, title in described["layers"] if offered[layer]]
        return status | {"run": described | {"layers": shown, "moments": offered}, "store": packer.store}

    def _moments(self, replay: Replay) -> dict[str, list[int]]:
        """By layer: the checkpoints, and early iterations and syncs that are soon reached from them."""
        if not replay.checkpoints:
            return {"solution": [0] * replay.file.has_best}
        shown, syncs = replay.checkpoints, replay.syncs
        if self._repeatable and all(each.repeatable for each in replay.config.colonies):
            self._early = self._early or moments.iterations_to_show(replay, _EARLY_MOMENTS)
            next_syncs = np.append(syncs, 0)[np.searchsorted(syncs, shown)]
            shown = moments.within_reach(replay, [*shown, *self._early, *next_syncs, *syncs[-1:]])
        synced = np.intersect1d(shown, syncs).tolist()
        return {layer: synced if layer in OF_SYNCS else shown for layer in layers.layers_of(replay)}

    def picture(self, layer: str, iteration: int, colony: int | None = None) -> dict[str, Any]:
        replay, packer, moment = self._replay or self._current(), Packer(compressed=False), self._moment
        if not replay.checkpoints:
            return {"picture": packer.picture(layers.answer(replay.result)), "store": packer.store}
        if not moment or moment.iteration != iteration or layer not in moment.layers:
            moment = self._moment = Moment(replay, iteration)
        try:
            return {"picture": packer.picture(moment.picture(layer, colony)), "store": packer.store}
        except NotRepeatable:
            self._repeatable = False
            raise


def _saying(state: str, text: str) -> dict[str, Any]:
    return {"state": state, "says": f"{state.title()}: {text}"}
