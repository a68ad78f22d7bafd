"""Random maps, drawn in place into a flat map with a wall around it. All open cells are connected."""

from formicary.core.checks import Array
from formicary.core.compiled import helper, routine, signed, unsigned
from formicary.core.compiled.randomness import below, uniform
from formicary.envs.grid.rules import GOAL, OPEN, WALL, beside

LAYOUTS = ("rooms", "maze", "scatter")
ROOMS, MAZE, SCATTER = range(3)
_UNSEEN = 3


@helper
def _fill(cells: Array, width: int, kind: int, stride: int) -> None:
    """Set every `stride`-th cell of every `stride`-th row to `kind`, and wall in the rest."""
    for place in range(len(cells)):
        cells[place] = WALL
    for row in range(1, len(cells) // width - 1, stride):
        for column in range(1, width - 1, stride):
            cells[row * width + column] = kind


@helper
def random_place(cells: Array, kind: int, stream: Array) -> int:
    while True:
        place = below(stream, len(cells))
        if cells[place] == kind:
            return place


@routine
def _maze(cells: Array, width: int, stack: Array, stream: Array) -> None:
    """Depth-first search, between junctions two cells apart."""
    _fill(cells, width, _UNSEEN, 2)
    stack[0] = place = random_place(cells, _UNSEEN, stream)
    cells[place], depth = OPEN, 1
    while depth:
        place, ways, count = signed(stack[depth - 1]), 0, 0
        for direction in range(4):
            beyond = min(max(2 * beside(place, direction, width) - place, 0), len(cells) - 1)
            unseen = signed(cells[unsigned(beyond)] == _UNSEEN)
            # Stepping over the border sideways lands on the other border, which is a wall.
            ways |= (direction * unseen) << (2 * count)
            count += unseen
        if count:
            door = beside(place, (ways >> (2 * below(stream, count))) & 3, width)
            cells[door] = cells[2 * door - place] = OPEN
            stack[depth] = 2 * door - place
        depth += 1 if count else -1


@routine
def _rooms(cells: Array, width: int, stream: Array) -> None:
    """A lattice of rooms, with one door in every wall between two."""
    _fill(cells, width, OPEN, 1)
    height, pitch = len(cells) // width, 4 + below(stream, 4)
    for across, along, lines, length in ((width, 1, height, width), (1, width, width, height)):
        for line in range(pitch, lines - 2, pitch):
            for cell in range(1, length - 1):
                cells[line * across + cell * along] = WALL
            for first in range(1, length - 1, pitch):
                door = first + below(stream, min(pitch - 1, length - 1 - first))
                cells[line * across + door * along] = OPEN


@routine
def _scatter(cells: Array, width: int, density: float, stack: Array, stream: Array) -> None:
    """Obstacles at random. What they cut off is filled in, and a poor draw is made again."""
    inner = (width - 2) * (len(cells) // width - 2)
    reached = 0
    while 3 * reached < inner:
        _fill(cells, width, _UNSEEN, 1)
        stack[0] = random_place(cells, _UNSEEN, stream)
        for place in range(len(cells)):
            cells[place] = WALL if uniform(stream) < density else cells[place]
        cells[stack[0]], done, reached = OPEN, 0, 1
        while done < reached:
            for direction in range(4):
                place = beside(stack[done], direction, width)
                if cells[place] == _UNSEEN:
                    cells[place], stack[reached] = OPEN, place
                    reached += 1
            done += 1
        density *= 0.95
    for place in range(len(cells)):
        cells[place] = WALL if cells[place] == _UNSEEN else cells[place]


@routine
def generate_map(
    cells: Array, width: int, layout: int, density: float, goals: int, stack: Array, stream: Array
) -> None:
    if layout == MAZE:
        _maze(cells, width, stack, stream)
    elif layout == ROOMS:
        _rooms(cells, width, stream)
    else:
        _scatter(cells, width, density, stack, stream)
    for _ in range(goals):
        cells[random_place(cells, OPEN, stream)] = GOAL
