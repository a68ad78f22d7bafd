"""The user's say in how a source is read."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

from formicary.core.checks import InputError
from formicary.envs.formats.tables import Table


@dataclasses.dataclass
class Reading:
    """A reader takes the options that it heeds, so that any left over can be refused."""

    name: str
    open_path: bool
    options: dict[str, Any]
    stops: int = 0  #: how many there must be, if their matrix is given apart
    is_array: bool = False  #: which can have no header, so that three bare columns are points in space
    #: Another family reads its own columns of a table of stops, and returns the rest.
    take_columns: Callable[[Table], Table] = lambda table: table

    def take(self, option: str) -> Any:
        return self.options.pop(option, None)

    def take_ignored(self) -> Sequence[Any]:
        ignored = self.take("ignore")
        return ignored if isinstance(ignored, list | tuple) else [ignored] * (ignored is not None)

    def refuse_unused(self) -> None:
        if self.options:
            raise InputError(f"{' and '.join(self.options)} has no meaning for a problem of this form")
