"""Pictures of a map, in pixels and in text."""

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from formicary.core.checks import Array
from formicary.envs import palette
from formicary.envs.grid.rules import GOAL, OPEN, WALL

_SIDE = 512
_SHADES = np.array(list(".:+*"))


def draw_map(cells: Array, agents: Array, levels: Array) -> Array:
    """`agents` are rows of row and column; `levels` is pheromone from 0 to 1 in the map's shape."""
    paper, amber = (np.array(ImageColor.getrgb(each)) for each in (palette.PAPER, palette.PHEROMONE_AMBER))
    colours = (paper + levels[..., None] * (amber - paper)).astype(np.uint8)
    colours[cells == WALL] = ImageColor.getrgb(palette.WALL_GREY)
    colours[cells == GOAL] = ImageColor.getrgb(palette.GOAL_GREEN)
    zoom = max(1, _SIDE // max(cells.shape))
    image = Image.fromarray(colours.repeat(zoom, axis=0).repeat(zoom, axis=1))
    pen = ImageDraw.Draw(image)
    for index, cell in enumerate(agents):
        pen.circle(
            ((cell[::-1] + 0.5) * zoom - 0.5).tolist(), max(3, 0.38 * zoom), palette.colony_colour(index)
        )
    return np.array(image)


def write_map(cells: Array, agents: Array, levels: Array) -> str:
    shades = _SHADES[np.ceil(np.round(levels, 2) * (len(_SHADES) - 1)).astype(int)]
    letters = np.where(cells == OPEN, shades, np.where(cells == WALL, "#", "G"))
    for index, (row, column) in enumerate(agents):
        letters[row, column] = "@" if len(agents) == 1 else chr(ord("a") + index % 26)
    return "".join("".join(row) + "\n" for row in letters)
