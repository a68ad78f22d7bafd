"""What an ant observes, and the directions that it can read from that."""

from typing import Any, NamedTuple

import numpy as np

from formicary.core.checks import Array
from formicary.core.compiled import helper, routine, signed, unsigned
from formicary.core.compiled.randomness import below, uniform
from formicary.envs.foraging.pheromone import trails_of
from formicary.envs.foraging.world import (
    DROP,
    EAST,
    KINDS,
    MOVES,
    NESTMATES,
    NORTH,
    OWN_NEST,
    SOUTH,
    STILL_FOOD,
    WAIT,
    WALLS,
    WEST,
    Laws,
    World,
    shows,
    shows_food,
)
from formicary.envs.grid.rules import beside
from formicary.envs.problem import NONE

HOME_TRAIL, FOOD_TRAIL = range(KINDS)
HOLDING, MOVED, PULL_DOWN, PULL_RIGHT, HOME_DOWN, HOME_RIGHT = range(FEELINGS := 6)  # entries of a body
SENSES = 4 * 5 * 5
_TURN = 0.15  #: the chance in a step that a wandering ant turns


class Observation(NamedTuple):
    """In a batch, each array has axes for the world and the learner in front."""

    local: Array  #: by row and column, a word whose bytes are the channels
    trails: Array  #: by row, column and kind
    body: Array


def new_observation(radius: int, *leading: int) -> Observation:
    window = (*leading, 2 * radius + 1, 2 * radius + 1)
    return Observation(
        np.zeros(window, "<i8"),
        np.zeros((*window, KINDS), np.float32),
        np.zeros((*leading, FEELINGS), np.float32),
    )


@helper
def _copy_window(by_place: Array, corner: int, laws: Laws, window: Any) -> None:
    side = len(laws.window)
    for row in range(side):
        first = unsigned(corner + row * laws.width)
        for column in range(side):
            window[row * side + column] = by_place[first + unsigned(column)]


@helper
def observe(world: World, laws: Laws, number: int, seen: Observation) -> None:
    ant, width, (local, trails, body) = world.ants[number], laws.width, seen
    here, looks = signed(ant["place"]), world.looks[unsigned(ant["colony"])]
    corner = here - laws.radius * (width + 1)
    _copy_window(looks, corner, laws, local.flat)
    if len(world.pheromone):  # both kinds as one word
        levels = world.pheromone[trails_of(world, laws, number)]
        _copy_window(levels.view(np.int64), corner, laws, trails.view(np.int64).flat)
    local[unsigned(laws.radius), unsigned(laws.radius)] -= 1 << 8 * NESTMATES  # itself
    body[HOLDING], body[MOVED], body[PULL_DOWN], body[PULL_RIGHT] = ant["load"] != NONE, ant["moved"], 0, 0
    if ant["load"] != NONE:
        held = world.loads[unsigned(ant["load"])]
        body[PULL_DOWN], body[PULL_RIGHT] = held["down"] / held["holders"], held["right"] / held["holders"]
    down = signed(np.uint32(ant["anchor"]) // np.uint32(width)) - signed(np.uint32(here) // np.uint32(width))
    right = ant["anchor"] - here - down * width
    longer = max(abs(down), abs(right), 1)
    body[HOME_DOWN], body[HOME_RIGHT] = down / longer, right / longer


@helper
def fill_mask(world: World, laws: Laws, number: int, mask: Array) -> None:
    ant = world.ants[number]
    looks = world.looks[unsigned(ant["colony"])]
    holding, on_food = ant["load"] != NONE, shows_food(looks[unsigned(ant["place"])])
    for move in range(MOVES):
        if move < WAIT:
            allowed = not shows(looks[unsigned(beside(ant["place"], move, laws.width))], WALLS)
        else:
            allowed = (move == WAIT) | (holding if move == DROP else on_food & (not holding))
        mask[move] = mask[move + MOVES] = mask[move + 2 * MOVES] = allowed


@helper
def _cell(seen: Observation, direction: int) -> tuple[int, int]:
    """In a direction, or for -1 under the ant."""
    middle = len(seen.local) >> 1
    row, column = (
        middle + (direction == SOUTH) - (direction == NORTH),
        middle + (direction == EAST) - (direction == WEST),
    )
    return unsigned(row), unsigned(column)


@helper
def at(seen: Observation, channel: int, direction: int) -> int:
    return shows(seen.local[_cell(seen, direction)], channel)


@helper
def level_at(seen: Observation, kind: int, direction: int) -> float:
    row, column = _cell(seen, direction)
    return seen.trails[row, column, unsigned(kind)]


@helper
def main_direction(down: float, right: float) -> int:
    if down == 0 and right == 0:
        return NONE
    return (SOUTH if down > 0 else NORTH) if abs(down) >= abs(right) else (EAST if right > 0 else WEST)


@routine
def towards(seen: Observation, down: float, right: float, chance: float) -> int:
    """Each axis for its share of the `chance`, or the other if there is a wall; -1 if neither is open."""
    vertical, horizontal = main_direction(down, 0.0), main_direction(0.0, right)
    first, second = (
        (vertical, horizontal) if chance * (abs(down) + abs(right)) < abs(down) else (horizontal, vertical)
    )
    if not at(seen, WALLS, first):
        return first
    return NONE if at(seen, WALLS, second) else second


@helper
def towards_nearest(seen: Observation, channel: int, chance: float) -> int:
    middle, least, down, right = len(seen.local) >> 1, 2**30, 0, 0
    for row in range(len(seen.local)):
        for column in range(len(seen.local)):
            if shows(seen.local[row, column], channel):
                steps = abs(row - middle) + abs(column - middle)
                if steps < least:
                    least, down, right = steps, row - middle, column - middle
    return towards(seen, float(down), float(right), chance) if down or right else NONE


@helper
def uphill(seen: Observation, kind: int, first: int) -> int:
    """To the highest neighbour, if it is higher than the ant's cell. Of equals, the nearest to `first`."""
    best, highest = NONE, level_at(seen, kind, NONE)
    for turn in range(4):
        direction = (first + turn) & 3
        level = level_at(seen, kind, direction)
        if level > highest:
            best, highest = direction, level
    return best


@routine
def wander(seen: Observation, heading: int, stream: Array) -> int:
    """Mostly straight on, and never into a wall."""
    if uniform(stream) < _TURN or at(seen, WALLS, heading):
        turn = 1 + 2 * below(stream, 2)
        for each in (turn, 4 - turn, 0, 2):
            if not at(seen, WALLS, (heading + each) & 3):
                return (heading + each) & 3
    return heading


@routine
def summarise(seen: Observation, heading: int, stream: Array) -> int:
    """An observation as one of few enough states for a table. docs/foraging.md lists its digits."""
    body, home = seen.body, towards_nearest(seen, OWN_NEST, 0.5)
    home = uphill(seen, HOME_TRAIL, 0) if home == NONE else home
    home = towards(seen, body[HOME_DOWN], body[HOME_RIGHT], 0.5) if home == NONE else home
    if body[HOLDING]:
        task, way, other = 0, home, main_direction(body[PULL_DOWN], body[PULL_RIGHT])
    elif shows_food(seen.local[_cell(seen, NONE)]):
        task, way, other = 1, home, NONE
    else:
        task, way = 2, towards_nearest(seen, STILL_FOOD, 0.5)
        if way == NONE:
            task, way = 3, uphill(seen, FOOD_TRAIL, 0)
        other = wander(seen, heading, stream)
    return (task * 5 + way + 1) * 5 + other + 1
