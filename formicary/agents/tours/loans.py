"""Trails on their way from one colony to another."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from formicary.agents.tours.links import links_of
from formicary.envs.basics import Array
from formicary.envs.problem import NONE


class LentTrail(NamedTuple):
    """The cities at which a trail leaves a tour that both colonies know, and its links there."""

    cities: Array
    links: Array  #: each pair as one number


class Loan(NamedTuple):
    lender: int
    round: int
    staying: int  #: the fewest iterations for which the lender will stay in that round
    trails: list[LentTrail]


class Pooled(NamedTuple):
    trails: list[LentTrail]
    rows: dict[int, range]  #: of those trails, by lender in rising order
    staying: dict[int, int]  #: by round: the longest that any lender will stay in it


def pool(loans: Sequence[Loan]) -> Pooled:
    pooled = Pooled([], {}, {})
    for loan in loans:
        pooled.rows[loan.lender] = range(len(pooled.trails), len(pooled.trails) + len(loan.trails))
        pooled.trails.extend(loan.trails)
        pooled.staying[loan.round] = max(loan.staying, pooled.staying.get(loan.round, 0))
    return pooled


def _as_numbers(links: Array) -> Array:
    """Each city's two links as one number, since NumPy is slow along short rows."""
    return links.view(np.int64)[..., 0]


def _known_links(agreed: Array | None, cities: int) -> Array:
    return np.full((cities, 2), NONE, np.int32) if agreed is None else links_of(agreed)


def pack(trails: Array, agreed: Array | None, symmetric: bool) -> list[LentTrail]:
    known = _known_links(agreed, trails.shape[1])
    numbers = _as_numbers(trails)
    differs = numbers != _as_numbers(known)
    if symmetric and agreed is not None:
        differs &= numbers != _as_numbers(links_of(agreed[::-1].copy()))
    places = (np.flatnonzero(row).astype(np.int32) for row in differs)
    return [LentTrail(cities, row.take(cities)) for cities, row in zip(places, numbers, strict=True)]


def unpack(lent: list[LentTrail], agreed: Array | None, cities: int) -> Array:
    trails = np.repeat(_known_links(agreed, cities)[None], len(lent), axis=0)
    for row, trail in zip(_as_numbers(trails), lent, strict=True):
        row.put(trail.cities, trail.links)
    return trails
