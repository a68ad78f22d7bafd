"""How a foraging world looks: as the picture of an environment, and as a scene."""

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from formicary.core.checks import Array
from formicary.envs import palette
from formicary.envs.foraging.problem import Foraging, Snapshot
from formicary.envs.foraging.world import NEST, World
from formicary.envs.grid.rules import WALL
from formicary.envs.problem import NONE
from formicary.envs.scene import Bars, Cells, Names, Points, Scene, Table

_WIDTH, _HEIGHT = 864, 512
_FINE = 2  #: marks are drawn so many times as large and then shrunk, which smooths their edges
_SMALLEST_FIGURE = 4  #: pixels of a cell, below which an ant or a load is a dot
# Of home and of food: colour, opacity, and a power that keeps weak levels from covering the whole map.
_SAND, _TRAILS = "#fbf7ee", (("#8ec5e6", 0.6, 6), (palette.PHEROMONE_AMBER, 0.9, 2))
_FOOD, _FOOD_EDGE = "#6cc644", "#2b7a1e"
_HEADINGS = np.array([(0, -1), (1, 0), (0, 1), (-1, 0)])
_BODY = ((-0.27, 0.2), (0.02, 0.12), (0.26, 0.15))  # abdomen, thorax and head: offset and radius, in cells
_GOLDEN_ANGLE = 2.399963


def _rgb(colour: str) -> Array:
    return np.array(ImageColor.getrgb(colour), np.float32)


def _spots(cells: Array) -> Array:
    """Each ant keeps to its own part of a cell, so that several on one can be told apart."""
    angles = _GOLDEN_ANGLE * np.arange(len(cells))
    return cells[:, ::-1] + 0.2 * np.column_stack([np.cos(angles), np.sin(angles)])


def _ground(problem: Foraging, world: World, zoom: int) -> Image.Image:
    cells = problem.on_map(world.ground)
    colours = np.tile(_rgb(_SAND), (*cells.shape, 1))
    for kind, (colour, strongest, power) in enumerate(_TRAILS):
        levels = problem.on_map(problem.by_kind(world.pheromone)[:, kind].max(axis=0, initial=0))
        colours += strongest * levels[..., None] ** power * (_rgb(colour) - colours)
    size = (cells.shape[1] * zoom, cells.shape[0] * zoom)
    picture = Image.fromarray(colours.astype(np.uint8)).resize(size, Image.Resampling.BILINEAR)
    for mask, colour in ((cells == WALL, palette.WALL_GREY), (cells >= NEST, palette.NEST_BROWN)):
        picture.paste(colour, mask=Image.fromarray(mask).resize(size, Image.Resampling.NEAREST))
    return picture


def draw_world(problem: Foraging, world: World) -> Array:
    """Home trails are blue, food trails amber, loads green and nests brown."""
    rows, columns = problem.cells.shape
    pixels = max(1, min(_WIDTH // columns, _HEIGHT // rows))
    fine = _FINE if pixels >= _SMALLEST_FIGURE else 1
    picture = _ground(problem, world, zoom := pixels * fine)
    pen = ImageDraw.Draw(picture)
    loads = world.loads[world.loads["place"] != NONE]
    for (row, column), load in zip(problem.cells_of(loads["place"]).tolist(), loads, strict=True):
        box = zoom * np.array([column, row, column + load["width"], row + load["height"]]) - [0, 0, 1, 1]
        edge = zoom // 10 * min(load["weight"], 2)
        pen.rounded_rectangle(box.tolist(), 0.4 * zoom, _FOOD, _FOOD_EDGE, int(edge))
    ants = world.ants
    centres = _spots(problem.cells_of(ants["place"])) + 0.5
    for centre, heading, colony in zip(
        zoom * centres, zoom * _HEADINGS[ants["heading"]], ants["colony"], strict=True
    ):
        colour = palette.INK if problem.colonies == 1 else palette.colony_colour(colony)
        if pixels < _SMALLEST_FIGURE:
            pen.circle(centre.tolist(), 0.5 * zoom, colour)
            continue
        for slant in (-0.18, 0, 0.18):
            leg = 0.27 * heading[::-1] + slant * heading
            pen.line([*(centre - leg), *(centre + leg)], colour, max(1, zoom // 25))
        for offset, radius in _BODY:
            pen.circle((centre + offset * heading).tolist(), 0.85 * radius * zoom, colour)
    return np.array(picture.reduce(fine))


def world_scene(problem: Foraging, snapshot: Snapshot) -> Scene:
    delivered, cells, ants, places = snapshot
    ground, nests, present = cells != WALL, np.arange(problem.colonies), places[:, 0] != NONE
    heights, widths, weights = problem.load_table[present, 2:].T
    boxes = np.column_stack([places[present, ::-1] - 0.4, widths - 0.2, heights - 0.2])
    loads = Bars(boxes.astype(np.float32), colours=[_FOOD], facts={"weight": weights})
    nest_of = np.arange(len(ants)) * len(nests) // len(ants)
    colours = list(map(palette.colony_colour, nests.tolist())) if len(nests) > 1 else [palette.INK]
    facts: Table = {"ant": np.arange(len(ants)), "holds a load": Names(ants[:, 2] != NONE, ("no", "yes"))}
    foragers = Points(_spots(ants[:, :2]).astype(np.float32), kinds=nest_of, colours=colours, facts=facts)
    legend = {f"ant{f' of nest {nest}' * (len(nests) > 1)}": colours[nest] for nest in nests}
    return Scene(
        Cells(ground, kinds=np.where(cells >= NEST, 0, NONE)[ground], colours=[palette.NEST_BROWN]),
        Cells(ground),
        title=f"Ants and loads ({delivered.sum():,} delivered)",
        marked=problem.padded(ground, False),
        legend=legend | {"load": _FOOD, "nest": palette.NEST_BROWN, "food trail": palette.PHEROMONE_AMBER},
        tables={"Deliveries": {"nest": nests, "loads": delivered}},
        movers=(loads, foragers),
    )
