"""Numbers for the observations of a discrete space."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from gymnasium import spaces


class States(NamedTuple):
    size: int
    number_of: Callable[[Any], int]


def states_of(space: Any) -> States | None:
    """The parts of a space are digits, the last the lowest. An action mask is left out. A team's
    observation gives an array of numbers."""
    if isinstance(space, spaces.Discrete):
        first = int(space.start)
        return States(int(space.n), lambda each: (each if getattr(each, "ndim", 0) else int(each)) - first)
    if isinstance(space, spaces.Dict):
        parts = {key: states_of(part) for key, part in space.items() if key != "action_mask"}
    elif isinstance(space, spaces.Tuple | spaces.MultiDiscrete):
        parts = {index: states_of(space[index]) for index in range(len(space))}  # type: ignore[misc]
    else:
        return None
    digits = [(key, *part) for key, part in parts.items() if part]

    def number_of(observation: Any) -> int:
        number = 0
        for key, size, digit_of in digits:
            number = number * size + digit_of(observation[key])
        return number

    return States(math.prod(size for _, size, _ in digits), number_of) if len(digits) == len(parts) else None
