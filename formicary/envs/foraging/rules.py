"""One step of a world."""

from typing import Any

import numpy as np

from formicary.core.checks import Array
from formicary.core.compiled import helper, signed, unsigned
from formicary.core.compiled.randomness import below, uniform
from formicary.envs.foraging.pheromone import evaporate_and_spread, lay
from formicary.envs.foraging.world import (
    DROP,
    EAST,
    LONG_AGO,
    MOVES,
    NEST,
    NESTMATES,
    NO_PHEROMONE,
    NORTH,
    OTHER_NEST,
    OWN_NEST,
    SOUTH,
    STRANGERS,
    TAKE,
    WAIT,
    WALLS,
    WEST,
    Laws,
    Scratch,
    World,
    count_ant,
    cover,
    fits,
    grow,
    shows,
    shows_food,
    steps_between,
)
from formicary.envs.grid.rules import beside
from formicary.envs.problem import NONE

_MOVING_FOR = 4  #: steps after its last move in which a load still looks so


@helper
def _shuffle(order: Array, count: int, stream: Array) -> None:
    for index in range(1, count):
        other = below(stream, index + 1)
        order[index], order[other] = order[other], order[index]


@helper
def _lay_and_pull(world: World, laws: Laws, actions: Array) -> None:
    for number in range(len(world.ants)):
        ant, kind = world.ants[number], signed(unsigned(actions[number]) // unsigned(MOVES))
        move, place = actions[number] - kind * MOVES, unsigned(ant["place"])
        if kind != NO_PHEROMONE and len(world.pheromone):
            lay(world, laws, number, kind)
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
            cover(world, laws, load, NONE)
            load["place"] += shift
            load["shift"], load["idle"], load["owner"] = shift, 0, _nest_under(world, laws, load)
            load["travelled"] = min(load["travelled"] + 1, LONG_AGO)
            cover(world, laws, load, order[index])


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
                before = steps_between(here, ant["anchor"], laws)
                world.rewards[number] += laws.shaping * (
                    before - steps_between(here + shift, ant["anchor"], laws)
                )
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
            cover(world, laws, load, NONE)
            load["place"] = NONE
            world.gains[load["owner"]] += load["weight"]
            world.delivered[load["owner"]] += 1
        looks = (1 << 8 if load["idle"] < _MOVING_FOR else 1) | signed(load["holders"] > 0) << 16
        if load["place"] != NONE and looks != load["looks"]:
            load["looks"] = looks
            cover(world, laws, load, number)
    for number in range(len(world.ants)):
        ant = world.ants[number]
        world.rewards[number] += world.gains[unsigned(ant["colony"])] * laws.team_reward
        if ant["load"] != NONE and world.loads[unsigned(ant["load"])]["place"] == NONE:
            load = world.loads[unsigned(ant["load"])]
            if not laws.team_reward and load["owner"] == ant["colony"]:
                world.rewards[number] += load["weight"] / load["owners"]
            ant["load"] = NONE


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
        evaporate_and_spread(world.pheromone[layer], world.passable, laws, scratch.levels)
