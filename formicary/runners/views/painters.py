"""How each kind of problem is drawn: its solutions, its pheromone and its areas of expertise."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, ListedColormap, to_rgb

from formicary.envs import palette
from formicary.envs.basics import Array
from formicary.envs.grid.problem import Gridworld
from formicary.envs.grid.rules import GOAL, WALL
from formicary.envs.problem import NONE
from formicary.envs.tsp.drawing import positions
from formicary.envs.tsp.problem import TSP
from formicary.runners.replay import Replay

_MOST_ARROWS = 2500
_MOST_EDGES = 60_000  # in a panel of 600 pixels, more would not show
_SHADES = 5
_AMBER = LinearSegmentedColormap.from_list(
    "amber", [palette.PAPER, "#fbd38d", palette.PHEROMONE_AMBER, "#7a3e00"]
)
_DIRECTION_COLOURS = ("#7fb3d5", "#f5b971", "#a9d8b8", "#d7a9d0")


def _owners(masks: Array, earlier: Array | None) -> Array:
    """By slot, an index into `_owner_colours`: the one expert colony; the one that was so `earlier`
    and has now shared it; several; or -1 for none."""
    colonies, experts = len(masks), masks.sum(axis=0)
    shared = np.full(len(experts), 2 * colonies)
    if earlier is not None:
        shared = np.where(earlier.sum(axis=0) == 1, colonies + earlier.argmax(axis=0), shared)
    return np.where(experts == 1, masks.argmax(axis=0), np.where(experts > 1, shared, NONE))


def _owner_colours(colonies: int) -> list[Any]:
    solid = [to_rgb(palette.colony_colour(colony)) for colony in range(colonies)]
    return [*solid, *(tuple(0.55 + 0.45 * np.array(colour)) for colour in solid), to_rgb("#9aa4b1")]


class SlotPainter:
    """For a problem of the user's own: values against slot numbers."""

    aspect, solution_title = 0.5, "Actions of the best walk"

    def solution(self, axes: Axes, solution: Array) -> None:
        axes.plot(solution[1:][solution[1:] != NONE], "o", color=palette.INK)

    def pheromone(self, axes: Axes, pheromone: Array) -> None:
        axes.stairs(pheromone, fill=True, color=palette.PHEROMONE_AMBER)

    def expertise(self, axes: Axes, masks: Array, earlier: Array | None = None) -> None:
        colours = ListedColormap([palette.PAPER, *_owner_colours(len(masks))[: len(masks) + 1]])
        rows = masks * np.arange(1, len(masks) + 1)[:, None]
        axes.imshow(rows, colours, vmin=0, vmax=len(masks) + 1, aspect="auto", interpolation="nearest")


class _TourPainter(SlotPainter):
    solution_title = "Best tour"

    def __init__(self, replay: Replay, problem: TSP) -> None:
        self.problem, self.edges = problem, replay.slots
        # The depot of an open path is nowhere, so its edges are not drawn.
        self.spots = np.vstack([positions(problem), [np.nan, np.nan]])
        width, height = np.ptp(self.spots[:-1], axis=0)
        self.aspect = height / width if width else 1
        self.thickness = float(np.clip(55 / np.sqrt(problem.cities), 0.25, 1.8))

    def _lines(self, axes: Axes, chosen: Array, colour: Any, thickness: float, thinning: int = 1) -> None:
        # One line with gaps draws far faster than a collection of many.
        ends = self.edges[np.flatnonzero(chosen)[::thinning]]
        path = self.spots[np.column_stack([ends, np.full(len(ends), -1)]).ravel()]
        axes.plot(*path.T, color=colour, lw=thickness, solid_capstyle="butt", snap=False)

    def _cities(self, axes: Axes) -> None:
        if self.problem.cities <= 1500:
            axes.plot(*self.spots.T, "o", color=palette.INK, ms=2 * self.thickness, mew=0)
        low, high = self.spots[:-1].min(axis=0), self.spots[:-1].max(axis=0)
        axes.update_datalim([low, high])
        axes.margins(0.03)
        axes.set_aspect("equal", "datalim")

    def solution(self, axes: Axes, solution: Array) -> None:
        route = self.problem.route(solution)
        stops = route if self.problem.open_path else np.append(route, route[0])
        axes.plot(*self.spots[stops].T, color=palette.colony_colour(0), lw=self.thickness, snap=False)
        if self.problem.cities <= 60:
            for name, spot in zip(self.problem.city_names or (), self.spots, strict=False):
                axes.annotate(name[:30], spot, (3, 3), textcoords="offset points", size=8, parse_math=False)
        self._cities(axes)

    def pheromone(self, axes: Axes, pheromone: Array) -> None:
        shades = np.rint(_SHADES * (pheromone - pheromone.min()) / (np.ptp(pheromone) or 1))
        thinning = -(-int(np.count_nonzero(shades)) // _MOST_EDGES)
        for shade in range(1, _SHADES + 1):
            self._lines(
                axes,
                shades == shade,
                _AMBER(0.15 + 0.6 * shade / _SHADES),
                self.thickness * 1.2,
                max(1, thinning),
            )
        self._cities(axes)

    def expertise(self, axes: Axes, masks: Array, earlier: Array | None = None) -> None:
        owners = _owners(masks, earlier)
        thinning = max(1, -(-int((owners != NONE).sum()) // _MOST_EDGES))
        for owner, colour in reversed(list(enumerate(_owner_colours(len(masks))))):
            self._lines(axes, owners == owner, colour, max(0.3, self.thickness * 0.4), thinning)
        self._cities(axes)


class GridPainter(SlotPainter):
    def __init__(self, problem: Gridworld) -> None:
        self.problem, self.aspect = problem, problem.cells.shape[0] / problem.cells.shape[1]
        self.arrows = problem.cells.size <= _MOST_ARROWS
        self.solution_title = (
            "Policy" if self.arrows else "Policy (north blue, east orange, south green, west pink)"
        )

    def _paint(self, axes: Axes, colours: Array) -> None:
        cells = self.problem.cells
        picture = np.full((*cells.shape, 3), to_rgb(palette.WALL_GREY), np.float32)
        picture[cells != WALL] = colours[:, :3]
        axes.imshow(picture, interpolation="nearest")
        axes.plot(*np.nonzero(cells == GOAL)[::-1], "*", color=palette.GOAL_GREEN, mec=palette.PAPER, ms=15)

    def _paint_kinds(self, axes: Axes, kinds: Array, colours: Any) -> None:
        self._paint(axes, np.array([*map(to_rgb, colours), to_rgb(palette.PAPER)])[kinds])

    def solution(self, axes: Axes, solution: Array) -> None:
        self._paint_kinds(axes, solution, [palette.PAPER] * 4 if self.arrows else _DIRECTION_COLOURS)
        if self.arrows:
            rows, columns = self.problem.cell_of(self.problem.places[solution != NONE])
            steps = np.array([(0, -1), (1, 0), (0, 1), (-1, 0)])[solution[solution != NONE]]
            style: dict[str, Any] = {
                "angles": "xy",
                "scale_units": "xy",
                "units": "xy",
                "scale": 1.5,
                "width": 0.09,
                "pivot": "mid",
            }
            axes.quiver(columns, rows, *steps.T, color=palette.colony_colour(0), **style)

    def pheromone(self, axes: Axes, pheromone: Array) -> None:
        levels = pheromone.reshape(len(self.problem.places), -1).max(axis=1)
        # By rank, since values fall away so quickly from a goal that a linear scale shows nothing.
        ranks = np.searchsorted(np.sort(levels), levels) / len(levels)
        self._paint(axes, _AMBER(0.85 * ranks))

    def expertise(self, axes: Axes, masks: Array, earlier: Array | None = None) -> None:
        def by_cell(by_slot: Array) -> Array:
            return by_slot.reshape(len(masks), len(self.problem.places), -1).max(axis=2)

        owners = _owners(by_cell(masks), None if earlier is None else by_cell(earlier))
        self._paint_kinds(axes, owners, _owner_colours(len(masks)))


def painter_for(replay: Replay) -> SlotPainter:
    if isinstance(replay.problem, TSP):
        return _TourPainter(replay, replay.problem)
    if isinstance(replay.problem, Gridworld):
        return GridPainter(replay.problem)
    return SlotPainter()
