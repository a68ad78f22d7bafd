"""What the command line shows. Only rank 0 speaks, and with --json only the answer is on stdout."""

import json
import sys
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

import click

from formicary.core.options import as_flags
from formicary.runners.launcher import launcher_rank

if TYPE_CHECKING:
    from formicary.runners.config import Config
    from formicary.runners.result import Result
    from formicary.sync.protocols import Progress

_SECONDS_BETWEEN_LINES = 2.0
_MOST_LISTED = 60


def say(text: str, error: bool = True) -> None:
    if launcher_rank() == 0:
        click.echo(text, err=error)


def settings_line(settings: Mapping[str, Any]) -> str:
    return ", ".join(map(" ".join, as_flags(settings).items()))


def show_result(result: Result, as_json: bool) -> None:
    if as_json:
        say(json.dumps(result.summary()), error=False)
    listed = [
        f"{title}: {' > '.join(map(str, stops))}" for title, stops in result.listing(_MOST_LISTED).items()
    ]
    lines = [result.headline(), *listed, result.effort()]
    say("\n".join([*lines, f"Saved in {result.out}"]), error=as_json)


class ProgressDisplay:
    """A bar on a terminal, and plain lines elsewhere."""

    def __init__(self) -> None:
        self._bar: Any = None
        self._next_line: float | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def __call__(self, config: Config, progress: Progress) -> None:
        if self._next_line is None:
            self._begin(config)
        elif time.monotonic() < self._next_line:
            return
        status = (
            f"iteration {progress.iteration:,}, {progress.seconds:.1f} s, best {progress.costs.min():z,.10g}"
        )
        if self._bar is None:
            say(status)
        else:
            self._bar.n = config.stop.share_done(progress)
            self._bar.set_description_str(status)
        self._next_line = time.monotonic() + (_SECONDS_BETWEEN_LINES if self._bar is None else 0.1)

    def _begin(self, config: Config) -> None:
        settings = {name: value for name, value in config.options().items() if name not in vars(config.stop)}
        say(f"Running with {settings_line(settings)}\nStops at {config.stop}")
        if sys.stderr.isatty():
            from tqdm import tqdm

            self._bar = tqdm(total=1.0, bar_format="{percentage:3.0f}%|{bar}| {desc}", leave=False)
