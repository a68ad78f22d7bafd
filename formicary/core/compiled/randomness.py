"""xoshiro256++ (Blackman and Vigna). Its state is a plain array, so it can be saved and copied."""

import numpy as np

from formicary.core.checks import Array
from formicary.core.compiled import helper


def new_stream(seed: int | None, *branch: int) -> Array:
    """The state of one of a seed's independent streams."""
    return np.random.SeedSequence(seed, spawn_key=branch).generate_state(4, np.uint64)


@helper
def _rotate(bits: np.uint64, by: int) -> np.uint64:
    return (bits << np.uint64(by)) | (bits >> np.uint64(64 - by))


@helper
def uniform(stream: Array) -> float:
    """A number in [0, 1)."""
    a, b, c, d = stream[0], stream[1], stream[2], stream[3]
    bits = _rotate(a + d, 23) + a
    c ^= a
    d ^= b
    stream[0] = a ^ d
    stream[1] = b ^ c
    stream[2] = c ^ (b << np.uint64(17))
    stream[3] = _rotate(d, 45)
    return np.int64(bits >> np.uint64(11)) * 2.0**-53


@helper
def below(stream: Array, limit: int) -> int:
    """A whole number in [0, limit)."""
    return int(uniform(stream) * limit)
