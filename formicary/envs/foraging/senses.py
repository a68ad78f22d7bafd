"""What an ant observes, and the directions that it can read from that."""

import numpy as np

from formicary.core.checks import Array
from formicary.core.compiled import helper, routine, signed, unsigned
from formicary.envs.foraging import rules
from formicary.envs.foraging.rules import EAST, MOVES, NEST, NORTH, SOUTH, WEST, Laws, World, layer_of
from formicary.envs.grid.rules import WALL, beside
from formicary.envs.problem import NONE

WALLS, OWN_NEST, STILL_FOOD, MOVING_FOOD, NESTMATES, STRANGERS, HOME_TRAIL, FOOD_TRAIL = range(PLANES := 8)
HOLDING, MOVED, PULL_DOWN, PULL_RIGHT, HOME_DOWN, HOME_RIGHT = range(FEELINGS := 6)  # entries of a body
SENSES = 3 * 5**4
_MOVING_FOR = 4  #: steps after its last move in which a load still looks so
_CROWD = 4  #: more ants on a cell look no different


@routine
def observe(world: World, laws: Laws, number: int, view: Array, body: Array) -> None:
    ant, side = world.ants[number], view.shape[1]
    here, colony, width = signed(ant["place"]), ant["colony"], laws.width
    corner, planes, mates = here - laws.radius * (width + 1), view.shape[0], world.crowd[unsigned(colony)]
    for row in range(side):
        for column in range(side):
            place = unsigned(corner + row * width + column)
            kind, load, everyone = world.ground[place], world.load_at[place], 0
            moving = load != NONE and world.loads[unsigned(load)]["idle"] < _MOVING_FOR
            for other in range(len(world.crowd)):
                everyone += world.crowd[other, place]
            view[WALLS, row, column], view[OWN_NEST, row, column] = kind == WALL, kind == NEST + colony
            view[STILL_FOOD, row, column], view[MOVING_FOOD, row, column] = (load != NONE) ^ moving, moving
            view[NESTMATES, row, column] = min(mates[place] - (signed(place) == here), _CROWD) / _CROWD
            view[STRANGERS, row, column] = min(everyone - mates[place], _CROWD) / _CROWD
    for plane in range(HOME_TRAIL, planes if len(world.pheromone) else HOME_TRAIL):
        layer = world.pheromone[layer_of(world, laws, number, plane - HOME_TRAIL + rules.HOME_PHEROMONE)]
        for row in range(side):
            for column in range(side):
                view[plane, row, column] = layer[unsigned(corner + row * width + column)]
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
    holding = ant["load"] != NONE
    for direction in range(4):
        mask[direction] = world.ground[unsigned(beside(ant["place"], direction, laws.width))] != WALL
    mask[rules.WAIT], mask[rules.DROP] = True, holding
    mask[rules.TAKE] = not holding and world.load_at[unsigned(ant["place"])] != NONE
    for action in range(MOVES, len(mask)):
        mask[action] = mask[action - MOVES]


@helper
def at(view: Array, plane: int, direction: int) -> float:
    """What lies in a direction, or for -1 under the ant."""
    middle = view.shape[1] // 2
    down = signed(direction == SOUTH) - (direction == NORTH)
    return view[plane, unsigned(middle + down), unsigned(middle + (direction == EAST) - (direction == WEST))]


@helper
def main_direction(down: float, right: float) -> int:
    if down == 0 and right == 0:
        return NONE
    return (SOUTH if down > 0 else NORTH) if abs(down) >= abs(right) else (EAST if right > 0 else WEST)


@routine
def towards(view: Array, down: float, right: float, chance: float) -> int:
    """Each axis for its share of the `chance`, or the other if there is a wall; -1 if neither is open."""
    vertical, horizontal = main_direction(down, 0.0), main_direction(0.0, right)
    first, second = (
        (vertical, horizontal) if chance * (abs(down) + abs(right)) < abs(down) else (horizontal, vertical)
    )
    if not at(view, WALLS, first):
        return first
    return NONE if at(view, WALLS, second) else second


@routine
def towards_nearest(view: Array, plane: int, chance: float) -> int:
    middle, least, down, right = view.shape[1] // 2, 2**30, 0, 0
    for row in range(view.shape[1]):
        for column in range(view.shape[2]):
            steps = abs(row - middle) + abs(column - middle)
            if view[plane, row, column] > 0 and steps < least:
                least, down, right = steps, row - middle, column - middle
    return towards(view, float(down), float(right), chance) if down or right else NONE


@routine
def uphill(view: Array, plane: int, first: int) -> int:
    """To the highest neighbour, if it is higher than the ant's cell. Of equals, the nearest to `first`."""
    best, highest = NONE, at(view, plane, NONE)
    for turn in range(4):
        direction = (first + turn) & 3
        level = at(view, plane, direction)
        if level > highest:
            best, highest = direction, level
    return best


@routine
def summarise(view: Array, body: Array, heading: int) -> int:
    """An observation as one of few enough states for a table. docs/foraging.md lists its digits."""
    home = towards_nearest(view, OWN_NEST, 0.5)
    home = uphill(view, HOME_TRAIL, 0) if home == NONE else home
    home = towards(view, body[HOME_DOWN], body[HOME_RIGHT], 0.5) if home == NONE else home
    if body[HOLDING]:
        grip, food, trail, last = 2, NONE, NONE, main_direction(body[PULL_DOWN], body[PULL_RIGHT])
    else:
        grip = signed(at(view, STILL_FOOD, NONE) + at(view, MOVING_FOOD, NONE) > 0)
        food, trail = towards_nearest(view, STILL_FOOD, 0.5), uphill(view, FOOD_TRAIL, 0)
        last = NONE if at(view, WALLS, heading) else heading
    return (((grip * 5 + food + 1) * 5 + trail + 1) * 5 + home + 1) * 5 + last + 1
