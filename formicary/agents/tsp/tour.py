"""A tour in which reversing a path, and taking that back, costs almost nothing.

Each city has two links and a *key*: twice its position, plus one if its links point backwards.
Reversing the keys from `low` to `high` is then ``key -> low + high - key``. A reversal rewires
four links and is noted in a journal, which every look-up replays, so one that is taken back never
moves a city. Those that stay are settled into blocks of cities that share an offset and a sign,
at a cost near the square root of the number of cities; a short path within a block is just turned
round. The city at position 0 never moves.
"""

import math
from typing import NamedTuple

import numpy as np

from formicary.core.checks import Array
from formicary.core.compiled import helper, kernel, routine, signed, unsigned, unsigned32
from formicary.envs.tsp.fixed_edges import BACK, FORTH

_CELL, _BLOCK = 2, 3  # columns of `nodes`, after the two links
_LOW, _HIGH, _FIRST, _LAST = range(4)  # columns of `journal`
_OFFSET, _SIGN, _BEGIN, _END = range(4)  # rows of `blocks`
_NOTED, _SETTLED, _BLOCKS, _BLOCK_BITS = range(4)  # entries of `counts`
JOURNAL_SIZE = 2048  #: reversals; a repair that needs more is cut short
_MOST_CELLS_MOVED = 128  #: turning round a longer path costs more than splitting its block


class Tour(NamedTuple):
    nodes: Array
    cells: Array  #: the cities as they are stored; a block is a range of cells
    blocks: Array
    journal: Array
    counts: Array


def new_tour(cities: int) -> Tour:
    block_bits = int(math.log2(cities) / 2) + 2  # blocks of two to four times the root of the cities
    # Room for so many splits that storing all cities anew costs no more than they do.
    capacity = (cities >> block_bits) + 6 * math.isqrt(cities) + 8
    return Tour(
        np.zeros((cities, 4), np.int32),
        np.zeros(cities, np.int32),
        np.zeros((4, capacity), np.int32),
        np.zeros((JOURNAL_SIZE, 4), np.int32),
        np.array([0, 0, 0, block_bits], np.int64),
    )


@helper
def _settled_key(tour: Tour, city: int) -> int:
    row = unsigned(city)
    block = unsigned32(tour.nodes[row, _BLOCK])
    return tour.blocks[_OFFSET, block] + tour.blocks[_SIGN, block] * tour.nodes[row, _CELL]


@helper
def key_of(tour: Tour, city: int) -> int:
    key = _settled_key(tour, city)
    for entry in range(tour.counts[_SETTLED], tour.counts[_NOTED]):
        low, high = tour.journal[unsigned(entry), _LOW], tour.journal[unsigned(entry), _HIGH]
        key = low + high - key if unsigned(key - low) <= unsigned(high - low) else key
    return key


@helper
def link(tour: Tour, city: int, key: int, side: int) -> int:
    """The neighbour on one side of a city whose key is known."""
    return signed(tour.nodes[unsigned(city), unsigned((key ^ side) & 1)])


@helper
def neighbour(tour: Tour, city: int, side: int) -> int:
    return link(tour, city, key_of(tour, city), side)


@helper
def adjacent(tour: Tour, a: int, b: int) -> bool:
    return (tour.nodes[unsigned(a), 0] == b) | (tour.nodes[unsigned(a), 1] == b)


@helper
def journal_length(tour: Tour) -> int:
    return tour.counts[_NOTED]


@helper
def reversed_end(tour: Tour, index: int) -> int:
    """An end of a noted reversal; each has two. Every changed edge touches one of these."""
    return signed(tour.journal[index >> 1, _FIRST + (index & 1)])


@routine
def _reset_blocks(tour: Tour) -> None:
    cities, bits = len(tour.cells), tour.counts[_BLOCK_BITS]
    tour.counts[_BLOCKS] = ((cities - 1) >> bits) + 1
    for block in range(tour.counts[_BLOCKS]):
        tour.blocks[_OFFSET, block], tour.blocks[_SIGN, block] = 0, 2
        tour.blocks[_BEGIN, block] = block << bits
        tour.blocks[_END, block] = min(cities, (block + 1) << bits)


@routine
def _store_in_order(tour: Tour) -> None:
    for city in range(len(tour.cells)):
        key = _settled_key(tour, city)
        back, forth = link(tour, city, key, BACK), link(tour, city, key, FORTH)
        tour.nodes[city, BACK], tour.nodes[city, FORTH] = back, forth
        tour.nodes[city, _CELL] = key >> 1
        tour.nodes[city, _BLOCK] = key >> 1 >> tour.counts[_BLOCK_BITS]
        tour.cells[unsigned(key >> 1)] = city
    _reset_blocks(tour)


@helper
def _split(tour: Tour, city: int, side: int) -> None:
    """Make a block end on one side of a city, by giving its smaller part a new number."""
    blocks, old = tour.blocks, tour.nodes[city, _BLOCK]
    cut = tour.nodes[city, _CELL] + ((blocks[_SIGN, old] > 0) == (side == FORTH))
    begin, end = blocks[_BEGIN, old], blocks[_END, old]
    if begin < cut < end:
        new = tour.counts[_BLOCKS]
        tour.counts[_BLOCKS] += 1
        blocks[_OFFSET, new], blocks[_SIGN, new] = blocks[_OFFSET, old], blocks[_SIGN, old]
        left, right = (new, signed(old)) if cut - begin < end - cut else (signed(old), new)
        blocks[_BEGIN, left], blocks[_END, left] = begin, cut
        blocks[_BEGIN, right], blocks[_END, right] = cut, end
        for cell in range(blocks[_BEGIN, new], blocks[_END, new]):
            tour.nodes[unsigned32(tour.cells[unsigned(cell)]), _BLOCK] = new


@helper
def _reverse_cells(tour: Tour, begin: int, end: int) -> None:
    nodes, cells = tour.nodes, tour.cells
    for cell in range(begin, end + 1):
        row = unsigned32(cells[unsigned(cell)])
        nodes[row, BACK], nodes[row, FORTH] = nodes[row, FORTH], nodes[row, BACK]
        nodes[row, _CELL] = begin + end - cell
    for inset in range((end - begin + 1) >> 1):
        cells[begin + inset], cells[end - inset] = cells[end - inset], cells[begin + inset]


@routine
def _reverse_blocks(tour: Tour, first: int, last: int, low: int, high: int) -> None:
    if tour.nodes[first, _BLOCK] == tour.nodes[last, _BLOCK] and high - low < 2 * _MOST_CELLS_MOVED:
        a, b = tour.nodes[first, _CELL], tour.nodes[last, _CELL]
        _reverse_cells(tour, min(a, b), max(a, b))
        return
    if tour.counts[_BLOCKS] + 2 > tour.blocks.shape[1]:
        _store_in_order(tour)
    _split(tour, first, BACK)
    _split(tour, last, FORTH)
    offsets, signs, begins = tour.blocks[_OFFSET], tour.blocks[_SIGN], tour.blocks[_BEGIN]
    # All in 32 bits and without a branch, so that the loop is vectorised.
    for block in range(tour.counts[_BLOCKS]):
        offset, sign = offsets[block], signs[block]
        inside = unsigned32(offset + sign * begins[block] - low) <= unsigned32(high - low)
        offsets[block] = np.int32(low + high - offset) if inside else offset
        signs[block] = np.int32(-sign) if inside else sign


@routine
def settle(tour: Tour) -> None:
    """Move the noted reversals into the blocks. They can still be taken back."""
    for entry in range(tour.counts[_SETTLED], tour.counts[_NOTED]):
        row = tour.journal[entry]
        _reverse_blocks(tour, row[_FIRST], row[_LAST], row[_LOW], row[_HIGH])
    tour.counts[_SETTLED] = tour.counts[_NOTED]


@helper
def keep_look_ups_quick(tour: Tour) -> None:
    """Settle once replaying the journal at every look-up would cost more than that."""
    if (
        tour.counts[_NOTED] - tour.counts[_SETTLED] > (1 << tour.counts[_BLOCK_BITS]) >> 5
    ):  # a 32nd of a block
        settle(tour)


@helper
def commit(tour: Tour) -> None:
    """Make every change so far final."""
    settle(tour)
    tour.counts[_NOTED] = tour.counts[_SETTLED] = 0


@helper
def _rewire(tour: Tour, first: int, first_key: int, last: int, last_key: int) -> None:
    nodes = tour.nodes
    before, after = link(tour, first, first_key, BACK), link(tour, last, last_key, FORTH)
    from_before, from_after = int(nodes[before, 1] == first), int(nodes[after, 1] == last)
    nodes[before, from_before], nodes[after, from_after] = last, first
    nodes[first, (first_key ^ BACK) & 1], nodes[last, (last_key ^ FORTH) & 1] = after, before


@routine
def reverse(tour: Tour, first: int, last: int) -> None:
    """Reverse the path from `first` forth to `last`, which must not include position 0."""
    first_key, last_key = key_of(tour, first), key_of(tour, last)
    _rewire(tour, first, first_key, last, last_key)
    row = tour.journal[tour.counts[_NOTED]]
    row[_LOW], row[_HIGH], row[_FIRST], row[_LAST] = first_key & ~1, last_key | 1, first, last
    tour.counts[_NOTED] += 1


@routine
def exchange(tour: Tour, a: int, b: int, c: int, d: int) -> None:
    """The 2-opt move: a-b and c-d, which point the same way, become a-c and b-d."""
    a_key = key_of(tour, a)
    forwards = link(tour, a, a_key, FORTH) == b
    if not forwards:
        a, b, c, d = d, c, b, a
        a_key = key_of(tour, a)
    first, last = (b, c) if a_key < key_of(tour, c) else (d, a)
    reverse(tour, first, last)


@routine
def take_back(tour: Tour, length: int) -> None:
    """Undo reversals until the journal has this length."""
    while tour.counts[_NOTED] > length:
        row = tour.journal[tour.counts[_NOTED] - 1]
        first, last = row[_LAST], row[_FIRST]
        _rewire(tour, first, key_of(tour, first), last, key_of(tour, last))
        tour.counts[_NOTED] -= 1
        if tour.counts[_SETTLED] > tour.counts[_NOTED]:
            _reverse_blocks(tour, first, last, row[_LOW], row[_HIGH])
            tour.counts[_SETTLED] -= 1


@kernel
def load(tour: Tour, path: Array) -> None:
    """Take the order of a closed path: every city, then the first again."""
    cities = len(tour.cells)
    for position in range(cities):
        city = path[position]
        tour.cells[position] = city
        tour.nodes[city, FORTH], tour.nodes[path[position + 1], BACK] = path[position + 1], city
        tour.nodes[city, _CELL] = position
        tour.nodes[city, _BLOCK] = position >> tour.counts[_BLOCK_BITS]
    tour.counts[_NOTED] = tour.counts[_SETTLED] = 0
    _reset_blocks(tour)


@kernel
def unload(tour: Tour, path: Array) -> None:
    """Write the tour as a closed path."""
    for city in range(len(tour.cells)):
        path[key_of(tour, city) >> 1] = city
    path[len(tour.cells)] = path[0]
