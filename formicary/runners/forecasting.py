"""How many iterations will fit into a time limit, for learners that pace themselves by that."""

import dataclasses

from formicary.runners.config import Config
from formicary.sync.protocols import Progress

_LEFT_AT_THE_NEXT = 0.8  #: the share of a forecast's time that is left when the next is made


class Forecaster:
    """It goes by the pace since its last forecast."""

    def __init__(self, progress: Progress, seconds: float) -> None:
        self._iteration, self._seconds = progress.iteration, seconds
        self._first = progress.iteration

    def revised(self, config: Config, progress: Progress) -> Config:
        """With a new forecast, if the work done has doubled or the time left has shrunk since the last."""
        limit, now, seconds = config.stop.seconds, progress.iteration, progress.seconds
        if limit is None or now == self._iteration or not any(each.follows_clock for each in config.colonies):
            return config
        doubled = now - self._iteration >= self._iteration - self._first
        if not doubled and limit - seconds > _LEFT_AT_THE_NEXT * (limit - self._seconds):
            return config
        fitting = (limit - seconds) * (now - self._iteration) / max(seconds - self._seconds, 1e-9)
        self._iteration, self._seconds = now, seconds
        left = max(0.01, round(min(fitting, (config.stop.iterations or 2**53) - now), 2))
        return dataclasses.replace(config, forecasts=(*config.forecasts, (now, left)))
