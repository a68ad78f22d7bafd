"""The colours of every picture."""

import colorsys

PAPER, INK, WALL_GREY, GOAL_GREEN, PHEROMONE_AMBER = "#ffffff", "#22272e", "#444c56", "#2da44e", "#e8890c"
NEST_BROWN = "#b08968"
COLONY_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e6ab02", "#56b4e9", "#7b3294", "#8c510a")


def colony_colour(index: int) -> str:
    return COLONY_COLOURS[index % len(COLONY_COLOURS)]


def kind_colour(index: int) -> str:
    """Any number of light colours, on which text can stand. Hues a golden angle apart never repeat."""
    channels = colorsys.hls_to_rgb((0.58 + 0.381966 * index) % 1, (0.74, 0.6, 0.84)[index % 3], 0.6)
    return "#" + bytes(round(255 * each) for each in channels).hex()
