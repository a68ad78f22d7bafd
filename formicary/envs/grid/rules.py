"""How an ant or an agent moves on a grid."""

from typing import NamedTuple

from formicary.core.checks import Array
from formicary.core.compiled import compiled_methods, helper, signed, unsigned
from formicary.envs.problem import HERE, Walk

OPEN, WALL, GOAL = range(3)


@helper
def beside(place: int, direction: int, width: int) -> int:
    return place + ((direction & 1) * (1 + width) - width) * (1 - (direction & 2))


@helper
def _look_around(cells: Array, width: int, walk: Walk) -> None:
    here = walk.at[HERE]
    for direction in range(4):
        walk.allowed[direction] = cells[unsigned(beside(here, direction, width))] != WALL


@compiled_methods
class GridRules(NamedTuple):
    """An action is a direction: north, east, south or west.

    A place is an index into the map, flattened, with a wall around it. The slot of a move is the
    open cell that it leads to.
    """

    cells: Array
    width: int
    move_costs: Array
    slots: Array  #: by place; 0 for a wall

    def begin(self, walk: Walk, start: int) -> None:
        _look_around(self.cells, self.width, walk)

    def options(self, walk: Walk) -> int:
        return 4

    def action(self, walk: Walk, option: int) -> int:
        return option

    def slot(self, walk: Walk, option: int) -> int:
        return signed(self.slots[unsigned(beside(walk.at[HERE], option, self.width))])

    def fallback(self, walk: Walk) -> int:
        return 0

    def move(self, walk: Walk, action: int) -> float:
        """Walking into a wall costs as much as the move would, and leads nowhere."""
        walk.at[HERE] += beside(0, action, self.width) * walk.allowed[action]
        _look_around(self.cells, self.width, walk)
        return self.move_costs[action]

    def finished(self, walk: Walk) -> bool:
        return self.cells[unsigned(walk.at[HERE])] == GOAL
