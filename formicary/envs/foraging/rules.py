"""One step of a world of ants, loads and pheromone.

A place is an index into the map, flattened, with as many walls around it as an ant can see.
"""

from typing import Any, NamedTuple

import numpy as np

from formicary.core.checks import Array
from formicary.core.compiled import helper, signed, unsigned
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


#: The bytes of the word that says how a cell looks to an ant.
WALLS, OWN_NEST, OTHER_NEST, STILL_FOOD, MOVING_FOOD, HELD_FOOD, NESTMATES, STRANGERS = range(CHANNELS := 8)
CROWD = 4  #: more ants on a cell look no different
_MOVING_FOR = 4  #: steps after its last move in which a load still looks so
BLOCK = 32  #: pheromone is worked on in so many levels at once, since a rest would go one by one
SPARE_LEVELS = BLOCK - KINDS  #: so that the last block is whole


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
def trails_of(world: World, laws: Laws, number: int) -> int:
    """The row of `pheromone` that an ant lays and senses."""
    return unsigned(number if laws.private else world.ants[unsigned(number)]["colony"])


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
def _shuffle(order: Array, count: int, stream: Array) -> None:
    for index in range(1, count):
        other = below(stream, index + 1)
        order[index], order[other] = order[other], order[index]


@helper
def _cover(world: World, laws: Laws, load: Any, mark: int) -> None:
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
    _cover(world, laws, load, number)


@helper
def _lay(world: World, laws: Laws, number: int, kind: int) -> None:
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
def _lay_and_pull(world: World, laws: Laws, actions: Array) -> None:
    for number in range(len(world.ants)):
        ant, kind = world.ants[number], signed(unsigned(actions[number]) // unsigned(MOVES))
        move, place = actions[number] - kind * MOVES, unsigned(ant["place"])
        if kind != NO_PHEROMONE and len(world.pheromone):
            _lay(world, laws, number, kind)
        held = ant["load"] != NONE
        if move == TAKE and ant["load"] == NONE and shows_food(world.looks[unsigned(ant["colony"]), place]):
            ant["load"] = world.load_at[place]
            ant["from_food"] = world.loads[ant["load"]]["travelled"]
        elif move == DROP:
            ant["load"] = NONE
        world.rewards[number] = laws.shaping * (signed(ant["load"] != NONE) - held)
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
            _cover(world, laws, load, NONE)
            load["place"] += shift
            load["shift"], load["idle"], load["owner"] = shift, 0, _nest_under(world, laws, load)
            load["travelled"] = min(load["travelled"] + 1, LONG_AGO)
            _cover(world, laws, load, order[index])


@helper
def _is_taken(looks: int) -> bool:
    """Any number of ants fit into a nest or onto a load."""
    roomy = shows(looks, OWN_NEST) | shows(looks, OTHER_NEST) | shows_food(looks)
    return (shows(looks, NESTMATES) | shows(looks, STRANGERS)) != 0 and not roomy


@helper
def _move_ants(world: World, laws: Laws, actions: Array, order: Array) -> None:
    for number in range(len(world.ants)):
        order[number] = number
    if laws.collisions:
        _shuffle(order, len(world.ants), world.stream)
    for index in range(len(world.ants)):
        number = unsigned(order[index])
        ant, move, shift = world.ants[number], signed(unsigned(actions[number]) % unsigned(MOVES)), 0
        here, looks = signed(ant["place"]), world.looks[unsigned(ant["colony"])]
        ant["heading"] = move if move < WAIT else ant["heading"]
        if ant["load"] != NONE:
            load = world.loads[unsigned(ant["load"])]
            shift = signed(load["shift"])
            if laws.shaping and shift:
                nearer = steps_between(here, ant["anchor"], laws) - steps_between(
                    here + shift, ant["anchor"], laws
                )
                world.rewards[number] += laws.shaping * nearer
            load["owners"] += load["owner"] == ant["colony"]
        else:
            shift = beside(0, move & 3, laws.width) * (move < WAIT)
            ahead = looks[unsigned(here + shift)]
            shift *= not (shows(ahead, WALLS) | (laws.collisions and _is_taken(ahead)))
        count_ant(world, ant["colony"], here, -1)
        count_ant(world, ant["colony"], here + shift, 1)
        ant["place"], ant["moved"] = here + shift, shift != 0
        ant["from_food"] = min(ant["from_food"] + ant["moved"], LONG_AGO)
        ant["from_nest"] = min(ant["from_nest"] + 1, LONG_AGO)
        if shows(looks[unsigned(here + shift)], OWN_NEST):
            ant["anchor"], ant["from_nest"] = here + shift, 0


@helper
def _deliver(world: World, laws: Laws) -> None:
    for number in range(len(world.loads)):
        load = world.loads[number]
        if load["owner"] != NONE:
            _cover(world, laws, load, NONE)
            load["place"] = NONE
            world.gains[load["owner"]] += load["weight"]
            world.delivered[load["owner"]] += 1
        looks = (1 << 8 if load["idle"] < _MOVING_FOR else 1) | signed(load["holders"] > 0) << 16
        if load["place"] != NONE and looks != load["looks"]:
            load["looks"] = looks
            _cover(world, laws, load, number)
    for number in range(len(world.ants)):
        ant = world.ants[number]
        world.rewards[number] += world.gains[unsigned(ant["colony"])] * laws.team_reward
        if ant["load"] != NONE and world.loads[unsigned(ant["load"])]["place"] == NONE:
            load = world.loads[unsigned(ant["load"])]
            if not laws.team_reward and load["owner"] == ant["colony"]:
                world.rewards[number] += load["weight"] / load["owners"]
            ant["load"] = NONE


@helper
def _evaporate_and_spread(levels: Array, passable: Array, laws: Laws, following: Array) -> None:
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


@helper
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
        _evaporate_and_spread(world.pheromone[layer], world.passable, laws, scratch.levels)
