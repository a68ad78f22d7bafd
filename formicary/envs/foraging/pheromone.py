"""Laying, evaporation and spreading."""

import numpy as np

from formicary.core.checks import Array
from formicary.core.compiled import helper, unsigned
from formicary.envs.foraging.world import HOME_PHEROMONE, KINDS, Laws, World

#: A gland weakens so many times as fast as pheromone evaporates. So a trail rises towards its source.
GLAND_FADING = 4
BLOCK = 32  #: pheromone is worked on in so many levels at once, since a rest would go one by one
SPARE_LEVELS = BLOCK - KINDS  #: so that the last block is whole


@helper
def trails_of(world: World, laws: Laws, number: int) -> int:
    """The row of `pheromone` that an ant lays and senses."""
    return unsigned(number if laws.private else world.ants[unsigned(number)]["colony"])


@helper
def lay(world: World, laws: Laws, number: int, kind: int) -> None:
    """On a trail stronger than its gland, an ant goes on from that level. So any shortcut gets marked."""
    ant, layer = world.ants[number], world.pheromone[trails_of(world, laws, number)]
    place, fading = unsigned(KINDS * ant["place"] + kind - HOME_PHEROMONE), GLAND_FADING * laws.evaporation
    age = ant["from_nest"] if kind == HOME_PHEROMONE else ant["from_food"]
    if layer[place] > max(1 - age * fading, 0):
        age = int((1 - layer[place]) / fading) + 1
    else:
        layer[place] = max(1 - age * fading, 0)
    if kind == HOME_PHEROMONE:
        ant["from_nest"] = age
    else:
        ant["from_food"] = age


@helper
def evaporate_and_spread(levels: Array, passable: Array, laws: Laws, following: Array) -> None:
    """A cell takes the level of its highest neighbour, less the decline. Unlike an average, that makes no
    false peak on a trail."""
    row, decline, loss = KINDS * laws.width, np.float32(laws.decline), np.float32(laws.evaporation)
    first = laws.radius * row
    count = (len(levels) - 2 * first) // BLOCK * BLOCK
    own, north, south = levels[first:], levels[first - row :], levels[first + row :]
    west, east, free = levels[first - KINDS :], levels[first + KINDS :], passable[first:]
    for index in range(count):
        around = max(max(north[index], south[index]), max(west[index], east[index]))
        level = max(max(own[index], around - decline) - loss, np.float32(0))
        following[index] = level * np.float32(free[index])
    for index in range(count):
        own[index] = following[index]
