"""Pictures of tours in the making."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from formicary.core.checks import Array
from formicary.envs import palette
from formicary.envs.tsp.problem import TSP

_SIDE, _MARGIN, _OVERSAMPLING = 512, 20, 2
_FAINTEST = 0.05


def draw_tours(problem: TSP, paths: Sequence[Array], edges: Array, levels: Array) -> Array:
    """`edges` are two rows of cities, with pheromone `levels` from 0 to 1."""
    spots = problem.chart[0] * (1, -1)
    spots = (spots - (spots.min(axis=0) + spots.max(axis=0)) / 2) / (np.ptp(spots, axis=0).max() or 1)
    pixels = _OVERSAMPLING * (_SIDE / 2 + spots * (_SIDE - 2 * _MARGIN))
    image = Image.new("RGB", (_OVERSAMPLING * _SIDE,) * 2, palette.PAPER)
    pen = ImageDraw.Draw(image, "RGBA")
    radius = float(np.clip(50 / np.sqrt(len(spots)), 1, 7))
    amber = ImageColor.getrgb(palette.PHEROMONE_AMBER)
    for edge in np.flatnonzero(levels >= _FAINTEST):
        pen.line(
            pixels[edges[:, edge]].ravel().tolist(), (*amber, int(130 * levels[edge])), round(2 * radius)
        )
    for index, path in enumerate(paths):
        pen.line(pixels[path].ravel().tolist(), palette.colony_colour(index), max(1, round(radius / 2)))
    for spot in pixels.tolist():
        pen.circle(spot, radius, palette.INK)
    for index, path in enumerate(paths):
        pen.circle(pixels[path[-1]].tolist(), 13, palette.colony_colour(index), palette.PAPER, 3)
    return np.array(image.reduce(_OVERSAMPLING))
