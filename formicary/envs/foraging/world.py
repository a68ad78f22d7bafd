"""The state of a world of ants, loads and pheromone.

A place is an index into the map, flattened, with as many walls around it as an ant can see.
"""

from typing import Any, NamedTuple

import numpy as np

from formicary.core.checks import Array
from formicary.core.compiled import helper, signed, unsigned
from formicary.envs.grid.rules import GOAL, WALL
from formicary.envs.problem import NONE

NEST = GOAL  #: of colony 0; that of colony k is NEST + k
NORTH, EAST, SOUTH, WEST, WAIT, TAKE, DROP = range(MOVES := 7)
#: An action is a move plus MOVES times the pheromone that it lays.
NO_PHEROMONE, HOME_PHEROMONE, FOOD_PHEROMONE = range(3)
ACTIONS, KINDS = 3 * MOVES, 2

#: The bytes of the word that says how a cell looks to an ant.
WALLS, OWN_NEST, OTHER_NEST, STILL_FOOD, MOVING_FOOD, HELD_FOOD, NESTMATES, STRANGERS = range(CHANNELS := 8)
CROWD = 4  #: more ants on a cell look no different


def records(*names: str) -> np.dtype:
    return np.dtype([(name, "<i4") for name in names], align=True)


#: `anchor` is the cell of its nest on which it last stood; `from_nest` counts steps and `from_food` cells.
ANT = records("place", "colony", "load", "anchor", "from_nest", "from_food", "heading", "moved")
#: `place` is that of the north-west corner, or -1 once delivered, and `origin` is where it grows.
#: `looks` has its three bytes from STILL_FOOD on.
#: `down` and `right` are the net pull of the latest step, and `shift` is how far that moved it.
LOAD = records(
    *("place", "origin", "height", "width", "weight"),
    *("holders", "down", "right", "shift", "idle", "travelled", "owner", "owners", "looks"),
)
LONG_AGO = 2**30


class Laws(NamedTuple):
    width: int
    radius: int
    window: tuple[bool, ...]  #: as long as an ant's view is wide. A tuple's length is known to the compiler
    evaporation: float  #: lost in a step, of levels from 0 to 1
    decline: float  #: of the level, from a cell to the next to which it spreads
    private: bool  #: whether each ant has its own pheromone, and not each colony
    collisions: bool
    regrow: bool
    team_reward: bool
    shaping: float  #: what an ant earns by taking hold, and for each cell by which it then nears its nest


class World(NamedTuple):
    """In a batch, each array has one more axis in front."""

    ground: Array
    load_at: Array  #: by place, or -1
    crowd: Array  #: by colony and place, how many ants
    looks: Array  #: by colony and place: all of the above as its ants see it, ready to be copied
    pheromone: Array  #: by owner, and then the two kinds for each place; empty where there is none
    passable: Array  #: whether each of those levels can rise
    ants: Array
    loads: Array
    rewards: Array  #: by ant
    gains: Array  #: by colony, the weight delivered in the latest step
    delivered: Array  #: by colony, the loads so far
    stream: Array


class Scratch(NamedTuple):
    order: Array
    levels: Array


@helper
def steps_between(place: int, other: int, laws: Laws) -> int:
    """If there were no walls."""
    return abs(place // laws.width - other // laws.width) + abs(place % laws.width - other % laws.width)


@helper
def shows(looks: int, channel: int) -> int:
    return looks >> 8 * channel & 0xFF


@helper
def shows_food(looks: int) -> bool:
    return (shows(looks, STILL_FOOD) | shows(looks, MOVING_FOOD)) != 0


@helper
def ground_looks(kind: int, colony: int) -> int:
    own, other = kind == NEST + colony, (kind >= NEST) & (kind != NEST + colony)
    return signed(kind == WALL) << 8 * WALLS | signed(own) << 8 * OWN_NEST | signed(other) << 8 * OTHER_NEST


@helper
def count_ant(world: World, colony: int, place: int, change: int) -> None:
    there = unsigned(place)
    world.crowd[unsigned(colony), there] += change
    everyone = 0
    for each in range(len(world.crowd)):
        everyone += world.crowd[each, there]
    for viewer in range(len(world.looks)):
        mates = world.crowd[viewer, there]
        seen = min(mates, CROWD + 1) | min(everyone - mates, CROWD) << 8
        world.looks[viewer, there] = (
            world.looks[viewer, there] & (1 << 8 * NESTMATES) - 1 | seen << 8 * NESTMATES
        )


@helper
def cover(world: World, laws: Laws, load: Any, mark: int) -> None:
    """With the load's number, or with -1 to take it away."""
    for row in range(load["height"]):
        for column in range(load["width"]):
            place = unsigned(load["place"] + row * laws.width + column)
            world.load_at[place], food = mark, signed(load["looks"]) * (mark != NONE) << 8 * STILL_FOOD
            for viewer in range(len(world.looks)):
                world.looks[viewer, place] = world.looks[viewer, place] & ~(0xFFFFFF << 8 * STILL_FOOD) | food


@helper
def fits(world: World, laws: Laws, number: int, corner: int) -> bool:
    load, free = world.loads[number], True
    for row in range(load["height"]):
        for column in range(load["width"]):
            place = unsigned(corner + row * laws.width + column)
            other = world.load_at[place]
            free &= (world.ground[place] != WALL) & ((other == NONE) | (other == number))
    return free


@helper
def grow(world: World, laws: Laws, number: int) -> None:
    load = world.loads[number]
    load["place"], load["idle"], load["travelled"] = load["origin"], LONG_AGO, 0
    load["looks"] = 1
    cover(world, laws, load, number)
