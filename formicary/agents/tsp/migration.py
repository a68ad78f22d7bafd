"""Members of a population on their way to another colony."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from formicary.agents.tsp.links import links_of
from formicary.core.checks import Array
from formicary.envs.problem import NONE


class PackedTour(NamedTuple):
    """The cities at which a tour leaves one that both colonies know, and its links there."""

    cities: Array
    links: Array  #: each pair as one number


class Emigration(NamedTuple):
    sender: int
    round: int
    staying: int  #: the fewest iterations for which the sender will stay in that round
    tours: list[PackedTour]


class Pooled(NamedTuple):
    tours: list[PackedTour]
    rows: dict[int, range]  #: of those tours, by sender in rising order
    staying: dict[int, int]  #: by round: the longest that any sender will stay in it


def pool(emigrations: Sequence[Emigration]) -> Pooled:
    pooled = Pooled([], {}, {})
    for emigration in emigrations:
        pooled.rows[emigration.sender] = range(len(pooled.tours), len(pooled.tours) + len(emigration.tours))
        pooled.tours.extend(emigration.tours)
        pooled.staying[emigration.round] = max(emigration.staying, pooled.staying.get(emigration.round, 0))
    return pooled


def _as_numbers(links: Array) -> Array:
    """Each city's two links as one number, since NumPy is slow along short rows."""
    return links.view(np.int64)[..., 0]


def _known_links(agreed: Array | None, cities: int) -> Array:
    return np.full((cities, 2), NONE, np.int32) if agreed is None else links_of(agreed)


def pack(tours: Array, agreed: Array | None, symmetric: bool) -> list[PackedTour]:
    known = _known_links(agreed, tours.shape[1])
    numbers = _as_numbers(tours)
    differs = numbers != _as_numbers(known)
    if symmetric and agreed is not None:
        differs &= numbers != _as_numbers(links_of(agreed[::-1].copy()))
    places = (np.flatnonzero(row).astype(np.int32) for row in differs)
    return [PackedTour(cities, row.take(cities)) for cities, row in zip(places, numbers, strict=True)]


def unpack(sent: list[PackedTour], agreed: Array | None, cities: int) -> Array:
    tours = np.repeat(_known_links(agreed, cities)[None], len(sent), axis=0)
    for row, tour in zip(_as_numbers(tours), sent, strict=True):
        row.put(tour.cities, tour.links)
    return tours
