"""Who hears whom (thesis, section 2.4.2)."""

import dataclasses
from typing import ClassVar

import numpy as np

from formicary.core.checks import InputError, whole_number
from formicary.core.registry import register


@register("full")
@dataclasses.dataclass(frozen=True)
class Full:
    """Every colony hears all the others, and merges for itself."""

    def sources(self, colonies: int, generator: np.random.Generator) -> list[list[int]]:
        return [[other for other in range(colonies) if other != colony] for colony in range(colonies)]


@register("master")
@dataclasses.dataclass(frozen=True)
class Master(Full):
    """The thesis's master and workers: the merges of `Full`, all made on rank 0."""

    central: ClassVar[bool] = True


@register("ring")
@dataclasses.dataclass(frozen=True)
class Ring:
    """Each colony hears the one before it."""

    def sources(self, colonies: int, generator: np.random.Generator) -> list[list[int]]:
        return [[(colony - 1) % colonies] for colony in range(colonies)]


@register("biring")
@dataclasses.dataclass(frozen=True)
class UndirectedRing:
    def sources(self, colonies: int, generator: np.random.Generator) -> list[list[int]]:
        return [[(colony - 1) % colonies, (colony + 1) % colonies] for colony in range(colonies)]


@register("hypercube")
@dataclasses.dataclass(frozen=True)
class Hypercube:
    """Colonies whose numbers differ in one bit hear each other."""

    def sources(self, colonies: int, generator: np.random.Generator) -> list[list[int]]:
        if colonies.bit_count() != 1:
            raise InputError(f"a hypercube needs a number of colonies that is a power of two, not {colonies}")
        return [
            [colony ^ (1 << bit) for bit in range(colonies.bit_length() - 1)] for colony in range(colonies)
        ]


@register("random")
@dataclasses.dataclass(frozen=True)
class Random:
    """Each colony hears `degree` others, drawn anew at every sync."""

    degree: int = 1

    def __post_init__(self) -> None:
        whole_number("the degree of a random topology", self.degree, 1)

    def sources(self, colonies: int, generator: np.random.Generator) -> list[list[int]]:
        return [
            ((colony + 1 + generator.permutation(colonies - 1)[: self.degree]) % colonies).tolist()
            for colony in range(colonies)
        ]
