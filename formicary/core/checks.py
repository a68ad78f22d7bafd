"""The error for bad input, and the checks that raise it."""

import math
import os
from collections.abc import Callable, Collection, Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np
import numpy.typing as npt

type Array = npt.NDArray[Any]
type PathLike = str | os.PathLike[str]


class InputError(ValueError):
    """A file, option or argument cannot be used. The message says which, and why."""


class UnknownOption(InputError, TypeError):
    """Also Python's usual error, by which TorchRL and others find out what a function takes."""


def known_names(given: Iterable[str], allowed: Collection[str]) -> None:
    for name in given:
        if name not in allowed:
            raise UnknownOption(
                f"got an unexpected keyword argument {name!r}; the options are {', '.join(allowed)}"
            )


def whole_number(name: str, value: Any, least: int, most: float = 2**62) -> int:
    if isinstance(value, bool) or not isinstance(value, (int, Integral)) or not least <= int(value) <= most:
        span = f" from {least} to {most:,}" if most < 2**62 else f" of at least {least}" * (least > -(2**62))
        raise InputError(f"{name} must be a whole number{span}, not {value!r}")
    return int(value)


def number(name: str, value: Any, least: float, most: float = math.inf) -> float:
    real = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    if not real or not least <= value <= most:
        span = (
            f" from {least:g} to {most:g}"
            if most < math.inf
            else f" of at least {least:g}" * (least > -math.inf)
        )
        raise InputError(f"{name} must be a number{span}, not {value!r}")
    return float(value)


def one_of(name: str, value: Any, choices: Collection[Any]) -> Any:
    if not any(isinstance(value, type(choice)) and value == choice for choice in choices):
        raise InputError(f"{name} must be one of {', '.join(map(str, choices))}, not {value!r}")
    return value


def at_most(what: str, amount: int, limit: int) -> None:
    if amount > limit:
        raise InputError(f"{amount:,} {what} are more than the limit of {limit:,}")


def amounts(values: Array, where: Callable[..., str], advice: str = "") -> None:
    """They must be from 0 to 1e15, below which whole numbers are exact. `where` names one by its indices."""
    for place in np.argwhere(~((values >= 0) & (values <= 1e15)))[:1].tolist():
        value = values[tuple(place)]
        raise InputError(
            f"{where(*place)} is {value:g}, but must be from 0 to 1e15{advice * bool(value < 0)}"
        )
