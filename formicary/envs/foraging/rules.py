"""One step of a world of ants, loads and pheromone.

A place is an index into the map, flattened, with as many walls around it as an ant can see.
"""

from typing import Any, NamedTuple

import numpy as np

from formicary.core.checks import Array
from formicary.core.compiled import helper, routine, signed, unsigned
from formicary.core.compiled.randomness import below, uniform
from formicary.envs.grid.rules import GOAL, WALL, beside
from formicary.envs.problem import NONE

NEST = GOAL  #: of colony 0; that of colony k is NEST + k
NORTH, EAST, SOUTH, WEST, WAIT, TAKE, DROP = range(MOVES := 7)
#: An action is a move plus MOVES times the pheromone that it lays.
NO_PHEROMONE, HOME_PHEROMONE, FOOD_PHEROMONE = range(3)
ACTIONS, KINDS = 3 * MOVES, 2
#: A gland weakens so many times as fast as pheromone evaporates. So a trail rises towards its source.
GLAND_FADING = 4


def records(*names: str) -> np.dtype:
    return np.dtype([(name, "<i4") for name in names], align=True)


#: `anchor` is the cell of its nest on which it last stood; `from_nest` counts steps and `from_food` cells.
ANT = records("place", "colony", "load", "anchor", "from_nest", "from_food", "heading", "moved")
#: `place` is that of the north-west corner, or -1 once delivered, and `origin` is where it grows.
#: `down` and `right` are the net pull of the latest step, and `shift` is how far that moved it.
LOAD = records(
    *("place", "origin", "height", "width", "weight"),
    *("holders", "down", "right", "shift", "idle", "travelled", "owner", "owners"),
)
LONG_AGO = 2**30


class Laws(NamedTuple):
    width: int
    radius: int
    evaporation: float  #: lost in a step, of levels from 0 to 1
    decline: float  #: of the level, from a cell to the next to which it spreads
    private: bool  #: whether each ant has its own pheromone, and not each colony
    collisions: bool
    regrow: bool
    team_reward: bool


class World(NamedTuple):
    """In a batch, each array has one more axis in front."""

    ground: Array
    load_at: Array  #: by place, or -1
    crowd: Array  #: by colony and place, how many ants
    pheromone: Array  #: by owner and kind, and by place; empty where there is none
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
def layer_of(world: World, laws: Laws, number: int, kind: int) -> int:
    owner = number if laws.private else world.ants[unsigned(number)]["colony"]
    return unsigned(KINDS * owner + kind - 1)


@helper
def _shuffle(order: Array, count: int, stream: Array) -> None:
    for index in range(1, count):
        other = below(stream, index + 1)
        order[index], order[other] = order[other], order[index]


@helper
def cover(world: World, laws: Laws, load: Any, mark: int) -> None:
    for row in range(load["height"]):
        for column in range(load["width"]):
            world.load_at[unsigned(load["place"] + row * laws.width + column)] = mark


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
    cover(world, laws, load, number)


@helper
def _lay_and_pull(world: World, laws: Laws, actions: Array) -> None:
    for number in range(len(world.ants)):
        ant, kind = world.ants[number], signed(unsigned(actions[number]) // unsigned(MOVES))
        move, place = actions[number] - kind * MOVES, unsigned(ant["place"])
        if kind != NO_PHEROMONE and len(world.pheromone):
            age = ant["from_nest"] if kind == HOME_PHEROMONE else ant["from_food"]
            layer = world.pheromone[layer_of(world, laws, number, kind)]
            layer[place] = max(layer[place], 1 - age * GLAND_FADING * laws.evaporation)
        if move == TAKE and ant["load"] == NONE and world.load_at[place] != NONE:
            ant["load"] = world.load_at[place]
            ant["from_food"] = world.loads[ant["load"]]["travelled"]
        elif move == DROP:
            ant["load"] = NONE
        if ant["load"] != NONE:
            load = world.loads[unsigned(ant["load"])]
            load["holders"] += 1
            load["down"] += signed(move == SOUTH) - (move == NORTH)
            load["right"] += signed(move == EAST) - (move == WEST)


@helper
def _nest_under(world: World, laws: Laws, load: Any) -> int:
    """Its colony, or -1. Of two nests, either is as likely."""
    colony, found = NONE, 0
    for row in range(load["height"]):
        for column in range(load["width"]):
            kind = world.ground[unsigned(load["place"] + row * laws.width + column)]
            if kind >= NEST:
                found += 1
                colony = kind - NEST if below(world.stream, found) == 0 else colony
    return colony


@helper
def _move_loads(world: World, laws: Laws, order: Array) -> None:
    """In random order, so that none is favoured where two are pulled to one place."""
    count = 0
    for number in range(len(world.loads)):
        load = world.loads[number]
        order[count] = number
        count += max(abs(load["down"]), abs(load["right"])) >= load["weight"]
    _shuffle(order, count, world.stream)
    for index in range(count):
        load = world.loads[order[index]]
        lead = abs(load["down"]) - abs(load["right"])
        vertical = lead > 0 or (lead == 0 and uniform(world.stream) < 0.5)
        shift = np.sign(load["down"]) * laws.width if vertical else signed(np.sign(load["right"]))
        if fits(world, laws, order[index], load["place"] + shift):
            cover(world, laws, load, NONE)
            load["place"] += shift
            load["shift"], load["idle"], load["owner"] = shift, 0, _nest_under(world, laws, load)
            load["travelled"] = min(load["travelled"] + 1, LONG_AGO)
            cover(world, laws, load, order[index])


@helper
def _is_taken(world: World, place: int) -> bool:
    """Any number of ants fit into a nest or onto a load."""
    ants = 0
    for colony in range(len(world.crowd)):
        ants += world.crowd[colony, unsigned(place)]
    return ants > 0 and world.ground[unsigned(place)] < NEST and world.load_at[unsigned(place)] == NONE


@helper
def _move_ants(world: World, laws: Laws, actions: Array, order: Array) -> None:
    for number in range(len(world.ants)):
        order[number] = number
    if laws.collisions:
        _shuffle(order, len(world.ants), world.stream)
    for index in range(len(world.ants)):
        number = unsigned(order[index])
        ant, move, shift = world.ants[number], signed(unsigned(actions[number]) % unsigned(MOVES)), 0
        here, crowd = signed(ant["place"]), world.crowd[unsigned(ant["colony"])]
        if move < WAIT:
            ant["heading"] = move
        if ant["load"] != NONE:
            load = world.loads[unsigned(ant["load"])]
            shift = signed(load["shift"])
            load["owners"] += load["owner"] == ant["colony"]
        elif move < WAIT:
            there = beside(here, move, laws.width)
            blocked = world.ground[unsigned(there)] == WALL or (laws.collisions and _is_taken(world, there))
            shift = 0 if blocked else there - here
        crowd[unsigned(here)] -= 1
        crowd[unsigned(here + shift)] += 1
        ant["place"], ant["moved"] = here + shift, shift != 0
        ant["from_food"] = min(ant["from_food"] + ant["moved"], LONG_AGO)
        ant["from_nest"] = min(ant["from_nest"] + 1, LONG_AGO)
        if world.ground[unsigned(here + shift)] == NEST + ant["colony"]:
            ant["anchor"], ant["from_nest"] = here + shift, 0


@helper
def _deliver(world: World, laws: Laws) -> None:
    for number in range(len(world.loads)):
        load = world.loads[number]
        if load["owner"] != NONE:
            cover(world, laws, load, NONE)
            load["place"] = NONE
            world.gains[load["owner"]] += load["weight"]
            world.delivered[load["owner"]] += 1
    for number in range(len(world.ants)):
        ant = world.ants[number]
        world.rewards[number] = world.gains[unsigned(ant["colony"])] * laws.team_reward
        if ant["load"] != NONE and world.loads[unsigned(ant["load"])]["place"] == NONE:
            load = world.loads[unsigned(ant["load"])]
            if not laws.team_reward and load["owner"] == ant["colony"]:
                world.rewards[number] = load["weight"] / load["owners"]
            ant["load"] = NONE


@routine
def _evaporate_and_spread(levels: Array, ground: Array, laws: Laws, following: Array) -> None:
    """A cell takes the level of its highest neighbour, less the decline. Unlike an average, that makes no
    false peak on a trail."""
    width, decline, loss = laws.width, np.float32(laws.decline), np.float32(laws.evaporation)
    first = laws.radius * width
    count = len(levels) - 2 * first
    own, north, south = levels[first:], levels[first - width :], levels[first + width :]
    west, east, kinds = levels[first - 1 :], levels[first + 1 :], ground[first:]
    for cell in range(count):
        around = max(max(north[cell], south[cell]), max(west[cell], east[cell]))
        level = max(max(own[cell], around - decline) - loss, np.float32(0))
        following[cell] = level * np.float32(kinds[cell] != WALL)
    for cell in range(count):
        own[cell] = following[cell]


@routine
def advance(world: World, laws: Laws, scratch: Scratch, actions: Array) -> None:
    """Pheromone is laid and loads are taken where the ants stand. Then loads move, and then ants."""
    for colony in range(len(world.gains)):
        world.gains[colony] = 0
    for number in range(len(world.loads)):
        load = world.loads[number]
        load["holders"] = load["down"] = load["right"] = load["shift"] = load["owners"] = 0
        load["idle"], load["owner"] = min(load["idle"] + 1, LONG_AGO), NONE
        if load["place"] == NONE and laws.regrow and fits(world, laws, number, load["origin"]):
            grow(world, laws, number)
    _lay_and_pull(world, laws, actions)
    _move_loads(world, laws, scratch.order)
    _move_ants(world, laws, actions, scratch.order)
    _deliver(world, laws)
    for layer in range(len(world.pheromone)):
        _evaporate_and_spread(world.pheromone[layer], world.ground, laws, scratch.levels)
