"""The colours of every picture."""

import colorsys
import functools
from collections.abc import Iterable, Sequence

PAPER, INK, WALL_GREY, GOAL_GREEN, PHEROMONE_AMBER = "#ffffff", "#22272e", "#444c56", "#2da44e", "#e8890c"
NEST_BROWN = "#b08968"
COLONY_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e6ab02", "#56b4e9", "#7b3294", "#8c510a")


def colony_colour(index: int) -> str:
    return COLONY_COLOURS[index] if index < len(COLONY_COLOURS) else _hue(index, (0.3, 0.52, 0.4), 0.75)


def kind_colour(index: int) -> str:
    """Light, so that text can stand on it."""
    return _hue(index, (0.74, 0.6, 0.84), 0.6)


def _hue(index: int, lightnesses: Sequence[float], saturation: float) -> str:
    """Hues a golden angle apart never repeat."""
    lightness = lightnesses[index % len(lightnesses)]
    return _code(colorsys.hls_to_rgb((0.58 + 0.381966 * index) % 1, lightness, saturation))


@functools.cache
def mixed(colour: str, other: str, share: float) -> str:
    """With that share of the other."""
    pairs = zip(bytes.fromhex(colour[1:]), bytes.fromhex(other[1:]), strict=True)
    return _code((own + share * (theirs - own)) / 255 for own, theirs in pairs)


def _code(channels: Iterable[float]) -> str:
    return "#" + bytes(round(255 * each) for each in channels).hex()
