"""What a gridworld takes, and what its result says."""

from collections.abc import Sequence
from typing import Annotated, TypedDict

from formicary.core.options import Entry, Option

type Goals = Annotated[
    Sequence[Sequence[int]],
    Option(
        "Goals beside those on the map, zero-based. In foraging they are the nest.",
        flag="--goal",
        metavar="ROW,COL",
        repeatable=True,
    ),
]


class GridOptions(TypedDict, total=False):
    goals: Goals
    move_costs: Annotated[Sequence[float], Option("The cost of a move in each direction.", metavar="N,E,S,W")]


class GridScore:
    open_cells = Entry[int]("Grid: the open cells, with the goals.")
    reachable_cells = Entry[int]("Grid: the other cells that can reach a goal.")
    mean_optimal_steps = Entry[float | None]("Grid: the mean cost of the cheapest way, over reachable cells.")
    reach = Entry[float | None]("Grid: the share of reachable cells that the policy leads to a goal.")
    stretch = Entry[float | None]("Grid: the policy's cost over the optimal cost, on those cells.")
